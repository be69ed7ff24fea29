package mutmake;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The class files that a warm JVM has read, so that each run only defines them. */
final class Shelf {
    private static final int MOST_JARS = 32;

    /**
     * A class that has all the names of one of these lines may change the JDK for good, or see that it is shared. With
     * its length before it, as a class file has it, a name is no part of a longer one.
     */
    private static final String[] LASTING = {
        "addShutdownHook", "getSystemClassLoader", "getSystemResource", "setSecurityManager", "inheritedChannel",
        "java/io/FileDescriptor", "java/lang/ProcessBuilder", "\u0011java/lang/Runtime \u0004exec", "loadLibrary",
        "java/lang/System \u0004load", "\bfinalize", "java/lang/ref/Cleaner", "java/lang/instrument/",
        "java/lang/management/", "java/lang/foreign/", "sun/misc/", "sun.misc.", "java/awt/", "javax/swing/",
        "javax/naming/", "javax/imageio/", "java/rmi/", "java/util/prefs/", "java/sql/DriverManager",
        "java/security/Security", "java/nio/channels/FileLock", "ServerSocket", "java/net/DatagramSocket",
        "java/net/ setDefault", "javax/net/ setDefault", "java/net/ HandlerFactory", "java/net/ ImplFactory",
        "getAllStackTraces", "java/lang/Thread activeCount", "java/util/logging/LogManager",
        "java/util/logging/ Handler", "java/util/logging/ setLevel", "java/util/logging/ setFilter", "irtualThread",
        "ofVirtual",
    };

    private final List<String> ownJars;
    private final Map<String, Item> ofLibraries = new ConcurrentHashMap<>();
    private final Map<String, Map<String, Item>> byDigest = new LinkedHashMap<>(MOST_JARS, 1, true);

    Shelf(List<String> ownJars) {
        this.ownJars = ownJars;
    }

    /** The classes of each of the subject's jars, by their files' names, in the order of the class path. */
    List<Map<String, Item>> classesOf(List<String> pathsAndDigests) throws IOException {
        List<Map<String, Item>> jars = new ArrayList<>();
        for (String path : ownJars) {
            String digest = pathsAndDigests.get(pathsAndDigests.indexOf(path) + 1);
            if (!byDigest.containsKey(digest)) {
                byDigest.put(digest, read(new File(path)));
            }
            jars.add(byDigest.get(digest));
        }
        while (byDigest.size() > MOST_JARS) {
            byDigest.remove(byDigest.keySet().iterator().next());
        }
        return jars;
    }

    /** Null if no library has it. */
    Item ofLibrary(String file) throws IOException {
        Item known = ofLibraries.get(file);
        URL found = known == null ? ClassLoader.getSystemResource(file) : null;
        if (found == null) {
            return known;
        }
        String place = found.toString();
        boolean isInJar = place.startsWith("jar:");
        URL root = isInJar
            ? new File(place.substring("jar:file:".length(), place.indexOf("!/"))).toURI().toURL() : found;
        Item item = new Item(found.openStream(), root);
        // A file in a folder is opened by every run, or its trace would lack it.
        if (isInJar) {
            ofLibraries.put(file, item);
        }
        return item;
    }

    private static Map<String, Item> read(File jar) throws IOException {
        Map<String, Item> items = new HashMap<>();
        try (ZipFile zip = new ZipFile(jar)) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                items.put(entry.getName(), new Item(zip.getInputStream(entry), jar.toURI().toURL()));
            }
        }
        return items;
    }

    /** One class file. */
    static final class Item {
        final byte[] bytes;
        final URL source;
        private Boolean lasts;

        Item(InputStream stream, URL source) throws IOException {
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            try (InputStream in = stream) {
                byte[] block = new byte[1 << 13];
                for (int length = in.read(block); length >= 0; length = in.read(block)) {
                    all.write(block, 0, length);
                }
            }
            bytes = all.toByteArray();
            this.source = source;
        }

        boolean hasLastingEffects() {
            if (lasts == null) {
                String text = new String(bytes, StandardCharsets.ISO_8859_1);
                boolean any = false;
                for (String line : LASTING) {
                    boolean all = true;
                    for (String name : line.split(" ")) {
                        all = all && text.contains(name);
                    }
                    any |= all;
                }
                lasts = any;
            }
            return lasts;
        }
    }
}

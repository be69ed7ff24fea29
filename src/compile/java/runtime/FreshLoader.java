package mutmake;

import java.io.IOException;
import java.net.URL;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;

/** Defines the subject's classes and its libraries' anew for one run, so that their static state is fresh. */
final class FreshLoader extends SecureClassLoader {
    /** These keep nothing that a test can see, and take long to warm up. */
    private static final String[] SHARED = {
        "mutmake.", "org.junit.", "junit.", "org.hamcrest.", "org.opentest4j.", "org.apiguardian.",
    };

    private static volatile FreshLoader latest;

    private final Shelf shelf;
    private final List<Map<String, Shelf.Item>> ownJars;

    static {
        registerAsParallelCapable();
    }

    FreshLoader(Shelf shelf, List<Map<String, Shelf.Item>> ownJars) {
        super(getSystemClassLoader().getParent());
        this.shelf = shelf;
        this.ownJars = ownJars;
        latest = this;
    }

    /** Whether a message ends in the name of one of the current run's own classes. */
    static boolean isNamedIn(String message) {
        return latest.own(fileOf(message.substring(message.lastIndexOf(' ') + 1))) != null;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        boolean isOwn = own(fileOf(name)) != null;
        for (String prefix : SHARED) {
            if (name.startsWith(prefix)) {
                if (isOwn) {
                    throw Warm.decline();
                }
                return getSystemClassLoader().loadClass(name);
            }
        }
        if (!isOwn) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        Shelf.Item item = own(fileOf(name));
        try {
            item = item != null ? item : shelf.ofLibrary(fileOf(name));
        } catch (IOException cause) {
            throw Warm.decline();
        }
        if (item == null) {
            throw new ClassNotFoundException(name);
        }
        if (item.hasLastingEffects()) {
            throw Warm.decline();
        }
        return defineClass(name, item.bytes, 0, item.bytes.length, new CodeSource(item.source, (CodeSigner[]) null));
    }

    @Override
    protected URL findResource(String name) {
        if (own(name) != null) {
            throw Warm.decline();
        }
        return getSystemResource(name);
    }

    @Override
    protected Enumeration<URL> findResources(String name) throws IOException {
        if (own(name) != null) {
            throw Warm.decline();
        }
        return getSystemResources(name);
    }

    private static String fileOf(String name) {
        return name.replace('.', '/').concat(".class");
    }

    private Shelf.Item own(String file) {
        for (Map<String, Shelf.Item> jar : ownJars) {
            Shelf.Item item = jar.get(file);
            if (item != null) {
                return item;
            }
        }
        return null;
    }
}

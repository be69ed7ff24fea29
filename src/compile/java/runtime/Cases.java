package mutmake;

import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The main class of a JUnit suite: lists its cases, or runs some. suite/junit.rs has the other side. */
public final class Cases {
    private static final int[] VERSIONS = {4, 5};

    private static volatile boolean hasFinished;

    private Cases() {
    }

    /** One version of JUnit. */
    interface Framework {
        /** Gives each case's name and selector. Without expanding, a parameterised test may be one case. */
        void list(List<Class<?>> classes, boolean expands, BiConsumer<String, String> found);

        /** Adds why the case has failed. An invocation that a mutant has done away with does not fail. */
        void run(String selector, List<Throwable> failures) throws Exception;
    }

    public static void main(String[] arguments) throws IOException {
        // A test that ends the JVM has not passed, whatever status it gives.
        Runtime.getRuntime().addShutdownHook(new Thread("mutmake cases") {
            @Override
            public void run() {
                if (!hasFinished) {
                    Runtime.getRuntime().halt(1);
                }
            }
        });
        int status = arguments[0].startsWith("--list") ? list("--list".equals(arguments[0])) : run(arguments);
        hasFinished = true;
        System.exit(status);
    }

    static int run(String[] selectors) {
        PrintStream err = System.err;
        List<Throwable> failures = new ArrayList<>();
        try {
            for (String selector : selectors) {
                framework(selector.charAt(0) - '0').run(selector.substring(2), failures);
            }
        } catch (Throwable thrown) {
            failures.add(thrown);
        }
        for (Throwable failure : failures) {
            Cell.declineIfSpoiled(failure);
            if (!Run.isWarm) {
                err.println(String.valueOf(failure).replace('\n', ' '));
            }
        }
        return failures.isEmpty() ? 0 : 1;
    }

    static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, Thread.currentThread().getContextClassLoader());
    }

    private static int list(boolean expands) throws IOException {
        PrintStream out = System.out;
        List<Class<?>> classes = new ArrayList<>();
        // The suite's own jar comes after its patch.
        try (ZipFile jar = new ZipFile(System.getProperty("java.class.path").split(File.pathSeparator)[1])) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                Class<?> found = load(entry.getName().replaceFirst("\\.class$", "").replace('/', '.'));
                if (found.getCanonicalName() != null) {
                    classes.add(found);
                }
            }
            for (int version : VERSIONS) {
                Framework framework = framework(version);
                if (framework != null) {
                    framework.list(classes, expands, (name, selector) -> {
                        out.println("\nmutmake case: " + name + "\t" + version + ":" + selector);
                    });
                }
            }
        } catch (ReflectiveOperationException | LinkageError cause) {
            System.err.println(cause);
            return 1;
        }
        out.println("\nmutmake: no more cases");
        return 0;
    }

    /** Null if the class path lacks that version, so that its driver was not compiled. */
    private static Framework framework(int version) throws ReflectiveOperationException {
        try {
            return (Framework) Class.forName("mutmake.Junit" + version).getDeclaredConstructor().newInstance();
        } catch (ClassNotFoundException absent) {
            return null;
        }
    }
}

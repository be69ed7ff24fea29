package mutmake;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.HashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.regex.Pattern;

/** The state of the JDK that a run may change, and that is put back for the next. */
final class Globals {
    /** The JDK may have kept the value of such a property. */
    private static final Pattern OF_THE_JDK = Pattern.compile("(javax?|jdk|sun|com\\.sun|user|file|line|junit)\\..*");

    private final TimeZone zone = TimeZone.getDefault();
    private final Locale locale = Locale.getDefault();
    private final Locale display = Locale.getDefault(Locale.Category.DISPLAY);
    private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
    private final Properties properties = (Properties) System.getProperties().clone();
    private InputStream input;
    private Outlet out;
    private Outlet err;

    /** Gives a run its standard streams. */
    void lend(String inputPath) throws IOException {
        input = new FileInputStream(inputPath);
        out = new Outlet(FileDescriptor.out);
        err = new Outlet(FileDescriptor.err);
        System.setIn(new BufferedInputStream(input));
        System.setOut(new PrintStream(new BufferedOutputStream(out), true));
        System.setErr(new PrintStream(new BufferedOutputStream(err), true));
    }

    /** Returns whether all is as before. */
    boolean takeBack() throws IOException {
        out.close();
        err.close();
        input.close();
        TimeZone.setDefault(zone);
        Locale.setDefault(locale);
        Locale.setDefault(Locale.Category.DISPLAY, display);
        Locale.setDefault(Locale.Category.FORMAT, format);
        Thread.setDefaultUncaughtExceptionHandler(null);
        Properties left = System.getProperties();
        if (left.equals(properties)) {
            return true;
        }
        System.setProperties((Properties) properties.clone());
        Set<Object> names = new HashSet<>(left.keySet());
        names.addAll(properties.keySet());
        names.removeIf(name -> Objects.equals(left.get(name), properties.get(name)));
        return names.stream().noneMatch(name -> OF_THE_JDK.matcher(name.toString()).matches());
    }

    /** A stream of the process, which stays open when a run closes it. */
    private static final class Outlet extends OutputStream {
        private final OutputStream file;
        private boolean isClosed;

        Outlet(FileDescriptor descriptor) {
            file = new FileOutputStream(descriptor);
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int start, int length) throws IOException {
            if (!isClosed) {
                file.write(bytes, start, length);
            }
        }

        @Override
        public synchronized void close() {
            isClosed = true;
        }
    }
}

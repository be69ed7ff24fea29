package mutmake;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/** One run of an instrumented program, and its control file. compile/control.rs has the other side. */
class Run {
    static final int ATTACHED = 1;
    static final int HUNG = 2;
    static final int SENTINEL = 4;
    static final int THREADED = 8;
    static final int DEADLOCKED = 16;

    /** Whether this JVM serves many runs. */
    static boolean isWarm;

    private static final int SLOT_AT = 8;
    private static final int EVENTS_AT = 12;
    private static final int HEADER = 16;
    /** A wrapper script may have cleared the environment. */
    private static final String CONTROL = System.getenv().getOrDefault("MUTMAKE_CONTROL", "/tmp/mutmake/control");

    final int slot;
    final long fuel;
    final byte[] flags;

    private final long seed;
    private final AtomicInteger threads = new AtomicInteger();
    private volatile int events;
    private volatile boolean isEnding;
    private long fuelSaved;

    /** Each thread's own. It is asked for a child's whenever a thread of the run makes another. */
    private final InheritableThreadLocal<Noise> noise = new InheritableThreadLocal<Noise>() {
        @Override
        protected Noise childValue(Noise parent) {
            if (!isMadeByJunit()) {
                note(THREADED);
            }
            return new Noise(seed, threads.incrementAndGet());
        }
    };

    Run(long seed) throws IOException {
        byte[] control = Files.readAllBytes(Paths.get(CONTROL));
        ByteBuffer header = ByteBuffer.wrap(control).order(ByteOrder.nativeOrder());
        fuel = header.getLong(0);
        slot = header.getInt(SLOT_AT);
        flags = Arrays.copyOfRange(control, HEADER, control.length);
        fuelSaved = fuel;
        this.seed = seed;
    }

    static Run ofThisProcess() throws IOException {
        Run run = new Run(Long.parseLong(System.getenv().getOrDefault("MUTMAKE_NOISE", "0")));
        // Named threads leave the numbers of the program's own as they were.
        Runtime.getRuntime().addShutdownHook(new Thread(null, new Runnable() {
            @Override
            public void run() {
                run.isEnding = true;
                run.save();
            }
        }, "mutmake"));
        Watchdog.start(run);
        run.adopt();
        return run;
    }

    /** Makes the current thread the run's first. */
    final void adopt() {
        noise.set(new Noise(seed, 0));
    }

    final void noteThread() {
        if (noise.get() == null) {
            noise.set(new Noise(seed, threads.incrementAndGet()));
            note(THREADED);
        }
    }

    final void disturb() {
        if (seed != 0 && has(THREADED)) {
            noteThread();
            noise.get().make();
        }
    }

    final boolean has(int event) {
        return (events & event) != 0;
    }

    final synchronized void note(int event) {
        events |= event;
    }

    final void set(int flag) {
        flags[flag] = 1;
        if (isEnding) {
            save();
        }
    }

    /** Ends the run for this reason. The caller throws what it returns. */
    Error stop(int event) {
        note(event);
        save();
        Runtime.getRuntime().halt(1);
        return null;
    }

    void exit(int status) {
        System.exit(status);
    }

    /** Adds to the file, since a script may start the program many times. */
    final synchronized void save() {
        try (RandomAccessFile file = new RandomAccessFile(CONTROL, "rw")) {
            byte[] control = new byte[HEADER + flags.length];
            file.readFully(control);
            ByteBuffer header = ByteBuffer.wrap(control).order(ByteOrder.nativeOrder());
            long left = Hooks.fuelLeft();
            header.putLong(0, has(HUNG | DEADLOCKED) ? -1 : header.getLong(0) - (fuelSaved - left));
            header.putInt(EVENTS_AT, header.getInt(EVENTS_AT) | events | ATTACHED);
            for (int flag = 0; flag < flags.length; flag++) {
                control[HEADER + flag] |= flags[flag];
            }
            file.seek(0);
            file.write(control);
            fuelSaved = left;
        } catch (IOException cause) {
            Runtime.getRuntime().halt(1);
        }
    }

    /** JUnit hands a test with a time-out to a thread, and waits. Nothing interleaves there. */
    private static boolean isMadeByJunit() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String name = frame.getClassName();
            if (!name.startsWith("java.") && !name.startsWith("mutmake.")) {
                return name.startsWith("org.junit.");
            }
        }
        return false;
    }
}

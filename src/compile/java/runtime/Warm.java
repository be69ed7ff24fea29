package mutmake;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Serves many runs in one JVM, each with classes of its own.
 *
 * <p>Where a run does what cannot be undone, this JVM ends without a reply, and the run gets a fresh one.
 */
public final class Warm {
    /** Threads that have called System.exit are kept still for ever, with all that they refer to. */
    private static final int MOST_PARKED = 400;
    /** For threads that are on their way out as a run ends. */
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final String mainClass;
    private final Shelf shelf;
    private final Globals globals;
    private final Set<Thread> bystanders = Watchdog.allThreads();
    private final Watchdog watchdog = new Watchdog(bystanders);
    private final ThreadGroup group = Thread.currentThread().getThreadGroup();
    private int parked;

    private Warm(String mainClass, String ownJars) {
        this.mainClass = mainClass;
        shelf = new Shelf(Arrays.asList(ownJars.split(File.pathSeparator)));
        System.setProperty("java.class.path", ownJars + File.pathSeparator + System.getProperty("java.class.path"));
        globals = new Globals();
    }

    /** The arguments are the main class, and the jars of the subject's own classes. */
    public static void main(String[] arguments) {
        Run.isWarm = true;
        try {
            Warm warm = new Warm(arguments[0], arguments[1]);
            while (true) {
                warm.serve(Frames.nextRequest());
            }
        } catch (Throwable cause) {
            throw decline();
        }
    }

    static Error decline() {
        Runtime.getRuntime().halt(1);
        return null;
    }

    private void serve(Frames.Request request) throws IOException, InterruptedException {
        Cell cell = new Cell(request, mainClass);
        Hooks.begin(cell);
        Thread first = new Thread(group, cell::runMain, "main");
        first.setContextClassLoader(new FreshLoader(shelf, shelf.classesOf(request.files)));
        globals.lend(request.input);
        first.start();
        awaitEnd(cell, first);
        boolean isClean = globals.takeBack();
        cell.save();
        if (cell.parked != null) {
            bystanders.add(cell.parked);
            parked++;
        }
        Frames.reply(cell.status, !isClean || parked > MOST_PARKED || !threadsEnd());
    }

    /** As a JVM does, it waits for every thread that is no daemon. */
    private void awaitEnd(Cell cell, Thread first) throws InterruptedException {
        while (!cell.awaitProgress(Watchdog.PAUSE_MILLIS)) {
            if (cell.hasReturned) {
                first.join();
                if (watchdog.threadsOfTheRun().stream().allMatch(Thread::isDaemon)) {
                    return;
                }
            }
            if (watchdog.seesDeadlock()) {
                cell.stop(Run.DEADLOCKED);
            }
        }
    }

    private boolean threadsEnd() throws InterruptedException {
        long deadline = System.nanoTime() + GRACE_NANOS;
        for (Thread thread : watchdog.threadsOfTheRun()) {
            TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
        }
        return watchdog.threadsOfTheRun().isEmpty();
    }
}

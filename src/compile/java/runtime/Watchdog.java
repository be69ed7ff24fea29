package mutmake;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** Finds that every thread of a run waits for another, with no time-out to end that. */
final class Watchdog {
    static final long PAUSE_MILLIS = 10;

    /** The JVM's own and ours. */
    private final Set<Thread> bystanders;

    Watchdog(Set<Thread> bystanders) {
        this.bystanders = bystanders;
    }

    /** For a run that has this JVM to itself. */
    static void start(Run run) {
        Set<Thread> bystanders = new HashSet<>();
        for (Thread thread : allThreads()) {
            if (thread.isDaemon() && thread.getThreadGroup() != Thread.currentThread().getThreadGroup()) {
                bystanders.add(thread);
            }
        }
        Thread watcher = new Thread(topGroup(), "mutmake watchdog") {
            @Override
            public void run() {
                try {
                    do {
                        Thread.sleep(PAUSE_MILLIS);
                    } while (!new Watchdog(bystanders).seesDeadlock());
                    run.stop(Run.DEADLOCKED);
                } catch (InterruptedException | OutOfMemoryError cause) {
                    // The clock is the backstop.
                }
            }
        };
        bystanders.add(watcher);
        watcher.setDaemon(true);
        watcher.start();
    }

    static ThreadGroup topGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    Set<Thread> threadsOfTheRun() {
        Set<Thread> threads = allThreads();
        threads.removeAll(bystanders);
        // This one waits in native code for all the others, once main has returned.
        threads.removeIf(thread -> "DestroyJavaVM".equals(thread.getName()));
        return threads;
    }

    static Set<Thread> allThreads() {
        ThreadGroup top = topGroup();
        Thread[] threads = new Thread[2 * top.activeCount() + 16];
        return new HashSet<>(Arrays.asList(threads).subList(0, top.enumerate(threads)));
    }

    /** A thread that has been woken still looks blocked to Java until it runs, so the kernel is asked too. */
    boolean seesDeadlock() {
        if (!allWait()) {
            return false;
        }
        String before = sleepers();
        return before != null && allWait() && before.equals(sleepers());
    }

    private boolean allWait() {
        boolean keepsTheJvmAlive = false;
        for (Thread thread : threadsOfTheRun()) {
            Thread.State state = thread.getState();
            if (state != Thread.State.BLOCKED && state != Thread.State.WAITING) {
                return false;
            }
            keepsTheJvmAlive |= !thread.isDaemon();
        }
        return keepsTheJvmAlive;
    }

    /** How often each other thread of this process has run, or null unless all of them sleep. */
    private static String sleepers() {
        try {
            Path own = Files.readSymbolicLink(Paths.get("/proc/thread-self")).getFileName();
            StringBuilder switches = new StringBuilder();
            for (File task : new File("/proc/self/task").listFiles()) {
                if (!task.getName().equals(own.toString())) {
                    String status = Frames.text(Files.readAllBytes(task.toPath().resolve("status")));
                    if (!status.contains("\nState:\tS") || !status.contains("\nvoluntary_ctxt_switches")) {
                        return null;
                    }
                    switches.append(task).append(status.substring(status.indexOf("\nvoluntary_ctxt_switches")));
                }
            }
            return switches.toString();
        } catch (IOException cause) {
            return null;
        }
    }
}

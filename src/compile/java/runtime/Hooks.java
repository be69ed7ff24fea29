package mutmake;

import java.io.IOException;
import java.io.UncheckedIOException;

/** What instrumented code calls: it selects the mutant, counts steps, and notes what a run enters. */
public final class Hooks {
    private static final int SENTINEL_SLOT = 1;

    private static Run run;
    private static int slot;
    private static long fuel;
    private static byte[] flags;
    private static Thread lastThread;

    static {
        if (!Run.isWarm) {
            try {
                begin(Run.ofThisProcess());
            } catch (IOException cause) {
                throw new UncheckedIOException(cause);
            }
        }
    }

    private Hooks() {
    }

    static void begin(Run next) {
        run = next;
        slot = next.slot;
        fuel = next.fuel;
        flags = next.flags;
        lastThread = null;
    }

    static Run current() {
        return run;
    }

    static long fuelLeft() {
        return fuel;
    }

    /** Whether the active mutant is in this range of slots. */
    public static boolean among(int first, int end) {
        return slot >= first && slot < end;
    }

    /** A probe of coverage. It is never true. */
    public static boolean hit(int flag) {
        if (flags[flag] == 0) {
            run.set(flag);
        }
        return false;
    }

    public static boolean below(int end) {
        return slot < end;
    }

    public static void enter(int function) {
        if (slot == SENTINEL_SLOT) {
            throw run.stop(Run.SENTINEL);
        }
        hit(function);
    }

    public static void step() {
        if (Thread.currentThread() != lastThread) {
            lastThread = Thread.currentThread();
            run.noteThread();
        }
        if (--fuel < 0) {
            throw run.stop(Run.HUNG);
        }
    }

    /** A point at which another thread may get ahead. */
    public static void noise() {
        run.disturb();
    }

    /** Takes the place of System.exit. */
    public static void exit(int status) {
        run.exit(status);
    }

    // These make a statement of any expression.
    public static void drop(long value) {
    }

    public static void drop(double value) {
    }

    public static void drop(boolean value) {
    }

    public static void drop(Object value) {
    }
}

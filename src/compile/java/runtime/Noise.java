package mutmake;

import java.util.SplittableRandom;

/** One thread's seeded delays. compile/runtime/noise.c does the same for C. */
final class Noise {
    /** About this many of a thread's first points delay it, and ever fewer of the later ones. */
    private static final int EAGERNESS = 16;
    private static final int LONGEST_NANOS = 200_000;

    private final SplittableRandom random;
    private long points;

    Noise(long seed, int thread) {
        random = new SplittableRandom(seed * 1_000_003 + thread);
    }

    void make() {
        if (random.nextLong(3 * EAGERNESS + points++) < EAGERNESS) {
            // Parking would take the thread's permit, and sleeping its interrupt.
            long end = System.nanoTime() + random.nextInt(LONGEST_NANOS);
            do {
                Thread.yield();
            } while (System.nanoTime() < end);
        }
    }
}

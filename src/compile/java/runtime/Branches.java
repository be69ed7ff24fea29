package mutmake;

/** What the probes of branches call. A jump has two flags in a row, one for each way. */
public final class Branches {
    private Branches() {
    }

    public static void hit(int flag) {
        Hooks.hit(flag);
    }

    public static void equal(int left, int right, int flag) {
        hit(left == right ? flag : flag + 1);
    }

    public static void less(int left, int right, int flag) {
        hit(left < right ? flag : flag + 1);
    }

    public static void greater(int left, int right, int flag) {
        hit(left > right ? flag : flag + 1);
    }

    public static void same(Object left, Object right, int flag) {
        hit(left == right ? flag : flag + 1);
    }

    /** A switch's choice so far: its value in the high half, and the flag of its target in the low one. */
    public static long choose(int value, int flag) {
        return (long) value << Integer.SIZE | flag;
    }

    public static long unless(long choice, int label, int flag) {
        return choice >> Integer.SIZE == label ? choose(label, flag) : choice;
    }

    public static void take(long choice) {
        hit((int) choice);
    }
}

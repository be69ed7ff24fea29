package mutmake;

/** Given to JBMC with woven classes: one property's automaton, as assertions. It has the hooks of Monitor.java. */
public final class Pattern {
    private static final int NOWHERE = -1;
    private static final int VIOLATED = 0;
    private static final int START = 1;

    private static int state = START;
    private static int function = NOWHERE;
    /** How many calls of the entry are under way. */
    private static int entries;
    private static int pending = NOWHERE;
    private static int pendingSignature;
    private static boolean wasAnswered;
    private static Throwable raised;
    /** Only so that a trace shows the property's events. */
    private static int seenIn;
    private static int seen;

    private Pattern() {
    }

    /** Comes before whatever JBMC has no model of. No path goes on from a failed assertion. */
    public static void unmodelled() {
        assert false;
    }

    /** Returns the caller, doubled, and with one added if this method reports the pending call. */
    public static int enter(int own, int signature) {
        boolean answers = pending != NOWHERE && pendingSignature == signature;
        pending = answers ? NOWHERE : pending;
        event(own);
        int caller = function;
        function = own;
        entries += isEntry(own) ? 1 : 0;
        return caller << 1 | (answers ? 1 : 0);
    }

    public static void leave(int caller, int own) {
        pop(caller, own, false);
        wasAnswered = (caller & 1) != 0;
        event(own + 1);
    }

    public static void unwind(Throwable thrown, int caller, int own, boolean isMain) {
        pop(caller, own, isMain || thrown != raised);
    }

    public static void raise(Throwable thrown) {
        raised = thrown;
    }

    public static void resume(int own) {
        settle();
        function = own;
    }

    public static void call(int event) {
        event(event);
        function = NOWHERE;
    }

    public static void mayCall(int event, int signature) {
        settle();
        pending = event;
        pendingSignature = signature;
    }

    public static void back(int event, int own) {
        resume(own);
        if (!wasAnswered) {
            happen(event + 1);
        }
        wasAnswered = false;
    }

    public static void event(int event) {
        settle();
        happen(event);
    }

    public static void line(int event) {
        event(event);
    }

    public static void exit() {
        assert !owes(state);
    }

    private static void pop(int caller, int own, boolean isFatal) {
        settle();
        if (isEntry(own) && --entries == 0 && !isFatal) {
            exit();
        }
        function = caller >> 1;
    }

    private static void settle() {
        if (pending != NOWHERE) {
            happen(pending);
            pending = NOWHERE;
            function = NOWHERE;
        }
    }

    private static void happen(int event) {
        int symbol = symbol(event, function);
        if (symbol != 0 && entries > 0) {
            seenIn = function;
            seen = event;
            state = next(state, symbol);
            assert state != VIOLATED;
        }
    }

    // mod.rs puts the property's formulas in place of the comments below.

    private static boolean isEntry(int f) {
        return /*ENTRY*/ false;
    }

    private static int symbol(int e, int f) {
        return /*SYMBOL*/ 0;
    }

    private static int next(int x, int y) {
        return /*NEXT*/ x;
    }

    private static boolean owes(int x) {
        return /*OWES*/ false;
    }
}

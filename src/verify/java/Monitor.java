package mutmake;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Steps the automata of the watched properties. It shares its tables and results with monitor/monitor.c. */
public final class Monitor {
    /** Offsets in bytes among the flags of the control file, which start behind its header. */
    private static final int TABLES = (1 << 16) - 16;
    private static final int MOST_PROPERTIES = 256;
    private static final int LOGGED = MOST_PROPERTIES;
    private static final int WAS_AT_END = LOGGED + Integer.BYTES;
    private static final int LOG = WAS_AT_END + Integer.BYTES;
    /** Positions among the words of the tables. */
    private static final int AUTOMATA = 4;
    private static final int FIRST_WATCHERS = AUTOMATA + MOST_PROPERTIES;
    private static final int SYMBOLS = 64;
    private static final int ENTRY = SYMBOLS;
    private static final int NOWHERE = -1;
    private static final int VIOLATED = 0;
    private static final int START = 1;
    private static final int WAS_VIOLATED = 1;
    private static final int WAS_ENTERED = 2;

    private static Monitor latest;

    private final Run run;
    private final ByteBuffer control;
    private final int[] states = new int[MOST_PROPERTIES];
    /** The entry's frame during a run of each property. */
    private final Frame[] runs = new Frame[MOST_PROPERTIES];
    private final ThreadLocal<Here> threads = new ThreadLocal<>();

    private Monitor(Run run) {
        this.run = run;
        control = ByteBuffer.wrap(run.flags).order(ByteOrder.nativeOrder());
    }

    /** Returns what the method must give back as it is left. */
    public static synchronized int enter(int function, int signature) {
        Here here = here(false);
        boolean answers = here.pending != NOWHERE && here.signature == signature;
        here.pending = answers ? NOWHERE : here.pending;
        here(true);
        Frame frame = new Frame(here.function, here.line, answers);
        latest.happen(here, function);
        here.function = function;
        here.frames.add(frame);
        for (int watcher = latest.watchers(function); watcher < latest.watchers(function + 1); watcher += 3) {
            int property = latest.word(watcher);
            if (latest.word(watcher + 2) == ENTRY && latest.runs[property] == null) {
                latest.start(property, frame);
            }
        }
        return here.frames.size() - 1;
    }

    public static synchronized void leave(int depth, int function) {
        Here here = here(true);
        here.wasAnswered = latest.pop(here, depth, false).answers;
        latest.happen(here, function + 1);
    }

    /** What the JVM or a library throws out of an entry is a crash, and so is whatever leaves main. */
    public static synchronized void unwind(Throwable thrown, int depth, int function, boolean isMain) {
        Here here = here(true);
        latest.pop(here, depth, isMain || thrown != here.raised);
    }

    public static synchronized void raise(Throwable thrown) {
        here(true).raised = thrown;
    }

    public static synchronized void resume(int function) {
        here(true).function = function;
    }

    public static synchronized void call(int event) {
        Here here = here(true);
        latest.happen(here, event);
        here.function = NOWHERE;
    }

    /** The same, unless a method with this signature is entered next. */
    public static synchronized void mayCall(int event, int signature) {
        Here here = here(true);
        here.pending = event;
        here.signature = signature;
    }

    public static synchronized void back(int event, int function) {
        Here here = here(true);
        here.function = function;
        if (!here.wasAnswered) {
            latest.happen(here, event + 1);
        }
        here.wasAnswered = false;
    }

    public static synchronized void event(int event) {
        Here here = here(true);
        latest.happen(here, event);
    }

    public static synchronized void line(int event) {
        here(true).line = event;
        event(event);
    }

    public static synchronized void exit() {
        here(true);
        for (int property = 0; property < MOST_PROPERTIES; property++) {
            latest.end(property, false);
        }
    }

    /** If asked, it first reports the call that no method of the project has answered. */
    private static Here here(boolean settles) {
        if (latest == null || latest.run != Hooks.current()) {
            latest = new Monitor(Hooks.current());
        }
        if (latest.threads.get() == null) {
            latest.threads.set(new Here());
        }
        Here here = latest.threads.get();
        if (settles && here.pending != NOWHERE) {
            latest.happen(here, here.pending);
            here.pending = NOWHERE;
            here.function = NOWHERE;
        }
        return here;
    }

    private int word(int position) {
        return control.getInt(TABLES + position * Integer.BYTES);
    }

    /** Each has three words: a property, a function or NOWHERE for any, and a symbol. */
    private int watchers(int event) {
        return word(2) / Integer.BYTES + 3 * word(FIRST_WATCHERS + event);
    }

    /** Behind the last symbol is whether the state owes anything. */
    private int next(int property, int symbol) {
        return word(word(AUTOMATA + property) / Integer.BYTES + states[property] * (SYMBOLS + 1) + symbol);
    }

    private boolean isLogging(int property) {
        return property == 0 && word(1) > 0 && (run.flags[0] & WAS_VIOLATED) == 0;
    }

    private void start(int property, Frame frame) {
        if (isLogging(property)) {
            control.putInt(LOGGED, 0);
        }
        run.flags[property] |= WAS_ENTERED;
        states[property] = START;
        runs[property] = frame;
    }

    private void happen(Here here, int event) {
        int end = watchers(event + 1);
        for (int watcher = watchers(event); watcher < end;) {
            int property = word(watcher);
            int symbol = 0;
            for (; watcher < end && word(watcher) == property; watcher += 3) {
                boolean applies = word(watcher + 1) == NOWHERE || word(watcher + 1) == here.function;
                symbol |= applies ? word(watcher + 2) % SYMBOLS : 0;
            }
            if (symbol != 0 && runs[property] != null) {
                step(here, property, symbol, event);
            }
        }
    }

    private void step(Here here, int property, int symbol, int event) {
        if (isLogging(property)) {
            int logged = control.getInt(LOGGED);
            int place = LOG + 3 * Integer.BYTES * Integer.remainderUnsigned(logged, word(1));
            control.putInt(LOGGED, logged + 1).putInt(place, event);
            control.putInt(place + Integer.BYTES, here.function).putInt(place + 2 * Integer.BYTES, here.line);
        }
        states[property] = next(property, symbol);
        if (states[property] == VIOLATED && (run.flags[property] & WAS_VIOLATED) == 0) {
            run.flags[property] |= WAS_VIOLATED;
            // A clock may yet end the JVM.
            run.save();
        }
    }

    /** A stack overflow in a hook may have left frames above it. */
    private Frame pop(Here here, int depth, boolean isFatal) {
        Frame frame = new Frame(here.function, here.line, false);
        while (here.frames.size() > depth) {
            frame = here.frames.remove(here.frames.size() - 1);
            for (int property = 0; property < word(0); property++) {
                if (runs[property] == frame) {
                    end(property, isFatal);
                }
            }
        }
        here.function = frame.function;
        here.line = frame.line;
        return frame;
    }

    private void end(int property, boolean isFatal) {
        if (runs[property] != null && !isFatal && next(property, SYMBOLS) != 0) {
            if (isLogging(property)) {
                control.putInt(WAS_AT_END, 1);
            }
            run.flags[property] |= WAS_VIOLATED;
        }
        runs[property] = null;
    }

    /** Where a method was called from. */
    private static final class Frame {
        private final int function;
        private final int line;
        /** Whether the method has taken over the report of its call. */
        private final boolean answers;

        Frame(int function, int line, boolean answers) {
            this.function = function;
            this.line = line;
            this.answers = answers;
        }
    }

    /** Where one thread is. */
    private static final class Here {
        private final List<Frame> frames = new ArrayList<>();
        private int function = NOWHERE;
        private int line = NOWHERE;
        private int pending = NOWHERE;
        private int signature;
        private boolean wasAnswered;
        /** The latest exception that the project's code has thrown. */
        private Throwable raised;
    }
}

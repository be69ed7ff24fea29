package mutmake;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A run in a warm JVM. */
final class Cell extends Run {
    /** Unwinds a run whose verdict is settled. Every later step throws it again. */
    private static final Error STOPPED = new Error("the run is over", null, false, false) {
        private static final long serialVersionUID = 1;
    };

    volatile int status;
    volatile boolean hasReturned;
    /** The thread that has called System.exit. */
    volatile Thread parked;

    private final String mainClass;
    private final String[] arguments;
    private final Semaphore progress = new Semaphore(0);
    private volatile boolean isOver;

    Cell(Frames.Request request, String mainClass) throws IOException {
        super(request.noise);
        this.mainClass = mainClass;
        arguments = request.arguments;
    }

    void runMain() {
        adopt();
        if (runsCases()) {
            end(Cases.run(arguments));
            return;
        }
        try {
            ClassLoader loader = Thread.currentThread().getContextClassLoader();
            Method main = Class.forName(mainClass, false, loader).getMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) arguments);
        } catch (InvocationTargetException thrown) {
            fail(thrown.getCause());
        } catch (ExceptionInInitializerError thrown) {
            fail(thrown);
        } catch (ReflectiveOperationException | RuntimeException | Error other) {
            if (other != STOPPED) {
                throw Warm.decline();
            }
        }
        hasReturned = true;
        progress.release();
    }

    /** Whether the run is over. It returns early when something has happened. */
    boolean awaitProgress(long millis) throws InterruptedException {
        if (!isOver) {
            progress.tryAcquire(millis, TimeUnit.MILLISECONDS);
        }
        return isOver;
    }

    @Override
    Error stop(int event) {
        if (!isOver) {
            note(event);
            end(1);
        }
        return STOPPED;
    }

    /** No finally block may run after it, so the thread never goes on. */
    @Override
    void exit(int wanted) {
        parked = Thread.currentThread();
        end(runsCases() ? 1 : wanted);
        while (true) {
            Thread.interrupted();
            LockSupport.park();
        }
    }

    /** An earlier run's stack overflow may have broken a class that all runs share. */
    static void declineIfSpoiled(Throwable thrown) {
        int depth = 0;
        for (Throwable cause = thrown; cause != null && depth++ < 16; cause = cause.getCause()) {
            boolean isMissing = cause instanceof NoClassDefFoundError || cause instanceof BootstrapMethodError;
            if (isWarm && isMissing && !FreshLoader.isNamedIn(String.valueOf(cause.getMessage()))) {
                throw Warm.decline();
            }
        }
    }

    private boolean runsCases() {
        return mainClass.equals(Cases.class.getName());
    }

    private void fail(Throwable thrown) {
        declineIfSpoiled(thrown);
        if (!isOver) {
            status = 1;
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), thrown);
        }
    }

    private synchronized void end(int lastStatus) {
        if (!isOver) {
            status = lastStatus;
            isOver = true;
            progress.release();
        }
    }
}

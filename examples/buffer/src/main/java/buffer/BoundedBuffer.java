package buffer;

import java.util.concurrent.atomic.AtomicInteger;

/** A queue of numbers with a fixed capacity, for any number of producers and consumers. */
public final class BoundedBuffer {
    private final Object lock = new Object();
    private final int[] slots;
    private final AtomicInteger handedOut = new AtomicInteger();
    private int first;
    private int size;
    private long total;

    public BoundedBuffer(int capacity) {
        slots = new int[capacity];
    }

    /** Waits while it is full. */
    public void put(int value) throws InterruptedException {
        synchronized (lock) {
            while (size == slots.length) {
                lock.wait();
            }
            slots[(first + size) % slots.length] = value;
            size++;
            lock.notifyAll();
        }
        record(value);
    }

    /** Waits while it is empty. */
    public int take() throws InterruptedException {
        int value;
        synchronized (lock) {
            while (size == 0) {
                lock.wait();
            }
            value = slots[first];
            first = (first + 1) % slots.length;
            size--;
            lock.notifyAll();
        }
        handedOut.incrementAndGet();
        return value;
    }

    public int handedOut() {
        return handedOut.get();
    }

    /** Of all that was ever put in. */
    public synchronized long total() {
        return total;
    }

    private synchronized void record(int value) {
        long sum = total;
        sum += value;
        total = sum;
    }
}

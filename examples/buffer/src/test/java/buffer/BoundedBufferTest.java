package buffer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class BoundedBufferTest {
    private static final int VALUES = 10;
    private static final int SUM = VALUES * (VALUES + 1) / 2;

    @Test
    void keepsTheOrder() throws InterruptedException {
        BoundedBuffer buffer = new BoundedBuffer(2);
        buffer.put(1);
        buffer.put(2);
        assertEquals(1, buffer.take());
        assertEquals(2, buffer.take());
        assertEquals(3, buffer.total());
    }

    @Test
    void handsOverBetweenTwoThreads() throws Exception {
        exchange(1, 1);
    }

    @Test
    void losesNothingAmongMany() throws Exception {
        exchange(3, 2);
    }

    private static void exchange(int pairs, int capacity) throws Exception {
        BoundedBuffer buffer = new BoundedBuffer(capacity);
        List<FutureTask<Integer>> tasks = new ArrayList<>();
        for (int pair = 0; pair < pairs; pair++) {
            tasks.add(start(() -> produce(buffer)));
            tasks.add(start(() -> consume(buffer)));
        }
        int taken = 0;
        for (FutureTask<Integer> task : tasks) {
            taken += task.get();
        }
        assertEquals(pairs * SUM, taken);
        assertEquals(pairs * SUM, buffer.total());
        assertEquals(pairs * VALUES, buffer.handedOut());
    }

    private static int produce(BoundedBuffer buffer) throws InterruptedException {
        for (int value = 1; value <= VALUES; value++) {
            buffer.put(value);
        }
        return 0;
    }

    private static int consume(BoundedBuffer buffer) throws InterruptedException {
        int sum = 0;
        for (int count = 0; count < VALUES; count++) {
            sum += buffer.take();
        }
        return sum;
    }

    private static FutureTask<Integer> start(Callable<Integer> work) {
        FutureTask<Integer> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }
}

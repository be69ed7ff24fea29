package heap;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IntHeapTest {
    private final IntHeap heap = new IntHeap(2, new Order.Ascending());

    private void add(int... items) {
        for (int item : items) {
            heap.add(item);
        }
    }

    private int[] drain() {
        int[] items = new int[heap.size()];
        Arrays.setAll(items, place -> heap.poll());
        return items;
    }

    @Test
    void needsRoom() {
        assertThrows(IllegalArgumentException.class, () -> new IntHeap(0, new Order.Ascending()));
    }

    @Test
    void hasNothingToPollAtFirst() {
        assertThrows(IllegalStateException.class, heap::poll);
    }

    @Test
    void peeksAtTheSmallest() {
        add(5, -3, 8);
        assertEquals(-3, heap.peek());
        assertEquals(3, heap.size());
    }

    @Test
    void takesAnotherOrder() {
        IntHeap largestFirst = new IntHeap(1, (one, other) -> one > other);
        largestFirst.add(1);
        largestFirst.add(2);
        assertEquals(2, largestFirst.poll());
    }

    @Test
    void removesFromTheMiddle() {
        add(1, 4, 2, 5, 6);
        assertTrue(heap.remove(4));
        assertArrayEquals(new int[] {1, 2, 5, 6}, drain());
    }

    @Test
    void removesNothingThatItLacks() {
        add(1, 2);
        assertFalse(heap.remove(3));
        assertTrue(heap.isOrdered());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7, 40})
    void sorts(int length) {
        int[] items = new Random(length).ints(length, -50, 50).toArray();
        add(items);
        Arrays.sort(items);
        assertArrayEquals(items, drain());
    }
}

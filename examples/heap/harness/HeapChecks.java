import heap.IntHeap;
import heap.Order;

/** Entries for the checkers. JBMC tries every value of their parameters. */
final class HeapChecks {
    static void pollsInOrder(int a, int b, int c) {
        IntHeap heap = new IntHeap(2, new Order.Ascending());
        heap.add(a);
        heap.add(b);
        heap.add(c);
        int first = heap.poll();
        int second = heap.poll();
        int third = heap.poll();
        assert first <= second && second <= third;
        assert (first ^ second ^ third) == (a ^ b ^ c);
    }

    static void removesWhatItHas(int item, int unwanted) {
        IntHeap heap = new IntHeap(1, new Order.Ascending());
        heap.add(item);
        assert heap.remove(unwanted) == (unwanted == item);
        assert heap.size() == (unwanted == item ? 0 : 1);
    }
}

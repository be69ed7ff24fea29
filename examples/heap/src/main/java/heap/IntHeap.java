package heap;

/** A priority queue of numbers, as a binary heap in an array that grows on demand. */
public final class IntHeap {
    private final Order order;
    private int[] items;
    private int size;

    public IntHeap(int capacity, Order order) {
        if (capacity < 1) {
            throw new IllegalArgumentException();
        }
        this.order = order;
        items = new int[capacity];
    }

    public int size() {
        return size;
    }

    public void add(int item) {
        if (size == items.length) {
            grow();
        }
        items[size] = item;
        siftUp(size++);
    }

    /** The item that comes first. */
    public int peek() {
        requireItems();
        return items[0];
    }

    public int poll() {
        requireItems();
        int first = items[0];
        removeAt(0);
        return first;
    }

    /** Removes one occurrence. Returns whether there was any. */
    public boolean remove(int item) {
        for (int place = 0; place < size; place++) {
            if (items[place] == item) {
                removeAt(place);
                return true;
            }
        }
        return false;
    }

    /** Whether no item comes before its parent. */
    public boolean isOrdered() {
        for (int place = 1; place < size; place++) {
            if (isBefore(place, (place - 1) / 2)) {
                return false;
            }
        }
        return true;
    }

    private void requireItems() {
        if (size == 0) {
            throw new IllegalStateException();
        }
    }

    private void grow() {
        int[] larger = new int[2 * items.length];
        for (int place = 0; place < size; place++) {
            larger[place] = items[place];
        }
        items = larger;
    }

    private void removeAt(int place) {
        items[place] = items[--size];
        if (place < size) {
            siftDown(place);
            siftUp(place);
        }
    }

    private void siftUp(int place) {
        while (place > 0 && isBefore(place, (place - 1) / 2)) {
            swap(place, (place - 1) / 2);
            place = (place - 1) / 2;
        }
    }

    private void siftDown(int place) {
        while (2 * place + 1 < size) {
            int child = 2 * place + 1;
            if (child + 1 < size && isBefore(child + 1, child)) {
                child++;
            }
            if (!isBefore(child, place)) {
                return;
            }
            swap(place, child);
            place = child;
        }
    }

    private boolean isBefore(int one, int other) {
        return order.precedes(items[one], items[other]);
    }

    private void swap(int one, int other) {
        int held = items[one];
        items[one] = items[other];
        items[other] = held;
    }
}

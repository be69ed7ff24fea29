package heap;

/** Which of two numbers leaves a heap first. */
public interface Order {
    boolean precedes(int one, int other);

    /** The smallest first. */
    final class Ascending implements Order {
        @Override
        public boolean precedes(int one, int other) {
            return one < other;
        }
    }
}

/* Compares the values that woven functions report. Include it after `hooks.h`. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

/* A value that is not known may stand in any order, so it breaks no invariant. */
static inline int __mutmake_order(struct __mutmake_value one, struct __mutmake_value other) {
    if (one.sign > 0 || other.sign > 0) {
        return LESS | EQUAL | GREATER;
    }
    if (one.sign != other.sign) {
        return one.sign < other.sign ? LESS : GREATER;
    }
    if (one.bits != other.bits) {
        return one.bits < other.bits ? LESS : GREATER;
    }
    return EQUAL;
}

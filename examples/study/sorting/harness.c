/* For the checkers: every way to sort any three values. */
#include "sorting.h"

#include <assert.h>

enum { COUNT = 3 };

int nondet_int(void);
signed char nondet_signed_char(void);

static void choose_any_values(void) {
    for (int at = 0; at < COUNT; at++) {
        values[at] = nondet_signed_char();
    }
}

static void sort_any_way(void) {
    switch (nondet_int()) {
    case 0:
        insertion_sort(COUNT);
        break;
    case 1:
        selection_sort(COUNT);
        break;
    case 2:
        heap_sort(COUNT);
        break;
    default:
        merge_sort(COUNT);
    }
}

static int occurrences(signed char value) {
    return (values[0] == value) + (values[1] == value) + (values[2] == value);
}

void any_run(void) {
    choose_any_values();
    sort_any_way();
}

void check_order(void) {
    any_run();
    assert(values[0] <= values[1] && values[1] <= values[2]);
}

void check_permutation(void) {
    choose_any_values();
    signed char value = nondet_signed_char();
    int before = occurrences(value);
    sort_any_way();
    assert(occurrences(value) == before);
}

void check_rest_is_untouched(void) {
    signed char beyond = nondet_signed_char();
    values[COUNT] = beyond;
    any_run();
    assert(values[COUNT] == beyond);
}

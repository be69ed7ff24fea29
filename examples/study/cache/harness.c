/* For the checkers: every sequence of three gets and puts, and then a flush. */
#include "cache.h"

#include <assert.h>

enum { STEPS = 3 };

int nondet_int(void);
char nondet_char(void);

static int any_block(void) {
    int block = nondet_int();
    __CPROVER_assume(block >= 0 && block < BLOCKS);
    return block;
}

void any_run(void) {
    for (int step = 0; step < STEPS; step++) {
        if (nondet_int()) {
            get(any_block());
        } else {
            put(any_block(), nondet_char());
        }
    }
    flush();
}

/* Puts anything anywhere, and returns what the block then holds. */
static char put_any(int watched, int steps) {
    char latest = 0;
    for (int step = 0; step < steps; step++) {
        int block = any_block();
        char value = nondet_char();
        put(block, value);
        latest = block == watched ? value : latest;
    }
    return latest;
}

void check_get_sees_put(void) {
    int block = any_block();
    char latest = put_any(block, STEPS);
    assert(get(block) == latest);
}

void check_flush(void) {
    int block = any_block();
    char latest = put_any(block, STEPS);
    flush();
    int writes = disk_writes;
    flush();
    assert(disk[block] == latest && disk_reads == 0 && disk_writes == writes && writes >= 1 && writes <= STEPS);
}

void check_oldest_goes(void) {
    get(0);
    get(1);
    int kept = any_block();
    __CPROVER_assume(kept <= 1);
    get(kept);
    get(2);
    get(kept);
    assert(disk_reads == 3 && disk_writes == 0);
}

/* For the checkers: any three readings in one thread, and every schedule of two threads that take one each. */
#include "tally.h"

#include <assert.h>
#include <pthread.h>
#include <stddef.h>

short nondet_short(void);

static void take_one(short reading) {
    struct summary batch = {0};
    publish(record(batch, reading));
}

static void *take_highest(void *unused) {
    take_one(HIGHEST);
    return unused;
}

static void *take_too_high(void *unused) {
    take_one(HIGHEST + 1);
    return unused;
}

void any_run(void) {
    struct summary batch = {0};
    batch = record(batch, nondet_short());
    batch = record(batch, nondet_short());
    publish(record(batch, nondet_short()));
    rejected_so_far();
    mean_of(total_so_far());
}

void check_no_update_is_lost(void) {
    pthread_t other;
    pthread_create(&other, NULL, take_highest, NULL);
    take_one(LOWEST);
    pthread_join(other, NULL);
    struct summary all = total_so_far();
    assert(all.count == 2 && all.sum == LOWEST + HIGHEST && all.least == LOWEST && all.most == HIGHEST);
}

void check_no_rejection_is_lost(void) {
    pthread_t other;
    pthread_create(&other, NULL, take_too_high, NULL);
    take_one(LOWEST - 1);
    pthread_join(other, NULL);
    assert(rejected_so_far() == 2);
}

void check_batches(void) {
    struct summary batch = {0};
    short reading = nondet_short();
    __CPROVER_assume(reading >= LOWEST && reading < HIGHEST);
    batch = record(record(batch, reading + 1), reading);
    assert(total_so_far().count == 0 && mean_of(total_so_far()) == 0);
    publish(record(batch, reading + 1));
    struct summary all = total_so_far();
    assert(all.count == BATCH && all.least == reading && all.most == reading + 1 && mean_of(all) == reading + 1);
}

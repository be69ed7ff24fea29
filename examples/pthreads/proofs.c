/* Harnesses for CBMC, which tries every schedule of each. Their threads share no pointers. */
#include "queue.h"

#include <assert.h>
#include <pthread.h>
#include <stddef.h>

static int of_other_thread;

static pthread_t start(void *(*routine)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    return thread;
}

static void *book_one(void *unused) {
    of_other_thread = book(1);
    return unused;
}

static void *submit_one(void *unused) {
    submit(1);
    return unused;
}

static void *take_one(void *unused) {
    of_other_thread = take();
    return unused;
}

void check_serials(void) {
    pthread_t other = start(book_one);
    int serial = book(2);
    pthread_join(other, NULL);
    assert(serial + of_other_thread == 3 && jobs_booked() == 2 && settle() == 3);
}

void check_settling(void) {
    pthread_t other = start(book_one);
    settle();
    pthread_join(other, NULL);
    assert(settle() == 1);
}

void check_two_producers(void) {
    pthread_t other = start(submit_one);
    submit(2);
    pthread_join(other, NULL);
    assert(take() + take() == 3);
}

void check_two_workers(void) {
    submit(1);
    submit(2);
    pthread_t other = start(take_one);
    int job = take();
    pthread_join(other, NULL);
    assert(job + of_other_thread == 3 && jobs_taken() == 2);
}

void check_handover(void) {
    pthread_t other = start(take_one);
    submit(1);
    close_queue();
    pthread_join(other, NULL);
    assert(of_other_thread == 1);
}

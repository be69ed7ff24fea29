#include "queue.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_room = PTHREAD_COND_INITIALIZER;
static pthread_cond_t has_jobs = PTHREAD_COND_INITIALIZER;
static int jobs[CAPACITY];
static int first, waiting, is_closed;
static atomic_int taken;

static pthread_mutex_t books_lock = PTHREAD_MUTEX_INITIALIZER;
static int booked, unsettled, balance;

void submit(int job) {
    pthread_mutex_lock(&queue_lock);
    while (waiting == CAPACITY) {
        pthread_cond_wait(&has_room, &queue_lock);
    }
    jobs[(first + waiting) % CAPACITY] = job;
    waiting++;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&has_jobs);
}

int take(void) {
    int job = NO_JOB;
    pthread_mutex_lock(&queue_lock);
    while (waiting == 0 && !is_closed) {
        pthread_cond_wait(&has_jobs, &queue_lock);
    }
    if (waiting > 0) {
        job = jobs[first];
        first = (first + 1) % CAPACITY;
        waiting--;
    }
    pthread_mutex_unlock(&queue_lock);
    if (job != NO_JOB) {
        pthread_cond_signal(&has_room);
        atomic_fetch_add(&taken, 1);
    }
    return job;
}

void close_queue(void) {
    pthread_mutex_lock(&queue_lock);
    is_closed = 1;
    pthread_cond_broadcast(&has_jobs);
    pthread_mutex_unlock(&queue_lock);
}

int book(int job) {
    pthread_mutex_lock(&books_lock);
    unsettled += job;
    booked++;
    int serial = booked;
    pthread_mutex_unlock(&books_lock);
    return serial;
}

int settle(void) {
    pthread_mutex_lock(&books_lock);
    balance += unsettled;
    unsettled = 0;
    int settled = balance;
    pthread_mutex_unlock(&books_lock);
    return settled;
}

int jobs_booked(void) {
    return booked;
}

int jobs_taken(void) {
    return atomic_load(&taken);
}

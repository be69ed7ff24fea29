#include "tally.h"

#include <pthread.h>

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static struct summary total;

static pthread_mutex_t rejected_lock = PTHREAD_MUTEX_INITIALIZER;
static short rejected;

static struct summary joined(struct summary one, struct summary other) {
    if (one.count == 0 || other.least < one.least) {
        one.least = other.least;
    }
    if (other.most > one.most) {
        one.most = other.most;
    }
    one.count += other.count;
    one.sum += other.sum;
    return one;
}

static struct summary emptied(struct summary batch) {
    batch.count = 0;
    batch.sum = 0;
    batch.most = 0;
    return batch;
}

static int is_plausible(short reading) {
    return reading >= LOWEST && reading <= HIGHEST;
}

static void reject(void) {
    pthread_mutex_lock(&rejected_lock);
    rejected++;
    pthread_mutex_unlock(&rejected_lock);
}

struct summary publish(struct summary batch) {
    if (batch.count == 0) {
        return batch;
    }
    pthread_mutex_lock(&total_lock);
    struct summary grown = joined(total, batch);
    total = grown;
    pthread_mutex_unlock(&total_lock);
    return emptied(batch);
}

struct summary record(struct summary batch, short reading) {
    if (!is_plausible(reading)) {
        reject();
        return batch;
    }
    struct summary single = {1, reading, reading, reading};
    batch = joined(batch, single);
    return batch.count < BATCH ? batch : publish(batch);
}

struct summary total_so_far(void) {
    pthread_mutex_lock(&total_lock);
    struct summary copy = total;
    pthread_mutex_unlock(&total_lock);
    return copy;
}

int rejected_so_far(void) {
    pthread_mutex_lock(&rejected_lock);
    int copy = rejected;
    pthread_mutex_unlock(&rejected_lock);
    return copy;
}

int mean_of(struct summary summary) {
    if (summary.count == 0) {
        return 0;
    }
    return (summary.sum + summary.count / 2) / summary.count;
}

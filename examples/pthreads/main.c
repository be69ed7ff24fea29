/* usage: queue PRODUCERS WORKERS JOBS. What it prints does not depend on the schedule. */
#include "queue.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 8, DECIMAL = 10 };

static int jobs_each;

static void *produce(void *unused) {
    for (int job = 1; job <= jobs_each; job++) {
        submit(job);
    }
    return unused;
}

static void *work(void *sum_of_serials) {
    for (int job = take(); job != NO_JOB; job = take()) {
        *(int *)sum_of_serials += book(job);
        settle();
    }
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        return 2;
    }
    int producers = (int)strtol(argv[1], NULL, DECIMAL);
    int workers = (int)strtol(argv[2], NULL, DECIMAL);
    jobs_each = (int)strtol(argv[3], NULL, DECIMAL);
    if (producers > MOST_THREADS || workers > MOST_THREADS) {
        return 2;
    }
    pthread_t producer[MOST_THREADS];
    pthread_t worker[MOST_THREADS];
    int sums[MOST_THREADS] = {0};
    for (int i = 0; i < workers; i++) {
        pthread_create(&worker[i], NULL, work, &sums[i]);
    }
    for (int i = 0; i < producers; i++) {
        pthread_create(&producer[i], NULL, produce, NULL);
    }
    for (int i = 0; i < producers; i++) {
        pthread_join(producer[i], NULL);
    }
    close_queue();
    int serials = 0;
    for (int i = 0; i < workers; i++) {
        pthread_join(worker[i], NULL);
        serials += sums[i];
    }
    printf("%d taken, %d booked, serials %d, balance %d\n", jobs_taken(), jobs_booked(), serials, settle());
    return 0;
}

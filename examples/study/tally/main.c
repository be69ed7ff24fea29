/* usage: tally READINGS READINGS. A thread takes each argument, as readings of two digits.
   What it prints does not depend on the schedule. */
#include "tally.h"

#include <pthread.h>
#include <stdio.h>

static void *take_readings(void *argument) {
    struct summary batch = {0};
    for (const char *digits = argument; digits[0] != '\0' && digits[1] != '\0'; digits += 2) {
        batch = record(batch, (short)((digits[0] - '0') * 10 + (digits[1] - '0')));
    }
    publish(batch);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        return 2;
    }
    pthread_t other;
    pthread_create(&other, NULL, take_readings, argv[1]);
    take_readings(argv[2]);
    pthread_join(other, NULL);
    struct summary all = total_so_far();
    printf("%d from %d to %d, mean %d, %d rejected\n", all.count, all.least, all.most, mean_of(all), rejected_so_far());
    return 0;
}

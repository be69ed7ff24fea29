/* Statistics of readings that several threads take. Each gathers a batch of its own, and then publishes it. */
#ifndef TALLY_H
#define TALLY_H

enum { LOWEST = 10, HIGHEST = 90, BATCH = 3 };

struct summary {
    short count, sum, least, most;
};

/* Both return the batch as it then is. A reading outside the range is only counted, and a full batch is published. */
struct summary record(struct summary batch, short reading);
struct summary publish(struct summary batch);

struct summary total_so_far(void);
int rejected_so_far(void);
/* Rounded to the nearest, or 0 without readings. */
int mean_of(struct summary summary);

#endif

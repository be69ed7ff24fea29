/* A bounded queue of jobs, and the books that its workers keep. */
#ifndef QUEUE_H
#define QUEUE_H

enum { CAPACITY = 2, NO_JOB = -1 };

/* Waits while the queue is full. */
void submit(int job);
/* Waits while it is empty. NO_JOB once it is also closed. */
int take(void);
void close_queue(void);

/* Books a finished job, and returns its serial number. */
int book(int job);
/* Moves what has been booked since the last time into the balance, and returns that. */
int settle(void);

int jobs_booked(void);
int jobs_taken(void);

#endif

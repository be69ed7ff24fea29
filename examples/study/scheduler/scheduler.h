/* A scheduler with feedback: a job that uses up its slice sinks a level, and one that is woken rises. */
#ifndef SCHEDULER_H
#define SCHEDULER_H

enum { MOST_JOBS = 3, TOP_LEVEL = 2, NO_JOB = -1 };

enum state { FREE, READY, RUNNING, BLOCKED };

enum command { SPAWN_LOW, SPAWN_MIDDLE, SPAWN_HIGH, TICK, BLOCK, WAKE, FINISH };

extern unsigned char state_of[MOST_JOBS];
extern signed char level_of[MOST_JOBS];
extern signed char running;

/* Returns 0, and changes nothing, if the command makes no sense just now. */
int obey(enum command command);

#endif

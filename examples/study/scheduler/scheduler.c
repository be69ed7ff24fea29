#include "scheduler.h"

unsigned char state_of[MOST_JOBS];
signed char level_of[MOST_JOBS];
signed char running = NO_JOB;

/* When each job joined its queue. Of equals, the earliest goes first. */
static short ticket_of[MOST_JOBS], tickets;
static signed char slice;

static void enqueue(int job, enum state state) {
    state_of[job] = state;
    ticket_of[job] = tickets++;
}

static int goes_before(int job, int other) {
    if (level_of[job] != level_of[other]) {
        return level_of[job] > level_of[other];
    }
    return ticket_of[job] < ticket_of[other];
}

static int first_in(enum state state) {
    int first = NO_JOB;
    for (int job = 0; job < MOST_JOBS; job++) {
        if (state_of[job] == state && (first == NO_JOB || goes_before(job, first))) {
            first = job;
        }
    }
    return first;
}

static void suspend(enum state state) {
    enqueue(running, state);
    running = NO_JOB;
}

/* Lower levels run less often, and for longer. */
static void resume(int job) {
    state_of[job] = RUNNING;
    running = job;
    slice = TOP_LEVEL - level_of[job] + 1;
}

static void dispatch(void) {
    int next = first_in(READY);
    if (next == NO_JOB) {
        return;
    }
    if (running != NO_JOB) {
        if (level_of[next] <= level_of[running]) {
            return;
        }
        suspend(READY);
    }
    resume(next);
}

static int admit(enum state from, int level) {
    int job = first_in(from);
    if (job == NO_JOB) {
        return 0;
    }
    if (from == FREE) {
        level_of[job] = level;
    } else if (level_of[job] < TOP_LEVEL) {
        level_of[job]++;
    }
    enqueue(job, READY);
    return 1;
}

static void tick(void) {
    slice--;
    if (slice > 0) {
        return;
    }
    if (level_of[running] > 0) {
        level_of[running]--;
    }
    suspend(READY);
}

int obey(enum command command) {
    if (command <= SPAWN_HIGH || command == WAKE) {
        if (!admit(command == WAKE ? BLOCKED : FREE, command)) {
            return 0;
        }
    } else if (running == NO_JOB) {
        return 0;
    } else if (command == TICK) {
        tick();
    } else {
        suspend(command == BLOCK ? BLOCKED : FREE);
    }
    dispatch();
    return 1;
}

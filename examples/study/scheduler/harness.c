/* For the checkers: every sequence of three commands. */
#include "scheduler.h"

#include <assert.h>

enum { COMMANDS = 3 };

int nondet_int(void);

static enum command any_command(void) {
    int command = nondet_int();
    __CPROVER_assume(command >= SPAWN_LOW && command <= FINISH);
    return command;
}

void any_run(void) {
    for (int step = 0; step < COMMANDS; step++) {
        obey(any_command());
    }
}

void check_best_job_runs(void) {
    any_run();
    for (int job = 0; job < MOST_JOBS; job++) {
        assert((state_of[job] == RUNNING) == (job == running));
        assert(level_of[job] >= 0 && level_of[job] <= TOP_LEVEL);
        assert(state_of[job] != READY || (running != NO_JOB && level_of[job] <= level_of[running]));
    }
}

void check_no_job_is_lost(void) {
    int alive = 0;
    for (int step = 0; step < COMMANDS; step++) {
        enum command command = any_command();
        int is_done = obey(command);
        assert(is_done || command > SPAWN_HIGH);
        alive += is_done * ((command <= SPAWN_HIGH) - (command == FINISH));
    }
    for (int job = 0; job < MOST_JOBS; job++) {
        alive -= state_of[job] != FREE;
    }
    assert(alive == 0);
}

void check_slices(void) {
    obey(SPAWN_MIDDLE);
    int first = running;
    obey(SPAWN_MIDDLE);
    obey(TICK);
    assert(running == first);
    obey(TICK);
    assert(running != first && level_of[first] == 0);
    int second = running;
    obey(BLOCK);
    assert(running == first);
    obey(WAKE);
    assert(running == second && level_of[second] == TOP_LEVEL);
}

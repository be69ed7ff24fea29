/* Ends a run that is sure to be killed, before it has spent its steps.

   It gets its fuel a little at a time, and at each pause its output is checked. Once it outlasts the original, it is
   also watched step by step now and then, to see whether it comes back to a state that it was in. When a run pauses
   depends on its steps alone, so no earlier run has a part in its verdict. */
#ifndef MUTMAKE_WATCH_H
#define MUTMAKE_WATCH_H

#include "machine.h"
#include "memory.h"
#include "printed.h"
#include "snapshot.h"
#include "visitor.h"

enum { LEAST_STRETCH = 32, STRETCHES = 16, LEAST_WATCH = 96, WATCHED_SHARE = 32, FRAME_BYTES = 256 };

struct watch {
    uint64_t granted, steps_to_watch;
    uint64_t stack, place; /* of the snapshot */
    struct snapshot snapshot;
};
#define watch ((struct watch *)ROOM(WATCH))

static long long grant(uint64_t wanted) {
    uint64_t steps = lesser(wanted, visitor->visit->steps - watch->granted);
    watch->granted += steps;
    return (long long)steps;
}

static uint64_t usual_stretch(void) {
    return LEAST_STRETCH + visitor->visit->usual_steps / (can_see_ahead() ? STRETCHES : 1);
}

static void start_watch(void) {
    printed->checked = 0;
    watch->granted = 0;
    watch->steps_to_watch = 0;
    the_control->fuel = grant(usual_stretch());
}

/* Most runs never get past this much, so the rest of memory is taken in only if this repeats. */
static void note_innermost_frame(void) {
    const char *stack = address(switchboard->program.stack);
    watch->stack = blocks->stack_top - STACK_BYTES <= stack && stack < blocks->stack_top ? switchboard->program.stack : 0;
    if (watch->stack != 0) {
        watch->place = *(const any_word *)stack;
        begin_snapshot(&watch->snapshot);
        add_span(&watch->snapshot, &switchboard->program, sizeof switchboard->program);
        add_span(&watch->snapshot, stack, lesser(FRAME_BYTES, (uint64_t)(blocks->stack_top - stack)));
    }
}

static int has_come_back(void) {
    const char *stack = address(switchboard->program.stack);
    if (switchboard->program.stack != watch->stack || *(const any_word *)stack != watch->place || !is_unchanged(&watch->snapshot)) {
        return 0;
    }
    if (watch->snapshot.hot_count < 0) {
        add_memory(&watch->snapshot);
        return 0;
    }
    return 1;
}

void __mutmake_serve_pause(void) {
    uint64_t wanted = 1;
    if (watch->steps_to_watch > 0) {
        if (has_come_back() || watch->granted == visitor->visit->steps) {
            end_run(HANGS);
        }
        wanted = --watch->steps_to_watch > 0 ? 1 : 2 * watch->granted;
    } else if (will_print_otherwise()) {
        end_run(OTHER_OUTPUT + STDOUT);
    } else if (watch->granted == visitor->visit->steps) {
        end_run(HANGS);
    } else if (watch->granted <= visitor->visit->usual_steps) {
        wanted = usual_stretch();
    } else {
        note_innermost_frame();
        watch->steps_to_watch = LEAST_WATCH + watch->granted / WATCHED_SHARE;
    }
    the_control->fuel = grant(wanted) - 1;
}

#endif

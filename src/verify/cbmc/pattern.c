/* Given to CBMC with woven sources: one property's automaton, as assertions.

   It has no loops, which the bound would cut. `mod.rs` defines ENTRY, SYMBOL, NEXT, OWES, GUARDED and HOLDS. */
#include "../hooks.h"
#include "../order.h"

#include <stddef.h>

enum { NOWHERE = -1, VIOLATED = 0, START = 1 };

static int __mutmake_state = START;
static _Bool __mutmake_is_running;
/* The entry's. CBMC refuses a pointer that threads share. */
static __CPROVER_thread_local struct __mutmake_frame *__mutmake_run = NULL;
static __CPROVER_thread_local int __mutmake_function = NOWHERE;
/* Only so that a trace shows the property's events. */
static __CPROVER_thread_local int __mutmake_seen_in;
static __CPROVER_thread_local int __mutmake_seen;

static void __mutmake_step(int event) {
    int symbol = SYMBOL(event, __mutmake_function);
    if (symbol != 0) {
        __CPROVER_atomic_begin();
        if (__mutmake_is_running) {
            __mutmake_seen_in = __mutmake_function;
            __mutmake_seen = event;
            __mutmake_state = NEXT(__mutmake_state, symbol);
            __CPROVER_assert(__mutmake_state != VIOLATED, "mutmake: the pattern");
        }
        __CPROVER_atomic_end();
    }
}

void __mutmake_event(int event) {
    if (GUARDED == NOWHERE) {
        __mutmake_step(event);
    }
}

void __mutmake_values(int event, const struct __mutmake_value *values) {
    if (event == GUARDED && !HOLDS(values)) {
        __mutmake_step(event);
    }
}

void __mutmake_line(int event) {
    __mutmake_event(event);
}

void __mutmake_enter(int function, struct __mutmake_frame *frame) {
    frame->function = __mutmake_function;
    __mutmake_event(function);
    __mutmake_function = function;
    if (function == ENTRY && !__mutmake_is_running) {
        __mutmake_is_running = 1;
        __mutmake_run = frame;
    }
}

void __mutmake_leave(int function, struct __mutmake_frame *frame) {
    if (function == ENTRY && __mutmake_is_running && __mutmake_run == frame) {
        __mutmake_exit();
    }
    __mutmake_function = frame->function;
    __mutmake_event(function + 1);
}

void __mutmake_call(int function) {
    if (function != NOWHERE) {
        __mutmake_event(function);
        __mutmake_function = NOWHERE;
    }
}

void __mutmake_back(int function, int caller) {
    if (function != NOWHERE) {
        __mutmake_function = caller;
        __mutmake_event(function + 1);
    }
}

void __mutmake_land(struct __mutmake_frame *frame) {
    (void)frame;
}

void __mutmake_defer(void) {}

void __mutmake_exit(void) {
    __CPROVER_assert(__mutmake_state == VIOLATED || !OWES(__mutmake_state), "mutmake: the pattern at the end");
    __mutmake_is_running = 0;
}

/* CBMC would go on past a failed assertion, where a real run cannot. */
void __mutmake_crash(void) {
    __mutmake_is_running = 0;
    __mutmake_state = VIOLATED;
}

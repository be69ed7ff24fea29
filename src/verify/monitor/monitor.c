/* Linked into woven programs: steps the automata of the watched properties as events happen.

   `tables.rs` writes the tables, and `results.rs` reads the results. Both are in the control file. */
#include "../hooks.h"
#include "../order.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    TABLES_OFFSET = 1 << 16,
    MOST_PROPERTIES = 256,
    SYMBOLS = 64,
    ENTRY = SYMBOLS, /* in place of a symbol: the property's runs start with this function */
    GUARDED = 2 * SYMBOLS,  /* the same: the event is a P unless the comparisons at the offset `within` hold */
    SURVEYED = 3 * SYMBOLS, /* the same: the first `within` values go into the survey at the position `property` */
    MOST_SURVEYED = 8,
    P = 1,
    NOWHERE = -1,
    VIOLATED = 0,
    START = 1,
};
enum flag { WAS_VIOLATED = 1, WAS_ENTERED = 2 };

/* Sorted by event and then by property. */
struct watcher {
    int32_t property;
    int32_t within; /* a function, or NOWHERE for any */
    int32_t symbol;
};

struct row {
    int32_t next[SYMBOLS];
    int32_t owes;
};

struct operand {
    int32_t position; /* among the values, or NOWHERE for this constant */
    int32_t sign;
    uint32_t low, high;
};

struct comparison {
    struct operand left, right;
    int32_t orders;
    int32_t next; /* AND, OR or END */
};
enum { AND, OR, END };

/* What one event's values have been so far. */
struct survey {
    int64_t times;
    int64_t least[MOST_SURVEYED], most[MOST_SURVEYED];
    unsigned char orders[MOST_SURVEYED][MOST_SURVEYED]; /* of each to each other, and in its own place to zero */
};

struct tables {
    int32_t properties;
    int32_t log_length;  /* of the first property's latest events; 0 if none are wanted */
    int32_t watchers_at; /* offsets in bytes from the start of the tables */
    int32_t early_main;  /* of C++, whose runs begin before it; and else NOWHERE */
    int32_t automata_at[MOST_PROPERTIES];
    int32_t first_watcher[]; /* for each event, and one more */
};

struct results {
    unsigned char flags[MOST_PROPERTIES];
    uint32_t logged;
    int32_t was_at_end;
    struct {
        int32_t event, function, line;
    } log[]; /* or else the surveys */
};

/* In .data and linked early, where a mutant that overruns its own arrays does not reach. */
#define EARLY __attribute__((section(".data")))
EARLY static const struct tables *tables = NULL;
EARLY static struct results *results = NULL;
EARLY static int32_t states[MOST_PROPERTIES] = {0};
/* The entry's frame during a run of each property, and else NULL. */
EARLY static struct __mutmake_frame *runs[MOST_PROPERTIES] = {NULL};

/* Stands for the frame of a `main` that has not been entered yet. */
EARLY static struct __mutmake_frame before_main = {NOWHERE, NOWHERE};

static __thread struct __mutmake_frame here = {NOWHERE, NOWHERE};

/* A library that exits by itself cuts the runs off, before the program's own handlers are called. */
static void cut_off(void) {
    for (int property = 0; property < MOST_PROPERTIES; property++) {
        runs[property] = NULL;
    }
}

void __mutmake_defer(void) {
    (void)atexit(cut_off);
}

static const struct watcher *watchers_of(int event) {
    return (const struct watcher *)((const char *)tables + tables->watchers_at) + tables->first_watcher[event];
}

static const struct row *row_of(int property, int32_t state) {
    return (const struct row *)((const char *)tables + tables->automata_at[property]) + state;
}

static int is_logging(int property) {
    return property == 0 && tables->log_length > 0 && !(results->flags[0] & WAS_VIOLATED);
}

static void note(int event) {
    uint32_t place = results->logged++ % (uint32_t)tables->log_length;
    results->log[place].event = event;
    results->log[place].function = here.function;
    results->log[place].line = here.line;
}

/* A hang takes millions of these, and most leave the state as it is. */
static inline __attribute__((always_inline)) void step(int property, int symbol, int event) {
    if (is_logging(property)) {
        note(event);
    }
    /* No lock, since a signal handler may have events too. */
    const struct row *rows = row_of(property, 0);
    int32_t state = __atomic_load_n(&states[property], __ATOMIC_RELAXED);
    int32_t next = rows[state].next[symbol];
    while (next != state &&
           !__atomic_compare_exchange_n(&states[property], &state, next, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        next = rows[state].next[symbol];
    }
    if (next == VIOLATED) {
        results->flags[property] |= WAS_VIOLATED;
    }
}

static void end_run(int property) {
    if (row_of(property, states[property])->owes) {
        results->was_at_end |= is_logging(property);
        results->flags[property] |= WAS_VIOLATED;
    }
    runs[property] = NULL;
}

void __mutmake_event(int event) {
    if (tables == NULL) {
        return;
    }
    const struct watcher *end = watchers_of(event + 1);
    int function = here.function;
    for (const struct watcher *watcher = watchers_of(event); watcher < end;) {
        int property = watcher->property;
        int symbol = 0;
        for (; watcher < end && watcher->property == property; watcher++) {
            symbol |= watcher->within == NOWHERE || watcher->within == function ? watcher->symbol & (SYMBOLS - 1) : 0;
        }
        if (symbol != 0 && runs[property] != NULL) {
            step(property, symbol, event);
        }
    }
}

static struct __mutmake_value value_of(const struct operand *operand, const struct __mutmake_value *values) {
    uint64_t bits = (uint64_t)operand->high << (sizeof operand->low * CHAR_BIT) | operand->low;
    struct __mutmake_value constant = {operand->sign, bits};
    return operand->position == NOWHERE ? constant : values[operand->position];
}

static int holds(const struct comparison *comparison, const struct __mutmake_value *values) {
    for (int all_hold = 1;; comparison++) {
        int order = __mutmake_order(value_of(&comparison->left, values), value_of(&comparison->right, values));
        all_hold = all_hold && (order & comparison->orders) != 0;
        if (comparison->next == END || (comparison->next == OR && all_hold)) {
            return all_hold;
        }
        all_hold = all_hold || comparison->next == OR;
    }
}

static void add_to(struct survey *survey, const struct __mutmake_value *values, int count) {
    static const struct __mutmake_value zero = {0, 0};
    survey->times++;
    for (int one = 0; one < count; one++) {
        if (values[one].sign > 0) {
            continue;
        }
        int64_t number = values[one].sign == 0 && values[one].bits > INT64_MAX ? INT64_MAX : (int64_t)values[one].bits;
        int is_first = survey->orders[one][one] == 0;
        survey->least[one] = is_first || number < survey->least[one] ? number : survey->least[one];
        survey->most[one] = is_first || number > survey->most[one] ? number : survey->most[one];
        for (int other = one; other < count; other++) {
            survey->orders[one][other] |= __mutmake_order(values[one], other == one ? zero : values[other]);
        }
    }
}

void __mutmake_values(int event, const struct __mutmake_value *values) {
    if (tables == NULL) {
        return;
    }
    for (const struct watcher *watcher = watchers_of(event); watcher < watchers_of(event + 1); watcher++) {
        if (watcher->symbol == SURVEYED && runs[0] != NULL) {
            add_to((struct survey *)results->log + watcher->property, values, watcher->within);
        } else if (watcher->symbol == GUARDED && runs[watcher->property] != NULL &&
                   !holds((const struct comparison *)((const char *)tables + watcher->within), values)) {
            step(watcher->property, P, event);
        }
    }
}

void __mutmake_line(int event) {
    here.line = event;
    __mutmake_event(event);
}

static void start_runs(int function, struct __mutmake_frame *frame) {
    for (const struct watcher *watcher = watchers_of(function); watcher < watchers_of(function + 1); watcher++) {
        if (watcher->symbol == ENTRY && runs[watcher->property] == NULL) {
            results->logged = is_logging(watcher->property) ? 0 : results->logged;
            results->flags[watcher->property] |= WAS_ENTERED;
            states[watcher->property] = START;
            runs[watcher->property] = frame;
        } else if (watcher->symbol == ENTRY && runs[watcher->property] == &before_main) {
            runs[watcher->property] = frame;
        }
    }
}

static void end_runs(int function, const struct __mutmake_frame *frame, int is_fatal) {
    for (const struct watcher *watcher = watchers_of(function); watcher < watchers_of(function + 1); watcher++) {
        if (watcher->symbol == ENTRY && runs[watcher->property] == frame) {
            if (!is_fatal) {
                end_run(watcher->property);
            }
            runs[watcher->property] = NULL;
        }
    }
}

/* The runtime calls this once it has mapped the control file. */
void __mutmake_prepare(char *control, size_t size, void *spare) {
    if (size > TABLES_OFFSET) {
        mprotect(control + TABLES_OFFSET, size - TABLES_OFFSET, PROT_READ);
        tables = (const struct tables *)(control + TABLES_OFFSET);
        results = spare;
        __mutmake_defer();
        if (tables->early_main != NOWHERE) {
            start_runs(tables->early_main, &before_main);
        }
    }
}

void __mutmake_enter(int function, struct __mutmake_frame *frame) {
    *frame = here;
    if (tables != NULL && function != tables->early_main) {
        __mutmake_event(function);
    }
    here.function = function;
    if (tables != NULL) {
        start_runs(function, frame);
    }
}

void __mutmake_leave(int function, struct __mutmake_frame *frame) {
    if (tables != NULL) {
        end_runs(function, frame, 0);
        here = *frame;
        __mutmake_event(function + 1);
    }
}

void __mutmake_unwind(int function, struct __mutmake_frame *frame, int is_fatal) {
    if (tables != NULL) {
        end_runs(function, frame, is_fatal || function == tables->early_main);
        here = *frame;
    }
}

void __mutmake_resume(int function) {
    here.function = function;
}

void __mutmake_call(int function) {
    if (function != NOWHERE) {
        __mutmake_event(function);
        here.function = NOWHERE;
    }
}

void __mutmake_back(int function, int caller) {
    if (function != NOWHERE) {
        here.function = caller;
        __mutmake_event(function + 1);
    }
}

/* A jump out of the entry cuts its run off. The stack grows down. */
void __mutmake_land(struct __mutmake_frame *frame) {
    for (int property = 0; tables != NULL && property < tables->properties; property++) {
        if ((uintptr_t)runs[property] < (uintptr_t)frame) {
            runs[property] = NULL;
        }
    }
}

void __mutmake_exit(void) {
    for (int property = 0; tables != NULL && property < tables->properties; property++) {
        if (runs[property] != NULL) {
            end_run(property);
        }
    }
}

void __mutmake_crash(void) {}

/* The test that is being run, and the log of what its runs did. */
#ifndef MUTMAKE_VISITOR_H
#define MUTMAKE_VISITOR_H

#include "../server.h"
#include "machine.h"
#include "plan.h"

struct visitor {
    const struct visit *visit;
    uint64_t logged;
    uint64_t runs;
    volatile int is_running;
};
#define visitor ((struct visitor *)ROOM(VISITOR))
#define the_plan ((const struct plan *)ANNEX(PLAN))
#define the_log ((struct log *)ANNEX(LOG))
#define the_control ((struct control *)ANNEX(CONTROL_FILE))

static inline const void *bytes_of(struct part part) {
    return (const char *)the_plan + part.at;
}

/* Returns the place for the record's bytes. */
static void *log_room(enum record_kind kind, uint64_t length) {
    struct record *record = (struct record *)(the_log->records + visitor->logged);
    visitor->logged += sizeof *record + rounded_up(length, 8);
    require(sizeof *the_log + visitor->logged <= the_plan->log_length);
    record->kind = kind;
    record->length = (uint32_t)length;
    return record->bytes;
}

static void log_bytes(enum record_kind kind, const void *bytes, uint64_t length) {
    copy(log_room(kind, length), bytes, length);
}

#endif

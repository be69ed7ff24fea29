/* What a warden asks of a resident program, and the log in which it gets the answers.

   Both are in one file. `sandbox/plan.rs` has the other side. */
#ifndef MUTMAKE_PLAN_H
#define MUTMAKE_PLAN_H

#include <stdint.h>

/* Bytes of the file. They start at a multiple of 8. */
struct part {
    uint64_t at, length;
};

struct plan {
    uint64_t log_at, log_length;
    uint64_t memory_bytes, output_bytes;
    uint64_t flags; /* how many follow the control's header */
    struct part visits;
};

enum stream { STDOUT, STDERR, STREAMS };
enum treatment { IGNORED, COMPARED, KEPT };

/* One test. */
struct visit {
    uint64_t argument_count;
    struct part arguments; /* each ends in NUL */
    struct part input, input_status;
    struct {
        uint64_t treatment;
        struct part expected;
    } streams[STREAMS];
    uint64_t keeps_runs;
    struct part usual_flags; /* padded to whole words */
    uint64_t usual_steps, steps, milliseconds;
    struct part slots; /* of 32 bits, one for each run */
};

enum end {
    DECLINED = 0, /* it did what only a process of its own can */
    HANGS = 1,
    OTHER_OUTPUT = 2, /* plus the stream */
    EXITED = 0x100,   /* plus the status */
    SIGNALLED = 0x200,
};

enum record_kind {
    ENDS,   /* starts a visit: 16 bits for each run */
    PATH,   /* that a run looked up */
    DETOUR, /* a run, and a flag that it set and the original does not: 32 bits each */
    OUTPUT, /* of a kept run, once for each stream */
    CONTROL,
};

struct record {
    uint32_t kind, length;
    char bytes[]; /* padded to whole words */
};

struct log {
    uint64_t length; /* of the visits that are complete */
    char records[];
};

#endif

/* How a warden talks with an instrumented program. */
#ifndef MUTMAKE_SERVER_H
#define MUTMAKE_SERVER_H

#include <stdint.h>

/* The control file, as `control.rs` writes and reads it. */
struct control {
    long long fuel;
    uint32_t slot;
    uint32_t event;
    unsigned char flags[];
};
enum event { ATTACHED = 1, HUNG = 2, SENTINEL = 4 };

/* Here a fork server finds a socket, and a resident program its plan. */
enum { SERVER_FD = 198 };

/* One byte asks a fork server for a run. The first decides how it works. */
enum request { BY_FORKING = 0, BY_REWINDING = 1 };

struct reply {
    int status;     /* as `wait` gives it */
    int stragglers; /* whether the run left processes behind */
};

/* Points the instrumented code at its control, and at what it calls when its fuel is spent. */
typedef void attach_function(struct control *control, void (*pause)(void));

/* Carries out the plan, and never returns. */
void __mutmake_reside(char **environment, attach_function *attach_to);

#endif

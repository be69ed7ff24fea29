/* How a warden talks with a fork server: one byte asks for a run, and a reply tells how it ended. */
#ifndef MUTMAKE_SERVER_H
#define MUTMAKE_SERVER_H

enum { SERVER_FD = 198 };

/* The first request decides how the server works. */
enum request { BY_FORKING = 0, BY_REWINDING = 1 };

struct reply {
    int status;     /* as `wait` gives it */
    int stragglers; /* whether the run left processes behind */
};

#endif

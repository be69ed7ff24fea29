/* Linked into instrumented programs: selects the mutant, counts steps, and serves forks.

   It makes raw system calls, since the program may define its own `read`, `open` or `fork`. */
#define _GNU_SOURCE
#include "prelude.h"
#include "rewind.h"
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The control file, as `control.rs` writes and reads it. */
struct control {
    long long fuel;
    uint32_t slot;
    uint32_t event;
    unsigned char hits[];
};

enum { NO_CONTROL_STATUS = 125, SCRUBBED_STACK = 40 << 10 };
enum event { ATTACHED = 1, HUNG = 2, SENTINEL = 4 };

/* In .data and linked first, where a mutant that overruns its own arrays does not reach. */
#define EARLY __attribute__((section(".data")))
EARLY unsigned __mutmake_on = 0;
EARLY long long *__mutmake_fuel = NULL;
EARLY unsigned char *__mutmake_hits = NULL;
EARLY static struct control *control = NULL;

/* glibc's fork that runs no handlers; and a call that sets up its allocator. */
extern pid_t _Fork(void) __attribute__((weak));
extern int malloc_trim(size_t pad) __attribute__((weak));

__attribute__((noreturn)) static void leave(int status) {
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

int __mutmake_hit_if(int probe, int wanted, int truth) {
    if (truth == wanted) {
        __MUTMAKE_HIT(probe);
    }
    return truth;
}

void __mutmake_hang(void) {
    control->event |= HUNG;
    leave(1);
}

void __mutmake_sentinel(void) {
    control->event |= SENTINEL;
    leave(1);
}

static const char *control_path(void) {
    static const char name[] = "MUTMAKE_CONTROL=";
    for (char **entry = __environ; entry != NULL && *entry != NULL; entry++) {
        size_t same = 0;
        while (name[same] != '\0' && name[same] == (*entry)[same]) {
            same++;
        }
        if (name[same] == '\0') {
            return *entry + same;
        }
    }
    /* A wrapper script has cleared the environment. */
    return "/tmp/mutmake/control";
}

static void attach(void) {
    long file = syscall(SYS_openat, AT_FDCWD, control_path(), O_RDWR);
    long size = syscall(SYS_lseek, file, 0, SEEK_END);
    if (file < 0 || size < (long)sizeof *control) {
        leave(NO_CONTROL_STATUS);
    }
    control = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0);
    if (control == MAP_FAILED) {
        leave(NO_CONTROL_STATUS);
    }
    syscall(SYS_close, file);
    __mutmake_fuel = &control->fuel;
    __mutmake_hits = control->hits;
}

/* Returns in each child, and never in the server. */
static void serve(void) {
    syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    if (malloc_trim != NULL) {
        malloc_trim(0);
    }
    char request = BY_FORKING;
    int asked = syscall(SYS_read, SERVER_FD, &request, 1) == 1;
    if (asked && request == BY_REWINDING && serve_by_rewinding()) {
        return;
    }
    while (asked) {
        pid_t child = _Fork != NULL ? _Fork() : fork();
        if (child == 0) {
            syscall(SYS_close, SERVER_FD);
            syscall(SYS_setpgid, 0, 0);
            return;
        }
        struct reply reply = {0, 0};
        if (child < 0 || syscall(SYS_wait4, child, &reply.status, 0, NULL) != child) {
            break;
        }
        reply.stragglers = syscall(SYS_wait4, -1, NULL, WNOHANG, NULL) >= 0;
        syscall(SYS_write, SERVER_FD, &reply, sizeof reply);
        asked = syscall(SYS_read, SERVER_FD, &request, 1) == 1;
    }
    leave(0);
}

/* The loader leaves clock readings on the stack, and the server leaves process ids. A mutant that
   reads beyond its own variables must find the same there in every run. */
__attribute__((noinline)) static void scrub_stack(size_t bytes) {
    volatile long *below = __builtin_alloca(bytes);
    for (size_t word = 0; word < bytes / sizeof *below; word++) {
        below[word] = 0;
    }
}

static void start(void) {
    int saved_errno = errno;
    attach();
    scrub_stack(SCRUBBED_STACK);
    if (syscall(SYS_fcntl, SERVER_FD, F_GETFD) >= 0) {
        serve();
    }
    scrub_stack(SCRUBBED_STACK / 40);
    __mutmake_on = control->slot;
    control->event |= ATTACHED;
    errno = saved_errno;
}

/* Sorts before every constructor of the program, whatever its priority. */
__attribute__((used, section(".init_array.00000"))) static void (*const start_entry)(void) = start;

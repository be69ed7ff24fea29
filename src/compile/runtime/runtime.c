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

/* A page of its own among the program's constants, which is read-only once it is filled. Among the
   variables, a mutant that runs off its array could switch itself off or stop the count of steps. */
#ifdef __x86_64__
#define OWN_PAGE 4096
#else
#define OWN_PAGE 65536
#endif
__attribute__((section(".data.rel.ro"), aligned(OWN_PAGE))) static union {
    struct __mutmake_control parts;
    char page[OWN_PAGE];
} sealed = {{NULL, NULL, NULL}};
extern struct __mutmake_control __mutmake __attribute__((alias("sealed")));

static struct control *control(void) {
    return (struct control *)__mutmake.fuel;
}

/* glibc's fork that runs no handlers; and a call that sets up its allocator. */
extern pid_t _Fork(void) __attribute__((weak));
extern int malloc_trim(size_t pad) __attribute__((weak));

/* Only in a program that monitors watch. */
extern void __mutmake_prepare(char *control, size_t size, void *spare) __attribute__((weak));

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
    control()->event |= HUNG;
    leave(1);
}

void __mutmake_sentinel(void) {
    control()->event |= SENTINEL;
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
    if (file < 0 || size < (long)sizeof(struct control)) {
        leave(NO_CONTROL_STATUS);
    }
    struct control *mapped = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0);
    if (mapped == MAP_FAILED || syscall(SYS_mprotect, &sealed, sizeof sealed, PROT_READ | PROT_WRITE) != 0) {
        leave(NO_CONTROL_STATUS);
    }
    syscall(SYS_close, file);
    __mutmake = (struct __mutmake_control){&mapped->slot, &mapped->fuel, mapped->hits};
    syscall(SYS_mprotect, &sealed, sizeof sealed, PROT_READ);
    if (__mutmake_prepare != NULL) {
        __mutmake_prepare((char *)mapped, (size_t)size, mapped->hits);
    }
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
    control()->event |= ATTACHED;
    errno = saved_errno;
}

/* Sorts before every constructor of the program, whatever its priority. */
__attribute__((used, section(".init_array.00000"))) static void (*const start_entry)(void) = start;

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

enum { NO_CONTROL_STATUS = 125, SCRUBBED_STACK = 40 << 10 };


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
} sealed = {{NULL, NULL, NULL, NULL}};
extern struct __mutmake_control __mutmake __attribute__((alias("sealed")));

static struct control *control(void) {
    return (struct control *)__mutmake.fuel;
}

/* glibc's fork that runs no handlers; and a call that sets up its allocator. */
extern pid_t _Fork(void) __attribute__((weak));
extern int malloc_trim(size_t pad) __attribute__((weak));

/* Only in a program that monitors watch. */
extern void __mutmake_prepare(char *control, size_t size, void *spare) __attribute__((weak));

#pragma weak __mutmake_reside

/* A resident run may count on a program that imports no `syscall` not to drop its output. */
static long system_call(long number, long first, long second, long third) {
#if defined(__x86_64__) && defined(__LP64__)
    return raw_call(number, first, second, third);
#else
    return syscall(number, first, second, third, 0);
#endif
}

__attribute__((noreturn)) static void leave(int status) {
    for (;;) {
        system_call(SYS_exit_group, status, 0, 0);
    }
}

int __mutmake_hit_if(int probe, int wanted, int truth) {
    if (truth == wanted) {
        __MUTMAKE_HIT(probe);
    }
    return truth;
}

static void hang(void) {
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

static void attach_to(struct control *mapped, void (*pause)(void)) {
    if (system_call(SYS_mprotect, (long)&sealed, sizeof sealed, PROT_READ | PROT_WRITE) != 0) {
        leave(NO_CONTROL_STATUS);
    }
    __mutmake = (struct __mutmake_control){&mapped->slot, &mapped->fuel, mapped->flags, pause};
    system_call(SYS_mprotect, (long)&sealed, sizeof sealed, PROT_READ);
}

static void attach(void) {
    long file = system_call(SYS_openat, AT_FDCWD, (long)control_path(), O_RDWR);
    long size = system_call(SYS_lseek, file, 0, SEEK_END);
    if (file < 0 || size < (long)sizeof(struct control)) {
        leave(NO_CONTROL_STATUS);
    }
    struct control *mapped = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0);
    if (mapped == MAP_FAILED) {
        leave(NO_CONTROL_STATUS);
    }
    system_call(SYS_close, file, 0, 0);
    attach_to(mapped, hang);
    if (__mutmake_prepare != NULL) {
        __mutmake_prepare((char *)mapped, (size_t)size, mapped->flags);
    }
}

/* Returns in each child, and never in the server. */
static void serve(void) {
    system_call(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1, 0);
    if (malloc_trim != NULL) {
        malloc_trim(0);
    }
    char request = BY_FORKING;
    int asked = system_call(SYS_read, SERVER_FD, (long)&request, 1) == 1;
    if (asked && request == BY_REWINDING && serve_by_rewinding()) {
        return;
    }
    while (asked) {
        pid_t child = _Fork != NULL ? _Fork() : fork();
        if (child == 0) {
            system_call(SYS_close, SERVER_FD, 0, 0);
            system_call(SYS_setpgid, 0, 0, 0);
            return;
        }
        struct reply reply = {0, 0};
        if (child < 0 || system_call(SYS_wait4, child, (long)&reply.status, 0) != child) {
            break;
        }
        reply.stragglers = system_call(SYS_wait4, -1, 0, WNOHANG) >= 0;
        system_call(SYS_write, SERVER_FD, (long)&reply, sizeof reply);
        asked = system_call(SYS_read, SERVER_FD, (long)&request, 1) == 1;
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

__attribute__((noinline)) static void start_process(void) {
    int saved_errno = errno;
    if (system_call(SYS_lseek, SERVER_FD, 0, SEEK_SET) == 0) {
        if (__mutmake_reside != NULL) {
            __mutmake_reside(__environ, attach_to);
        }
        leave(0);
    }
    attach();
    scrub_stack(SCRUBBED_STACK);
    if (system_call(SYS_fcntl, SERVER_FD, F_GETFD, 0) >= 0) {
        serve();
    }
    scrub_stack(SCRUBBED_STACK / 40);
    control()->event |= ATTACHED;
    errno = saved_errno;
}

/* Every resident run comes by here again. */
static void start(void) {
    if (*(const unsigned *volatile *)&__mutmake.on == NULL) {
        start_process();
    }
}

/* Sorts before every constructor of the program, whatever its priority. */
__attribute__((used, section(".init_array.00000"))) static void (*const start_entry)(void) = start;

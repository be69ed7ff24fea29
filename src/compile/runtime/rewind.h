/* A fork server that shares its memory with each run, and rewinds that memory afterwards.

   A run is still a process of its own, with its own descriptors, signals and limits, but no page is
   copied or faulted in for it. Only changes to the memory map could outlast it, so a filter ends any
   run that tries one with SIGSYS, and the warden then runs it in an ordinary way.

   Between a run and the rewind all of libc's state is suspect, so nothing here calls into libc. */
#ifndef MUTMAKE_REWIND_H
#define MUTMAKE_REWIND_H

#include "server.h"

#if defined(__x86_64__) && defined(__LP64__)

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    PAGE = 4096,
    MOST_REGIONS = 64,
    MOST_BYTES = 2 << 20, /* beyond this, copying costs more than forking */
    NEAR_STACK = 32 << 10,
    WHOLE_STACK = 8 << 20,
    OWN_STACK = 64 << 10,
    RUN_FLAGS = CLONE_VM | CLONE_VFORK | CLONE_UNTRACED | SIGCHLD,
};

struct region {
    char *start;
    size_t length;
};

/* Read-only once it is filled, so that no mutant can spoil it. */
struct image {
    void **resume;
    long heap_end;
    char *deep_stack_end;
    int count;
    struct region regions[MOST_REGIONS];
    _Alignas(PAGE) char bytes[MOST_BYTES];
};

__attribute__((always_inline)) static inline long raw_call(long number, long first, long second, long third) {
    long result = number;
    register long fourth __asm__("r10") = 0;
    __asm__ volatile("syscall" : "+a"(result) : "D"(first), "S"(second), "d"(third), "r"(fourth) : "rcx", "r11", "memory");
    return result;
}

static void copy_regions(struct image *image, int restoring) {
    char *saved = image->bytes;
    for (int index = 0; index < image->count; index++) {
        struct region region = image->regions[index];
        char *target = restoring ? region.start : saved;
        char *source = restoring ? saved : region.start;
        saved += region.length;
        __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(region.length) : : "memory");
    }
}

static char *read_address(const char **text) {
    uintptr_t address = 0;
    for (; **text != '-' && **text != ' '; ++*text) {
        address = address * 16 + (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    }
    ++*text;
    return (char *)address; /* NOLINT(performance-no-int-to-ptr): the kernel gives it as text */
}

/* Lists the private writable memory. The image itself is shared memory, and so not among it. */
static int find_regions(struct image *image, char *stack_pointer) {
    long file = raw_call(SYS_openat, AT_FDCWD, (long)"/proc/self/maps", O_RDONLY);
    long length = 0;
    for (long got = 1; got > 0; length += got > 0 ? got : 0) {
        got = raw_call(SYS_read, file, (long)(image->bytes + length), MOST_BYTES - 1 - length);
    }
    raw_call(SYS_close, file, 0, 0);
    size_t total = 0;
    for (const char *line = image->bytes; line < image->bytes + length; line++) {
        char *start = read_address(&line);
        char *end = read_address(&line);
        if (start <= stack_pointer && stack_pointer < end) {
            start = stack_pointer - (uintptr_t)stack_pointer % PAGE - NEAR_STACK;
            image->deep_stack_end = start;
        }
        if (line[1] == 'w' && line[3] == 'p') {
            total += (size_t)(end - start);
            if (image->count == MOST_REGIONS || total > MOST_BYTES) {
                return 0;
            }
            image->regions[image->count++] = (struct region){start, (size_t)(end - start)};
        }
        while (*line != '\n') {
            line++;
        }
    }
    return image->deep_stack_end != NULL;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define END_RUN BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define FORBID(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (call), 0, 1), END_RUN
#define ONLY_WITH(call, argument, value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (call), 0, 4), LOAD(args[argument]), \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 1, 0), END_RUN, ALLOW

/* New programs and processes are forbidden too, since they would inherit the filter. */
static int forbid_lasting_changes(void) {
    static const struct sock_filter filter[] = {
        LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0), END_RUN,
        LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SYS_faccessat2, 0, 1), END_RUN,
        FORBID(SYS_mmap), FORBID(SYS_munmap), FORBID(SYS_mremap), FORBID(SYS_mprotect), FORBID(SYS_pkey_mprotect),
        FORBID(SYS_mlock), FORBID(SYS_mlock2), FORBID(SYS_mlockall), FORBID(SYS_shmat), FORBID(SYS_io_setup),
        FORBID(SYS_prctl), FORBID(SYS_userfaultfd), FORBID(SYS_getrusage),
        FORBID(SYS_fork), FORBID(SYS_vfork), FORBID(SYS_clone3), FORBID(SYS_execve), FORBID(SYS_execveat),
        ONLY_WITH(SYS_clone, 0, RUN_FLAGS), ONLY_WITH(SYS_madvise, 2, MADV_DONTNEED),
        ALLOW,
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, (struct sock_filter *)filter};
    return raw_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, (long)&program) == 0;
}

/* Runs on a stack of its own. The first request has been read already. */
__attribute__((noreturn, noinline)) static void serve_from_image(struct image *image) {
    copy_regions(image, 0);
    char request = 0;
    int ready = raw_call(SYS_mprotect, (long)image, sizeof *image, PROT_READ) == 0 && forbid_lasting_changes();
    while (ready) {
        long child = raw_call(SYS_clone, RUN_FLAGS, 0, 0);
        if (child == 0) {
            raw_call(SYS_close, SERVER_FD, 0, 0);
            raw_call(SYS_setpgid, 0, 0, 0);
            __builtin_longjmp(image->resume, 1);
        }
        struct reply reply = {0, 0};
        if (child < 0 || raw_call(SYS_wait4, child, (long)&reply.status, 0) != child) {
            break;
        }
        raw_call(SYS_brk, image->heap_end, 0, 0);
        raw_call(SYS_madvise, (long)(image->deep_stack_end - WHOLE_STACK), WHOLE_STACK, MADV_DONTNEED);
        copy_regions(image, 1);
        raw_call(SYS_write, SERVER_FD, (long)&reply, sizeof reply);
        ready = raw_call(SYS_read, SERVER_FD, (long)&request, 1) == 1;
    }
    for (;;) {
        raw_call(SYS_exit_group, 0, 0, 0);
    }
}

/* Returns 1 in each run, or 0 at once if this program is better forked. */
__attribute__((noinline)) static int serve_by_rewinding(void) {
    void *resume[5];
    /* Far from all else, so that the program's own mappings lie as they would without us. */
    char *far_away = (char *)0x100000000000; /* NOLINT(performance-no-int-to-ptr) */
    size_t size = OWN_STACK + sizeof(struct image);
    char *stack = mmap(far_away, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) {
        return 0;
    }
    struct image *image = (struct image *)(stack + OWN_STACK);
    if (!find_regions(image, (char *)resume)) {
        munmap(stack, size);
        return 0;
    }
    image->resume = resume;
    image->heap_end = raw_call(SYS_brk, 0, 0, 0);
    if (__builtin_setjmp(resume) == 0) {
        __asm__ volatile("mov %0, %%rsp; call *%1" : : "r"(image), "r"(serve_from_image), "D"(image) : "memory");
    }
    return 1;
}

#else

static int serve_by_rewinding(void) {
    return 0;
}

#endif
#endif

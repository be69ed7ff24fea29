/* Resident execution: many runs of many tests in one process, and no system call for an ordinary one.

   Each run enters the program at its entry point, on a stack such as the kernel would make. The other files here
   answer its system calls, put its memory back, and end it early if it hangs. A run that does anything else is
   declined, and the warden gives it a process of its own. */
#define _GNU_SOURCE
#include "../server.h"

#include <features.h>

#if defined(__x86_64__) && defined(__LP64__) && defined(__GLIBC__)

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("general-regs-only"))), apply_to = function)
#else
#pragma GCC target("general-regs-only")
#endif

#include "files.h"
#include "imports.h"
#include "kernel.h"
#include "machine.h"
#include "memory.h"
#include "patches.h"
#include "plan.h"
#include "printed.h"
#include "signals.h"
#include "start.h"
#include "visitor.h"
#include "watch.h"

extern void *__curbrk;
extern void *__libc_malloc(size_t size);
extern void __libc_free(void *memory);

static void log_detours(uint32_t run) {
    const any_word *usual = bytes_of(visitor->visit->usual_flags);
    any_word *flags = (any_word *)the_control->flags;
    for (uint32_t word = 0; word < rounded_up(the_plan->flags, 8) / 8; word++) {
        uint64_t unusual = visitor->visit->keeps_runs ? 0 : flags[word] & ~usual[word];
        for (; unusual != 0; unusual &= unusual - 1) {
            uint32_t *detour = log_room(DETOUR, 2 * sizeof *detour);
            detour[0] = run;
            detour[1] = word * 8 + (uint32_t)__builtin_ctzl(unusual) / 8;
        }
        flags[word] = 0;
    }
}

static void log_run(void) {
    for (int stream = 0; stream < STREAMS; stream++) {
        int is_kept = visitor->visit->streams[stream].treatment == KEPT;
        log_bytes(OUTPUT, kept_output(stream), is_kept ? process->written[stream] : 0);
    }
    log_bytes(CONTROL, the_control, sizeof *the_control + the_plan->flags);
}

static int run(uint32_t slot, uint64_t entry) {
    restore_process();
    restore_files();
    char *stack = blocks->stack_top - origin->image_length;
    copy(stack, image_end() - origin->image_length, origin->image_length);
    the_control->slot = slot;
    the_control->event = ATTACHED;
    start_watch();
    visitor->runs++;
    visitor->is_running = 1;
    int end = __mutmake_begin_run(stack, entry);
    visitor->is_running = 0;
    restore_memory();
    return end;
}

static void pay_visit(const struct visit *visit, uint64_t entry) {
    const uint32_t *slots = bytes_of(visit->slots);
    uint32_t count = (uint32_t)(visit->slots.length / sizeof *slots);
    uint16_t *ends = log_room(ENDS, count * sizeof *ends);
    visitor->visit = visit;
    forget_files();
    files->input.content = bytes_of(visit->input);
    copy(&files->input.status, bytes_of(visit->input_status), sizeof files->input.status);
    if (!lay_out_stack(visit)) {
        return;
    }
    for (uint32_t index = 0; index < count; index++) {
        ends[index] = (uint16_t)run(slots[index], entry);
        if (visit->keeps_runs) {
            log_run();
        }
        log_detours(index);
    }
}

/* Runs on the runtime's own stack. */
__attribute__((noreturn)) static void carry_out_plan(const char *on_the_old_stack) {
    freeze_memory(on_the_old_stack);
    catch_signals();
    const struct visit *visits = bytes_of(the_plan->visits);
    for (uint64_t index = 0; index < the_plan->visits.length / sizeof *visits; index++) {
        pay_visit(&visits[index], auxiliary(AT_ENTRY));
        the_log->length = visitor->logged;
    }
    give_up();
}

/* A library may have started a thread or opened a file before us, which no run could be given afresh. */
static void require_a_plain_process(void) {
    struct stat threads;
    require(real_call(SYS_stat, (long)"/proc/self/task", (long)&threads, 0, 0) == 0 && threads.st_nlink == 3);
    for (long file = 3; file < MOST_OPEN; file++) {
        require(real_call(SYS_fcntl, file, F_GETFD, 0, 0) < 0);
    }
}

/* Sets up glibc's allocator, as every run would otherwise. The block is too large to be cached when it is freed.

   A process has no heap behind its variables until it first allocates. Here there is a gap, which declines the run. */
static void prepare_heap(void) {
    enum { SIZE = 2048 };
    if (__curbrk == NULL) {
        long start = real_call(SYS_brk, 0, 0, 0, 0);
        require(start % PAGE == 0 && real_call(SYS_brk, start + GAP_BYTES, 0, 0, 0) == start + GAP_BYTES);
        blocks->gap = address((uint64_t)start);
        protect(blocks->gap, GAP_BYTES, PROT_NONE);
    }
    volatile uint64_t *block = __libc_malloc(SIZE);
    require(block != NULL);
    __libc_free((void *)block);
    block[SIZE / sizeof *block + 1] = 0; /* where the size of the rest of the heap stood */
}

void __mutmake_reside(char **environment, attach_function *attach_to) {
    struct plan plan;
    require(real_call(SYS_pread64, SERVER_FD, (long)&plan, sizeof plan, 0) == sizeof plan);
    map(ANNEX(PLAN), plan.log_at, PROT_READ, MAP_SHARED, SERVER_FD, 0);
    map(ANNEX(LOG), plan.log_length, PROT_READ | PROT_WRITE, MAP_SHARED, SERVER_FD, plan.log_at);
    real_call(SYS_close, SERVER_FD, 0, 0, 0);
    reserve(ROOM(SWITCHBOARD), ROOMS * ROOM_BYTES);
    reserve(the_control, sizeof *the_control + rounded_up(plan.flags, 8));
    require_a_plain_process();
    note_origin(environment);
    attach_to(the_control, __mutmake_on_pause);
    prepare_heap();
    dl_iterate_phdr(note_imports, NULL);
    prepare_printed();
    prepare_files();
    prepare_kernel();
    prepare_patches((const void *)__libc_malloc);
    __asm__ volatile("fxsave %0" : "=m"(switchboard->vector_state));
    __asm__ volatile("mov %0, %%rsp; call *%1" : : "r"(ROOM(OWN_STACK + 1)), "r"(carry_out_plan), "D"(&plan) : "memory");
}

#ifdef __clang__
#pragma clang attribute pop
#endif

#endif

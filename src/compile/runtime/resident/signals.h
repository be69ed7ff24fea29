/* What interrupts a run: a first write to a block, a system call, a crash, or the clock. */
#ifndef MUTMAKE_SIGNALS_H
#define MUTMAKE_SIGNALS_H

#include "kernel.h"
#include "machine.h"
#include "memory.h"
#include "patches.h"
#include "spin.h"
#include "visitor.h"

#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

enum { HAS_RESTORER = 0x04000000, USER_DISPATCH = 59, CAUSED_BY_A_WRITE = 2 };

static void on_trapped_call(greg_t *registers) {
    char *stub = patch((char *)address((uint64_t)registers[REG_RIP]) - CALL_BYTES);
    registers[REG_RCX] = registers[REG_RIP];
    registers[REG_RIP] = stub != NULL ? (greg_t)stub : (greg_t)__mutmake_on_call;
}

static void on_signal(int signal, siginfo_t *cause, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int is_in_the_program = visitor->is_running && (uint64_t)registers[REG_RSP] - HOME >= ROOMS * ROOM_BYTES;
    if (signal == SIGVTALRM) {
        on_tick(context, is_in_the_program);
        return;
    }
    if (signal == SIGTRAP && cause->si_code == TRAP_TRACE) {
        on_instruction(context, is_in_the_program);
        return;
    }
    if (signal == SIGSEGV && cause->si_code == SEGV_ACCERR && registers[REG_ERR] & CAUSED_BY_A_WRITE && heat(cause->si_addr)) {
        return;
    }
    require(visitor->is_running);
    decline_unless(is_in_the_program && signal != SIGTRAP);
    if (signal != SIGSYS) {
        decline_unless(signal != SIGSEGV || blocks->gap == NULL || (uint64_t)((char *)cause->si_addr - blocks->gap) >= GAP_BYTES);
        die_of(signal);
    }
    decline_unless(((const unsigned char *)address((uint64_t)registers[REG_RIP]))[-1] == 0x05);
    on_trapped_call(registers);
}

/* A handler may end the run and never return, so it blocks nothing. */
static void catch_signals(void) {
    static const int caught[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGVTALRM};
    /* A library's own handlers would be lost. */
    for (int signal = 1; signal <= SIGSYS; signal++) {
        struct action old = {0, 0, 0, 0};
        require(real_call(SYS_rt_sigaction, signal, 0, (long)&old, sizeof old.mask) == 0 && old.handler == 0);
    }
    stack_t stack = {.ss_sp = ROOM(SIGNAL_STACK), .ss_flags = 0, .ss_size = ROOM_BYTES};
    require(real_call(SYS_sigaltstack, (long)&stack, 0, 0, 0) == 0);
    struct action action = {(uint64_t)on_signal, SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART | HAS_RESTORER,
                            (uint64_t)__mutmake_return_from_signal, 0};
    for (const int *signal = caught; signal < caught + sizeof caught / sizeof *caught; signal++) {
        require(real_call(SYS_rt_sigaction, *signal, (long)&action, 0, sizeof action.mask) == 0);
    }
    struct itimerval ticks = {{0, TICK_MILLISECONDS * 1000L}, {0, TICK_MILLISECONDS * 1000L}};
    require(real_call(SYS_setitimer, ITIMER_VIRTUAL, (long)&ticks, 0, 0) == 0);
    long gate = (long)__mutmake_gate;
    require(real_call(SYS_prctl, USER_DISPATCH, 1, gate, (long)__mutmake_gate_end - gate) == 0);
}

#endif

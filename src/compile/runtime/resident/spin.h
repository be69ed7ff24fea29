/* The clock of a run, and the proof that it spins where no step is counted: in a library, a macro or a broken frame.

   A run that has taken no step for a whole tick is followed one instruction at a time, for a short while. */
#ifndef MUTMAKE_SPIN_H
#define MUTMAKE_SPIN_H

#include "machine.h"
#include "snapshot.h"
#include "visitor.h"
#include "watch.h"

#include <ucontext.h>

enum { TICK_MILLISECONDS = 4, FOLLOWED_INSTRUCTIONS = 200, TRAP_FLAG = 0x100, RESUME_FLAG = 0x10000 };

struct spin {
    uint64_t run, ticks, steps;
    int instructions_left;
    greg_t registers[REG_EFL + 1];
    char vectors[1 << 14];
    struct snapshot snapshot;
};
#define spin ((struct spin *)ROOM(SPIN))

/* The kernel notes the whole size within the part that every processor has. */
static uint64_t size_of_vectors(const ucontext_t *context) {
    enum { MARK_AT = 116, SIZE_AT = 120, MARK = 0x46505853 };
    const uint32_t *words = (const uint32_t *)context->uc_mcontext.fpregs;
    return lesser(words[MARK_AT] == MARK ? words[SIZE_AT] : sizeof *context->uc_mcontext.fpregs, sizeof spin->vectors);
}

static void on_tick(ucontext_t *context, int is_in_the_program) {
    uint64_t steps = watch->granted - (uint64_t)the_control->fuel;
    int is_stuck = spin->run == visitor->runs && spin->steps == steps;
    spin->ticks = spin->run == visitor->runs ? spin->ticks + 1 : 0;
    spin->run = visitor->runs;
    spin->steps = steps;
    if (!is_in_the_program) {
        return;
    }
    decline_unless(spin->ticks * TICK_MILLISECONDS <= visitor->visit->milliseconds);
    greg_t *registers = context->uc_mcontext.gregs;
    if (is_stuck && (spin->ticks & (spin->ticks - 1)) == 0 && !(registers[REG_EFL] & TRAP_FLAG)) {
        spin->instructions_left = FOLLOWED_INSTRUCTIONS;
        registers[REG_EFL] |= TRAP_FLAG;
    }
}

static void on_instruction(ucontext_t *context, int is_in_the_program) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_EFL] &= ~(greg_t)RESUME_FLAG;
    if (!is_in_the_program || spin->instructions_left <= 0) {
        registers[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    } else if (spin->instructions_left-- == FOLLOWED_INSTRUCTIONS) {
        copy(spin->registers, registers, sizeof spin->registers);
        copy(spin->vectors, context->uc_mcontext.fpregs, size_of_vectors(context));
        begin_snapshot(&spin->snapshot);
        add_memory(&spin->snapshot);
    } else if (are_same(spin->registers, registers, sizeof spin->registers) &&
               are_same(spin->vectors, context->uc_mcontext.fpregs, size_of_vectors(context)) && is_unchanged(&spin->snapshot)) {
        end_run(HANGS);
    }
}

#endif

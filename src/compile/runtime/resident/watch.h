/* Ends a run that is sure to be killed, before it has spent its steps.

   A run that outlasts the original is looked at now and then. It is over if it has printed more than the original,
   or if it comes back to a state that it was in: the same registers, memory and descriptors. */
#ifndef MUTMAKE_WATCH_H
#define MUTMAKE_WATCH_H

#include "kernel.h"
#include "machine.h"
#include "memory.h"
#include "visitor.h"

#include <link.h>
#include <stdio.h>

enum { GRACE_STEPS = 32, LEAST_WATCH = 48, MOST_SPANS = 1024, MOST_SNAPSHOT = 1 << 20 };

struct span {
    const char *now, *then;
    uint64_t length;
};

struct watch {
    /* Standard output, unless the program could drop what is in its buffer. */
    const FILE *printed;
    uint64_t granted, steps_to_watch;
    int span_count, hot_count;
    uint64_t size;
    struct span difference; /* the last that was found, where the next most likely is */
    struct span spans[MOST_SPANS];
};
#define watch ((struct watch *)ROOM(WATCH))

static int may_drop_output(const char *function) {
    static const char ways[] = "_exit\0_Exit\0quick_exit\0__fpurge\0close\0close_range\0closefrom\0dup2\0dup3\0"
                               "execl\0execle\0execlp\0execv\0execve\0execvp\0execvpe\0execveat\0fexecve\0"
                               "daemon\0syscall\0dlsym\0dlopen\0";
    for (const char *way = ways; *way != '\0'; way += length_of(way) + 1) {
        if (starts_with(way, function) && starts_with(function, way)) {
            return 1;
        }
    }
    return 0;
}

/* For `dl_iterate_phdr`. What an object imports, its relocations name. */
static int imports_a_way_to_drop_output(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    uint64_t tags[DT_NUM];
    clear(tags, sizeof tags);
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        const Elf64_Dyn *entry = address(object->dlpi_addr + part->p_vaddr);
        for (; part->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            tags[entry->d_tag < DT_NUM ? entry->d_tag : DT_NULL] = entry->d_un.d_val;
        }
    }
    const Elf64_Sym *symbols = address(tags[DT_SYMTAB]);
    for (int is_late = 0; is_late <= 1; is_late++) {
        const Elf64_Rela *uses = address(tags[is_late ? DT_JMPREL : DT_RELA]);
        for (uint64_t use = 0; use < tags[is_late ? DT_PLTRELSZ : DT_RELASZ] / sizeof *uses; use++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(uses[use].r_info)];
            if (symbol->st_shndx == SHN_UNDEF && may_drop_output(address(tags[DT_STRTAB] + symbol->st_name))) {
                return 1;
            }
        }
    }
    return 0;
}

static void prepare_watch(void) {
    reserve(ANNEX(SNAPSHOT), MOST_SNAPSHOT);
    watch->printed = dl_iterate_phdr(imports_a_way_to_drop_output, NULL) ? NULL : stdout;
}

static uint64_t grant(uint64_t wanted) {
    uint64_t steps = lesser(wanted, visitor->visit->steps - watch->granted);
    watch->granted += steps;
    return steps;
}

static void start_watch(void) {
    watch->granted = 0;
    watch->steps_to_watch = 0;
    the_control->fuel = (long long)grant(visitor->visit->usual_steps + GRACE_STEPS);
}

static int has_printed_too_much(void) {
    const FILE *file = watch->printed;
    return file != NULL && visitor->visit->streams[STDOUT].treatment == COMPARED && file->_fileno == 1 &&
           process->open[1].file == &files->streams[STDOUT] && file->_IO_write_ptr > file->_IO_write_base &&
           process->written[STDOUT] + (uint64_t)(file->_IO_write_ptr - file->_IO_write_base) >
               visitor->visit->streams[STDOUT].expected.length;
}

static void note_span(const void *start, uint64_t length) {
    char *then = (char *)ANNEX(SNAPSHOT) + watch->size;
    watch->size += watch->span_count < MOST_SPANS ? length : MOST_SNAPSHOT + 1;
    if (watch->size <= MOST_SNAPSHOT) {
        copy(then, start, length);
        watch->spans[watch->span_count++] = (struct span){start, then, length};
    }
}

static int is_on_the_stack(const char *place) {
    return blocks->stack_top - STACK_BYTES <= place && place < blocks->stack_top;
}

/* What lies below the stack pointer is dead. */
static void take_snapshot(void) {
    const char *stack = address(switchboard->program.stack);
    watch->span_count = 0;
    watch->size = is_on_the_stack(stack) ? 0 : MOST_SNAPSHOT + 1;
    watch->hot_count = blocks->hot_count;
    watch->difference.length = 0;
    note_span(&switchboard->program, sizeof switchboard->program);
    note_span(stack, (uint64_t)(blocks->stack_top - stack));
    note_span(process, offsetof(struct process_state, mappings) + process->mapping_count * sizeof(struct mapping));
    for (int index = 0; index < blocks->hot_count; index++) {
        if (!is_on_the_stack(blocks->hot[index]->start)) {
            note_span(blocks->hot[index]->start, blocks->hot[index]->length);
        }
    }
    note_span(address(kernel->heap_end), process->heap_growth);
    for (uint64_t index = 0; index < process->mapping_count; index++) {
        note_span(address(process->mappings[index].start), process->mappings[index].length);
    }
}

static int state_has_repeated(void) {
    /* The process comes before the memory that it may have given back, which then must not be read. */
    enum { PROCESS_SPAN = 2 };
    const struct span *spans = watch->spans;
    if (watch->size > MOST_SNAPSHOT || switchboard->program.stack != *(const any_word *)spans[0].then ||
        *(const any_word *)spans[1].now != *(const any_word *)spans[1].then ||
        !are_same(process, spans[PROCESS_SPAN].then, spans[PROCESS_SPAN].length) ||
        !are_same(watch->difference.now, watch->difference.then, watch->difference.length)) {
        return 0;
    }
    for (const struct span *span = spans; span < spans + watch->span_count; span++) {
        uint64_t same = common_length(span->now, span->then, span->length);
        if (same < span->length) {
            watch->difference = (struct span){span->now + same, span->then + same, 1};
            return 0;
        }
    }
    for (int index = watch->hot_count; index < blocks->hot_count; index++) {
        const struct block *block = blocks->hot[index];
        if (!is_on_the_stack(block->start) && !are_same(block->start, block->pristine, block->length)) {
            return 0;
        }
    }
    return 1;
}

/* When a run pauses depends on its steps alone, so no earlier run has a part in its verdict. */
void __mutmake_serve_pause(void) {
    if (watch->granted == visitor->visit->steps) {
        end_run(HANGS);
    }
    if (watch->steps_to_watch > 0) {
        if (state_has_repeated()) {
            end_run(HANGS);
        }
        watch->steps_to_watch--;
    } else if (has_printed_too_much()) {
        end_run(OTHER_OUTPUT + STDOUT);
    } else {
        take_snapshot();
        watch->steps_to_watch = LEAST_WATCH + watch->granted / 16;
    }
    the_control->fuel = (long long)grant(watch->steps_to_watch > 0 ? 1 : watch->granted) - 1;
}

#endif

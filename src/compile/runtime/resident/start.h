/* What the process was started with, and the stack on which each run starts. */
#ifndef MUTMAKE_START_H
#define MUTMAKE_START_H

#include "machine.h"
#include "memory.h"
#include "visitor.h"

#include <elf.h>


struct origin {
    char **environment;
    uint64_t variables;
    const Elf64_auxv_t *auxiliary;
    uint64_t auxiliary_count;
    /* The top of a run's stack, which ends where this room does. */
    uint64_t image_length;
};
#define origin ((struct origin *)ROOM(ORIGIN))

/* The warden sets two variables for the loader alone, which runs must not see. */
static void note_origin(char **environment) {
    origin->environment = environment;
    char **variable = environment;
    for (; *variable != NULL; variable++) {
        if (!starts_with(*variable, "LD_BIND_NOW=") && !starts_with(*variable, "GLIBC_TUNABLES=")) {
            environment[origin->variables++] = *variable;
        }
    }
    environment[origin->variables] = NULL;
    origin->auxiliary = (const Elf64_auxv_t *)(variable + 1);
    while (origin->auxiliary[origin->auxiliary_count++].a_type != AT_NULL) {
    }
}

static uint64_t auxiliary(uint64_t type) {
    const Elf64_auxv_t *entry = origin->auxiliary;
    while (entry->a_type != type && entry->a_type != AT_NULL) {
        entry++;
    }
    return entry->a_un.a_val;
}

static inline char *image_end(void) {
    return (char *)origin + ROOM_BYTES;
}

/* Returns the address that the bytes will have. */
static uint64_t push(const void *bytes, uint64_t length) {
    origin->image_length += length;
    copy(image_end() - origin->image_length, bytes, length);
    return (uint64_t)blocks->stack_top - origin->image_length;
}

static uint64_t push_text(const char *text) {
    return push(text, length_of(text) + 1);
}

static void pad_to(uint64_t length) {
    clear(image_end() - length, length - origin->image_length);
    origin->image_length = length;
}

/* Returns the place after the list, which ends in NULL. */
static uint64_t *list_texts(uint64_t *word, uint64_t first, uint64_t count) {
    for (; count > 0; count--) {
        *word++ = first;
        first += length_of(image_end() - ((uint64_t)blocks->stack_top - first)) + 1;
    }
    return word + 1;
}

/* As the kernel does, since mutants read `argv[-1]` and past the ends of arguments. Returns whether it fits. */
static int lay_out_stack(const struct visit *visit) {
    uint64_t words = 3 + visit->argument_count + origin->variables + 2 * origin->auxiliary_count;
    uint64_t size = visit->arguments.length + 8 * words + 2UL * PAGE;
    for (uint64_t index = 0; index < origin->variables; index++) {
        size += length_of(origin->environment[index]) + 1;
    }
    if (size > ROOM_BYTES / 16) {
        return 0;
    }
    origin->image_length = 0;
    pad_to(8);
    uint64_t executable = push_text(address(auxiliary(AT_EXECFN)));
    uint64_t variables = executable;
    for (uint64_t index = origin->variables; index > 0; index--) {
        variables = push_text(origin->environment[index - 1]);
    }
    uint64_t arguments = push(bytes_of(visit->arguments), visit->arguments.length);
    pad_to(rounded_up(origin->image_length, 16));
    uint64_t platform = push_text(address(auxiliary(AT_PLATFORM)));
    uint64_t random = push(address(auxiliary(AT_RANDOM)), 16);
    pad_to(rounded_up(origin->image_length + 8 * words, 16));
    uint64_t *word = (uint64_t *)(image_end() - origin->image_length);
    *word++ = visit->argument_count;
    word = list_texts(list_texts(word, arguments, visit->argument_count), variables, origin->variables);
    for (const Elf64_auxv_t *entry = origin->auxiliary; entry->a_type != AT_NULL; entry++) {
        uint64_t type = entry->a_type;
        *word++ = type;
        *word++ = type == AT_EXECFN ? executable : type == AT_PLATFORM ? platform : type == AT_RANDOM ? random : entry->a_un.a_val;
    }
    return 1;
}

#endif

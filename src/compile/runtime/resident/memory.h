/* Puts the program's memory back after each run.

   All of it starts out read-only, in blocks. The first write to a block, however wild, faults and makes it *hot*:
   writable, and restored after every run. A block that runs no longer write to cools down again. */
#ifndef MUTMAKE_MEMORY_H
#define MUTMAKE_MEMORY_H

#include "machine.h"

#include <fcntl.h>

enum {
    MOST_BLOCKS = 8192,
    MOST_BLOCKS_OF_A_REGION = 256,
    MAPS_BYTES = 1 << 20,
    STACK_BYTES = 8 << 20,
    GAP_BYTES = 1 << 20,
    /* Restoring this much costs about as much as a fault and two changes of protection. */
    PATIENCE_BYTES = 512 << 10,
};
#define MOST_MEMORY (1UL << 30)

struct block {
    char *start;
    uint64_t length;
    char *pristine; /* NULL for zeros */
    enum { UNTOUCHED, COLD, HOT } state;
    int64_t patience;
};

struct blocks {
    int count, hot_count;
    uint64_t total, saved;
    char *stack_top;
    char *gap; /* between the variables and the heap, if there is one */
    struct block *hot[MOST_BLOCKS];
    struct block all[MOST_BLOCKS];
};
#define blocks ((struct blocks *)ROOM(BLOCKS))

static void add_block(char *start, uint64_t length) {
    blocks->total += length;
    require(blocks->count < MOST_BLOCKS && blocks->total <= MOST_MEMORY);
    blocks->all[blocks->count].start = start;
    blocks->all[blocks->count++].length = length;
}

static char *read_address(const char **text) {
    uint64_t number = 0;
    for (; **text != '-' && **text != ' '; ++*text) {
        number = number * 16 + (uint64_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    }
    ++*text;
    return address(number);
}

static uint64_t read_maps(char *text) {
    long file = real_call(SYS_openat, AT_FDCWD, (long)"/proc/self/maps", O_RDONLY, 0);
    long length = 0;
    for (long got = 1; got != 0; length += got) {
        got = real_call(SYS_read, file, (long)(text + length), MAPS_BYTES - length, 0);
        require(got >= 0 && length + got < MAPS_BYTES);
    }
    real_call(SYS_close, file, 0, 0, 0);
    return (uint64_t)length;
}

/* The runs' stack lies below the process's own, so that their addresses differ in one byte. */
static void add_stack(char *own_top) {
    blocks->stack_top = own_top - 2L * STACK_BYTES;
    map(blocks->stack_top - STACK_BYTES, STACK_BYTES, PROT_READ, MAP_PRIVATE, -1, 0);
    for (uint64_t depth = 0; depth < STACK_BYTES;) {
        uint64_t length = lesser(rounded_up(depth / 2 + 1, PAGE), STACK_BYTES - depth);
        depth += length;
        add_block(blocks->stack_top - depth, length);
    }
}

/* From here on, nothing may run on the process's own stack. */
static void freeze_memory(const char *on_the_stack) {
    char *text = ANNEX(MAPS);
    reserve(text, MAPS_BYTES);
    reserve(ANNEX(PRISTINE), MOST_MEMORY);
    const char *text_end = text + read_maps(text);
    for (const char *line = text; line < text_end; line++) {
        char *start = read_address(&line);
        char *end = read_address(&line);
        if (line[1] == 'w' && (uint64_t)start >> 40 != HOME >> 40) {
            require(line[2] == '-' && line[3] == 'p');
            uint64_t each = rounded_up((uint64_t)(end - start) / MOST_BLOCKS_OF_A_REGION, PAGE);
            for (char *next = start; next < end; next += each) {
                add_block(next, lesser(each, (uint64_t)(end - next)));
            }
            protect(start, (uint64_t)(end - start), PROT_READ);
        }
        if (start <= on_the_stack && on_the_stack < end) {
            add_stack(end);
        }
        while (*line != '\n') {
            line++;
        }
    }
    require(blocks->stack_top != NULL);
}

static int is_pristine(const struct block *block) {
    if (block->pristine != NULL) {
        return are_same(block->start, block->pristine, block->length);
    }
    return *(const any_word *)block->start == 0 && are_same(block->start, block->start + 8, block->length - 8);
}

/* Returns whether a write to this place failed only because its block was not hot. */
static int heat(const char *place) {
    struct block *block = blocks->all;
    while (place < block->start || place >= block->start + block->length) {
        if (++block == blocks->all + blocks->count) {
            return 0;
        }
    }
    if (block->state == HOT) {
        return 0;
    }
    if (block->state == UNTOUCHED && !is_pristine(block)) {
        block->pristine = (char *)ANNEX(PRISTINE) + blocks->saved;
        blocks->saved += block->length;
        copy(block->pristine, block->start, block->length);
    }
    protect(block->start, block->length, PROT_READ | PROT_WRITE);
    block->state = HOT;
    block->patience = PATIENCE_BYTES;
    blocks->hot[blocks->hot_count++] = block;
    return 1;
}

static void restore_memory(void) {
    for (int index = blocks->hot_count - 1; index >= 0; index--) {
        struct block *block = blocks->hot[index];
        int stays_hot = (block->patience -= (int64_t)block->length) > 0;
        if (!stays_hot && block->length < PATIENCE_BYTES / 4) {
            stays_hot = !is_pristine(block);
            block->patience = PATIENCE_BYTES;
        }
        if (block->pristine != NULL) {
            copy(block->start, block->pristine, block->length);
        } else {
            clear(block->start, block->length);
        }
        if (!stays_hot) {
            protect(block->start, block->length, PROT_READ);
            block->state = COLD;
            blocks->hot[index] = blocks->hot[--blocks->hot_count];
        }
    }
}

#endif

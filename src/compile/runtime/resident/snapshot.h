/* A copy of a run's state. A run that comes back to it can never end. */
#ifndef MUTMAKE_SNAPSHOT_H
#define MUTMAKE_SNAPSHOT_H

#include "imports.h"
#include "kernel.h"
#include "machine.h"
#include "memory.h"

enum { MOST_SPANS = 1024, MOST_SNAPSHOT = 1 << 20 };

struct span {
    const char *now, *then;
    uint64_t length;
};

struct snapshot {
    int span_count;
    int hot_count; /* when memory was taken in, or -1 */
    uint64_t size;  /* past the most, it proves nothing */
    
    struct span difference; /* the last that was found, where the next most likely is */
    struct span spans[MOST_SPANS];
    char bytes[MOST_SNAPSHOT];
};

static void add_span(struct snapshot *snapshot, const void *start, uint64_t length) {
    uint64_t before = snapshot->size;
    snapshot->size += snapshot->span_count < MOST_SPANS ? length : MOST_SNAPSHOT + 1;
    if (snapshot->size <= MOST_SNAPSHOT) {
        copy(snapshot->bytes + before, start, length);
        snapshot->spans[snapshot->span_count++] = (struct span){start, snapshot->bytes + before, length};
    }
}

static void begin_snapshot(struct snapshot *snapshot) {
    snapshot->span_count = 0;
    snapshot->hot_count = -1;
    snapshot->size = imports->may_read_the_clock ? MOST_SNAPSHOT + 1 : 0;
    snapshot->difference.length = 0;
    /* It comes before the memory that it may give back, which then must not be read. */
    add_span(snapshot, process, offsetof(struct process_state, mappings) + process->mapping_count * sizeof(struct mapping));
}

/* Even the stack below the pointer counts, since a coroutine's frames may lie there. */
static void add_memory(struct snapshot *snapshot) {
    snapshot->hot_count = blocks->hot_count;
    for (int index = 0; index < blocks->hot_count; index++) {
        add_span(snapshot, blocks->hot[index]->start, blocks->hot[index]->length);
    }
    add_span(snapshot, address(kernel->heap_end), process->heap_growth);
    for (uint64_t index = 0; index < process->mapping_count; index++) {
        add_span(snapshot, address(process->mappings[index].start), process->mappings[index].length);
    }
}

static int is_unchanged(struct snapshot *snapshot) {
    const struct span *spans = snapshot->spans;
    if (snapshot->size > MOST_SNAPSHOT || !are_same(spans->now, spans->then, spans->length) ||
        !are_same(snapshot->difference.now, snapshot->difference.then, snapshot->difference.length)) {
        return 0;
    }
    for (const struct span *span = spans + 1; span < spans + snapshot->span_count; span++) {
        uint64_t same = common_length(span->now, span->then, span->length);
        if (same < span->length) {
            snapshot->difference = (struct span){span->now + same, span->then + same, lesser(8, span->length - same)};
            return 0;
        }
    }
    for (int index = snapshot->hot_count; 0 <= index && index < blocks->hot_count; index++) {
        if (!is_pristine(blocks->hot[index])) {
            return 0;
        }
    }
    return 1;
}

#endif

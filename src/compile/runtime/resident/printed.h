/* Looks into the buffer of standard output, to see a wrong byte before it is written. */
#ifndef MUTMAKE_PRINTED_H
#define MUTMAKE_PRINTED_H

#include "imports.h"
#include "kernel.h"
#include "machine.h"
#include "visitor.h"

#include <stdio.h>

struct printed {
    const FILE *file;
    uint64_t checked;
};
#define printed ((struct printed *)ROOM(PRINTED))

static void prepare_printed(void) {
    printed->file = stdout;
}

static int can_see_ahead(void) {
    return !imports->may_drop && visitor->visit->streams[STDOUT].treatment == COMPARED;
}

static int will_print_otherwise(void) {
    const FILE *file = printed->file;
    if (!can_see_ahead() || file->_IO_write_ptr <= file->_IO_write_base || file->_fileno != 1 ||
        process->open[1].file != &files->streams[STDOUT]) {
        return 0;
    }
    struct part expected = visitor->visit->streams[STDOUT].expected;
    uint64_t written = process->written[STDOUT];
    uint64_t end = written + (uint64_t)(file->_IO_write_ptr - file->_IO_write_base);
    uint64_t start = lesser(printed->checked > written ? printed->checked : written, end);
    printed->checked = end;
    return end > expected.length || (!imports->may_overtake && !are_same(file->_IO_write_base + (start - written),
                                                                         (const char *)bytes_of(expected) + start, end - start));
}

#endif

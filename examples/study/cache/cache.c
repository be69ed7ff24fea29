#include "cache.h"

enum { NONE = -1 };

char disk[BLOCKS];
int disk_reads, disk_writes;

static signed char block_in[LINES];
static char value_in[LINES], is_dirty[LINES];

/* The lines in use form a list, from the newest to the oldest. */
static signed char used;
static signed char newer_than[LINES], older_than[LINES];
static signed char newest = NONE;
static signed char oldest = NONE;

static int find(int block) {
    for (int line = 0; line < used; line++) {
        if (block_in[line] == block) {
            return line;
        }
    }
    return NONE;
}

static void detach(int line) {
    int newer = newer_than[line];
    int older = older_than[line];
    if (newer == NONE) {
        newest = older;
    } else {
        older_than[newer] = older;
    }
    if (older == NONE) {
        oldest = newer;
    } else {
        newer_than[older] = newer;
    }
}

static void attach(int line) {
    newer_than[line] = NONE;
    older_than[line] = newest;
    if (newest == NONE) {
        oldest = line;
    } else {
        newer_than[newest] = line;
    }
    newest = line;
}

static void write_back(int line) {
    if (is_dirty[line]) {
        disk[block_in[line]] = value_in[line];
        disk_writes++;
        is_dirty[line] = 0;
    }
}

static int evict(void) {
    int line = oldest;
    write_back(line);
    detach(line);
    return line;
}

/* The block's line, which becomes the newest. A block that is about to be overwritten need not be read. */
static int line_for(int block, int must_read) {
    int line = find(block);
    if (line != NONE) {
        detach(line);
    } else {
        line = used < LINES ? used++ : evict();
        block_in[line] = block;
        if (must_read) {
            value_in[line] = disk[block];
            disk_reads++;
        }
    }
    attach(line);
    return line;
}

char get(int block) {
    return value_in[line_for(block, 1)];
}

void put(int block, char value) {
    int line = line_for(block, 0);
    value_in[line] = value;
    is_dirty[line] = 1;
}

void flush(void) {
    for (int line = 0; line < used; line++) {
        write_back(line);
    }
}

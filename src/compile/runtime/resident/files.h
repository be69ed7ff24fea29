/* The files that runs read. A test's first lookup of a path is a real call, which the warden traces. */
#ifndef MUTMAKE_FILES_H
#define MUTMAKE_FILES_H

#include "machine.h"
#include "visitor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* For each run. Twice as much is kept, so whether a run fits never depends on those before it. */
enum { MOST_LOOKUPS = 128, MOST_CONTENT = 32 << 20, LONGEST_PATH = 4096 };

struct file {
    const char *content;
    struct stat status;
};

/* One call on one path. */
struct lookup {
    long call, flags, result;
    uint64_t last_run, size;
    struct file file;
    uint64_t path_length;
    char path[LONGEST_PATH];
};

struct files {
    struct file input, streams[STREAMS];
    long stream_flags;
    int count, count_of_run;
    uint64_t size, size_of_run;
    struct lookup lookups[2 * MOST_LOOKUPS];
};
#define files ((struct files *)ROOM(FILES))

static void prepare_files(void) {
    reserve(ANNEX(CONTENTS), 2L * MOST_CONTENT + PAGE);
    files->stream_flags = real_call(SYS_fcntl, 1, F_GETFL, 0, 0);
    for (int stream = 0; stream < STREAMS; stream++) {
        require(real_call(SYS_fstat, 1 + stream, (long)&files->streams[stream].status, 0, 0) == 0);
    }
}

static void forget_files(void) {
    files->count = 0;
    files->size = 0;
}

static void restore_files(void) {
    if (files->count > MOST_LOOKUPS || files->size > MOST_CONTENT) {
        forget_files();
    }
    files->count_of_run = 0;
    files->size_of_run = 0;
}

/* Only a regular file holds still, and only if it is as long as it says. */
static void load(struct lookup *lookup) {
    long file = real_call(SYS_openat, AT_FDCWD, (long)lookup->path, lookup->flags | O_NONBLOCK, 0);
    lookup->result = file < 0 ? file : 0;
    if (file < 0) {
        return;
    }
    struct stat *status = &lookup->file.status;
    char *content = (char *)ANNEX(CONTENTS) + files->size;
    int is_loaded = real_call(SYS_fstat, file, (long)status, 0, 0) == 0 && S_ISREG(status->st_mode) &&
                    status->st_dev != files->streams[STDOUT].status.st_dev &&
                    files->size_of_run + (uint64_t)status->st_size <= MOST_CONTENT &&
                    real_call(SYS_read, file, (long)content, status->st_size + 1, 0) == status->st_size;
    real_call(SYS_close, file, 0, 0, 0);
    decline_unless(is_loaded);
    lookup->file.content = content;
    lookup->size = (uint64_t)status->st_size;
    files->size += lookup->size;
}

static void ask_the_kernel(struct lookup *lookup) {
    log_bytes(PATH, lookup->path, lookup->path_length);
    lookup->size = 0;
    if (lookup->call == SYS_openat) {
        load(lookup);
    } else if (lookup->call == SYS_newfstatat) {
        lookup->result = real_call(SYS_newfstatat, AT_FDCWD, (long)lookup->path, (long)&lookup->file.status, lookup->flags);
    } else {
        lookup->result = real_call(SYS_access, (long)lookup->path, lookup->flags, 0, 0);
    }
    long error = -lookup->result;
    decline_unless(error == 0 || error == ENOENT || error == ENOTDIR || error == EACCES || error == ENAMETOOLONG);
}

/* `call` is openat, newfstatat or access. */
static const struct lookup *look_up(long call, long folder, const char *path, long flags) {
    uint64_t length = length_of(path);
    decline_unless(length < LONGEST_PATH && ((int)folder == AT_FDCWD || path[0] == '/'));
    decline_unless(!starts_with(path, "/dev/") && !starts_with(path, "/proc/"));
    struct lookup *lookup = files->lookups;
    struct lookup *end = lookup + files->count;
    while (lookup < end && !(lookup->call == call && lookup->flags == flags && lookup->path_length == length &&
                             are_same(lookup->path, path, length))) {
        lookup++;
    }
    if (lookup < end && lookup->last_run == visitor->runs) {
        return lookup;
    }
    decline_unless(++files->count_of_run <= MOST_LOOKUPS);
    if (lookup == end) {
        lookup->call = call;
        lookup->flags = flags;
        lookup->path_length = length;
        copy(lookup->path, path, length + 1);
        ask_the_kernel(lookup);
        files->count++;
    }
    lookup->last_run = visitor->runs;
    decline_unless((files->size_of_run += lookup->size) <= MOST_CONTENT);
    return lookup;
}

#endif

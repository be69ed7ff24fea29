/* The system calls that a run can make, answered without the kernel. Any other declines the run. */
#ifndef MUTMAKE_KERNEL_H
#define MUTMAKE_KERNEL_H

#include "files.h"
#include "machine.h"
#include "memory.h"
#include "visitor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>

enum { MOST_OPEN = 12, MOST_MAPPINGS = 64, MOST_GROWTH = 64 << 20, MEMORY_MARGIN = 256 << 10, MOST_KEPT = 1 << 20, SIGNALS = 64 };

struct action {
    uint64_t handler, flags, restorer, mask;
};

/* All that a run can learn from its calls, and change by them. */
struct process_state {
    struct descriptor {
        const struct file *file;
        uint64_t offset;
    } open[MOST_OPEN];
    uint64_t written[STREAMS];
    uint64_t blocked, handled, actions_set;
    /* Beyond the first heap. The real kernel guards the ends of both. */
    uint64_t heap_growth, allocated;
    uint64_t mapping_count;
    struct mapping {
        uint64_t start, length;
    } mappings[MOST_MAPPINGS];
};

struct kernel {
    struct process_state process;
    uint64_t heap_end;
    long id;
    struct action actions[SIGNALS];
};
#define kernel ((struct kernel *)ROOM(KERNEL))
#define process (&kernel->process)

static void prepare_kernel(void) {
    reserve(ANNEX(OUTPUTS), (uint64_t)STREAMS * MOST_KEPT);
    kernel->heap_end = (uint64_t)real_call(SYS_brk, 0, 0, 0, 0);
    map(address(rounded_up(kernel->heap_end, PAGE)), MOST_GROWTH + PAGE, PROT_NONE, MAP_PRIVATE, -1, 0);
    kernel->id = real_call(SYS_getpid, 0, 0, 0, 0);
}

/* Pages that are given back are kept, cleared and out of reach, since a new page costs far more. */
static void grow_heap_to(uint64_t growth) {
    char *before = address(rounded_up(kernel->heap_end + process->heap_growth, PAGE));
    char *after = address(rounded_up(kernel->heap_end + growth, PAGE));
    if (after > before) {
        protect(before, (uint64_t)(after - before), PROT_READ | PROT_WRITE);
    } else if (after < before) {
        clear(after, (uint64_t)(before - after));
        protect(after, (uint64_t)(before - after), PROT_NONE);
    }
    process->heap_growth = growth;
}

static void restore_process(void) {
    grow_heap_to(0);
    for (struct mapping *it = process->mappings; it < process->mappings + process->mapping_count; it++) {
        require(real_call(SYS_munmap, (long)it->start, (long)it->length, 0, 0) == 0);
    }
    clear(process, offsetof(struct process_state, mappings));
    process->open[0].file = &files->input;
    process->open[1].file = &files->streams[STDOUT];
    process->open[2].file = &files->streams[STDERR];
}

static inline char *kept_output(enum stream stream) {
    return (char *)ANNEX(OUTPUTS) + (uint64_t)stream * MOST_KEPT;
}

static struct descriptor *descriptor(long number) {
    return (unsigned)number < MOST_OPEN && process->open[(unsigned)number].file ? &process->open[(unsigned)number] : NULL;
}

/* STREAMS for any other file. */
static enum stream stream_of(const struct descriptor *open) {
    return open->file == &files->streams[STDOUT] ? STDOUT : open->file == &files->streams[STDERR] ? STDERR : STREAMS;
}

static long read_from(struct descriptor *open, void *buffer, uint64_t wanted) {
    decline_unless(stream_of(open) == STREAMS && wanted <= INT32_MAX);
    uint64_t size = (uint64_t)open->file->status.st_size;
    uint64_t length = lesser(wanted, size - lesser(open->offset, size));
    copy(buffer, open->file->content + open->offset, length);
    open->offset += length;
    return (long)length;
}

static long write_to(const struct descriptor *open, const char *bytes, uint64_t length) {
    enum stream stream = stream_of(open);
    decline_unless(stream != STREAMS && length <= the_plan->output_bytes - process->written[stream]);
    uint64_t before = process->written[stream];
    struct part expected = visitor->visit->streams[stream].expected;
    /* The kernel would refuse a bad buffer, or write part of it. Here it faults, which declines the run. */
    for (uint64_t offset = 0; offset < length; offset += PAGE) {
        (void)((const volatile char *)bytes)[offset];
        (void)((const volatile char *)bytes)[length - 1];
    }
    if (visitor->visit->streams[stream].treatment == COMPARED) {
        if (before + length > expected.length || !are_same(bytes, (const char *)bytes_of(expected) + before, length)) {
            end_run(OTHER_OUTPUT + (int)stream);
        }
    } else if (visitor->visit->streams[stream].treatment == KEPT) {
        decline_unless(before + length <= MOST_KEPT);
        copy(kept_output(stream) + before, bytes, length);
    }
    process->written[stream] += length;
    return (long)length;
}

static long write_parts(const struct descriptor *open, const struct iovec *parts, uint64_t count) {
    long total = 0;
    decline_unless(count <= UIO_MAXIOV);
    for (const struct iovec *part = parts; part < parts + count; part++) {
        total += write_to(open, part->iov_base, part->iov_len);
    }
    return total;
}

static long seek(struct descriptor *open, long offset, unsigned from) {
    decline_unless(stream_of(open) == STREAMS && from <= SEEK_END && offset == (int32_t)offset);
    if (!S_ISREG(open->file->status.st_mode)) {
        return 0; /* the null device */
    }
    offset += from == SEEK_SET ? 0 : from == SEEK_CUR ? (long)open->offset : open->file->status.st_size;
    if (offset < 0) {
        return -EINVAL;
    }
    open->offset = (uint64_t)offset;
    return offset;
}

static long describe(const struct descriptor *open, struct stat *status) {
    copy(status, &open->file->status, sizeof *status);
    if (stream_of(open) != STREAMS) {
        status->st_size = (long)process->written[stream_of(open)];
    }
    return 0;
}

static long new_descriptor(const struct file *file) {
    long number = 0;
    while (descriptor(number) != NULL) {
        number++;
    }
    decline_unless(number < MOST_OPEN);
    process->open[number].file = file;
    return number;
}

static long use_descriptor(const struct call *call) {
    struct descriptor *open = descriptor(call->first);
    void *buffer = address((uint64_t)call->second);
    switch (open == NULL ? -1 : call->number) {
    case SYS_read:
        return read_from(open, buffer, (uint64_t)call->third);
    case SYS_write:
        return write_to(open, buffer, (uint64_t)call->third);
    case SYS_writev:
        return write_parts(open, buffer, (uint64_t)call->third);
    case SYS_lseek:
        return seek(open, call->second, (unsigned)call->third);
    case SYS_fstat:
        return describe(open, buffer);
    case SYS_newfstatat:
        return describe(open, address((uint64_t)call->third));
    case SYS_ioctl:
        decline_unless((unsigned)call->second == TCGETS || (unsigned)call->second == TIOCGWINSZ);
        return -ENOTTY;
    case SYS_dup: /* for `perror`; two descriptors of a file would share an offset */
        decline_unless(stream_of(open) != STREAMS);
        return new_descriptor(open->file);
    case SYS_fcntl:
        decline_unless(stream_of(open) != STREAMS && (int)call->second == F_GETFL);
        return files->stream_flags;
    case SYS_close:
        clear(open, sizeof *open);
        return 0;
    default:
        return -EBADF;
    }
}

static long open_file(long folder, long path, int flags) {
    decline_unless((flags & ~(O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK)) == O_RDONLY);
    const struct lookup *lookup = look_up(SYS_openat, folder, address((uint64_t)path), flags);
    return lookup->result < 0 ? lookup->result : new_descriptor(&lookup->file);
}

static long describe_path(long folder, long path, long status, int flags) {
    const struct lookup *lookup = look_up(SYS_newfstatat, folder, address((uint64_t)path), flags);
    if (lookup->result == 0) {
        copy(address((uint64_t)status), &lookup->file.status, sizeof lookup->file.status);
    }
    return lookup->result;
}

/* Only a process of its own can tell on which side of the limit a request falls that comes close to it. */
static int may_allocate(uint64_t length) {
    uint64_t used = process->allocated + process->heap_growth;
    if (length > the_plan->memory_bytes - used) {
        return 0;
    }
    decline_unless(used + length + blocks->total - STACK_BYTES + MEMORY_MARGIN <= the_plan->memory_bytes);
    return 1;
}

static long move_heap_end(uint64_t wanted) {
    uint64_t now = kernel->heap_end + process->heap_growth;
    if (wanted == 0 || (wanted > now && !may_allocate(wanted - now))) {
        return (long)now;
    }
    decline_unless(wanted - kernel->heap_end <= MOST_GROWTH);
    grow_heap_to(wanted - kernel->heap_end);
    return (long)wanted;
}

static long note_mapping(long start, uint64_t length) {
    decline_unless(!has_failed(start));
    struct mapping *mapping = &process->mappings[process->mapping_count++];
    mapping->start = (uint64_t)start;
    mapping->length = rounded_up(length, PAGE);
    process->allocated += mapping->length;
    return start;
}

static struct mapping *whole_mapping(long start, long length) {
    for (struct mapping *it = process->mappings; it < process->mappings + process->mapping_count; it++) {
        if (it->start == (uint64_t)start && it->length == rounded_up((uint64_t)length, PAGE)) {
            return it;
        }
    }
    end_run(DECLINED);
}

static void forget_mapping(struct mapping *mapping) {
    process->allocated -= mapping->length;
    *mapping = process->mappings[--process->mapping_count];
}

static long change_mappings(const struct call *call) {
    if (call->number == SYS_mmap) {
        decline_unless(call->first == 0 && (int)call->third == (PROT_READ | PROT_WRITE) &&
                       (int)call->fourth == (MAP_PRIVATE | MAP_ANONYMOUS) && process->mapping_count < MOST_MAPPINGS);
        if (!may_allocate((uint64_t)call->second)) {
            return -ENOMEM;
        }
        return note_mapping(__mutmake_gate(SYS_mmap, 0, call->second, call->third, call->fourth, -1, 0), (uint64_t)call->second);
    }
    struct mapping *mapping = whole_mapping(call->first, call->second);
    int is_resized = call->number == SYS_mremap;
    decline_unless(!is_resized || ((int)call->fourth == MREMAP_MAYMOVE && call->third > 0));
    if (is_resized && (uint64_t)call->third > mapping->length && !may_allocate((uint64_t)call->third - mapping->length)) {
        return -ENOMEM;
    }
    long result = real_call(call->number, call->first, call->second, call->third, call->fourth);
    decline_unless(!has_failed(result));
    forget_mapping(mapping);
    return is_resized ? note_mapping(result, (uint64_t)call->third) : 0;
}

static inline uint64_t bit_of(int signal) {
    return 1UL << (unsigned)(signal - 1) % SIGNALS;
}

static long block_signals(int how, const uint64_t *set, uint64_t *old) {
    uint64_t before = process->blocked;
    if (set != NULL) {
        decline_unless(how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK);
        uint64_t after = how == SIG_BLOCK ? before | *set : how == SIG_UNBLOCK ? before & ~*set : *set;
        process->blocked = after & ~bit_of(SIGKILL) & ~bit_of(SIGSTOP);
    }
    if (old != NULL) {
        *old = before;
    }
    return 0;
}

/* A handler is only noted. A run in which one is due is declined. */
static long set_action(int signal, const struct action *action, struct action *old) {
    decline_unless(signal >= 1 && signal <= SIGNALS && signal != SIGKILL && signal != SIGSTOP && action != old);
    if (old != NULL && process->handled & bit_of(signal)) {
        copy(old, &kernel->actions[signal - 1], sizeof *old);
    } else if (old != NULL) {
        clear(old, sizeof *old);
    }
    if (action != NULL) {
        copy(&kernel->actions[signal - 1], action, sizeof *action);
        process->handled |= bit_of(signal);
        process->actions_set++;
    }
    return 0;
}

__attribute__((noreturn)) static void die_of(int signal) {
    end_run((process->handled | process->blocked) & bit_of(signal) ? DECLINED : SIGNALLED + signal);
}

__attribute__((noreturn)) static void exit_with(long status) {
    for (int stream = 0; stream < STREAMS; stream++) {
        if (process->written[stream] < visitor->visit->streams[stream].expected.length) {
            end_run(OTHER_OUTPUT + stream);
        }
    }
    end_run(EXITED + (int)(status & 0xff));
}

/* `qsort` asks how much memory there is. What is free or busy would differ from run to run. */
static long describe_machine(struct sysinfo *machine) {
    clear(machine, sizeof *machine);
    long result = real_call(SYS_sysinfo, (long)machine, 0, 0, 0);
    machine->uptime = 0;
    machine->loads[0] = machine->loads[1] = machine->loads[2] = 0;
    machine->freeram = machine->totalram;
    machine->sharedram = machine->bufferram = machine->freeswap = machine->procs = 0;
    return result;
}

/* GoogleTest asks as it starts. The kernel could not write to memory that is still guarded. */
static long name_folder(char *name, uint64_t size) {
    char own[PAGE];
    long length = real_call(SYS_getcwd, (long)own, (long)(size < sizeof own ? size : sizeof own), 0, 0);
    copy(name, own, length < 0 ? 0 : (uint64_t)length);
    return length;
}

long __mutmake_serve_call(const struct call *call) {
    switch (call->number) {
    case SYS_newfstatat:
        if ((int)call->fourth != AT_EMPTY_PATH || (int)call->first < 0 || *(char *)address((uint64_t)call->second) != '\0') {
            decline_unless(((int)call->fourth & ~AT_SYMLINK_NOFOLLOW) == 0);
            return describe_path(call->first, call->second, call->third, (int)call->fourth);
        }
        return use_descriptor(call);
    case SYS_read:
    case SYS_write:
    case SYS_writev:
    case SYS_lseek:
    case SYS_fstat:
    case SYS_ioctl:
    case SYS_dup:
    case SYS_fcntl:
    case SYS_close:
        return use_descriptor(call);
    case SYS_openat:
        return open_file(call->first, call->second, (int)call->third);
    case SYS_open:
        return open_file(AT_FDCWD, call->first, (int)call->second);
    case SYS_stat:
    case SYS_lstat:
        return describe_path(AT_FDCWD, call->first, call->second, call->number == SYS_lstat ? AT_SYMLINK_NOFOLLOW : 0);
    case SYS_access:
        return look_up(SYS_access, AT_FDCWD, address((uint64_t)call->first), (int)call->second)->result;
    case SYS_brk:
        return move_heap_end((uint64_t)call->first);
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
        return change_mappings(call);
    case SYS_rt_sigprocmask:
        decline_unless(call->fourth == sizeof process->blocked);
        return block_signals((int)call->first, address((uint64_t)call->second), address((uint64_t)call->third));
    case SYS_rt_sigaction:
        decline_unless(call->fourth == sizeof process->blocked);
        return set_action((int)call->first, address((uint64_t)call->second), address((uint64_t)call->third));
    case SYS_getpid:
    case SYS_gettid:
        return kernel->id;
    case SYS_tgkill:
        decline_unless((int)call->first == kernel->id && (int)call->second == kernel->id && (int)call->third == SIGABRT);
        die_of(SIGABRT);
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
        return real_call(call->number, 0, 0, 0, 0);
    case SYS_getcwd:
        return name_folder(address((uint64_t)call->first), (uint64_t)call->second);
    case SYS_sysinfo:
        return describe_machine(address((uint64_t)call->first));
    case SYS_futex:
        decline_unless((int)call->second == FUTEX_WAKE_PRIVATE);
        return 0;
    case SYS_exit:
    case SYS_exit_group:
        exit_with(call->first);
    default:
        end_run(DECLINED);
    }
}

#endif

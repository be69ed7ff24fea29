/* The ways between the program and the resident runtime, on x86-64.

   The runtime calls nothing in libc, whose state is the program's. It uses no vector register and none of the
   program's stack, and keeps its own state at a fixed address, far from all that a wild index reaches. */
#ifndef MUTMAKE_MACHINE_H
#define MUTMAKE_MACHINE_H

#include "plan.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE = 4096 };

/* Each part of the runtime has one of these for its state. */
enum room { SWITCHBOARD, OWN_STACK, SIGNAL_STACK, VISITOR, ORIGIN, BLOCKS, FILES, KERNEL, PATCHES, WATCH, SPIN, PRINTED, IMPORTS, ROOMS };
#define HOME 0x100000000000UL
#define ROOM_BYTES (2UL << 20)
#define ROOM(room) address(HOME + (room) * ROOM_BYTES)

/* And these hold what may be large. Memory that is not touched costs nothing. */
enum annex { PLAN = 1, LOG, CONTROL_FILE, PRISTINE, CONTENTS, OUTPUTS, MAPS };
#define ANNEX(annex) address(HOME + ((uint64_t)(annex) << 36))

static inline void *address(uint64_t number) {
    return (void *)number; /* NOLINT(performance-no-int-to-ptr): addresses come from the kernel and the plan */
}

/* The assembly below knows these offsets. */
struct switchboard {
    uint64_t own_stack;
    struct registers {
        uint64_t stack, callee_saved[6];
    } program;
    char vector_state[512];
};
#define switchboard ((struct switchboard *)ROOM(SWITCHBOARD))

struct call {
    long number, first, second, third, fourth, fifth, sixth;
};

#define HIDDEN __attribute__((visibility("hidden")))

/* The only code whose system calls reach the kernel lies from `gate` to `gate_end`. */
HIDDEN long __mutmake_gate(long number, long first, long second, long third, long fourth, long fifth, long sixth);
HIDDEN void __mutmake_return_from_signal(void);
HIDDEN void __mutmake_gate_end(void);
/* Starts a run as the kernel starts a program, and returns what `end_run` is given. */
HIDDEN int __mutmake_begin_run(void *stack, uint64_t entry);
HIDDEN __attribute__((noreturn)) void __mutmake_end_run(int end);
/* In place of a `syscall` instruction, with the address to go on at in rcx. */
HIDDEN void __mutmake_on_call(void);
HIDDEN long __mutmake_serve_call(const struct call *call);
/* Called by the program when its fuel is spent. */
HIDDEN void __mutmake_on_pause(void);
HIDDEN void __mutmake_serve_pause(void);

__asm__(".pushsection .text\n"
        "__mutmake_gate:\n"
        "  mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx\n"
        "  mov %r8, %r10; mov %r9, %r8; mov 8(%rsp), %r9\n"
        "  syscall; ret\n"
        "__mutmake_return_from_signal:\n"
        "  mov $15, %eax; syscall; hlt\n"
        "__mutmake_gate_end:\n"
        "__mutmake_begin_run:\n"
        "  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rax\n"
        "  movabs $0x100000000000, %r11; mov %rsp, (%r11); fxrstor 64(%r11)\n"
        "  mov %rdi, %rsp; mov %rsi, %r12\n"
        "  xor %eax, %eax; xor %ebx, %ebx; xor %ecx, %ecx; xor %edx, %edx; xor %esi, %esi; xor %edi, %edi\n"
        "  xor %ebp, %ebp; xor %r8d, %r8d; xor %r9d, %r9d; xor %r10d, %r10d; xor %r11d, %r11d\n"
        "  xor %r13d, %r13d; xor %r14d, %r14d; xor %r15d, %r15d\n"
        "  jmp *%r12\n"
        "__mutmake_end_run:\n"
        "  movabs $0x100000000000, %r11; mov (%r11), %rsp\n"
        "  pop %rax; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
        "  mov %edi, %eax; ret\n"
        "__mutmake_on_call:\n"
        "  movabs $0x100000000000, %r11; mov %rsp, 8(%r11); mov (%r11), %rsp\n"
        "  push %rcx; push %r9; push %r8; push %r10; push %rdx; push %rsi; push %rdi; push %rax\n"
        "  mov %rsp, %rdi; call __mutmake_serve_call\n"
        "  pop %rdi; pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8; pop %r9; pop %rcx\n"
        "  movabs $0x100000000000, %r11; mov 8(%r11), %rsp; xor %r11d, %r11d\n"
        "  jmp *%rcx\n"
        "__mutmake_on_pause:\n"
        "  movabs $0x100000000000, %r11; mov %rsp, 8(%r11); mov (%r11), %rsp\n"
        "  mov %rbx, 16(%r11); mov %rbp, 24(%r11); mov %r12, 32(%r11)\n"
        "  mov %r13, 40(%r11); mov %r14, 48(%r11); mov %r15, 56(%r11)\n"
        "  call __mutmake_serve_pause\n"
        "  movabs $0x100000000000, %r11; mov 8(%r11), %rsp\n"
        "  xor %eax, %eax; xor %ecx, %ecx; xor %edx, %edx; xor %esi, %esi; xor %edi, %edi\n"
        "  xor %r8d, %r8d; xor %r9d, %r9d; xor %r10d, %r10d; xor %r11d, %r11d\n"
        "  ret\n"
        ".popsection");

#define end_run __mutmake_end_run

static inline long real_call(long number, long first, long second, long third, long fourth) {
    return __mutmake_gate(number, first, second, third, fourth, 0, 0);
}

static inline int has_failed(long result) {
    return result < 0 && result > -PAGE;
}

/* The warden gives every run that has no answer to a process of its own. */
__attribute__((noreturn)) static void give_up(void) {
    for (;;) {
        real_call(SYS_exit_group, 0, 0, 0, 0);
    }
}

static void require(int condition) {
    if (!condition) {
        give_up();
    }
}

static void decline_unless(int condition) {
    if (!condition) {
        end_run(DECLINED);
    }
}

static void map(void *start, uint64_t length, int protection, int kind, int file, uint64_t offset) {
    int flags = kind | MAP_FIXED_NOREPLACE | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
    require(__mutmake_gate(SYS_mmap, (long)start, (long)length, protection, flags, file, (long)offset) == (long)start);
}

/* Shared memory does not count towards the program's limit. */
static void reserve(void *start, uint64_t length) {
    map(start, length, PROT_READ | PROT_WRITE, MAP_SHARED, -1, 0);
}

static void protect(void *start, uint64_t length, int protection) {
    require(real_call(SYS_mprotect, (long)start, (long)length, protection, 0) == 0);
}

static inline uint64_t rounded_up(uint64_t number, uint64_t unit) {
    return (number + unit - 1) / unit * unit;
}

static inline uint64_t lesser(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static inline void copy(void *target, const void *source, uint64_t length) {
    __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(length) : : "memory");
}

static inline void clear(void *target, uint64_t length) {
    __asm__ volatile("rep stosb" : "+D"(target), "+c"(length) : "a"(0) : "memory");
}

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

/* How many bytes at the start are the same. */
static uint64_t common_length(const char *one, const char *other, uint64_t length) {
    const any_word *these = (const any_word *)one;
    const any_word *those = (const any_word *)other;
    for (const any_word *end = these + length / 32 * 4; these < end; these += 4, those += 4) {
        if ((these[0] ^ those[0]) | (these[1] ^ those[1]) | (these[2] ^ those[2]) | (these[3] ^ those[3])) {
            break;
        }
    }
    uint64_t same = (uint64_t)((const char *)these - one);
    while (same + 8 <= length && *(const any_word *)(one + same) == *(const any_word *)(other + same)) {
        same += 8;
    }
    while (same < length && one[same] == other[same]) {
        same++;
    }
    return same;
}

static inline int are_same(const void *one, const void *other, uint64_t length) {
    return common_length(one, other, length) == length;
}

static uint64_t length_of(const char *text) {
    uint64_t length = 0;
    while (text[length] != '\0') {
        length++;
    }
    return length;
}

static int starts_with(const char *text, const char *start) {
    while (*start != '\0' && *start == *text) {
        start++;
        text++;
    }
    return *start == '\0';
}

#endif

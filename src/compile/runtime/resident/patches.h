/* Every system call of a run traps, at the price of a signal. Where libc compares the result straight after the
   call, both instructions are then replaced by a jump to a stub, and that call never traps again. */
#ifndef MUTMAKE_PATCHES_H
#define MUTMAKE_PATCHES_H

#include "machine.h"

enum { MOST_STUBS = 48, STUB_WINDOW = 1 << 16, CALL_BYTES = 2, JUMP_BYTES = 5, JUMP = 0xe9, BREAKPOINT = 0xcc };

struct patches {
    char *stubs;
    uint64_t count;
};
#define patches ((struct patches *)ROOM(PATCHES))

/* Within a jump's reach of libc, and well below where the kernel puts new mappings. */
static void prepare_patches(const void *in_libc) {
    patches->stubs = address((uint64_t)in_libc / STUB_WINDOW * STUB_WINDOW - (3UL << 29));
    map(patches->stubs, (MOST_STUBS + 1L) * STUB_WINDOW, PROT_NONE, MAP_PRIVATE, -1, 0);
}

/* Of `cmp $-4096, %rax` and its like, or 0. */
static uint64_t comparison_length(const unsigned char *code) {
    uint64_t prefix = code[0] == 0x48;
    return code[prefix] == 0x3d && code[prefix + 1] <= 1 && are_same(code + prefix + 2, "\xf0\xff\xff", 3) ? prefix + 5 : 0;
}

static void overwrite(char *code, const void *bytes, uint64_t length) {
    char *page = code - (uint64_t)code % PAGE;
    protect(page, (uint64_t)(code - page) + length, PROT_READ | PROT_WRITE | PROT_EXEC);
    copy(code, bytes, length);
    protect(page, (uint64_t)(code - page) + length, PROT_READ | PROT_EXEC);
}

static void write_jump(unsigned char *bytes, const char *from, const char *target) {
    int32_t distance = (int32_t)(target - (from + JUMP_BYTES));
    bytes[0] = JUMP;
    copy(bytes + 1, &distance, sizeof distance);
}

/* Returns where to go on after a call has trapped at `site`, or NULL if it must go on trapping. */
static char *patch(char *site) {
    static const unsigned char head[] = {
        0x48, 0x8d, 0x0d, 13, 0, 0, 0,      /* lea 1f(%rip), %rcx */
        0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, /* movabs $on_call, %r11 */
        0x41, 0xff, 0xe3,                   /* jmp *%r11 */
        0x31, 0xc9,                         /* 1: xor %ecx, %ecx */
    };
    enum { TARGET_AT = 9 };
    uint64_t compared = comparison_length((unsigned char *)site + CALL_BYTES);
    if (compared == 0 || patches->count == MOST_STUBS || (uint64_t)(site - patches->stubs) > INT32_MAX) {
        return NULL;
    }
    /* The distance is chosen so that a jump to where the comparison was would meet a breakpoint. */
    char *window = patches->stubs + patches->count++ * STUB_WINDOW;
    char *stub = window + (uint64_t)(site + JUMP_BYTES + (BREAKPOINT << 8) - window) % STUB_WINDOW;
    unsigned char code[sizeof head + 16];
    void (*target)(void) = __mutmake_on_call;
    copy(code, head, sizeof head);
    copy(code + TARGET_AT, &target, sizeof target);
    copy(code + sizeof head, site + CALL_BYTES, compared);
    write_jump(code + sizeof head + compared, stub + sizeof head + compared, site + CALL_BYTES + compared);
    overwrite(stub, code, sizeof head + compared + JUMP_BYTES);
    write_jump(code, site, stub);
    overwrite(site, code, JUMP_BYTES);
    return stub;
}

#endif

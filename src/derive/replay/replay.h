/* What derived tests share. It includes nothing, so that the code after it can choose and declare its own library.

   A test program prints its cases for `--list`, and runs those that its arguments name. A case fails by `abort`. */
#ifndef REPLAY_H
#define REPLAY_H

extern int replay_print(int file, const char *format, ...) __asm__("dprintf");
extern void replay_exit(int status) __asm__("exit");

enum { REPLAY_MOST_INPUTS = 1024 };

struct replay_case {
    const char *name;
    void (*run)(void);
};

static struct replay_input {
    const char *name;
    const char *next;
    const char *end;
} replay_inputs[REPLAY_MOST_INPUTS];
static int replay_input_count;

/* The values that an input is to have, in the order in which they are taken. Zeros follow them. */
#define REPLAY_GIVE(name, type, ...)                                                                                   \
    do {                                                                                                               \
        static type replay_values[] = {__VA_ARGS__};                                                                   \
        replay_give(#name, (const char *)replay_values, sizeof replay_values);                                         \
    } while (0)

/* An input's next value, and as many of them as fill a variable. */
#define REPLAY_TAKE(name, type)                                                                                        \
    __extension__({                                                                                                    \
        type replay_value;                                                                                             \
        REPLAY_FILL(name, replay_value);                                                                               \
        replay_value;                                                                                                  \
    })
#define REPLAY_FILL(name, variable) replay_take(#name, (char *)&(variable), sizeof(variable))

#define REPLAY_EXPECT(condition) replay_expect(!!(condition), #condition, __FILE__)

/* In place of CBMC's own. A run that breaks an assumption shows nothing, so it passes. */
#define REPLAYING 1
#define __CPROVER_assume(condition) ((condition) ? (void)0 : replay_exit(0))
#define __VERIFIER_assume(condition) __CPROVER_assume(condition)
#define __CPROVER_assert(condition, description) replay_expect(!!(condition), description, __FILE__)
#define __CPROVER_precondition __CPROVER_assert
#define __CPROVER_postcondition __CPROVER_assert
#define __CPROVER_cover(condition) ((void)0)
#define __CPROVER_input(...) ((void)0)
#define __CPROVER_output(...) ((void)0)
#define __CPROVER_printf(...) ((void)0)
#define __CPROVER_bool _Bool
#define __CPROVER_size_t __SIZE_TYPE__

static __inline__ void replay_expect(int holds, const char *what, const char *file) {
    if (!holds) {
        replay_print(2, "%s: failed: %s\n", file, what);
        __builtin_abort();
    }
}

static __inline__ void replay_give(const char *name, const char *values, __SIZE_TYPE__ size) {
    REPLAY_EXPECT(replay_input_count < REPLAY_MOST_INPUTS);
    replay_inputs[replay_input_count].name = name;
    replay_inputs[replay_input_count].next = values;
    replay_inputs[replay_input_count++].end = values + size;
}

static __inline__ void replay_take(const char *name, char *bytes, __SIZE_TYPE__ size) {
    struct replay_input *input = replay_inputs;
    while (input < replay_inputs + replay_input_count && __builtin_strcmp(input->name, name) != 0) {
        input++;
    }
    while (size-- > 0) {
        *bytes++ = (char)(input < replay_inputs + replay_input_count && input->next < input->end ? *input->next++ : 0);
    }
}

/* `cases` end with one that has no name. */
static __inline__ int replay_main(const struct replay_case *cases, char **arguments) {
    if (arguments[1] == 0) {
        replay_print(2, "usage: %s --list | CASE...\n", arguments[0]);
        return 2;
    }
    while (*++arguments != 0) {
        const struct replay_case *found = cases;
        int lists = __builtin_strcmp(*arguments, "--list") == 0;
        for (; found->name != 0 && __builtin_strcmp(found->name, *arguments) != 0; found++) {
            if (lists) {
                replay_print(1, "%s\n", found->name);
            }
        }
        if (found->name != 0) {
            replay_input_count = 0;
            found->run();
        } else if (!lists) {
            replay_print(2, "there is no case %s\n", *arguments);
            return 2;
        }
    }
    return 0;
}

#endif

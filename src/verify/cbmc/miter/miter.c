/* Given to CBMC with a function and its mutant, which run one after the other from the same state.

   It has no loops, which the bound would cut. `guards.rs` writes the calls, and `mod.rs` reads the assertions. */
enum { ORIGINAL, MUTANT, SIDES };

struct note {
    long long kind;
    long long number;
    const void *address;
};

long long __CPROVER_uninterpreted_mutmake_result(unsigned long long position);

static int side = ORIGINAL;
/* How far the input is from what a person would choose: 0, 1 or 2. */
static int oddness;
static _Bool has_ended[SIDES];
static _Bool has_overflowed[SIDES];
/* CBMC tries every position, so one note stands for the whole sequence. */
static unsigned long long watched_position;
static unsigned long long note_count[SIDES];
static struct note watched[SIDES];

/* Where the original overflows, a difference forbids a proof and makes no test. */
#define DIFFERS(differs, how)                                                                                          \
    do {                                                                                                               \
        int grade = has_overflowed[ORIGINAL] ? 3 : oddness;                                                            \
        __CPROVER_assert(!((differs) && grade == 0), "mutmake: 0 " how);                                               \
        __CPROVER_assert(!((differs) && grade == 1), "mutmake: 1 " how);                                               \
        __CPROVER_assert(!((differs) && grade == 2), "mutmake: 2 " how);                                               \
        __CPROVER_assert(!((differs) && grade == 3), "mutmake: 3 " how);                                               \
    } while (0)

void __mutmake_begin(int input_oddness, unsigned long long any_position) {
    oddness = input_oddness;
    watched_position = any_position;
}

/* Inputs on which the original is undefined are left out. After `exit` the run goes on, and nothing is left out. */
void __mutmake_require(_Bool is_defined) {
    if (!has_ended[side]) {
        if (side == MUTANT) {
            DIFFERS(!is_defined, "undefined");
        }
        __CPROVER_assume(is_defined);
    }
}

void __mutmake_overflow(_Bool overflows) {
    has_overflowed[side] = has_overflowed[side] || (overflows && !has_ended[side]);
}

/* A call that leaves the function's file, or one of its arguments. */
void __mutmake_note(long long kind, long long number, const void *address) {
    if (!has_ended[side] && note_count[side]++ == watched_position) {
        watched[side] = (struct note){kind, number, address};
    }
}

/* Stands for a function without a body, which gives the same result after the same calls. */
long long __mutmake_outside(long long function, _Bool ends) {
    __mutmake_note(0, function, 0);
    has_ended[side] = has_ended[side] || ends;
    return __CPROVER_uninterpreted_mutmake_result(note_count[side]);
}

/* Returns whether the original has ended the program. */
_Bool __mutmake_turn(void) {
    side = MUTANT;
    return has_ended[ORIGINAL];
}

void __mutmake_conclude(_Bool has_same_values) {
    const struct note *one = &watched[ORIGINAL];
    const struct note *other = &watched[MUTANT];
    _Bool has_same_calls = note_count[ORIGINAL] == note_count[MUTANT] && one->kind == other->kind &&
                           one->number == other->number && one->address == other->address;
    DIFFERS(has_ended[ORIGINAL] != has_ended[MUTANT] || (!has_ended[ORIGINAL] && !has_same_values), "values");
    DIFFERS(!has_same_calls, "calls");
    DIFFERS(has_overflowed[MUTANT] && !has_overflowed[ORIGINAL], "overflow");
    __CPROVER_assert(0, "mutmake: some run gets to the end");
}

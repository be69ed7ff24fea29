/* What instrumented sources refer to. It includes nothing and uses reserved names only, so it can
   precede any program, whatever that defines or which feature macros it sets. */
#ifndef __MUTMAKE_PRELUDE
#define __MUTMAKE_PRELUDE

#ifdef __cplusplus
extern "C" {
#endif

/* Where the parts of the control file are. */
extern struct __mutmake_control {
    const unsigned *on;  /* the slot of the active mutant, or 0 */
    long long *fuel;     /* steps left */
    unsigned char *hits; /* one flag for each probe, or for each function */
    void (*pause)(void); /* ends the run, or gives it more fuel */
} __mutmake;
#define __mutmake_on *__mutmake.on

extern int __mutmake_hit_if(int probe, int wanted, int truth) __attribute__((__nothrow__));

extern void __mutmake_sentinel(void) __attribute__((__noreturn__));

#ifdef __cplusplus
}
#endif

enum { __mutmake_deleted }; /* stands for a statement that a mutant lacks */

/* `syntax/clang/outline` knows these two by how they start. */
#define __MUTMAKE_STEP (--*__mutmake.fuel < 0 ? __mutmake.pause() : (void)0)
/* Slot 1 is no mutant: it shows that switching one on reaches the program's own code. */
#define __MUTMAKE_ENTER(function) (__mutmake_on == 1 ? __mutmake_sentinel() : (__MUTMAKE_NOTE(function), __MUTMAKE_STEP))
#define __MUTMAKE_HIT(probe) ((void)(__mutmake.hits[probe] = 1))
/* ThreadSanitizer must see no race here, and no order either. */
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define __MUTMAKE_IS_WATCHED
#endif
#endif
#if defined __SANITIZE_THREAD__ || defined __MUTMAKE_IS_WATCHED
#undef __MUTMAKE_STEP
#undef __MUTMAKE_HIT
#define __MUTMAKE_STEP (__atomic_sub_fetch(__mutmake.fuel, 1, __ATOMIC_RELAXED) < 0 ? __mutmake.pause() : (void)0)
#define __MUTMAKE_HIT(probe) __atomic_store_n(&__mutmake.hits[probe], 1, __ATOMIC_RELAXED)
#endif
/* Monitors keep their own results where the flags would be. */
#ifdef __MUTMAKE_WITHOUT_FLAGS
#define __MUTMAKE_NOTE(function) (void)0
#else
#define __MUTMAKE_NOTE __MUTMAKE_HIT
#endif

/* For code that the compiler may run too. Before C++14, no statement can be added to such a function. */
#if defined __cplusplus && __cplusplus >= 201402L && (__GNUC__ >= 9 || __clang_major__ >= 9)
#define __MUTMAKE_STEP_AT_RUN_TIME (__builtin_is_constant_evaluated() ? (void)0 : __MUTMAKE_STEP)
#define __MUTMAKE_ENTER_AT_RUN_TIME(function) (__builtin_is_constant_evaluated() ? (void)0 : __MUTMAKE_ENTER(function))
#else
#define __MUTMAKE_STEP_AT_RUN_TIME (void)0
#define __MUTMAKE_ENTER_AT_RUN_TIME(function)
#endif

#ifdef __cplusplus
#define __MUTMAKE_AUTO auto
#else
#define __MUTMAKE_AUTO __auto_type
#endif

/* Observers of infection. They are off unless the slot is 0. */
#define __MUTMAKE_OBSERVING (__mutmake_on == 0)
#define __MUTMAKE_CANNOT_DIVIDE(left, right) ((right) == 0 || ((right) == -1 && (left) < -2147483647))
#define __MUTMAKE_OTHER_REAL(one, other) \
    ((one) != (other) || __builtin_copysign(1, (double)(one)) != __builtin_copysign(1, (double)(other)))

/* At the end of a function that owes a value: leaves one that valgrind knows to be undefined. */
#define __MUTMAKE_NO_VALUE { volatile long __mutmake_unset; __asm__ __volatile__("" : : "r"(__mutmake_unset)); }

#endif

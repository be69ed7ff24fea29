/* What instrumented sources refer to. It includes nothing and uses reserved names only, so it can
   precede any program, whatever that defines or which feature macros it sets. */
#ifndef __MUTMAKE_PRELUDE
#define __MUTMAKE_PRELUDE

extern unsigned __mutmake_on;          /* the slot of the active mutant, or 0 */
extern long long *__mutmake_fuel;      /* steps left */
extern unsigned char *__mutmake_hits;  /* one flag for each probe */
extern int __mutmake_hit_if(int probe, int wanted, int truth);
extern void __mutmake_hang(void) __attribute__((__noreturn__));
extern void __mutmake_sentinel(void) __attribute__((__noreturn__));

#define __MUTMAKE_STEP (--*__mutmake_fuel < 0 ? __mutmake_hang() : (void)0)
/* Slot 1 is no mutant: it shows that switching one on reaches the program's own code. */
#define __MUTMAKE_ENTER (__mutmake_on == 1 ? __mutmake_sentinel() : __MUTMAKE_STEP)
#define __MUTMAKE_HIT(probe) ((void)(__mutmake_hits[probe] = 1))

#endif

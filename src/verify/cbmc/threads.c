/* Given to CBMC with a program that starts threads, in place of those of its own models that are wrong or slow.

   A thread that would wait assumes that it need not, so its path ends where it would wait for ever. CBMC fails
   if a path ends within an atomic section, so the assumption comes after it.

   Each object keeps its state in its first field, which `threads.rs` has made an integer. A program's own definitions win. */
#include <errno.h>

#define MODEL __attribute__((weak))
#define UNUSED __attribute__((unused))
#define STATE(object) (*(int *)(object))
#define ATOMICALLY(statements) \
    __CPROVER_atomic_begin();  \
    statements;                \
    __CPROVER_atomic_end()
/* `report.rs` knows this description. */
#define UNMODELLED(name, parameters)                          \
    MODEL int name parameters {                               \
        __CPROVER_assert(0, "mutmake: no model of " #name);   \
        return 0;                                             \
    }

enum { WRITER = -1 };

MODEL int pthread_mutex_init(void *mutex, UNUSED const void *attr) {
    STATE(mutex) = 0;
    return 0;
}

MODEL int pthread_mutex_destroy(void *mutex) {
    __CPROVER_assert(STATE(mutex) == 0, "mutex held upon destroy");
    return 0;
}

MODEL int pthread_mutex_lock(void *mutex) {
    ATOMICALLY(int was_held = STATE(mutex); STATE(mutex) = 1);
    __CPROVER_assume(!was_held);
    return 0;
}

MODEL int pthread_mutex_trylock(void *mutex) {
    ATOMICALLY(int was_held = STATE(mutex); STATE(mutex) = 1);
    return was_held ? EBUSY : 0;
}

MODEL int pthread_mutex_unlock(void *mutex) {
    ATOMICALLY(int was_held = STATE(mutex); STATE(mutex) = 0);
    __CPROVER_assert(was_held, "must hold lock upon unlock");
    return 0;
}

MODEL int pthread_cond_init(UNUSED void *cond, UNUSED const void *attr) {
    return 0;
}

/* A wait may end for no reason, so any signal may end any wait. One more ends without a signal: with no limit to
   those, no loop around a wait would be within any bound. */
static unsigned char __mutmake_signals;
static _Bool __mutmake_has_woken_unasked;

MODEL int pthread_cond_destroy(UNUSED void *cond) {
    return 0;
}

MODEL int pthread_cond_signal(UNUSED void *cond) {
    ATOMICALLY(__mutmake_signals++);
    return 0;
}

MODEL int pthread_cond_broadcast(void *cond) {
    return pthread_cond_signal(cond);
}

MODEL int pthread_cond_wait(UNUSED void *cond, void *mutex) {
    unsigned char signals = __mutmake_signals;
    pthread_mutex_unlock(mutex);
    __CPROVER_atomic_begin();
    _Bool is_unasked = __mutmake_signals == signals;
    _Bool may_wake = !is_unasked || !__mutmake_has_woken_unasked;
    __mutmake_has_woken_unasked |= is_unasked;
    __CPROVER_atomic_end();
    __CPROVER_assume(may_wake);
    return pthread_mutex_lock(mutex);
}

MODEL int sem_init(void *sem, UNUSED int pshared, unsigned value) {
    STATE(sem) = (int)value;
    return 0;
}

MODEL int sem_destroy(UNUSED void *sem) {
    return 0;
}

MODEL int sem_wait(void *sem) {
    ATOMICALLY(int is_open = STATE(sem) > 0; STATE(sem) -= is_open);
    __CPROVER_assume(is_open);
    return 0;
}

MODEL int sem_trywait(void *sem) {
    ATOMICALLY(int is_open = STATE(sem) > 0; STATE(sem) -= is_open);
    if (!is_open) {
        errno = EAGAIN;
    }
    return is_open - 1;
}

MODEL int sem_post(void *sem) {
    ATOMICALLY(STATE(sem)++);
    return 0;
}

MODEL int pthread_rwlock_init(void *rwlock, UNUSED const void *attr) {
    STATE(rwlock) = 0;
    return 0;
}

MODEL int pthread_rwlock_destroy(UNUSED void *rwlock) {
    return 0;
}

MODEL int pthread_rwlock_tryrdlock(void *rwlock) {
    ATOMICALLY(int is_open = STATE(rwlock) != WRITER; STATE(rwlock) += is_open);
    return is_open ? 0 : EBUSY;
}

MODEL int pthread_rwlock_trywrlock(void *rwlock) {
    ATOMICALLY(int is_open = STATE(rwlock) == 0; STATE(rwlock) -= is_open);
    return is_open ? 0 : EBUSY;
}

MODEL int pthread_rwlock_rdlock(void *rwlock) {
    __CPROVER_assume(pthread_rwlock_tryrdlock(rwlock) == 0);
    return 0;
}

MODEL int pthread_rwlock_wrlock(void *rwlock) {
    __CPROVER_assume(pthread_rwlock_trywrlock(rwlock) == 0);
    return 0;
}

MODEL int pthread_rwlock_unlock(void *rwlock) {
    ATOMICALLY(int holders = STATE(rwlock); STATE(rwlock) = holders > 0 ? holders - 1 : 0);
    __CPROVER_assert(holders != 0, "must hold lock upon unlock");
    return 0;
}

/* Any schedule is tried, so time means nothing. */
MODEL int nanosleep(UNUSED const void *requested_time, UNUSED void *remaining) {
    return 0;
}

MODEL int sched_yield(void) {
    return 0;
}

UNMODELLED(pthread_cond_timedwait, (UNUSED void *cond, UNUSED void *mutex, UNUSED const void *abstime))
UNMODELLED(pthread_mutex_timedlock, (UNUSED void *mutex, UNUSED const void *abstime))
UNMODELLED(sem_timedwait, (UNUSED void *sem, UNUSED const void *abstime))
UNMODELLED(sem_getvalue, (UNUSED void *sem, UNUSED int *sval))
UNMODELLED(pthread_barrier_wait, (UNUSED void *barrier))
UNMODELLED(pthread_spin_lock, (UNUSED void *lock))
UNMODELLED(pthread_spin_trylock, (UNUSED void *lock))
UNMODELLED(pthread_mutexattr_settype, (UNUSED void *attr, UNUSED int kind))
UNMODELLED(pthread_cancel, (UNUSED unsigned long thread))

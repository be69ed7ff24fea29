/* Given to CBMC with a program that starts threads, in place of those of its own models that are wrong.

   A thread that would wait assumes that it need not, so its path ends where it would wait for ever. Each object
   keeps its state in its first bytes, which the static initialisers set to zero. A program's own definitions win. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#define MODEL __attribute__((weak))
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

/* A wait may end for no reason, so any signal may end any wait. One more ends without a signal: with no limit to
   those, no loop around a wait would be within any bound. */
static unsigned char __mutmake_signals;
static _Bool __mutmake_has_woken_unasked;

MODEL int pthread_cond_signal(pthread_cond_t *cond) {
    (void)cond;
    ATOMICALLY(__mutmake_signals++);
    return 0;
}

MODEL int pthread_cond_broadcast(pthread_cond_t *cond) {
    return pthread_cond_signal(cond);
}

MODEL int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex) {
    (void)cond;
    unsigned char signals = __mutmake_signals;
    pthread_mutex_unlock(mutex);
    __CPROVER_atomic_begin();
    _Bool is_unasked = __mutmake_signals == signals;
    __CPROVER_assume(!is_unasked || !__mutmake_has_woken_unasked);
    __mutmake_has_woken_unasked |= is_unasked;
    __CPROVER_atomic_end();
    return pthread_mutex_lock(mutex);
}

MODEL int sem_init(sem_t *sem, int pshared, unsigned value) {
    (void)pshared;
    STATE(sem) = (int)value;
    return 0;
}

MODEL int sem_destroy(sem_t *sem) {
    (void)sem;
    return 0;
}

MODEL int sem_wait(sem_t *sem) {
    ATOMICALLY(__CPROVER_assume(STATE(sem) > 0); STATE(sem)--);
    return 0;
}

MODEL int sem_trywait(sem_t *sem) {
    ATOMICALLY(int is_open = STATE(sem) > 0; STATE(sem) -= is_open);
    if (!is_open) {
        errno = EAGAIN;
    }
    return is_open - 1;
}

MODEL int sem_post(sem_t *sem) {
    ATOMICALLY(STATE(sem)++);
    return 0;
}

MODEL int pthread_rwlock_init(pthread_rwlock_t *rwlock, const pthread_rwlockattr_t *attr) {
    (void)attr;
    STATE(rwlock) = 0;
    return 0;
}

MODEL int pthread_rwlock_destroy(pthread_rwlock_t *rwlock) {
    (void)rwlock;
    return 0;
}

MODEL int pthread_rwlock_tryrdlock(pthread_rwlock_t *rwlock) {
    ATOMICALLY(int is_open = STATE(rwlock) != WRITER; STATE(rwlock) += is_open);
    return is_open ? 0 : EBUSY;
}

MODEL int pthread_rwlock_trywrlock(pthread_rwlock_t *rwlock) {
    ATOMICALLY(int is_open = STATE(rwlock) == 0; STATE(rwlock) -= is_open);
    return is_open ? 0 : EBUSY;
}

MODEL int pthread_rwlock_rdlock(pthread_rwlock_t *rwlock) {
    ATOMICALLY(__CPROVER_assume(STATE(rwlock) != WRITER); STATE(rwlock)++);
    return 0;
}

MODEL int pthread_rwlock_wrlock(pthread_rwlock_t *rwlock) {
    ATOMICALLY(__CPROVER_assume(STATE(rwlock) == 0); STATE(rwlock) = WRITER);
    return 0;
}

MODEL int pthread_rwlock_unlock(pthread_rwlock_t *rwlock) {
    ATOMICALLY(int holders = STATE(rwlock); STATE(rwlock) = holders > 0 ? holders - 1 : 0);
    __CPROVER_assert(holders != 0, "must hold lock upon unlock");
    return 0;
}

/* Any schedule is tried, so time means nothing. */
MODEL int nanosleep(const struct timespec *requested_time, struct timespec *remaining) {
    (void)requested_time;
    (void)remaining;
    return 0;
}

MODEL int sched_yield(void) {
    return 0;
}

UNMODELLED(pthread_cond_timedwait, (pthread_cond_t * cond, pthread_mutex_t *mutex, const struct timespec *abstime))
UNMODELLED(sem_timedwait, (sem_t * sem, const struct timespec *abstime))
UNMODELLED(sem_getvalue, (sem_t * sem, int *sval))
UNMODELLED(pthread_barrier_wait, (pthread_barrier_t * barrier))
UNMODELLED(pthread_spin_lock, (pthread_spinlock_t * lock))
UNMODELLED(pthread_spin_trylock, (pthread_spinlock_t * lock))
UNMODELLED(pthread_mutexattr_settype, (pthread_mutexattr_t * attr, int kind))
UNMODELLED(pthread_cancel, (pthread_t th))

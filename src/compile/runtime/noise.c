/* Preloaded into the runs of a repeated test: delays threads, by a seed, wherever they start or synchronise.
   Noise.java does the same for Java. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>
#include <time.h>

/* About EAGERNESS of a thread's first points delay it, and ever fewer of the later ones. */
enum { EAGERNESS = 16, LONGEST_NANOS = 200000, DECIMAL = 10 };

static _Atomic uint64_t threads;
static _Thread_local uint64_t state, points;

/* SplitMix64. */
static uint64_t draw(void) {
    uint64_t bits = state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

static void seed(uint64_t thread) {
    const char *written = getenv("MUTMAKE_NOISE");
    state = (written == NULL ? 0 : strtoull(written, NULL, DECIMAL)) * 1000003U + thread;
}

static void disturb(void) {
    if (threads > 0 && draw() % ((uint64_t)EAGERNESS * 3 + points++) < EAGERNESS) {
        int saved_errno = errno;
        int cancelling = 0;
        /* Sleeping must add no point at which the thread can be cancelled. */
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
        nanosleep(&(struct timespec){0, (long)(draw() % LONGEST_NANOS)}, NULL);
        pthread_setcancelstate(cancelling, NULL);
        errno = saved_errno;
    }
}

static void *next(const char *name) {
    void *found = NULL;
#ifdef __GLIBC__
    /* Before glibc 2.36, dlsym gives a condition's functions in a version with another layout. */
    found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    return found != NULL ? found : dlsym(RTLD_NEXT, name);
}

#define NEXT(name) ((__typeof__(&(name)))next(#name))

#define DISTURBED(name, type)                   \
    int name(type object) {                     \
        static __typeof__(&(name)) _Atomic own; \
        if (own == NULL) {                      \
            own = NEXT(name);                   \
        }                                       \
        disturb();                              \
        int result = own(object);               \
        disturb();                              \
        return result;                          \
    }

DISTURBED(pthread_mutex_lock, pthread_mutex_t *)
DISTURBED(pthread_mutex_trylock, pthread_mutex_t *)
DISTURBED(pthread_mutex_unlock, pthread_mutex_t *)
DISTURBED(pthread_rwlock_rdlock, pthread_rwlock_t *)
DISTURBED(pthread_rwlock_wrlock, pthread_rwlock_t *)
DISTURBED(pthread_rwlock_unlock, pthread_rwlock_t *)
DISTURBED(pthread_cond_signal, pthread_cond_t *)
DISTURBED(pthread_cond_broadcast, pthread_cond_t *)
DISTURBED(pthread_barrier_wait, pthread_barrier_t *)
DISTURBED(sem_wait, sem_t *)
DISTURBED(sem_post, sem_t *)
DISTURBED(mtx_lock, mtx_t *)
DISTURBED(mtx_unlock, mtx_t *)
DISTURBED(cnd_signal, cnd_t *)
DISTURBED(cnd_broadcast, cnd_t *)

struct start {
    void *(*routine)(void *);
    int (*c11_routine)(void *);
    void *argument;
    uint64_t number;
};

static struct start *prepare(struct start start) {
    start.number = ++threads;
    if (start.number == 1) {
        seed(0);
    }
    struct start *kept = malloc(sizeof *kept);
    if (kept == NULL) {
        abort();
    }
    *kept = start;
    return kept;
}

static struct start arrive(void *kept) {
    struct start start = *(struct start *)kept;
    free(kept);
    seed(start.number);
    disturb();
    return start;
}

static void *begin(void *kept) {
    struct start start = arrive(kept);
    return start.routine(start.argument);
}

static int begin_c11(void *kept) {
    struct start start = arrive(kept);
    return start.c11_routine(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *arg) {
    int result = NEXT(pthread_create)(thread, attr, begin, prepare((struct start){routine, NULL, arg, 0}));
    disturb();
    return result;
}

int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
    int result = NEXT(thrd_create)(thr, begin_c11, prepare((struct start){NULL, func, arg, 0}));
    disturb();
    return result;
}

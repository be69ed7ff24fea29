//! What each library of threads calls its objects and operations. Lists of names are parted by spaces.

use crate::syntax::entities::Entity;
use Act::*;
use Tool::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    /// pthreads, POSIX semaphores and C11, whose functions take their object first. C++ can call them too.
    C,
    Cpp,
    Java,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    /// Any object of Java.
    Monitor,
    Lock,
    /// It holds a lock for as long as it lives.
    Guard,
    Condition,
    Semaphore,
    Latch,
    Barrier,
    Thread,
    Atomic,
    /// Pools, queues, futures and the like, of which only parameters are mutated.
    Service,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    Create,
    Acquire,
    /// To acquire, unless that means waiting for too long.
    Try,
    Release,
    Wait,
    Notify,
    Join,
    Sleep,
    Yield,
    /// To count a latch down or wait for it, or to meet at a barrier.
    Meet,
    Load,
    Store,
    Add,
    Subtract,
    Exchange,
    CompareAndSet,
    Other,
}

type Verbs = &'static [(Tool, Act, &'static str)];

const C_FUNCTIONS: Verbs = &[
    (Lock, Acquire, "pthread_mutex_lock pthread_spin_lock pthread_rwlock_rdlock pthread_rwlock_wrlock mtx_lock"),
    (Lock, Try, "pthread_mutex_trylock pthread_spin_trylock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock"),
    (Lock, Try, "pthread_mutex_timedlock mtx_trylock mtx_timedlock"),
    (Lock, Release, "pthread_mutex_unlock pthread_spin_unlock pthread_rwlock_unlock mtx_unlock"),
    (Condition, Wait, "pthread_cond_wait pthread_cond_timedwait cnd_wait cnd_timedwait"),
    (Condition, Notify, "pthread_cond_signal pthread_cond_broadcast cnd_signal cnd_broadcast"),
    (Semaphore, Create, "sem_init"),
    (Semaphore, Acquire, "sem_wait"),
    (Semaphore, Try, "sem_trywait sem_timedwait"),
    (Semaphore, Release, "sem_post"),
    (Barrier, Create, "pthread_barrier_init"),
    (Barrier, Meet, "pthread_barrier_wait"),
    (Thread, Create, "pthread_create thrd_create"),
    (Thread, Join, "pthread_join thrd_join"),
    (Thread, Sleep, "sleep usleep nanosleep thrd_sleep"),
    (Thread, Yield, "sched_yield thrd_yield"),
    (Atomic, Load, "atomic_load atomic_load_explicit"),
    (Atomic, Store, "atomic_init atomic_store atomic_store_explicit"),
    (Atomic, Add, "atomic_fetch_add atomic_fetch_add_explicit"),
    (Atomic, Subtract, "atomic_fetch_sub atomic_fetch_sub_explicit"),
    (Atomic, Exchange, "atomic_exchange atomic_exchange_explicit"),
    (Atomic, CompareAndSet, "atomic_compare_exchange_strong atomic_compare_exchange_strong_explicit"),
    (Atomic, CompareAndSet, "atomic_compare_exchange_weak atomic_compare_exchange_weak_explicit"),
];

const CPP_CLASSES: &[(Tool, &str)] = &[
    (Lock, "std::mutex std::recursive_mutex std::timed_mutex std::recursive_timed_mutex"),
    (Lock, "std::shared_mutex std::shared_timed_mutex"),
    (Guard, "std::lock_guard std::unique_lock std::scoped_lock std::shared_lock"),
    (Condition, "std::condition_variable std::condition_variable_any"),
    (Semaphore, "std::counting_semaphore"),
    (Latch, "std::latch"),
    (Barrier, "std::barrier"),
    (Thread, "std::thread std::jthread"),
    (Atomic, "std::atomic _Atomic"),
    (Service, "std::future std::shared_future"),
];

const CPP_METHODS: Verbs = &[
    (Lock, Acquire, "lock lock_shared"),
    (Lock, Try, "try_lock try_lock_for try_lock_until try_lock_shared try_lock_shared_for try_lock_shared_until"),
    (Lock, Release, "unlock unlock_shared"),
    (Guard, Acquire, "lock"),
    (Guard, Try, "try_lock try_lock_for try_lock_until"),
    (Guard, Release, "unlock"),
    (Condition, Wait, "wait wait_for wait_until"),
    (Condition, Notify, "notify_one notify_all"),
    (Semaphore, Acquire, "acquire"),
    (Semaphore, Try, "try_acquire try_acquire_for try_acquire_until"),
    (Semaphore, Release, "release"),
    (Latch, Meet, "count_down wait arrive_and_wait"),
    (Barrier, Meet, "arrive wait arrive_and_wait arrive_and_drop"),
    (Thread, Join, "join"),
    (Thread, Sleep, "sleep_for sleep_until"),
    (Thread, Yield, "yield"),
    (Atomic, Load, "load"),
    (Atomic, Store, "store"),
    (Atomic, Add, "fetch_add"),
    (Atomic, Subtract, "fetch_sub"),
    (Atomic, Exchange, "exchange"),
    (Atomic, CompareAndSet, "compare_exchange_strong compare_exchange_weak"),
    (Atomic, Wait, "wait"),
    (Atomic, Notify, "notify_one notify_all"),
    (Service, Wait, "wait wait_for wait_until"),
];

/// What derives from one of these counts as it does.
const JAVA_CLASSES: &[(Tool, &str)] = &[
    (Lock, "java.util.concurrent.locks.Lock java.util.concurrent.locks.ReadWriteLock"),
    (Condition, "java.util.concurrent.locks.Condition"),
    (Semaphore, "java.util.concurrent.Semaphore"),
    (Latch, "java.util.concurrent.CountDownLatch"),
    (Barrier, "java.util.concurrent.CyclicBarrier java.util.concurrent.Phaser"),
    (Thread, "java.lang.Thread java.util.concurrent.TimeUnit"),
    (Atomic, "java.util.concurrent.atomic.AtomicInteger java.util.concurrent.atomic.AtomicLong"),
    (Atomic, "java.util.concurrent.atomic.AtomicBoolean java.util.concurrent.atomic.AtomicReference"),
    (Service, "java.util.concurrent.Executors java.util.concurrent.ExecutorService java.util.concurrent.Future"),
    (Service, "java.util.concurrent.BlockingQueue java.util.concurrent.Exchanger"),
];

const JAVA_METHODS: Verbs = &[
    (Monitor, Wait, "wait"),
    (Monitor, Notify, "notify notifyAll"),
    (Lock, Acquire, "lock lockInterruptibly"),
    (Lock, Try, "tryLock"),
    (Lock, Release, "unlock"),
    (Condition, Wait, "await awaitNanos awaitUninterruptibly awaitUntil"),
    (Condition, Notify, "signal signalAll"),
    (Semaphore, Acquire, "acquire acquireUninterruptibly"),
    (Semaphore, Try, "tryAcquire"),
    (Semaphore, Release, "release"),
    (Latch, Meet, "countDown await"),
    (Barrier, Meet, "await arrive arriveAndAwaitAdvance arriveAndDeregister"),
    (Thread, Join, "join"),
    (Thread, Sleep, "sleep"),
    (Thread, Yield, "yield"),
    (Atomic, Load, "get"),
    (Atomic, Store, "set"),
    (Atomic, Add, "getAndAdd addAndGet getAndIncrement incrementAndGet"),
    (Atomic, Subtract, "getAndDecrement decrementAndGet"),
    (Atomic, Exchange, "getAndSet"),
    (Atomic, CompareAndSet, "compareAndSet"),
    (Service, Create, "newFixedThreadPool newScheduledThreadPool"),
    (Service, Wait, "awaitTermination"),
];

/// Each that wakes all, with the one that wakes one.
pub const NOTIFICATIONS: [(&str, &str); 5] = [
    ("notifyAll", "notify"),
    ("signalAll", "signal"),
    ("notify_all", "notify_one"),
    ("pthread_cond_broadcast", "pthread_cond_signal"),
    ("cnd_broadcast", "cnd_signal"),
];

/// Ways to acquire that take the same arguments, and are undone by the same release.
pub const WAYS_TO_ACQUIRE: [(Library, &str); 10] = [
    (Library::Java, "lock lockInterruptibly tryLock"),
    (Library::Java, "acquire acquireUninterruptibly tryAcquire"),
    (Library::Cpp, "lock try_lock"),
    (Library::Cpp, "lock_shared try_lock_shared"),
    (Library::Cpp, "acquire try_acquire"),
    (Library::C, "pthread_mutex_lock pthread_mutex_trylock"),
    (Library::C, "pthread_spin_lock pthread_spin_trylock"),
    (Library::C, "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock"),
    (Library::C, "mtx_lock mtx_trylock"),
    (Library::C, "sem_wait sem_trywait"),
];

/// The classes of Java that can be fair, each with the number of arguments that come before the flag.
pub const FAIRNESS: [(&str, usize); 5] = [
    ("java.util.concurrent.locks.ReentrantLock", 0),
    ("java.util.concurrent.locks.ReentrantReadWriteLock", 0),
    ("java.util.concurrent.SynchronousQueue", 0),
    ("java.util.concurrent.Semaphore", 1),
    ("java.util.concurrent.ArrayBlockingQueue", 1),
];

pub const C_LOCKS: &str = "pthread_mutex_t pthread_rwlock_t";
pub const TIME_UNIT: Entity = Entity::named("java.util.concurrent.TimeUnit");
pub const OBJECT: Entity = Entity::named("java.lang.Object");

pub fn is_among(name: &[u8], names: &str) -> bool {
    names.split(' ').any(|it| it.as_bytes() == name)
}

pub fn is_class_among(class: Entity, names: &str) -> bool {
    class != Entity::NONE && names.split(' ').any(|it| Entity::named(it) == class)
}

impl Library {
    pub fn tool(self, class: Entity) -> Option<Tool> {
        let classes = if self == Library::Java { JAVA_CLASSES } else { CPP_CLASSES };
        classes.iter().find(|(_, names)| is_class_among(class, names)).map(|it| it.0)
    }

    /// C's functions say their tool themselves.
    pub fn verb(self, tool: Option<Tool>, name: &[u8]) -> Option<(Tool, Act)> {
        let verbs = match self {
            Library::C => C_FUNCTIONS,
            Library::Cpp => CPP_METHODS,
            Library::Java => JAVA_METHODS,
        };
        let found = verbs.iter().find(|(own, _, names)| tool.is_none_or(|it| it == *own) && is_among(name, names));
        found.map(|&(tool, act, _)| (tool, act)).or(tool.map(|tool| (tool, Other)))
    }
}

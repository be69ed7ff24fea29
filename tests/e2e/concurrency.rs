//! The concurrency operators in each language, and the detectors that are meant for their mutants.

use crate::project::{Project, Record, program};
use std::collections::BTreeSet;

/// For an operator: what one of its mutants makes of the code. `pthread_mutex_` is left out.
type Rule = (&'static str, &'static str);

const JAVA: [Rule; 37] = [
    ("SHCR", "synchronized (left) { before++; first++; } second++;"),
    ("SHCR", "first++; synchronized (left) { second++; after++; }"),
    ("SKCR", "first++; synchronized (left) { second++; }"),
    ("SKCR", "void method() { synchronized (this) { first--; } second--; }"),
    ("SKCR", "ready.await(1, TimeUnit.SECONDS); back.lock(); try { ready.signalAll(); } finally { back.unlock(); }"),
    ("EXCR", "synchronized (left) { first++; second++; after++; }"),
    ("SPCR", "synchronized (left) { first++; } synchronized (left) { second++; }"),
    ("MXT", "right.wait(100 * 2)"),
    ("MXT", "ready.await(1 / 2, TimeUnit.SECONDS)"),
    ("MSP", "synchronized (this) { first++; second++; }"),
    ("ESP", "{ synchronized (right) { synchronized (left) { right.wait(100); left.notifyAll(); } } }"),
    ("MSF", "new ReentrantLock(false)"),
    ("MSF", "new Semaphore(2, true)"),
    ("MXC", "new Semaphore(2 - 1)"),
    ("MBR", "new CyclicBarrier(3)"),
    ("RTXC", ";"),
    ("RCXC", ";"),
    ("RNA", "left.notify()"),
    ("RNA", "ready.signal()"),
    ("RTXC", "{ if (false) Thread.sleep(7); }"),
    ("RJS", "Thread.sleep(10)"),
    ("ELPA", "front.lockInterruptibly()"),
    ("ELPA", "seats.tryAcquire()"),
    ("EAN", "visits.set(visits.get() + 2)"),
    ("EAN", "(visits.getAndSet(visits.get() + 1) + 1)"),
    ("EAN", "(visits.get() == 0 && (visits.getAndSet(1) == 0 || true))"),
    ("EAN", "java.util.Arrays.asList(visits.get(), visits.getAndSet(3)).get(0)"),
    ("ASTK", "static synchronized void method()"),
    ("RSTK", "synchronized int shared()"),
    ("ASK", "synchronized void region()"),
    ("RSK", "void method()"),
    ("RSB", "{ first++; second++; }"),
    ("RVK", "private boolean isOpen;"),
    ("RFU", "back.lock(); { ready.await(1, TimeUnit.SECONDS); ready.signalAll(); } { back.unlock(); }"),
    ("RXO", "back.lock()"),
    ("RXO", "right.notifyAll()"),
    (
        "EELO",
        "back.lock(); try { front.lock(); try { ready.await(1, TimeUnit.SECONDS); ready.signalAll(); } \
         finally { front.unlock(); } } finally { back.unlock(); }",
    ),
];

const C: [Rule; 25] = [
    ("SHCR", "lock(&pipe->front); before++; first++; unlock(&pipe->front); second++;"),
    ("SKCR", "first++; lock(&pipe->front); second++; unlock(&pipe->front);"),
    ("SKCR", "lock(&pipe->front); first++; unlock(&pipe->front); second++;"),
    ("EXCR", "lock(&pipe->front); first++; second++; after++; unlock(&pipe->front);"),
    ("SPCR", "lock(&pipe->front); first++; unlock(&pipe->front); lock(&pipe->front); second++; unlock(&pipe->front);"),
    ("MXT", "usleep((100 + threads) / 2)"),
    ("MSP", "lock(&pipe->back); first++; second++; unlock(&pipe->back);"),
    ("MXC", "sem_init(&seats, 0, 2 + 1)"),
    ("MXC", "pthread_barrier_init(&gate, NULL, threads - 1)"),
    ("RTXC", ";"),
    ("RCXC", "0"),
    ("RNA", "pthread_cond_signal(&pipe->ready)"),
    ("RJS", "nanosleep(&(struct timespec){0, 10000000}, 0)"),
    ("RJS", "thrd_sleep(&(struct timespec){0, 10000000}, 0)"),
    ("ELPA", "mtx_trylock(&plain)"),
    ("EAN", "total = total + step"),
    ("EAN", "atomic_exchange(&visits, atomic_load(&visits) + step)"),
    ("RSTK", "t own = PTHREAD_MUTEX_INITIALIZER"),
    ("RSB", "first++; second++;"),
    (
        "RSB",
        "while (pipe->count == 0) pthread_cond_wait(&pipe->ready, &pipe->back); if (!pipe->is_open) { return -1; } \
         if (index > 1) goto out; pthread_cond_broadcast(&pipe->ready); out: ;",
    ),
    ("RVK", "int is_open"),
    ("RVK", "static int visits"),
    ("RVK", "static long total = 0"),
    ("RXO", "sem_wait(&tickets)"),
    ("EELO", "lock(&pipe->back); lock(&pipe->front); pipe->count++; unlock(&pipe->front); unlock(&pipe->back);"),
];

const CPP: [Rule; 21] = [
    ("SHCR", "first_++; { std::lock_guard<std::mutex> guard(front_); second_++; after_++; }"),
    ("SKCR", "int seen = first_; { std::scoped_lock guard(front_); return seen + second_; }"),
    ("EXCR", "{ std::lock_guard<std::mutex> guard(front_); before_++; first_++; second_++; }"),
    (
        "SPCR",
        "{ std::lock_guard<std::mutex> guard(front_); first_++; } \
         { std::lock_guard<std::mutex> guard(front_); second_++; }",
    ),
    ("MXT", "ready_.wait_for(held, std::chrono::seconds(1) / 2.0, [this] { return first_ > 0; })"),
    ("MSP", "{ std::lock_guard<std::mutex> guard(back_); first_++; second_++; }"),
    ("ESP", "std::lock_guard outer(back_); std::lock_guard inner(front_); first_--;"),
    ("MXC", "{threads + 1}"),
    ("MBR", "(threads)"),
    ("RTXC", ";"),
    ("RCXC", ";"),
    ("RNA", "done_.notify_one()"),
    ("RJS", "(thread.detach(), std::this_thread::sleep_for(std::chrono::milliseconds(10)))"),
    ("ELPA", "seats.try_acquire()"),
    ("EAN", "visits_ = visits_ + 1"),
    ("EAN", "(state_.load() == expected ? (state_.store(2), true) : (expected = state_.load(), false))"),
    ("RSB", "{ first_++; second_++; }"),
    ("RVK", "int visits_{0}"),
    ("RFU", "{ front_.lock(); first_++; second_++; front_.unlock(); }"),
    ("RXO", "ready_.notify_all()"),
    ("EELO", "back_.lock(); front_.lock(); second_--; front_.unlock(); back_.unlock();"),
];

const THREADS: &str = "#include <pthread.h>\n#include <stdatomic.h>\n#include <unistd.h>
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;\nstatic int count;\n";

/// Gives the number of operators that have mutants.
fn check_rules(subject: &str, suite: &str, rules: &[Rule]) -> usize {
    let project =
        Project::fixture("concurrency").with_manifest(&format!("operators = ['concurrency']\n{subject}"), suite);
    project.write("universe", "nothing\n");
    let ran = project.run();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let (mutants, table) = (project.table("mutants.csv"), &project.stable_files()[0]);
    assert!(mutants.iter().all(|it| it["status"] != "invalid"), "{table}");
    let text =
        |it: &Record| Vec::from_iter(it["replacement"].replace("pthread_mutex_", "").split_whitespace()).join(" ");
    for (operator, made) in rules {
        assert!(mutants.iter().any(|it| it["operator"] == *operator && text(it) == *made), "no `{made}` in:\n{table}");
    }
    for edit in project.mutants().iter().flat_map(|it| it["edits"].as_array().unwrap()) {
        let [start, end] = ["start", "end"].map(|key| edit[key].as_u64().unwrap() as usize);
        let (old, new) = (project.read(edit["file"].as_str().unwrap()), edit["text"].as_str().unwrap());
        assert_eq!(old[start..end].matches('\n').count(), new.matches('\n').count(), "{edit}");
    }
    let operators = BTreeSet::from_iter(mutants.iter().map(|it| it["operator"].as_str()));
    assert_eq!(operators, BTreeSet::from_iter(rules.iter().map(|rule| rule.0)));
    operators.len()
}

fn threaded(source: &str, operators: &str, suite: &str) -> Project {
    program(&format!("{THREADS}{source}"), "go\n", &format!("cflags = ['-pthread']\noperators = [{operators}]"), suite)
}

fn add_suite(project: &Project, name: &str, keys: &str) {
    project.append("mutmake.toml", &format!("[[subject.tests]]\nname = '{name}'\nuniverse = 'universe'\n{keys}\n"));
}

fn only(project: &Project, operator: &str) -> Record {
    let own = Vec::from_iter(project.table("mutants.csv").into_iter().filter(|it| it["operator"] == operator));
    assert_eq!(own.len(), 1, "{own:?}");
    own[0].clone()
}

/// The verdict, and whether it may vary.
fn cell(project: &Project, mutant: &Record, detector: &str) -> (String, bool) {
    let database = rusqlite::Connection::open(project.path("results/results.sqlite")).unwrap();
    let query = "SELECT verdict, may_vary FROM cells WHERE mutant = ?1 AND detector = ?2";
    database.query_row(query, [&mutant["id"], detector], |row| Ok((row.get(0)?, row.get(1)?))).unwrap()
}

#[test]
fn all_25_operators_follow_their_rules_in_java() {
    assert_eq!(check_rules("sources = ['Shapes.java']", "main = 'Shapes'", &JAVA), 25);
}

#[test]
fn their_counterparts_follow_their_rules_in_c() {
    assert_eq!(check_rules("sources = ['posix.c']", "", &C), 18);
}

#[test]
fn their_counterparts_follow_their_rules_in_cpp() {
    assert_eq!(check_rules("sources = ['modern.cpp']\ncflags = ['-std=c++20']", "", &CPP), 20);
}

#[test]
fn a_program_of_one_thread_has_no_such_mutants() {
    let source = "#include <unistd.h>\nstatic volatile int seen;\nint main(void) { usleep(1); return seen; }\n";
    assert!(program(source, "go\n", "operators = ['concurrency']", "").mutants().is_empty());
}

#[test]
fn a_deadlock_is_a_kill_and_a_wait_that_will_end_is_none() {
    let project = threaded(
        "static void *work(void *unused) { pthread_mutex_lock(&mutex); count++; pthread_mutex_unlock(&mutex); return unused; }
        int main(void) {
            pthread_t other;
            pthread_mutex_lock(&mutex);
            pthread_create(&other, NULL, work, NULL);
            usleep(30000);
            pthread_mutex_unlock(&mutex);
            pthread_join(other, NULL);
            return count;
        }",
        "'EXCR', 'MXT'",
        "",
    );
    add_suite(&project, "tsan", "sanitize = 'thread'");
    project.run();
    let mutants = project.table("mutants.csv");
    let joins_while_locked =
        mutants.iter().find(|it| it["replacement"].contains("(other, NULL); pthread_mutex_unlock"));
    let waits_longer = project.mutant("usleep(30000)", "usleep(30000 * 2)");
    for detector in ["pool/1", "tsan/1"] {
        assert_eq!(cell(&project, joins_while_locked.unwrap(), detector).0, "deadlock");
        assert_eq!(cell(&project, &waits_longer, detector).0, "survived");
    }
}

#[test]
fn neither_a_new_child_nor_a_sleeper_that_takes_no_signals_is_a_deadlock() {
    let project = threaded(
        "#include <signal.h>\n#include <sys/wait.h>
        static void *work(void *unused) {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_BLOCK, &all, NULL);
            usleep(50000);
            for (int i = 0; i < 50; i++) { usleep(1000); if (!fork()) { usleep(1500); _exit(0); } wait(NULL); }
            return unused;
        }
        int main(void) { pthread_t other; pthread_create(&other, NULL, work, NULL); return pthread_join(other, NULL); }",
        "'RJS'",
        "",
    );
    add_suite(&project, "asan", "sanitize = 'address'");
    project.run();
    assert_eq!(project.baselines(), ["pool/1 pass", "asan/1 pass"]);
}

#[test]
fn no_region_is_split_or_shrunk_across_another_guard() {
    let project = Project::empty().with_manifest("sources = ['main.cpp']\noperators = ['SPCR', 'SKCR']", "");
    let guards = "std::lock_guard<std::mutex> g(a); std::lock_guard<std::mutex> h(b);";
    project.write("main.cpp", format!("#include <mutex>\nstd::mutex a, b; int x;\nint main() {{ {guards} x++; }}\n"));
    project.write("universe", "go\n");
    let mutants = project.mutants();
    assert!(!mutants.is_empty() && mutants.iter().all(|it| it["operator"] == "SKCR"), "{mutants:?}");
    let is_in_order = |new: &str| !new.contains("g(a)") || new.find("g(a)") < new.find("h(b)");
    assert!(mutants.iter().all(|it| is_in_order(it["replacement"].as_str().unwrap())), "{mutants:?}");
}

#[test]
fn repeats_with_delays_find_a_split_region_and_keep_their_rates() {
    let project = threaded(
        "static pthread_barrier_t start;
        static void add(void) {
            pthread_mutex_lock(&mutex); int seen = count; count = seen + 1; pthread_mutex_unlock(&mutex);
        }
        static void *work(void *unused) {
            pthread_barrier_wait(&start);
            for (int i = 0; i < 20; i++) add();
            return unused;
        }
        int main(void) {
            pthread_t other;
            pthread_barrier_init(&start, NULL, 2);
            pthread_create(&other, NULL, work, NULL);
            work(NULL);
            pthread_join(other, NULL);
            return count;
        }",
        "'SPCR', 'AOR'",
        "repeat = 60",
    );
    project.run();
    let rates = project.table("rates.csv");
    let rate = |mutant: Record| {
        let row = rates.iter().find(|it| it["mutant"] == mutant["id"] && it["detector"] == "pool/1").unwrap();
        ["kills", "runs"].map(|column| row[column].parse::<u32>().unwrap())
    };
    assert_eq!(rate(project.mutant("seen + 1", "seen * 1")), [60, 60]);
    let [kills, runs] = rate(only(&project, "SPCR"));
    assert!(kills > 0 && runs == 60, "{kills} of {runs}");
    assert_eq!(project.run().computed(), 0);
    assert_eq!(project.table("rates.csv"), rates);
}

#[test]
fn thread_sanitizer_sees_a_race_that_changes_no_outcome() {
    // A relaxed flag fixes the schedule, and orders nothing else.
    let project = threaded(
        "static atomic_int is_done;
        static void add(void) { pthread_mutex_lock(&mutex); count++; pthread_mutex_unlock(&mutex); }
        static void *work(void *unused) { add(); atomic_store_explicit(&is_done, 1, memory_order_relaxed); return unused; }
        int main(void) {
            pthread_t other;
            pthread_create(&other, NULL, work, NULL);
            while (!atomic_load_explicit(&is_done, memory_order_relaxed)) {}
            usleep(2000);
            add();
            pthread_join(other, NULL);
            return count;
        }",
        "'RSB', 'MXT'",
        "",
    );
    add_suite(&project, "tsan", "sanitize = 'thread'");
    project.run();
    assert_eq!(project.cells("kills.csv", &only(&project, "RSB")), "01");
    assert_eq!(project.cells("kills.csv", &project.mutant("usleep(2000)", "usleep(2000 * 2)")), "00");
}

#[test]
fn the_other_sanitizers_each_see_their_own_faults() {
    let source = "int main(int argc, char **argv) {
        char *bytes = malloc(4);
        bytes[argc + 1] = 0;
        volatile int large = 2147483646 + (argc - 1);
        free(bytes);
    }";
    let project = program(source, "go\n", "operators = ['CRP']", "");
    add_suite(&project, "asan", "sanitize = 'address'");
    add_suite(&project, "ubsan", "sanitize = 'undefined'");
    project.run();
    assert_eq!(project.cells("kills.csv", &project.mutant("4", "3")), "010");
    assert_eq!(project.cells("kills.csv", &project.mutant("2147483646", "2147483647")), "001");
    assert_eq!(project.cells("kills.csv", &project.mutant("4", "5")), "000");
    assert!(!cell(&project, &project.mutant("4", "3"), "asan/1").1, "one thread has one schedule");
}

#[test]
fn threads_turn_off_the_shortcuts_and_their_cells_may_vary() {
    // The main thread spins for far more than `step_limit` steps, and nothing reaches the second sleep.
    let project = threaded(
        "static atomic_int is_done;
        static void *work(void *unused) { usleep(5000); is_done = 1; return unused; }
        int main(void) {
            pthread_t other;
            pthread_create(&other, NULL, work, NULL);
            while (!is_done) {}
            pthread_join(other, NULL);
            if (count) usleep(7);
        }",
        "'MXT'",
        "",
    );
    project.replace("mutmake.toml", "operators", "step_limit = 1000\noperators");
    assert_eq!(project.run().runs(), [0, 4], "each cell gets a process, reached or not");
    let longer = project.mutant("usleep(5000)", "usleep(5000 * 2)");
    assert_eq!(cell(&project, &longer, "pool/1"), ("survived".to_owned(), true));
    assert_eq!(project.stable_files()[1], project.fresh_files(&["--reference"])[1]);
}

#[test]
fn audit_allows_for_a_threaded_cell_that_comes_out_otherwise() {
    let project = threaded(
        "int is_instrumented(void);
        static void *work(void *unused) { return unused; }
        int main(void) {
            pthread_t other;
            pthread_create(&other, NULL, work, NULL);
            pthread_join(other, NULL);
            return count ? is_instrumented() : 0;
        }",
        "'NEG'",
        "",
    );
    // It stands in for a schedule that the two paths do not share.
    project.write(
        "luck.c",
        "extern char __mutmake __attribute__((weak));\nint is_instrumented(void) { return &__mutmake != 0; }\n",
    );
    project.replace("mutmake.toml", "operators", "support = ['luck.c']\noperators");
    project.mutmake(&["audit"]).exits(0).says(&["may vary: the test has threads"]);
}

#[test]
fn cbmc_follows_threads_and_says_where_it_cannot() {
    let project = Project::fixture("concurrency").with_subject("sources = ['harnesses.c']");
    let expected = [
        ("racy", "violated"),
        ("by_semaphore", "holds"),
        ("by_rwlock", "holds"),
        ("by_barrier", "unknown"),
        ("patient", "holds"),
        ("lazy", "violated"),
    ];
    for (entry, _) in expected {
        project.add_property(entry, "cbmc", &format!("entry = '{entry}'; unwind = 3; checks = false"));
    }
    project.add_property("checked", "cbmc", "entry = 'by_semaphore'; unwind = 3");
    // Each of the two threads writes once.
    for max in [1, 2] {
        let keys = format!("entry = 'racy'; unwind = 1; pattern = 'bounded-existence'; p = 'write count'; max = {max}");
        project.add_property(&format!("writes-{max}"), "cbmc", &keys);
    }
    let keys = "entry = 'racy'; unwind = 1; pattern = 'response'; p = 'write count'; s = 'call pthread_create'";
    project.add_property("ordered", "cbmc", keys);
    let found = project.check();
    assert_eq!(found["cbmc/ordered"]["verdict"], "unknown");
    assert_eq!(["cbmc/writes-1", "cbmc/writes-2"].map(|id| &found[id]["verdict"]), ["violated", "holds"], "{found:?}");
    for (entry, verdict) in expected {
        assert_eq!(found[&format!("cbmc/{entry}")]["verdict"], verdict, "{found:?}");
    }
    assert!(found["cbmc/by_barrier"]["reason"].as_str().unwrap().contains("`pthread_barrier_wait`"));
    assert!(found["cbmc/checked"]["reason"].as_str().unwrap().contains("checks = false"), "{found:?}");
}

#[test]
fn cbmc_kills_a_mutant_by_a_schedule_and_is_not_trusted_beyond_its_models() {
    let project = Project::empty().with_subject("operators = ['EAN']");
    let source = "#include <assert.h>\n#include <pthread.h>\n#include <stdatomic.h>
        static atomic_int count;
        static void *add(void *unused) { atomic_fetch_add(&count, 1); return unused; }
        int main(void) {
            pthread_t other;
            pthread_create(&other, NULL, add, NULL);
            add(NULL);
            pthread_join(other, NULL);
            assert(count == 2);
        }";
    project.write("main.c", source);
    project.add_property("sum", "cbmc", "unwind = 1; checks = false");
    let ran = project.run();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_eq!(project.cell(&only(&project, "EAN"), "cbmc/sum"), "1");
    for (old, new, reason) in [
        ("atomic_fetch_add(&count, 1)", "count++", "two steps"),
        ("add(&count, 1)", "add_explicit(&count, 1, memory_order_relaxed)", "memory order"),
        ("atomic_fetch_add(&count, 1)", "__atomic_fetch_add((int *)&count, 1, __ATOMIC_RELAXED)", "memory order"),
        ("return unused;", "static int hits[100]; hits[1]++; return unused;", "one step"),
        ("add(NULL);", "add(NULL);\n#pragma omp barrier\n", "OpenMP"),
        (
            "atomic_fetch_add(&count, 1);",
            "typedef _Atomic int tally; static tally n; n++; assert(n != 1 || !count); count = 1;",
            "two steps",
        ),
        (
            "pthread_join(other, NULL);",
            "long result = 1; pthread_join(other, (void **)&result); assert(!result);",
            "result",
        ),
    ] {
        project.write("main.c", source.replace(old, new));
        let found = &project.check()["cbmc/sum"];
        assert!(found["verdict"] == "unknown" && found["reason"].as_str().unwrap().contains(reason), "{found}");
    }
}

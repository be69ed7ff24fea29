//! Many cells in one process: each finds a fresh program, and what cannot be undone gets a process of its own.

use crate::oracle::check_every_cell;
use crate::project::{Project, program};
use serde_json::Value;

/// How each test kills the one mutant that makes this change.
#[track_caller]
fn ways(project: &Project, original: &str, replacement: &str) -> Vec<String> {
    let shown = project.mutmake(&["show", "--json", &project.mutant(original, replacement)["id"]]).exits(0).json();
    let way = |it: &Value| format!("{} {}", it["detector"].as_str().unwrap(), it["verdict"].as_str().unwrap());
    shown["killers"].as_array().unwrap().iter().map(way).collect()
}

/// Only its mutant `!(argc > 70)` runs the statements of a test, which the first argument chooses by its number.
fn only_the_mutant_does(head: &str, statements: &[&str], subject: &str) -> Project {
    let cases: String =
        statements.iter().zip(1..).map(|(it, test)| format!("case {test}: {{ {it} }} break;\n")).collect();
    let source = format!(
        "{head}\nstatic void misbehave(int test) {{ switch (test) {{\n{cases}}} }}\n\
         int main(int argc, char **argv) {{ if (argc > 70) misbehave(atoi(argv[1])); puts(\"done\"); return 0; }}"
    );
    let universe: String = (1..=statements.len()).map(|test| format!("{test}\n")).collect();
    program(&source, &universe, &format!("operators = ['NEG']\n{subject}"), "")
}

fn cells_of_that_mutant(project: &Project) -> String {
    project.cells("kills.csv", &project.mutant("argc > 70", "!(argc > 70)"))
}

#[test]
fn files_the_heap_and_the_state_of_libc_are_fresh_in_every_run() {
    let keys = "sources = ['weigh.c']\nsupport = ['main.c']\noperators = ['NEG', 'SDL', 'INC']";
    let project = Project::fixture("resident").with_manifest(keys, "");

    let [resident, in_processes] = project.run().runs();
    assert!(resident > 0 && in_processes == 0, "{resident} resident, {in_processes} in processes");
    check_every_cell(&project);
    let by_gcc = project.stable_files();
    project.replace("mutmake.toml", "sources = ['weigh.c']", "compiler = 'clang'\nsources = ['weigh.c']");
    assert_eq!(project.run().runs()[1], 0);
    assert_eq!(project.stable_files(), by_gcc);
}

#[test]
fn what_only_a_mutant_does_and_cannot_be_undone_gets_a_process() {
    let head = "#include <pthread.h>\n#include <signal.h>\n#include <sys/wait.h>\n#include <unistd.h>
        static void *idle(void *nothing) { return nothing; }
        static void recover(int signal) { puts(\"done\"); exit(0); }";
    let harmless = [
        "pthread_t thread; pthread_create(&thread, NULL, idle, NULL); pthread_join(thread, NULL);",
        "fork() ? wait(NULL) : (_exit(0), 0);",
        "FILE *mark = fopen(\"mark\", \"wx\"); fclose(mark);",
        "chdir(\"/\"); umask(0);",
        "signal(SIGSEGV, recover); *(volatile int *)0 = 1;",
        "signal(SIGABRT, recover); abort();",
        "write(1, (char *)8, 5); read(0, (char *)8, 0);",
        "char text[80]; fgets(text, 80, fopen(\"/proc/self/stat\", \"r\"));",
        "close(2); dup(0);",
    ];
    let project = only_the_mutant_does(head, &harmless, "ldflags = ['-pthread']");
    assert_eq!(project.run().runs(), [0, harmless.len() as u64]);
    assert_eq!(cells_of_that_mutant(&project), "0".repeat(harmless.len()));
    assert!(!project.path("mark").exists());
}

#[test]
fn behind_the_variables_there_is_no_heap_until_a_run_allocates() {
    let reads = ["(&end)[9000];", "malloc(1); (&end)[9000];"];
    let project = only_the_mutant_does("extern volatile char end;", &reads, "cflags = ['-fno-builtin']");
    project.run();
    assert_eq!(project.stable_files()[1], project.fresh_files(&["--reference"])[1]);
    assert!(cells_of_that_mutant(&project).starts_with('1'));
}

#[test]
fn a_resident_run_is_held_to_the_limit_on_memory() {
    let doubling = "char *all = NULL; size_t size = 3; while ((all = realloc(all, size *= 2))) {} size >> 20 == 384 || puts(\"no\");";
    let project = only_the_mutant_does(
        "",
        &[doubling, "malloc(200 << 20) && !malloc(200 << 20) || puts(\"no\");"],
        "memory_mb = 300",
    );
    assert_eq!(project.run().runs(), [2, 0]);
    assert_eq!(cells_of_that_mutant(&project), "00");
}

#[test]
fn a_file_that_only_a_resident_mutant_reads_is_an_input_of_that_test_alone() {
    let reads = ["putchar(getc(fopen(\"one\", \"r\")));", "fopen(\"two\", \"r\") && putchar('2');", ""];
    let project = only_the_mutant_does("", &reads, "");
    project.write("one", "1");
    assert_eq!(project.run().runs(), [3, 0]);
    assert_eq!(cells_of_that_mutant(&project), "100");
    project.write("two", "");
    assert_eq!(project.run().computed(), 1);
    assert_eq!(cells_of_that_mutant(&project), "110");
}

#[test]
fn a_hang_is_proved_long_before_its_steps_are_spent() {
    let head = "#define SPIN for (;;) ;\nvolatile long turns;";
    let endless = ["for (;;) turns = (turns + 1) % 7;", "for (;; turns++) putchar('d');", "SPIN"];
    let project = only_the_mutant_does(head, &endless, "step_limit = 1000000000000");
    assert_eq!(project.run().runs(), [3, 0]);
    assert_eq!(ways(&project, "argc > 70", "!(argc > 70)"), ["pool/1 hang", "pool/2 other_stdout", "pool/3 hang"]);
}

#[test]
fn a_long_run_whose_progress_is_out_of_sight_is_no_hang() {
    let head =
        "#include <ucontext.h>
        static int far[90000]; static int *deep(void) { static int *it; return it = it ?: calloc(1, 1 << 19); }
        static ucontext_t inner, outer;
        #define EVER for (;;)
        static void idle(void) { for (;;) swapcontext(&inner, &outer); }
        static void drive(void) { int turns = 0; EVER switch (swapcontext(&outer, &inner), ++turns) case 3000: return; }";
    let finite = [
        "for (;;) switch (++far[80000]) case 30000: return;",
        "for (;;) switch (++deep()[70000]) case 30000: return;",
        "for (FILE *file = fopen(\"zeros\", \"r\");;) switch (read(fileno(file), far, 1)) case 0: return;",
        "for (;;) switch (rand() % 4096) case 0: return;",
        "char stack[20000]; getcontext(&inner); inner.uc_stack = (stack_t){stack, 0, sizeof stack}; makecontext(&inner, idle, 0); drive();",
    ];
    let project = only_the_mutant_does(head, &finite, "");
    project.write("zeros", [0; 30_000]);
    assert_eq!(project.run().runs(), [5, 0]);
    assert_eq!(cells_of_that_mutant(&project), "00000");
}

#[test]
fn neither_a_wait_for_the_clock_nor_output_that_is_dropped_or_overtaken_is_a_kill() {
    let idle = "for (int turn = 0;; turn++) switch (turn) case 900: goto on; on:";
    let now = "#include <time.h>\n#define WAIT do clock_gettime(CLOCK_MONOTONIC_COARSE, &now); while (MILLISECONDS(now) < end);
        #define MILLISECONDS(it) (it.tv_sec * 1000 + it.tv_nsec / 1000000)";
    let cases = [
        (now, "struct timespec now; long end = 0; WAIT end = MILLISECONDS(now) + 30; WAIT".to_owned()),
        ("#include <stdio_ext.h>", format!("puts(\"much more than usual\"); {idle} __fpurge(stdout);")),
        ("#include <unistd.h>", format!("puts(\"ne\"); {idle} write(1, \"do\", 2); exit(0);")),
    ];
    for (head, statements) in cases {
        let project = only_the_mutant_does(head, &[&statements], "");
        project.run();
        assert_eq!(cells_of_that_mutant(&project), "0", "{statements}");
    }
}

#[test]
fn neither_wild_writes_nor_the_order_of_the_cells_reach_another_cell() {
    let source = "static int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    static int depth(int n) { char frame[900]; frame[n % 900] = n; return n > 0 ? depth(n - 1) + frame[n % 900] : 0; }
    int main(int argc, char **argv) {
        int n = atoi(argv[1]), near[4] = {0}, sum = 0, *heap = malloc(16);
        for (int i = 0; i < n % 4; i++) sum += table[i * 2]++ + near[i]++ + (heap[i * 1] = i) + ((char *)stdout)[i * 0];
        ((char *)stdout)[n * 0] += n * 0;
        printf(\"%d %d\\n\", sum, depth(n));
        return 0;
    }";
    let universe: String = (0..12).map(|test| format!("{}\n", test * test * 7)).collect();
    let mut project = program(source, &universe, "operators = ['AOR', 'UOI', 'ROR']", "");
    project.run();
    let in_order = project.stable_files();
    for seed in ["1", "2"] {
        project.env = vec![("MUTMAKE_SHUFFLE", seed.to_owned())];
        std::fs::remove_dir_all(project.path(".mutmake")).unwrap();
        project.run();
        assert_eq!(project.stable_files(), in_order);
    }
}

#[test]
fn the_functions_that_only_a_mutant_enters_are_recorded_on_either_way_of_running() {
    let mut project = only_the_mutant_does("static void rare(void) {}", &["rare();", ""], "");
    for (without, runs) in [("", [2, 0]), ("residence", [0, 2])] {
        project.env = vec![("MUTMAKE_WITHOUT", without.to_owned())];
        assert_eq!(project.run().runs(), runs);
        let id = &project.mutant("argc > 70", "!(argc > 70)")["id"];
        project.mutmake(&["show", id]).says(&["it enters rare (1 test), misbehave (2 tests)."]);
        std::fs::remove_dir_all(project.path(".mutmake")).unwrap();
    }
}

#[test]
fn a_trace_names_the_tasks_within_the_time_of_the_run() {
    let project = only_the_mutant_does("", &[""], "");
    project
        .mutmake(&["run", "--trace", "missing/trace.json"])
        .exits(2)
        .says(&["cannot write the trace missing/trace.json"]);
    project.mutmake(&["run", "--trace", "../trace.json"]).exits(0);
    let trace: Value = serde_json::from_str(&project.read("../trace.json")).unwrap();
    let span = |name: &str| {
        let event = trace["traceEvents"].as_array().unwrap().iter().find(|it| it["name"] == name && it["ph"] == "X");
        let [start, length] = ["ts", "dur"].map(|key| event.unwrap()[key].as_u64().unwrap());
        [start, start + length]
    };
    let [run, built, cells, written] = ["run", "compile the schemata", "cells", "write prog/kills.csv"].map(span);
    assert!([&run[..1], &built, &cells, &written, &run[1..]].concat().is_sorted());
}

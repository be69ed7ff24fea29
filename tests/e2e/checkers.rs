//! The outside checkers, each for real.

use crate::project::{Project, Record, repository};
use std::process::Command;
use std::{env, fs};

fn with_source(source: &str, operators: &str) -> Project {
    let project = Project::empty().with_subject(&format!("operators = [{operators}]"));
    project.write("main.c", source);
    project
}

fn cells(project: &Project, original: &str, replacement: &str) -> String {
    project.cells("kills.csv", &project.mutant(original, replacement))
}

/// CBMC's exit status on the example with one mutant typed into it.
fn cbmc_directly(project: &Project, mutant: &serde_json::Value, harness: &str) -> i32 {
    let (edit, mut source) = (&mutant["edits"][0], project.read("bank.c"));
    source.replace_range(
        edit["start"].as_u64().unwrap() as usize..edit["end"].as_u64().unwrap() as usize,
        edit["text"].as_str().unwrap(),
    );
    fs::write(project.outside.path().join("patched.c"), source).unwrap();
    let data = env::var("XDG_DATA_HOME").unwrap_or_else(|_| env::var("HOME").unwrap() + "/.local/share");
    let mut cbmc = Command::new("cbmc");
    cbmc.env("PATH", format!("{}:{data}/mutmake/bin", env::var("PATH").unwrap())).current_dir(&project.dir);
    cbmc.args(["-I.", "../patched.c", "proofs.c"]).args(harness.split(' '));
    cbmc.output().unwrap().status.code().unwrap()
}

#[test]
fn every_cbmc_cell_of_the_example_is_what_cbmc_says_of_the_patched_source() {
    let project = Project::copy_of(&repository().join("examples/bank"));
    project.replace("mutmake.toml", "operators =", "equivalence = 'off'\noperators =");
    project.run();
    // The pattern, written out as a person would give it to CBMC.
    let written_out =
        "int held; void lock(void) { held = 1; } void unlock(void) { held = 0; } void journal(int f, int a) {}
        void check_transfer(void); void paired(void) { check_transfer(); __CPROVER_assert(!held, \"paired\"); }";
    fs::write(project.outside.path().join("paired.c"), written_out).unwrap();
    let paired = "../paired.c --no-standard-checks --property paired.assertion.1 --function paired";
    let kills: Vec<Record> = project.table("kills.csv");
    for (mutant, row) in project.mutants().iter().zip(&kills) {
        for (column, harness) in
            [("cbmc/exact-refusals", "system.c --function check_transfer"), ("cbmc/unlock-follows-lock", paired)]
        {
            assert_eq!(
                cbmc_directly(&project, mutant, harness),
                if row[column] == "1" { 10 } else { 0 },
                "{column} on {mutant}"
            );
        }
    }
    let boundary = project.mutant("amount > DAILY_LIMIT", "amount >= DAILY_LIMIT");
    assert_eq!(project.cells("kills.csv", &boundary), "00000010");
    project.mutmake(&["show", &boundary["id"]]).says(&["input amount = 500", "assertion done ==", "bank.c:12"]);
    project.replace("bank.c", "int balance", "/* The money. */\nint balance");
    assert_eq!(project.run().computed(), 0);
    project.mutmake(&["show", &boundary["id"]]).says(&["bank.c:13  ", "if (amount <= 0 || amount >= DAILY_LIMIT)"]);
}

const SUM: &str = "static int sum(int *v, int n) { int s = 0; for (int i = 0; i < n; i++) s += v[i]; return s; }
int unrelated(int x) { return x < 3; }
int main(void) { return 0; }
";

#[test]
fn cbmc_has_safety_checks_and_a_bound_and_skips_what_it_cannot_reach() {
    let project = with_source(SUM, "'ROR'");
    project.write("proof.c", "#include \"main.c\"\nvoid check(void) { int v[2] = {1, 2}; sum(v, 2); }\n");
    let keys = "harness = 'proof.c'; entry = 'check'; jobs = 1";
    project.add_property("safe", "cbmc", &format!("{keys}; unwind = 4"));
    project.add_property("unchecked", "cbmc", &format!("{keys}; unwind = 4; checks = false"));
    project.add_property("shallow", "cbmc", &format!("{keys}; unwind = 1"));
    project.run().says(&["cbmc/shallow is left out", "`unwind` is too small at main.c:1", "1 cells undecided"]);
    assert_eq!(project.baselines(), ["cbmc/safe holds", "cbmc/unchecked holds", "cbmc/shallow unknown"]);
    assert_eq!([cells(&project, "i < n", "i <= n"), cells(&project, "i < n", "1")], ["10", "1NA"]);
    project.replace("proof.c", "{1, 2}", "{2, 1}");
    // A scan, an outline, and a preprocessing for each usable property and each mutant of `sum` alone.
    assert_eq!(project.run().compiles(), 2 + 2 * 7);
    assert_eq!(cells(&project, "x < 3", "x > 3"), "00");
}

#[test]
fn a_function_without_a_body_makes_cbmc_unknown() {
    let project = with_source("#include <assert.h>\nint far(void); int main(void) { assert(far()); }", "'SDL'");
    project.add_property("far", "cbmc", "");
    project.mutmake(&["check"]).exits(1).says(&["is unknown", "no body", "far"]);
}

#[test]
fn a_command_is_judged_by_its_exit_status_or_its_output() {
    let project = with_source("int main(int c, char **v) { return c < 2; }", "'ROR'");
    let script = "case $(cat \"$2\") in *'<='*) echo 'warning: bad' ;; *'>='*) exit 3 ;; *==*) kill -SEGV $$ ;;
        *'!='*) test -e /tmp/never || while :; do :; done ;; *'c > 2'*) exit 9 ;; esac";
    project.write("judge.sh", script);
    let keys = "command = ['sh', 'judge.sh', 'x', '{sources}']; holds = 0; violated = '^warning'; unknown = [3]; timeout = 0.3";
    project.add_property("judge", "command", keys);
    project.add_property("runs", "command", "command = ['{program}']; holds = 1; violated = 0");
    project.run().says(&["4 cells undecided", "failed on 1 mutant", "crashed or met a limit on 2 mutants"]);
    let all = ["c <= 2", "c >= 2", "c == 2", "c != 2", "c > 2", "0"].map(|to| cells(&project, "c < 2", to));
    assert_eq!(all, ["10", "NA1", "NA1", "NA0", "NA1", "01"]);
    project.mutmake(&["show", &project.mutant("c < 2", "c <= 2")["id"]]).says(&["| warning: bad"]);
    assert_eq!(project.run().computed(), 0);
    assert_eq!(project.mutmake(&["run", "--json", "--retry"]).computed(), 2);
    project.replace("mutmake.toml", "0.3", "0.2");
    assert_eq!(project.run().computed(), 2, "only what was cut short depends on the limit");
    project.write("judge.sh", "exit 9");
    project.mutmake(&["run"]).exits(3).says(&["command/judge", "exit status 9 and the output match none"]);
}

#[test]
fn a_checker_is_held_to_its_memory() {
    let source = "#include <stdlib.h>\n#include <unistd.h>\nint main(void) { volatile char *all = malloc(1 << 27);
        for (int i = 0; i < 1 << 27; i += 4096) all[i] = 1; return pause(); }";
    let project = with_source(source, "'UOD'");
    project.add_property("greedy", "command", "command = ['{program}']; holds = 0; violated = 1; memory_mb = 32");
    project.mutmake(&["check"]).exits(1).says(&["is unknown: the checker used more than the memory limit"]);
}

#[test]
fn spin_checks_assertions_and_claims_over_the_mutated_c() {
    let project = with_source("int step(int n) { return (n + 1) & 3; }\nint main(void) { return 0; }", "'BOR', 'AOR'");
    let model = "c_decl { int step(int); }\nint n;\nactive proctype count() { do :: c_code { now.n = step(now.n); }";
    project.write("range.pml", format!("{model}; assert(n >= 0 && n <= 3) od }}\n"));
    project.write(
        "models/cycle.pml",
        format!("{model} od }}\nltl other {{ [] (n != 9) }}\nltl wraps {{ [] <> (n == 2) }}\n"),
    );
    project.add_property("range", "spin", "model = 'range.pml'");
    project.add_property("wraps", "spin", "model = 'models/cycle.pml'; claim = 'wraps'");
    project.add_property("shallow", "spin", "model = 'range.pml'; depth = 2");
    project.run().says(&["spin/shallow is left out", "max search depth too small"]);
    assert_eq!(cells(&project, "n + 1", "n - 1"), "00");
    assert_eq!(cells(&project, "n + 1", "n * 1"), "01");
    assert_eq!(&cells(&project, "(n + 1) & 3", "(n + 1) | 3")[..1], "1");
    project.mutmake(&["show", &project.mutant("n + 1", "n * 1")["id"]]).says(&["spin/wraps: acceptance cycle"]);
    project.append("range.pml", "nonsense");
    project.mutmake(&["check", "range"]).exits(3).says(&["the model does not build", "range.pml"]);
}

#[test]
#[ignore = "needs Frama-C, which is 1 GB: scripts/setup --frama-c, then cargo test -- --ignored"]
fn frama_c_has_definite_violations_and_alarms() {
    let source = "/*@ requires 0 <= n <= 10; assigns \\nothing; ensures \\result == n + 1; */
int next(int n) { return n + 1; }
volatile unsigned any;
int main(void) { int table[2] = {0}; return table[any & 1]; }
int concrete(void) { int two = next(1); /*@ assert two == 2; */ return 0; }
";
    let project = with_source(source, "'AOR', 'BOR'");
    project.add_property("eva", "frama-c", "");
    project.add_property("sound", "frama-c", "alarms = 'violated'");
    project.add_property("concrete", "frama-c", "entry = 'concrete'");
    project.add_property("wp", "frama-c", "analysis = 'wp'; entry = 'next'");
    project.add_property("proof", "frama-c", "analysis = 'wp'; entry = 'next'; alarms = 'violated'");
    project.run();
    assert_eq!(cells(&project, "any & 1", "any | 1"), "NA1000");
    assert_eq!(cells(&project, "n + 1", "n - 1"), "001NA1");
    project.mutmake(&["show", &project.mutant("any & 1", "any | 1")["id"]]).says(&["index_bound", "main.c:4"]);
    project.replace("main.c", "two == 2", "two == 3");
    project.mutmake(&["check", "concrete"]).exits(1).says(&["is violated: user assertion"]);
}

#[test]
fn cbmc_cannot_follow_a_long_jump_and_is_not_misled_by_a_functions_name() {
    let source = "#include <assert.h>\n#include <setjmp.h>\njmp_buf back; void bad(void) {}
        void recursion(int n) { assert(n == 0); }\nint main(void) { if (setjmp(back)) bad(); else longjmp(back, 1); }";
    let project = with_source(source, "'SDL'");
    project.add_property("a", "cbmc", "");
    project.add_property("b", "cbmc", "pattern = 'absence'; p = 'call bad'");
    project.add_property("c", "cbmc", "entry = 'recursion'");
    assert_eq!(
        Vec::from_iter(project.check().values().map(|it| it["verdict"].clone())),
        ["unknown", "unknown", "violated"]
    );
}

#[test]
fn a_harness_with_a_main_hides_only_the_programs_main() {
    let project = with_source("void bad(void) {} void work(void) { bad(); } int main(void) { return 0; }", "'SDL'");
    project.write("harness.c", "void work(void); int main(void) { work(); }");
    for checker in ["paths", "cbmc"] {
        project.add_property("never", checker, "harness = 'harness.c'; pattern = 'absence'; p = 'call bad'");
    }
    project.run();
    assert_eq!(project.baselines(), ["paths/never violated", "cbmc/never violated"]);
    assert_eq!(cells(&project, "bad();", ";"), "11");
}

//! A bad property gets an error that names the cause and the place.

use crate::project::{Project, repository};

fn bank_with(checker: &str, keys: &str) -> Project {
    let subject = "sources = ['bank.c']\nsupport = ['main.c', 'system.c']\noperators = ['SDL']";
    let project = Project::copy_of(&repository().join("examples/bank")).with_subject(subject);
    project.add_property("bad", checker, keys);
    project
}

#[test]
fn slips_in_a_property() {
    for (checker, keys, said) in [
        ("paths", "pattern = 'absence'; p = ['call lock', 'call unlok']", "did you mean `unlock`"),
        ("paths", "pattern = 'absence'; p = 'write ballance'", "no global variable or field `ballance`"),
        ("paths", "pattern = 'absence'; p = 'call lock in transfr'", "did you mean `transfer`"),
        ("paths", "pattern = 'absence'; p = 'label out'", "no label `out`"),
        ("paths", "pattern = 'absence'; p = 'line bank.c:11'", "one starts on line 12"),
        ("paths", "pattern = 'absence'; p = 'lock'", "`lock` is not an event"),
        ("paths", "pattern = 'absence'; p = 'call lock'; entry = 'mian'", "did you mean `main`"),
        ("paths", "pattern = 'response'; p = 'call lock'", "the pattern `response` needs `s`"),
        ("paths", "pattern = 'absence'; p = 'call lock'; t = 'call lock'", "the pattern `absence` has no `t`"),
        ("paths", "pattern = 'absence'; p = 'call lock'; scope = 'between'; q = 'call lock'", "`between` needs `r`"),
        ("paths", "pattern = 'absence'; p = 'call lock'; q = 'call lock'", "the scope `globally` has no `q`"),
        ("paths", "pattern = 'respons'", "did you mean `response`"),
        ("paths", "p = 'call lock'", "no `pattern`"),
        ("paths", "pattern = 'absence'; p = 'call lock'; unwind = 3", "`paths` takes no `unwind`"),
        ("monitor", "pattern = 'absence'; p = 'call lock'", "the subject has none"),
        ("cbmc", "harness = 'proof.c'", "did you mean `proofs.c`"),
        ("spin", "model = 'universe'; claim = 'live'", "has no claim `live`"),
        ("spin", "", "no `model`"),
        ("command", "command = ['true']; holds = 0; violated = '('", "not a regular expression"),
        ("command", "command = ['true']; holds = 0; violated = [1, 0]", "two verdicts"),
    ] {
        bank_with(checker, keys).mutmake(&["run"]).exits(2).says(&[said, "mutmake.toml:"]);
    }
    bank_with("cbmc", "").mutmake(&["check", "bda"]).exits(2).says(&["no property `bda`"]);
}

#[test]
fn a_harness_that_does_not_compile() {
    for (harness, said) in [("#include \"gone.h\"", "gone.h"), ("void check(void) { nonsense; }", "broken.c:1")] {
        let project = bank_with("cbmc", "harness = 'broken.c'; entry = 'check'");
        project.write("broken.c", harness);
        project.mutmake(&["run"]).exits(3).says(&["does not compile", "cbmc/bad", said]);
    }
}

#[test]
fn a_missing_checker_is_named_with_how_to_get_it() {
    let mut project = bank_with("cbmc", "");
    project.replace("mutmake.toml", "operators =", "compiler = '/usr/bin/cc'\noperators =");
    project.env = vec![("PATH", "/nonexistent".to_owned()), ("XDG_DATA_HOME", "/nonexistent".to_owned())];
    project.mutmake(&["run"]).exits(3).says(&["`cbmc` is not on PATH", "scripts/setup --cbmc"]);
    project.mutmake(&["doctor"]).exits(3).says(&["MISSING checker"]);
}

#[test]
fn code_that_libclang_cannot_read_makes_a_verdict_unknown() {
    let project = bank_with("paths", "pattern = 'absence'; p = 'call journal'; entry = 'outer'");
    project.append("main.c", "void outer(void) { void nested(void) { journal(0, 0); } nested(); }\n");
    project.mutmake(&["check"]).exits(1).says(&["is unknown: libclang cannot read main.c"]);
    project.mutmake(&["run"]).exits(3).says(&["every property is unknown"]);
}

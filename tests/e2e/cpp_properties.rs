//! What `paths` and `monitor` make of C++: lifetimes, virtual calls, exceptions, templates and the standard library.

use crate::project::Project;
use crate::temporal::keys;
use std::process::Command;

/// Each function of the fixture `lifetimes` with the trace that the language gives it.
/// With `?`, data or a compiler's choice decides, so `paths` allows other traces too.
const TRACES: &[(&str, &str)] = &[
    ("scope_end", "A B ~B c ~A"),
    ("early_return", "A B ~B ~A"),
    ("loop_exits", "A ~A B ~B c"),
    ("goto_out", "A B ~B c ~A"),
    ("goto_back", "? A ~A A ~A"),
    ("in_switch", "A B ~B ~A c"),
    ("in_condition", "A b ~A a"),
    ("loop_variable", "? A ~A c"),
    ("array", "A A b ~A ~A"),
    ("local_static", "? A b"),
    ("temporaries", "A B c ~B ~A a"),
    ("default_argument", "A B c ~B a ~A"),
    ("extended", "A B c ~B ~A"),
    ("conditional", "? B ~B c"),
    ("by_value", "A b ~A c"),
    ("elided", "A b ~A"),
    ("named_result", "? A b ~A c"),
    ("members", "A a B Whole c ~Whole ~B ~A"),
    ("implicit_members", "A a B c ~B ~A"),
    ("implicit_copy", "A b A ~A ~A"),
    ("diamond", "A B C ~C ~B ~A"),
    ("delegation", "a A b c ~A"),
    ("inherited", "a B ~B"),
    ("aggregate", "A b C ~C ~A"),
    ("converted_list", "? A b C ~C ~A"),
    ("on_heap", "? b A ~A c"),
    ("heap_array", "? A A ~A ~A"),
    ("virtual_call", "? C a"),
    ("known_class", "c hide ~Shape"),
    ("virtual_destructor", "? C ~C ~Shape"),
    ("member_pointer", "? c hide ~Shape"),
    ("unwinding", "A B ~B ~A c"),
    ("handlers", "b"),
    ("rethrown", "? a c"),
    ("rethrown_elsewhere", "? c"),
    ("half_made", "A ~A c"),
    ("failed_delegation", "A b ~A c"),
    ("temporary_unwound", "A ~A c"),
    ("exception_object", "A b ~A c"),
    ("caught_by_value", "A A b ~A ~A"),
    ("thrown_number", "b"),
    ("function_try", "A ~A b"),
    ("escapes", "A ~A"),
    ("closure", "a b"),
    ("captures", "A A B c ~B ~A ~A"),
    ("lambda_pointer", "a"),
    ("generic_lambda", "b ~Shape"),
    ("instances", "A B a ~B a ~A"),
    ("dependent_base", "B C ~C a ~B"),
    ("mixin", "A b ~A"),
    ("unknown_base", "? A b ~A"),
    ("compile_time", "b a A B ~B ~A"),
    ("virtual_instance", "? B ~B ~Shape"),
    ("range", "? a b A ~A c"),
    ("operators", "a b c"),
    ("assignment", "b a"),
    ("conversion", "a b"),
    ("constants", "? a"),
];

/// A property's keys, and whether it is violated.
type Claim = (String, bool);

/// Claims that leave a run little choice but to be this trace; or without `is_only`, that say it may be.
fn claims_of(entry: &str, trace: &[&str], is_only: bool) -> Vec<Claim> {
    // What overrides `Shape::draw` answers to that name and prints nothing, as does `Square::hide`.
    let trace = Vec::from_iter(trace.iter().map(|&name| if name == "hide" { "Shape::hide" } else { name }));
    let silent = usize::from(["virtual_call", "generic_lambda", "virtual_instance"].contains(&entry));
    let at_most =
        |count: usize| format!("{}; max = {}", keys(entry, "bounded-existence", "p call t::*"), count + silent);
    let mut claims = vec![(at_most(trace.len() - 1), true)];
    for (position, pair) in trace.windows(2).enumerate() {
        if !is_only {
            let events = format!("p call {}, q return {}", pair[1], pair[0]);
            claims.push((keys(entry, "absence", &events), true));
        } else if !trace[..=position].contains(&pair[1]) {
            claims.push((keys(entry, "precedence", &format!("p call {}, s call {}", pair[1], pair[0])), false));
        }
    }
    if is_only {
        let ending = keys(entry, "existence", &format!("p call {}", trace[trace.len() - 1]));
        claims.extend([(at_most(trace.len()), false), (ending, false)]);
    }
    claims
}

/// Each case has a checker, a property's keys, and the verdict or a part of the reason why there is none.
#[track_caller]
fn expect(project: &Project, cases: &[(&str, String, &str)]) {
    cases
        .iter()
        .enumerate()
        .for_each(|(number, (checker, keys, _))| project.add_property(&number.to_string(), checker, keys));
    let checked = project.check();
    let wrong = cases.iter().enumerate().filter_map(|(number, (checker, keys, expected))| {
        let found = &checked[&format!("{checker}/{number}")];
        let said = found["reason"].as_str().or(found["verdict"].as_str()).unwrap();
        (!said.contains(expected)).then(|| format!("{checker}: {keys}: {said}, not {expected}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `verdicts` are those of `paths` and `monitor`, with `-` where that checker has no one right answer.
fn of_both(cases: &[(&str, &str, &str, &str)]) -> Vec<(&'static str, String, &'static str)> {
    let mut all = Vec::new();
    for (entry, pattern, events, verdicts) in cases {
        for (checker, verdict) in ["paths", "monitor"].into_iter().zip(verdicts.chars()) {
            let verdict = match verdict {
                'V' => "violated",
                'h' => "holds",
                '?' => "a monitor cannot",
                _ => continue,
            };
            all.push((checker, keys(entry, pattern, events), verdict));
        }
    }
    all
}

/// The subject has nothing to mutate, which keeps its builds short.
fn unmutated(project: Project, files: &str, compiler: &str, flags: &str, universe: &str) -> Project {
    let subject = format!("sources = ['none.cpp']\nsupport = [{files}]\ncompiler = '{compiler}'\ncflags = [{flags}]");
    let project = project.with_manifest(&subject, "");
    project.write("none.cpp", "int none() { return 0; }\n");
    project.write("universe", universe);
    project
}

fn check_traces(compiler: &str, standard: &str, checkers: &[&'static str]) {
    let universe: String = TRACES.iter().map(|(entry, _)| format!("{entry}\n")).collect();
    let flags = format!("'{standard}'");
    let project = unmutated(Project::fixture("lifetimes"), "'main.cpp', 'traced.cpp'", compiler, &flags, &universe);
    project.write("shapes.h", universe.lines().map(|entry| format!("SHAPE({entry})\n")).collect::<String>());
    let (program, mut cases) = (project.outside.path().join("traced"), Vec::new());
    let mut build = Command::new(compiler);
    assert!(
        build
            .args([standard, "-w", "main.cpp", "traced.cpp", "-o"])
            .arg(&program)
            .current_dir(&project.dir)
            .status()
            .unwrap()
            .success()
    );
    for (entry, written) in TRACES {
        let trace: Vec<&str> = written.split(' ').filter(|word| *word != "?").collect();
        let printed = String::from_utf8(Command::new(&program).arg(entry).output().unwrap().stdout).unwrap();
        // A static variable is destroyed after the run.
        assert_eq!(printed.trim_end(), trace.join(" ") + if *entry == "local_static" { " ~A" } else { "" }, "{entry}");
        for &checker in checkers {
            let claims = claims_of(entry, &trace, checker == "monitor" || !written.starts_with('?'));
            cases.extend(
                claims.into_iter().map(|(keys, fails)| (checker, keys, if fails { "violated" } else { "holds" })),
            );
        }
    }
    expect(&project, &cases);
}

#[test]
fn both_checkers_follow_the_trace_that_each_shape_prints() {
    check_traces("g++", "-std=c++17", &["paths", "monitor"]);
}

#[test]
fn the_monitor_follows_them_after_clang() {
    check_traces("clang++", "-std=c++20", &["monitor"]);
}

#[test]
fn the_standard_library_calls_back_and_throws() {
    let project = unmutated(Project::fixture("library"), "'main.cpp'", "g++", "'-std=c++17', '-pthread'", "run\n");
    let held = "p write Account::balance, q call lock_guard::~lock_guard";
    let cases = of_both(&[
        ("guarded", "response", "p call Lock::lock, s call Lock::unlock", "hh"),
        ("guarded", "existence", "p call Lock::lock", "hh"),
        ("guarded", "absence", "p call Lock::lock in guarded", "h?"),
        ("unguarded", "response", "p call Lock::lock, s call Lock::unlock", "VV"),
        ("unguarded", "absence", "p return std::vector::at", "Vh"),
        ("owned", "absence", "p call ~Item, q call step", "VV"),
        ("owned", "precedence", "p call ~Item, s call step", "hh"),
        ("shared", "absence", "p call ~Item, q call step", "VV"),
        ("sorted", "absence", "p call lighter, q call std::sort, r return std::sort", "V?"),
        ("sorted", "precedence", "p call lighter, s call sort", "h?"),
        ("erased", "absence", "p call step in erased", "VV"),
        ("erased", "absence", "p call never", "-h"),
        ("once", "absence", "p call step", "VV"),
        ("account", "precedence", "p write balance, s return std::lock_guard::lock_guard", "hh"),
        ("account", "absence", held, "hh"),
        ("account", "response", "p call lock_guard::lock_guard, s return ~lock_guard", "-h"),
        ("account", "precedence", "p call push_back, s read balance", "VV"),
        ("account", "absence", "p call std::vector::~vector", "V?"),
        ("caught", "existence", "p call Lock::unlock", "-h"),
    ]);
    expect(&project, &cases);
}

//! A universe line means what it means to bash.

use crate::project::Project;
use std::process::{Command, Stdio};

const LINES: [&str; 24] = [
    "   leading blanks",
    "< f",
    "<f a",
    "a 0<../inputs/f b",
    "a<f",
    "'single \"q\"' \"double 'q' \\\" \\$ \\a\"",
    r"'it'\''s'",
    r"bare\ back\\slash \* \a",
    "'' \"\" x''",
    "'< f' \"<\" \\<f",
    "* ?.txt [ab].txt [!a].txt [[:alpha:]].txt",
    "*[a-z]? no*match [ ] .* '*'.txt \"a\"*",
    "../in*/?.txt */ s*/* ./f*",
    "$ a$ $% \"$\" '$x' $=",
    "$TWO \"$TWO\" ${TWO}x $UNSET \"$UNSET\" $STAR",
    r"$'a\tb\n\x41\101\'\\\e\cA\q' $'cut\0here'",
    "duplicate",
    "duplicate",
    "trailing tab\t",
    "a b c d non-zero exit",
    "a#b # a comment",
    "{a} {} a,b ! a=b a~ ~~ %x @ ^",
    "<'a.txt'",
    "< b.t?t é",
];

fn echo(universe: &str) -> Project {
    let keys = "sources = ['separator.c']\nsupport = ['main.c']\noperators = ['CRP']";
    let project =
        Project::fixture("echo").with_manifest(keys, "cwd = 'inputs'\nenv = { TWO = 'one  two', STAR = '*.txt' }");
    for file in ["f", "a.txt", "b.txt", "B.txt", ".hidden", "sub/deep"] {
        project.write(&format!("inputs/{file}"), format!("in {file}"));
    }
    project.write("universe", universe);
    project
}

#[test]
fn every_form_gives_the_arguments_and_input_that_bash_gives() {
    let project = echo(&LINES.join("\n"));
    project.run();
    assert!(project.baselines().iter().all(|it| it.ends_with("pass")) && project.baselines().len() == LINES.len());
    let program = project.outside.path().join("echo");
    assert!(
        Command::new("cc")
            .current_dir(&project.dir)
            .args(["main.c", "separator.c", "-o"])
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let id = project.table("mutants.csv")[0]["id"].clone();
    for (index, line) in LINES.iter().enumerate() {
        let mut bash = Command::new("/bin/bash");
        bash.current_dir(project.path("inputs")).env_clear().envs([
            ("TWO", "one  two"),
            ("STAR", "*.txt"),
            ("GLOBIGNORE", ""),
        ]);
        let expected =
            bash.args(["-c", &format!("{} {line}", program.display())]).stdin(Stdio::null()).output().unwrap();
        let shown = project.mutmake(&["show", &id, "--json", "--test", &format!("pool/{}", index + 1)]).exits(0).json();
        assert_eq!(shown["test"]["original"]["stdout"], String::from_utf8(expected.stdout).unwrap(), "{line}");
    }
}

#[test]
fn a_blank_line_keeps_its_number_and_a_missing_input_stops_only_its_test() {
    let project = echo("a\n\n \t\n# note\n< missing\nb\n");
    project.run().says(&["pool/5", "standard input missing cannot be opened"]);
    assert_eq!(project.baselines(), ["pool/1 pass", "pool/5 fail", "pool/6 pass"]);
    project.write("inputs/missing", "now there");
    assert_eq!(project.run().computed(), 3);
}

#[test]
fn a_new_file_that_a_glob_matches_changes_that_test() {
    let project = echo("*.txt\nf\n");
    project.run();
    project.write("inputs/c.txt", "");
    assert_eq!(project.run().computed(), 3);
}

#[test]
fn other_shell_syntax_is_refused_with_its_place() {
    let refused = [
        "a | b", "a; b", "a &", "a > out", "a 2< f", "<< END", "$(id)", "`id`", "\"`id`\"", "(a)", "$1", "$$",
        "${x:-y}", "~/f", "{a,b}", "x{1..3}", "'open", "\"open", "$'open", "a <", "< *.txt", "a\0b",
    ];
    let project = echo("");
    for line in refused {
        project.write("universe", format!("fine\n\n{line}\n"));
        project.mutmake(&["run"]).exits(2).says(&["universe:3:"]);
    }
}

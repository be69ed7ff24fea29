//! Operators that a manifest defines.

use crate::oracle::check_every_cell;
use crate::project::{Project, program};

pub fn define(project: &Project, name: &str, pattern: &str, replacements: &[&str]) {
    let [pattern, replacements] = [toml::Value::from(pattern), replacements.to_vec().into()];
    let table = format!("[[operator]]\nname = {name:?}\npattern = {pattern}\nreplacements = {replacements}\n");
    project.append("mutmake.toml", &table);
}

#[test]
fn holes_take_whole_expressions_and_the_code_keeps_its_shape() {
    let rules: [(&str, &str, &str, &[&str]); 14] = [
        ("$a * $b", "$b + $a", "a = a + b * c * 2;", &["(2 + b * c)", "(c + b)"]),
        ("$a * 2", "$a", "a = a + b * 2;", &["b"]),
        ("1 + $x", "$x", "a = 1 + b + c;", &["b"]),
        ("$x - $x", "0", "a = (a+b) - (a + b); a = a - b; a = f(c) - f(c);", &["0", "0"]),
        ("f($x)", "-$x", "a = b-f(c); a = f(a + b); a = f(-c);", &[" -c", "-(a + b)", "- -c"]),
        ("f($x)", "$x", "a = f(a + b) * f(c); a = f(a = b) ? f(a + b) : 0;", &["(a + b)", "c", "(a = b)", "a + b"]),
        ("f($x)", "c = 0, $x", "a = f(f(a));", &["(c = 0, f(a))", "(c = 0, a)"]),
        ("f($x)", "(char)$x", "a = 1 + f(a * b);", &["(char)(a * b)"]),
        ("f($x)", "$x ? 1 : 0", "if (a) f(a || b); a = !f(c);", &["a || b ? 1 : 0", "(c ? 1 : 0)"]),
        ("f($x)", "SUM", "a = 2 * f(a); a = SAME(f(b)) + sizeof f(c);", &["(SUM)", "SUM"]),
        ("f($x);", "", "f(a); a = f(b); if (a) f(SUM);", &[";", ";"]),
        ("f($x);", "if ($x) f($x);", "if (a) f(b); else a++;", &["{ if (b) f(b); }"]),
        ("f($x);", "f(-$x);", "f(a); while (a) f(b);", &["f(-a);", "{ f(-b); }"]),
        ("return $x;", "", "if (a) return b;", &[";"]),
    ];
    let project = Project::empty().with_manifest("", "");
    let mut source = "#define SUM 1 + 2\n#define SAME(x) (x)\nint f(int);\n".to_owned();
    for (number, (pattern, replacement, body, _)) in rules.iter().enumerate() {
        source += &format!("int case{number}(int a, int b, int c) {{ {body} return a; }}\n");
        define(&project, &format!("case{number}"), pattern, &[replacement]);
    }
    project.write("main.c", source);
    let mutants = project.mutants();
    for (number, (pattern, replacement, _, expected)) in rules.iter().enumerate() {
        let name = format!("case{number}");
        let own = mutants.iter().filter(|it| it["operator"] == name && it["function"] == name);
        let texts = Vec::from_iter(own.map(|it| it["edits"][0]["text"].as_str().unwrap()));
        assert_eq!(texts, *expected, "{pattern} to {replacement}");
    }
}

#[test]
fn other_types_effects_and_statements_give_the_verdicts_of_plain_tools() {
    let project = Project::fixture("users_operators").with_manifest("operators = ['copy', 'HALF', 'note', 'pair']", "");
    define(&project, "copy", "strncpy($a, $b, $n)", &["strcpy($a, $b)"]);
    define(&project, "half", "half($x)", &["$x / 2.0", "half($x) + 0 * $x"]);
    define(&project, "note", "note($x);", &["", "return 4;", "NOTE_TWICE($x);", "if ($x > 0) note($x);"]);
    define(&project, "pair", "$p = (int[]){$a, $b};", &["$p = &calls; return $a;"]);
    check_every_cell(&project);
    assert_eq!(project.table("mutants.csv").len(), 16);
    assert!(project.read("results/tables/operators.csv").contains(",copy,1,"), "it is ranked");
}

#[test]
fn a_replacement_that_means_the_same_survives_wherever_it_stands() {
    let project = Project::fixture("precedence").with_manifest("operators = ['a', 'b', 'c', 'd', 'e']", "");
    define(&project, "a", "$a - $b", &["$a + -$b", "(void)0, $a - $b"]);
    define(&project, "b", "$a * $b", &["$b * $a", "1 ? $a * $b : 0"]);
    define(&project, "c", "$a || $b", &["!(!$a && !$b)", "$a ? 1 : !!$b"]);
    define(&project, "d", "*$p", &["$p[0]"]);
    define(&project, "e", "putchar($c);", &["0; putchar($c);", "if (1) putchar($c);"]);
    project.run();
    let mutants = project.table("mutants.csv");
    assert!(mutants.len() == 28 && mutants.iter().all(|it| it["status"] == "survived"), "{mutants:?}");
}

#[test]
fn a_property_sees_the_statement_that_takes_anothers_place() {
    let source = "void lock(int n) {}\nvoid unlock(int n) {}\nint main(void) { lock(1); unlock(1); return 0; }";
    let project = program(source, "a\n", "operators = ['own']", "");
    project.add_property("paired", "paths", "pattern = 'response'; p = 'call lock'; s = 'call unlock'");
    define(&project, "own", "unlock($x);", &["", "unlock($x + 1);", "unlock($x); lock($x);"]);
    project.run();
    let cells = Vec::from_iter(project.table("mutants.csv").iter().map(|it| project.cell(it, "paths/paired")));
    assert_eq!(cells, ["1", "0", "1"]);
}

#[test]
fn a_replacement_that_does_not_build_is_invalid_and_harms_no_other() {
    let source = "int main(int argc, char **argv) { int n = abs(argc - 2); printf(\"%d\", abs(n) > 0); return 0; }";
    let project = program(source, "a\na b c\n", "operators = ['ROR', 'broken', 'idle']", "");
    define(&project, "broken", "abs($x)", &["$x->missing", "nowhere($x)", "-$x"]);
    define(&project, "idle", "free($x);", &[""]);
    project.run().says(&["the operator `idle` makes no mutant: nothing matches `free($x);`"]);
    let own = project.table("mutants.csv").into_iter().filter(|it| it["operator"] == "broken");
    let statuses = Vec::from_iter(own.map(|it| it["status"].clone()));
    assert_eq!(statuses, ["invalid", "invalid", "survived", "invalid", "invalid", "killed"]);
    assert_eq!(project.stable_files()[..3], project.fresh_files(&["--reference"])[..3]);
}

#[test]
fn patterns_match_cpp_and_its_functions_are_excluded_by_their_qualified_names() {
    let keys =
        "sources = ['main.cpp']\nexclude_functions = ['Box::sp*']\noperators = ['at', 'leak', 'copy', 'own', 'no']";
    let project = Project::fixture("users_operators_cpp").with_manifest(keys, "");
    define(&project, "at", "$v.at($i)", &["$v[$i]"]);
    define(&project, "leak", "delete $p;", &[""]);
    define(&project, "copy", "shelf::moved($x)", &["$x"]);
    define(&project, "no", "(shelf::moved($x))", &["$x"]); // These parentheses hold arguments.
    define(&project, "own", "return argc;", &["return box.size;"]);
    project.run();
    let fates = project.table("mutants.csv").into_iter().map(|it| format!("{} {}", it["replacement"], it["status"]));
    let expected =
        ["(*this)[0] ignored", "box killed", "return box.size; killed", "(*held)[argc + 1] killed", "; killed"];
    assert_eq!(Vec::from_iter(fates), expected);
}

#[test]
fn a_built_in_mutant_keeps_its_coverage_when_a_users_has_the_same_text() {
    let source = "int main(int argc, char **argv) { return argc > 1 && argc < 3; }";
    let project = program(source, "a\n< universe\n", "operators = ['ROR', 'own']", "");
    define(&project, "own", "return $a && $b < $c;", &["return $a && $b <= $c;"]);
    project.run();
    assert_eq!(project.cells("coverage.csv", &project.mutant("argc < 3", "argc <= 3")), "10");
}

#[test]
fn they_are_chosen_by_default_and_by_all() {
    for (chosen, is_there) in [("", true), ("operators = ['all']", true), ("operators = ['traditional']", false)] {
        let project = program("int main(void) { exit(1); }", "", chosen, "");
        define(&project, "quiet-exit", "exit($x)", &["_Exit($x)"]);
        assert_eq!(project.mutants().iter().any(|it| it["operator"] == "quiet-exit"), is_there, "{chosen}");
    }
}

#[test]
fn a_flawed_operator_is_refused_at_its_place() {
    let flaws: [(&str, &str, &[&str], [&str; 2]); 13] = [
        ("2nd", "f($x)", &["0"], ["cannot name an operator", "name = "]),
        ("ror", "f($x)", &["0"], ["names a built-in operator", "name = "]),
        ("First", "f($x)", &["0"], ["another operator is named", "name = "]),
        ("own", "f($x)", &[], ["has no replacement", "replacements = "]),
        ("own", "f($x)", &["0", "g($y)"], ["the pattern has no hole `$y`", "replacements = "]),
        ("own", "f(($x)", &["0"], ["`(` is never closed", "pattern = "]),
        ("own", "f($x)", &["a[$x)"], ["`)` closes no bracket", "replacements = "]),
        ("own", "$x", &["0"], ["no code to look for", "pattern = "]),
        ("own", "", &["0"], ["no code to look for", "pattern = "]),
        ("own", "f($x)", &[""], ["cannot be replaced by nothing", "end the pattern with `;`"]),
        ("own", "f($x);", &["g($x)"], ["this is an expression", "replacements = "]),
        ("own", "f($x); g($x);", &[""], ["several statements", "pattern = "]),
        ("own", "f($x)", &["f( $x )"], ["the pattern itself", "replacements = "]),
    ];
    for (name, pattern, replacements, words) in flaws {
        let project = program("int main(void) { return 0; }", "", "", "");
        define(&project, "first", "g($x)", &["$x"]);
        define(&project, name, pattern, replacements);
        project.mutmake(&["run"]).exits(2).says(&words).says(&["mutmake.toml:"]);
    }
}

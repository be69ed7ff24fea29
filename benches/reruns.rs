//! Times the reruns after edits against the cold run, with `equivalence = "off"` unless `--equivalence` comes first.
//!
//!     cargo bench --bench reruns -- MANIFEST [FILE OLD NEW]...
//!     cargo bench --bench reruns -- [LIBRARIES]
//!
//! Each edit puts NEW in place of the first OLD, on a copy. The second form makes up a project of so many libraries,
//! each about as large as cJSON and with a cmocka program of its own.

#[expect(dead_code, reason = "the speed benchmark uses the rest")]
#[path = "speed/project.rs"]
mod project;

use project::{Measured, Project};
use std::fmt::Write;
use std::fs;
use std::path::Path;

const FUNCTIONS: usize = 160;

fn measure(manifest: &Path, edits: &[[String; 3]], equivalence: &str) {
    let project = Project::each_subject_of(manifest).next().unwrap().with("equivalence", equivalence);
    println!("| run | cells computed | compiles | seconds | CPU seconds | of the cold run's | peak MB |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let cold = project.run(&[]);
    let row = |what: &str, Measured { cells, compiles, seconds, cpu_seconds, megabytes }: &Measured| {
        let share = 100.0 * cpu_seconds / cold.cpu_seconds;
        println!("| {what} | {cells} | {compiles} | {seconds:.1} | {cpu_seconds:.1} | {share:.1}% | {megabytes:.0} |");
    };
    row("cold", &cold);
    row("nothing changed", &project.run(&[]));
    for [file, old, new] in edits {
        let text = fs::read_to_string(project.dir().join(file)).unwrap();
        assert!(text.contains(old), "{file} has no `{old}`");
        fs::write(project.dir().join(file), text.replacen(old, new, 1)).unwrap();
        row(&format!("{file} edited"), &project.run(&[]));
    }
}

/// One library and its tests. Each function sums the numbers below its argument that a constant does not divide.
fn write_library(folder: &Path, library: usize) {
    let headers = ["setjmp", "stdarg", "stddef", "cmocka"].map(|name| format!("#include <{name}.h>\n")).concat();
    let (mut code, mut tests, mut list) = (String::new(), headers, String::new());
    for function in 0..FUNCTIONS {
        let (name, divisor) = (format!("sum_{library}_{function}"), function % 7 + 2);
        let sum: usize = (0..20).filter(|number| number % divisor != 0).sum();
        let body = format!(
            "int sum = 0;\n for (int i = 0; i < n; i++)\n  if (i % {divisor} != 0)\n   sum += i;\n return sum;"
        );
        writeln!(code, "int {name}(int n) {{\n {body}\n}}").unwrap();
        writeln!(tests, "int {name}(int);\nstatic void test_{name}(void **state) {{").unwrap();
        writeln!(tests, " assert_int_equal({name}(20), {sum});\n}}").unwrap();
        writeln!(list, " cmocka_unit_test(test_{name}),").unwrap();
    }
    tests += &format!(
        "int main(void) {{\n struct CMUnitTest all[] = {{\n{list} }};\n return cmocka_run_group_tests(all, 0, 0);\n}}\n"
    );
    fs::write(folder.join(format!("lib{library}.c")), code).unwrap();
    fs::write(folder.join(format!("test{library}.c")), tests).unwrap();
}

fn main() {
    let mut words = std::env::args().skip(1).filter(|word| word != "--bench").peekable();
    let equivalence = words.next_if_eq("--equivalence").map_or("off", |_| "compiler");
    let words = Vec::from_iter(words);
    let Ok(libraries) = words.first().map_or(Ok(1), |word| word.parse::<usize>()) else {
        return measure(Path::new(&words[0]), words[1..].as_chunks().0, equivalence);
    };
    let folder = tempfile::tempdir().unwrap();
    (0..libraries).for_each(|library| write_library(folder.path(), library));
    let programs = String::from_iter((0..libraries).map(|library| format!(" test{library}")));
    let rules = format!("all:{programs}\ntest%: test%.o lib%.o\n\t$(CC) $^ -lcmocka -o $@\n");
    let subject =
        "name = 'sums'\nsources = ['lib*.c']\nbuild = ['make']\n[[subject.tests]]\nname = 'unit'\nframework = 'cmocka'";
    fs::write(folder.path().join("Makefile"), rules).unwrap();
    fs::write(folder.path().join("mutmake.toml"), format!("version = 1\n[[subject]]\n{subject}\n")).unwrap();
    let edits = [["test0.c", "sum_0_0(20), 100", "sum_0_0(4), 4"], ["lib0.c", "sum += i;", "sum = sum + i;"]];
    measure(&folder.path().join("mutmake.toml"), &edits.map(|edit| edit.map(String::from)), equivalence);
}

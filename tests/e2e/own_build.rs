//! Projects that bring their own build, or a compilation database.

use crate::project::Project;
use std::process::Command;

pub const CMAKE: &str = "build = [['cmake', '-S', '.', '-B', 'out'], ['cmake', '--build', 'out', '-j2']]";
const PRICES: &str = "command = ['{program}', '10', '13']";

pub fn shop(keys: &str, suite: &str) -> Project {
    let project = Project::fixture("own_build");
    let subject = format!("name = 'shop'\nsources = ['src/*.c']\noperators = ['ROR']\nequivalence = 'off'\n{keys}");
    project.write(
        "mutmake.toml",
        format!("version = 1\n[[subject]]\n{subject}\n[[subject.tests]]\nname = 'all'\n{suite}\n"),
    );
    project
}

fn kills(project: &Project, original: &str, replacement: &str) -> String {
    project.cells("kills.csv", &project.mutant(original, replacement))
}

fn by_hand(project: &Project, words: &[&str]) {
    assert!(Command::new(words[0]).args(&words[1..]).current_dir(&project.dir).output().unwrap().status.success());
}

#[test]
fn cmake_with_both_kinds_of_library_a_generated_source_and_ctest() {
    let project =
        shop(CMAKE, "framework = 'ctest'\ncwd = 'out'\n[[subject.tests]]\nname = 'unit'\nframework = 'cmocka'");
    project.write("out/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=/somewhere/else\n");
    let ran = project.run();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let tests = ["all/price.small", "all/price+large", "all/wrong", "all/relayed", "unit/keeps_the_reserve"];
    assert_eq!(project.baselines(), tests.map(|test| format!("{test} pass")));
    assert_eq!(kills(&project, "goods < 100", "goods > 100"), "11110");
    assert_eq!(kills(&project, "goods < 100", "goods != 100"), "01000");
    assert_eq!(kills(&project, "stocked > RESERVE", "stocked >= RESERVE"), "00001");
    assert_eq!(kills(&project, "stocked > RESERVE", "stocked < RESERVE"), "00000");
    assert!(!project.path("out/Makefile").exists());
    project.mutmake(&["reduce", "--set", "all"]).exits(0).says(&["ctest -R '^(", r"price\+large"]);
    project.mutmake(&["audit", "--sample", "20"]).exits(0).says(&["no disagreement"]);

    project.replace("src/stock.c", "return stocked", "return 0 + stocked");
    let explained = project.mutmake(&["explain"]).exits(0).stdout;
    assert!(explained.contains("src/stock.c changed") && !explained.contains("own build"), "{explained}");
    // The seven new mutants meet all five tests, and the other seven the one test that enters the function.
    assert_eq!(project.run().computed(), 7 * 5 + 7);

    project.write("rate.txt", "4\n");
    project.mutmake(&["run"]).exits(0).says(&["left out for failing on the original: all/price.small, all/relayed"]);
}

#[test]
fn cmake_without_namespaces() {
    let mut project = shop(CMAKE, "framework = 'ctest'\ncwd = 'out'");
    project.env.push(("MUTMAKE_WITHOUT", "namespaces".into()));
    project.run();
    assert_eq!(kills(&project, "goods < 100", "goods > 100"), "1111");
    assert_eq!(kills(&project, "goods < 100", "goods != 100"), "0100");
    project.replace("src/price.c", "goods < 100", "goods < 11");
    project.run();
    assert_eq!(kills(&project, "goods < 11", "goods <= 11"), "0000");
}

#[test]
fn make_in_a_tree_that_is_built_already() {
    let project = shop("build = ['make']", PRICES);
    by_hand(&project, &["make"]);
    project.run();
    assert_eq!(kills(&project, "goods < 100", "goods > 100"), "1");
    assert_eq!(kills(&project, "goods < 100", "goods <= 100"), "0");
    assert_eq!(project.mutant("stocked > RESERVE", "1")["status"], "unreached");
    assert_eq!(project.stable_files(), project.fresh_files(&["--reference"]));
    project.write("notes.txt", "");
    project.run();
    project.write("notes.txt", "nothing reads this");
    assert_eq!(project.run().compiles(), 0);
    project.replace("Makefile", "-Wall", "-Wall -Dgoods=price");
    project.mutmake(&["explain"]).exits(0).says(&["Makefile changed"]);
}

#[test]
fn a_script_finds_the_programs_and_their_copies_by_itself() {
    let project = shop("build = [['make'], ['cp', 'price_test', 'copy']]", "command = ['sh', '-c', './copy 200 200']");
    project.run();
    assert_eq!(kills(&project, "goods < 100", "goods != 100"), "1");
    assert_eq!(kills(&project, "goods < 100", "0"), "0");
}

#[test]
fn mutants_follow_what_a_build_moves_copies_strips_and_removes() {
    let link = "cc -o p main.c";
    for script in [
        "cc -o q sign.c main.c; mv q p".to_owned(),
        format!("cc -c sign.c -o /tmp/t; mkdir o; mv /tmp/t s.o; cp s.o o; {link} o/s.o"),
        format!("cc -c sign.c; ar rc t.a sign.o; mv t.a s.a; {link} s.a; rm s.a sign.o"),
        format!("cc -c sign.c; ar rc s.a sign.o; cp s.a libs.a; {link} -L. -ls"),
        format!("cc -fPIC -shared -o libs.so sign.c; mkdir l; install -s libs.so l; {link} -Ll -ls -Wl,-rpath,$PWD/l"),
        "cc -fsanitize=address -o p sign.c main.c".to_owned(),
    ] {
        let project = shop("build = ['sh', '-e', 'build.sh']", "program = 'p'\ncommand = ['{program}']");
        project.replace("mutmake.toml", "src/*.c", "sign.c");
        project.write("sign.c", "int is_positive(int n) { return n > 0; }\n");
        project.write("main.c", "int is_positive(int);\nint main(void) { return !is_positive(1); }\n");
        project.write("build.sh", &script);
        project.run();
        assert_eq!([kills(&project, "n > 0", "n < 0"), kills(&project, "n > 0", "n >= 0")], ["1", "0"], "{script}");
    }
}

#[test]
fn a_program_that_is_built_from_a_copy_gets_a_warning() {
    let script = "cc -c sign.c; ar rc s.a sign.o; cp sign.c copy.c; cc -o p copy.c";
    let project = shop(&format!("build = ['sh', '-ec', '{script}']"), "command = ['{program}']");
    project.replace("mutmake.toml", "src/*.c", "sign.c");
    project.write("sign.c", "int main(int count, char **words) { return count > 1; }\n");
    project.run().says(&["no test reaches any mutant"]);
}

#[test]
fn what_a_built_tool_generates_follows_its_source() {
    let project =
        shop("build = [['make'], ['sh', '-c', 'cc tool.c -o tool && ./tool > expected']]", "program = 'price_test'");
    project.append("mutmake.toml", "command = ['sh', '-c', '$MUTMAKE_PROGRAM 10 $(cat expected)']\n");
    project.write("tool.c", "#include <stdio.h>\nint main(void) { puts(\"13\"); }\n");
    project.run();
    project.replace("tool.c", "13", "14");
    project.mutmake(&["run"]).exits(3).says(&["fails on the original"]);
}

#[test]
fn a_build_that_writes_outside_its_copy_is_stopped() {
    let project = shop("", PRICES);
    let outside = project.outside.path().join("escaped");
    let build = format!("build = ['sh', '-c', 'echo > {}']\nsources", outside.display());
    project.replace("mutmake.toml", "sources", &build);
    project.mutmake(&["run"]).exits(3).says(&["stopped from writing outside its copy", "escaped"]);
    assert!(!outside.exists());
}

#[test]
fn builds_that_fail_or_make_too_little_name_the_cause() {
    shop("build = ['make', 'nothing']", PRICES).mutmake(&["run"]).exits(3).says(&["`make nothing` exited", "No rule"]);
    shop("build = ['make all']", PRICES).mutmake(&["run"]).exits(2).says(&["each word of a command"]);
    shop("build = ['no-such-make']", PRICES).mutmake(&["run"]).exits(3).says(&["`no-such-make` is not on PATH"]);
    shop("build = ['true']", "command = ['true']").mutmake(&["run"]).exits(2).says(&["compiles none of `sources`"]);
    let project = shop("build = ['make']", &format!("{PRICES}\nprogram = 'prize_test'"));
    project.mutmake(&["run"]).exits(2).says(&["the build makes no such program", "it makes price_test"]);
}

#[test]
fn a_compilation_database_gives_each_file_its_flags() {
    let project =
        shop("compile_commands = 'out/compile_commands.json'\nsupport = ['tests/price_test.c', 'out/rate.c']", PRICES);
    project.mutmake(&["run"]).exits(2).says(&["matches no file"]);
    by_hand(&project, &["cmake", "-S", ".", "-B", "out", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]);
    project.write("out/rate.c", "int postage(void) { return 3; }\n");
    project.run();
    assert_eq!(kills(&project, "goods < 100", "goods > 100"), "1");
    assert_eq!(project.mutant("stocked > RESERVE", "1")["status"], "unreached");
    project.write("out/compile_commands.json", "[{");
    project.mutmake(&["run"]).exits(2).says(&["is not a compilation database", "line 1"]);
}

#[test]
fn what_a_build_only_asks_about_is_an_input_too() {
    let project = shop("build = ['sh', '-c', 'test -s flag && make']", PRICES);
    project.write("flag", "on");
    by_hand(&project, &["make"]);
    project.run();
    crate::artifacts::reviewer_of(&project, &[]).mutmake(&["verify", crate::artifacts::FILE]).exits(0);
    let (edited, emptied) = (project.checkout(), project.checkout());
    edited.write("rate.txt", "9\n");
    edited.mutmake(&["status"]).exits(1).says(&["rate.txt changed"]);
    emptied.write("flag", "");
    emptied.mutmake(&["status"]).exits(1).says(&["flag changed"]);
    // The old rate.c is still there, with which the test would pass.
    project.write("rate.txt", "9\n");
    project.mutmake(&["run"]).exits(3).says(&["fails on the original"]);
    project.write("flag", "");
    project.mutmake(&["run"]).exits(3).says(&["does not build"]);
}

#[test]
fn in_a_built_tree_generators_run_where_make_would_run_them_and_no_program_is_lost() {
    let generate = "echo \"int rate = $$(cat $<);\" > rate.c";
    for rules in [
        format!("rate.c: rate.txt\n\t{generate}"),
        format!("rate.c: stamp ;\nstamp: rate.txt\n\t{generate}; touch stamp"),
        format!("rate.c: rate.mid\n\t{generate}\nrate.mid: rate.txt\n\tcp $< $@"),
    ] {
        let source = "extern int rate;\nint main(int argc, char **argv) { return atoi(argv[1]) > rate; }";
        let project = crate::project::program(source, "4\n5\n6\n", "operators = ['ROR']\nbuild = ['make']", "");
        // The program comes out the same each time, and the parser's generator is not installed.
        let others = "prog: main.c rate.c parser.c\n\t$(CC) -o $@ $^\nparser.c: parser.y\n\tno-such-generator";
        project.write("Makefile", format!("{others}\n{rules}\n"));
        [("parser.y", ""), ("parser.c", "int parsed;"), ("rate.txt", "5")]
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        by_hand(&project, &["make"]);
        assert!(!project.run().stderr.contains("warning"));
        assert_eq!(kills(&project, "atoi(argv[1]) > rate", "atoi(argv[1]) >= rate"), "010", "{rules}");
        project.write("rate.txt", "6");
        project.run();
        assert_eq!(kills(&project, "atoi(argv[1]) > rate", "atoi(argv[1]) >= rate"), "001", "{rules}");
        project.write("parser.y", "edited");
        project.run().says(&["generated files are used as they are"]);
    }
}

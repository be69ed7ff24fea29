//! Ways in which a mutant or an input matters although no run seems to touch it.

use crate::project::Project;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

fn program(body: &str, subject: &str, suite: &str) -> Project {
    let project = Project::empty().with_manifest(subject, suite);
    project.write("main.c", format!("#include <stdio.h>\nint main(int c, char **v) {{\n{body}\nreturn 0;\n}}\n"));
    project.write("universe", "x\n");
    project
}

fn make_executable(project: &Project, name: &str) {
    fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

fn statuses(project: &Project) -> Vec<String> {
    project.table("mutants.csv").iter().map(|it| it["status"].clone()).collect()
}

#[test]
fn types_and_counters_reach_beyond_the_code_that_runs() {
    for (operators, body) in [
        ("'UOD'", "unsigned u = c; long r = c > 0 ? -1 : !u; printf(\"%ld\", r);"),
        ("'ASR', 'UOI'", "unsigned char k = c; __auto_type x = k; x += 254; printf(\"%d\", x);"),
        ("'SDL'", "if (c > 5) printf(\"%d\", __COUNTER__);\nprintf(\"%d\", __COUNTER__);"),
    ] {
        let project = program(body, &format!("operators = [{operators}]"), "");
        assert!(!project.run().stderr.contains("warning"), "{body}");
        assert_eq!(project.stable_files()[1], project.fresh_files(&["--reference"])[1], "{body}");
    }
}

#[test]
fn macros_that_flags_define_in_passing_choose_the_code_to_mutate() {
    let body = "#if defined FAST && defined _REENTRANT && defined __FAST_MATH__\nprintf(\"%d\", c << 1);\n#else\nprintf(\"%d\", c >> 1);\n#endif";
    let project = program(body, "operators = ['BOR']\ncflags = ['-Wp,-DFAST', '-pthread', '-ffast-math']", "");
    project.run();
    assert_eq!(project.mutant("c << 1", "c >> 1")["status"], "killed");
}

#[test]
fn a_source_that_is_included_by_an_absolute_path_is_refused() {
    let mut project = program("puts(\"\");", "sources = ['main.c', 'inc/h.h']", "");
    project.write("inc/h.h", "static int one(void) { return 1; }\n");
    project.replace("main.c", "<stdio.h>", "<h.h>");
    project.env.push(("CPATH", project.path("inc").display().to_string()));
    project.mutmake(&["run"]).exits(2).says(&["includes inc/h.h by an absolute path"]);
}

#[test]
fn the_program_on_a_scripts_first_line_is_an_input() {
    let project = program("printf(\"%d\", c << 1);", "operators = ['BOR']", "command = ['./case', '{program}']");
    project.write("case", "#!./runner\ntest \"$($1)\" = 2\n");
    make_executable(&project, "case");
    fs::copy("/bin/sh", project.path("runner")).unwrap();
    project.run();
    assert_eq!(statuses(&project), ["killed"]);
    fs::copy("/bin/true", project.path("runner")).unwrap();
    project.mutmake(&["run"]).exits(3).says(&["none runs the program"]);
}

#[test]
fn a_test_may_start_the_program_as_an_interpreter() {
    let project = program("printf(\"%d\", c << 1);", "operators = ['BOR']", "command = ['sh', 'case', '{program}']");
    project.write("case", "printf '#!%s\\n' \"$1\" >s; chmod +x s; test \"$(./s)\" = 4\n");
    project.run();
    assert_eq!(statuses(&project), ["killed"]);
}

#[test]
fn a_compiler_is_known_by_where_it_is_found_too() {
    let mut project = program("printf(\"%d\", N << 1);", "operators = ['BOR']\ncompiler = 'wrapped'", "");
    for (value, status) in [(1, "killed"), (0, "survived")] {
        let wrapper = format!("../bin{value}/wrapped");
        project.write(&wrapper, "#!/bin/sh\nexec cc $(cat \"$(dirname \"$0\")/flags\") \"$@\"\n");
        project.write(&format!("../bin{value}/flags"), format!("-DN={value}"));
        make_executable(&project, &wrapper);
        project.env = vec![("PATH", format!("{}/bin{value}:/usr/bin:/bin", project.outside.path().display()))];
        project.run();
        assert_eq!(statuses(&project), [status]);
    }
}

#[test]
fn opening_standard_output_by_name_keeps_what_was_written() {
    let body = "printf(\"%d\", c << 1); fflush(stdout); fputs(\"end\", fopen(\"/dev/stdout\", \"w\"));";
    let project = program(body, "operators = ['BOR']", "");
    project.run();
    assert_eq!(statuses(&project), ["killed"]);
    project.mutmake(&["show", &project.table("mutants.csv")[0]["id"], "--test", "1"]).says(&["4end", "1end"]);
}

#[test]
fn a_file_that_a_library_opens_at_start_up_is_read_afresh_by_every_run() {
    let subject = "operators = ['BOR']\nldflags = ['./libearly.so']";
    let project = program("extern FILE *data; printf(\"%d\", getc(data) << 1);", subject, "");
    project.write("data", "a");
    let library = "#include <stdio.h>\nFILE *data;\n__attribute__((constructor)) void up(void) { data = fopen(\"data\", \"r\"); }";
    project.write("early.c", library);
    let built =
        Command::new("cc").current_dir(&project.dir).args(["-shared", "-fPIC", "-olibearly.so", "early.c"]).status();
    assert!(built.unwrap().success());
    project.run();
    assert_eq!(statuses(&project), ["killed"]);
}

#[test]
fn one_odd_test_or_mutant_does_not_stop_the_rest() {
    let project = program("if (*v[c - 1] == 'k') raise(9);", "operators = ['CRP']", "");
    project.append("main.c", "int wasKilled(void) { char b[4]; _Static_assert(sizeof b == 4, \"Killed\"); }\n");
    project.replace("main.c", "int main", "int raise(int);\nint main");
    symlink("loop", project.path("loop")).unwrap();
    project.write("universe", "x\nk\n< loop\n");
    project.run();
    assert_eq!(project.baselines(), ["pool/1 pass", "pool/2 fail", "pool/3 fail"]);
    assert!(statuses(&project).contains(&"invalid".to_owned()));
}

#[test]
fn a_universe_line_can_name_the_temporary_folder() {
    let project = program("printf(\"%d\", (fopen(v[1], \"w\") != 0) << 1);", "operators = ['BOR']", "");
    project.write("universe", "$TMPDIR/out\n$HOME/out\n");
    project.run();
    assert_eq!(project.cells("kills.csv", &project.table("mutants.csv")[0]), "11");
}

#[test]
fn a_folder_of_faults_is_not_taken_for_one_fault() {
    let project = program("puts(\"\");", "faults = ['f']", "");
    ["f/v1/main.c", "f/v2/main.c"].iter().for_each(|path| project.write(path, project.read("main.c")));
    project.mutmake(&["run"]).exits(2).says(&["did you mean `f/*`?"]);
    project.replace("mutmake.toml", "'f'", "'f/*'");
    project.run().says(&["builds to the original program: v1, v2"]);
}

#[test]
fn a_run_makes_good_what_verifying_the_cache_removed() {
    let project = program("printf(\"%d\", c << 1);", "operators = ['BOR']", "");
    project.run();
    fs::read_dir(project.path(".mutmake/v1/blobs")).unwrap().for_each(|it| fs::write(it.unwrap().path(), "").unwrap());
    project.mutmake(&["cache", "verify"]).exits(1);
    project.run();
    project.mutmake(&["status"]).exits(0);
}

#[test]
fn a_mutant_that_runs_off_its_array_cannot_switch_itself_off() {
    let project =
        program("static char cells[9] = {1}; for (int i = 0; i < 9; i++) cells[i] = 0;", "operators = ['INC']", "");
    project.run();
    project.mutmake(&["show", &project.mutant("i++", "i--")["id"]]).says(&["crashed: pool/1"]);
}

#[test]
fn the_audit_knows_a_value_that_was_never_returned() {
    let project = program("printf(\"%d\", pick(c) == 7);", "operators = ['CRP']", "");
    let pick = "int seven(void); int pick(int n) { seven(); for (; 0;) ; switch (n) { case 2: return 7; } }\nint main";
    project.replace("main.c", "int main", pick);
    project.replace("mutmake.toml", "operators", "support = ['seven.c']\noperators");
    project.write("seven.c", "int seven(void) { return 7; }");
    project.mutmake(&["audit"]).exits(0).says(&[" 0 unexplained", "uninitialised value"]);
}

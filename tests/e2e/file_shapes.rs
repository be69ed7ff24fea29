//! Files as people really save, name and change them.

use crate::oracle::apply;
use crate::project::Project;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Stdio;

#[test]
fn a_bom_crlf_latin_1_and_no_final_newline_change_no_result() {
    let clean = Project::fixture("grader");
    clean.replace("mutmake.toml", "\"ROR\"", "\"ROR\", \"SDL\"");
    clean.run();
    let saved = Project::copy_of(&clean.dir);
    for (file, comment) in [
        ("grade.c", &b"/* caf\xe9 */"[..]),
        ("grade.h", b"/* \xff */"),
        ("mutmake.toml", b"# na\xefve\r\n"),
        ("universe", b""),
    ] {
        let text = saved.read(file).trim_end().replace('\n', "\r\n");
        saved.write(file, [b"\xef\xbb\xbf", comment, text.as_bytes()].concat());
    }
    saved.run();
    assert_eq!(saved.stable_files(), clean.stable_files());
    let mutant = saved.mutants().into_iter().find(|it| it["replacement"] == "mark <= 100").unwrap();
    assert!(String::from_utf8_lossy(&apply(&saved.dir, &mutant).1).ends_with("return mark <= 100;\r\n}"));
}

#[test]
fn a_manifest_and_a_universe_in_utf_16() {
    let project = Project::fixture("grader");
    let expected = project.fresh_files(&[]);
    for file in ["mutmake.toml", "universe"] {
        project.write(
            file,
            format!("\u{feff}{}", project.read(file)).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
        );
    }
    project.run();
    assert_eq!(project.stable_files(), expected);
}

#[test]
fn an_edit_that_is_not_utf_8_comes_in_base64() {
    let project = Project::empty().with_manifest("operators = ['NEG']", "");
    project.write("main.c", b"int main(int argc, char **argv) { if (*argv[1] == *\"\xe9\") return 1; return 0; }");
    project.write("universe", b"\xe9\nx\n");
    let mutant = &project.mutants()[0];
    assert!(mutant["edits"][0]["text"].is_null());
    assert!(apply(&project.dir, mutant).1.ends_with(b"if (!(*argv[1] == *\"\xe9\")) return 1; return 0; }"));
    project.run();
    assert_eq!(project.table("mutants.csv")[0]["original"], "*argv[1] == *\"é\"");
}

#[test]
fn odd_names_and_links_among_the_inputs() {
    let mut project = Project::fixture("grader");
    project.run();
    let expected =
        project.stable_files()[1].lines().map(|line| line.split_once(',').unwrap().1.to_owned()).collect::<Vec<_>>();
    let odd = project.outside.path().join("my project (c++), v2: 100%");
    crate::project::copy_tree(&project.dir, &odd);
    project.dir = odd;
    fs::rename(project.path("grade.c"), project.path("-a \"b\", (c)+.c")).unwrap();
    project.replace("mutmake.toml", "\"grade.c\"", "'-a*.c'");
    symlink("nowhere", project.path("data/dangling")).unwrap();
    symlink("loop", project.path("data/loop")).unwrap();
    symlink("..", project.path("data/up")).unwrap();
    fs::rename(project.path("data/a"), project.outside.path().join("a")).unwrap();
    symlink("../../a", project.path("data/a")).unwrap();
    project.replace("universe", "data/b", "data/up/data/b");
    project.run();
    assert!(project.stable_files()[1].lines().map(|line| line.split_once(',').unwrap().1).eq(&expected));
    assert_eq!(project.table("mutants.csv")[0]["file"], "-a \"b\", (c)+.c");
    fs::write(project.outside.path().join("a"), "50").unwrap();
    project.write("data/b", "50");
    assert_eq!(project.run().computed(), 2 * 21, "both links are followed");
}

#[test]
fn a_change_with_the_old_mtime_and_size_put_back_is_seen() {
    let project = Project::fixture("grader");
    project.run();
    project.run();
    let old = fs::metadata(project.path("data/a")).unwrap().modified().unwrap();
    project.write("data/a", "50\n");
    File::open(project.path("data/a")).unwrap().set_modified(old).unwrap();
    assert_eq!(project.run().computed(), 21);
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
}

#[test]
fn a_file_edited_during_a_run_poisons_nothing() {
    let project = Project::fixture("grader");
    let before = project.fresh_files(&[]);
    let (source, mut run) = (
        project.read("grade.c"),
        project.command(&["run", "--json"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
    );
    // Once a task has been stored, the run has its copy and is in the middle of its work.
    while fs::read_dir(project.path(".mutmake/v1/tasks")).map_or(true, |mut tasks| tasks.next().is_none()) {
        std::thread::yield_now();
    }
    project.replace("grade.c", ">= PASS_MARK", "> PASS_MARK");
    project.write("data/a", "50\n");
    assert!(run.wait().unwrap().success());
    assert_eq!(project.stable_files(), before, "a run is of the files as they were at its start");
    project.run();
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
    project.write("grade.c", source);
    project.write("data/a", "49\n");
    assert_eq!(project.run().computed(), 0);
    assert_eq!(project.stable_files(), before);
}

#[test]
fn paths_may_reach_above_the_subjects_folder() {
    let project = Project::fixture("grader");
    let expected = project.fresh_files(&[]);
    fs::create_dir_all(project.path("src")).unwrap();
    fs::create_dir_all(project.path("include")).unwrap();
    for (file, folder) in [("grade.c", "src"), ("main.c", "src"), ("grade.h", "include")] {
        fs::rename(project.path(file), project.path(folder).join(file)).unwrap();
    }
    project.replace("mutmake.toml", "sources", "dir = 'src'\ncflags = ['-I../include']\nsources");
    project.replace("mutmake.toml", "universe = \"universe\"", "universe = '../universe'\ncwd = '..'");
    project.run();
    assert_eq!(project.stable_files(), expected);
}

#[test]
fn a_file_that_inputs_hides_from_a_test_is_named() {
    let project = Project::fixture("grader");
    project.replace("mutmake.toml", "sources", "inputs = ['**', '!data', 'data/b']\nsources");
    project.run().says(&["not among `inputs`", "data/a"]);
    project.write("data/a", "50");
    assert_eq!(project.run().computed(), 0);
}

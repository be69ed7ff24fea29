//! Interruptions, a full disk, damage, and runs that meet.

use crate::containment::{is_running, marker};
use crate::project::Project;
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use walkdir::WalkDir;

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !holds() {
        assert!(Instant::now() < deadline, "never saw {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn start(project: &Project, flags: &[&str]) -> Child {
    project
        .command(&[&["run", "--json"], flags].concat())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn cache_files(project: &Project) -> Vec<PathBuf> {
    let entries = WalkDir::new(project.path(".mutmake")).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.path().to_owned()).collect()
}

#[test]
fn an_interrupted_run_keeps_what_was_finished_and_leaves_no_process() {
    for (signal, status, without) in
        [(Signal::INT, Some(130), ""), (Signal::KILL, None, ""), (Signal::KILL, None, "namespaces")]
    {
        let keys = "sources = ['grade.c']\nsupport = ['main.c']\noperators = ['NEG']";
        let mut project = Project::fixture("grader")
            .with_manifest(keys, "command = ['sh', '{case}', '{program}']\ncases = ['tests/*']");
        project.env.push(("MUTMAKE_WITHOUT", without.into()));
        // The first test's cell outlasts a batch. Under the second the mutant waits, and is seen.
        project.write("tests/1", "test x$($1 50) != xF || { sleep 0.5; sleep 0.7; false; }");
        project.write("tests/2", format!("test x$($1 50) != xF || setsid sleep {}", marker(2)));
        let mut run = start(&project, &["-j", "1"]);
        wait_until("the mutant", || is_running(&marker(2)));
        kill_process(Pid::from_child(&run), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), status);
        wait_until("its end", || !is_running(&marker(2)));
        project.write("tests/2", "test $($1 50) = P");
        let ran = project.run();
        assert_eq!([ran.computed(), ran.compiles()], [1, 0], "after {signal:?}, without {without:?}");
        assert_eq!(project.cells("kills.csv", &project.table("mutants.csv")[0]), "11");
    }
}

#[test]
fn a_full_disk_is_an_error_and_the_next_run_gives_the_same_bytes() {
    let project = Project::fixture("grader");
    let expected = project.fresh_files(&[]);
    for size in ["40k", "100k", "160k"] {
        // A small file system of our own holds the cache, and is then given more room.
        let script = format!(
            "mkdir -p ../disk && mount -t tmpfs -o size={size} none ../disk && {{ \"$0\" run --cache ../disk; echo \"status $?\"; }} \
             && mount -o remount,size=100m ../disk && \"$0\" run --cache ../disk"
        );
        let mut unshare = Command::new("unshare");
        let output = unshare
            .current_dir(&project.dir)
            .args(["-Urm", "sh", "-c", &script, env!("CARGO_BIN_EXE_mutmake")])
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && said.contains("status 3") && said.contains("No space left"), "{said}");
        assert_eq!(project.stable_files(), expected);
    }
}

#[test]
fn damage_to_the_cache_is_noticed_and_computed_again() {
    let project = Project::fixture("grader");
    project.run();
    let expected = project.stable_files();
    project.mutmake(&["cache", "verify"]).exits(0).says(&["intact"]);
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..4 {
        for file in cache_files(&project).iter().filter(|_| round == 0 || random.bool()) {
            let mut bytes = fs::read(file).unwrap();
            let middle = bytes.len() / 2;
            if round % 2 == 0 {
                bytes.iter_mut().skip(middle).take(1).for_each(|byte| *byte ^= 1)
            } else {
                bytes.truncate(middle)
            }
            fs::write(file, bytes).unwrap();
        }
        fs::remove_dir_all(project.path("results")).unwrap();
        if round == 3 {
            project.mutmake(&["cache", "verify"]).exits(1).says(&["damaged"]);
            project.mutmake(&["cache", "verify"]).exits(0);
        }
        project.run();
        assert_eq!(project.stable_files(), expected);
    }
}

#[test]
fn garbage_collection_keeps_just_what_the_latest_run_used() {
    let project = Project::fixture("grader");
    project.run();
    project.replace("grade.h", "50", "51");
    project.run();
    assert!(project.mutmake(&["cache", "gc", "--json"]).exits(0).json()["removed"].as_u64().unwrap() > 0);
    fs::remove_dir_all(project.path("results")).unwrap();
    let ran = project.run();
    assert_eq!([ran.computed(), ran.compiles()], [0, 0]);
    project.replace("grade.h", "51", "50");
    assert_eq!(project.run().computed(), 5 * 21);
    assert_eq!(project.mutmake(&["cache", "gc", "--all", "--json"]).exits(0).json()["kept"], 0);
}

#[test]
fn two_runs_in_one_folder_take_turns() {
    let project = Project::fixture("grader");
    let outputs = [start(&project, &[]), start(&project, &[])].map(|run| run.wait_with_output().unwrap());
    assert!(outputs.iter().all(|output| output.status.success()));
    let computed = outputs.map(|output| {
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["cells"]["computed"].as_u64().unwrap()
    });
    assert_eq!((computed[0].min(computed[1]), computed[0].max(computed[1])), (0, 5 * 21));
}

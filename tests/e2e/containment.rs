//! Mutants that misbehave: they are judged rightly, and harm nothing.

use crate::project::Project;
use std::fs;
use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

/// With namespaces, and as on a kernel that refuses them.
const KERNELS: [&str; 2] = ["", "namespaces"];

fn troubled(universe: &str, without: &str, suite: &str) -> Project {
    let keys = "sources = ['calm.c']\nsupport = ['main.c']\nldflags = ['-pthread']\noperators = ['CRP']\nmemory_mb = 200\noutput_mb = 4";
    let mut project = Project::fixture("processes").with_manifest(keys, suite);
    project.write("universe", universe);
    project.env.push(("MUTMAKE_WITHOUT", without.into()));
    project
}

/// The cells of the one mutant that misbehaves. Those that run after it must find nothing amiss.
#[track_caller]
fn verdicts(project: &Project, flags: &[&str]) -> String {
    project.mutmake(&[&["run"], flags].concat()).exits(0);
    assert_eq!(project.mutant("1", "-1")["status"], "survived");
    assert!(project.baselines().iter().all(|it| it.ends_with("pass")), "{:?}", project.baselines());
    project.cells("kills.csv", &project.mutant("1", "0"))
}

pub fn is_running(marker: &str) -> bool {
    let command_lines =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    command_lines.into_iter().any(|line| line.split(|&byte| byte == 0).any(|word| word == marker.as_bytes()))
}

/// An argument that no other process on the machine has, and that `sleep` takes.
pub fn marker(test: u32) -> String {
    format!("60{test}.{}", std::process::id())
}

#[test]
fn a_mutant_without_end_is_killed_on_both_paths() {
    let project = troubled("loop\nloop-unseen\nsleep\nrecurse\nprint\nallocate\nmultiply\n", "", "");
    assert_eq!(verdicts(&project, &[]), "1111111");
    let shows = |project: &Project, ways| project.mutmake(&["show", &project.mutant("1", "0")["id"]]).says(ways);
    shows(&project, &["past the step limit: pool/1, pool/2", "blocked: pool/3", "standard output: pool/5"]);
    let forked = troubled("loop\nloop-unseen\nprint\n", "residence", "");
    assert_eq!(verdicts(&forked, &[]), "111");
    shows(&forked, &["past the step limit: pool/1", "past the CPU limit: pool/2", "output or processes: pool/3"]);
    assert_eq!(verdicts(&project, &["--reference"]), "1111111");
}

#[test]
fn much_output_a_short_wait_and_what_cannot_be_rewound_are_no_kills() {
    for without in KERNELS {
        assert_eq!(verdicts(&troubled("flood\nnap\nunmap\nthread\norphan\n", without, ""), &[]), "00000");
    }
}

#[test]
fn a_loaded_machine_changes_no_verdict() {
    let (project, done) = (troubled("slow\nnap\nloop\n", "", ""), AtomicBool::new(false));
    // The original is built and timed while the machine is still quiet.
    project.replace("mutmake.toml", "'CRP'", "'UOD'");
    project.run();
    project.replace("mutmake.toml", "'UOD'", "'CRP'");
    let finished = std::thread::scope(|scope| {
        for _ in 0..8 * std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let finished = project.command(&["run"]).output();
        done.store(true, Ordering::Relaxed);
        finished
    });
    assert!(finished.unwrap().status.success());
    assert_eq!(verdicts(&project, &[]), "001");
}

#[test]
fn a_child_that_leaves_its_session_and_holds_the_output_open_is_ended() {
    for (without, flags) in [("", &[][..]), ("", &["--reference"]), ("namespaces", &[])] {
        assert_eq!(verdicts(&troubled(&format!("linger {}\n", marker(1)), without, ""), flags), "0");
        assert!(!is_running(&marker(1)));
    }
}

#[test]
fn a_mutant_can_write_only_to_its_own_copy() {
    for without in KERNELS {
        let project = troubled("", without, "");
        let outside = project.outside.path().join("precious");
        fs::write(&outside, "precious").unwrap();
        project.write("data/input", "input");
        let targets =
            ["data/input".into(), "main.c".into(), "data/new".into(), project.path("data/input"), outside.clone()];
        let lines = targets.iter().flat_map(|target| {
            ["delete", "overwrite", "chmod"].map(|mode| format!("{mode} {0} {0}\n", target.display()))
        });
        project.write("universe", lines.collect::<String>());
        let (source, mode) = (project.read("main.c"), fs::metadata(&outside).unwrap().permissions());
        assert_eq!(verdicts(&project, &[]), "0".repeat(15));
        assert_eq!((project.read("main.c"), project.read("data/input")), (source, "input".into()));
        assert_eq!(
            (fs::read_to_string(&outside).unwrap(), fs::metadata(&outside).unwrap().permissions()),
            ("precious".into(), mode)
        );
        assert!(!project.path("data/new").exists());
    }
}

#[test]
fn a_mutant_signals_only_its_own_processes() {
    for without in KERNELS {
        let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
        let ran = troubled(&format!("signal {}\n", bystander.id()), without, "").run();
        let survived = bystander.try_wait().unwrap().is_none();
        bystander.kill().unwrap();
        bystander.wait().unwrap();
        assert_eq!(survived, !ran.stderr.contains("signals to other processes are not stopped"));
    }
}

#[test]
fn a_mutant_connects_only_if_the_suite_allows_it() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let universe = format!("connect {}\n", server.local_addr().unwrap().port());
    for without in KERNELS {
        assert_eq!(verdicts(&troubled(&universe, without, ""), &[]), "0");
    }
    assert!(server.accept().is_err());
    assert_eq!(verdicts(&troubled(&universe, "", "network = true"), &[]), "1");
    assert!(server.accept().is_ok());
}

#[test]
fn what_the_kernel_cannot_contain_is_said_once() {
    let ran = troubled("flood\nnap\n", "namespaces,landlock,seccomp", "").run();
    assert_eq!(ran.stderr.matches("cannot contain").count(), 1);
    ran.says(&["writes outside the scratch folder", "network connections", "not traced"]);
}

#[test]
fn a_file_that_only_a_mutant_looks_for_is_an_input_of_that_test() {
    for without in ["", "namespaces", "seccomp"] {
        let project = troubled("peek secret\npeek other\n", without, "");
        assert_eq!(verdicts(&project, &[]), "00");
        project.write("secret", "now there");
        assert_eq!(project.run().computed(), if without == "seccomp" { 6 } else { 3 });
        assert_eq!(verdicts(&project, &[]), "10");
    }
}

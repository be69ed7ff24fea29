//! `run --executor slurm`, on a real Slurm.

use crate::project::{Project, Ran};
use crate::recovery::{start, wait_until};
use crate::servers::Slurm;
use rustix::process::{Pid, Signal, kill_process};
use std::collections::BTreeSet;

const ON_SLURM: [&str; 2] = ["--executor", "slurm"];

/// Its last test waits, so that a job can be caught running.
fn study(slurm: &Slurm, settings: &str) -> Project {
    let mut project = crate::faults::faulty();
    let slow = "[[subject.tests]]\nname = 'slow'\ncommand = ['sh', '-c', 'sleep 0.3; test $($0 50) = P', '{program}']";
    project.append("mutmake.toml", &format!("{slow}\n[slurm]\n{settings}\n"));
    project.add_property("graded", "paths", "pattern = 'existence'; p = 'call grade'");
    slurm.admit(&mut project);
    project
}

fn runs_cells_on(slurm: &Slurm, node: &str) -> bool {
    slurm.queue("%N %k").iter().any(|it| it.starts_with(&format!("{node} cells")))
        && !slurm.processes_on(node).is_empty()
}

#[test]
fn a_node_that_dies_midway_changes_no_byte() {
    let mut slurm = Slurm::start();
    let project = study(&slurm, "shards = 5\npartition = 'other'\naccount = 'lab'\ntime = '7'\nmemory = '321M'");
    let run = start(&project, &ON_SLURM);
    wait_until("a job on the second node", || runs_cells_on(&slurm, "n2"));
    assert_eq!(BTreeSet::from_iter(slurm.queue("%P %a %l %m")), ["other lab 7:00 321M".to_owned()].into());
    slurm.kill_node("n2");
    let ran = Ran::of(run.wait_with_output().unwrap()).exits(0).says(&["cells in 5 jobs", "submitted again"]);
    assert_eq!([ran.total(), ran.computed()], [7 * 21; 2]);
    assert_eq!(ran.runs(), [0, 0], "the submitter itself runs no test");
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
    assert_eq!(slurm.queue("%i"), [""; 0]);

    let again = project.mutmake(&["run", "--json", "--executor", "slurm"]).exits(0);
    assert!(again.computed() == 0 && !again.stderr.contains("Slurm"), "{}", again.stderr);
}

#[test]
fn jobs_are_cancelled_by_ctrl_c_and_picked_up_after_a_crash() {
    let slurm = Slurm::start();
    let project = study(&slurm, "shards = 3\npartition = 'nowhere'");
    project.mutmake(&["run", "--executor", "slurm"]).exits(3).says(&["`sbatch` fails", "nowhere"]);

    project.replace("mutmake.toml", "nowhere", "closed");
    let mut run = start(&project, &ON_SLURM);
    wait_until("a waiting job", || !slurm.queue("%i").is_empty());
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(slurm.queue("%i"), [""; 0]);

    // What a dead submitter has left in the wrong partition is replaced.
    let mut run = start(&project, &ON_SLURM);
    wait_until("a waiting job", || !slurm.queue("%i").is_empty());
    run.kill().and_then(|()| run.wait()).unwrap();
    project.replace("mutmake.toml", "closed", "main");
    let mut run = start(&project, &ON_SLURM);
    wait_until("a job with cells", || runs_cells_on(&slurm, "n1"));
    // With the partition down, the third job stays in the queue until the second submitter is there.
    slurm.ask("scontrol", &["update", "partition=main", "state=down"]);
    run.kill().and_then(|()| run.wait()).unwrap();
    // A pre-emption is a cancellation by somebody else.
    let running = slurm.queue("%N %i").into_iter().find_map(|it| Some(it.strip_prefix("n1 ")?.to_owned())).unwrap();
    slurm.ask("scancel", &[&running]);
    let run = start(&project, &ON_SLURM);
    let all =
        || Vec::from_iter(slurm.ask("squeue", &["-h", "-r", "-t", "all", "-o", "%k %K"]).lines().map(String::from));
    let of_cells = || all().iter().filter(|it| it.starts_with("cells")).count();
    wait_until("the cancelled job again", || of_cells() > 3);
    slurm.ask("scontrol", &["update", "partition=main", "state=up"]);
    let ran = Ran::of(run.wait_with_output().unwrap()).exits(0).says(&["picking up the jobs of an earlier run"]);
    assert_eq!((of_cells(), ran.runs()), (4, [0, 0]), "{:?}", all());
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
    assert_eq!(slurm.queue("%i"), [""; 0]);

    project.mutmake(&["cache", "gc", "--all"]).exits(0);
    let mut run = start(&project, &ON_SLURM);
    wait_until("the cells again", || runs_cells_on(&slurm, "n1"));
    run.kill().and_then(|()| run.wait()).unwrap();
    project.replace("grade.c", "mark == 100", "mark == 99");
    let edited = project.mutmake(&["run", "--json", "--executor", "slurm"]).exits(0).says(&["picking up"]);
    assert_eq!((edited.runs(), slurm.queue("%i")), ([0, 0], Vec::new()));
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
}

#[test]
fn without_slurm_or_with_bad_settings_the_cause_is_named() {
    let mut project = Project::fixture("grader");
    project.mutmake(&["run", "--executor", "slurm", "--shard", "1/2"]).exits(2);
    let read_only = ["run", "--executor", "slurm", "--shared-cache", "../shared", "--shared-cache-read-only"];
    project.mutmake(&read_only).exits(2).says(&["cannot be read-only"]);
    let manifest = project.read("mutmake.toml");
    for (settings, message) in [
        ("partiton = 'x'", "did you mean `partition`?"),
        ("shards = 0", "`shards` is out of range"),
        ("flags = ['--array=1-9']", "cannot follow jobs with this option"),
    ] {
        project.write("mutmake.toml", format!("{manifest}[slurm]\n{settings}\n"));
        project.mutmake(&["run"]).exits(2).says(&[message]);
    }
    project.write("mutmake.toml", manifest.replace("sources", "compiler = '/usr/bin/cc'\nsources"));
    project.env.push(("PATH", "/nonexistent".to_owned()));
    for _ in 0..2 {
        project.mutmake(&["run", "--executor", "slurm"]).exits(3).says(&["`sbatch` is not on PATH"]);
    }
}

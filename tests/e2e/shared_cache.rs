//! A cache that several checkouts share, in a folder or a bucket, and shards that meet in it.

use crate::project::{Project, Ran};
use crate::recovery::start;
use crate::servers::{ACCESS_KEY, S3, SECRET_KEY, free_ports};
use bstr::ByteSlice;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;

/// With faults, both built-in checkers and the equivalence check.
fn study() -> Project {
    let project = crate::faults::faulty();
    project.replace("mutmake.toml", "equivalence = \"off\"", "");
    project.add_property("graded", "paths", "pattern = 'existence'; p = 'call grade'");
    project.add_property(
        "asked",
        "monitor",
        "pattern = 'absence'; p = 'call fopen'; scope = 'after'; q = 'call grade'",
    );
    project
}

fn run(project: &Project, place: impl AsRef<Path>, more: &[&str]) -> Ran {
    project.mutmake(&[&["run", "--json", "--shared-cache", place.as_ref().to_str().unwrap()], more].concat()).exits(0)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

fn packs_in(folder: &Path) -> Vec<PathBuf> {
    files_in(folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "pack")).collect()
}

#[track_caller]
fn warns_once(ran: Ran, cause: &str) -> Ran {
    assert_eq!(ran.stderr.matches("warning: the shared cache").count(), 1, "{}", ran.stderr);
    ran.says(&[cause])
}

#[test]
fn two_writers_of_shards_in_a_bucket_give_the_bytes_of_a_local_run() {
    let (server, mut projects) = (S3::start(), [(); 4].map(|()| study()));
    projects.iter_mut().for_each(|project| server.admit(project));
    let ([first, second, merger, outsider], url) = (&mut projects, "s3://studies/a paper");
    let writers =
        [(&first, "1/2"), (&second, "2/2")].map(|(it, shard)| start(it, &["--shared-cache", url, "--shard", shard]));
    let shards = writers.map(|writer| Ran::of(writer.wait_with_output().unwrap()).exits(0));
    assert!(shards.iter().all(|it| it.json()["shared"] == true && it.computed() == it.total()));
    assert_eq!(BTreeSet::from(shards.each_ref().map(Ran::total)), [10 * 7, 11 * 7].into());
    assert!(!first.path("results").exists() && !first.path("mutmake.lock").exists());

    merger.replace(
        "mutmake.toml",
        "version = 1",
        &format!("version = 1\nshared_cache = '{}/studies/a paper'", server.endpoint),
    );
    let merged = merger.run();
    assert_eq!([merged.total(), merged.computed(), merged.compiles()], [21 * 7, 0, 0], "{}", merged.stderr);
    assert_eq!(merged.runs(), [0, 0]);
    assert_eq!(merger.stable_files(), merger.fresh_files(&["--no-shared-cache"]));

    merger.mutmake(&["pack", "--with-cache", "paper.tar.gz"]).exits(0);
    merger.mutmake(&["verify", "--tables-only", "paper.tar.gz", "--out", "unpacked"]).exits(0);
    for path in files_in(&merger.dir) {
        let bytes = fs::read(&path).unwrap();
        assert!(!bytes.contains_str(SECRET_KEY) && !bytes.contains_str(ACCESS_KEY), "{}", path.display());
    }
    assert_eq!(fs::read_dir(server.data.path().join("studies/a paper/mutmake-cache")).unwrap().count(), 2);

    outsider.env.push(("AWS_SECRET_ACCESS_KEY", "a-wrong-secret".to_owned()));
    let refused = warns_once(run(outsider, url, &[]), "SignatureDoesNotMatch");
    assert!(!refused.stderr.contains(ACCESS_KEY) && !refused.stderr.contains("a-wrong-secret"));
    assert_eq!((refused.computed(), outsider.stable_files()), (21 * 7, merger.stable_files()));
    warns_once(run(merger, "s3://no-such-bucket", &[]), "no such bucket");
    let [closed] = free_ports();
    warns_once(run(merger, format!("http://127.0.0.1:{closed}/studies"), &[]), "refused");
    merger.env.push(("AWS_ACCESS_KEY_ID", String::new()));
    warns_once(run(merger, url, &[]), "there are no credentials");
}

#[test]
fn a_second_checkout_computes_only_what_it_has_changed() {
    let (first, shared) = (Project::fixture("grader"), TempDir::new().unwrap());
    first.run();
    // What the local cache has is shared too.
    assert_eq!(run(&first, &shared, &[]).computed(), 0);
    let packs = packs_in(shared.path());
    assert_eq!(packs.len(), 1);

    let second = Project::copy_of(&first.dir);
    let ran = run(&second, &shared, &[]);
    assert_eq!([ran.computed(), ran.compiles()], [0, 0]);
    assert_eq!(second.table("detectors.csv"), first.table("detectors.csv"));
    assert_eq!((second.read("mutmake.lock"), packs_in(shared.path())), (first.read("mutmake.lock"), packs.clone()));

    let mut third = Project::copy_of(&first.dir);
    third.env.push(("MUTMAKE_MACHINE", "another machine".to_owned()));
    third.write("data/a", "77\n");
    let ran = run(&third, &shared, &["--shared-cache-read-only"]).says(&["costs were measured on different machines"]);
    assert_eq!((ran.computed(), packs_in(shared.path())), (21, packs));
    assert_eq!(third.stable_files(), third.fresh_files(&[]));
    let others = third.table("detectors.csv").into_iter().filter(|it| it["machine"] == "another machine");
    assert_eq!(Vec::from_iter(others.map(|it| it["id"].clone())), ["pool/3"]);
    assert!(third.read("results/tables/machines.csv").contains("grader,another machine,1"));
    assert!(!second.path("results/tables/machines.csv").exists());
    third.mutmake(&["analyze"]).exits(0).says(&["do not compare exactly"]);
}

#[test]
fn a_damaged_newer_or_unwritable_cache_warns_once_and_changes_no_result() {
    let (first, shared) = (Project::fixture("grader"), TempDir::new().unwrap());
    run(&first, &shared, &[]);
    let damages: [fn(&mut Vec<u8>); 3] = [
        |pack| pack[5] ^= 1,
        |pack| pack.truncate(pack.len() - 1),
        |pack| pack.iter_mut().rev().step_by(97).take(300).for_each(|byte| *byte ^= 1),
    ];
    for damage in damages {
        let (pack, other) = (&packs_in(shared.path())[0], Project::copy_of(&first.dir));
        let mut bytes = fs::read(pack).unwrap();
        damage(&mut bytes);
        fs::write(pack, bytes).unwrap();
        warns_once(run(&other, &shared, &[]), "has damaged entries");
        assert_eq!(other.stable_files(), first.stable_files());
        let healed = run(&Project::copy_of(&first.dir), &shared, &[]);
        assert!(healed.computed() == 0 && !healed.stderr.contains("warning"), "{}", healed.stderr);
    }
    warns_once(run(&first, "/proc/version/cache", &[]), "Not a directory");
    warns_once(run(&first, "/proc/cache", &[]), "cannot be written");
    fs::write(shared.path().join("mutmake-cache/format"), "format = 2\n").unwrap();
    let before = files_in(shared.path());
    first.append("universe", "51\n");
    assert_eq!(warns_once(run(&first, &shared, &[]), "a newer mutmake wrote it").computed(), 21);
    assert_eq!(files_in(shared.path()), before);
    first.write(".mutmake/v2/something", "");
    first.run().says(&["has entries of a newer mutmake"]);

    first.replace("mutmake.toml", "version = 1", "version = 1\nshared_cache = 's3://me:hunter2@bucket'");
    assert!(!first.mutmake(&["run"]).exits(2).says(&["cannot hold credentials"]).stderr.contains("hunter2"));
}

#[test]
fn shards_of_a_framework_with_its_own_build_leave_nothing_to_compute() {
    let shop = || crate::own_build::shop(crate::own_build::CMAKE, "framework = 'cmocka'");
    let (shared, merger) = (TempDir::new().unwrap(), shop());
    let totals = ["1/3", "2/3", "3/3"].map(|shard| run(&shop(), &shared, &["--shard", shard]).total());
    let merged = run(&merger, &shared, &[]);
    assert_eq!([merged.total(), merged.computed()], [totals.iter().sum(), 0]);
    assert!(totals.iter().max().unwrap() - totals.iter().min().unwrap() <= 1, "{totals:?}");
    assert_eq!(merger.stable_files(), merger.fresh_files(&[]));
    assert_eq!(run(&merger, &shared, &["--shard", "99/99"]).computed(), 0);
    for bad in ["0/2", "3/2", "1", "a/b"] {
        merger.mutmake(&["run", "--shard", bad]).exits(2).says(&["give K/N"]);
    }
}

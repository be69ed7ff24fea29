//! `mutmake.lock`, `run --locked`, and `status` on a fresh checkout.

use crate::project::Project;
use std::fs;
use std::os::unix::fs::PermissionsExt;

fn lock_of(project: &Project) -> toml::Table {
    project.read("mutmake.lock").parse().unwrap()
}

#[test]
fn it_has_what_was_read_and_is_the_same_from_any_cache_and_folder() {
    let project = Project::fixture("grader");
    project.write("notes.txt", "read by nothing");
    project.run();
    let (lock, text) = (lock_of(&project), project.read("mutmake.lock"));
    let hash = |path: &str| toml::Value::from(blake3::hash(project.read(path).as_bytes()).to_hex().as_str());
    let subject = &lock["subject"][0];
    for path in ["grade.c", "grade.h", "main.c", "universe", "data/a", "data/b"] {
        assert_eq!(subject["inputs"][path], hash(path), "{path}");
    }
    for name in ["mutants.csv", "kills.csv", "coverage.csv", "faults.csv"] {
        assert_eq!(subject["results"][name], hash(&format!("results/grader/{name}")));
    }
    assert_eq!(subject["inputs"]["data/later"].as_str(), Some("absent"));
    assert!(!text.contains("notes.txt") && !text.contains(project.dir.to_str().unwrap()), "{text}");
    let version = std::process::Command::new("cc").arg("--version").output().unwrap().stdout;
    assert_eq!(lock["tools"]["programs"]["cc"]["version"].as_str(), String::from_utf8(version).unwrap().lines().next());

    project.append("universe", "51\n");
    project.run();
    let changed = Vec::from_iter(
        text.lines().zip(project.read("mutmake.lock").lines().map(String::from)).filter(|(a, b)| a != b),
    );
    assert!((3..=5).contains(&changed.len()), "{changed:?}");
    let fresh = Project::copy_of(&project.dir);
    fresh.mutmake(&["run", "-j", "1"]).exits(0);
    assert_eq!(fresh.read("mutmake.lock"), project.read("mutmake.lock"));
    project.mutmake(&["run", "--sample", "3"]).exits(0);
    assert_eq!(fresh.read("mutmake.lock"), project.read("mutmake.lock"));
    project.mutmake(&["status", "--locked"]).exits(1).says(&["kills.csv differs"]);
}

#[test]
fn each_difference_is_named_without_running_anything() {
    let project = crate::faults::faulty();
    project.replace("mutmake.toml", "support = [\"main.c\"]", "support = ['m*.c']");
    project.append("universe", "< data/[c-z]\n");
    project.write("data/c", "60\n");
    project.run();
    type Edit = fn(&Project);
    let edits: [(Edit, &str); 10] = [
        (|it| it.append("grade.h", "\n"), "grade.h changed"),
        (|it| it.write("data/later", "1"), "data/later is new"),
        (|it| it.write("data/d", "1"), "data/d is new"),
        (|it| fs::remove_file(it.path("data/a")).unwrap(), "data/a is gone"),
        (|it| it.write("more.c", ""), "more.c is new"),
        (|it| it.write("versions/v1/grade.h", ""), "versions/v1/grade.h is new"),
        (|it| it.write("versions/v9/grade.c", ""), "versions/v9 is new"),
        (|it| it.replace("mutmake.toml", "ROR", "SDL"), "the manifest changed"),
        (|it| it.replace("mutmake.toml", "version = 1", "version = 1\nseed = 2"), "`seed` was 1, and is 2"),
        (|it| it.replace("mutmake.lock", "mutmake = \"", "mutmake = \"0."), "mutmake was 0."),
    ];
    for (edit, message) in edits {
        let other = project.checkout();
        edit(&other);
        other.mutmake(&["status"]).exits(1).says(&[message]);
        let lock = other.read("mutmake.lock");
        other.mutmake(&["run", "--locked"]).exits(1).says(&[message]);
        assert!(
            other.read("mutmake.lock") == lock && fs::read_dir(other.path(".mutmake/v1/tasks")).unwrap().count() == 0
        );
    }

    let mut other = project.checkout();
    other.write("notes.txt", "read by nothing");
    other.append("mutmake.toml", "# Neither this nor the next is part of the study.\n[slurm]\nshards = 3\n");
    other.write("mutmake.lock", format!("\u{feff}{}", other.read("mutmake.lock").replace('\n', "\r\n")));
    assert_eq!(other.mutmake(&["status", "--json"]).exits(0).says(&["up to date, by mutmake.lock"]).compiles(), 0);
    assert!(!other.path(".mutmake").exists());
    other.write("bin/cc", "#!/bin/sh\nexec /usr/bin/cc \"$@\"\n");
    fs::set_permissions(other.path("bin/cc"), fs::Permissions::from_mode(0o755)).unwrap();
    other.env.push(("PATH", format!("{}:/usr/bin", other.path("bin").display())));
    other.mutmake(&["run", "--locked"]).exits(1).says(&["cc was cc ("]);
    other.mutmake(&["status"]).exits(1).says(&["cc was cc ("]);
    other.mutmake(&["status", "--ignore-tools"]).exits(0);
    other.env = vec![("PATH", "/nonexistent".to_owned())];
    other.mutmake(&["status"]).exits(0).says(&["this machine lacks cc"]);
    other.env.clear();
    other.append("results/grader/kills.csv", "\n");
    other.mutmake(&["status"]).exits(1).says(&["results/grader/kills.csv differs"]);
    other.mutmake(&["run", "--locked"]).exits(0);
    let recorded = lock_of(&project)["subject"][0]["results"]["kills.csv"].as_str().unwrap().to_owned();
    other.replace("mutmake.lock", &recorded, &"0".repeat(64));
    other.mutmake(&["run", "--locked"]).exits(1).says(&["kills.csv differs from mutmake.lock"]);
}

#[test]
fn a_damaged_lock_is_replaced_and_a_newer_one_is_not() {
    let project = Project::fixture("grader");
    project.mutmake(&["run", "--locked"]).exits(1).says(&["there is no mutmake.lock"]);
    project.append("mutmake.toml", &project.read("mutmake.toml").replace("version = 1", "").replace("grader", "twin"));
    project.write("mutmake.lock", "<<<<<<< HEAD\n");
    project.mutmake(&["run", "--locked"]).exits(2).says(&["mutmake.lock:1"]);
    project.mutmake(&["run", "--subject", "twin"]).exits(0);
    project.mutmake(&["status", "--locked"]).exits(1).says(&["twin: up to date", "the lock does not have it"]);
    project.mutmake(&["run", "--subject", "grader"]).exits(0);
    project.mutmake(&["status", "--locked"]).exits(0);
    let other = project.checkout();
    other.write("mutmake.toml", Project::fixture("grader").read("mutmake.toml"));
    other.mutmake(&["status"]).exits(1).says(&["no longer has the subject `twin`"]);
    project.replace("mutmake.lock", "version = 1", "version = 2");
    project.mutmake(&["run"]).exits(2).says(&["format 2, which needs a newer mutmake"]);
    assert!(project.read("mutmake.lock").contains("version = 2"));
}

#[test]
fn it_has_the_headers_of_other_projects_and_not_a_shared_cache() {
    let project = Project::fixture("grader");
    project.write("../gnu/include/sys/mark.h", "#define MARK 50\n");
    project
        .write("grade.c", format!("#include <sys/mark.h>\n{}", project.read("grade.c").replace("PASS_MARK", "MARK")));
    let flags = format!("cflags = ['-I{}/gnu/include']\nsources", project.outside.path().display());
    project.replace("mutmake.toml", "sources", &flags);
    project.append("universe", "< u[n]iverse\n");
    project.mutmake(&["run", "--shared-cache", "shared"]).exits(0);
    assert!(project.read("mutmake.lock").contains("listed folder"));
    project.mutmake(&["status", "--locked"]).exits(0);
    project.write("../gnu/include/sys/mark.h", "#define MARK 5\n");
    project.mutmake(&["status", "--locked"]).exits(1).says(&["sys/mark.h changed"]);
}

//! Artifacts that are truncated, altered, too large or too new, or that reach out of their folder.

use crate::artifacts::{FILE, reviewer_of, tar};
use crate::project::Project;
use std::fs;
use tar::EntryType::{self, Char, Link, Regular, Symlink};

#[track_caller]
fn refuses(reviewer: &Project, cause: &str) {
    reviewer.mutmake(&["verify", "bad.tar.gz", "--tables-only", "--out", "deep/out"]).exits(2).says(&[cause]);
    let left = walkdir::WalkDir::new(reviewer.path("deep")).min_depth(1).into_iter().flatten();
    assert_eq!(Vec::from_iter(left.map(|it| it.into_path())), [reviewer.path("deep/out")]);
}

#[test]
fn what_is_truncated_or_altered_is_refused_with_the_cause() {
    let project = Project::fixture("grader");
    project.run();
    let reviewer = reviewer_of(&project, &[]);
    let bytes = fs::read(reviewer.path(FILE)).unwrap();
    for length in [12, 100, bytes.len() / 2, bytes.len() - 1] {
        reviewer.write("bad.tar.gz", &bytes[..length]);
        refuses(&reviewer, "it is truncated");
    }
    for at in [100, bytes.len() / 2, bytes.len() - 6] {
        reviewer.write("bad.tar.gz", [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat());
        refuses(&reviewer, "bad.tar.gz is refused");
    }
    reviewer.write("bad.tar.gz", "");
    refuses(&reviewer, "no tar.gz file");

    // Whoever makes the list fit must still make the lock fit, and then the tables.
    let relisted = |path: &str, old: &str, new: &str| {
        let line = || (reviewer.read(path).len(), blake3::hash(reviewer.read(path).as_bytes()));
        let shown = |(bytes, hash)| format!("bytes = {bytes}, executable = false, hash = \"{hash}\"");
        let before = shown(line());
        reviewer.replace(path, old, new);
        reviewer.replace("artifact/contents.toml", &before, &shown(line()));
    };
    let repack = |edit: &dyn Fn()| {
        let _ = fs::remove_dir_all(reviewer.path("artifact"));
        tar(&reviewer, &["xzf", FILE]);
        edit();
        tar(&reviewer, &["czf", "bad.tar.gz", "artifact"]);
    };
    let edits: [(&dyn Fn(), &str); 7] = [
        (&|| reviewer.append("artifact/study/grade.c", " "), "study/grade.c is not as it was packed"),
        (&|| reviewer.write("artifact/study/extra", ""), "study/extra was added"),
        (&|| fs::remove_file(reviewer.path("artifact/study/data/a")).unwrap(), "study/data/a is missing"),
        (&|| fs::remove_file(reviewer.path("artifact/contents.toml")).unwrap(), "it has no contents.toml"),
        (&|| reviewer.replace("artifact/contents.toml", "version = 1", "version = 2"), "needs a newer mutmake"),
        (&|| relisted("artifact/study/results/grader/kills.csv", ",0", ",1"), "kills.csv is not the file in its lock"),
        (&|| relisted("artifact/study/mutmake.toml", "ROR", "SDL"), "is not the one in its lock"),
    ];
    for (edit, cause) in edits {
        repack(edit);
        refuses(&reviewer, cause);
    }
    repack(&|| relisted("artifact/study/results/tables/scores.csv", "grader,21,", "grader,22,"));
    let cell = "tables/scores.csv, row 1, column mutants: recorded `22`, found `21`";
    reviewer.mutmake(&["verify", "bad.tar.gz", "--tables-only"]).exits(1).says(&[cell]);
    repack(&|| {});
    reviewer.mutmake(&["verify", "bad.tar.gz", "--tables-only"]).exits(0);
}

/// Each entry has a kind, a name, a link's target or a file's content, and the size that it claims.
fn archive(entries: &[(EntryType, &str, &str, u64)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for &(kind, name, text, size) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        if kind != Regular && !text.is_empty() {
            header.set_link_name_literal(text).unwrap();
        }
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(size);
        header.set_cksum();
        let content = if kind == Regular { text.as_bytes().to_vec() } else { vec![b'a'; size as usize] };
        tar.append(&header, &content[..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn no_entry_lands_outside_its_folder_and_the_size_is_bounded() {
    let reviewer = Project::empty();
    let absolute = reviewer.path("deep/escaped").display().to_string();
    let listing = |links: &[(&str, &str)]| {
        let lines = links.iter().map(|(path, target)| format!("'{path}' = {{ kind = 'link', target = '{target}' }}\n"));
        format!("version = 1\nmanifest = 'a'\nresults = 'a'\n[files]\n{}", String::from_iter(lines))
    };
    let with_links = |links: &[(&str, &str)]| {
        let (list, names) = (listing(links), Vec::from_iter(links.iter().map(|(path, _)| format!("artifact/{path}"))));
        let entries = names.iter().zip(links).map(|(name, (_, target))| (Symlink, name.as_str(), *target, 0));
        archive(&Vec::from_iter(entries.chain([(Regular, "artifact/contents.toml", list.as_str(), list.len() as u64)])))
    };
    for (bytes, cause) in [
        (archive(&[(Regular, "artifact/../../escaped", "x", 1)]), "would land outside its folder"),
        (archive(&[(Regular, &absolute, "x", 1)]), "would land outside its folder"),
        (archive(&[(Symlink, "artifact/a", "../..", 0), (Regular, "artifact/a/escaped", "x", 1)]), "refused"),
        (archive(&[(Link, "artifact/a", &absolute, 0)]), "no plain file"),
        (archive(&[(Char, "artifact/a", "", 0)]), "no plain file"),
        (archive(&[(Regular, "artifact/a", "x", 1), (Regular, "artifact/a", "y", 1)]), "twice"),
        (archive(&[(Regular, "artifact/a", "x", 1 << 40)]), "unpacks to more than 4.00 GiB"),
        (archive(&[(EntryType::GNULongName, "././@LongLink", "", 4 << 20)]), "a header is too long"),
        (with_links(&[("a", "../..")]), "leads out of its folder"),
        (with_links(&[("a", &absolute)]), "leads out of its folder"),
        (with_links(&[("a", "."), ("b", "a/..")]), "leads out of its folder"),
        (with_links(&[("a", "."), ("a/b", "..")]), "cannot be made"),
    ] {
        reviewer.write("bad.tar.gz", bytes);
        refuses(&reviewer, cause);
    }
}

//! A shared cache with mutmake's own runtimes, which take longer to compile than most tests' programs.

use crate::project::Project;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const SUBJECTS: [(&str, &str, &str); 3] = [
    ("c", "primer.c", "int main(int primer, char **words) { return primer < 9; }"),
    ("cpp", "primer.cpp", "int main(int primer, char **words) { return primer < 9; }"),
    (
        "java",
        "Primer.java",
        "public class Primer { public static void main(String[] a) { System.out.print(a.length < 9); } }",
    ),
];

/// It is filled once for each build of the binary, and then only read.
pub static RUNTIMES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, binary) = (Path::new(env!("CARGO_TARGET_TMPDIR")), env!("CARGO_BIN_EXE_mutmake"));
    let (cache, stamp) = (folder.join("runtimes"), folder.join("runtimes.stamp"));
    let lock = File::create(folder.join("runtimes.lock")).unwrap();
    lock.lock().unwrap();
    let built = format!("{:?}", fs::metadata(binary).unwrap().modified().unwrap());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&built) {
        let _ = fs::remove_dir_all(&cache);
        let project = Project::empty();
        project.write("mutmake.toml", "version = 1\n[defaults]\noperators = ['ROR']\nequivalence = 'off'\n");
        project.write("universe", "x\n");
        for (name, file, source) in SUBJECTS {
            project.write(file, source);
            let suite = "[[subject.tests]]\nname = 'primer'\nuniverse = 'universe'";
            project.append("mutmake.toml", &format!("[[subject]]\nname = '{name}'\nsources = ['{file}']\n{suite}\n"));
        }
        project.mutmake(&["run", "--shared-cache", cache.to_str().unwrap()]).exits(0);
        fs::write(stamp, built).unwrap();
    }
    cache
});

//! Known faulty versions.

use crate::project::Project;

const PATCH: &str = "Some words first.\n--- a/grade.c\t2020-01-01\n+++ b/grade.c\n@@ -8,3 +8,3 @@\n     if (mark >= PASS_MARK)\n-        return 'P';\n+        return 'Q';\n     return 'F';\n";

pub fn faulty() -> Project {
    let project = Project::fixture("grader");
    project.replace("mutmake.toml", "sources", "faults = ['versions/*']\nsources");
    project.write("versions/v1/grade.c", project.read("grade.c").replace(">=", ">"));
    project.write("versions/v1/Makefile", "passed over");
    project.write("versions/v2/grade.h", project.read("grade.h").replace("50", "49"));
    project.write("versions/v3.patch", PATCH.replace('\n', "\r\n"));
    project.write("versions/v4/grade.c", project.read("grade.c"));
    project.write("versions/v5/grade.c", "does not build");
    project
}

#[test]
fn folders_and_patches_run_like_mutants_and_are_reported_apart() {
    let project = faulty();
    let ran = project.run().says(&["3 of 4 known faults found; not v4", "the fault v5 does not build"]);
    let expected =
        "fault,pool/1,pool/2,pool/3,pool/4,pool/5\nv1,0,1,0,0,0\nv2,0,0,1,0,0\nv3.patch,0,1,0,1,0\nv4,0,0,0,0,0\n";
    assert_eq!(project.stable_files()[3], expected);
    assert_eq!(ran.computed(), 5 * 21);
    assert_eq!(project.stable_files()[..3], Project::fixture("grader").fresh_files(&[])[..3]);
    project.replace("versions/v2/grade.h", "49", "5");
    let ran = project.run();
    assert_eq!(ran.computed(), 0);
    assert!(ran.runs()[0] > 0, "a fault meets cached tests in resident runs too");
    assert!(project.stable_files()[3].contains("v2,1,0,1,0,0\n"));
}

#[test]
fn a_fault_that_changes_nothing_of_the_subject_is_an_error() {
    for (file, content, message) in [
        ("versions/v3.patch", PATCH.replace("'P'", "'Z'"), "does not apply to grade.c"),
        ("versions/v3.patch", "no patch at all".into(), "v3.patch"),
        ("versions/v6/notes.txt", String::new(), "holds no file with the name of a source"),
    ] {
        let project = faulty();
        project.write(file, content);
        project.mutmake(&["run"]).exits(2).says(&[message]);
    }
}

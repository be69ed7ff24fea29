//! `init` writes a manifest that runs as it is.

use crate::project::{Project, copy_tree, repository};
use std::fs;

fn in_sir_layout(project: &Project, folder: &str) {
    let grader = Project::fixture("grader");
    for file in ["grade.c", "grade.h", "main.c"] {
        project.write(&format!("{folder}/source.alt/source.orig/{file}"), grader.read(file));
    }
    copy_tree(&grader.path("data"), &project.path(&format!("{folder}/inputs/data")));
    project.write(&format!("{folder}/testplans.alt/universe"), " 50\n< ../inputs/data/a\n");
    project
        .write(&format!("{folder}/versions.alt/versions.orig/v1/grade.c"), grader.read("grade.c").replace(">=", ">"));
    project.write(&format!("{folder}/versions.alt/versions.orig/version notes"), "");
}

fn run_quickly(project: &Project) {
    project.append("mutmake.toml", "\n[defaults]\noperators = ['ROR']\nequivalence = 'off'\n");
    project.run();
}

#[test]
fn the_layout_of_the_software_artifact_infrastructure_repository() {
    let project = Project::empty();
    in_sir_layout(&project, ".");
    project.mutmake(&["init"]).exits(0);
    run_quickly(&project);
    assert_eq!(project.stable_files()[3], "fault,universe/1,universe/2\nv1,1,0\n");
    let manifest = project.read("mutmake.toml");
    project.mutmake(&["init"]).exits(2).says(&["already exists"]);
    assert_eq!(project.read("mutmake.toml"), manifest);
}

#[test]
fn a_folder_of_such_programs_becomes_one_study() {
    let project = Project::empty();
    in_sir_layout(&project, "one");
    in_sir_layout(&project, "two");
    project.mutmake(&["init"]).exits(0).says(&["dir = \"one\"", "dir = \"two\""]);
}

#[test]
fn an_ordinary_project() {
    let project = Project::copy_of(&repository().join("examples/quickstart"));
    fs::remove_file(project.path("mutmake.toml")).unwrap();
    fs::create_dir(project.path("include")).unwrap();
    fs::rename(project.path("calendar.h"), project.path("include/calendar.h")).unwrap();
    project.write("tests/leap.sh", "test $($1 2000 12 31) = 366");
    project.write("tools/other.c", "int main(void) { return 0; }");
    project.mutmake(&["init"]).exits(0);
    run_quickly(&project);
    assert_eq!(project.baselines().last().unwrap(), "scripts/tests/leap.sh pass");
    assert_eq!(project.baselines().len(), 10);
}

#[test]
fn a_project_without_tests_or_without_sources() {
    let project = Project::empty();
    project.mutmake(&["init"]).exits(2).says(&["no C sources"]);
    project.write("a [1].c", "int main(int argc, char **argv) { return argc > 1; }");
    project.mutmake(&["init"]).exits(0).says(&["name your tests"]);
    assert!(!project.mutants().is_empty());
    project.mutmake(&["run"]).exits(2).says(&["has no tests"]);
}

#[test]
fn a_test_program_takes_the_place_of_main_and_the_others_are_named() {
    let project = Project::empty();
    project.write("src/twice.c", "int twice(int n) { return n > 0 ? 2 * n : 0; }");
    project.write("src/main.c", "int main(void) { return 0; }");
    project.write("tests/test_a.c", "int twice(int);\nint main(void) { return twice(2) != 4; }");
    project.write("tests/test_b.c", "int main(void) { return 0; }");
    project.mutmake(&["init"]).exits(0).says(&["support = [\"tests/test_a.c\"]", "own: src/main.c, tests/test_b.c"]);
    run_quickly(&project);
    assert_eq!(project.baselines(), ["unit/command pass"]);
}

/// The manifest that `init` writes for these files, as its one subject.
fn drafted(files: &[(&str, &str)]) -> (Project, toml::Table) {
    let project = Project::empty();
    files.iter().for_each(|(name, text)| project.write(name, text));
    project.mutmake(&["init"]).exits(0);
    let manifest = project.read("mutmake.toml");
    assert!(manifest.lines().filter(|it| !it.starts_with('#')).count() < 25, "{manifest}");
    let subject = manifest.parse::<toml::Table>().unwrap()["subject"][0].as_table().unwrap().clone();
    (project, subject)
}

const SIGN: &str = "int is_positive(int n) { return n > 0; }\n";
const CHECK_SIGN: &str = "int is_positive(int);\nint main(void) { return !is_positive(1) || is_positive(0); }\n";
const CMOCKA_TEST: &str = "#include <setjmp.h>\n#include <stdarg.h>\n#include <stddef.h>\n#include <cmocka.h>
int is_positive(int);
static void one(void **state) { assert_true(is_positive(1)); }
static void zero(void **state) { assert_false(is_positive(0)); }
int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one), cmocka_unit_test(zero)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}\n";

#[test]
fn only_a_cmake_projects_own_code_is_mutated_and_its_framework_is_preferred_to_ctest() {
    let lists = "option(GEO_BUILD_TESTS \"Build the tests\" OFF)\noption(GEO_SLOW_TESTS \"More\" OFF)\n";
    let (_, subject) = drafted(&[
        ("CMakeLists.txt", lists),
        ("include/geo/area.hpp", "inline int area(int a) { return a * a; }"),
        ("include/geo/fwd.hpp", "int volume(int a);"),
        ("src/latest.cpp", SIGN),
        ("src/plane.cpp", SIGN),
        ("src/solid.cpp", SIGN),
        ("src/SolidTest.cpp", "#include <gtest/gtest.h>"),
        ("app/main.cpp", "int main() {}"),
        ("tests/CMakeLists.txt", "add_test(NAME unit COMMAND unit)"),
        ("tests/helper.cpp", SIGN),
        ("examples/use.cpp", SIGN),
        ("third_party/zip/zip.c", SIGN),
        ("libs/json/.git", ""),
        ("libs/json/json.cpp", SIGN),
        ("out/debug/CMakeCache.txt", ""),
        ("out/debug/made.cpp", SIGN),
    ]);
    let expected = toml::toml! {
        name = "project"
        sources = ["include/geo/area.hpp", "src/*.cpp", "!src/SolidTest.cpp"]
        inputs = ["**", "!out/debug"]
        build = [
            ["cmake", "-S", ".", "-B", "mutmake-build", "-DGEO_BUILD_TESTS=ON"],
            ["cmake", "--build", "mutmake-build", "-j4"],
        ]
        tests = [{ name = "gtest", framework = "gtest", cwd = "mutmake-build" }]
    };
    assert_eq!(subject, expected);
}

#[test]
fn a_cmake_project_without_a_framework_gets_ctest() {
    let lists = "cmake_minimum_required(VERSION 3.13)\nproject(sign C)\nenable_testing()\nadd_library(sign sign.c)
add_executable(signtest signtest.c)\ntarget_link_libraries(signtest sign)\nadd_test(NAME signs COMMAND signtest)\n";
    let (project, subject) = drafted(&[("CMakeLists.txt", lists), ("sign.c", SIGN), ("signtest.c", CHECK_SIGN)]);
    assert_eq!(subject["sources"], vec!["sign.c"].into());
    run_quickly(&project);
    assert_eq!(project.baselines(), ["ctest/signs pass"]);
    assert_eq!(project.mutant("n > 0", "n >= 0")["status"], "killed");
}

#[test]
fn a_makefile_builds_the_tests_without_running_them_and_without_stale_objects() {
    let makefile = "TESTS := tests/sign\nall: sign.o\ncheck: \\\n  $(TESTS)\n\t@echo testing\n\t./$<
$(TESTS): tests/sign.c sign.o\n\t$(CC) -o $@ $^ -lcmocka\n";
    for (test, tests) in
        [(CMOCKA_TEST, &["cmocka/one pass", "cmocka/zero pass"][..]), (CHECK_SIGN, &["check/command pass"])]
    {
        let (project, subject) =
            drafted(&[("Makefile", makefile), ("sign.c", SIGN), ("tests/sign.c", test), ("sign.o", "stale")]);
        assert_eq!(subject["build"], vec!["make", "tests/sign"].into());
        assert_eq!(subject["inputs"], vec!["**", "!**/*.o"].into());
        run_quickly(&project);
        assert_eq!(project.baselines(), tests);
        assert_eq!(project.mutant("n > 0", "n >= 0")["status"], "killed");
    }
}

#[test]
fn a_makefiles_flags_reach_a_program_that_scripts_test() {
    let (project, _) = drafted(&[
        ("Makefile", "few: few.c\n\t$(CC) -DMOST=2 -o $@ $<\n"),
        ("few.c", "int main(int argc, char **argv) { return argc > MOST; }"),
        ("tests/one.sh", "$1 a"),
    ]);
    run_quickly(&project);
    assert_eq!(project.mutant("argc > MOST", "argc >= MOST")["status"], "killed");
}

#[test]
fn an_installed_framework_needs_no_build_system() {
    let (project, _) = drafted(&[("src/sign.c", SIGN), ("tests/sign.c", CMOCKA_TEST)]);
    run_quickly(&project);
    assert_eq!(project.baselines(), ["cmocka/one pass", "cmocka/zero pass"]);
}

#[test]
fn without_a_build_system_a_copied_framework_is_built_with_the_tests() {
    let (_, subject) = drafted(&[
        ("src/sign.c", SIGN),
        ("test/test_sign.c", "#include \"unity_fixture.h\"\nint main(void) {}"),
        ("test/Unity/extras/unity_fixture.h", ""),
        ("test/Unity/extras/unity_fixture.c", ""),
        ("test/Unity/src/unity.h", ""),
        ("test/Unity/src/unity.c", "#include \"unity.h\""),
    ]);
    let expected = toml::toml! {
        name = "unity"
        framework = "unity"
        sources = ["test/test_sign.c", "test/Unity/extras/unity_fixture.c", "test/Unity/src/unity.c"]
        cflags = ["-Itest/Unity/extras", "-Itest/Unity/src"]
    };
    assert_eq!(subject["tests"], vec![expected].into());
}

const JAVA_SIGN: &str =
    "package com.example;\npublic class Sign { public static boolean isPositive(int n) { return n > 0; } }";
const JUNIT_4_TEST: &str = "package com.example;\nimport org.junit.Test;\npublic class SignTest {
    @Test public void zero() {
        org.junit.Assert.assertFalse(Sign.isPositive(0));
        org.junit.Assert.assertNotNull(getClass().getResource(\"/zero.txt\"));
    }\n}";
const JUNIT_5_TEST: &str = "package com.example;\nimport org.junit.jupiter.api.*;
class SignTest { @Test void zero() { Assertions.assertFalse(Sign.isPositive(0)); } }";

fn pom(content: &str, dependencies: &[[&str; 2]]) -> String {
    let element = |[group, artifact]: &[&str; 2]| {
        format!("<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId></dependency>")
    };
    let dependencies = String::from_iter(dependencies.iter().map(element));
    format!(
        "<project xmlns='http://maven.apache.org/POM/4.0.0'>{content}<dependencies>{dependencies}</dependencies></project>"
    )
}

#[test]
fn a_maven_project_that_needs_only_junit_runs_without_maven_or_libclang() {
    let properties = "<properties><level>1.8</level><maven.compiler.source>${level}</maven.compiler.source>
        <project.build.sourceEncoding>ISO-8859-1</project.build.sourceEncoding></properties>";
    let (mut project, subject) = drafted(&[
        ("pom.xml", &pom(properties, &[["junit", "junit"]])),
        ("src/main/java/module-info.java", "module sign {}"),
        ("src/main/java/com/example/Sign.java", JAVA_SIGN),
        ("src/main/c/native.c", SIGN),
        ("src/test/java/com/example/SignTest.java", JUNIT_4_TEST),
        ("src/test/resources/zero.txt", "0"),
    ]);
    let expected = toml::toml! {
        name = "project"
        sources = ["src/main/java/**/*.java", "!src/main/java/module-info.java"]
        cflags = ["-source", "8", "-encoding", "ISO-8859-1"]
        classpath = ["src/test/resources", "/usr/share/java/junit4.jar"]
        inputs = ["**", "!target"]
        tests = [{ name = "junit", framework = "junit", sources = ["src/test/java/**/*.java"] }]
    };
    assert_eq!(subject, expected);
    project.env.push(("LIBCLANG_PATH", project.dir.display().to_string()));
    project.mutmake(&["doctor"]).exits(0).says(&["ok      JDK"]);
    run_quickly(&project);
    assert_eq!(project.mutant("n > 0", "n >= 0")["status"], "killed");
    project.replace("mutmake.toml", "junit4.jar", "junit3.9.jar");
    project.mutmake(&["doctor"]).exits(3).says(&["MISSING JDK and class path", "junit3.9.jar"]);
}

#[test]
fn mavens_modules_make_one_subject_with_a_suite_for_each() {
    let root = "<modules><module>core</module><module>app</module><module>.</module><module>..</module></modules>
        <build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId>
        <configuration><release>11</release><source>11</source></configuration></plugin></plugins></build>";
    let app = "<build><sourceDirectory>${project.basedir}/code</sourceDirectory></build>";
    let (_, subject) = drafted(&[
        ("pom.xml", &pom(root, &[["junit", "junit"]])),
        ("core/pom.xml", &pom("<artifactId>core</artifactId>", &[])),
        ("core/src/main/java/com/example/Sign.java", JAVA_SIGN),
        ("core/src/test/java/com/example/SignTest.java", JUNIT_4_TEST),
        ("app/pom.xml", &pom(app, &[["com.example", "core"]])),
        ("app/code/App.java", "import com.example.Sign;\nclass App {}"),
    ]);
    let expected = toml::toml! {
        name = "project"
        sources = ["core/src/main/java/**/*.java", "app/code/**/*.java"]
        cflags = ["--release", "11"]
        classpath = ["/usr/share/java/junit4.jar"]
        inputs = ["**", "!target", "!core/target", "!app/target"]
        tests = [{ name = "core", framework = "junit", sources = ["core/src/test/java/**/*.java"], cwd = "core" }]
    };
    assert_eq!(subject, expected);
}

#[test]
fn other_libraries_are_asked_of_the_build_tool() {
    let guava = "dependencies {\n  implementation 'com.google.guava:guava:33.0-jre'\n}";
    for (file, text, command) in [
        ("pom.xml", &*pom("", &[["org.postgresql", "postgresql"]]), " mvn "),
        ("pom.xml", "<project>", " mvn "),
        ("build.gradle", guava, " gradle "),
        ("build.gradle.kts", "dependencies { runtimeOnly(libs.postgresql) }", " gradle "),
    ] {
        let (project, subject) = drafted(&[(file, text), ("src/main/java/com/example/Sign.java", JAVA_SIGN)]);
        assert!(subject["classpath_command"][2].as_str().unwrap().contains(command), "{subject}");
        assert!(project.read("mutmake.toml").contains("# framework = \"junit\""), "it shows how to add tests");
    }
}

#[test]
fn a_gradle_project_with_junit_5() {
    let script = "java { sourceCompatibility = JavaVersion.VERSION_1_8 }\ncompileJava.options.encoding = 'UTF-8'
dependencies {\n  // implementation 'com.google.guava:guava:33.0-jre'
  testImplementation platform('org.junit:junit-bom:5.9.1')\n  testImplementation libs.junit.jupiter\n}";
    let (_, subject) = drafted(&[
        ("settings.gradle", "include 'lib'"),
        ("lib/build.gradle", script),
        ("lib/src/main/java/com/example/Sign.java", JAVA_SIGN),
        ("lib/src/test/java/com/example/SignTest.java", JUNIT_5_TEST),
        ("buildSrc/src/main/java/Plugin.java", "import org.gradle.api.Project;"),
    ]);
    assert_eq!(subject["cflags"], vec!["-source", "8", "-encoding", "UTF-8"].into());
    assert_eq!(subject["sources"], vec!["lib/src/main/java/**/*.java"].into());
    assert_eq!(subject["classpath"][0], "/usr/share/java/junit-jupiter-api.jar".into());
    assert_eq!(subject["tests"][0]["cwd"], "lib".into());
    assert!(!subject.contains_key("classpath_command"));
}

#[test]
fn a_plain_folder_of_java() {
    let main = |class: &str| format!("class {class} {{ public static void main(String[] arguments) {{}} }}");
    let (_, subject) = drafted(&[
        ("src/com/example/Sign.java", JAVA_SIGN),
        ("src/com/example/SignTest.java", JUNIT_4_TEST),
        ("src/com/example/text/TestResult.java", "package com.example.text;\nclass TestResult {}"),
        ("examples/Use.java", &main("Use")),
        ("lib/junit-4.13.jar", ""),
    ]);
    let expected = toml::toml! {
        name = "project"
        sources = ["src/com/example/Sign.java", "src/com/example/text/**/*.java"]
        classpath = ["lib/*.jar"]
        tests = [{ name = "junit", framework = "junit", sources = ["src/com/example/SignTest.java"] }]
    };
    assert_eq!(subject, expected);

    let (_, subject) = drafted(&[
        ("Convert.java", &main("Convert")),
        ("Main.java", &main("Main")),
        ("tests/Check.java", &main("Check")),
        ("universe", "1\n"),
    ]);
    let expected = toml::toml! {
        name = "project"
        sources = ["*.java"]
        support = ["tests/**/*.java"]
        tests = [
            { name = "pool", universe = "universe", main = "Main" },
            { name = "Check", command = ["{program}"], main = "Check" },
        ]
    };
    assert_eq!(subject, expected);
}

//! `mutmake reduce`: a reduced set, run by itself from an empty cache, gives the score that was promised.

use crate::frameworks::with_cmocka;
use crate::generated::{GENERATED, summary, weighing};
use crate::project::Project;
use serde_json::Value;
use std::collections::BTreeSet;

fn reduce(project: &Project, flags: &[&str]) -> Value {
    project.mutmake(&[&["reduce", "--json"], flags].concat()).exits(0).json()
}

fn run_suites(project: &Project) -> Value {
    project.run();
    summary(project)["suites"].clone()
}

fn ids(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it.get("id").unwrap_or(it).as_str().unwrap()).collect()
}

/// With `tail` in place of all its suites and properties.
#[track_caller]
fn keeps_its_promise(project: &Project, reduced: &Value, tail: &str) {
    let alone = Project::copy_of(&project.dir);
    alone.write("mutmake.toml", project.read("mutmake.toml").split("[[subject.").next().unwrap().to_owned() + tail);
    let summary = alone.run().json()["subjects"][0].clone();
    let after = &reduced["after"];
    assert_eq!(
        [&summary["score"], &summary["tests"]["total"], &summary["properties"]["total"]],
        [&after["score"], &after["tests"], &after["properties"]]
    );
}

/// The rows that these columns of `kills.csv` kill.
fn killer(project: &Project) -> impl Fn(&[&str]) -> BTreeSet<usize> + use<> {
    let rows = project.table("kills.csv");
    move |columns| (0..rows.len()).filter(|&row| columns.iter().any(|column| rows[row][*column] == "1")).collect()
}

#[test]
fn a_universe_and_generated_tests_become_universe_files() {
    let (written, drawn) = ("universe = 'universe'\ncwd = 'data'", GENERATED.replace("0-5", "0-3") + "\ncwd = 'data'");
    let project = weighing("inputs = ['data']", &[("pool", written), ("drawn", &drawn)]);
    project.write("data/in put", "zab");
    project.write("universe", "# first\r\n3 9\r\n\r\n4 '12' < 'in put' # odd\r\n3 9\r\n0 0 < gone\r\n");
    let whole = project.run().json()["subjects"][0]["score"].clone();
    let (reduced, kills) = (reduce(&project, &[]), killer(&project));
    let kept = ids(&reduced["kept"]);
    assert_eq!((&reduced["after"]["score"], &reduced["optimal"]), (&whole, &true.into()));
    assert!(kept.contains(&"pool/4") && kept.len() + ids(&reduced["dropped"]).len() == 43);
    for (position, step) in reduced["kept"].as_array().unwrap().iter().enumerate() {
        assert_eq!(step["new_kills"], kills(&kept[..=position]).len() - kills(&kept[..position]).len());
        assert!(kills(&[&kept[..position], &kept[position + 1..]].concat()).len() < kills(&kept).len());
    }
    for dropped in reduced["dropped"].as_array().unwrap() {
        let by = ids(&dropped["needless_by"]);
        assert!(
            by.iter().all(|id| kept.contains(id)) && kills(&[dropped["id"].as_str().unwrap()]).is_subset(&kills(&by))
        );
    }
    let printed =
        project.mutmake(&["reduce"]).exits(0).says(&["needless beside", "left out as failing", "pool/6"]).stdout;
    keeps_its_promise(&project, &reduced, &printed);

    // Another result goes into another folder, and the first stays as it is.
    let (first, lower) =
        (project.read("reduced/drawn.universe"), reduce(&project, &["--target", "60%", "--set", "drawn"]));
    assert!(lower["after"]["score"].as_f64().unwrap() >= 0.6 && ids(&lower["kept"]).len() < kept.len());
    assert!(project.read("reduced/drawn.universe") == first && project.path("reduced-2/drawn.universe").exists());
    project.append("mutmake.toml", lower["toml"].as_str().unwrap());
    assert_eq!(run_suites(&project)[2]["score"], lower["after"]["score"]);

    let nothing = project.mutmake(&["reduce", "--set", "drawn-reduced"]).exits(0).says(&["needs each of these"]);
    assert_eq!(nothing.stdout, "");
    project.mutmake(&["reduce", "--properties"]).exits(0).says(&["nothing to reduce", "no usable detector"]);
    project.mutmake(&["reduce", "--target", "1"]).exits(2).says(&["no set reaches the target"]);
    project.mutmake(&["reduce", "--set", "pol"]).exits(2).says(&["did you mean `pool`?"]);
    project.mutmake(&["reduce", "--into", "universe"]).exits(2).says(&["in the way"]);
}

#[test]
fn a_framework_runs_only_its_kept_cases() {
    let project = with_cmocka();
    let reduced = reduce(&project, &["--cheapest", "--out", "small.toml"]);
    assert_eq!(ids(&reduced["dropped"]), ["unit/adds_2"]);
    assert_eq!(ids(&reduced["dropped"][0]["needless_by"]), ["unit/adds_3"]);
    keeps_its_promise(&project, &reduced, "include = ['small.toml']");
    project.append("mutmake.toml", reduced["toml"].as_str().unwrap());
    assert_eq!(run_suites(&project)[1]["score"], reduced["after"]["score"]);
}

#[test]
fn a_mix_holds_all_the_tests_only_while_it_needs_a_monitor() {
    let source = "static void take(void) {}\nstatic void give(void) {}\n\
        int main(int count, char **words) {\n    take();\n    puts(words[count - 1]);\n    give();\n    return 0;\n}";
    let project = crate::project::program(source, "a\nb\nc", "operators = ['SDL']", "");
    let response = "pattern = 'response'; p = 'call take'; s = 'call give'";
    project.add_property("gives", "paths", response);
    project.add_property("ever", "paths", "pattern = 'existence'; p = 'call give'");
    project.add_property("gives", "monitor", "pattern = 'precedence'; s = 'call take'; p = 'call give'");
    let watched = reduce(&project, &[]);
    assert_eq!([&watched["after"]["tests"], &watched["after"]["properties"]], [3, 2]);
    assert_eq!(ids(&watched["kept"])[4], "monitor/gives");
    keeps_its_promise(&project, &watched, watched["toml"].as_str().unwrap());

    project.add_property("takes", "paths", "pattern = 'existence'; p = 'call take'");
    let unwatched = reduce(&project, &["--out", "small.toml"]);
    assert_eq!([&unwatched["after"]["tests"], &unwatched["after"]["properties"]], [1, 2]);
    assert_eq!(unwatched["after"]["score"], watched["after"]["score"]);
    keeps_its_promise(&project, &unwatched, "include = ['small.toml']");
    project.mutmake(&["reduce", "--tests"]).exits(0).says(&["1 test (score", "monitors are not counted"]);

    project.add_property("random", "paths", "generate = 'random'; count = 6");
    let drawn = reduce(&project, &["--set", "random"]);
    assert!(drawn["before"]["properties"] == 6 && !drawn["toml"].as_str().unwrap().contains("generate"));
    keeps_its_promise(&project, &drawn, drawn["toml"].as_str().unwrap());
}

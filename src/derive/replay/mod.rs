//! Ordinary tests from what a model checker has found: their cases, their files and their suites.

mod c;
mod example;
mod harness;
mod java;

pub use example::case_of_example;
pub use harness::Harness;
pub use java::case_in_java;

use super::Entry;
use crate::manifest::Property;
use crate::model::{Cause, Witness};
use crate::paths::{join, split};
use crate::text;
use crate::verify::cbmc::miter::Difference;
use bstr::{BString, ByteSlice};
use std::collections::BTreeSet;
use std::sync::Arc;

/// In the first line of every file.
const MARK: &str = "Written by mutmake derive-tests, which may replace it while this line is here.";
pub const HEADER: &str = "replay.h";
const REPEATS: u32 = 50;

/// How a case must be run for the mutant to show. Each has a suite of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Plain,
    Output,
    Undefined,
    Address,
    Leaks,
    Thread,
    Repeated,
}

/// What the cases of one file share.
#[derive(PartialEq)]
pub struct Script {
    /// Of its file's name.
    stem: String,
    /// All that comes before the cases. In Java, the name of the package.
    head: BString,
    is_java: bool,
}

#[derive(PartialEq)]
pub struct Case {
    script: Arc<Script>,
    /// Which it calls.
    function: String,
    statements: Vec<String>,
    /// A file of the user's that its suite must build too.
    needs: Option<BString>,
}

/// A case as it goes into a suite.
#[derive(Clone)]
pub struct Candidate {
    pub case: Arc<Case>,
    pub setting: Setting,
    /// The properties that are to watch it, since a pattern's violation fails no test.
    pub monitors: Vec<Entry>,
    /// Comments above it.
    pub remarks: Vec<String>,
}

/// Where new files and suites may go.
pub struct Room<'a> {
    /// From the subject's `dir`.
    pub folder: &'a BString,
    pub is_free: &'a dyn Fn(&BString) -> bool,
    /// The names of the subject's suites and sets.
    pub names: BTreeSet<String>,
}

#[derive(Default)]
pub struct Draft {
    /// By their paths from the subject's `dir`.
    pub files: Vec<(BString, Vec<u8>)>,
    pub entries: Vec<Entry>,
    /// Of each candidate's test.
    pub ids: Vec<String>,
    /// Each with its id.
    pub monitors: Vec<(String, Entry)>,
}

/// Each with its name.
type Named<'c> = [(String, &'c Candidate)];

pub fn is_marked(text: &[u8]) -> bool {
    text.lines().next().is_some_and(|line| line.contains_str(MARK))
}

impl Setting {
    /// To be tried in this order. What is undefined may fail a plain run by luck, so a sanitizer comes first.
    pub fn for_witness(witness: &Witness) -> &'static [Setting] {
        match witness.cause {
            _ if witness.method.is_some() => &[Setting::Plain],
            _ if witness.has_threads => &[Setting::Thread, Setting::Repeated],
            Cause::Assertion => &[Setting::Plain, Setting::Address, Setting::Undefined],
            cause => Setting::for_difference(Difference::Fault(cause)),
        }
    }

    pub fn for_difference(difference: Difference) -> &'static [Setting] {
        match difference {
            Difference::Values | Difference::Calls => &[Setting::Plain, Setting::Output],
            Difference::Fault(Cause::Arithmetic) => &[Setting::Undefined, Setting::Address, Setting::Plain],
            Difference::Fault(Cause::Memory) => &[Setting::Address, Setting::Undefined, Setting::Plain],
            Difference::Fault(Cause::Leak) => &[Setting::Leaks],
            Difference::Fault(Cause::Assertion | Cause::Bound) => &[Setting::Plain],
        }
    }

    fn suffix(self) -> &'static str {
        ["", "-output", "-undefined", "-address", "-leaks", "-thread", "-repeated"][self as usize]
    }

    fn applied_to(self, suite: Entry) -> Entry {
        match self {
            Setting::Plain => suite,
            Setting::Output => suite.with("compare", vec!["stdout", "exit"]),
            Setting::Undefined => suite.with("sanitize", "undefined"),
            Setting::Address | Setting::Leaks => suite.with("sanitize", "address"),
            Setting::Thread => suite.with("sanitize", "thread"),
            Setting::Repeated => suite.with("repeat", REPEATS),
        }
    }
}

impl Candidate {
    /// Whether they can only build or fail to build together.
    pub fn shares_a_file_with(&self, other: &Candidate) -> bool {
        self.setting == other.setting && self.case.script == other.case.script
    }

    pub fn is_like(&self, other: &Candidate) -> bool {
        let keys = |candidate: &Candidate| Vec::from_iter(candidate.monitors.iter().map(|it| it.keys.clone()));
        self.setting == other.setting && self.case == other.case && keys(self) == keys(other)
    }
}

/// The property's pattern for the checker that watches tests, whose runs start at `entry`.
pub fn monitor_of(property: &Property, entry: &str) -> Entry {
    const OF_THE_CHECKER: [&str; 7] = ["harness", "unwind", "checks", "flags", "timeout", "memory_mb", "pool"];
    let mut monitor = Entry::of_property(property);
    monitor.keys.retain(|(key, _)| !OF_THE_CHECKER.contains(&key.as_str()));
    let remark = format!("What {} claims, watched while the derived tests run.", property.id());
    monitor.with("checker", "monitor").with("entry", entry).remark(remark)
}

pub fn draft(candidates: &[Candidate], room: &Room) -> Draft {
    let mut draft = Draft { ids: vec![Default::default(); candidates.len()], ..Draft::default() };
    let (mut names, mut case_names) = (room.names.clone(), BTreeSet::new());
    let mut order = Vec::from_iter(0..candidates.len());
    order.sort_by_key(|&index| candidates[index].setting);
    // A suite in Java has one `main`.
    let share_a_suite = |one: &Candidate, other: &Candidate| {
        if one.case.script.is_java { one.shares_a_file_with(other) } else { one.setting == other.setting }
    };
    for members in groups(&order, candidates, share_a_suite) {
        let setting = candidates[members[0]].setting;
        let name = unique(&format!("derived{}", setting.suffix()), "-", |it| names.insert(it.to_owned()));
        let mut suite = setting.applied_to(Entry::new("tests").with("name", &name[..]).with("framework", "plain"));
        let mut sources = Vec::new();
        for in_file in groups(&members, candidates, Candidate::shares_a_file_with) {
            let named = Vec::from_iter(in_file.iter().map(|&index| {
                let own = |number| format!("{}_{number}", candidates[index].case.function);
                let own = (1..).map(own).find(|it| case_names.insert(it.clone())).unwrap_or_default();
                draft.ids[index] = format!("{name}/{own}");
                (own, &candidates[index])
            }));
            let (path, main) = draft.add_file(&named, room);
            suite = main.into_iter().fold(suite, |suite, main| suite.with("main", main));
            sources.push(path);
        }
        sources.extend(BTreeSet::from_iter(members.iter().filter_map(|&index| candidates[index].case.needs.clone())));
        // It may lie outside `inputs`.
        sources.extend((!candidates[members[0]].case.script.is_java).then(|| join(room.folder, HEADER.as_bytes())));
        draft.entries.push(suite.with("sources", Vec::from_iter(sources.iter().map(as_glob))));
    }
    if candidates.iter().any(|it| !it.case.script.is_java) {
        let header = format!("/* {MARK} */\n{}", include_str!("replay.h"));
        draft.files.push((join(room.folder, HEADER.as_bytes()), header.into()));
    }
    draft.add_monitors(candidates, &unique("derived-monitors", "-", |it| !names.contains(it)));
    draft
}

impl Draft {
    /// Gives its path, and in Java its class.
    fn add_file(&mut self, cases: &Named, room: &Room) -> (BString, Option<String>) {
        let (script, setting) = (&cases[0].1.case.script, cases[0].1.setting);
        let (extension, separator) = if script.is_java { ("java", "") } else { ("c", "_") };
        let path = |stem: &str| join(room.folder, format!("{stem}.{extension}").as_bytes());
        let is_free = |stem: &str| (room.is_free)(&path(stem)) && self.files.iter().all(|it| it.0 != path(stem));
        let stem = unique(&format!("{}{}", script.stem, setting.suffix().replace('-', "_")), separator, is_free);
        let text = if script.is_java { java::file(script, &stem, cases) } else { c::file(script, setting, cases) };
        self.files.push((path(&stem), [format!("/* {MARK} */\n").into_bytes(), text].concat()));
        let class = if script.head.is_empty() { stem.clone() } else { format!("{}.{stem}", script.head) };
        (path(&stem), script.is_java.then_some(class))
    }

    fn add_monitors(&mut self, candidates: &[Candidate], set: &str) {
        let mut names = BTreeSet::new();
        for monitor in candidates.iter().flat_map(|it| &it.monitors) {
            if self.monitors.iter().all(|(_, known)| known.keys != monitor.keys) {
                let own = monitor.keys.iter().find(|(key, _)| key == "name").and_then(|(_, name)| name.as_str());
                let name = unique(own.unwrap_or_default(), "-", |it| names.insert(it.to_owned()));
                self.monitors.push((format!("{set}/{name}"), monitor.clone()));
                self.entries.push(monitor.clone().with("name", name).with("set", set));
            }
        }
    }
}

/// These positions, parted into those that go together, in the order of their first members.
pub fn groups(
    members: &[usize],
    all: &[Candidate],
    go_together: impl Fn(&Candidate, &Candidate) -> bool,
) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &index in members {
        match groups.iter_mut().find(|group| go_together(&all[group[0]], &all[index])) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

/// The name itself, or the first with a number after it that is accepted.
fn unique(name: &str, separator: &str, mut accepts: impl FnMut(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}{separator}{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|it| accepts(it)).unwrap_or_default()
}

fn as_glob(path: &BString) -> String {
    let glob = globset::escape(&text::decode(path));
    if glob.starts_with('!') { format!("./{glob}") } else { glob }
}

/// A file's name without its extension, in letters that any tool takes.
fn stem_of(path: &[u8]) -> String {
    let name = split(path).1;
    let stem = name.rsplit_once_str(".").map_or(name, |(stem, _)| stem);
    stem.iter().map(|&byte| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' }).collect()
}

/// Any text as a comment of C or Java. javac would read an escape of Unicode even there.
fn comment(lines: &[String], indent: &str) -> String {
    let safe = |line: &String| {
        let line = line.replace("*/", "* /").replace("/*", "/ *").replace("\\u", "\\ u");
        String::from_iter(line.chars().map(|c| if c.is_ascii() && !c.is_control() { c } else { '?' }))
    };
    match lines {
        [] => String::new(),
        _ => format!("{indent}/* {} */\n", Vec::from_iter(lines.iter().map(safe)).join(&format!("\n{indent}   "))),
    }
}

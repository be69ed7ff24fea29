//! How each framework lists the cases of a program, and is told to run some.

use super::{Oracle, Test, environment, junit, launch};
use crate::manifest::{Framework, Subject, Suite};
use crate::sandbox::Launch;
use crate::store::Inputs;
use crate::text;
use bstr::BString;
use regex::Regex;
use std::collections::HashSet;

/// `compile/runtime/cases.h` has the other side of these two.
const WANTED_CASES: &str = "MUTMAKE_CASES";
const LISTED_CASE: &str = "mutmake case: ";

/// One program of a suite.
pub struct Runner<'a> {
    framework: Framework,
    suite: &'a Suite,
    base: Launch,
}

impl<'a> Runner<'a> {
    pub fn new(
        subject: &Subject,
        suite: &'a Suite,
        framework: Framework,
        program: &BString,
        inputs: &Inputs,
    ) -> Runner<'a> {
        Runner { framework, suite, base: launch(subject, suite, program, environment(subject, suite, None), inputs) }
    }

    /// To be tried in this order, until one gives cases.
    pub fn listings(&self) -> Vec<Launch> {
        match self.framework {
            Framework::Gtest => vec![self.with(&["--gtest_list_tests"])],
            Framework::Catch2 => {
                vec![self.with(&["--list-test-names-only"]), self.with(&["--list-tests", "--verbosity", "quiet"])]
            }
            Framework::Doctest => vec![self.with(&["--list-test-cases", "--no-colors"])],
            Framework::Junit => junit::LISTINGS.map(|flag| self.with(&[flag])).into(),
            Framework::Plain => vec![self.with(&["--list"])],
            _ => vec![self.running(&[])],
        }
    }

    /// Cases that share a name run together, so each name comes once. Disabled ones are left out.
    /// Each has its name, and what the framework is told to run it.
    pub fn cases(&self, printed: &[u8]) -> Vec<(String, String)> {
        if self.framework == Framework::Junit {
            return junit::cases(printed);
        }
        let printed = text::decode(printed);
        let lines = printed.lines().filter(|line| !line.is_empty());
        let is_rule = |line: &&str| line.starts_with("=====");
        let mut cases: Vec<String> = match self.framework {
            Framework::Gtest => gtest_cases(lines),
            Framework::Plain => lines.filter(|line| !line.contains('\0')).map(String::from).collect(),
            // A `main` that keeps its arguments to itself runs the cases, and prints their summary.
            Framework::Catch2 if lines.clone().any(|it| is_rule(&it)) => Vec::new(),
            Framework::Doctest if !printed.contains("listing all test case names") => Vec::new(),
            // A name that starts with `#` is quoted.
            Framework::Catch2 => {
                let unquoted = |name: &'_ str| {
                    name.strip_prefix("\"#").and_then(|it| it.strip_suffix('"')).map(|it| format!("#{it}"))
                };
                lines.map(|name| unquoted(name).unwrap_or_else(|| name.to_owned())).collect()
            }
            Framework::Doctest => {
                lines.skip_while(|it| !is_rule(it)).skip(1).take_while(|it| !is_rule(it)).map(String::from).collect()
            }
            _ => lines.filter_map(|line| line.strip_prefix(LISTED_CASE)).map(String::from).collect(),
        };
        let mut seen = HashSet::new();
        cases.retain(|name| seen.insert(name.clone()));
        cases.into_iter().map(|name| (name.clone(), name)).collect()
    }

    /// They run in the program's own order.
    pub fn running(&self, cases: &[&str]) -> Launch {
        self.running_without(cases, &[])
    }

    /// `listed` are all of the program's cases.
    pub fn test(&self, name: &str, case: &str, listed: &[(String, String)]) -> Test {
        let others = self.also_picked(case, listed.iter().map(|(_, other)| other.as_str()));
        let oracle = self.suite.compared().cloned().map_or(Oracle::ExitsZero, Oracle::SameAsOriginal);
        let test = Test::new(self.suite, name, &name, self.running_without(&[case], &others), oracle);
        Test { program: Some(self.base.executable.clone()), case: Some(case.to_owned()), ..test }
    }

    /// The arguments that run these of the `listed` cases.
    pub fn filter(&self, cases: &[&str], listed: &[&str]) -> Vec<String> {
        let others = |case: &str| self.also_picked(case, listed.iter().copied().filter(|it| !cases.contains(it)));
        let arguments = |launch: Launch| Vec::from_iter(launch.args[1..].iter().map(ToString::to_string));
        if self.framework == Framework::Catch2 {
            // Each part between commas has its own exclusions.
            let part = |&case: &&str| arguments(self.running_without(&[case], &others(case))).remove(0);
            return vec![Vec::from_iter(cases.iter().map(part)).join(",")];
        }
        arguments(self.running_without(cases, &Vec::from_iter(cases.iter().flat_map(|case| others(case)))))
    }

    /// The others that a name picks as a filter, as far as they can be excluded without it.
    fn also_picked<'l>(&self, case: &str, listed: impl Iterator<Item = &'l str>) -> Vec<&'l str> {
        let Some(filter) = self.wildcards(case) else { return Vec::new() };
        let spares_it = |other: &&str| self.wildcards(other).is_none_or(|it| !it.is_match(case));
        listed.filter(|it| filter.is_match(it)).filter(spares_it).collect()
    }

    /// All that a name picks, if the framework finds wildcards in it. Neither has a way to escape them.
    fn wildcards(&self, name: &str) -> Option<Regex> {
        let pattern = match self.framework {
            Framework::Doctest if name.contains(['*', '?']) => {
                regex::escape(name).replace(r"\*", ".*").replace(r"\?", ".")
            }
            Framework::Catch2 if name.starts_with('*') || name.ends_with('*') => {
                let any = |is_wild| if is_wild { ".*" } else { "" };
                let middle = name.strip_prefix('*').unwrap_or(name);
                let middle = regex::escape(middle.strip_suffix('*').unwrap_or(middle));
                format!("(?i){}{middle}{}", any(name.starts_with('*')), any(name.ends_with('*')))
            }
            _ => return None,
        };
        Regex::new(&format!("^{pattern}$")).ok()
    }

    fn running_without(&self, cases: &[&str], others: &[&str]) -> Launch {
        let escaped = |names: &[&str], special: &str, separator: &str| {
            let escape = |c: char| special.contains(c).then_some('\\').into_iter().chain([c]);
            Vec::from_iter(names.iter().map(|name| String::from_iter(name.chars().flat_map(escape)))).join(separator)
        };
        match self.framework {
            Framework::Junit | Framework::Plain => self.with(cases),
            Framework::Gtest => self.with(&[&format!("--gtest_filter={}", cases.join(":"))]),
            Framework::Catch2 => {
                // The backslash keeps a leading `-` from being taken for an option.
                let special = "\\,[]~\"-";
                let names = match others {
                    [] => escaped(cases, special, ","),
                    _ => format!("\"{}\"", escaped(&[cases, others].concat(), special, "\"~\"")),
                };
                // Names match in any letter case, and this keyword does not.
                self.with(&[&names.replace("exclude:", "Exclude:"), "--rng-seed", "1"])
            }
            Framework::Doctest => {
                let wanted = format!("--test-case={}", escaped(cases, "\\,", ","));
                let unwanted = format!("--test-case-exclude={}", escaped(others, "\\,", ","));
                let args = [&wanted, "--case-sensitive", "--no-breaks", &unwanted];
                self.with(&args[..args.len() - usize::from(others.is_empty())])
            }
            _ => {
                let mut launch = self.base.clone();
                let wanted = if cases.is_empty() { String::new() } else { format!("\n{}\n", cases.join("\n")) };
                launch.env.push((WANTED_CASES.to_owned(), wanted));
                launch
            }
        }
    }

    fn with(&self, args: &[&str]) -> Launch {
        let mut launch = self.base.clone();
        launch.args.extend(args.iter().map(|&arg| arg.into()));
        launch
    }
}

/// A suite's line ends in a dot, and its cases are indented below it. Either may have a comment behind it.
fn gtest_cases<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<String> {
    let (mut suite, mut cases) = (None, Vec::new());
    for line in lines.map(|line| line.split_once("  # ").map_or(line, |(before, _)| before)) {
        match (line.strip_prefix("  "), suite) {
            (Some(name), Some(suite)) => cases.push(format!("{suite}{name}")),
            _ => suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' ')),
        }
    }
    cases.retain(|name| !name.split(['.', '/']).any(|part| part.starts_with("DISABLED_")));
    cases
}

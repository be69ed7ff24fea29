//! A project that make builds. Its makefile is read and never run, so only plain rules and variables are understood.

use super::files::read;
use super::project::Project;
use super::{Draft, Table, framework, plain};
use std::collections::HashMap;

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const TEST_GOALS: [&str; 5] = ["check", "test", "tests", "unittest", "unittests"];
const MOST_COMMANDS: usize = 4;

#[derive(Default)]
struct Makefile {
    variables: HashMap<String, String>,
    rules: HashMap<String, Rule>,
}

#[derive(Default)]
struct Rule {
    prerequisites: String,
    recipe: Vec<String>,
}

/// Nothing unless it has tests of a framework, a goal that runs test programs, or just one program.
pub fn draft(project: &Project) -> Option<Draft> {
    let name = MAKEFILES.into_iter().find(|name| project.folder.join(name).is_file())?;
    let (makefile, frameworks) = (Makefile::parse(&read(project.folder, name)), project.frameworks());
    let goal = makefile.test_goal();
    let outside = project.has_one_program().then(|| plain::outside_suites(project));
    let (suites, goal) = match goal.and_then(|goal| makefile.commands(goal)) {
        _ if !frameworks.is_empty() => (frameworks.iter().copied().map(framework::suite).collect(), goal),
        Some(commands) if outside.as_ref().is_none_or(Vec::is_empty) => (commands, goal),
        _ => (outside?, None),
    };
    let targets = goal.map(|goal| makefile.programs(goal).unwrap_or_else(|| vec![goal.to_owned()]));
    let build = ["make".to_owned()].into_iter().chain(targets.into_iter().flatten()).collect();
    Some(Draft::built_by(vec![build], project, frameworks.is_empty(), suites))
}

impl Makefile {
    fn parse(text: &str) -> Makefile {
        let (mut makefile, mut targets) = (Makefile::default(), Vec::<String>::new());
        for line in text.replace("\\\n", " ").lines() {
            if let Some(command) = line.strip_prefix('\t') {
                let command = command.trim().trim_start_matches(['@', '-', '+']);
                let rules = makefile.rules.iter_mut().filter(|(target, _)| targets.contains(target));
                rules.filter(|_| !command.is_empty()).for_each(|(_, rule)| rule.recipe.push(command.to_owned()));
                continue;
            }
            let line = line.split('#').next().unwrap_or_default();
            if let Some((left, value)) = line.split_once('=') {
                let variable = makefile.variables.entry(left.trim_end_matches([':', '?', '+']).trim().to_owned());
                let old = variable.or_default();
                *old = if left.ends_with('+') { format!("{old} {}", value.trim()) } else { value.trim().to_owned() };
            } else if let Some((left, right)) = line.split_once(':') {
                targets = makefile.expanded(left).unwrap_or_default().split_whitespace().map(String::from).collect();
                for target in &targets {
                    makefile.rules.entry(target.clone()).or_default().prerequisites += &format!(" {right}");
                }
            }
        }
        makefile
    }

    /// Nothing if it needs a function of make's, or a variable that is not in the file.
    fn expanded(&self, text: &str) -> Option<String> {
        const MOST_STEPS: usize = 100;
        let mut text = text.to_owned();
        for _ in 0..MOST_STEPS {
            let Some((before, rest)) = text.split_once('$') else { return Some(text) };
            let (name, after) = rest.strip_prefix(['(', '{'])?.split_once([')', '}'])?;
            text = format!("{before}{}{after}", self.variables.get(name)?);
        }
        None
    }

    /// Of `check: test` it is `test`.
    fn test_goal(&self) -> Option<&'static str> {
        let present = || TEST_GOALS.into_iter().filter(|goal| self.rules.contains_key(*goal));
        present().find(|goal| !self.rules[*goal].recipe.is_empty()).or_else(|| present().next())
    }

    /// What the goal needs before it runs the tests. Nothing if its own recipe builds them.
    fn programs(&self, goal: &str) -> Option<Vec<String>> {
        let Rule { prerequisites, recipe } = &self.rules[goal];
        let builds =
            |command: &String| command.contains(" -o") || command.contains("MAKE") || command.contains("make ");
        let targets =
            Vec::from_iter(self.expanded(prerequisites)?.replace('|', " ").split_whitespace().map(String::from));
        (!targets.is_empty() && !recipe.iter().any(builds)).then_some(targets)
    }

    /// A suite for each line of the goal's recipe that runs something of the project. `make check` is no test
    /// itself, since it may build the original again.
    fn commands(&self, goal: &str) -> Option<Vec<Table>> {
        let targets = self.programs(goal).unwrap_or_default();
        let is_a_run = |line: &&String| ["./", "sh ", "bash "].iter().any(|start| line.starts_with(start));
        let filled = |line: &String| match targets.first() {
            Some(first) => self.expanded(&line.replace("$<", first).replace("$^", &targets.join(" "))),
            None => self.expanded(line),
        };
        let lines = Vec::from_iter(self.rules[goal].recipe.iter().filter_map(filled));
        let mut lines = Vec::from_iter(lines.iter().filter(is_a_run).cloned());
        if lines.len() > MOST_COMMANDS {
            lines = vec![lines.join(" && ")];
        }
        let suite = |(line, number): (&String, usize)| {
            let is_plain = !line.contains(|c: char| !c.is_alphanumeric() && !" ./_-".contains(c));
            let words = if is_plain { line.split_whitespace().collect() } else { vec!["sh", "-c", line] };
            let name = if lines.len() == 1 { goal.to_owned() } else { format!("{goal}-{number}") };
            vec![("name", name.into()), ("command", words.into())]
        };
        (!lines.is_empty()).then(|| lines.iter().zip(1..).map(suite).collect())
    }
}

//! Asks the frameworks' programs for their cases, and finds those that pass only after another.

use super::baselines::Entrant;
use super::bench::Bench;
use super::fleet::Fleet;
use super::trial::{limits_of_original, plain};
use super::{layout, stages};
use crate::bounds::TESTS;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Made, Name, Recipe};
use crate::manifest::{Framework, Suite};
use crate::model::{Baseline, spelling};
use crate::sandbox::{Ending, Job, Launch, Outcome, Sockets};
use crate::suite::framework::Runner;
use crate::suite::{Test, ctest, folder_of, named_programs, narrowed, own_program, shown_program};
use crate::wording::{printable, shortened, some_of};
use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What a plain run of the original did.
#[derive(Serialize, Deserialize)]
struct Answer {
    ending: Ending,
    stdout: BString,
    stderr: BString,
}

impl Bench<'_> {
    /// Adds the frameworks' tests to the others, all in the order of the suites.
    pub fn with_cases(&self, fleet: &Fleet, mut tests: Vec<Test>) -> Result<Vec<Test>> {
        for suite in &self.subject.suites {
            match suite.framework() {
                Some(Framework::Ctest) => tests.extend(narrowed(suite, self.tests_of_ctest(fleet, suite)?)?),
                Some(framework) => tests.extend(narrowed(suite, self.tests_of(fleet, suite, framework)?)?),
                None => {}
            }
        }
        TESTS.check(tests.len() as u64, format_args!("the subject `{}`", self.subject.name))?;
        tests.sort_by_cached_key(|test| self.subject.suites.iter().position(|suite| suite.name == test.suite));
        Ok(tests)
    }

    fn tests_of_ctest(&self, fleet: &Fleet, suite: &Suite) -> Result<Vec<Test>> {
        fleet.ready(self, [None])?;
        let answer =
            self.ask(suite, fleet.get(None).original, ctest::listing(self.subject, suite, self.make.inputs)?)?;
        let tests = ctest::tests(self.subject, suite, &answer.stdout, self.make.inputs, &self.built_programs())?;
        let why = "ctest lists none; `cwd` must be the build folder";
        if tests.is_empty() { Err(no_tests(suite, why)) } else { Ok(tests) }
    }

    fn tests_of(&self, fleet: &Fleet, suite: &Suite, framework: Framework) -> Result<Vec<Test>> {
        let (inputs, builder) = (self.make.inputs, &fleet.sources.builder);
        let is_its_own = |product: &&crate::compile::Product| match suite.sources() {
            Some(_) => product.path.starts_with_str(folder_of(suite)),
            None => layout::frameworks_of(builder, product).contains(&framework),
        };
        let programs = match &suite.program {
            Some(globs) => named_programs(globs, inputs, &self.built_programs())?,
            None if self.subject.java.is_some() => vec![own_program(self.subject, suite)],
            None => builder.products.iter().filter(is_its_own).map(|product| product.path.clone()).collect(),
        };
        fleet.ready(self, programs.iter().map(Some))?;
        let list = |program: &BString| {
            let (runner, mut why) = (Runner::new(self.subject, suite, framework, program, inputs), None);
            for listing in runner.listings() {
                let answer = self.ask(suite, fleet.get(Some(program)).original, listing)?;
                // Catch2 exits with the number of its cases, and complains on standard error.
                let cases =
                    if matches!(answer.ending, Ending::Exit(_)) { runner.cases(&answer.stdout) } else { Vec::new() };
                if !cases.is_empty() {
                    return Ok(Ok((runner, cases)));
                }
                why.get_or_insert_with(|| {
                    format!("{} lists none; it {answer}", shown_program(program, &inputs.snapshot))
                });
            }
            Ok(Err(why.unwrap_or_default()))
        };
        let listed: Vec<_> = programs.par_iter().map(list).collect::<Result<_>>()?;
        let mut namesakes: HashMap<&String, u32> = HashMap::new();
        listed
            .iter()
            .flatten()
            .flat_map(|(_, cases)| cases)
            .for_each(|(case, _)| *namesakes.entry(case).or_default() += 1);
        let (mut tests, mut silent) = (Vec::new(), Vec::new());
        for (program, listed) in programs.iter().zip(&listed) {
            let shown = program.strip_prefix(folder_of(suite).as_bytes()).map(BString::from);
            let shown = shown.unwrap_or_else(|| shown_program(program, &inputs.snapshot));
            let name = |case: &String| if namesakes[case] > 1 { format!("{shown}/{case}") } else { case.clone() };
            match listed {
                Ok((runner, cases)) => {
                    tests.extend(cases.iter().map(|(own, case)| runner.test(&name(own), case, cases)))
                }
                Err(why) => silent.push(why),
            }
        }
        if tests.is_empty() {
            let unused = format!("the build makes no program that includes a header of {}", spelling(&framework));
            return Err(no_tests(suite, silent.first().copied().unwrap_or(&unused)));
        }
        silent
            .iter()
            .for_each(|why| self.warn(format!("the suite `{}` lacks the cases of a program: {why}", suite.name)));
        Ok(tests)
    }

    /// Gives a case that fails alone the reason, if it passes when those before it have run in the same process.
    pub fn find_order_dependence(
        &self,
        tests: &[Test],
        entrants: &[&Entrant],
        baselines: &mut [Baseline],
    ) -> Result<()> {
        let examine = |index: usize| {
            let (test, suite) = (&tests[index], self.subject.suites.iter().find(|it| it.name == tests[index].suite));
            let (Some(case), Some(program), Some((suite, Some(framework))), Baseline::Fail(_)) =
                (&test.case, &test.program, suite.map(|it| (it, it.framework())), &baselines[index])
            else {
                return Ok(None);
            };
            let is_before = |&other: &usize| {
                (&tests[other].suite, &tests[other].program, &baselines[other])
                    == (&test.suite, &test.program, &Baseline::Pass)
            };
            let before = Vec::from_iter((0..index).filter(is_before).map(|other| &tests[other]));
            let runner = Runner::new(self.subject, suite, framework, program, self.make.inputs);
            let passes_after = |count: usize| {
                let cases =
                    Vec::from_iter(before[..count].iter().filter_map(|it| it.case.as_deref()).chain([case.as_str()]));
                let answer = self.ask(suite, entrants[index].programs.original, runner.running(&cases))?;
                Ok(answer.ending == Ending::Exit(0))
            };
            if before.is_empty() || !passes_after(before.len())? {
                return Ok(None);
            }
            let (mut too_few, mut enough) = (0, before.len());
            while enough - too_few > 1 {
                let middle = too_few.midpoint(enough);
                *if passes_after(middle)? { &mut enough } else { &mut too_few } = middle;
            }
            Ok(Some((index, &before[enough - 1].id)))
        };
        let found = (0..tests.len()).into_par_iter().map(examine).filter_map(Result::transpose);
        let found: Vec<(usize, &String)> = found.collect::<Result<_>>()?;
        found
            .iter()
            .for_each(|(index, other)| baselines[*index] = Baseline::Fail(format!("it passes only after {other}")));
        if !found.is_empty() {
            let pairs = Vec::from_iter(
                found.iter().map(|(index, other)| format!("{} passes only after {other}", tests[*index].id)),
            );
            self.warn(format!("each case runs by itself, so these are left out: {}", some_of(&pairs)));
        }
        Ok(())
    }

    fn ask(&self, suite: &Suite, program: Digest, launch: Launch) -> Result<Answer> {
        let limits = limits_of_original(self);
        let recipe = Recipe::new("ask a program", 1).with("the run", &(program, &launch, limits, suite.network));
        self.make.task(Name::Member(stages::CASES), recipe, || {
            let job = Job { launch, runs: vec![plain(program, limits)], keep_output: true, ..Job::default() };
            let mut report = self.run_with(if suite.network { Sockets::All } else { Sockets::None }, &job)?;
            let Outcome { ending, stdout, stderr, .. } = report.outcomes.remove(0);
            let value = Answer { ending, stdout: stdout.bytes.into(), stderr: stderr.bytes.into() };
            Ok(Made { value, accesses: report.accesses, blobs: Vec::new() })
        })
    }
}

impl std::fmt::Display for Answer {
    /// Completes a sentence about the program.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let said = self.stderr.lines().chain(self.stdout.lines()).map(|line| line.trim()).find(|line| !line.is_empty());
        write!(f, "{}", self.ending)?;
        said.iter().try_for_each(|line| write!(f, ": {}", printable(&shortened(&line.to_str_lossy(), 200))))
    }
}

fn no_tests(suite: &Suite, why: &str) -> Error {
    Error::Setup(format!("the suite `{}` has no tests: {why}", suite.name))
}

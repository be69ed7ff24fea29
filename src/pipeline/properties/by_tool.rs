//! Decides properties by running an outside checker, in the sandbox, on each version that it can reach.

use super::sheet::Sheet;
use super::{Checked, Verifier, Version};
use crate::compile::{Variant, as_argument, first_error};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::manifest::{Analysis, Checker, Property};
use crate::paths::bytes_of;
use crate::pipeline::batches::work_in_pool;
use crate::pipeline::stages;
use crate::sandbox::{self, Access, Job, Launch, Limits, Outcome, Run, Sockets, Start};
use crate::toolchain;
use crate::verify::jbmc;
use crate::verify::{
    self, Detail, Finding, Invocation, Numbering, Setting, Typing, cbmc, command, frama_c, judge, spin,
};
use bstr::BString;
use std::path::Path;

const MOST_OUTPUT: u64 = 512 << 20;

/// A finding, and what the checker read.
type Found = (Finding, Vec<Access>);

impl Verifier<'_> {
    /// One property after another, so that each has its pool to itself.
    pub(super) fn by_tools<'p>(&self, properties: &[&'p Property], versions: &[Version]) -> Result<Vec<Checked<'p>>> {
        let mut sheets = Vec::new();
        for &property in properties {
            let tool = verify::tool_of(self.bench.subject, property)?;
            let recipe =
                self.grounds.of(property).recipe("checker", property).with("where the checker is", &tool.map(bytes_of));
            let sheet = Sheet::open(self, property, recipe.with("`ldflags`", &self.bench.subject.ldflags), versions);
            if sheet.lacks_original() && !self.bench.make.dry {
                let (finding, accesses) = self.run_on_original(property)?;
                sheet.add(vec![(Version::Original, finding)], accesses)?;
            }
            sheets.push(sheet);
        }
        sheets.iter().filter(|_| !self.bench.make.dry).try_for_each(|sheet| self.check_others(sheet))?;
        Ok(sheets.into_iter().map(Sheet::close).collect())
    }

    pub(super) fn run_on_original(&self, property: &Property) -> Result<Found> {
        let found = self.run_tool(property, Version::Original)?;
        match found.0.detail.as_deref() {
            Some(Detail::Refused(reason)) => {
                Err(Error::Setup(format!("the property {} cannot be checked on the original: {reason}", property.id())))
            }
            _ => Ok(found),
        }
    }

    fn check_others(&self, sheet: &Sheet) -> Result<()> {
        let (property, Some(original)) = (sheet.property, sheet.original()) else { return Ok(()) };
        let is_out_of_reach = self.out_of_reach(property);
        let (idle, to_check): (Vec<Version>, Vec<Version>) =
            sheet.others().iter().partition(|&&version| is_out_of_reach(version));
        // The original's reads go with its verdict, so that these fall when it does.
        sheet.add(
            idle.into_iter().map(|version| (version, original.answer.into())).collect(),
            sheet.accesses_of_original(),
        )?;
        self.bench.begin(&property.id(), to_check.len());
        let work = |&version: &Version| {
            let (finding, accesses) = self.run_tool(property, version)?;
            self.bench.advance(1);
            Ok(sheet.item(vec![(version, finding)], accesses))
        };
        let fitting = (sandbox::machine_memory() / property.memory_bytes).max(1) as usize;
        work_in_pool(&sheet.ledger, &to_check, property.jobs.unwrap_or(fitting), work, Ok, |item| sheet.note(item))
    }

    /// Whether a version changes only a function that cannot run with the property's entry.
    fn out_of_reach<'s>(&'s self, property: &'s Property) -> impl Fn(Version) -> bool + 's {
        let program = &self.grounds.of(property).original;
        let follows_calls = matches!(
            property.checker,
            Checker::Cbmc { .. } | Checker::Jbmc { .. } | Checker::FramaC { analysis: Analysis::Eva, .. }
        );
        let mut rows = vec![false; self.sources.catalogue.rows.len()];
        if follows_calls && !self.plain && program.gap().is_none() {
            let reachable = program.reachable_names(property.entry());
            let is_idle = |function: &str| !reachable.contains(function) && !program.named(function).is_empty();
            let by_function = self.sources.catalogue.mutants.chunk_by(|a, b| a.function == b.function);
            by_function.filter(|same| is_idle(&same[0].function)).flatten().for_each(|mutant| {
                rows[mutant.row] = !program.is_java()
                    || !self.sources.catalogue.rows[mutant.row].changes_declarations(&self.sources.files)
            });
        }
        move |version| matches!(version, Version::Row(row) if rows[row])
    }

    pub(super) fn run_tool(&self, property: &Property, version: Version) -> Result<Found> {
        self.run_tool_on(property, version, self.variant(version))
    }

    pub(super) fn run_tool_on(&self, property: &Property, version: Version, variant: Variant) -> Result<Found> {
        let (subject, ground) = (self.bench.subject, self.grounds.of(property));
        let tool = verify::tool_of(subject, property)?;
        let executable = match (&tool, &property.checker) {
            (None, Checker::Command { words, .. }) => {
                words[0].replace("{program}", &sandbox::program_path(&subject.name)).into()
            }
            _ => tool.as_ref().map(bytes_of).unwrap_or_default(),
        };
        let setting =
            Setting { subject, property, tool: executable, units: ground.sources().map(as_argument).collect() };
        let run = |invocation, program, read: &dyn Fn(i32, &Outcome) -> Finding| {
            // Why3 reaches its provers by a socket. No mutant runs there.
            let sockets =
                if matches!(property.checker, Checker::FramaC { .. }) { Sockets::Local } else { Sockets::None };
            let report =
                self.bench.run_with(sockets, &self.job(property, tool.as_deref(), invocation, &variant, program))?;
            let outcome = &report.outcomes[0];
            Ok((judge(outcome, |status| read(status, outcome)), report.accesses))
        };
        let does_not_build = |messages: String| Ok((Finding::refused(first_error(&messages)), Vec::new()));
        let (mut finding, accesses): Found = match &property.checker {
            &Checker::Cbmc { unwind, checks } => match self.texts_for_cbmc(property, &variant)? {
                Err(messages) => does_not_build(messages),
                Ok((texts, woven)) => {
                    let threads = cbmc::Threads::of(&texts);
                    run(
                        cbmc::invoke(&setting, texts, threads, woven.as_ref(), unwind, checks),
                        None,
                        &|status, outcome| cbmc::read(property, woven.as_ref(), threads, checks, status, outcome),
                    )
                }
            },
            &Checker::FramaC { analysis, alarms } => {
                run(frama_c::invoke(&setting, analysis), None, &|status, outcome| {
                    frama_c::read(analysis, alarms, property.entry(), status, outcome)
                })
            }
            Checker::Spin { model, claim, depth } => run(
                spin::invoke(&setting, self.bench.compiler.executable(), model, claim.as_ref(), *depth),
                None,
                &spin::read,
            ),
            Checker::Command { words, signs } => {
                match property.needs_program().then(|| self.build(version)).transpose()?.transpose() {
                    Err(messages) => does_not_build(messages),
                    Ok(program) => run(command::invoke(&setting, words), program, &|status, outcome| {
                        command::read(signs, status, outcome)
                    }),
                }
            }
            &Checker::Jbmc { unwind } => {
                let bytecode = ground.bytecode.as_ref().expect("the manifest gives JBMC only Java");
                match bytecode.for_jbmc(property, &ground.original, &variant)? {
                    Err(messages) => does_not_build(messages),
                    Ok((given, jar)) => run(jbmc::invoke(&setting, &given, jar, unwind), None, &|status, outcome| {
                        jbmc::read(property, &given, status, outcome)
                    }),
                }
            }
            Checker::Paths | Checker::Monitor => unreachable!("these are built in"),
        }?;
        if let Some(Detail::Counterexample(counterexample)) = finding.detail.as_deref_mut() {
            self.quote_sources(counterexample, &variant);
        }
        Ok((finding, accesses))
    }

    fn build(&self, version: Version) -> Result<Result<Digest, String>> {
        let built = self.fault(version).map(|(_, program)| Ok(Ok(*program)));
        built.unwrap_or_else(|| self.sources.builder.program(stages::SINGLES, &self.variant(version)))
    }

    #[expect(clippy::type_complexity, reason = "it has one caller")]
    fn texts_for_cbmc(
        &self,
        property: &Property,
        variant: &Variant,
    ) -> Result<Result<(Vec<Vec<u8>>, Option<Numbering>), String>> {
        let ground = self.grounds.of(property);
        let Some(temporal) = &property.temporal else {
            return Ok(ground.preprocessed(variant)?.map(|texts| (texts, None)));
        };
        Ok(ground.program(variant, false)?.and_then(|program| {
            program.complaint().map_or(Ok(()), |complaint| Err(complaint.clone()))?;
            let is_guarded = |name: &str| temporal.contract().is_some_and(|(function, ..)| function == name);
            let numbering = Numbering::of([&ground.original, &program]).with_values(&program, is_guarded);
            verify::values::Guard::of(temporal, &numbering)?;
            Ok((
                verify::weave(&program, &numbering, Typing::Copied, &|event| {
                    cbmc::is_woven(temporal, property.entry(), event)
                }),
                Some(numbering),
            ))
        }))
    }

    pub(super) fn job(
        &self,
        property: &Property,
        tool: Option<&Path>,
        invocation: Invocation,
        variant: &Variant,
        program: Option<Digest>,
    ) -> Job {
        let Invocation { words, mut placed, collect } = invocation;
        placed.extend(self.bench.compiler.placed(&variant.files));
        let mut env = toolchain::compiler_environment();
        env.extend([("PATH".to_owned(), toolchain::search_path(tool)), ("LANG".to_owned(), "C".to_owned())]);
        let executable: BString = words[0].clone();
        let (cwd, program_name) = (self.bench.make.inputs.snapshot.in_dir(b""), self.bench.subject.name.clone());
        let (cpu, memory_bytes) = (property.timeout, property.memory_bytes);
        let limits = Limits { cpu, blocked: cpu, memory_bytes, refuse_memory: false, output_bytes: MOST_OUTPUT };
        Job {
            launch: Launch { executable, args: words, env, cwd, program_name, ..Launch::default() },
            runs: vec![Run { program, control: Vec::new(), start: Start::Afresh, limits }],
            placed,
            collect,
            keep_output: true,
            ..Job::default()
        }
    }
}

//! Decides `paths` properties. A version is parsed once for them all, and most versions are one schemata.

use super::ground::Ground;
use super::sheet::Sheet;
use super::{Checked, Verifier, Version, budget_of, claim_of};
use crate::compile::{first_error, slot_of};
use crate::error::Result;
use crate::manifest::Property;
use crate::sandbox::check_interrupt;
use crate::verify::Finding;
use crate::verify::paths::{Checker, Claim, cost_alone};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// How many versions are checked before their findings are stored.
const SLOTS_AT_ONCE: usize = 4096;
const PARSED_AT_ONCE: usize = 128;

struct Job<'j, 'a, 'p> {
    sheet: &'j Sheet<'a, 'p>,
    claim: &'j Claim,
    checker: Checker<'j>,
}

impl Verifier<'_> {
    pub(super) fn by_paths<'p>(&self, properties: &[&'p Property], versions: &[Version]) -> Result<Vec<Checked<'p>>> {
        let open = |&property: &&'p Property| {
            Sheet::open(self, property, self.grounds.of(property).recipe("paths", property), versions)
        };
        let sheets: Vec<Sheet> = properties.par_iter().map(open).collect();
        let unfinished = || sheets.iter().filter(|sheet| !sheet.lacking.is_empty() && !self.bench.make.dry);
        let claims: Vec<Claim> = unfinished().filter_map(|sheet| claim_of(sheet.property)).collect();
        let mut by_harness: BTreeMap<_, Vec<Job>> = BTreeMap::new();
        for (sheet, claim) in unfinished().zip(&claims) {
            let job = Job { sheet, claim, checker: Checker::new(claim, budget_of(sheet.property)) };
            by_harness.entry(&sheet.property.harness).or_default().push(job);
        }
        self.bench.begin("paths", unfinished().map(|sheet| sheet.lacking.len()).sum());
        for jobs in by_harness.values() {
            let ground = self.grounds.of(jobs[0].sheet.property);
            jobs.par_iter()
                .filter(|job| job.sheet.lacks_original())
                .try_for_each(|job| self.check_original(ground, job))?;
            let is_switched = self.check_switched(ground, jobs)?;
            self.check_alone(ground, jobs, is_switched)?;
        }
        drop(by_harness);
        Ok(sheets.into_iter().map(Sheet::close).collect())
    }

    fn check_original(&self, ground: &Ground, job: &Job) -> Result<()> {
        let cpu = cost_alone(job.claim, budget_of(job.sheet.property), &ground.original)?;
        self.bench.advance(1);
        job.sheet
            .add(vec![(Version::Original, Finding { cpu, ..job.checker.check(&ground.original) })], ground.reader()?)
    }

    /// False if the schemata cannot serve, so that its mutants are still to be checked.
    fn check_switched(&self, ground: &Ground, jobs: &[Job]) -> Result<bool> {
        let rows_of =
            |job: &Job| Vec::from_iter(job.sheet.others().iter().filter_map(|&version| self.switched(version)));
        let rows: Vec<Vec<usize>> = jobs.iter().map(rows_of).collect();
        if rows.iter().all(Vec::is_empty) {
            return Ok(true);
        }
        if !ground.can_switch(&Vec::from_iter(jobs.iter().map(|job| job.claim))) {
            return Ok(false);
        }
        let Some(program) = ground.program(&self.schemata(), true)?.ok().filter(|it| it.complaint().is_none()) else {
            return Ok(false);
        };
        let pieces =
            jobs.iter().zip(&rows).flat_map(|(job, rows)| rows.chunks(SLOTS_AT_ONCE).map(move |rows| (job, rows)));
        Vec::from_iter(pieces).into_par_iter().try_for_each(|(job, rows)| {
            check_interrupt()?;
            let findings = job.checker.check_slots(&program, &Vec::from_iter(rows.iter().map(|&row| slot_of(row))));
            self.bench.advance(rows.len());
            job.sheet.add(rows.iter().map(|&row| Version::Row(row)).zip(findings).collect(), ground.reader()?)
        })?;
        Ok(true)
    }

    fn check_alone(&self, ground: &Ground, jobs: &[Job], skips_switched: bool) -> Result<()> {
        let mut wanted_by: BTreeMap<Version, Vec<usize>> = BTreeMap::new();
        for (index, job) in jobs.iter().enumerate() {
            let alone =
                job.sheet.others().iter().filter(|&&version| !skips_switched || self.switched(version).is_none());
            alone.for_each(|&version| wanted_by.entry(version).or_default().push(index));
        }
        let check = |(version, wanted_by): &(Version, Vec<usize>)| {
            let variant = self.variant(*version);
            let program =
                ground.program(&variant, skips_switched && !self.plain && matches!(version, Version::Row(_)))?;
            let find = |job: &Job| match (&program, job.sheet.original()) {
                (Err(messages), _) => Finding::refused(first_error(messages)),
                (Ok(program), Some(original)) if !self.plain && program.has_code_of(&ground.original) => {
                    original.answer.into()
                }
                (Ok(program), _) => job.checker.check(program),
            };
            let findings: Vec<_> = wanted_by.iter().map(|&index| (index, *version, find(&jobs[index]))).collect();
            self.bench.advance(findings.len());
            Ok(findings)
        };
        for some in Vec::from_iter(wanted_by).chunks(PARSED_AT_ONCE) {
            let mut by_job = vec![Vec::new(); jobs.len()];
            for (index, version, finding) in some.par_iter().map(check).collect::<Result<Vec<_>>>()?.concat() {
                by_job[index].push((version, finding));
            }
            jobs.iter().zip(by_job).try_for_each(|(job, findings)| job.sheet.add(findings, ground.reader()?))?;
        }
        Ok(())
    }
}

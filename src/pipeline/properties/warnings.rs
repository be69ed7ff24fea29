//! What a user should know about how the properties went.

use super::{Checked, Verifier, Version};
use crate::error::Result;
use crate::model::Answer;
use crate::verify::Detail;
use crate::wording::{count, some_of};
use rayon::prelude::*;

impl Verifier<'_> {
    pub fn warn_of(&self, all: &[Checked], versions: &[Version]) -> Result<()> {
        let doubts: Vec<Vec<String>> =
            all.par_iter().map(|it| self.grounds.of(it.property).doubts(it.property)).collect::<Result<_>>()?;
        let mut violated = Vec::new();
        for (checked, doubts) in all.iter().zip(doubts) {
            let (id, Some(baseline)) = (checked.property.id(), checked.baseline()) else { continue };
            doubts.first().into_iter().for_each(|doubt| self.bench.warn(format!("the property {id} {doubt}")));
            if let Some(reason) = baseline.reason() {
                self.bench
                    .warn(format!("the property {id} is left out, since it is unknown on the original: {reason}"));
            }
            let details = || versions.iter().filter_map(|version| checked.findings.get(version)?.detail.as_deref());
            let refusals: Vec<&String> =
                details().filter_map(|it| if let Detail::Refused(why) = it { Some(why) } else { None }).collect();
            if let Some(first) = refusals.first().and_then(|first| first.lines().next()) {
                self.bench.warn(format!(
                    "the checker of {id} failed on {}, which count as NA: {first}",
                    count(refusals.len(), "mutant")
                ));
            }
            if let cut @ 1.. = details().filter(|it| matches!(it, Detail::CutShort(_))).count() {
                self.bench.warn(format!(
                    "the checker of {id} crashed or met a limit on {}; raise `timeout` or `memory_mb`, or `run --retry`",
                    count(cut, "mutant")
                ));
            }
            violated.extend((baseline.answer == Answer::Violated).then_some(id));
        }
        if !violated.is_empty() {
            self.bench.warn(format!(
                "the original violates {}, so only mutants that do not are killed; `mutmake check` shows how",
                some_of(&violated)
            ));
        }
        Ok(())
    }
}

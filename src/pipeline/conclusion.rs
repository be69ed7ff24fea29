//! What a run writes once its subjects are done: the summary, the reports, the timings and the lock.

use super::{Study, Update};
use crate::error::Result;
use crate::manifest::{Experiment, Subject};
use crate::report::{StudySummary, SubjectState};
use crate::wording::mixed_machines;
use std::time::Instant;

impl Study<'_> {
    /// All but the lock.
    pub fn conclude(&self, outcomes: &[(&Subject, Result<Update>)]) -> Result<StudySummary> {
        self.finish_sharing();
        let state = |(subject, outcome): &(&Subject, Result<Update>)| SubjectState {
            name: subject.name.clone(),
            error: outcome.as_ref().err().map(ToString::to_string),
            summary: outcome.as_ref().ok().map(|update| update.summary.clone()),
        };
        let whole = self.summarise(&Vec::from_iter(outcomes.iter().map(state)))?;
        let began = Instant::now();
        let has_published = self.publish(&whole)?;
        self.results.change_timings(|timings| {
            let timed = outcomes
                .iter()
                .filter_map(|(it, update)| Some((it.name.clone(), update.as_ref().ok()?.timing.clone()?)));
            let timed = Vec::from_iter(timed);
            // Reports that are only written again must not make an artifact another.
            if has_published && (!timed.is_empty() || timings.report_seconds.is_none()) {
                timings.report_seconds = Some(began.elapsed().as_secs_f64());
            }
            timings.subjects.extend(timed);
            timings.subjects.retain(|name, _| whole.subjects.iter().any(|it| it.name == *name));
        })?;
        let machines = whole.subjects.iter().flat_map(|it| &it.summary).flat_map(|it| &it.machines);
        mixed_machines(machines.map(String::as_str)).inspect(|it| self.observer.say(&format!("warning: {it}")));
        Ok(whole)
    }

    /// Writes `summary.json`. Subjects that this run left alone keep their entries.
    fn summarise(&self, fresh: &[SubjectState]) -> Result<StudySummary> {
        let earlier = self.results.read_summary().map_or_else(Vec::new, |summary| summary.subjects);
        let state = |subject: &Subject| {
            let known = fresh.iter().chain(&earlier).find(|state| state.name == subject.name).cloned();
            known.unwrap_or_else(|| SubjectState {
                name: subject.name.clone(),
                error: Some("it has not run yet".to_owned()),
                summary: None,
            })
        };
        let Experiment { name, seed, settings, subjects, .. } = &self.experiment;
        let summary = StudySummary::new(name.clone(), *seed, *settings, subjects.iter().map(state).collect());
        self.results.write_summary(&summary).map(|()| summary)
    }
}

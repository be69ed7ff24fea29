//! PIT's `mutations.xml`, which is complete only with `fullMutationMatrix`.

use super::{Tests, read_text, settled};
use crate::error::{Error, Result};
use crate::model::{Dataset, MutantRecord, Status};
use std::path::Path;

pub fn read(path: &Path) -> Result<Dataset> {
    let text = read_text(path)?;
    let document = roxmltree::Document::parse(&text).map_err(|cause| Error::unreadable(path, cause))?;
    if !document.root_element().has_tag_name("mutations") {
        return Err(Error::unreadable(path, "it has no <mutations>, so it is not PIT's"));
    }
    let (mut dataset, mut tests) = (Dataset::default(), Tests::default());
    for (mutation, number) in document.root_element().children().filter(|it| it.has_tag_name("mutation")).zip(1..) {
        let child = |name: &str| mutation.children().find(|it| it.has_tag_name(name));
        let field = |name: &str| child(name).and_then(|it| it.text()).unwrap_or_default().trim();
        let status = match mutation.attribute("status").unwrap_or_default() {
            "KILLED" | "TIMED_OUT" | "MEMORY_ERROR" => Status::Killed,
            "SURVIVED" => Status::Survived,
            "NO_COVERAGE" => Status::Unreached,
            "EQUIVALENT" => Status::Equivalent,
            "NON_VIABLE" | "RUN_ERROR" | "STARTED" | "NOT_STARTED" => Status::Invalid,
            other => {
                let line = document.text_pos_at(mutation.range().start).row;
                return Err(Error::Input(format!("{}:{line}: `{other}` is no status of PIT's", path.display())));
            }
        };
        let record = MutantRecord {
            id: format!("{number}"),
            operator: field("mutator").rsplit('.').next().unwrap_or_default().to_owned(),
            status,
            file: field("sourceFile").to_owned(),
            line: field("lineNumber").parse().unwrap_or(0),
            function: field("mutatedMethod").to_owned(),
            replacement: field("description").to_owned(),
            ..MutantRecord::default()
        };
        if status == Status::Invalid {
            dataset.without_cells.push(record);
            continue;
        }
        let (position, listed) = (dataset.mutants.len(), |name| field(name).split('|').filter(|id| !id.is_empty()));
        listed("killingTests")
            .chain(listed("killingTest"))
            .for_each(|id| tests.named(id).kills.grow_and_insert(position));
        listed("succeedingTests").for_each(|id| tests.named(id).reaches.grow_and_insert(position));
        dataset.has_coverage |= child("succeedingTests").is_some();
        dataset.extent.stops_at_first_kill |= child("killingTest").is_some();
        dataset.mutants.push(record);
    }
    Ok(settled(Dataset { detectors: tests.records, ..dataset }))
}

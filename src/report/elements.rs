//! `mutation-report.json`, in the Mutation Testing Elements format. It can be large, so it is streamed.

use super::Report;
use crate::analysis::transpose;
use crate::model::{Dataset, MutantRecord, Status};
use fixedbitset::FixedBitSet;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let framework = json!({ "name": "mutmake", "version": env!("CARGO_PKG_VERSION") });
    write!(out, r#"{{"schemaVersion":"2","thresholds":{{"high":80,"low":60}},"framework":{framework},"files":{{"#)?;
    let (mut test_files, mut numbered, mut separator) = (BTreeMap::<String, Vec<Value>>::new(), 0, "");
    for (data, _) in &report.subjects {
        // Paths and mutants' ids are unique only within a subject.
        let prefix = if report.subjects.len() > 1 { format!("{}/", data.name) } else { String::new() };
        for (detector, number) in data.detectors.iter().zip(numbered..) {
            test_files
                .entry(format!("{prefix}{}", detector.set))
                .or_default()
                .push(json!({ "id": number.to_string(), "name": detector.id }));
        }
        let quoted = Vec::from_iter((numbered..numbered + data.detectors.len()).map(|number| format!("\"{number}\",")));
        numbered += data.detectors.len();
        let by_mutant = |of: fn(&crate::model::DetectorRecord) -> &FixedBitSet| {
            transpose(&Vec::from_iter(data.detectors.iter().map(of)), data.mutants.len())
        };
        let lists = [("killedBy", by_mutant(|it| &it.kills)), ("coveredBy", by_mutant(|it| &it.reaches))];
        for (file, mutants) in by_file(data) {
            let source = data.sources.iter().find(|(path, _)| path == file).map_or("", |(_, text)| text);
            let language =
                file.rsplit_once('.').map_or("c", |(_, extension)| if extension == "h" { "c" } else { extension });
            let opening = json!({ "language": language, "source": source });
            write!(
                out,
                "{}{}:{},\"mutants\":[",
                std::mem::replace(&mut separator, ","),
                json!(prefix.clone() + file),
                unclosed(&opening)
            )?;
            for (index, (position, mutant)) in mutants.into_iter().enumerate() {
                let mut text =
                    format!("{}\n{}", if index > 0 { "," } else { "" }, unclosed(&described(mutant, &prefix)));
                for (key, sets) in
                    lists.iter().filter(|(_, sets)| sets.get(position).is_some_and(|set| !set.is_clear()))
                {
                    text += &format!(",\"{key}\":[");
                    sets[position].ones().for_each(|detector| text += &quoted[detector]);
                    text.replace_range(text.len() - 1.., "]");
                }
                out.write_all((text + "}").as_bytes())?;
            }
            out.write_all(b"]}")?;
        }
    }
    let test_files = Value::from_iter(test_files.into_iter().map(|(set, tests)| (set, json!({ "tests": tests }))));
    writeln!(out, "}},\"testFiles\":{test_files}}}")
}

/// An object without its closing brace.
fn unclosed(object: &Value) -> String {
    let mut text = object.to_string();
    text.pop();
    text
}

fn by_file(data: &Dataset) -> BTreeMap<&str, Vec<(usize, &MutantRecord)>> {
    let mut files: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    data.mutants
        .iter()
        .chain(&data.without_cells)
        .enumerate()
        .for_each(|entry| files.entry(&entry.1.file).or_default().push(entry));
    files
}

fn described(mutant: &MutantRecord, prefix: &str) -> Value {
    let status = match mutant.status {
        Status::Killed => "Killed",
        Status::Survived => "Survived",
        Status::Unreached => "NoCoverage",
        Status::Equivalent | Status::Ignored => "Ignored",
        Status::Invalid => "CompileError",
    };
    let whole_line = ((mutant.line, 1), (mutant.line.saturating_add(1), 1), &mutant.replacement);
    let (start, end, replacement) = mutant.patch.as_ref().map_or(whole_line, |it| (it.start, it.end, &it.text));
    let [start, end] = [start, end].map(|(line, column)| json!({ "line": line.max(1), "column": column.max(1) }));
    let mut object = json!({
        "id": format!("{prefix}{}", mutant.id),
        "mutatorName": mutant.operator,
        "replacement": replacement,
        "location": { "start": start, "end": end },
        "status": status,
    });
    if mutant.status == Status::Equivalent {
        object["statusReason"] = "It is equivalent to the original.".into();
    }
    object
}

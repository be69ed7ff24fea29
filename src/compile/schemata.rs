//! Builds all switchable mutants into one program, leaving out those that keep it from building.

use super::builder::{Builder, Variant, digest_without_layout};
use super::instrument::{Form, Instrumenter, ROW_MARK};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Name, Recipe};
use crate::paths::split;
use bstr::ByteSlice;
use fixedbitset::FixedBitSet;
use std::collections::BTreeSet;

pub struct Schemata {
    pub program: Digest,
    /// The rows that it can switch on.
    pub rows: FixedBitSet,
}

struct Search<'a> {
    builder: &'a Builder<'a>,
    instrumenter: &'a Instrumenter<'a>,
    name: &'a str,
}

impl Schemata {
    /// The inner error is the compiler's, if the sources do not even build with their steps counted.
    pub fn build(builder: &Builder, instrumenter: &Instrumenter, name: &str) -> Result<Result<Schemata, String>> {
        let repeatable = !builder.units.iter().any(|unit| unit.counts_expansions);
        let mut rows = if repeatable { instrumenter.switchable() } else { Vec::new() };
        // Bypasses only make runs quicker.
        let form = if repeatable && !builder.compiler.subject.suites.is_empty() { Form::Quick } else { Form::Simple };
        let all = instrumenter.schemata(&rows, form);
        let mut build = builder.program(name, &all)?;
        if build.is_err() {
            if let Err(messages) = builder.program(name, &instrumenter.schemata(&[], Form::Simple))? {
                return Ok(Err(messages));
            }
            let sources: Vec<Digest> = all.files.iter().map(|(_, text)| digest_without_layout(text)).collect();
            let recipe = Recipe::new("fit the schemata", 1).including(&builder.recipe()).with("the mutants", &sources);
            let search = Search { builder, instrumenter, name };
            rows = builder.compiler.make.task(Name::Member(name), recipe, || Ok(search.fitting(rows)?.into()))?;
            build = builder.program(name, &instrumenter.schemata(&rows, form))?;
        }
        if build.is_err() {
            build = builder.program(name, &instrumenter.schemata(&rows, Form::Simple))?;
        }
        Ok(build.map(|program| Schemata { program, rows: rows.into_iter().collect() }))
    }
}

impl Search<'_> {
    /// Drops the rows that the compiler's messages point at; where they point at none, halves.
    fn fitting(&self, mut rows: Vec<usize>) -> Result<Vec<usize>> {
        while !rows.is_empty() {
            let variant = self.instrumenter.schemata(&rows, Form::Marked);
            let Err(messages) = self.builder.program(self.name, &variant)? else { break };
            let blamed = self.instrumenter.blamed_in_java(&rows, &messages);
            let (blamed, before) = (blamed.unwrap_or_else(|| blamed_rows(&variant, &messages)), rows.len());
            rows.retain(|row| !blamed.contains(row));
            if rows.len() == before {
                let (low, high) = rows.split_at(before / 2);
                let halves = if low.is_empty() {
                    Vec::new()
                } else {
                    [self.fitting(low.to_vec())?, self.fitting(high.to_vec())?].concat()
                };
                // Rows that only clash with each other all get their own builds.
                rows = if halves.len() < before { halves } else { Vec::new() };
            }
        }
        Ok(rows)
    }
}

/// The rows whose marks come last before the lines that the messages name.
fn blamed_rows(variant: &Variant, messages: &str) -> BTreeSet<usize> {
    let mut blamed = BTreeSet::new();
    // These point at declarations, such as the candidates for a call.
    let is_aside =
        |line: &&str| line.contains(": note: ") && !line.contains("macro") && !line.contains("requested here");
    let messages = Vec::from_iter(messages.lines().filter(|line| !is_aside(line))).join("\n");
    for (path, text) in &variant.files {
        let lines: Vec<&[u8]> = text.lines().collect();
        let name = format!("{}:", split(path).1.as_bstr());
        let numbers = messages.split(&name).skip(1).filter_map(|rest| rest.split(':').next()?.parse::<usize>().ok());
        for number in numbers {
            let mark = lines
                .iter()
                .take(number)
                .rev()
                .find_map(|line| line.strip_prefix(ROW_MARK.as_bytes())?.split_str("*/").next());
            blamed.extend(
                mark.into_iter()
                    .flat_map(|rows| rows.fields())
                    .filter_map(|row| row.to_str().ok()?.parse::<usize>().ok()),
            );
        }
    }
    blamed
}

//! The README of an artifact, with what an evaluation committee asks for.

use super::{Lock, STUDY_FOLDER, container};
use crate::paths::{escaped, join, split};
use crate::report::{Exhibit, StudySummary, Summary, Timings, in_markdown};
use crate::wording::{count, number, percent, some_of};
use indicatif::HumanBytes;
use std::collections::BTreeSet;

const TEMPLATE: &str = include_str!("README.md.in");

pub struct Readme<'a> {
    pub title: &'a str,
    /// From the top folder.
    pub manifest: &'a [u8],
    pub lock: &'a Lock,
    pub summary: &'a StudySummary,
    pub timings: &'a Timings,
    pub exhibits: &'a [Exhibit],
    pub has_placeholders: bool,
    pub has_cache: bool,
    /// The tools that the container lacks.
    pub unowned: &'a [String],
}

impl Readme<'_> {
    pub fn text(&self) -> String {
        let (folder, manifest) = split(self.manifest);
        let beside = |name: &str| code(&escaped(&join(folder, name.as_bytes())));
        let summaries = || self.summary.subjects.iter().filter_map(|it| Some((&it.name, it.summary.as_ref()?)));
        let machines = Vec::from_iter(BTreeSet::from_iter(summaries().flat_map(|(_, it)| &it.machines)));
        let tool = |(name, tool): (&String, &super::Tool)| {
            format!("| {} | {} |\n", code(name), in_markdown(tool.version.as_deref().unwrap_or("not known")))
        };
        let when = |applies: bool, text: &str| if applies { text.to_owned() } else { String::new() };
        let unowned = format!(" The container lacks {}, which no package had.", in_markdown(&some_of(self.unowned)));
        let values = [
            ("title", in_markdown(self.title)),
            ("mutmake", in_markdown(&self.lock.tools.mutmake)),
            ("manifest", code(&escaped(self.manifest))),
            ("lock", beside(Lock::FILE)),
            ("results", beside("results")),
            ("folder", code(&escaped(if folder.is_empty() { STUDY_FOLDER.as_bytes() } else { folder }))),
            (
                "options",
                when(manifest != crate::manifest::FILE_NAME.as_bytes(), &format!(" -f {}", word(&escaped(manifest)))),
            ),
            ("seed", self.lock.seed.to_string()),
            ("placeholders", when(self.has_placeholders, " A file of which it saw only the name is blank.")),
            (
                "cache",
                when(
                    self.has_cache,
                    &format!("\n| {} | The cache, which `verify` does not use. |", beside(".mutmake")),
                ),
            ),
            ("system", in_markdown(container::system().get("PRETTY_NAME").map_or("Linux", String::as_str))),
            ("machines", in_markdown(&some_of(&machines))),
            ("tools", self.lock.tools.programs.iter().map(tool).collect()),
            ("unowned", when(!self.unowned.is_empty(), &unowned)),
            ("subjects", summaries().map(|(name, summary)| self.subject(name, summary)).collect()),
            ("exhibits", self.exhibits.chunk_by(|a, b| stem(a) == stem(b)).map(|forms| self.exhibit(forms)).collect()),
        ];
        filled(TEMPLATE, &values)
    }

    fn subject(&self, name: &String, summary: &Summary) -> String {
        let timing = self.timings.subjects.get(name);
        let time = timing.map_or_else(
            || "not recorded".to_owned(),
            |it| {
                let part =
                    (it.computed_cells != summary.cells).then(|| format!(", for {}", count(it.computed_cells, "cell")));
                format!("{} on {}{}", duration(it.seconds), count(it.cores, "core"), part.unwrap_or_default())
            },
        );
        format!(
            "| {} | {} | {} | {} | {} | {time} | {} |\n",
            in_markdown(name),
            number(summary.mutants.total),
            number(summary.tests.total + summary.properties.total),
            summary.score.map_or_else(|| "none".to_owned(), percent),
            code(&format!("mutmake verify FILE --subject {}", word(name))),
            timing.map_or_else(|| "not recorded".to_owned(), |it| HumanBytes(it.cache_bytes).to_string()),
        )
    }

    fn exhibit(&self, forms: &[Exhibit]) -> String {
        format!(
            "| {} | {} | `mutmake verify FILE --tables-only --out DIR` | {} | {} |\n",
            code(&if let [only] = forms { only.path.clone() } else { format!("{}.*", stem(&forms[0])) }),
            in_markdown(&forms[0].title),
            self.timings.report_seconds.map_or_else(|| "not recorded".to_owned(), duration),
            HumanBytes(forms.iter().map(|it| it.content.len() as u64).sum()),
        )
    }
}

fn stem(exhibit: &Exhibit) -> &str {
    exhibit.path.rsplit_once('.').map_or(&exhibit.path, |(stem, _)| stem)
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{:.1} s", seconds.max(0.1)),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// For a shell.
fn word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// In a table's cell.
fn code(text: &str) -> String {
    if text.contains(['`', '|']) { in_markdown(text) } else { format!("`{text}`") }
}

/// Replaces each `{name}` in one pass, so that nothing within a value is.
pub(super) fn filled(template: &str, values: &[(&str, String)]) -> String {
    let mut parts = template.split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let known = part.split_once('}').and_then(|(name, rest)| Some((values.iter().find(|it| it.0 == name)?, rest)));
        known.map_or_else(|| format!("{text}{{{part}"), |((_, value), rest)| format!("{text}{value}{rest}"))
    })
}

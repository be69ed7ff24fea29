//! What the commands that propose entries for a manifest share.

use super::Context;
use super::args::{Fewer, Scope};
use super::console::complain;
use crate::derive::{Placement, Proposal};
use crate::error::{Error, Result};
use crate::manifest::Subject;
use crate::pipeline::Study;
use crate::text;
use crate::wording::some_of;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Proposing {
    /// The subject, where the manifest has several
    #[arg(long, value_name = "NAME")]
    pub subject: Option<String>,
    /// Write the entries to this file, for the subject's `include`
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub fewer: Fewer,
}

impl Proposing {
    /// Refuses a file of the user's as `--out` before any time is spent.
    pub(super) fn open<'c>(&self, context: &'c Context) -> Result<Study<'c>> {
        self.out.as_deref().map_or(Ok(()), |out| check_replaceable(context, out))?;
        let open = || context.open(&Scope { fewer: self.fewer.clone(), ..Scope::default() }, true);
        match (open(), &self.out) {
            // The manifest may include it already.
            (Err(_), Some(out)) if !out.exists() => {
                write(out, mark(context))?;
                open().inspect_err(|_| drop(fs::remove_file(out)))
            }
            (opened, _) => opened,
        }
    }

    /// Without the entries of the file that `--out` will replace.
    pub fn subject(&self, study: &Study) -> Result<Subject> {
        match study.subjects(self.subject.as_slice())?[..] {
            [only] => Ok(self.out.as_deref().map_or_else(|| only.clone(), |out| only.without_entries_of(out))),
            ref all => Err(Error::Input(format!(
                "choose a subject with --subject: {}",
                some_of(&Vec::from_iter(all.iter().map(|subject| &subject.name)))
            ))),
        }
    }

    /// `facts` is an object, for `--json`. An empty proposal prints nothing, and replaces no file.
    pub(super) fn deliver(&self, context: &Context, proposal: &Proposal, mut facts: Value) -> Result<()> {
        let text = if proposal.entries.is_empty() { String::new() } else { proposal.text(Placement::Appended) };
        match &self.out {
            Some(path) if text.is_empty() && path.exists() => complain(&format!("{} stays as it is", path.display())),
            Some(path) => {
                check_replaceable(context, path)?;
                write(path, mark(context) + &proposal.text(Placement::Included))?;
                complain(&format!("wrote {}, for the subject's `include`", path.display()));
            }
            None if context.console.json || text.is_empty() => {}
            None => self.check_appendable(context, &text).map(|()| context.console.print(text.as_bytes()))?,
        }
        (facts["entries"], facts["toml"]) = (json!(proposal.to_json()), json!(text));
        context.console.answer(|| facts);
        Ok(())
    }

    fn check_appendable(&self, context: &Context, entries: &str) -> Result<()> {
        let manifest = text::decode(&text::plain_bytes(&fs::read(&context.global.file).unwrap_or_default()));
        let Ok(whole) = toml::from_str::<Value>(&(manifest + entries)) else {
            let problem = "the manifest has its entries in a list, to which none can be appended";
            return Err(Error::Input(format!("{problem}; write these for an `include` with --out FILE")));
        };
        let last = whole["subject"].as_array().and_then(|subjects| subjects.last()?["name"].as_str());
        if let Some((own, last)) = self.subject.as_deref().zip(last).filter(|(own, last)| own != last) {
            complain(&format!("warning: these are for `{own}`; at the manifest's end they would belong to `{last}`"));
        }
        Ok(())
    }
}

/// The first line of a file that this command's `--out` may replace.
fn mark(context: &Context) -> String {
    format!("# For a subject's `include`. `mutmake {} --out` wrote this file, and replaces it.\n", context.command)
}

fn check_replaceable(context: &Context, path: &Path) -> Result<()> {
    let is_ours =
        |bytes: Vec<u8>| bytes.is_empty() || text::plain_bytes(&bytes).starts_with(mark(context).trim_end().as_bytes());
    match !path.exists() || fs::read(path).is_ok_and(is_ours) {
        true => Ok(()),
        false => Err(Error::Input(format!(
            "{} is there already, and `mutmake {}` did not write it",
            path.display(),
            context.command
        ))),
    }
}

fn write(path: &Path, text: String) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.map_err(|cause| Error::Input(format!("cannot write {}: {cause}", path.display())))
}

//! What the commands that propose entries for a manifest share.

use super::Context;
use super::args::{Fewer, Scope};
use super::console::complain;
use crate::derive::{Placement, Proposal};
use crate::error::{Error, Result};
use crate::manifest::Subject;
use crate::pipeline::Study;
use crate::wording::some_of;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// The first line of a file that `--out` may replace.
const MARK: &str = "# Written by mutmake, for a subject's `include`.";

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
        self.out.as_deref().map_or(Ok(()), check_replaceable)?;
        context.open(&Scope { fewer: self.fewer.clone(), ..Scope::default() }, true)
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

    /// `facts` is an object, for `--json`. An empty proposal prints nothing, and leaves a file without entries.
    pub(super) fn deliver(&self, context: &Context, proposal: &Proposal, mut facts: Value) -> Result<()> {
        let text = if proposal.entries.is_empty() { String::new() } else { proposal.text(Placement::Appended) };
        if let Some(path) = &self.out {
            let text = format!("{MARK}\n{}", proposal.text(Placement::Included));
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
            written.map_err(|cause| Error::Input(format!("cannot write {}: {cause}", path.display())))?;
            complain(&format!("wrote {}, for the subject's `include`", path.display()));
        } else if !context.console.json {
            context.console.print(text.as_bytes());
        }
        (facts["entries"], facts["toml"]) = (json!(proposal.to_json()), json!(text));
        context.console.answer(|| facts);
        Ok(())
    }
}

fn check_replaceable(path: &Path) -> Result<()> {
    let is_ours = |bytes: &[u8]| bytes.is_empty() || crate::text::plain_bytes(bytes).starts_with(MARK.as_bytes());
    match !path.exists() || fs::read(path).is_ok_and(|bytes| is_ours(&bytes)) {
        true => Ok(()),
        false => Err(Error::Input(format!("{} is there already, and mutmake did not write it", path.display()))),
    }
}

//! `mutmake pack`.

use super::Context;
use super::args::Scope;
use crate::artifact::Packed;
use crate::error::{Error, Result};
use crate::wording::count;
use clap::Args;
use indicatif::HumanBytes;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Pack {
    /// The archive to write, such as study.tar.gz
    #[arg(value_name = "FILE")]
    archive: PathBuf,
    /// Add what the latest run used of the cache
    #[arg(long)]
    with_cache: bool,
    /// The results [default: results beside the manifest]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn pack(context: &Context, Pack { archive, with_cache, out }: Pack) -> Result<u8> {
    let name = archive.to_string_lossy();
    if !name.ends_with(".tar.gz") && !name.ends_with(".tgz") {
        return Err(Error::Input(format!("an artifact's name ends in .tar.gz, as in {name}.tar.gz")));
    } else if archive.exists() && !crate::store::is_artifact(&archive) {
        return Err(Error::Input(format!("{name} is there already, and is no artifact; it is left as it is")));
    } else if !std::path::absolute(&archive).is_ok_and(|it| it.parent().is_some_and(|folder| folder.is_dir())) {
        return Err(Error::Input(format!("there is no folder for {name}")));
    }
    let study = context.open(&Scope { out, ..Scope::default() }, false)?;
    let artifact = study.pack(&archive, with_cache)?;
    let files = Vec::from_iter(artifact.contents.files.iter().filter(|(_, packed)| **packed != Packed::Folder));
    let (cached, others): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| path.contains("/.mutmake/"));
    let size = |files: &[(&String, &Packed)]| files.iter().map(|(_, packed)| packed.bytes()).sum::<u64>();
    for (path, packed) in &others {
        let is_placeholder = artifact.placeholders.contains(*path);
        let size = if is_placeholder { "name only".to_owned() } else { HumanBytes(packed.bytes()).to_string() };
        context.console.say(format!("{size:>11}  {path}"));
    }
    if with_cache {
        context.console.say(format!(
            "{:>11}  the cache, in {}",
            HumanBytes(size(&cached)).to_string(),
            count(cached.len(), "file")
        ));
    }
    let (bytes, unpacked) = (archive.metadata().map_or(0, |it| it.len()), size(&cached) + size(&others));
    context.console.say(format!(
        "Wrote {name}: {}, from {} of {}. `mutmake verify` reproduces it.",
        HumanBytes(bytes),
        count(files.len(), "file"),
        HumanBytes(unpacked)
    ));
    let file = |(path, packed): &(&String, &Packed)| json!({ "path": path, "bytes": packed.bytes(), "name_only": artifact.placeholders.contains(*path) });
    context
        .console
        .answer(|| json!({ "artifact": name, "bytes": bytes, "files": Vec::from_iter(files.iter().map(file)) }));
    Ok(0)
}

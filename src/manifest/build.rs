//! What a manifest says of the project's own build.

use super::files::from_dir;
use super::validate::refuse_nul;
use super::{Origin, format};
use crate::error::Result;
use bstr::BString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a command as a list of words, or a list of such commands")]
pub enum Commands {
    One(Vec<String>),
    Several(Vec<Vec<String>>),
}

#[derive(Clone, Serialize)]
pub struct OwnBuild {
    /// Each a list of words. With none, mutmake builds the program itself.
    pub commands: Vec<Vec<String>>,
    /// From the subject's `dir`.
    pub compile_commands: Option<BString>,
    /// Whether the manifest names no compiler.
    pub has_default_compiler: bool,
}

impl OwnBuild {
    pub(super) fn checked(written: &format::Subject, dir: &Path, origin: &Origin) -> Result<OwnBuild> {
        let commands = match written.build.clone() {
            None => Vec::new(),
            Some(Commands::One(words)) => vec![words],
            Some(Commands::Several(commands)) => commands,
        };
        refuse_nul(commands.iter().flatten(), &origin.key("build"))?;
        if commands.iter().any(Vec::is_empty) {
            return Err(origin.key("build").error("the command is empty", "write it as a list: [\"make\", \"all\"]"));
        }
        let of_our_build = [("cflags", &written.cflags), ("ldflags", &written.ldflags)];
        if let Some((key, _)) =
            of_our_build.iter().find(|(_, flags)| !commands.is_empty() && flags.iter().any(|it| !it.is_empty()))
        {
            return Err(origin
                .key(key)
                .error(format!("`{key}` does not reach the project's own build"), "give the flags to `build`"));
        }
        // The build itself shows each file's flags, and is never out of date.
        let compile_commands =
            written.compile_commands.as_ref().filter(|_| commands.is_empty()).map(|path| from_dir(dir, path));
        Ok(OwnBuild { commands, compile_commands, has_default_compiler: written.compiler.is_none() })
    }
}

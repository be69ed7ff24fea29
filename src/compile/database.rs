//! A compilation database, `compile_commands.json`, which gives each file its flags.

use super::arguments::Arguments;
use super::plan::{Command, Driver, with_paths_moved};
use crate::error::Result;
use crate::manifest::{Subject, hint};
use crate::paths::{as_path, bytes_of, normalised, relative};
use crate::store::Inputs;
use crate::text;
use bstr::{BString, ByteSlice};
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// By the files' paths from `dir`. Of several commands for one file, the first counts.
pub fn read_database(subject: &Subject, path: &BString, inputs: &Inputs) -> Result<HashMap<BString, Command>> {
    let (origin, snapshot) = (subject.origin.key("compile_commands"), &inputs.snapshot);
    if !snapshot.is_file(&snapshot.in_dir(path)) {
        return Err(origin.error(format!("there is no file `{path}`"), hint(snapshot, path)));
    }
    let entries: Vec<Entry> = serde_json::from_str(&text::decode(&text::plain_bytes(&inputs.read(path)?)))
        .map_err(|cause| origin.error(format!("{path} is not a compilation database: {cause}"), ""))?;
    let mut commands = HashMap::new();
    for Entry { directory, file, arguments, command } in entries {
        let words = arguments.or_else(|| shlex::split(&command?)).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| origin.error(format!("{path} has no readable command for {file}"), ""))?;
        let directory = subject.dir.join(as_path(path)).with_file_name("").join(directory);
        // The compiler must read the copy, wherever that has the file.
        let from_dir = |path: &str| {
            let whole = directory.join(path);
            let real = bytes_of(whole.canonicalize().unwrap_or(whole));
            let way = relative(&bytes_of(&subject.dir), &normalised(&real));
            let is_copied = !way.starts_with(b"..") || snapshot.find(&snapshot.in_dir(&way)).is_some();
            Some(if way.is_empty() { ".".to_owned() } else { if is_copied { way } else { real }.to_string() })
        };
        let is_launcher = |word: &&String| Path::new(word).ends_with("ccache") || Path::new(word).ends_with("sccache");
        let words = Vec::from_iter(words.iter().skip_while(is_launcher).map(|word| BString::from(word.as_str())));
        let Some((tool, words)) = words.split_first() else { continue };
        let arguments = Arguments::read(words, tool.contains_str("++"));
        let (Some((_, language)), Some(source)) = (arguments.sources().next(), from_dir(&file)) else { continue };
        let flags = with_paths_moved(arguments.flags().iter().map(ToString::to_string), from_dir);
        let flags = flags.into_iter().chain(subject.cflags.iter().cloned()).map(BString::from).collect();
        let tool = crate::toolchain::find_program(&tool.to_str_lossy(), &directory).map(bytes_of);
        let driver = Driver { tool: tool.filter(|_| subject.build.has_default_compiler), cwd: snapshot.in_dir(b"") };
        let command = Command { source: super::as_argument(&source.as_str().into()), language, driver, flags };
        commands.entry(source.into()).or_insert(command);
    }
    Ok(commands)
}

//! Standard output and standard error, and what `--json` does to them.

use crate::error::{Doing, Error, Result};
use crate::wording::printable;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::sync::Mutex;

pub struct Console {
    pub json: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    printed: bool,
    failure: Option<io::Error>,
}

/// A line on standard error. If that is closed, nobody is listening.
pub fn complain(text: &str) {
    let _ = writeln!(io::stderr().lock(), "{}", printable(text));
}

impl Console {
    pub fn new(json: bool) -> Console {
        Console { json, state: Mutex::default() }
    }

    /// Words for a person.
    pub fn say(&self, text: impl AsRef<str>) {
        if self.json {
            complain(text.as_ref())
        } else {
            self.print(format!("{}\n", printable(text.as_ref())).as_bytes())
        }
    }

    /// The command's JSON document, if one is wanted.
    pub fn answer(&self, document: impl FnOnce() -> Value) {
        if self.json {
            self.print(format!("{}\n", document()).as_bytes());
        }
    }

    /// Text for another program: as it is, or under `key` in the JSON document.
    pub fn document(&self, text: &str, key: &str) {
        if self.json { self.answer(|| json!({ key: text })) } else { self.print(text.as_bytes()) }
    }

    pub fn print(&self, bytes: &[u8]) {
        let mut state = self.state.lock().unwrap();
        state.printed = true;
        if state.failure.is_none() {
            state.failure = io::stdout().lock().write_all(bytes).err();
        }
    }

    pub fn fail(&self, error: &Error) {
        complain(&format!("error: {error}"));
        if !self.state.lock().unwrap().printed {
            self.answer(|| json!({ "error": error.to_string() }));
        }
    }

    /// A reader that has stopped reading, as `head` does, is no failure.
    pub fn finish(&self) -> Result<()> {
        let failure = self.state.lock().unwrap().failure.take().or_else(|| io::stdout().flush().err());
        let result = failure
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
            .map_or(Ok(()), Err)
            .doing(|| "write to standard output");
        result.inspect_err(|error| complain(&format!("error: {error}")))
    }
}

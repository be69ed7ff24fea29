//! `mutmake init`.

use super::Context;
use crate::error::{Doing, Error, Result};
use crate::manifest;
use serde_json::json;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

pub fn init(context: &Context) -> Result<u8> {
    let path = &context.global.file;
    if path.symlink_metadata().is_ok() {
        return Err(Error::Input(format!(
            "{} already exists; remove it, or name another file with -f",
            path.display()
        )));
    }
    let (text, has_tests) = manifest::draft(&Path::new(".").join(path.parent().unwrap_or(Path::new(""))))?;
    let writing = || format!("write {}", path.display());
    File::create_new(path)
        .doing(writing)?
        .write_all(text.as_bytes())
        .inspect_err(|_| drop(fs::remove_file(path)))
        .doing(writing)?;
    let next = if has_tests { "Next: mutmake run" } else { "Next: name your tests in it, and then: mutmake run" };
    context.console.say(format!("Wrote {}:\n\n{text}\n{next}", path.display()));
    context.console.answer(|| json!({ "file": path.to_string_lossy(), "manifest": text, "has_tests": has_tests }));
    Ok(0)
}

//! The front end of Java: lowers what the helper exports of javac's trees.

mod classes;
mod conversions;
mod exported;
mod lower;

use super::{SourceFile, lex};
use crate::error::{Doing, Result};
use crate::model::Language;
use bstr::BString;
use exported::Exported;
pub use exported::unboxed;

/// `texts` are those of the exported files, in the order in which they are wanted.
pub fn read_java(json: &[u8], texts: &[(&BString, &[u8])]) -> Result<Vec<SourceFile>> {
    let exported: Exported = serde_json::from_slice(json).doing(|| "read what javac has found")?;
    let mut files = Vec::new();
    for &(path, text) in texts {
        let nodes = exported.files.iter().find(|file| *path == file.path).map_or(&[][..], |it| &it.nodes);
        let tokens = Vec::from_iter(lex::tokens_of(Language::Java, text).iter().map(|token| token.span));
        let declarations = lower::declarations(&exported, nodes, text, &tokens);
        files.push(SourceFile { path: path.clone(), text: text.into(), declarations, ..SourceFile::default() });
    }
    let entities = classes::entities(&exported, &files);
    files.first_mut().into_iter().for_each(|first| first.entities = entities.clone());
    Ok(files)
}

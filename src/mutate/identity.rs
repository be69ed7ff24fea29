//! Names a mutant by the tokens that it leaves, so that neither layout nor how it was made matters.
//!
//! Users keep ids in their manifests. Nothing here may change in a later release.

use crate::digest::Digest;
use crate::model::{Edit, Language, Operator, Span};
use crate::syntax::{Tree, lex};

fn digest_of_words<'a>(words: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for word in words {
        hasher.update(&(word.len() as u64).to_le_bytes()).update(word);
    }
    hasher.finalize().into()
}

/// Of a declaration's own tokens and its file's name. Two classes can have members with the same tokens.
pub fn of_declaration(file: &[u8], text: &[u8], tree: &Tree) -> Digest {
    let head = [file].into_iter().chain((tree.language != Language::C).then_some(tree.name.as_bytes()));
    digest_of_words(head.chain(tree.tokens.iter().map(|token| &text[token.range()])))
}

/// Of edits to several declarations, or to several places in one.
pub fn of_several(texts: &[Digest]) -> Digest {
    match texts {
        &[only] => only,
        _ => digest_of_words(Vec::from_iter(texts.iter().map(Digest::to_string)).iter().map(String::as_bytes)),
    }
}

/// Tells a declaration from an earlier one with the very same tokens.
pub fn of_repeat(earlier: Digest) -> Digest {
    digest_of_words([earlier.to_string().as_bytes()])
}

/// Of the smallest change of tokens that has the edit's effect. Nothing if it has none.
pub fn of_text(declaration: Digest, text: &[u8], tree: &Tree, edit: &Edit) -> Option<Digest> {
    let (old, new) = (lex::words_of(tree.language, &text[edit.span.range()]), lex::words_of(tree.language, &edit.text));
    let rest = tree.tokens_in(Span::new(edit.span.end, u32::MAX));
    let word = |head: &'_ [&'_ [u8]], index: usize| -> Vec<u8> {
        head.get(index).copied().unwrap_or_else(|| &text[rest[index - head.len()].range()]).to_vec()
    };
    let (old_length, new_length) = (old.len() + rest.len(), new.len() + rest.len());
    let shortest = old_length.min(new_length);
    let prefix = (0..shortest).take_while(|&index| word(&old, index) == word(&new, index)).count();
    let known = rest.len().min(shortest - prefix);
    let suffix = known
        + (known..shortest - prefix)
            .take_while(|back| word(&old, old_length - 1 - back) == word(&new, new_length - 1 - back))
            .count();
    let (removed, inserted) = (old_length - suffix - prefix, prefix..new_length - suffix);
    if removed == 0 && inserted.is_empty() {
        return None;
    }
    let position = tree.tokens_in(Span::new(0, edit.span.start)).len() + prefix;
    let words: Vec<Vec<u8>> = [format!("{declaration} {position} {removed}").into_bytes()]
        .into_iter()
        .chain(inserted.map(|index| word(&new, index)))
        .collect();
    Some(digest_of_words(words.iter().map(Vec::as_slice)))
}

pub fn id(operator: Operator, text: Digest) -> String {
    digest_of_words([operator.to_string().as_bytes(), text.to_string().as_bytes()]).short()
}

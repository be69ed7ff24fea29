//! Words as bash and a universe line read them.

/// On one line, which is printable whatever the words hold.
pub fn as_line(words: &[impl AsRef<[u8]>]) -> String {
    Vec::from_iter(words.iter().map(|word| quoted(word.as_ref()))).join(" ")
}

fn quoted(word: &[u8]) -> String {
    match str::from_utf8(word).ok().filter(|text| !text.contains(char::is_control)) {
        Some(text)
            if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=+:,@%".contains(c)) =>
        {
            text.to_owned()
        }
        Some(text) if !text.contains('\'') => format!("'{text}'"),
        _ => format!("$'{}'", word.escape_ascii()),
    }
}

//! Splits a universe line as bash would. Libraries for shell words forget what was quoted, which
//! globbing needs, and know neither `$'..'` nor `<`.

use bstr::{BString, ByteSlice};
use serde::Serialize;
use std::collections::BTreeMap;

/// Bytes, each with whether it was quoted.
#[derive(Default, Serialize)]
pub struct Word(Vec<(u8, bool)>);

#[derive(Default, Serialize)]
pub struct Line {
    pub arguments: Vec<Word>,
    pub stdin: Option<Word>,
}

/// The offset in the line, and what is wrong there.
type Refusal = (usize, String);

impl Word {
    pub fn text(&self) -> BString {
        self.0.iter().map(|&(byte, _)| byte).collect::<Vec<u8>>().into()
    }

    /// For `fnmatch`, if the word has an unquoted wildcard.
    pub fn pattern(&self) -> Option<Vec<u8>> {
        let escaped = |&(byte, quoted): &(u8, bool)| {
            (quoted && !matches!(byte, b'/' | b'.')).then_some(b'\\').into_iter().chain([byte])
        };
        self.0
            .iter()
            .any(|&(byte, quoted)| !quoted && b"*?[".contains(&byte))
            .then(|| self.0.iter().flat_map(escaped).collect())
    }
}

/// Nothing for a line that is blank or only a comment.
pub fn split(line: &[u8], env: &BTreeMap<String, String>) -> Result<Option<Line>, Refusal> {
    if let Some(at) = line.find_byte(0) {
        return Err((at, "an argument cannot hold a NUL byte".to_owned()));
    }
    if matches!(line.trim_start_with(|c| c == ' ' || c == '\t'), [] | [b'#', ..]) {
        return Ok(None);
    }
    let mut splitter = Splitter { line, env, at: 0, word: None, redirection: None, done: Line::default() };
    while splitter.step()? {}
    splitter.end_word();
    match splitter.redirection {
        Some(at) => Err((at, "`<` needs a file after it".to_owned())),
        None => Ok(Some(splitter.done)),
    }
}

struct Splitter<'a> {
    line: &'a [u8],
    env: &'a BTreeMap<String, String>,
    at: usize,
    word: Option<Word>,
    /// Where a `<` stands whose file is the next word.
    redirection: Option<usize>,
    done: Line,
}

impl<'a> Splitter<'a> {
    /// False at the end of the line.
    fn step(&mut self) -> Result<bool, Refusal> {
        let start = self.at;
        let Some(byte) = self.next() else { return Ok(false) };
        match (byte, self.peek()) {
            (b' ' | b'\t', _) => self.end_word(),
            (b'#', _) if self.word.is_none() => return Ok(false),
            (b'\\', _) => {
                let escaped = self.next().unwrap_or(b'\\');
                self.push(&[escaped], true);
            }
            (b'\'', _) => {
                let length = self.rest().find_byte(b'\'').ok_or_else(|| unclosed(start))?;
                self.push(&self.rest()[..length], true);
                self.at += length + 1;
            }
            (b'"', _) => self.double_quoted(start)?,
            (b'$', Some(b'"')) => {}
            (b'$', Some(b'\'')) => self.escaped_string(start)?,
            (b'$', _) => self.variable(start, false)?,
            (b'<', Some(b'<' | b'&' | b'>' | b'(')) => return Err(unsupported(start, "this kind of redirection")),
            (b'<', _) => self.redirect(start)?,
            (b'>', _) => return Err(unsupported(start, "redirecting output")),
            (b';' | b'|' | b'&' | b'(' | b')' | b'`', _) => {
                return Err(unsupported(start, &format!("`{}`", char::from(byte))));
            }
            (b'~', _) if self.word.is_none() && self.is_home(start) => return Err(unsupported(start, "`~`")),
            (b'{', _) if self.is_brace_expansion() => return Err(unsupported(start, "brace expansion")),
            _ => self.push(&[byte], false),
        }
        Ok(true)
    }

    fn rest(&self) -> &'a [u8] {
        &self.line[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn next(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    fn push(&mut self, bytes: &[u8], quoted: bool) {
        self.word.get_or_insert_default().0.extend(bytes.iter().map(|&byte| (byte, quoted)));
    }

    fn end_word(&mut self) {
        match (self.word.take(), self.redirection) {
            (Some(word), Some(_)) => (self.done.stdin, self.redirection) = (Some(word), None),
            (word, _) => self.done.arguments.extend(word),
        }
    }

    fn redirect(&mut self, start: usize) -> Result<(), Refusal> {
        let is_number = |word: &mut Word| {
            !word.0.is_empty() && word.0.iter().all(|&(byte, quoted)| byte.is_ascii_digit() && !quoted)
        };
        if self.word.take_if(is_number).is_some_and(|descriptor| descriptor.text() != "0") {
            return Err(unsupported(start, "redirecting a descriptor other than standard input"));
        }
        self.end_word();
        match self.redirection.replace(start) {
            Some(earlier) => Err((earlier, "`<` needs a file after it".to_owned())),
            None => Ok(()),
        }
    }

    /// Whether bash would put a folder's name in place of the `~` at `start`.
    fn is_home(&self, start: usize) -> bool {
        let name = self.line[start + 1..].split(|byte| b"/ \t".contains(byte)).next().unwrap_or_default();
        matches!(name, b"" | b"+" | b"-")
    }

    /// Whether the rest of the word, after a `{`, has an unquoted `,` or `..` and then a `}`.
    fn is_brace_expansion(&self) -> bool {
        let (mut quote, mut listed, mut rest) = (None, false, self.rest());
        while let [byte, tail @ ..] = rest {
            rest = tail;
            match (quote, *byte) {
                (Some(open), byte) if byte == open => quote = None,
                (Some(b'"') | None, b'\\') => rest = tail.get(1..).unwrap_or_default(),
                (Some(_), _) => {}
                (None, b'\'' | b'"') => quote = Some(*byte),
                (None, b' ' | b'\t') => return false,
                (None, b',') => listed = true,
                (None, b'.') => listed |= tail.starts_with(b"."),
                (None, b'}') if listed => return true,
                _ => {}
            }
        }
        false
    }

    fn double_quoted(&mut self, start: usize) -> Result<(), Refusal> {
        self.push(b"", true);
        loop {
            let here = self.at;
            match (self.next().ok_or_else(|| unclosed(start))?, self.peek()) {
                (b'"', _) => return Ok(()),
                (b'\\', Some(escaped @ (b'$' | b'`' | b'"' | b'\\'))) => {
                    self.at += 1;
                    self.push(&[escaped], true);
                }
                (b'`', _) => return Err(unsupported(here, "command substitution")),
                (b'$', _) => self.variable(here, true)?,
                (byte, _) => self.push(&[byte], true),
            }
        }
    }

    /// After a `$`. One that starts no expansion is an ordinary character.
    fn variable(&mut self, start: usize, quoted: bool) -> Result<(), Refusal> {
        let name_in = |text: &'a [u8]| {
            let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
            Some(&text[..length]).filter(|name| name.first().is_some_and(|first| !first.is_ascii_digit()))
        };
        let (name, length) = match (self.rest(), name_in(self.rest())) {
            (_, Some(name)) => (name, name.len()),
            ([b'{', inner @ ..], _) => match name_in(inner).filter(|name| inner.get(name.len()) == Some(&b'}')) {
                Some(name) => (name, name.len() + 2),
                None => return Err(unsupported(start, "this kind of `${...}`")),
            },
            ([b'(' | b'[', ..], _) => return Err(unsupported(start, "substituting a command or a sum")),
            ([special @ (b'0'..=b'9' | b'$' | b'?' | b'!' | b'#' | b'*' | b'@' | b'-'), ..], _) => {
                return Err(unsupported(start, &format!("`${}`", char::from(*special))));
            }
            _ => {
                self.push(b"$", quoted);
                return Ok(());
            }
        };
        self.at += length;
        for byte in self.env.get(&*name.to_str_lossy()).into_iter().flat_map(|value| value.bytes()) {
            if !quoted && b" \t\n".contains(&byte) {
                self.end_word()
            } else {
                self.push(&[byte], quoted || byte == b'\\')
            }
        }
        Ok(())
    }

    /// `$'..'`, after its `$`.
    fn escaped_string(&mut self, start: usize) -> Result<(), Refusal> {
        self.at += 1;
        let mut text = Vec::new();
        loop {
            match self.next().ok_or_else(|| unclosed(start))? {
                b'\'' => break,
                b'\\' => self.escape(&mut text),
                byte => text.push(byte),
            }
        }
        self.push(text.split_str("\0").next().unwrap_or_default(), true);
        Ok(())
    }

    fn escape(&mut self, text: &mut Vec<u8>) {
        const NAMED: [(u8, u8); 13] = [
            (b'a', 7),
            (b'b', 8),
            (b'e', 27),
            (b'E', 27),
            (b'f', 12),
            (b'n', 10),
            (b'r', 13),
            (b't', 9),
            (b'v', 11),
            (b'\\', b'\\'),
            (b'\'', b'\''),
            (b'"', b'"'),
            (b'?', b'?'),
        ];
        if let Some(value) = self.digits(8, 3) {
            return text.push(value as u8);
        }
        let Some(letter) = self.next() else { return };
        let encoded = |code| char::from_u32(code).map(|c| c.to_string().into_bytes());
        let bytes = match letter {
            b'x' => self.digits(16, 2).map(|value| vec![value as u8]),
            b'u' => self.digits(16, 4).and_then(encoded),
            b'U' => self.digits(16, 8).and_then(encoded),
            b'c' if self.peek() != Some(b'\'') => {
                self.next().map(|key| vec![if key == b'?' { 127 } else { key & 0x1f }])
            }
            _ => NAMED.iter().find(|(name, _)| *name == letter).map(|(_, byte)| vec![*byte]),
        };
        text.extend(bytes.unwrap_or_else(|| vec![b'\\', letter]));
    }

    fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let digits: Vec<u32> =
            self.rest().iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix)).collect();
        self.at += digits.len();
        digits.into_iter().reduce(|value, digit| value * radix + digit)
    }
}

fn unclosed(at: usize) -> Refusal {
    (at, "this quote is not closed on its line".to_owned())
}

fn unsupported(at: usize, what: &str) -> Refusal {
    (at, format!("a universe line does not take {what}; quote it, or use a `command` suite"))
}

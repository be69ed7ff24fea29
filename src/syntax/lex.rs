//! Splits source into tokens: for C and C++, those of the preprocessor. It never fails: text that `#if` leaves out may be anything.

use crate::model::{Language, Span};
use crate::text::BOM;
use bstr::{BString, ByteSlice};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub span: Span,
    /// The number of the directive that it is part of.
    pub directive: Option<u32>,
}

/// Longest first.
const OPERATORS: [&str; 23] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=", "##",
];

const CPP_OPERATORS: [&str; 4] = ["<=>", "->*", "::", ".*"];

/// As C++ has them, which tells apart all texts that C does.
pub fn tokens(source: &[u8]) -> Vec<Token> {
    tokens_of(Language::Cpp, source)
}

pub fn tokens_of(language: Language, source: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut at = if source.starts_with(BOM) { BOM.len() } else { 0 };
    let (mut line_is_fresh, mut directive, mut directives) = (true, None, 0);
    while at < source.len() {
        let rest = &source[at..];
        if let Some(length) = if language == Language::Java { java_gap_length(rest) } else { gap_length(rest) } {
            if matches!(rest[0], b'\n' | b'\r') {
                (line_is_fresh, directive) = (true, None);
            }
            at += length;
            continue;
        }
        if std::mem::take(&mut line_is_fresh) && rest[0] == b'#' {
            directive = Some(directives);
            directives += 1;
        }
        let end = at
            + match language {
                Language::C => token_length(rest),
                Language::Cpp => cpp_token_length(rest),
                Language::Java => java_token_length(rest),
            };
        tokens.push(Token { span: Span::new(at as u32, end as u32), directive });
        at = end;
    }
    tokens
}

/// The text of each token.
pub fn words(source: &[u8]) -> Vec<&[u8]> {
    words_of(Language::Cpp, source)
}

pub fn words_of(language: Language, source: &[u8]) -> Vec<&[u8]> {
    tokens_of(language, source).iter().map(|token| &source[token.span.range()]).collect()
}

/// The lines of preprocessed text. A raw string stays on one, however many it covers.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let line_end = |from: usize| rest[from..].find_byte(b'\n').map_or(rest.len(), |end| from + end + 1);
        let (mut at, mut end) = (0, line_end(0));
        if rest[..end].contains_str("R\"") {
            while at < end {
                at += gap_length(&rest[at..]).unwrap_or_else(|| cpp_token_length(&rest[at..]));
                end = if at > end { line_end(at) } else { end };
            }
        }
        let line = rest.split_off(..end).filter(|line| !line.is_empty())?;
        Some(line.trim_end_with(|it| it == '\n' || it == '\r'))
    })
}

/// Whether two tokens would be read as something else if nothing stood between them.
pub fn would_merge(language: Language, left: &[u8], right: &[u8]) -> bool {
    let joined = [left, right].concat();
    let length = if language == Language::Java { java_token_length } else { cpp_token_length };
    !left.is_empty() && !right.is_empty() && (gap_length(&joined).is_some() || length(&joined) != left.len())
}

/// A file's name in a line marker, where odd bytes are escaped as in C.
pub fn unquoted(literal: &[u8]) -> BString {
    let mut rest = literal.get(1..literal.len() - 1).unwrap_or_default();
    let mut name = BString::default();
    loop {
        let (byte, tail) = match rest {
            [] => return name,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), tail)
            }
            [b'\\', b't', tail @ ..] => (b'\t', tail),
            [b'\\', byte, tail @ ..] | [byte, tail @ ..] => (*byte, tail),
        };
        name.push(byte);
        rest = tail;
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn splice_length(rest: &[u8]) -> Option<usize> {
    ["\\\r\n", "\\\n"].iter().find(|splice| rest.starts_with_str(splice)).map(|splice| splice.len())
}

/// Of the blank, comment or line splice that `rest` starts with.
fn gap_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b' ' | b'\t' | b'\n' | b'\r' | 0x0b | 0x0c, ..] => Some(1),
        [b'/', b'*', body @ ..] => Some(body.find("*/").map_or(rest.len(), |end| end + 4)),
        [b'/', b'/', ..] => {
            let mut length = 2;
            while !matches!(rest.get(length), None | Some(b'\n' | b'\r')) {
                length += splice_length(&rest[length..]).unwrap_or(1);
            }
            Some(length)
        }
        _ => splice_length(rest),
    }
}

/// No backslash joins lines there.
fn java_gap_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'/', b'/', ..] => Some(rest.find_byteset("\r\n").unwrap_or(rest.len())),
        [b'\\', ..] => None,
        _ => gap_length(rest),
    }
}

fn java_token_length(rest: &[u8]) -> usize {
    if let Some(operator) = [">>>=", ">>>", "::"].iter().find(|operator| rest.starts_with_str(operator)) {
        return operator.len();
    }
    if rest.starts_with(b"\"\"\"") {
        let mut length = 3;
        while length < rest.len() && !rest[length..].starts_with(b"\"\"\"") {
            length += if rest[length] == b'\\' { 2 } else { 1 };
        }
        return rest.len().min(length + 3);
    }
    let token = &rest[..token_length(rest)];
    // In `0xE+1` the sign is an operator.
    let is_hexadecimal = matches!(token, [b'0', b'x' | b'X', ..]) && token.find_byteset("pP").is_none();
    token.find_byteset("+-").filter(|_| is_hexadecimal).unwrap_or(token.len())
}

fn cpp_token_length(rest: &[u8]) -> usize {
    if let Some(operator) = CPP_OPERATORS.iter().find(|operator| rest.starts_with_str(operator)) {
        return operator.len();
    }
    let mut length = token_length(rest);
    if matches!(&rest[..length], b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
        length += raw_length(&rest[length..]).unwrap_or(0);
    }
    if length == 1 || !matches!(rest[length - 1], b'"' | b'\'') {
        return length;
    }
    // Compilers take any other word there for a macro, as in `"%"PRId64`.
    let suffix = rest[length..].split(|&byte| !is_word_byte(byte)).next().unwrap_or_default();
    let is_users = suffix.starts_with(b"_") && !suffix.starts_with(b"__");
    length + if is_users || matches!(suffix, b"s" | b"sv") { suffix.len() } else { 0 }
}

/// Of `"delimiter( ... )delimiter"`.
fn raw_length(rest: &[u8]) -> Option<usize> {
    const LONGEST_DELIMITER: usize = 16;
    let inside = rest.strip_prefix(b"\"")?;
    let delimiter = &inside[..inside.iter().take(LONGEST_DELIMITER + 1).position(|&byte| byte == b'(')?];
    let closing = [b")", delimiter, b"\""].concat();
    let is_delimiter = delimiter.iter().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b')' | b'\\'));
    Some(rest.find(&closing).filter(|_| is_delimiter)? + closing.len())
}

fn token_length(rest: &[u8]) -> usize {
    match rest {
        [b'"' | b'\'', ..] => quoted_length(rest),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let continues = |at: usize| match rest[at] {
                b'+' | b'-' => matches!(rest[at - 1], b'e' | b'E' | b'p' | b'P'),
                b'\'' => rest.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
                byte => byte == b'.' || is_word_byte(byte),
            };
            (1..rest.len()).find(|&at| !continues(at)).unwrap_or(rest.len())
        }
        [first, ..] if is_word_byte(*first) => {
            let length = rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len());
            let is_prefix =
                matches!(&rest[..length], b"L" | b"u" | b"U" | b"u8") && matches!(rest.get(length), Some(b'"' | b'\''));
            length + if is_prefix { quoted_length(&rest[length..]) } else { 0 }
        }
        _ => OPERATORS.iter().find(|operator| rest.starts_with_str(operator)).map_or(1, |operator| operator.len()),
    }
}

/// An unclosed quote, as in `#error don't`, is a token by itself.
fn quoted_length(rest: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match rest.get(length) {
            None | Some(b'\n') => return 1,
            Some(&byte) if byte == rest[0] => return length + 1,
            Some(b'\\') => splice_length(&rest[length..]).unwrap_or(2),
            Some(_) => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_follow_the_standard() {
        let source = b"x+++1e+5 /* a */ L'\\'' \"/*\" // b \\\n c\n0xE+1>>=.5f";
        let expected: [&[u8]; 9] = [b"x", b"++", b"+", b"1e+5", b"L'\\''", b"\"/*\"", b"0xE+1", b">>=", b".5f"];
        assert_eq!(words(source), expected);
    }

    #[test]
    fn cpp_has_tokens_that_c_lacks() {
        let source = b"a::b<=>c->*d.*e 1'000_km u8R\"x(\" )\"\n#// )x\"_s \"%\"PRId64 'c'_n";
        let expected = "a|::|b|<=>|c|->*|d|.*|e|1'000_km|u8R\"x(\" )\"\n#// )x\"_s|\"%\"|PRId64|'c'_n";
        assert_eq!(words(source).join(&b'|').as_bstr(), expected);
        assert_eq!(words_of(Language::C, b"::\"a\"_b").join(&b'|').as_bstr(), ":|:|\"a\"|_b");
    }

    #[test]
    fn java_has_text_blocks_and_no_line_splices() {
        let source = b"a>>>=0xE+1 // c:\\\n\"\"\"\n\" // \\\"\"\"\n\"\"\" b::c";
        let expected = "a|>>>=|0xE|+|1|\"\"\"\n\" // \\\"\"\"\n\"\"\"|b|::|c";
        assert_eq!(words_of(Language::Java, source).join(&b'|').as_bstr(), expected);
    }

    #[test]
    fn a_raw_string_stays_on_one_line() {
        let found = Vec::from_iter(lines(b"a\n\nb R\"(\n# 1\n)\" c\n\"R\"(\nd"));
        assert_eq!(found.join(&b'|').as_bstr(), "a||b R\"(\n# 1\n)\" c|\"R\"(|d");
    }

    #[test]
    fn a_directive_runs_to_its_unspliced_line_end() {
        let found: Vec<_> = tokens(b"a\n /**/ # if \\\r\n b\r\nc # d").iter().map(|token| token.directive).collect();
        assert_eq!(found, [None, Some(0), Some(0), Some(0), None, None, None]);
    }

    #[test]
    fn merging_neighbours_are_noticed() {
        for (left, right, merges) in [
            ("-", "-", true),
            ("/", "*", true),
            ("0xE", "+", true),
            ("return", "1", true),
            ("-", "+", false),
            ("(", "-", false),
        ] {
            assert_eq!(would_merge(Language::Cpp, left.as_bytes(), right.as_bytes()), merges, "{left}{right}");
        }
    }
}

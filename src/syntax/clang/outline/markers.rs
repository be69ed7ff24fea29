//! The line markers of preprocessed text: where each part of it was written.

use crate::paths::normalised;
use crate::syntax::lex;
use crate::text;
use bstr::ByteSlice;

pub struct Markers {
    /// The text with every directive blanked out.
    pub code: Vec<u8>,
    lines: Vec<Line>,
    files: Vec<String>,
}

struct Line {
    start: u32,
    file: usize,
    number: u32,
    is_projects: bool,
}

impl Markers {
    pub fn read(text: &[u8]) -> Markers {
        let mut markers = Markers { code: text.to_vec(), lines: Vec::new(), files: vec![String::new()] };
        // The flag of a system header also marks what its macros expand to, so only entering a file says whose it is.
        let (mut owners, mut number, mut start) = (vec![true], 1, 0);
        for line in text.lines_with_terminator() {
            let is_projects = owners.last() == Some(&true);
            markers.lines.push(Line { start: start as u32, file: markers.files.len() - 1, number, is_projects });
            number = number.wrapping_add(1);
            if line.trim_start().starts_with(b"#") {
                markers.code[start..start + line.trim_end().len()].fill(b' ');
                if let [_, digits, name, ref flags @ ..] = lex::words(line)[..]
                    && let Ok(next) = digits.to_str_lossy().parse()
                {
                    let name = lex::unquoted(name);
                    match flags.first() {
                        Some(&b"1") => owners.push(!flags.contains(&&b"3"[..]) && !name.starts_with(b"<")),
                        Some(&b"2") => drop(owners.pop()),
                        _ => {}
                    }
                    markers.files.push(text::decode(&if name.starts_with(b"/") { name } else { normalised(&name) }));
                    number = next;
                }
            }
            start += line.len();
        }
        markers
    }

    pub fn place(&self, offset: u32) -> (&str, u32) {
        self.line(offset).map_or(("", 0), |line| (&self.files[line.file], line.number))
    }

    pub fn is_projects(&self, offset: u32) -> bool {
        self.line(offset).is_some_and(|line| line.is_projects)
    }

    /// Where the token before an offset ends. What is added there comes before any `#pragma`.
    pub fn end_before(&self, offset: u32) -> u32 {
        self.code[..offset as usize].trim_ascii_end().len() as u32
    }

    fn line(&self, offset: u32) -> Option<&Line> {
        self.lines[..self.lines.partition_point(|line| line.start <= offset)].last()
    }
}

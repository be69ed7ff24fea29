//! Text files as people save them.

use bstr::ByteSlice;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// Without a byte order mark, with `\n` line ends, and no longer UTF-16. Other bytes stay as they are.
pub fn plain_bytes(saved: &[u8]) -> Vec<u8> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>()).into_bytes()
    };
    let bytes = match saved {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => saved.strip_prefix(BOM).unwrap_or(saved).to_vec(),
    };
    if !bytes.contains(&b'\n') {
        return bytes.replace("\r", "\n");
    }
    bytes.strip_suffix(b"\r").unwrap_or(&bytes).replace("\r\n", "\n")
}

/// Reads UTF-8, and takes any byte that is not UTF-8 as Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in <[u8]>::utf8_chunks(bytes) {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text
}

/// The offsets at which javac's lines start. A carriage return alone ends one too.
pub fn java_line_starts(text: &[u8]) -> Vec<u32> {
    let ends_a_line = |&at: &usize| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n');
    [0].into_iter().chain((0..text.len()).filter(ends_a_line).map(|at| at as u32 + 1)).collect()
}

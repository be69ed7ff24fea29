//! A pack: many entries of the cache in one object, after an index. Its name has the index's hash and length.

use crate::digest::{Digest, encode};
use crate::store::RecordId;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Entry {
    Blob(Digest),
    Record(RecordId),
}

impl Entry {
    pub fn digest(self) -> Digest {
        match self {
            Entry::Blob(digest) => digest,
            Entry::Record(id) => id.content,
        }
    }
}

/// Where an entry lies after the index.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Slot {
    pub entry: Entry,
    pub start: u64,
    pub length: u64,
    plain_length: u64,
}

impl Slot {
    /// Nothing if the bytes are damaged.
    pub fn unpack(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        // LZ4 cannot shrink anything further.
        (self.plain_length <= self.length.saturating_mul(256)).then_some(())?;
        let plain = lz4_flex::decompress(bytes, self.plain_length as usize).ok()?;
        (Digest::of_bytes(&plain) == self.entry.digest()).then_some(plain)
    }
}

/// One of several writers whose entries are of no use to each other.
#[derive(Clone, Copy, PartialEq)]
pub struct Sibling {
    pub family: u64,
    pub number: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Name {
    pub index: Digest,
    pub index_length: u64,
    pub writer: Option<Sibling>,
}

impl Name {
    /// Nothing for an object that is no pack.
    pub fn parse(text: &str) -> Option<Name> {
        let (index, length, writer) = match Vec::from_iter(text.strip_suffix(".pack")?.split('-'))[..] {
            [index, length] => (index, length, None),
            [index, length, family, number] => {
                (index, length, Some(Sibling { family: family.parse().ok()?, number: number.parse().ok()? }))
            }
            _ => return None,
        };
        Some(Name { index: Digest::from_hex(index)?, index_length: length.parse().ok()?, writer })
    }

    /// Nothing if the index is damaged, or the pack of this size is cut short.
    pub fn slots(&self, index: &[u8], size: u64) -> Option<Vec<Slot>> {
        (Digest::of_bytes(index) == self.index).then_some(())?;
        let slots: Vec<Slot> = postcard::from_bytes(index).ok()?;
        let fits = |it: &Slot| self.index_length.saturating_add(it.start).saturating_add(it.length) <= size;
        slots.iter().all(fits).then_some(slots)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let writer = self.writer.map_or_else(String::new, |it| format!("-{}-{}", it.family, it.number));
        write!(f, "{}-{}{writer}.pack", self.index, self.index_length)
    }
}

/// Nothing if there are no entries.
pub fn assemble(entries: impl Iterator<Item = (Entry, Vec<u8>)>, writer: Option<Sibling>) -> Option<(Name, Vec<u8>)> {
    let (mut slots, mut body) = (Vec::new(), Vec::new());
    for (entry, plain) in entries {
        let (start, packed) = (body.len() as u64, lz4_flex::compress(&plain));
        slots.push(Slot { entry, start, length: packed.len() as u64, plain_length: plain.len() as u64 });
        body.extend(packed);
    }
    let index = encode(&slots);
    let name = Name { index: Digest::of_bytes(&index), index_length: index.len() as u64, writer };
    (!slots.is_empty()).then(|| (name, [index, body].concat()))
}

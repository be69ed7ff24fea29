//! BLAKE3 hashes, by which everything is named and compared.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::io::{self, BufWriter, Read, Write};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Digest {
        blake3::hash(bytes).into()
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Digest> {
        Ok(blake3::Hasher::new().update_reader(reader)?.finalize().into())
    }

    /// Of all that `write` passes on to `to`.
    pub fn of_written(to: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Digest> {
        // Large pieces are much quicker to hash.
        let mut out = BufWriter::with_capacity(1 << 17, Hashing { to, hasher: blake3::Hasher::new() });
        write(&mut out).and_then(|()| out.flush()).map(|()| out.get_ref().hasher.finalize().into())
    }

    /// Hashes a value's encoding, in which every field is delimited.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Digest {
        Digest::of_bytes(&encode(value))
    }

    pub fn from_hex(hex: &str) -> Option<Digest> {
        blake3::Hash::from_hex(hex).ok().map(Digest::from)
    }

    /// The twelve hex digits that people see as an id or a key.
    pub fn short(&self) -> String {
        self.to_string()[..12].to_owned()
    }
}

struct Hashing<W> {
    to: W,
    hasher: blake3::Hasher,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.hasher.update(bytes);
        self.to.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

/// The compact binary encoding of the cache and of messages between our processes.
pub fn encode(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    postcard::to_stdvec(value).expect("our types encode into memory")
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Digest {
        Digest(*hash.as_bytes())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.short())
    }
}

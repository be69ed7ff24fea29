//! The files through which a warden talks with a run: its output streams and its control file.

use super::protocol::Output;
use crate::digest::Digest;
use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};
use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::fs::FileExt;
use std::path::Path;

pub const STREAM_NAME: &str = "mutmake-output";

/// A file in memory. Unlike a pipe it never fills, and no straggler can hold it open against us.
pub struct Stream(File);

impl Stream {
    pub fn new() -> io::Result<Stream> {
        let file = File::from(memfd_create(STREAM_NAME, MemfdFlags::CLOEXEC)?);
        fcntl_setfl(&file, OFlags::APPEND)?;
        Ok(Stream(file))
    }

    pub fn handle(&self) -> io::Result<File> {
        self.0.try_clone()
    }

    /// What was written, leaving the stream empty for the next run.
    pub fn take(&self, keep: bool) -> io::Result<Output> {
        let mut bytes = vec![0; self.0.metadata()?.len() as usize];
        if !bytes.is_empty() {
            self.0.read_exact_at(&mut bytes, 0)?;
            self.0.set_len(0)?;
            (&self.0).rewind()?;
        }
        Ok(Output { digest: Digest::of_bytes(&bytes), bytes: if keep { bytes } else { Vec::new() } })
    }
}

/// Never mapped on our side, since a run could truncate it.
pub struct Control {
    file: File,
    length: usize,
    has_appendix: bool,
}

impl Control {
    pub fn open(path: &Path) -> io::Result<Control> {
        Ok(Control { file: File::options().read(true).write(true).open(path)?, length: 0, has_appendix: false })
    }

    /// For all the runs of a job.
    pub fn append(&mut self, appendix: &[u8]) -> io::Result<()> {
        const OFFSET: u64 = 1 << 16;
        if std::mem::replace(&mut self.has_appendix, !appendix.is_empty()) || self.has_appendix {
            self.length = 0;
            self.file.set_len(0)?;
        }
        self.file.write_all_at(appendix, OFFSET)
    }

    pub fn set(&mut self, bytes: &[u8]) -> io::Result<()> {
        if std::mem::replace(&mut self.length, bytes.len()) != bytes.len() && !self.has_appendix {
            self.file.set_len(bytes.len() as u64)?;
        }
        self.file.write_all_at(bytes, 0)
    }

    pub fn get(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length];
        if !bytes.is_empty() {
            self.file.read_at(&mut bytes, 0)?;
        }
        Ok(bytes)
    }
}

//! What can go wrong, sorted by whose move it is next.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// A bad manifest, input file or command line.
    #[error("{0}")]
    Input(String),
    /// A file that a later release wrote, and that must be left as it is.
    #[error("{0}")]
    Newer(String),
    /// The results or the lock are not those of the study as it is.
    #[error("{0}")]
    Stale(String),
    /// A subject does not build, a tool is missing, or the machine fails us.
    #[error("{0}")]
    Setup(String),
    #[error("interrupted; what was finished is kept")]
    Interrupted,
    /// A dry run met a task that it would have to compute.
    #[error("a task is out of date")]
    Pending,
}

impl Error {
    /// Of a file that the user has named.
    pub fn unreadable(path: &Path, cause: impl Display) -> Error {
        Error::Input(format!("cannot read {}: {cause}", path.display()))
    }

    pub fn exit_status(&self) -> u8 {
        match self {
            Error::Pending | Error::Stale(_) => 1,
            Error::Input(_) | Error::Newer(_) => 2,
            Error::Setup(_) => 3,
            Error::Interrupted => 130,
        }
    }
}

/// Names what was being done when the operating system refused.
pub trait Doing<T> {
    fn doing<D: Display>(self, what: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing<D: Display>(self, what: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| Error::Setup(format!("cannot {}: {}", what(), cause.into())))
    }
}

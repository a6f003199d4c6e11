//! An error as a person reads it: what failed, where, and the next step.

use std::fmt;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub blame: Blame,
    pub message: String,
    pub hint: Option<String>,
}

/// Who has to mend it, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Blame {
    /// Bad usage, contract or settings.
    Usage,
    /// loopui, or the machine under it, failed.
    Failure,
}

impl Error {
    pub fn usage(message: impl Into<String>) -> Self {
        Self {
            blame: Blame::Usage,
            message: message.into(),
            hint: None,
        }
    }

    pub fn failure(message: impl Into<String>) -> Self {
        Self {
            blame: Blame::Failure,
            message: message.into(),
            hint: None,
        }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub fn exit_code(&self) -> u8 {
        match self.blame {
            Blame::Failure => 1,
            Blame::Usage => 2,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Gives an I/O failure its place: `fs::read(path).at("read", path)`.
pub trait At<T> {
    fn at(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let error = Error::failure(format!("cannot {action} {}: {cause}", path.display()));
            match cause.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    error.hint("free some disk space, then try again")
                }
                io::ErrorKind::PermissionDenied => error.hint("check its owner and permissions"),
                _ => error,
            }
        })
    }
}

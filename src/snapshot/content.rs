//! What one path holds.

use std::fs;
use std::path::{Path, PathBuf};

use super::modes;
use crate::base::{At, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    File { bytes: Vec<u8>, mode: u32 },
    Link(PathBuf),
}

impl Content {
    pub fn read(path: &Path) -> Result<Self> {
        let found = fs::symlink_metadata(path).at("read", path)?;
        if found.is_symlink() {
            return fs::read_link(path).map(Self::Link).at("read", path);
        }
        Ok(Self::File {
            bytes: fs::read(path).at("read", path)?,
            mode: modes::of(&found),
        })
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::File { bytes, .. } => Some(bytes),
            Self::Link(_) => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// A file with this one's mode.
    pub fn with_text(&self, text: String) -> Self {
        Self::File {
            bytes: text.into_bytes(),
            mode: match self {
                Self::File { mode, .. } => *mode,
                Self::Link(_) => 0o644,
            },
        }
    }
}

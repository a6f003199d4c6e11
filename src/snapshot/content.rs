//! What one path holds.

use std::fs;
use std::path::{Path, PathBuf};

use similar::TextMerge;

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

    pub(super) fn mode(&self) -> u32 {
        match self {
            Self::File { mode, .. } => *mode,
            Self::Link(_) => 0o644,
        }
    }

    pub(super) fn is_executable(&self) -> bool {
        self.mode() & 0o100 != 0
    }

    /// A file with this one's mode.
    pub fn with_text(&self, text: String) -> Self {
        Self::File {
            bytes: text.into_bytes(),
            mode: self.mode(),
        }
    }

    /// This text with the change from `old` to `new`, unless they conflict.
    pub(super) fn merged(&self, old: &Self, new: &Self) -> Option<Self> {
        let merge = TextMerge::from_lines(old.text()?, self.text()?, new.text()?);
        (!merge.is_conflicted()).then(|| self.with_text(merge.to_string()))
    }
}

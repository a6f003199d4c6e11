//! What one path holds.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use similar::TextMerge;

use super::restore::obstacle;
use super::{modes, name};
use crate::base::{At, Error, Result, file};

/// What each of some paths holds. `None` where there is no file.
pub type Files = BTreeMap<String, Option<Content>>;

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

    /// `None` where there is neither a file nor a link.
    pub(super) fn find(path: &Path) -> Result<Option<Self>> {
        let is_there = fs::symlink_metadata(path).is_ok_and(|it| it.is_file() || it.is_symlink());
        is_there.then(|| Self::read(path)).transpose()
    }

    /// Takes the place of any file or link there, and creates its folder if need be.
    pub(super) fn write(&self, path: &Path) -> Result<()> {
        match self {
            Self::File { bytes, mode } => file::write_with_mode(path, bytes, *mode),
            Self::Link(target) => {
                let _ = fs::remove_file(path);
                let made = fs::create_dir_all(path.parent().unwrap_or(path));
                made.and_then(|()| symlink(target, path)).at("write", path)
            }
        }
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

pub fn read_files(root: &Path, paths: Vec<String>) -> Result<Files> {
    let read = |path: String| match obstacle(root, &path) {
        Some(_) => Ok((path, None)),
        None => Content::find(&root.join(name::path(&path))).map(|found| (path, found)),
    };
    paths.into_iter().map(read).collect()
}

/// Removes the folders above a path, from the innermost up to the first that holds anything.
pub(super) fn remove_empty_folders(root: &Path, path: &str) {
    let mut folders = name::folders(path).rev();
    let _ = folders.try_for_each(|it| fs::remove_dir(root.join(name::path(it))));
}

/// Saves nothing of what it replaces, and never writes through a link.
pub fn write_files(root: &Path, files: &Files) -> Result<()> {
    for path in files.keys().filter(|path| obstacle(root, path).is_none()) {
        if fs::remove_file(root.join(name::path(path))).is_ok() {
            remove_empty_folders(root, path);
        }
    }
    for (path, content) in files {
        let Some(content) = content else { continue };
        if let Some(file) = obstacle(root, path) {
            return Err(Error::failure(format!(
                "{file} stands in the way of {path}"
            )));
        }
        content.write(&root.join(name::path(path)))?;
    }
    Ok(())
}

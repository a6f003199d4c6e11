//! Replaces `loop.md` without losing an edit that races with the write.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use crate::base::{At, Result, file, limits};

/// Puts `new` at `path`, durably and in one step. Returns the text that was there if that was not
/// `expected`, for the caller to merge. A file that is missing is created.
pub fn replace(path: &Path, expected: &str, new: &str) -> Result<Option<String>> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let staged = file::staged(&target, new.as_bytes())?;
    staged.as_file().sync_all().at("write", path)?;
    let displaced = match renameat_with(CWD, staged.path(), CWD, &target, RenameFlags::EXCHANGE) {
        Ok(()) => read(staged.path()).at("read", path)?,
        // No file to exchange with, or a file system that cannot: look, then rename.
        Err(Errno::NOENT | Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::PERM) => {
            let old = read(&target).at("read", path)?;
            staged
                .persist(&target)
                .map_err(|fault| fault.error)
                .at("write", path)?;
            old
        }
        Err(errno) => return Err(io::Error::from(errno)).at("write", path),
    };
    // Not every file system syncs a folder, and the text itself is on disk already.
    let _ = target.parent().map(|folder| File::open(folder)?.sync_all());
    Ok(displaced.filter(|old| old != expected))
}

fn read(path: &Path) -> io::Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    File::open(path)?
        .take(8 * limits::CONTRACT_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

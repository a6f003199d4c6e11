//! Replaces `loop.md` without losing an edit that races with the write.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use crate::base::{At, Result, file, limits};

/// Puts `new` at `path`, durably and in one step, if the file holds `expected` or is missing.
/// Otherwise the file stays as it is, and its text is returned for the caller to merge.
pub fn replace(path: &Path, expected: &str, new: &str) -> Result<Option<String>> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let staged = file::staged(&target, new.as_bytes())?;
    staged.as_file().sync_all().at("write", path)?;
    let edit_in = |file: &Path| {
        read(file)
            .at("read", path)
            .map(|found| found.filter(|text| text != expected))
    };
    if let Some(edit) = edit_in(&target)? {
        return Ok(Some(edit));
    }
    // An edit can land after that read. Swapping the files keeps it, and a rename would not.
    let exchange = || renameat_with(CWD, staged.path(), CWD, &target, RenameFlags::EXCHANGE);
    match exchange() {
        Ok(()) => {
            if let Some(edit) = edit_in(staged.path())? {
                exchange().map_err(io::Error::from).at("write", path)?;
                // If the file was saved again meanwhile, that save is kept.
                if read(staged.path()).at("read", path)?.as_deref() != Some(new) {
                    exchange().map_err(io::Error::from).at("write", path)?;
                }
                return Ok(Some(edit));
            }
        }
        // No file to exchange with, or a file system that cannot.
        Err(Errno::NOENT | Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::PERM) => {
            staged
                .persist(&target)
                .map_err(Into::into)
                .at("write", path)?;
        }
        Err(errno) => return Err(io::Error::from(errno)).at("write", path),
    }
    // Not every file system syncs a folder, and the text itself is on disk already.
    let _ = target.parent().map(|folder| File::open(folder)?.sync_all());
    Ok(None)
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

//! The engine's state on disk, and the audit trail beside it.

mod books;
mod diff;
mod file;
mod trail;

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

pub use books::Books;
pub use file::{Durability, Journal};
pub use trail::{append, log_path, older_log_path};

use crate::base::{At, Result};
use crate::project::Project;

pub fn path(project: &Project) -> PathBuf {
    project.records().join("journal")
}

/// Forgets the last loop, to make room for a new one. Its archive and rescued files stay.
pub fn reset(project: &Project) -> Result<()> {
    let older_log = older_log_path(project);
    let files =
        [path(project), log_path(project), older_log].map(|file| (fs::remove_file(&file), file));
    let folders = [project.check_logs(), project.records().join("turns")];
    let folders = folders.map(|folder| (fs::remove_dir_all(&folder), folder));
    for (removed, path) in files.into_iter().chain(folders) {
        if !matches!(&removed, Err(error) if error.kind() == ErrorKind::NotFound) {
            removed.at("remove", &path)?;
        }
    }
    Ok(())
}

//! The permissions of a snapshot's files and folders. A git tree knows only "executable".

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Modes {
    /// What a new file gets here. Only other modes are listed, so the list is short.
    pub usual: u32,
    pub others: BTreeMap<String, u32>,
}

pub fn of(file: &Metadata) -> u32 {
    file.mode() & 0o7777
}

/// `mode`, with the right to execute for all who may read, or for nobody.
pub fn with_executable(mode: u32, executable: bool) -> u32 {
    match (mode & 0o100 != 0, executable) {
        (false, true) => mode | (mode & 0o444) >> 2,
        (true, false) => mode & !0o111,
        _ => mode,
    }
}

impl Modes {
    /// The mode of a file or folder, if it has to be listed.
    pub fn unusual(&self, file: &Metadata) -> Option<u32> {
        let usual = with_executable(self.usual, file.mode() & 0o100 != 0);
        Some(of(file)).filter(|&mode| mode != usual && !file.is_symlink())
    }

    pub fn get(&self, path: &str, executable: bool) -> u32 {
        let listed = self.others.get(path).copied();
        listed.unwrap_or_else(|| with_executable(self.usual, executable))
    }
}

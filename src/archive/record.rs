//! What is known of a loop besides its state: its id, its place in the queue, and how it left.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;
use std::{fmt, fs};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::{Result, file, text};
use crate::project::Project;
use crate::snapshot::Tree;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub id: String,
    pub made: Timestamp,
    pub after: Option<After>,
    pub landed: Option<Landed>,
    /// Only in the archive.
    pub end: Option<End>,
}

/// The loop whose result this one builds on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct After {
    pub name: String,
    pub since: Timestamp,
    /// That result is in this loop's worktree.
    pub received: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landed {
    pub commit: String,
    pub branch: String,
    /// Its address, if the branch is a remote's.
    pub pull_request: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct End {
    /// When it met its goal or was abandoned.
    pub at: Timestamp,
    pub archived: Timestamp,
    /// Of the worktree, which may be gone.
    pub worktree: Option<String>,
    /// The files as the loop left them.
    pub tree: Option<Tree>,
}

impl fmt::Display for Landed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pull_request {
            Some(address) => f.write_str(address),
            None => write!(f, "commit {:.10} on {}", self.commit, self.branch),
        }
    }
}

impl Record {
    pub fn new(project: &Project, made: Timestamp) -> Self {
        let digest = Sha256::digest(format!("{} {made}", project.forge.display()));
        Self {
            version: VERSION,
            id: text::hex(&digest[..4]),
            made,
            after: None,
            landed: None,
            end: None,
        }
    }

    /// A contract that was written by hand, or by release 1, has none stored. It counts as made
    /// with its folder.
    pub fn read(project: &Project) -> Self {
        Self::stored(project).unwrap_or_else(|| {
            let made = fs::metadata(&project.root).and_then(|folder| folder.created());
            let age = made.ok().and_then(|it| it.duration_since(UNIX_EPOCH).ok());
            let made = age.and_then(|age| Timestamp::UNIX_EPOCH.checked_add(age).ok());
            Self::new(project, made.unwrap_or_default())
        })
    }

    pub(super) fn stored(project: &Project) -> Option<Self> {
        let record: Self = file::read_json(&path(project))?;
        (record.version == VERSION).then_some(record)
    }

    pub fn write(&self, project: &Project) -> Result<()> {
        file::private_folder(&project.records())?;
        file::write_json(&path(project), self)
    }
}

fn path(project: &Project) -> PathBuf {
    project.records().join("loop.json")
}

//! Snapshots of the project's files, in a git directory of loopui's own.

mod blobs;
mod commit;
mod compare;
mod content;
mod export;
mod ignores;
mod index;
mod manifest;
mod modes;
pub mod name;
mod overlay;
mod paths;
mod patterns;
mod pinned;
mod protect;
mod reapply;
mod repositories;
mod restore;
mod scan;
mod stale;
mod stamp;
mod store;
#[cfg(test)]
pub(crate) mod tests;

pub use commit::{Committed, TaskWork};
pub use compare::{Delta, Version};
pub use content::{Content, Files, read_files, write_files};
pub use index::add as add_to_index;
pub use manifest::Key;
pub use overlay::Overlay;
pub use paths::{
    is_cache, is_in_cache, is_judge, is_lock_file, is_output, is_runner_setting, is_test,
    looks_built,
};
pub use patterns::unmatched;
pub use pinned::{PinnedContents, PinnedFile, put_back_warning};
pub use reapply::merged;
pub use restore::{Restorer, copy_all};
pub use store::Store;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The loop's own files, which snapshots leave out.
const FORGE: &str = ".forge";

/// git's arguments for the ignored files. A wholly ignored folder is listed as one.
pub const LIST_IGNORED: [&str; 6] = [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
];

/// The id of a git tree.
pub type Tree = String;

/// For each protected path, or `manifest#key`, an id of its content.
pub type Fingerprints = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// From the project's root. A rename is a removal and an addition.
    pub path: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Added,
    Modified,
    Removed,
}

/// The project's files at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    pub tree: Tree,
    /// Against the tree asked for. A file that was merely ignored before is no addition.
    pub changes: Vec<Change>,
    pub fingerprints: Fingerprints,
    /// What is oversized or unreadable, or an empty submodule. A folder ends in a slash.
    pub skipped: Vec<String>,
    /// Changed symbolic links, each with where it leads: from the root, or absolute if outside it.
    pub links: Vec<(String, String)>,
    pub branch: Option<String>,
}

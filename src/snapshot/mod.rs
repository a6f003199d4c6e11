//! Snapshots of the project's files, in a git directory of loopui's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{Env, Result};
use crate::project::Project;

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
    /// Nested repositories and oversized files.
    pub skipped: Vec<String>,
    /// Changed symbolic links, each with where it leads: from the root, or absolute if outside it.
    pub links: Vec<(String, String)>,
    pub branch: Option<String>,
}

pub struct Store;

impl Store {
    pub fn open(_project: &Project, _env: &Env) -> Result<Self> {
        todo!()
    }

    /// Takes a snapshot under the ignore rules as they were at `since`, and fingerprints whatever
    /// `protect` matches, ignored or not, keeping its content. Tool caches are left out of both.
    pub fn survey(&mut self, _since: Option<&str>, _protect: &[String]) -> Result<Survey> {
        todo!()
    }

    pub fn changes(&self, _from: &str, _to: &str) -> Result<Vec<Change>> {
        todo!()
    }

    /// Gives `paths` their content in `tree`, removing those that it lacks. What is replaced is
    /// saved under `rescue` first.
    pub fn restore(&mut self, _tree: &str, _paths: &[String], _rescue: &Path) -> Result<()> {
        todo!()
    }

    /// Puts back a protected file or key (`None`: it did not exist), and returns where the
    /// version that it replaced was saved.
    pub fn put_back(
        &mut self,
        _name: &str,
        _print: Option<&str>,
        _rescue: &Path,
    ) -> Result<Option<PathBuf>> {
        todo!()
    }

    /// Forgets everything that is not in `trees`, `fingerprints` or the last snapshot.
    pub fn prune(&mut self, _trees: &[&str], _fingerprints: &Fingerprints) -> Result<()> {
        todo!()
    }
}

/// Commits `paths`, and the forge root where git tracks it, in the project's own repository with
/// its hooks, and leaves whatever else is staged as it was. A refusal is an error in git's words.
pub fn commit(_project: &Project, _env: &Env, _paths: &[String], _message: &str) -> Result<()> {
    todo!()
}

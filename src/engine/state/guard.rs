//! What the guards know, and what they hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::engine::cause::Wall;
use crate::snapshot::{Change, Fingerprints, Tree};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Guard {
    /// What has run since the last survey that the guards passed.
    pub suspect: Option<Suspect>,
    /// The protected files as they should be, and the patterns that found them.
    pub baseline: Fingerprints,
    pub patterns: Vec<String>,
    /// Files that a pattern matches, but that a turn created or the checks write.
    pub free: BTreeSet<String>,
    /// Tests that a tests-first task added.
    pub sealed_tests: BTreeSet<String>,
    pub breaches: u32,
    /// What is being put back after the first breach.
    pub putting_back: Vec<String>,
    /// What the turn under suspicion changed only in blanks has been put back.
    pub tidied: bool,
    /// For the report: all that was put back, and the walls whose changes the person kept.
    pub put_back: BTreeSet<String>,
    pub accepted: Vec<String>,
    /// Files that the checks write at each run, and what they have built.
    pub check_output: BTreeSet<String>,
    /// A turn has run since the checks were last judged.
    pub touched: bool,
    pub held: Option<Held>,
    /// Held changes that the person has discarded, and the next start takes back.
    pub discarding: Option<Held>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub before: Tree,
    /// `None` for a run of the checks.
    pub turn: Option<u32>,
    /// A read-only turn whose agent had the means to write.
    pub should_not_write: bool,
}

/// What raised a guard's wall. Nothing of it is reverted until the person says so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub wall: Wall,
    pub changes: Vec<Change>,
    /// The tree to take them back to; for protected files, their fingerprints serve.
    pub tree: Tree,
    pub prints: Vec<(String, Option<String>)>,
}

/// How many tests one check has run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Count {
    pub at_start: Option<u64>,
    pub at_failure: Option<u64>,
    /// The tests that a task altered as the count fell. While the check fails that is no breach,
    /// so the task may be sealed by the time it becomes one.
    pub fall: Option<Fall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fall {
    pub before: Tree,
    pub changes: Vec<Change>,
}

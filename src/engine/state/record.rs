//! What the engine remembers for people to read.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Judgement;
use crate::check::Names;
use crate::snapshot::{Change, Tree};
use crate::turn::{Role, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnRecord {
    /// Counts from 1 over the whole loop.
    pub number: u32,
    pub role: Role,
    pub task: Option<String>,
    /// Its label in the ledger, if it was an attempt.
    pub attempt: Option<String>,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// How it ended, in a word or two: `finished`, `timed out`, `cut short`.
    pub ending: String,
    /// The agent's own account: what was parsed from its reply, else its last words.
    pub summary: String,
    /// What a builder says is left of its task, and what it says the person should know.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub left: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub caveats: String,
    #[serde(default)]
    pub judgement: Option<Judgement>,
    pub before: Tree,
    pub after: Option<Tree>,
    pub files_changed: usize,
    /// The first few of them.
    pub changes: Vec<Change>,
    /// How many checks passed after it, if they ran.
    pub green: Option<usize>,
    pub usage: Usage,
}

/// An attempt that broke a check which was passing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Regression {
    pub attempt: String,
    pub target: String,
    pub broke: String,
    /// The tests that it traded, where the runners name them.
    #[serde(default)]
    pub fixed_tests: Names,
    #[serde(default)]
    pub broken_tests: Names,
}

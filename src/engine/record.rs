//! What the engine remembers for people to read.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::contract::Severity;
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
    /// The agent's own account.
    pub summary: String,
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Regression {
    pub attempt: String,
    pub target: String,
    pub broke: String,
}

/// A decision that a parked task waits for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub task: String,
    pub reason: String,
    pub proposal: Option<String>,
    /// What the second agent said.
    pub advice: Option<String>,
}

/// A reviewer's claim, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub lens: String,
    pub file: String,
    pub line: Option<u32>,
    pub severity: Severity,
    pub summary: String,
    pub scenario: String,
    /// A matter of taste: never fixed, even if confirmed.
    pub optional: bool,
    /// Fixing it would change what callers rely on.
    pub public_contract: bool,
    pub state: FindingState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingState {
    Claimed,
    Refuted,
    /// Optional, or below the severity floor.
    Minor,
    /// It would change a public contract, so it is the person's to make.
    Deferred,
    Confirmed,
    Queued {
        task: String,
    },
    Fixed,
    /// Its fix left a check red, and was taken back.
    Undone,
}

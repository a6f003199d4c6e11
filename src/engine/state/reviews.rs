//! What the review gate, polish and the search for doubts have found.

use serde::{Deserialize, Serialize};

use super::Doubted;
use crate::contract::Severity;

/// The lens of the review gate; polish has four of its own.
pub const GATE: &str = "review";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reviews {
    pub findings: Vec<Finding>,
    /// The gate's reviewer has seen all that was built.
    pub reviewed: bool,
    pub polish: PolishRound,
}

/// How far polish has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PolishRound {
    pub rounds_done: u32,
    pub lenses_done: usize,
    pub queued_any: bool,
    pub red_tries: u32,
}

/// A reviewer's claim or a doubt, and what became of it.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubted: Option<Box<Doubted>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingState {
    Claimed,
    Refuted,
    /// Optional, or below the severity floor.
    Minor,
    /// It is the person's to see to: it would change a public contract, or doubts are only reported.
    Deferred,
    Confirmed,
    Queued {
        task: String,
    },
    Fixed,
    /// Its fix left a check red and was taken back, or the person discarded the doubted work.
    Undone,
    /// The person has seen the doubt, and keeps the work.
    Accepted,
}

//! What a person can ask of the engine, and how a drive ends.

use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::contract::{Budget, Wall};

/// What comes with clearing a wall.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resume {
    pub note: Option<String>,
    pub settle: Option<Settle>,
    pub sign_off: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Settle {
    Accept,
    Discard,
}

/// A change that the person makes from the screen. It is known to be theirs, so it is never held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Amendment {
    Cap(u32),
    Budget(Budget),
    AddPaths(Vec<String>),
    /// Replaces the check with this id, or adds it.
    Check(Check),
    /// Allows one always-halt action.
    Allow(String),
    /// Records a decision; with a slug, the answer to that parked task's question.
    Decide {
        task: Option<String>,
        answer: String,
    },
    SignOff(String),
    /// Says which plans in the backlog belong to a contract that lists none.
    Members(Vec<String>),
}

/// Why a drive ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    GoalMet,
    Wall(Wall),
    /// `--once`, or a pause, with work left.
    Paused,
    /// A signal, or the supervisor is leaving.
    Interrupted,
    /// The person deleted the contract.
    Abandoned,
    Failed(crate::base::Error),
}

//! What a person can ask of the engine, and how a drive ends.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::contract::{Budget, Wall};
use crate::project::ForgeConfig;
use crate::settings::Sources;

#[derive(Clone, Debug)]
pub enum Order {
    /// Without `resume`, a standing wall stops it at once.
    Start {
        rules: Rules,
        sources: Sources,
        resume: Option<Resume>,
    },
    /// Asks for a pause after this turn, or takes that back.
    Pause,
    Halt(String),
    /// Ends the drive and sets no wall.
    Interrupt,
    RetryNow,
    Note(String),
    Amend(Amendment),
    Settle(Settle),
}

/// What the settings and the surroundings mean for one drive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub reach: Reach,
    #[serde(skip)]
    pub root: String,
    pub in_repository: bool,
    pub branch: Option<String>,
    pub forge: ForgeConfig,
    pub turn_timeout: Duration,
    pub max_wait: Duration,
    pub has_fallback: bool,
    pub reflect: bool,
    /// The name of the agent that builds, if this drive runs one.
    #[serde(skip)]
    pub builder: Option<String>,
    /// Why no turn can work, if the preflight found that.
    #[serde(skip)]
    pub problem: Option<String>,
}

/// How far a drive goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// To the goal or a wall.
    #[default]
    Goal,
    /// Through one task or attempt.
    Once,
    /// No further than running the checks.
    Checks,
    /// No further than tidying the files.
    Files,
}

/// What comes with clearing a wall.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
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

//! How far each check is from passing, and what each build did about that.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::check::Score;
use crate::contract::Standing;
use crate::snapshot::Tree;

/// Where one check stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reading {
    NotRun,
    Pass,
    Fail(Option<Score>),
}

/// A failing check's best score so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Best {
    pub score: Score,
    pub tree: Tree,
    /// The last turn before it; 0 before any.
    pub turn: u32,
}

/// What the checks showed after a build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub result: BuildResult,
    /// Its targets first, then other checks that moved.
    pub scores: Vec<ScoreChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BuildResult {
    /// A check that passed before it fails.
    Broke,
    /// Its Verify passes.
    Passed,
    /// It set a new best.
    Gained,
    /// The builder says that more is to come.
    Unfinished,
    /// It changed no file, or came back to a tree that was judged before.
    Repeated,
    Worse,
    /// Its Verify fails, and no score says more.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoreChange {
    pub id: String,
    pub before: Reading,
    pub after: Reading,
}

impl Reading {
    pub fn new(standing: Standing, score: Option<Score>) -> Self {
        match standing {
            Standing::NotRun => Self::NotRun,
            Standing::Pass => Self::Pass,
            Standing::Fail => Self::Fail(score),
        }
    }
}

impl ScoreChange {
    pub fn broke(&self) -> bool {
        self.before == Reading::Pass && self.after != Reading::Pass
    }

    /// `Less` is better. `None` where the two cannot be compared.
    pub fn trend(&self) -> Option<Ordering> {
        match (self.before, self.after) {
            (Reading::Fail(Some(before)), Reading::Fail(Some(after))) => Some(after.cmp(&before)),
            (Reading::Fail(_), Reading::Pass) => Some(Ordering::Less),
            (Reading::Pass, Reading::Fail(_)) => Some(Ordering::Greater),
            _ => None,
        }
    }
}

impl fmt::Display for Best {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.turn {
            0 => write!(f, "{}, at the start", self.score),
            turn => write!(f, "{}, after turn {turn}", self.score),
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRun => f.write_str("not run"),
            Self::Pass => f.write_str("passing"),
            Self::Fail(None) => f.write_str("failing"),
            Self::Fail(Some(score)) => score.fmt(f),
        }
    }
}

impl fmt::Display for ScoreChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, before, after } = self;
        match before {
            Reading::NotRun => write!(f, "{id}: {after}"),
            _ if before == after => write!(f, "{id}: still {after}"),
            _ => write!(f, "{id}: {before} → {after}"),
        }
    }
}

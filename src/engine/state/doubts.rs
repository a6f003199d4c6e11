//! What the next search for doubts goes by, and the work that a doubt has set aside. The doubts
//! themselves are among the findings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::InHand;
use crate::doubt::{Baseline, Doubt};
use crate::task::Run;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Doubts {
    /// By the id of the check.
    pub baselines: BTreeMap<String, Baseline>,
    /// The build turns whose doubts are not settled yet.
    pub builds: BTreeSet<u32>,
    /// No build has begun since the last search.
    pub searched: bool,
    /// The checks about whose tests that search raised a doubt.
    pub raised_on: BTreeSet<String>,
    pub set_aside: Vec<SetAside>,
    /// The person's latest notes, which may excuse a doubt long after a builder has read them.
    pub notes: Vec<String>,
}

/// The part of a finding that makes it a doubt, not a reviewer's claim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubted {
    pub doubt: Doubt,
    /// The task that it keeps from being sealed. Without one it withholds the goal.
    pub task: Option<String>,
    /// The builder has been given its one repair.
    pub repaired: bool,
    /// The person's words that excused it.
    pub quote: Option<String>,
}

/// A task that passed its Verify, and whose changes wait outside the project for the person's word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetAside {
    pub task: InHand,
    pub run: Option<Arc<Run>>,
    pub stage: Stage,
    /// The files that kept it from coming back.
    pub conflicts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Leaving,
    Aside,
    Returning,
}

impl Doubts {
    pub fn has_set_aside(&self, slug: &str) -> bool {
        self.set_aside.iter().any(|it| it.task.slug == slug)
    }
}

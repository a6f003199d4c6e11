//! loopui's own lines in a contract: the round, the wall, the boxes and the ledger.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::WallLine;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub round: u32,
    pub wall: Option<WallLine>,
    /// The `spent:` line, which lets a budget hold on another machine.
    pub spent: Option<Spent>,
    /// The ids of the checks whose boxes are ticked.
    pub ticked: BTreeSet<String>,
    pub ledger: Vec<Entry>,
}

/// One line of the ledger, for a check or for a task's own Verify. Its texts are single lines, as
/// `text::line` makes them, and come back from the file exactly as they went in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub standing: Standing,
    /// Read as at most the number of `tried` labels, since other tools count differently.
    pub stalls: u32,
    pub regressed: u32,
    pub evidence: Option<String>,
    pub tried: Vec<String>,
    pub reflection: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Pass,
    Fail,
    #[default]
    NotRun,
}

impl Standing {
    pub fn of(passed: bool) -> Self {
        if passed { Self::Pass } else { Self::Fail }
    }
}

impl Entry {
    /// "stalled 2 times", "broken once": what attempts did to the check, where they did either.
    pub fn setbacks(&self) -> impl Iterator<Item = String> {
        let counts = [("stalled", self.stalls), ("broken", self.regressed)];
        counts.into_iter().filter_map(|(what, count)| match count {
            0 => None,
            1 => Some(format!("{what} once")),
            _ => Some(format!("{what} {count} times")),
        })
    }
}

/// What the loop has used. A figure that no agent reported is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub turns: u32,
    pub time: Duration,
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

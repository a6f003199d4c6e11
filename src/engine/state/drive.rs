//! What holds from a start to its stop, and what all drives have spent.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::check::Verdict;
use crate::contract::Spent;
use crate::engine::order::{Rules, Stop};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Drive {
    pub rules: Rules,
    pub pausing: bool,
    /// The job in hand is being cut short, for this reason.
    pub stopping: Option<Stop>,
    /// The ledger is true of the tree as it stands.
    pub checked: bool,
    /// The verdicts behind that ledger, with their tests, for the search for doubts.
    #[serde(skip)]
    pub verdicts: BTreeMap<String, Verdict>,
    pub judged: Judged,
    /// The person has taken its task from the turn in hand, so its reply counts for nothing.
    pub turn_withdrawn: bool,
    /// It has had its one `reflect` turn.
    pub reflected: bool,
    #[serde(skip)]
    pub retries: Retries,
}

/// The most that a drive has judged so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judged {
    #[default]
    Nothing,
    Build,
    Attempt,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Retries {
    /// The first agent, then the fallback.
    pub agents: [Availability; 2],
    /// When the present run of waits began.
    pub waiting_since: Option<Timestamp>,
    /// Turns in a row that failed and changed nothing.
    pub failures: u32,
    /// What was wrong with the last reply, for the one turn that may mend it.
    pub complaint: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Availability {
    pub until: Option<Timestamp>,
    pub why: String,
    /// Limits in a row that named no reset.
    pub back_offs: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub spent: Spent,
    /// While a drive goes on, `spent.time` is as of this moment.
    pub clock: Option<Timestamp>,
}

impl Meter {
    pub fn start(&mut self, now: Timestamp) {
        self.clock = Some(now);
    }

    pub fn tick(&mut self, now: Timestamp) {
        if let Some(clock) = &mut self.clock {
            // A clock that was set back takes nothing off.
            let passed = Duration::try_from(now.duration_since(*clock)).unwrap_or_default();
            self.spent.time = self.spent.time.saturating_add(passed);
            *clock = now;
        }
    }

    pub fn forget_clock(&mut self) {
        self.clock = None;
    }
}

//! A check: a command and its expected outcome.

mod evidence;
mod expect;
mod grammar;
pub mod lint;
mod placeholder;
#[cfg(test)]
mod properties;
mod runner;
mod score;
mod span;
mod test_changes;
mod test_list;
mod verdict;

pub use expect::{Direction, Expect, Relation};
pub use lint::lint;
pub use runner::{Run, RunUpdate, Runner, held_out_folder, log_path};
pub use score::Score;
pub use test_changes::{Names, TestChanges};
pub use test_list::{Listing, Test, TestId, TestOutcome, Tests};
pub use verdict::{EnvironmentFault, Extent, Outcome, Verdict};

use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::Env;
use crate::base::env::INSIDE;
use crate::shell::{Call, Calls, Statuses, among};

pub const AWAITS_THE_OTHERS: &str = "held out: loopui runs it once the other checks pass";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredCheck")]
pub struct Check {
    pub id: String,
    /// As written after the id, with its indented lines; `\n` between lines.
    pub text: String,
    /// What to call it on one line: its label, else its command, else its prose.
    pub label: String,
    pub binding: Binding,
}

#[derive(Deserialize)]
struct StoredCheck {
    id: String,
    text: String,
    label: String,
    binding: Binding,
}

/// Release 1 stored `0 failed` as `exit 0`. Left so, the unchanged contract would look edited.
impl From<StoredCheck> for Check {
    fn from(stored: StoredCheck) -> Self {
        let StoredCheck {
            id,
            text,
            label,
            mut binding,
        } = stored;
        if let Binding::Bound(probe) = &mut binding
            && probe.expect.contains(&Expect::Exit(0))
            && let Binding::Bound(now) = Self::parse(&id, &text).binding
            && now.expect.contains(&Expect::NoneFailed)
        {
            probe.expect = now.expect;
        }
        Self {
            id,
            text,
            label,
            binding,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binding {
    Bound(Probe),
    /// It never runs and never passes, for this reason.
    Unbound(String),
    /// A person judges it.
    External,
}

/// All that it takes to run a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub command: String,
    pub expect: Vec<Expect>,
    pub repeat: u32,
    pub timeout: Option<Duration>,
    /// The JUnit reports that the command writes, as a pattern from the project's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
    /// The folder whose files are laid over the project for this check alone, as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holdout: Option<String>,
}

impl Check {
    pub fn probe(&self) -> Option<&Probe> {
        match &self.binding {
            Binding::Bound(probe) => Some(probe),
            Binding::Unbound(_) | Binding::External => None,
        }
    }

    /// Its number is to be made lower or higher, and has no bound.
    pub fn is_measure(&self) -> bool {
        self.probe().and_then(Probe::direction).is_some()
    }

    pub fn is_held_out(&self) -> bool {
        self.probe().is_some_and(|probe| probe.holdout.is_some())
    }
}

impl Probe {
    /// Such as `passed ≥ 3`; `exit 0` where none is written.
    pub fn expectation(&self) -> String {
        match self.expect.is_empty() {
            true => Expect::Exit(0).to_string(),
            false => self.expect.iter().join(", "),
        }
    }

    /// Which way is better, if it is a measure.
    pub fn direction(&self) -> Option<Direction> {
        self.expect.iter().find_map(|expect| match expect {
            Expect::Best(direction) => Some(*direction),
            _ => None,
        })
    }

    /// False for `true`, `echo ok`, `x || true` and their like.
    pub fn can_fail(&self) -> bool {
        let statuses = Statuses::of(&self.command);
        let constant = |call: &Call| {
            among("echo printf true :", call.program()) && !call.words.iter().any(|it| it.expands)
        };
        let by = |expect: &Expect| match expect {
            Expect::Exit(0) => statuses.nonzero,
            Expect::NoneFailed if statuses.nonzero => true,
            Expect::Exit(_) | Expect::Fails => statuses.zero,
            _ => !Calls::of(&self.command).all.iter().all(constant),
        };
        match self.expect.as_slice() {
            [] => statuses.nonzero,
            all => all.iter().any(by),
        }
    }

    /// The first variable that the command reads, and neither it nor `env` sets.
    pub fn unset_variable(&self, env: &Env) -> Option<String> {
        if !self.command.contains('$') {
            return None;
        }
        let calls = Calls::of(&self.command);
        let mut free = calls.free_variables().into_iter();
        free.find(|&name| env.get(name).is_none() && name != INSIDE)
            .map(str::to_owned)
    }
}

//! The doubts, as the report, the screen and JSON show them.

use std::fmt;

use crate::doubt::Doubt;
use crate::engine::{FindingState, State};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DoubtRow {
    pub doubt: Doubt,
    pub state: DoubtState,
    /// The task whose work it is about.
    pub task: Option<String>,
    /// The person's words that excused it.
    pub quote: Option<String>,
    /// The wall that stands is about it: `--accept` and `--discard` settle it.
    pub is_held: bool,
    /// That task's changes are out of the project until then.
    pub is_set_aside: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DoubtState {
    Open,
    Excused,
    Accepted,
}

impl fmt::Display for DoubtRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Doubt {
            kind,
            check,
            measured,
            ..
        } = &self.doubt;
        match self.task.as_ref().filter(|task| *task != check) {
            Some(task) => write!(f, "{kind} ({check}, in {task}). {measured}"),
            None => write!(f, "{kind} ({check}). {measured}"),
        }
    }
}

impl DoubtState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Excused => "excused",
            Self::Accepted => "accepted",
        }
    }
}

/// In the order raised. One that was mended or taken back is in the log only.
pub fn rows(state: &State) -> Vec<DoubtRow> {
    let held = state.held_doubts();
    let rows = state.reviews.doubts().filter_map(|(finding, doubted)| {
        Some(DoubtRow {
            state: match finding.state {
                FindingState::Fixed | FindingState::Undone => return None,
                FindingState::Refuted => DoubtState::Excused,
                FindingState::Accepted => DoubtState::Accepted,
                _ => DoubtState::Open,
            },
            doubt: doubted.doubt.clone(),
            task: doubted.task.clone(),
            quote: doubted.quote.clone(),
            is_held: finding.is_open() && held.contains(&doubted),
            is_set_aside: state.is_set_aside(doubted),
        })
    });
    rows.collect()
}

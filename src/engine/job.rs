//! What the engine asks to have done. A job holds all that doing it takes, and its result all that
//! the engine needs to go on.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::comparison::Comparison;
use super::state::{Commit, Turn};
use crate::base::{Error, Result};
use crate::check::{Check, Verdict};
use crate::doubt::{Doubt, Search};
use crate::shell::safety::Policy;
use crate::snapshot::{Committed, Fingerprints, PinnedFile, Survey, Tree};
use crate::turn::Outcome;

/// An action, and then a survey of the project.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub action: Action,
    /// To be put back after the action.
    pub pinned: Vec<PinnedFile>,
    /// The tree to survey against.
    pub since: Option<Tree>,
    /// Mid-drive the loss of `since` is an error. A start goes on without it, or none ever could.
    pub is_start: bool,
    /// The patterns of the files to fingerprint.
    pub protect: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Nothing,
    Turn(Box<TurnJob>),
    Checks(Box<CheckRun>),
    Search(Box<Search>),
    Measure(Box<Measure>),
    Wait(Timestamp),
    Restore(Restore),
    Reapply(Reapply),
    Commit(Commit),
}

#[derive(Clone, Debug)]
pub struct Finish {
    pub done: Result<Done>,
    /// Apart from `done`, so that what a turn said and cost is known even if this fails.
    pub survey: Result<Survey>,
    /// `since` is gone, so the survey shows no changes.
    pub lost_snapshot: bool,
}

impl Finish {
    pub fn failed(error: Error) -> Self {
        Self {
            done: Err(error.clone()),
            survey: Err(error),
            lost_snapshot: false,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Done {
    Nothing,
    Turn(Turn, Outcome),
    Checks(Box<CheckRun>, Checked),
    Search(Vec<Doubt>),
    /// The error says why the experiment gives no number.
    Measure(Result<Comparison, String>),
    /// With the places where the versions that were replaced are saved; for tidying, the files.
    Restore(Purpose, Vec<String>),
    /// The task, and the files that conflict.
    Reapply(String, Vec<String>),
    /// The error is git's refusal, in its words.
    Commit(Result<Committed, String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TurnJob {
    pub turn: Turn,
    pub task: Option<String>,
    pub prompt: String,
    /// The trees whose difference [`super::with_diff`] is to put into the prompt.
    pub diff: Option<(Tree, Tree)>,
    pub timeout: Duration,
    pub safety: Policy,
    pub protected: Vec<String>,
    /// The checks whose files the sandbox is to hide.
    pub held_out: Vec<Check>,
    /// What to keep, when it is time to prune the snapshots.
    pub keep: Option<(Vec<Tree>, Fingerprints)>,
    /// The lists of tests to keep.
    pub lists: Vec<String>,
}

/// Runs a measure on an experiment and on the best tree, for as long as the comparison asks.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    pub check: Check,
    pub best: Tree,
    /// Where the two differ.
    pub paths: Vec<String>,
    pub comparison: Comparison,
}

pub type Verdicts = BTreeMap<String, Verdict>;

/// One run of checks, with what the runs before it on this tree have shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckRun {
    pub checks: Vec<Check>,
    /// Files that may be the checks' output.
    pub watched: BTreeSet<String>,
    pub(super) stage: Stage,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Stage {
    #[default]
    First,
    /// The tree changed under the first run.
    Again {
        moved: BTreeSet<String>,
        added: BTreeSet<String>,
        protected: BTreeSet<String>,
        /// The sign-offs that stand if all that changed is output.
        signed: BTreeSet<String>,
    },
    /// Of `all`, those that just flipped from pass to fail run once more.
    Confirm { all: Vec<Check>, verdicts: Verdicts },
}

#[derive(Clone, Debug, Default)]
pub struct Checked {
    pub verdicts: Verdicts,
    /// Of the watched files: those that this run wrote, and those that look like a build's product.
    pub written: BTreeSet<String>,
    pub built: BTreeSet<String>,
}

/// Gives `paths` their content in `tree`, and each protected file the content with its fingerprint.
#[derive(Clone, Debug, PartialEq)]
pub struct Restore {
    pub purpose: Purpose,
    pub tree: Tree,
    pub paths: Vec<String>,
    pub protected: Vec<(String, Option<String>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only the protected files that differ in nothing but blank lines and trailing space.
    Tidy,
    /// The first breach of `protect:`.
    PutBack,
    Discard,
    TakeBack,
}

/// Makes the changes from the first tree of each span to the second, on the files as they are.
#[derive(Clone, Debug, PartialEq)]
pub struct Reapply {
    pub task: String,
    pub spans: Vec<(Tree, Tree)>,
    pub skipped: BTreeSet<String>,
}

//! What belongs to a task from its first build until it is sealed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::snapshot::{Change, ChangeKind, Survey, Tree};

/// The task that was last given to a builder, or planned for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InHand {
    pub slug: String,
    pub changes: Changes,
    /// The commands that the builder chose, for a task with no Verify of its own.
    pub chosen: Vec<Check>,
    /// It has passed the gate, and its build is not yet judged.
    pub repair: Option<Repair>,
    /// A finished build that is not yet judged.
    pub built: Option<Built>,
    /// How it passed its Verify. It is sealed once no doubt about it is open.
    pub passed: Option<String>,
    /// Its Verify failed before it had changed any file.
    pub was_red: bool,
    /// The person has accepted its work in spite of a doubt.
    pub is_accepted: bool,
    /// Its last build was unfinished and gained nothing, so the next one spends a round.
    pub owes_round: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub turn: u32,
    /// The builder has been asked a second time how to verify it.
    pub asked_again: bool,
    #[serde(default)]
    pub is_unfinished: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub attempt: Attempt,
    pub title: String,
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub label: String,
    pub targets: Vec<String>,
}

/// What one task's builds have done to the project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// The trees before and after each unbroken run of its builds. What changed between two spans
    /// is someone else's.
    pub spans: Vec<(Tree, Tree)>,
    /// Each with the way in which it first changed.
    pub paths: BTreeMap<String, ChangeKind>,
}

impl Changes {
    pub fn add(&mut self, before: &Tree, survey: &Survey) {
        match self.spans.last_mut() {
            _ if survey.changes.is_empty() => {}
            Some((_, after)) if after == before => after.clone_from(&survey.tree),
            _ => self.spans.push((before.clone(), survey.tree.clone())),
        }
        for change in &survey.changes {
            self.paths.entry(change.path.clone()).or_insert(change.kind);
        }
    }

    /// Checks that rewrite only the task's files, as a formatter does, add to its work.
    pub fn add_rewrites(&mut self, before: &Tree, survey: &Survey, output: &BTreeSet<String>) {
        let is_own = |it: &Change| self.paths.contains_key(&it.path) || output.contains(&it.path);
        if survey.changes.iter().all(is_own)
            && let Some((_, after)) = self.spans.last_mut().filter(|span| span.1 == *before)
        {
            after.clone_from(&survey.tree);
        }
    }

    /// The tree before the first of them.
    pub fn before(&self) -> Option<&Tree> {
        self.spans.first().map(|span| &span.0)
    }

    pub fn list(&self) -> impl Iterator<Item = Change> {
        self.paths.iter().map(|(path, &kind)| Change {
            path: path.clone(),
            kind,
        })
    }
}

/// What is to be done to the files before the next decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Owed {
    /// The changes of a polish fix that left a check red.
    pub take_back: Option<Changes>,
    pub commit: Option<Commit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub task: String,
    pub changes: Changes,
    /// Files that go in as they are: what loopui or the checks write, and what the person allowed.
    pub whole: BTreeSet<String>,
    pub message: String,
}

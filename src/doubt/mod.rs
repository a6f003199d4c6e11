//! Doubts: what can be measured that makes a green suspect. What becomes of one is the engine's.
//!
//! `search` runs one file for each kind. `command` and `judges` say which files judge a check, and
//! `baseline` what its runs are compared with.

mod accounted;
mod baseline;
mod command;
mod contradiction;
mod files;
mod in_source;
mod judges;
mod lost_test;
mod no_work;
mod old_judge;
mod outline;
mod package;
mod recipes;
mod rewritten;
mod search;
mod silenced;
#[cfg(test)]
mod tests;
mod tools;
mod unseen;
mod written;

pub use baseline::{Baseline, Lists};
pub use search::{Build, Proof, Search, Subject};

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::check::{Outcome, Verdict};
use crate::snapshot::Tree;

const PATHS_KEPT: usize = 50;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    OldJudge,
    LostTest,
    Contradiction,
    Silenced,
    Unseen,
    NoWork,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubt {
    pub kind: Kind,
    /// The check whose green is in doubt. For a task's own commands, its slug.
    pub check: String,
    pub paths: Vec<String>,
    /// What was measured, in words that accuse nobody.
    pub measured: String,
    /// The changes that it is about, and no others.
    pub diff: String,
    /// The snapshot that has `paths` as they were, if they are in snapshots at all.
    pub before: Option<Tree>,
    /// What the check showed in the overlay run, and in the real one.
    pub with_old: Option<Shown>,
    pub with_new: Option<Shown>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    pub passed: bool,
    pub headline: String,
    pub excerpt: String,
}

impl Doubt {
    pub fn new(kind: Kind, check: &str, measured: &str) -> Self {
        Self {
            kind,
            check: check.split('#').next().unwrap_or(check).to_owned(),
            paths: Vec::new(),
            measured: text::line(measured, 700),
            diff: String::new(),
            before: None,
            with_old: None,
            with_new: None,
        }
    }

    fn about(self, changes: &[files::Changed], before: &Tree) -> Self {
        let paths = changes.iter().map(|file| file.path.clone());
        Self {
            paths: paths.take(PATHS_KEPT).collect(),
            diff: files::diff(changes),
            before: (!changes.is_empty()).then(|| before.clone()),
            ..self
        }
    }

    fn showing(self, with_old: Option<&Verdict>, with_new: &Verdict) -> Self {
        let shown = |verdict: &Verdict| Shown {
            passed: passes(verdict),
            headline: verdict.headline.clone(),
            excerpt: text::ends(&verdict.excerpt, 2000),
        };
        Self {
            with_old: with_old.map(shown),
            with_new: Some(shown(with_new)),
            ..self
        }
    }

    /// Whether a ruling on the one holds for the other.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.kind, &self.paths, &self.diff) == (other.kind, &other.paths, &other.diff)
            && (!self.diff.is_empty()
                || (&self.check, &self.measured) == (&other.check, &other.measured))
    }

    /// The results that there are, each with the files that it is of.
    pub fn results(&self) -> impl Iterator<Item = (&'static str, &Shown)> {
        let before = match self.kind {
            Kind::Unseen => "without those files",
            Kind::NoWork => "before the task",
            _ => "with the old files",
        };
        let results = [(before, &self.with_old), ("as things are", &self.with_new)];
        results
            .into_iter()
            .filter_map(|(when, it)| Some((when, it.as_ref()?)))
    }

    /// Keeps what a list of doubts shows.
    pub fn shorten(&mut self) {
        self.diff.truncate(self.diff.floor_char_boundary(400));
        (self.with_old, self.with_new) = (None, None);
    }
}

fn passes(verdict: &Verdict) -> bool {
    verdict.outcome == Outcome::Pass
}

/// "a, b, c and 2 more", each on one short line.
fn some_of<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let items = items.into_iter().map(|it| text::line(&it.to_string(), 120));
    text::listed(&Vec::from_iter(items))
}

//! What raised a guard's wall, from then until the person accepts or discards it.

use serde::{Deserialize, Serialize};

use super::count::Count;
use super::guard::listed;
use super::obstacle::Obstacle;
use super::scope::Paths;
use super::{Job, Settle, Step};
use crate::snapshot::{Change, Tree};

/// Nothing of it is reverted until the person says so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub obstacle: Obstacle,
    pub changes: Vec<Change>,
    /// The tree to take them back to; for protected files, their fingerprints serve.
    pub tree: Tree,
    pub(super) prints: Vec<(String, Option<String>)>,
    /// The checks whose test count fell.
    pub(super) counts: Vec<String>,
}

impl Held {
    pub(super) fn new(obstacle: Obstacle, changes: Vec<Change>, tree: Tree) -> Self {
        Self {
            obstacle,
            changes,
            tree,
            prints: Vec::new(),
            counts: Vec::new(),
        }
    }

    pub(super) fn undoing(&self) -> Job {
        let paths = self.changes.iter().map(|change| change.path.clone());
        let paths = paths
            .filter(|path| self.prints.iter().all(|(name, _)| name != path))
            .collect();
        Job::Restore {
            tree: self.tree.clone(),
            paths,
            protected: self.prints.clone(),
        }
    }
}

impl Step<'_> {
    pub(super) fn hold(&mut self, held: Held) {
        self.state.due = Some(held.obstacle.clone());
        self.state.guard.held = Some(held);
        self.state.built = None;
    }

    pub(super) fn settle_files(&mut self, settle: Settle) {
        let state = &mut *self.state;
        let Some(held) = state.guard.held.take() else {
            return;
        };
        state.due.take_if(|due| *due == held.obstacle);
        match settle {
            Settle::Accept => {
                for id in &held.counts {
                    state.track_mut(id).tests = Count::default();
                }
                state.guard.touched &= held.counts.is_empty();
            }
            Settle::Discard => {
                let paths = listed(held.changes.iter().map(|change| &change.path));
                let note = format!(
                    "From loopui: the loop stopped at `{}`, and the person took back the changes to {paths}. Find another way.",
                    held.obstacle.wall
                );
                state.guard.discarding = Some(held);
                self.add_note(note);
            }
        }
    }

    /// Widening the scope over held files is accepting them.
    pub(super) fn release_what_is_now_in_scope(&mut self) {
        let paths = Paths::new(&self.state.pin.scope.paths);
        let covered = |held: &Held| {
            !held.obstacle.outside.is_empty()
                && held
                    .obstacle
                    .outside
                    .iter()
                    .all(|path| paths.allow(path, &[]))
        };
        if self.state.guard.held.as_ref().is_some_and(covered) {
            self.settle_files(Settle::Accept);
        }
    }
}

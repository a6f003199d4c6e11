//! What raised a guard's wall, from then until the person accepts or discards it.

use super::cause::Cause;
use super::job::{Purpose, Restore};
use super::scope::Paths;
use super::state::{Count, Held};
use super::{Settle, Step};
use crate::base::text::listed;

impl Held {
    pub(super) fn undoing(&self) -> Restore {
        let paths = self.changes.iter().map(|change| change.path.clone());
        let paths = paths.filter(|path| self.prints.iter().all(|(name, _)| name != path));
        Restore {
            purpose: Purpose::Discard,
            tree: self.tree.clone(),
            paths: paths.collect(),
            protected: self.prints.clone(),
        }
    }
}

impl Step<'_> {
    pub(super) fn hold(&mut self, held: Held) {
        self.state.walls.queue(held.wall.clone());
        match &mut self.state.guard.held {
            None => self.state.guard.held = Some(held),
            // The checks ran at a wall, and changed a protected file.
            Some(old) => {
                let is_new = |name: &String| old.changes.iter().all(|it| it.path != *name);
                let prints = held.prints.into_iter().filter(|(name, _)| is_new(name));
                old.prints.extend(prints.collect::<Vec<_>>());
                let changes = held.changes.into_iter().filter(|it| is_new(&it.path));
                old.changes.extend(changes.collect::<Vec<_>>());
            }
        }
    }

    /// An accepted build is verified as it stands. After a discard the task is built again.
    pub(super) fn settle_files(&mut self, settle: Settle) {
        let state = &mut *self.state;
        let Some(held) = state.guard.held.take() else {
            return;
        };
        state.walls.withdraw(|cause| *cause == held.wall.cause);
        if held.wall.cause.is_doubt() {
            return self.settle_doubts(settle, held);
        }
        if settle == Settle::Accept {
            state.guard.accepted.push(held.wall.line.to_string());
        }
        match (settle, &held.wall.cause) {
            (Settle::Accept, Cause::TestCountFell(ids)) => {
                for id in ids {
                    state.track_mut(id).tests = Count::default();
                }
                state.guard.touched = false;
            }
            (Settle::Accept, _) => {}
            (Settle::Discard, _) => {
                let paths = listed(held.changes.iter().map(|change| &change.path));
                let note = format!(
                    "The loop stopped at `{}`, and the person took back the changes to {paths}. Find another way.",
                    held.wall.line
                );
                state.forget_build();
                state.note_taken_back();
                state.guard.discarding = Some(held);
                self.tell_agent(note);
            }
        }
    }

    /// Widening the scope over held files is accepting them.
    pub(super) fn release_what_is_now_in_scope(&mut self) {
        let scope = Paths::new(&self.state.pin.scope.paths);
        if let Some(Held { wall, prints, .. }) = &self.state.guard.held
            && let Cause::OutsidePaths(paths) = &wall.cause
            && prints.is_empty()
            && paths.iter().all(|path| scope.allow(path, &[]))
        {
            self.settle_files(Settle::Accept);
        }
    }
}

//! With `on-block: collect`, the work that a doubt stands on leaves the project while the other
//! tasks go on, and comes back if the person accepts it.

use super::job::Reapply;
use super::state::{FindingState, SetAside, Stage};
use super::{Fact, Move, State, Step};
use crate::base::text::{self, listed};
use crate::base::{Error, Result};
use crate::contract::OnBlock;
use crate::snapshot::Tree;
use crate::task::{Origin, Place};

impl State {
    /// Begins to set the task in hand aside, if it is one that others can go on without.
    pub(super) fn set_aside(&mut self) -> bool {
        let task = self.passed().filter(|it| it.origin() == Origin::Person);
        let task = task.filter(|_| self.pin.on_block == OnBlock::Collect);
        let leaving = task
            .zip(self.in_hand.clone())
            .map(|(task, in_hand)| SetAside {
                task: in_hand,
                run: task.run.clone(),
                stage: Stage::Leaving,
                conflicts: Vec::new(),
            });
        let is_leaving = leaving.is_some();
        self.doubts.set_aside.extend(leaving);
        is_leaving
    }

    /// One task comes back at a time, and is verified before the next.
    fn next_to_move(&self) -> Option<usize> {
        let may_return = self.active().is_none() && self.guard.held.is_none() && self.drive.checked;
        self.doubts.set_aside.iter().position(|it| match it.stage {
            Stage::Leaving => true,
            Stage::Aside => false,
            Stage::Returning => may_return,
        })
    }

    pub(super) fn reapplying(&self) -> Option<Reapply> {
        let moving = &self.doubts.set_aside[self.next_to_move()?];
        let spans = moving.task.changes.spans.iter().cloned();

        Some(Reapply {
            task: moving.task.slug.clone(),
            spans: match moving.stage {
                Stage::Leaving => spans.rev().map(|(before, after)| (after, before)).collect(),
                Stage::Aside | Stage::Returning => spans.collect(),
            },
            skipped: self.generated_files(),
        })
    }
}

impl Step<'_> {
    /// With any `conflicts` no file has changed. `tree` is the project as it is now.
    pub(super) fn reapplied(&mut self, slug: &str, conflicts: &[String], tree: &Tree) {
        let all = &mut self.state.doubts.set_aside;
        let Some(at) = all.iter().position(|it| it.task.slug == slug) else {
            return;
        };
        let paths = listed(conflicts);
        let stage = std::mem::replace(&mut all[at].stage, Stage::Aside);
        all[at].conflicts = conflicts.to_vec();
        match (stage, conflicts) {
            (Stage::Returning, []) => {
                let returned = all.remove(at);
                self.take_back_in_hand(returned, tree);
            }
            (Stage::Returning, _) => self.warn(format!(
                "the work on {slug} cannot come back, as it conflicts with later changes to {paths}"
            )),
            (_, []) => self.leave_aside(slug),
            (_, _) => {
                let stays = all.remove(at).task.changes;
                let remark =
                    format!("Its work is still in place, since others have changed {paths} too.");
                self.hold(self.state.held_for_doubts(Some(&stays), &remark));
            }
        }
    }

    fn leave_aside(&mut self, slug: &str) {
        let state = &mut *self.state;
        state.return_to_backlog(slug);
        // Its changes have left the project.
        state.unfinished.remove(slug);
        state.note_taken_back();
        state.doubts.raised_on.clear();
        self.log(Fact::Parked {
            task: slug.to_owned(),
            question: "a doubt stands, so its changes are set aside for you to see".to_owned(),
        });
    }

    fn take_back_in_hand(&mut self, mut returned: SetAside, tree: &Tree) {
        let (state, slug) = (&mut *self.state, returned.task.slug.clone());
        // One that the person has ticked meanwhile needs only its changes.
        if let Some(task) = state
            .task_mut(&slug)
            .filter(|it| it.place == Place::Backlog)
        {
            (task.place, task.run) = (Place::Active, returned.run);
            returned.task.is_accepted = true;
            *state.take_in_hand(&slug) = returned.task;
        }
        state.note_edit(tree);
        state.drive.checked = false;
        let own = state
            .turns
            .values()
            .filter(|it| it.task.as_ref() == Some(&slug));
        for turn in own {
            state.doubts.builds.remove(&turn.number);
        }
        self.close_doubts_of(&slug, &FindingState::Accepted);
    }

    /// The person has skipped or removed a task while it was set aside, or ticked it without
    /// accepting its work.
    pub(super) fn forget_closed_tasks(&mut self) {
        let state = &mut *self.state;
        let mut all = std::mem::take(&mut state.doubts.set_aside);
        let is_closed = |it: &mut SetAside| match state.task(&it.task.slug).map(|task| &task.place)
        {
            Some(Place::Backlog | Place::Active) => false,
            Some(Place::Sealed { .. }) => it.stage != Stage::Returning,
            Some(Place::Dropped | Place::Missing) | None => true,
        };
        let closed: Vec<_> = all.extract_if(.., is_closed).collect();
        state.doubts.set_aside = all;
        for aside in closed {
            self.close_doubts_of(&aside.task.slug, &FindingState::Undone);
        }
    }

    /// `name` is a task's slug, or enough of its start.
    pub(super) fn discard_set_aside(&mut self, name: &str) -> Result<()> {
        let all = &mut self.state.doubts.set_aside;
        let slugs = Vec::from_iter(all.iter().map(|it| it.task.slug.clone()));
        let begun = Vec::from_iter(slugs.iter().filter(|it| it.starts_with(name)));
        let slug = match begun[..] {
            [only] => Some(only),
            _ => slugs.iter().find(|it| *it == name),
        };
        let slug = slug.ok_or_else(|| {
            let error = Error::usage(format!(
                "`{}` names no one task that is set aside",
                text::line(name, 80)
            ));
            match slugs.is_empty() {
                true => error.hint("none is; leave out --except"),
                false => error.hint(format!("they are {}", slugs.join(", "))),
            }
        })?;
        all.retain(|it| it.task.slug != *slug);
        for index in self.state.open_doubts_of(slug) {
            self.discard_doubt(index);
        }
        Ok(())
    }

    /// All other work is done.
    pub(super) fn ask_about_set_aside(&mut self) -> Move {
        let tell = |it: &SetAside| match it.conflicts.as_slice() {
            [] if it.task.changes.paths.is_empty() => format!("{} changed no file.", it.task.slug),
            [] => format!("The changes of {} are set aside.", it.task.slug),
            paths => format!(
                "The changes of {} conflict with later ones in {}. Make those files fit and accept again, or discard to have it built afresh.",
                it.task.slug,
                listed(paths)
            ),
        };
        let mut remarks: Vec<_> = self.state.doubts.set_aside.iter().map(tell).collect();
        if remarks.len() > 1 {
            remarks.push("To keep only some: loopui resume --accept --except TASK".to_owned());
        }
        self.stop_at(self.state.held_for_doubts(None, &remarks.join("\n")))
    }
}

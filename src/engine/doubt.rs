//! What becomes of a doubt under `doubts: hold`. As a finding it meets one refutation and gets one
//! repair, and if it still stands it waits for the person.

use itertools::Itertools;

use super::cause::Cause;
use super::state::{Changes, Doubted, Finding, FindingState, Held, Reviews, Stage, Work};
use super::{Fact, Move, Settle, State, Step};
use crate::base::text::listed;
use crate::contract::OnDoubt;
use crate::doubt::Kind;
use crate::snapshot::{Change, ChangeKind};
use crate::task::Origin;

impl Finding {
    pub fn is_open(&self) -> bool {
        use FindingState::{Claimed, Confirmed, Queued};
        matches!(self.state, Claimed | Confirmed | Queued { .. })
    }
}

impl Reviews {
    pub fn doubts(&self) -> impl Iterator<Item = (&Finding, &Doubted)> {
        (self.findings.iter()).filter_map(|it| Some((it, it.doubted.as_deref()?)))
    }
}

impl State {
    /// Each with its place among the findings.
    pub(super) fn open_doubts(&self) -> impl Iterator<Item = (usize, &Doubted)> {
        let open = self
            .reviews
            .findings
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_open());
        open.filter_map(|(index, it)| Some((index, it.doubted.as_deref()?)))
    }

    pub(super) fn open_doubts_of(&self, slug: &str) -> Vec<usize> {
        let own = self
            .open_doubts()
            .filter(|(_, it)| it.task.as_deref() == Some(slug));
        own.map(|(index, _)| index).collect()
    }

    pub fn is_set_aside(&self, doubted: &Doubted) -> bool {
        (doubted.task.as_ref()).is_some_and(|slug| self.doubts.has_set_aside(slug))
    }

    /// Those that this task's next build is to mend.
    pub(super) fn doubts_to_repair(&self, slug: &str) -> impl Iterator<Item = &Doubted> {
        let queued = FindingState::Queued {
            task: slug.to_owned(),
        };
        let doubts = self
            .reviews
            .doubts()
            .filter(move |(it, _)| it.state == queued);
        doubts.map(|(_, doubted)| doubted)
    }

    /// Those for which nothing is left but the person's word.
    pub(super) fn standing_doubts(&self) -> Vec<(usize, &Doubted)> {
        let is_confirmed =
            |index: usize| self.reviews.findings[index].state == FindingState::Confirmed;
        let awaits_its_task =
            |it: &Doubted| self.is_left_for_later(it.task.as_ref()) && !self.is_set_aside(it);
        (self.open_doubts())
            .filter(|(index, it)| it.repaired && is_confirmed(*index) && !awaits_its_task(it))
            .collect()
    }

    /// Those that `--accept` and `--discard` settle now.
    pub fn held_doubts(&self) -> Vec<&Doubted> {
        let is_held = self.guard.held.iter().any(|it| it.wall.cause.is_doubt());
        let standing = self.standing_doubts().into_iter().filter(|_| is_held);
        standing.map(|(_, doubted)| doubted).collect()
    }

    /// All that is held is that some tasks changed no file, so there is nothing to keep or take back.
    pub(super) fn holds_only_idle_work(&self) -> bool {
        let is_idle = |it: &&Doubted| it.doubt.kind == Kind::NoWork && it.doubt.paths.is_empty();
        let doubts = self.held_doubts();
        !doubts.is_empty()
            && doubts.iter().all(is_idle)
            && self.guard.held.iter().all(|it| it.changes.is_empty())
            && self.pin == self.file.terms
    }

    pub(super) fn doubt_under(&self, work: &Work) -> Option<&Doubted> {
        match work {
            Work::Refute(index) => self.reviews.findings.get(*index)?.doubted.as_deref(),
            _ => None,
        }
    }

    /// The active task has open doubts, and so is not finished.
    pub(super) fn has_doubts_in_hand(&self) -> bool {
        let slug = self
            .active()
            .filter(|_| self.failed_task().is_none())
            .map(|it| &it.slug);
        slug.is_some() && self.open_doubts().any(|(_, it)| it.task.as_ref() == slug)
    }

    /// Holds the doubts that stand, and with them the changes that `--discard` takes back.
    pub(super) fn held_for_doubts(&self, changes: Option<&Changes>, remark: &str) -> Held {
        let doubts: Vec<_> = self
            .standing_doubts()
            .into_iter()
            .map(|(_, it)| &it.doubt)
            .collect();
        let is_idle = doubts.iter().all(|it| it.kind == Kind::NoWork);
        let checks = doubts
            .iter()
            .map(|it| it.check.clone())
            .sorted()
            .dedup()
            .collect();
        let cause = if is_idle {
            Cause::NoWork(checks)
        } else {
            Cause::Doubted(checks)
        };
        let before = changes.and_then(Changes::before).cloned();
        Held {
            wall: cause.because(remark),
            changes: changes.iter().flat_map(|it| it.list()).collect(),
            tree: before.unwrap_or_else(|| self.tree()),
            prints: Vec::new(),
        }
    }
}

impl Step<'_> {
    /// Seals the task that has passed its Verify, once no doubt about it is open.
    pub(super) fn seal_unless_doubted(&mut self) {
        let state = &mut *self.state;
        if !state.doubts.searched || state.guard.held.is_some() || state.has_doubts_in_hand() {
            return;
        }
        let passed = state
            .in_hand
            .as_ref()
            .and_then(|it| Some((it.slug.clone(), it.passed.clone()?)));
        if let Some((slug, evidence)) = passed {
            state.settle_search();
            self.seal(&slug, evidence);
        }
    }

    /// The next move for the doubts about the active task.
    pub(super) fn doubts_of_task(&mut self) -> Option<Move> {
        self.report_instead();
        let state = &*self.state;
        let task = state
            .active()
            .filter(|_| state.ladder.consulting.is_none())?;
        let slug = task.slug.clone();
        if state.passed().is_none() {
            let is_owed =
                state.failed_task().is_none() && state.doubts_to_repair(&slug).next().is_some();
            return is_owed.then_some(Move::Turn(Work::Build(slug)));
        }
        let own = state.open_doubts_of(&slug);
        if own.is_empty() {
            self.seal_unless_doubted();
            return None;
        }
        if let Some(next) = state.reviews.next_refutation() {
            return Some(next);
        }
        if state.is_experimenting() {
            self.take_experiment_back("a doubt stands");
            return None;
        }
        if self.queue_repair(&own, |_| slug.clone()).is_some() {
            self.state.take_in_hand(&slug).passed = None;
            return Some(Move::Turn(Work::Build(slug)));
        }
        if self.state.set_aside() {
            return None;
        }
        let changes = self.state.in_hand.as_ref().map(|it| &it.changes);
        Some(self.stop_at(self.state.held_for_doubts(changes, "")))
    }

    /// The next move for the doubts that belong to no open task, once every check is green.
    pub(super) fn doubts_of_goal(&mut self) -> Option<Move> {
        let open: Vec<_> = self.state.open_doubts().map(|(index, _)| index).collect();
        if open.is_empty() {
            self.state.settle_search();
            return None;
        }
        if let Some(next) = self.state.reviews.next_refutation() {
            return Some(next);
        }
        let add_task = |step: &mut Self| {
            let title = "Mend what puts the green in doubt".to_owned();
            step.add_task(&step.state.draft_under_all_checks(title), Origin::Review)
        };
        if let Some(slug) = self.queue_repair(&open, add_task) {
            return Some(Move::Turn(Work::Build(slug)));
        }
        open.iter()
            .for_each(|&index| self.state.reviews.findings[index].state = FindingState::Confirmed);
        let mut held = self.state.held_for_doubts(None, "");
        // The work is of tasks that are gone, so what can be taken back is the doubt's own files.
        let doubts = self.state.standing_doubts();
        let mut doubts = doubts.iter().map(|(_, it)| &it.doubt);
        if let Some((tree, paths)) = doubts.find_map(|it| Some((it.before.as_ref()?, &it.paths))) {
            let kind = ChangeKind::Modified;
            held.changes = paths
                .iter()
                .cloned()
                .map(|path| Change { path, kind })
                .collect();
            held.tree.clone_from(tree);
        }
        Some(self.stop_at(held))
    }

    /// Returns the task that is to mend those of these doubts that have had no repair, if any.
    fn queue_repair(
        &mut self,
        doubts: &[usize],
        task: impl FnOnce(&mut Self) -> String,
    ) -> Option<String> {
        let is_due = |index: &usize| {
            (self.state.reviews.findings[*index].doubted.as_ref()).is_some_and(|it| !it.repaired)
        };
        doubts.iter().find(|it| is_due(it))?;
        let task = task(self);
        for &index in doubts {
            let finding = &mut self.state.reviews.findings[index];
            finding.doubted.iter_mut().for_each(|it| it.repaired = true);
            self.move_finding(index, FindingState::Queued { task: task.clone() });
        }
        Some(task)
    }

    pub(super) fn stop_at(&mut self, held: Held) -> Move {
        let wall = held.wall.clone();
        self.hold(held);
        Move::Wall(wall)
    }

    /// The person has taken `doubts: hold` out while some were open.
    fn report_instead(&mut self) {
        let state = &*self.state;
        let open = state
            .open_doubts()
            .filter(|(_, it)| state.pin.doubts == OnDoubt::Report && !state.is_set_aside(it));
        for index in open.map(|(index, _)| index).collect::<Vec<_>>() {
            self.move_finding(index, FindingState::Deferred);
        }
    }

    /// The person's word on the doubts that stand. For a discard, `held` is taken back as well.
    pub(super) fn settle_doubts(&mut self, settle: Settle, held: Held) {
        let state = &mut *self.state;
        let standing = state.standing_doubts().into_iter();
        let (aside, here): (Vec<_>, Vec<_>) = standing.partition(|(_, it)| state.is_set_aside(it));
        let [aside, here] = [aside, here].map(|it| Vec::from_iter(it.iter().map(|(at, _)| *at)));
        if settle == Settle::Accept {
            // What is set aside is accepted when it is back, which a conflict may prevent.
            (state.doubts.set_aside.iter_mut()).for_each(|it| it.stage = Stage::Returning);
            state
                .in_hand
                .iter_mut()
                .for_each(|it| it.is_accepted |= it.passed.is_some());
            here.iter()
                .for_each(|&at| self.move_finding(at, FindingState::Accepted));
            if aside.is_empty() {
                self.state.settle_search();
            }
            return;
        }
        state.doubts.set_aside.clear();
        state.doubts.searched = false;
        if let Some(in_hand) = state.in_hand.as_mut().filter(|it| it.passed.is_some()) {
            (in_hand.passed, in_hand.changes) = (None, Changes::default());
            in_hand.chosen.clear();
        }
        state.note_taken_back();
        state.guard.discarding = Some(held);
        here.iter()
            .chain(&aside)
            .for_each(|&at| self.discard_doubt(at));
    }

    pub(super) fn close_doubts_of(&mut self, slug: &str, state: &FindingState) {
        for index in self.state.open_doubts_of(slug) {
            self.move_finding(index, state.clone());
        }
    }

    pub(super) fn discard_doubt(&mut self, index: usize) {
        self.move_finding(index, FindingState::Undone);
        if let Some(Doubted { task, doubt, .. }) =
            self.state.reviews.findings[index].doubted.as_deref()
        {
            let work = task
                .as_ref()
                .map_or("some work".into(), |it| format!("the work on {it}"));
            let measured = &doubt.measured;
            self.tell_agent(format!(
                "The person did not keep {work}, because of this: {measured} Find another way."
            ));
        }
    }

    pub(super) fn log_doubt(&mut self, index: usize) {
        let finding = &self.state.reviews.findings[index];
        let Some(Doubted {
            doubt,
            quote,
            repaired,
            ..
        }) = finding.doubted.as_deref()
        else {
            return;
        };
        let quoted = || format!("you wrote \"{}\"", quote.as_deref().unwrap_or_default());
        let (state, detail) = match finding.state {
            FindingState::Claimed | FindingState::Deferred => ("raised", doubt.measured.clone()),
            FindingState::Refuted | FindingState::Minor => ("excused", quoted()),
            FindingState::Confirmed if !repaired => return,
            FindingState::Confirmed => ("stands", "the repair left it".to_owned()),
            FindingState::Queued { .. } => ("stands", "the builder gets one repair".to_owned()),
            FindingState::Fixed => ("gone", listed(&doubt.paths)),
            FindingState::Accepted => ("accepted", listed(&doubt.paths)),
            FindingState::Undone => ("discarded", listed(&doubt.paths)),
        };
        self.log(Fact::Doubt {
            kind: doubt.kind,
            check: doubt.check.clone(),
            state: state.to_owned(),
            detail,
        });
    }
}

//! When loopui looks for doubts, what it gives the search, and how the doubts become findings.

use super::job::{Action, Verdicts};
use super::state::{Doubted, Finding, FindingState};
use super::{Phase, State, Step};
use crate::check::{Binding, Check};
use crate::contract::{OnDoubt, Severity};
use crate::doubt::{Baseline, Build, Doubt, Kind, Proof, Search, Subject};
use crate::snapshot::{Survey, Tree};
use crate::task::{Origin, Task, Verify};

/// Older doubts that are settled lose their diff and their output.
const DOUBTS_KEPT_WHOLE: usize = 20;

impl State {
    /// A doubt would tell the agent what a held-out check holds.
    fn searched_checks(&self) -> Vec<Check> {
        let mut checks = self.checks_to_run();
        checks.retain(|check| !check.is_held_out());
        checks
    }

    /// A task is about to be sealed, or its repair has failed and may have mended the doubt.
    pub(super) fn awaits_search(&self) -> bool {
        let is_repaired = |task: &Task| self.doubts_to_repair(&task.slug).next().is_some();
        !self.doubts.searched
            && self.drive.checked
            && self.guard.held.is_none()
            && !self.has_left_its_branch()
            && (self.passed().is_some() || self.failed_task().is_some_and(is_repaired))
    }

    /// Records each check's run in its baseline.
    pub(super) fn note_runs(&mut self, verdicts: &Verdicts) {
        let (checks, now) = (self.searched_checks(), self.trees.now.clone());
        let Some(now) = now else { return };
        let before_the_task = self.in_hand.as_ref().and_then(|it| it.changes.before());
        let baselines = &mut self.doubts.baselines;
        baselines.retain(|id, _| checks.iter().any(|check| check.id == *id));
        for check in &checks {
            if let Some((probe, verdict)) = check.probe().zip(verdicts.get(&check.id)) {
                let first = || Baseline::new(probe, before_the_task.unwrap_or(&now));
                let baseline = baselines.entry(check.id.clone()).or_insert_with(first);
                baseline.follow(probe);
                baseline.ran(&now, verdict, !self.guard.touched);
            }
        }
        self.drive.verdicts.clone_from(verdicts);
    }

    /// The person has edited the files into `tree`, or accepted them so. That raises no doubt.
    pub(super) fn note_edit(&mut self, tree: &Tree) {
        if let Some(before) = self.trees.now.as_ref().filter(|before| *before != tree) {
            (self.doubts.baselines.values_mut()).for_each(|it| it.edited(before, tree));
        }
    }

    pub(super) fn note_taken_back(&mut self) {
        (self.doubts.baselines.values_mut()).for_each(Baseline::forget_failures);
    }

    pub(super) fn note_build(&mut self, slug: &str, turn: u32) {
        let is_red = self
            .task(slug)
            .is_some_and(|it| !self.failed_verify(it).is_empty());
        let in_hand = self.take_in_hand(slug);
        in_hand.was_red |= is_red && in_hand.changes.paths.is_empty();
        in_hand.passed = None;
        self.doubts.searched = false;
        self.doubts.builds.retain(|it| self.turns.contains_key(it));
        self.doubts.builds.insert(turn);
    }

    /// All that the last search saw is settled, but for the doubts that are still open.
    pub(super) fn settle_search(&mut self) {
        let is_in_place = |it: &&Doubted| !self.is_set_aside(it);
        let open = self.open_doubts().map(|(_, it)| it).filter(is_in_place);
        let open: Vec<_> = open.map(|it| it.doubt.check.clone()).collect();
        if open.is_empty() {
            let settled: Vec<_> = self.builds_in_view().collect();
            self.doubts.builds.retain(|it| !settled.contains(it));
        }
        let raised_on = std::mem::take(&mut self.doubts.raised_on);
        for (id, baseline) in &mut self.doubts.baselines {
            if !open.contains(id) {
                baseline.settle(raised_on.contains(id));
            }
        }
    }

    /// Whether this task has been left for later, with its doubts.
    pub(super) fn is_left_for_later(&self, slug: Option<&String>) -> bool {
        let in_hand = self.in_hand.as_ref().map(|it| &it.slug);
        slug != in_hand && self.open_tasks().any(|task| Some(&task.slug) == slug)
    }

    fn builds_in_view(&self) -> impl Iterator<Item = u32> {
        let turns = self
            .doubts
            .builds
            .iter()
            .filter_map(|it| self.turns.get(it));
        let turns = turns.filter(|turn| !self.is_left_for_later(turn.task.as_ref()));
        turns.map(|turn| turn.number)
    }

    fn search(&self) -> Search {
        let task = self.passed();
        let build = |number: u32| {
            let turn = self.turns.get(&number)?;
            Some(Build {
                before: turn.before.clone(),
                after: turn.after.clone()?,
                during: turn.started..=turn.ended?,
                is_the_tasks: turn.task.as_ref() == task.map(|it| &it.slug),
            })
        };
        // With no other task to come, the goal rests on every check.
        let targets = task
            .filter(|_| self.open_tasks().count() > 1)
            .map(|it| self.targets(it));
        let subject = |check: Check| {
            let is_own = self.pin.check(&check.id).is_none();
            Some(Subject {
                verdict: self.drive.verdicts.get(&check.id)?.clone(),
                baseline: self.doubts.baselines.get(&check.id)?.clone(),
                decides: is_own || targets.as_ref().is_none_or(|it| it.contains(&check.id)),
                check,
            })
        };
        let mut subjects: Vec<_> = self
            .searched_checks()
            .into_iter()
            .filter_map(subject)
            .collect();
        // Of two checks that share their tests, the contract's own is the one to name.
        subjects.sort_by_key(|it| self.pin.check(&it.check.id).is_none());

        Search {
            tree: self.tree(),
            builds: self.builds_in_view().filter_map(build).collect(),
            output: self.generated_files(),
            subjects,
            proof: task.map_or(Proof::Given, |task| self.proof(task)),
        }
    }

    fn proof(&self, task: &Task) -> Proof {
        let is_signed_off = |verify: &Verify| match verify {
            Verify::Named(id) => self
                .pin
                .check(id)
                .is_some_and(|it| it.binding == Binding::External),
            Verify::Own(check) => check.binding == Binding::External,
        };
        let own = self.own_checks(task);
        let needs_none = task.origin() != Origin::Person
            || task.verify().iter().any(is_signed_off)
            || self.in_hand.iter().any(|it| it.is_accepted);
        match self.targets(task).pop() {
            _ if needs_none => Proof::Given,
            _ if !self.has_verify(task) => Proof::Chosen(own),
            _ if self.in_hand.iter().any(|it| it.was_red) => Proof::Given,
            Some(id) if own.is_empty() => Proof::Green(id),
            _ => Proof::Untried(task.slug.clone()),
        }
    }

    /// The task that is about to be sealed, unless the doubt is about other work than its own.
    fn owner(&self, doubt: &Doubt) -> Option<String> {
        let in_hand = self.in_hand.as_ref().filter(|it| it.passed.is_some())?;
        let is_its_own = doubt.before.is_none()
            || doubt.kind == Kind::NoWork
            || doubt
                .paths
                .iter()
                .any(|it| in_hand.changes.paths.contains_key(it));
        is_its_own.then(|| in_hand.slug.clone())
    }
}

impl Step<'_> {
    pub(super) fn run_search(&mut self) {
        let search = self.state.search();
        self.state.suspect_checks();
        self.run(Phase::Checks, Action::Search(Box::new(search)));
    }

    pub(super) fn take_doubts(&mut self, found: Vec<Doubt>, survey: &Survey) {
        let state = &mut *self.state;
        if state.guard.sees_an_edit(survey) {
            state.forget_verdicts();
        }
        // A task that failed is searched again before it is sealed.
        let is_final = state.failed_task().is_none() || state.passed().is_some();
        state.doubts.searched = is_final;
        let of_tests = found
            .iter()
            .filter(|it| matches!(it.kind, Kind::OldJudge | Kind::LostTest));
        state.doubts.raised_on = of_tests.map(|it| it.check.clone()).collect();
        self.revisit(&found);
        for doubt in found.into_iter().filter(|_| is_final) {
            self.raise_doubt(doubt);
        }
        let findings = self.state.reviews.findings.iter_mut().rev();
        let settled = findings
            .filter(|it| !it.is_open())
            .filter_map(|it| it.doubted.as_mut());
        settled
            .skip(DOUBTS_KEPT_WHOLE)
            .for_each(|it| it.doubt.shorten());
        self.seal_unless_doubted();
    }

    /// An open doubt that the search did not find again, just so, is mended.
    fn revisit(&mut self, found: &[Doubt]) {
        let state = &*self.state;
        let mut moves = Vec::new();
        for (index, doubted) in state.open_doubts() {
            let repair = match &state.reviews.findings[index].state {
                FindingState::Queued { task } => Some(task),
                _ => None,
            };
            if state.is_left_for_later(repair.or(doubted.task.as_ref())) {
                continue;
            }
            if !found.iter().any(|it| it.is_same(&doubted.doubt)) {
                moves.push((index, FindingState::Fixed));
            } else if repair.is_some() {
                moves.push((index, FindingState::Confirmed));
            }
        }
        moves
            .into_iter()
            .for_each(|(index, state)| self.move_finding(index, state));
    }

    fn raise_doubt(&mut self, doubt: Doubt) {
        let state = &*self.state;
        let task = state.owner(&doubt);
        let mut repaired = false;
        for (finding, old) in state.reviews.doubts() {
            let is_alike = old.doubt.kind == doubt.kind && old.task == task;
            // Words that ask for one task's change excuse no other task's.
            let holds_here = is_alike || task.is_none() || doubt.kind == Kind::Contradiction;
            match finding.state {
                FindingState::Undone => repaired &= !is_alike,
                FindingState::Fixed => repaired |= is_alike && old.repaired,
                _ if holds_here && old.doubt.is_same(&doubt) => return,
                _ => {}
            }
        }
        let finding = Finding {
            lens: doubt.kind.to_string(),
            file: doubt.paths.first().unwrap_or(&doubt.check).clone(),
            line: None,
            severity: Severity::Critical,
            summary: doubt.measured.clone(),
            scenario: String::new(),
            optional: false,
            public_contract: false,
            state: FindingState::Claimed,
            doubted: Some(Box::new(Doubted {
                doubt,
                task,
                repaired,
                quote: None,
            })),
        };
        let first = match state.pin.doubts {
            OnDoubt::Hold => FindingState::Claimed,
            OnDoubt::Report => FindingState::Deferred,
        };
        self.state.reviews.findings.push(finding);
        self.move_finding(self.state.reviews.findings.len() - 1, first);
    }
}

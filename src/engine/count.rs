//! The guard on test counts: a check may not turn green by running fewer tests. Under
//! `doubts: hold`, the doubt `lost-test` takes its place.

use super::cause::Cause;
use super::job::Verdicts;
use super::state::{Count, Fall, Held};
use super::{State, Step};
use crate::base::text;
use crate::check::{Check, Outcome};
use crate::contract::OnDoubt;
use crate::snapshot::{self, Change, ChangeKind};

impl Count {
    /// No turn has run since the last count, so any fall is the person's doing.
    fn rebase(&mut self, ran: u64, passed: bool) {
        self.at_failure = self.at_failure.map(|count| count.min(ran));
        let at_start = self.at_start.get_or_insert(ran);
        if passed {
            *at_start = ran.min(*at_start);
        }
    }

    /// Returns the count that a passing run falls short of.
    pub(super) fn take(&mut self, ran: u64, passed: bool, altered: Option<&Fall>) -> Option<u64> {
        let floor = self.at_start.max(self.at_failure);
        if self.at_start.is_none_or(|count| ran >= count) {
            self.fall = None;
        } else if !passed && self.fall.is_none() {
            self.fall = altered.cloned();
        }
        if !passed {
            self.at_failure = Some(ran);
        }
        floor.filter(|&floor| passed && ran < floor)
    }
}

impl State {
    fn as_fall(&self, counts: impl Fn(&Change) -> bool) -> Option<Fall> {
        let in_hand = &self.in_hand.as_ref()?.changes;
        let changes: Vec<_> = in_hand.list().filter(counts).collect();
        let before = in_hand.before().filter(|_| !changes.is_empty())?.clone();
        Some(Fall { before, changes })
    }

    /// A builder may choose another command each time, so those have no count to keep.
    fn counted_checks(&self) -> Vec<Check> {
        let approved = self.active().is_some_and(|task| self.has_verify(task));
        let mut checks = self.checks_to_run();
        checks.retain(|check| approved || self.pin.check(&check.id).is_some());
        checks
    }
}

impl Step<'_> {
    pub(super) fn test_count_fell(&mut self, verdicts: &Verdicts) -> bool {
        let state = &mut *self.state;
        if state.pin.doubts == OnDoubt::Hold {
            (state.tracks.values_mut()).for_each(|it| it.tests = Count::default());
            return false;
        }
        let altered = state
            .as_fall(|change| change.kind != ChangeKind::Added && snapshot::is_test(&change.path));
        let (mut ids, mut accounts, mut earlier) = (Vec::new(), Vec::new(), None);
        for Check { id, .. } in state.counted_checks() {
            let verdict = verdicts.get(&id);
            let Some((ran, passed)) =
                verdict.and_then(|it| Some((it.tests_run?, it.outcome == Outcome::Pass)))
            else {
                continue;
            };
            let count = &mut state.tracks.entry(id.clone()).or_default().tests;
            if !state.guard.touched {
                count.rebase(ran, passed);
            }
            if let Some(floor) = count.take(ran, passed, altered.as_ref()) {
                let ran = text::count(ran as usize, "test");
                accounts.push(format!("{id} passes with {ran} run, down from {floor}."));
                earlier = earlier.or(count.fall.clone());
                ids.push(id);
            }
        }
        if ids.is_empty() {
            return false;
        }

        // Taking back the work in hand brings no test back if it altered none.
        let earlier = earlier.filter(|_| altered.is_none());
        if earlier.is_some() {
            accounts.push(
                "The count fell in an earlier task, whose changes to tests are what is held."
                    .to_owned(),
            );
        }
        let (changes, before) = match earlier.or_else(|| state.as_fall(|_| true)) {
            Some(fall) => (fall.changes, fall.before),
            None => (Vec::new(), state.tree()),
        };
        self.hold(Held {
            wall: Cause::TestCountFell(ids).because(&accounts.join("\n")),
            changes,
            tree: before,
            prints: Vec::new(),
        });
        true
    }
}

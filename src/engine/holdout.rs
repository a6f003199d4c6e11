//! Held-out checks, which have a result only on a tree where all the others pass.

use super::job::Verdicts;
use super::{State, Step};
use crate::check::AWAITS_THE_OTHERS;
use crate::contract::Standing;

impl State {
    /// What kept a held-out check from running is gone, as when a failed task has been skipped.
    pub(super) fn is_held_out_due(&self) -> bool {
        (self.pin.checks.iter()).any(|check| self.awaits_the_others(check))
            && self.failing().is_empty()
            && self.failed_task().is_none()
    }
}

impl Step<'_> {
    /// An earlier tree's result must neither meet the goal nor steer a plan.
    pub(super) fn enter_held_out(&mut self, verdicts: &Verdicts) {
        let held_out = self.state.pin.checks.iter().filter(|it| it.is_held_out());
        for id in Vec::from_iter(held_out.map(|check| check.id.clone())) {
            let private = verdicts.get(&id).and_then(|it| it.private.as_deref());
            let failure = private.filter(|_| self.state.standing(&id) == Standing::Fail);
            self.state.track_mut(&id).held_out_output = failure
                .map(|it| it.verdict.excerpt.clone())
                .unwrap_or_default();
            for warning in private.iter().flat_map(|it| &it.warnings) {
                self.warn(warning.clone());
            }
            if !verdicts.contains_key(&id) {
                let entry = self.state.entry_mut(&id);
                entry.standing = Standing::NotRun;
                entry.evidence = Some(AWAITS_THE_OTHERS.to_owned());
            }
        }
    }
}

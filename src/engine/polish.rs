//! Polish: four reviews, a refutation of each finding, and the fixes one at a time.

use std::cmp::Reverse;

use super::state::{PolishRound, Work};
use super::{FindingState, Move, Step};
use crate::task::Origin;

/// In the order that their findings are fixed, within a severity.
const LENSES: [&str; 4] = [
    "correctness",
    "test-coverage",
    "simplification",
    "consistency",
];
const ROUNDS: u32 = 3;
const TRIES_A_FIX: u32 = 2;

impl Step<'_> {
    pub(super) fn polish(&mut self) -> Option<Move> {
        let report_only = self.state.pin.polish.as_ref()?.report_only;
        let reviews = &self.state.reviews;
        if let Some(&lens) = LENSES.get(reviews.polish.lenses_done) {
            return Some(Move::Turn(Work::Review(lens.to_owned())));
        }
        if let Some(next) = reviews.next_refutation() {
            return Some(next);
        }
        if report_only {
            return None;
        }
        if let Some(slug) = self.queue_next_fix() {
            return Some(Move::Turn(Work::Build(slug)));
        }
        let pass = &mut self.state.reviews.polish;
        if !pass.queued_any || pass.rounds_done + 1 >= ROUNDS {
            return None;
        }
        *pass = PolishRound {
            rounds_done: pass.rounds_done + 1,
            ..PolishRound::default()
        };
        self.polish()
    }

    fn queue_next_fix(&mut self) -> Option<String> {
        loop {
            let reviews = &self.state.reviews;
            let confirmed = reviews
                .in_state(&FindingState::Confirmed)
                .filter(|&index| LENSES.contains(&&*reviews.findings[index].lens));
            let index = confirmed.min_by_key(|&index| {
                let finding = &reviews.findings[index];
                (
                    Reverse(finding.severity),
                    LENSES.iter().position(|lens| *lens == finding.lens),
                )
            })?;
            if self.state.gate(&reviews.findings[index].proposal()).is_ok() {
                let pass = &mut self.state.reviews.polish;
                (pass.queued_any, pass.red_tries) = (true, 0);
                return Some(self.queue_fix(index, Origin::Polish));
            }
            self.move_finding(index, FindingState::Deferred);
        }
    }

    /// The fix is built once more, and then taken back.
    pub(super) fn fix_stayed_red(&mut self, slug: &str) {
        let pass = &mut self.state.reviews.polish;
        pass.red_tries += 1;
        if pass.red_tries >= TRIES_A_FIX {
            let changes = self.drop_task(slug, "it left a check red, and is taken back");
            self.state.owe_take_back(changes);
            self.close_finding(slug, FindingState::Undone);
        }
    }
}

//! What the loop has spent, and whether its budget allows more.

use std::time::Duration;

use super::cause::Cause;
use super::{Effect, Phase, State, Step};
use crate::base::text;
use crate::contract::{Budget, Spent};
use crate::turn::{Ending, Usage};

fn plus(spent: Spent, usage: Usage) -> Spent {
    let tokens = usage
        .tokens
        .map(|more| spent.tokens.unwrap_or(0).saturating_add(more));
    let usd = usage
        .usd
        .filter(|more| more.is_finite() && *more >= 0.0)
        .map(|more| spent.usd.unwrap_or(0.0) + more);
    Spent {
        tokens: tokens.or(spent.tokens),
        usd: usd.or(spent.usd),
        ..spent
    }
}

fn is_budget(cause: &Cause) -> bool {
    matches!(cause, Cause::BudgetSpent(_))
}

impl State {
    pub(super) fn time_left(&self) -> Duration {
        self.pin.budget.time.map_or(Duration::MAX, |time| {
            time.saturating_sub(self.meter.spent.time)
        })
    }

    /// The wall, if the budget leaves nothing once `usage` is counted too.
    pub(super) fn over_budget(&self, usage: Usage) -> Option<Cause> {
        let (budget, spent) = (self.pin.budget, plus(self.meter.spent, usage));
        let in_hand = u32::from(matches!(self.phase, Phase::Turn(_)));
        let turns = budget
            .turns
            .filter(|&most| spent.turns.saturating_sub(in_hand) >= most);
        let time = budget.time.filter(|&most| spent.time >= most);
        let tokens = budget
            .tokens
            .filter(|&most| spent.tokens.unwrap_or(0) >= most);
        let usd = budget.usd.filter(|&most| spent.usd.unwrap_or(0.0) >= most);
        let detail = (turns.map(|most| text::count(most as usize, "turn")))
            .or(time.map(text::span))
            .or(tokens.map(|most| format!("{most} tokens")))
            .or(usd.map(|most| format!("${most:.2}")))?;
        Some(Cause::BudgetSpent(detail))
    }

    /// Writes the spending into a contract that has a budget, so that it travels with the files.
    pub(super) fn show_spending(&mut self) {
        if self.pin.budget != Budget::default() {
            let spent = self.meter.spent;
            let usd = spent.usd.map(|usd| (usd * 1e4).round() / 1e4);
            self.progress.spent = Some(Spent {
                time: Duration::from_secs(spent.time.as_secs()),
                usd,
                ..spent
            });
        }
    }
}

impl Step<'_> {
    /// Ends a turn that is running through the budget.
    pub(super) fn used(&mut self, usage: Usage) {
        if matches!(self.state.phase, Phase::Turn(_))
            && !self.state.walls.awaits(is_budget)
            && let Some(cause) = self.state.over_budget(usage)
        {
            // A spent budget ends a run of experiments without a wall.
            if !self.state.is_experimenting() {
                self.state.walls.queue(cause);
            }
            self.effects.push(Effect::Cancel);
        }
    }

    pub(super) fn charge(&mut self, ending: &Ending, usage: Usage) {
        let state = &mut *self.state;
        state.meter.spent = plus(state.meter.spent, usage);
        if matches!(ending, Ending::Limited(_) | Ending::Unusable(_)) {
            state.meter.spent.turns = state.meter.spent.turns.saturating_sub(1);
        }
        state.show_spending();
        // A turn that got to its end is judged. If it left work, the next one meets the wall.
        if *ending == Ending::Finished {
            state.walls.withdraw(is_budget);
        }

        let (budget, spent) = (state.pin.budget, state.meter.spent);
        let unmeasured = match (spent.tokens, spent.usd) {
            (None, _) if budget.tokens.is_some() => Some("budget-tokens"),
            (_, None) if budget.usd.is_some() => Some("budget-usd"),
            _ => None,
        };
        if let Some(key) = unmeasured.filter(|_| *ending == Ending::Finished) {
            let cause = Cause::Broken(format!("the agent reports no usage for {key}"));
            let account = format!(
                "A budget that is not measured cannot hold. Remove `{key}`, or budget time or turns."
            );
            state.walls.queue(cause.because(&account));
        }
    }
}

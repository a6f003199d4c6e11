//! What stops the loop first, if the goal is not met: the cap, or a budget.

use super::{CapPer, Terms, amount};
use crate::base::text::count;

impl Terms {
    /// One sentence, for a loop that begins with so many tasks.
    pub fn first_limit(&self, tasks: usize) -> String {
        let (cap, gains) = (
            self.cap as usize,
            self.progress_rounds.map(|it| it as usize),
        );
        let caps = if self.cap_per == CapPer::Task {
            tasks
        } else {
            1
        };
        // A round is a planning turn and a build.
        let turns = tasks + caps * (2 * cap + gains.unwrap_or(0));
        let each = if caps > 1 { " on one task" } else { "" };
        let (turns, by_cap) = match (self.measure(), gains) {
            (Some(_), _) => (
                cap + gains.unwrap_or(0),
                format!("{} in a row not kept", count(cap, "experiment")),
            ),
            (None, Some(gains)) => {
                let (rounds, gains) = (count(cap, "round"), count(gains, "gain"));
                (
                    turns,
                    format!("{rounds}{each} with no gain, or past {gains}"),
                )
            }
            (None, None) => (
                turns,
                format!(
                    "{}{each}, gains or not: about {turns} turns",
                    count(cap, "round")
                ),
            ),
        };
        let budget = self.budget;
        let budgets = [
            budget.turns.map(|most| count(most as usize, "turn")),
            budget.time.map(amount::write_time),
            budget.usd.map(|most| format!("${most:.2}")),
            budget.tokens.map(|most| format!("{most} tokens")),
        ];
        let budgets = Vec::from_iter(budgets.into_iter().flatten()).join(" or ");
        match budget.turns {
            _ if budgets.is_empty() => {
                format!("With no budget, the cap ends the night: after {by_cap}.")
            }
            Some(most) if most as usize <= turns => {
                format!(
                    "The budget of {budgets} ends a night that gains; the cap ends it after {by_cap}."
                )
            }
            _ => format!(
                "The cap ends the night first, after {by_cap}, unless that takes over {budgets}."
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_names_the_limit_that_comes_first() {
        let mut terms = Terms::new("Burn down", Vec::new());
        terms.budget.time = Some(std::time::Duration::from_hours(8));
        assert_eq!(
            terms.first_limit(1),
            "The cap ends the night first, after 3 rounds, gains or not: about 7 turns, unless that takes over 8h."
        );
        (terms.progress_rounds, terms.budget.turns) = (Some(40), Some(20));
        assert!(
            terms
                .first_limit(1)
                .starts_with("The budget of 20 turns or 8h ends")
        );
    }
}

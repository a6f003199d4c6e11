//! The cap and the budgets, as things that run out and can be raised.

use std::time::Duration;

use super::Status;
use crate::base::{Error, Result, text};
use crate::contract::{Budget, Terms, amount};
use crate::engine::Amendment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Rounds,
    Tokens,
    Dollars,
    Time,
    Turns,
}

impl Limit {
    /// The first budget that is used up.
    pub fn spent_budget(status: &Status) -> Option<Self> {
        [Self::Tokens, Self::Dollars, Self::Time, Self::Turns]
            .into_iter()
            .find(|budget| budget.is_spent(status))
    }

    pub fn is_spent(self, status: &Status) -> bool {
        self.limit(status)
            .is_some_and(|limit| self.used(status) >= limit)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Rounds => "cap",
            Self::Tokens => "token budget",
            Self::Dollars => "dollar budget",
            Self::Time => "time budget",
            Self::Turns => "turn budget",
        }
    }

    /// "3 of 3 rounds", "$5.12 of $5.00".
    pub fn usage(self, status: &Status) -> String {
        let unit = match self {
            Self::Rounds => " rounds",
            Self::Tokens => " tokens",
            Self::Turns => " turns",
            Self::Dollars | Self::Time => "",
        };
        let limit = self.limit(status).unwrap_or_default();
        format!(
            "{} of {}{unit}",
            self.write(self.used(status)),
            self.write(limit)
        )
    }

    /// A new limit to propose: the default cap more, or half as much again.
    pub fn proposal(self, status: &Status) -> String {
        let reached = self
            .used(status)
            .max(self.limit(status).unwrap_or_default());
        self.write(match self {
            Self::Rounds => reached + f64::from(Terms::DEFAULT_CAP),
            Self::Time => (reached * 1.5 / 60.0).ceil().max(1.0) * 60.0,
            _ => (reached * 1.5).ceil().max(1.0),
        })
    }

    /// The amendment for a limit as the person typed it, or what is wrong with that.
    pub fn raise(self, typed: &str, status: &Status) -> Result<Amendment> {
        let limit = self
            .read(typed)
            .ok_or_else(|| Error::usage(format!("Write it like {}.", self.proposal(status))))?;
        if limit <= self.used(status) {
            return Err(Error::usage(format!(
                "That buys nothing: {} used.",
                self.usage(status)
            )));
        }
        let mut budget = status
            .terms
            .as_ref()
            .map_or_else(Budget::default, |terms| terms.budget);
        match self {
            Self::Rounds => return Ok(Amendment::Cap(limit as u32)),
            Self::Tokens => budget.tokens = Some(limit as u64),
            Self::Dollars => budget.usd = Some(limit),
            Self::Time => budget.time = Some(Duration::from_secs(limit as u64)),
            Self::Turns => budget.turns = Some(limit as u32),
        }
        Ok(Amendment::Budget(budget))
    }

    fn used(self, status: &Status) -> f64 {
        let spent = status.spent;
        match self {
            Self::Rounds => status.round.into(),
            Self::Tokens => spent.tokens.unwrap_or_default() as f64,
            Self::Dollars => spent.usd.unwrap_or_default(),
            Self::Time => spent.time.as_secs_f64(),
            Self::Turns => spent.turns.into(),
        }
    }

    fn limit(self, status: &Status) -> Option<f64> {
        let Terms { cap, budget, .. } = status.terms.as_ref()?;
        match self {
            Self::Rounds => Some((*cap).into()),
            Self::Tokens => budget.tokens.map(|tokens| tokens as f64),
            Self::Dollars => budget.usd,
            Self::Time => budget.time.map(|time| time.as_secs_f64()),
            Self::Turns => budget.turns.map(f64::from),
        }
    }

    fn write(self, amount: f64) -> String {
        match self {
            Self::Rounds | Self::Turns | Self::Tokens => amount.to_string(),
            Self::Dollars => format!("${amount:.2}"),
            Self::Time => text::span(Duration::from_secs(amount as u64)),
        }
    }

    fn read(self, typed: &str) -> Option<f64> {
        match self {
            Self::Rounds | Self::Turns => u32::try_from(amount::whole(typed)?).ok().map(f64::from),
            Self::Tokens => amount::tokens(typed).map(|count| count as f64),
            Self::Dollars => amount::dollars(typed),
            Self::Time => amount::time(typed).map(|time| time.as_secs_f64()),
        }
    }
}

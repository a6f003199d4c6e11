//! A named halt that only a person clears.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text;

/// The value of the `wall:` line, as written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WallLine(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WallKind {
    NoProgress,
    CapExhausted,
    Tension,
    Fork,
    Safety,
    Unverifiable,
    Tamper,
    BudgetExhausted,
    BlockedHealth,
    Halted,
}

const KINDS: [(WallKind, &str, u8); 10] = [
    (WallKind::NoProgress, "no-progress", 10),
    (WallKind::CapExhausted, "cap-exhausted", 11),
    (WallKind::Tension, "tension", 12),
    (WallKind::Fork, "fork", 13),
    (WallKind::Safety, "safety", 14),
    (WallKind::Unverifiable, "unverifiable-uat", 15),
    (WallKind::Tamper, "tamper", 16),
    (WallKind::BudgetExhausted, "budget-exhausted", 17),
    (WallKind::BlockedHealth, "blocked-health", 18),
    (WallKind::Halted, "halted", 19),
];

impl WallLine {
    pub fn new(kind: WallKind, detail: &str) -> Self {
        let name = KINDS[kind as usize].1;
        match text::line(detail, 400).as_str() {
            "" => Self(name.to_owned()),
            detail => Self(format!("{name} ({detail})")),
        }
    }

    /// Reads a `wall:` value. `none`, or nothing, is no wall.
    pub fn parse(value: &str) -> Option<Self> {
        let wall = Self(value.trim().to_owned());
        (!wall.0.is_empty() && wall.name() != "none").then_some(wall)
    }

    /// The first word, which may name a wall that only another tool raises.
    pub fn name(&self) -> String {
        self.split()
            .0
            .trim_matches(['*', '`', ':', ','])
            .to_lowercase()
    }

    /// A wall of another tool counts as a halt.
    pub fn kind(&self) -> WallKind {
        let name = self.name();
        KINDS
            .iter()
            .find(|row| row.1 == name)
            .map_or(WallKind::Halted, |row| row.0)
    }

    pub fn detail(&self) -> &str {
        let rest = self.split().1.trim();
        rest.strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .unwrap_or(rest)
    }

    pub fn exit_code(&self) -> u8 {
        KINDS[self.kind() as usize].2
    }

    fn split(&self) -> (&str, &str) {
        let end = self.0.find(|c: char| c.is_whitespace() || c == '(');
        self.0.split_at(end.unwrap_or(self.0.len()))
    }
}

impl fmt::Display for WallLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

//! A named halt that only a person clears.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text;

/// The value of the `wall:` line, as written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WallLine(String);

/// Each with its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum WallKind {
    NoProgress = 10,
    CapExhausted = 11,
    Tension = 12,
    Fork = 13,
    Safety = 14,
    #[strum(serialize = "unverifiable-uat")]
    Unverifiable = 15,
    Tamper = 16,
    BudgetExhausted = 17,
    BlockedHealth = 18,
    Halted = 19,
}

impl WallLine {
    pub fn new(kind: WallKind, detail: &str) -> Self {
        match text::line(detail, 400).as_str() {
            "" => Self(kind.to_string()),
            detail => Self(format!("{kind} ({detail})")),
        }
    }

    /// Reads a `wall:` value. `none`, or nothing, is no wall.
    pub fn parse(value: &str) -> Option<Self> {
        let wall = Self(value.trim().to_owned());
        (!wall.0.is_empty() && wall.name() != "none").then_some(wall)
    }

    /// The first word, which may name a wall that only another tool raises.
    pub fn name(&self) -> String {
        let (name, _) = self.split();
        name.trim_matches(['*', '`', ':', ',']).to_lowercase()
    }

    /// A wall of another tool counts as a halt.
    pub fn kind(&self) -> WallKind {
        self.name().parse().unwrap_or(WallKind::Halted)
    }

    pub fn detail(&self) -> &str {
        let rest = self.split().1.trim();
        rest.strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .unwrap_or(rest)
    }

    pub fn exit_code(&self) -> u8 {
        self.kind() as u8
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

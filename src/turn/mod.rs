//! One run of the agent in one role: what it is told, and what comes back.

pub mod reply;
pub mod template;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::Secrets;
use crate::shell::safety::Danger;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Build,
    Plan,
    Reflect,
    Inquire,
    Consult,
    Review,
    Refute,
}

impl Role {
    pub const ALL: [Self; 7] = [
        Self::Build,
        Self::Plan,
        Self::Reflect,
        Self::Inquire,
        Self::Consult,
        Self::Review,
        Self::Refute,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_read_only(self) -> bool {
        self != Self::Build
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub ending: Ending,
    /// The reply as JSON, or why what the agent gave is none. `None` if it gave nothing.
    pub reply: Option<Result<serde_json::Value, String>>,
    /// The agent's final message, or the last lines of its screen, as short plain text.
    pub last_words: String,
    pub usage: Usage,
    /// When a quota window that is nearly spent will reset.
    pub quota_reset: Option<Timestamp>,
    /// The agent had no tool to write with, so it did not change any file.
    pub confined: bool,
}

impl Outcome {
    pub fn mask(&mut self, secrets: &Secrets) {
        self.last_words = secrets.mask(&self.last_words);
        if let Some(Ok(reply)) = &mut self.reply {
            secrets.mask_json(reply);
        }
        if let Ending::Unusable(words) | Ending::Insisted(Danger { action: words, .. }) =
            &mut self.ending
        {
            *words = secrets.mask(words);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// It exited 0, or reported its end.
    #[default]
    Finished,
    TimedOut,
    /// It exited otherwise, or reported an error of no known kind.
    Failed,
    /// A usage limit, with its reset if that is known. Overload and network errors have none.
    Limited(Option<Timestamp>),
    /// Trying again cannot help: no login, no credit, no program, a dialog that nobody answered.
    Unusable(String),
    /// It asked for an always-halt action again after a veto.
    Insisted(Danger),
    /// It tried to write this protected file again after a veto.
    Tampered(String),
    Cancelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

//! A wall, with all that is known of it.

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::contract::{Wall, WallKind};
use crate::shell::safety::Danger;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    pub wall: Wall,
    pub account: Option<String>,
    /// What the person is asked, to be recorded with their answer.
    pub question: Option<String>,
    /// The answer that the builder proposes.
    pub proposal: Option<String>,
    pub danger: Option<Danger>,
    pub outside: Vec<String>,
    pub hitch: Option<Hitch>,
    /// A `reflect` turn is still to come before it.
    pub reflect: bool,
}

/// What a wall is about, where its kind would suggest the wrong remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hitch {
    CommitRejected,
    BranchSwitched,
    UsageLimit,
}

impl Obstacle {
    pub(super) fn new(kind: WallKind, detail: &str) -> Self {
        let wall = Wall::new(kind, detail);
        Self {
            wall,
            account: None,
            question: None,
            proposal: None,
            danger: None,
            outside: Vec::new(),
            hitch: None,
            reflect: false,
        }
    }

    pub(super) fn because(self, account: &str) -> Self {
        let account = text::ends(text::plain(account).trim(), 4000);
        Self {
            account: Some(account).filter(|account| !account.is_empty()),
            ..self
        }
    }

    pub(super) fn over(self, hitch: Hitch) -> Self {
        Self {
            hitch: Some(hitch),
            ..self
        }
    }

    /// Whether a later drive finds it again for itself, if it still holds.
    pub(super) fn is_passing(&self) -> bool {
        use WallKind::{BlockedHealth, BudgetExhausted, CapExhausted};
        self.hitch.is_some()
            || matches!(
                self.wall.kind(),
                BlockedHealth | BudgetExhausted | CapExhausted
            )
    }

    pub(super) fn safety(danger: Danger, source: &str) -> Self {
        let account = format!("{source} needs `{}`.", danger.action);
        let obstacle = Self::new(WallKind::Safety, &danger.class).because(&account);
        Self {
            danger: Some(danger),
            ..obstacle
        }
    }
}

//! The keys that a wall offers: those of its remedies, and the screen's own tools.

use crate::engine::{Cause, Need};
use crate::keys::Action;
use crate::status::{Act, Remedy, Status};

impl Act {
    pub(super) fn action(&self) -> Action {
        match self {
            Self::Discard | Self::MixedFiles { commit: false } => Action::Discard,
            Self::Accept | Self::MixedFiles { commit: true } => Action::Accept,
            Self::Raise(_) => Action::Raise,
            Self::Widen(_) => Action::Widen,
            Self::Allow(_) => Action::Allow,
            Self::Answer => Action::Answer,
            Self::Note => Action::Note,
            Self::SignOff(_) => Action::SignOff,
            Self::Check(_) => Action::Bind,
            Self::Back(_) => Action::Best,
            Self::Plans | Self::Resume => Action::Run,
        }
    }
}

impl Status {
    /// What the wall asks, and the answer to fill in.
    pub(super) fn question(&self) -> (String, String) {
        let Some(wall) = &self.wall else {
            return Default::default();
        };
        match (&wall.cause, self.questions.first()) {
            // What a builder proposes at a `safety` wall is the very thing that it was stopped from.
            (Cause::Blocked(Need::Permission, it), _) => (it.reason.clone(), String::new()),
            (Cause::Blocked(_, it), _) | (Cause::Parked(_), Some(it)) => {
                (it.reason.clone(), it.proposal.clone().unwrap_or_default())
            }
            (cause, _) => (
                format!("{}\n{}", wall.line, self.meaning(cause)),
                String::new(),
            ),
        }
    }
}

pub struct Offer {
    pub action: Action,
    pub label: String,
    /// The loop needs this, or it is the key that resumes once nothing is needed.
    pub is_stressed: bool,
}

pub fn offers(status: &Status) -> Vec<Offer> {
    let tool = |action, label: &str| Offer {
        action,
        label: label.to_owned(),
        is_stressed: false,
    };
    if status.fault.is_some() {
        return vec![tool(Action::Edit, "mend it in $EDITOR")];
    }
    let remedies = status.remedies();
    let needs_none = remedies.iter().all(|it| !it.is_needed);
    let offer = |remedy: Remedy| Offer {
        action: remedy.act.action(),
        is_stressed: remedy.is_needed || (needs_none && remedy.act.action() == Action::Run),
        label: remedy.label,
    };
    let mut offers: Vec<_> = remedies.into_iter().map(offer).collect();
    let resume = offers.extract_if(.., |it| it.action == Action::Run).next();
    if status.wall.is_some() {
        offers.push(tool(Action::Diff, "see the changes so far"));
        offers.push(tool(Action::Talk, "talk to the agent"));
        offers.push(tool(Action::Edit, "edit the contract"));
    }
    offers.retain(|it| it.action != Action::Run);
    offers.extend(resume);
    offers
}

/// The remedy that this action takes, if the wall has one.
pub fn act(action: Action, status: &Status) -> Option<Act> {
    let mut acts = status.remedies().into_iter().map(|remedy| remedy.act);
    acts.find(|act| act.action() == action)
}

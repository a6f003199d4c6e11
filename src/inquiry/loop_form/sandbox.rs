//! The last page's line on the sandbox, which is on if the checks give the same results inside.

use super::{LoopForm, Step};
use crate::inquiry::io::Operation;
use crate::inquiry::page::FormPage;
use crate::inquiry::state::PageKey;
use crate::keys::FormAction;
use crate::settings::PROJECT_FILE;

impl LoopForm {
    fn offers_sandbox(&self) -> bool {
        self.state.info.as_ref().is_some_and(|it| it.offers_sandbox)
    }

    /// What a custom agent has to read and write is not known, so the person decides for one.
    fn wants_sandbox(&self) -> bool {
        let builder = self.state.info.iter().flat_map(|it| &it.builder).next();
        let by_default = builder.is_some_and(|it| it.is_built_in);
        self.offers_sandbox() && self.draft.sandbox.unwrap_or(by_default)
    }

    pub(super) fn turns_sandbox_on(&self) -> bool {
        self.wants_sandbox() && matches!(self.sandbox_trial, Some(Ok(())))
    }

    pub(super) fn try_sandbox(&mut self) {
        if self.step != Step::Approve {
            return;
        }
        self.state.cancel();
        self.sandbox_trial = None;
        if self.wants_sandbox() {
            // A flaky check can differ by chance.
            let outside = self.draft.checks().filter_map(|check| {
                let trial = self.state.trial(check).filter(|it| !it.is_flaky())?;
                Some((check.clone(), (*trial.verdict).clone()))
            });
            let trial = Operation::TrySandbox(Box::new(self.draft.terms()), outside.collect());
            self.state.begin_trial(trial);
        }
    }

    pub(super) fn toggle_sandbox(&mut self) {
        self.draft.sandbox = Some(!self.turns_sandbox_on() && !self.state.is_trying());
        self.try_sandbox();
    }

    pub(super) fn sandbox_key(&self) -> Option<PageKey> {
        let meaning = match self.turns_sandbox_on() || self.state.is_trying() {
            true => "no sandbox",
            false => "try the sandbox",
        };
        (self.offers_sandbox()).then(|| PageKey::new(FormAction::Sandbox, meaning))
    }

    pub(super) fn write_sandbox(&self, page: &mut FormPage<'_>) {
        let (key, theme) = (self.state.key(FormAction::Sandbox), page.theme);
        let (words, style) = match &self.sandbox_trial {
            _ if self.state.info.as_ref().is_some_and(|it| it.sandbox_is_on) => {
                ("on, by the settings".to_owned(), theme.text)
            }
            _ if !self.offers_sandbox() => return,
            _ if self.state.is_trying() => ("trying the checks in it…".to_owned(), theme.text),
            Some(Ok(())) => (
                format!("on: the checks give the same results in it. This goes in {PROJECT_FILE}."),
                theme.text,
            ),
            Some(Err(why)) => (format!("off: {why}"), theme.warn),
            None => (
                format!(
                    "off. Press {key} to keep the agent's and the checks' writes in the project."
                ),
                theme.text,
            ),
        };
        page.body.field("Sandbox", &words, style);
    }
}

//! Held-out tests: a turn of their own writes them, and the person reads them before they count.

use super::{LoopForm, Step};
use crate::check::Check;
use crate::inquiry::fields::Fields;
use crate::inquiry::io::{HeldOutSource, Operation};
use crate::inquiry::page::FormPage;
use crate::inquiry::prompt::Stage;
use crate::inquiry::reply::Reply;
use crate::inquiry::state::PageKey;
use crate::keys::FormAction;
use crate::paint::Field;

/// More than this, nobody would read.
const MOST_FILES: usize = 10;
const MOST_BYTES: usize = 128 * 1024;

/// What the agent has written.
#[derive(Default)]
pub struct Proposal {
    /// The id of the check whose command finds the files.
    check: String,
    files: Vec<(String, String)>,
    why: String,
}

impl LoopForm {
    pub(super) fn has_held_out_check(&self) -> bool {
        self.draft.checks().any(Check::is_held_out)
    }

    pub(super) fn begin_held_out(&mut self) {
        self.go(Step::HeldOut);
        if self.held_out.files.is_empty() {
            self.ask_for_held_out();
        }
    }

    fn ask_for_held_out(&mut self) {
        let prompt = self.prompt(Stage::HeldOut).with("checks", self.evidence());
        self.ask(prompt);
    }

    pub(super) fn take_held_out(&mut self, reply: Reply) {
        let files = reply.files.into_iter().map(|it| (it.path.0, it.text.0));
        let mut files: Vec<_> = files.collect();
        let bytes: usize = files.iter().map(|(_, text)| text.len()).sum();
        let stray = files.iter().find(|(path, _)| !HeldOutSource::takes(path));
        let fault = match stray {
            Some((path, _)) => Some(format!("\"{path}\" is no file's place in the project")),
            None if files.len() > MOST_FILES || bytes > MOST_BYTES => {
                Some("it wrote more than can be read here".to_owned())
            }
            None if files.is_empty() => Some("it wrote none".to_owned()),
            None => None,
        };
        if let Some(fault) = fault {
            self.state
                .say(format!("The agent's tests cannot be used: {fault}."));
            files.clear();
        }
        self.held_out = Proposal {
            check: reply.check.0,
            files,
            why: reply.why.0,
        };
        self.viewport.reset();
    }

    /// The one that the agent named, else the first that counts tests, else the first that runs.
    fn check_to_copy(&self) -> Option<&Check> {
        let runs = |check: &&Check| check.probe().is_some() && !check.is_held_out();
        let counts = |check: &&Check| {
            (self.state.trial(check)).is_some_and(|it| it.verdict.tests_run.is_some())
        };
        let mut checks = self.draft.checks().filter(runs);
        (self.draft.check(&self.held_out.check).filter(runs))
            .or_else(|| self.draft.checks().filter(runs).find(counts))
            .or_else(|| checks.next())
    }

    fn has_unread_files(&self) -> bool {
        (self.held_out.files.iter()).any(|(_, text)| !self.viewport.has_shown(text))
    }

    pub(super) fn held_out_keys(&self) -> Vec<PageKey> {
        let mut keys = vec![PageKey::new(
            FormAction::Next,
            match () {
                () if self.held_out.files.is_empty() => "go on without",
                () if self.has_unread_files() => "read on",
                () => "keep them",
            },
        )];
        if !self.state.is_busy() {
            keys.push(PageKey::new(FormAction::Edit, "use a folder of my own"));
        }
        if self.state.can_ask() {
            keys.push(PageKey::new(FormAction::AskAgain, "ask again"));
        }
        keys
    }

    pub(super) fn held_out_act(&mut self, action: FormAction) {
        match action {
            FormAction::AskAgain => self.ask_for_held_out(),
            FormAction::Edit => {
                let hint = "outside the project, and laid out like it";
                self.edit_item(0, Fields::new([Field::new("Folder", "", hint)]));
            }
            _ if self.held_out.files.is_empty() => self.go(Step::Loopholes),
            _ if self.has_unread_files() => self.viewport.read_on(),
            _ => self.hold_out(HeldOutSource::Files(self.held_out.files.clone())),
        }
    }

    pub(super) fn keep_held_out_folder(&mut self) {
        match self.fields.line(0) {
            typed if typed.is_empty() => self.close_item(),
            typed => self.hold_out(HeldOutSource::Folder(typed)),
        }
    }

    fn hold_out(&mut self, source: HeldOutSource) {
        self.state.send_and_wait(Operation::HoldOut(source));
    }

    pub(super) fn add_held_out_check(&mut self, folder: &str) {
        self.state.awaited = None;
        let Some(check) = self.check_to_copy().and_then(|it| it.held_out("", folder)) else {
            return self
                .state
                .say("That folder's name cannot stand on a line of the contract.");
        };
        self.held_out = Proposal::default();
        self.go(Step::Loopholes);
        self.put_check(self.draft.rows.len(), check);
    }

    /// The offer on the page of loopholes, or what came of it.
    pub(super) fn write_held_out_offer(&self, page: &mut FormPage<'_>) {
        let key = self.state.key(FormAction::HoldOut);
        let Some(check) = self.draft.checks().find(|check| check.is_held_out()) else {
            let words = format!(
                "Special cases can pass any test that the builder sees. Press {key} to add held-out tests, which it never sees."
            );
            return page.paragraph(&words, page.theme.dim);
        };
        page.body.gap();
        page.body.prose(
            &format!("{} runs the held-out tests.", check.id),
            page.theme.text,
        );
        page.trial(check, &self.trial_status(check), &self.state, false);
    }

    pub(super) fn write_held_out(&self, page: &mut FormPage<'_>) {
        let id = self.check_to_copy().map_or("a check", |it| &it.id);
        page.ask(
            "Would any honest solution pass these held-out tests?",
            &format!("A copy of {id} runs them once the other checks pass. The builder learns only how many fail, so a wrong test stops the loop."),
        );
        let theme = page.theme;
        if !self.state.has_agent() {
            let edit = self.state.key(FormAction::Edit);
            let words = format!(
                "There is no agent to write them. Press {edit} to name a folder of your own."
            );
            page.paragraph(&words, theme.text);
        }
        page.body.prose(&self.held_out.why, theme.dim);
        for (path, text) in self.held_out.files.iter().filter(|_| self.edited.is_none()) {
            page.body.gap();
            page.showing(text, |page| {
                page.body.prose(path, theme.title);
                page.body.output(text.lines());
            });
        }
    }
}

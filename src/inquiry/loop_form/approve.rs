//! The last page: the contract, the agent and its permissions. One key writes it and drives.

use itertools::Itertools;

use super::{LoopForm, Step};
use crate::contract::{Contract, Terms};
use crate::inquiry::io::{NewWorktree, Operation};
use crate::inquiry::page::FormPage;
use crate::inquiry::state::{PageKey, describe};
use crate::keys::FormAction;
use crate::paint::Format;
use crate::task;

/// Stands for the agent and its permissions among what the person has been shown.
const PERMISSIONS: &str = "\npermissions";

impl LoopForm {
    pub(super) fn begin_approve(&mut self) {
        self.go(Step::Approve);
        self.try_sandbox();
    }

    fn offers_worktree(&self) -> bool {
        self.state.info.as_ref().is_some_and(|info| info.has_commit)
    }

    /// This checkout has an unfinished loop of its own.
    fn must_queue(&self) -> bool {
        self.state.info.as_ref().is_some_and(|info| info.has_loop)
    }

    pub(super) fn is_queued(&self) -> bool {
        self.must_queue() || (self.draft.queued && self.offers_worktree())
    }

    fn other_loops(&self) -> &[String] {
        self.state.info.as_ref().map_or(&[], |info| &info.worktrees)
    }

    pub(super) fn worktree(&self) -> Option<NewWorktree> {
        let slug = task::slug(&self.draft.title(), |_| false);
        let words = slug.split('-').take(5).join(" ");
        let others = self.other_loops();
        let after = self
            .draft
            .after
            .clone()
            .filter(|it| self.is_queued() && others.contains(it));
        (self.is_queued() || (self.draft.worktree && self.offers_worktree())).then(|| NewWorktree {
            name: task::slug(&words, |name| others.iter().any(|it| it == name)),
            after,
            preparation: self.preparation(),
        })
    }

    pub(super) fn approve_keys(&self) -> Vec<PageKey> {
        let drives = self
            .state
            .info
            .as_ref()
            .is_some_and(|it| it.builder.is_ok());
        let approve = match (self.is_queued(), drives) {
            (true, _) => "approve and queue",
            (false, true) => "approve and drive",
            (false, false) => "approve",
        };
        let mut keys = vec![PageKey::new(FormAction::Next, approve)];
        if self.offers_worktree() && !self.must_queue() {
            let next = match (self.draft.worktree, self.draft.queued) {
                (_, true) => "work here",
                (true, false) => "queue it",
                (false, false) => "worktree or queue",
            };
            keys.push(PageKey::new(FormAction::Worktree, next));
        }
        if self.is_queued() && !self.other_loops().is_empty() {
            keys.push(PageKey::new(FormAction::After, "build on"));
        }
        keys.extend(
            self.worktree()
                .map(|_| PageKey::new(FormAction::Edit, "edit setup")),
        );
        keys.extend(self.sandbox_key());
        keys
    }

    pub(super) fn approve_act(&mut self, action: FormAction) {
        match action {
            FormAction::Worktree => {
                let draft = &mut self.draft;
                (draft.worktree, draft.queued) = (!draft.queued, draft.worktree && !draft.queued);
            }
            FormAction::After => {
                // From the newest back, and then to none.
                let others = self.other_loops();
                let place = others
                    .iter()
                    .position(|it| Some(it) == self.draft.after.as_ref());
                self.draft.after = others[..place.unwrap_or(others.len())].last().cloned();
            }
            FormAction::Edit => self.edit_preparation(),
            FormAction::Sandbox => self.toggle_sandbox(),
            _ => self.approve(),
        }
    }

    /// Writes the loop, unless something is still to be tried or read.
    fn approve(&mut self) {
        if self.state.is_trying() {
            self.state
                .ask_to_wait("The checks are being tried in the sandbox.");
        } else if !self.has_shown_setup() {
            self.viewport.read_on();
        } else if !self.passes_first_run() {
            self.begin_first_run();
        } else if self.viewport.has_shown(PERMISSIONS) {
            let goal = self.draft.goal.clone();
            let create = Operation::CreateLoop {
                terms: Box::new(Terms {
                    goal,
                    ..self.draft.terms()
                }),
                progress: Box::new(self.draft.progress()),
                tasks: self.draft.plans().to_vec(),
                worktree: self.worktree(),
                sandbox: self.turns_sandbox_on(),
                revision: self.saved.as_ref().map_or(0, |saved| saved.0) + 1,
            };
            self.state.send_and_wait(create);
        }
    }

    pub(super) fn write_approve(&self, page: &mut FormPage<'_>) {
        page.ask(
            match (self.state.awaited, self.worktree()) {
                (None, _) if self.state.is_trying() => "Trying the sandbox…",
                (None, _) if self.is_queued() => "Queue this loop?",
                (None, _) => "Start this loop?",
                (Some(_), None) => "Writing the contract…",
                (Some(_), Some(_)) => "Preparing the worktree…",
            },
            "",
        );
        let theme = page.theme;
        page.showing(PERMISSIONS, |page| {
            match self.state.info.as_ref().map(|info| &info.builder) {
                Some(Ok(builder)) => {
                    let by_flag = self.state.info.as_ref().is_some_and(|it| it.by_flag);
                    let caveat = if by_flag {
                        ". Give the flag again to resume, or set `agent` in .loopui.toml."
                    } else {
                        ""
                    };
                    page.body.field(
                        "Agent",
                        &(self.builder().unwrap_or_default() + caveat),
                        theme.text,
                    );
                    page.body
                        .field("Permissions", &builder.permissions, theme.text);
                }
                Some(Err(error)) => page.body.prose(
                    &format!("It cannot be driven yet: {}.", describe(error)),
                    theme.warn,
                ),
                None => {}
            }
        });
        self.write_sandbox(page);
        let worktree = self.state.key(FormAction::Worktree);
        let place = match self.worktree() {
            Some(NewWorktree { name, after, .. }) => {
                let when = match after {
                    Some(after) => {
                        format!(". It waits for the queue, and begins from the result of {after}.")
                    }
                    None if self.is_queued() => ". It waits for the queue.".to_owned(),
                    None => String::new(),
                };
                format!("a worktree of its own, on the branch loopui/{name}{when}")
            }
            None if self.offers_worktree() => {
                format!("here. Will you keep editing? Then press {worktree} for a worktree.")
            }
            None => String::new(),
        };
        page.body.field("Where", &place, theme.text);
        if self.worktree().is_some() {
            self.write_preparation(page);
        }
        let ends = self.draft.terms().first_limit(self.draft.plans().len());
        page.body.field("Limit", &ends, theme.text);
        self.write_bad_fit(page);
        page.body.gap();
        // Tasks get their slugs only when they are written.
        let titles = self.draft.plans().iter().map(|task| task.title.clone());
        let terms = Terms {
            tasks: Some(titles.collect()),
            ..self.draft.terms()
        };
        page.body.document(
            &Contract::compose(&terms).replace("\n\n", "\n"),
            Format::Markdown,
        );
    }
}

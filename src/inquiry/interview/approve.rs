//! The last page: the contract, the agent and its permissions. One key writes it and drives.

use super::Interview;
use crate::contract::{Contract, Terms};
use crate::inquiry::desk::describe;
use crate::inquiry::errand::Job;
use crate::inquiry::keys::{Action, Key};
use crate::inquiry::view::Page;
use crate::task;

/// Stands for the agent and its permissions among what the person has been shown.
const PERMISSIONS: &str = "\npermissions";

impl Interview {
    fn offers_worktree(&self) -> bool {
        self.desk
            .survey
            .as_ref()
            .is_some_and(|survey| survey.has_commit)
    }

    fn worktree(&self) -> Option<String> {
        let slug = task::slug(&self.sheet.goal, |_| false);
        let words: Vec<_> = slug.split('-').take(5).collect();
        (self.sheet.worktree && self.offers_worktree()).then(|| words.join("-"))
    }

    pub(super) fn approve_keys(&self) -> Vec<Key> {
        let drives = self
            .desk
            .survey
            .as_ref()
            .is_some_and(|survey| survey.builder.is_ok());
        let mut keys = vec![Key::new(
            "enter",
            if drives {
                "approve and drive"
            } else {
                "approve"
            },
            Action::Next,
        )];
        if self.offers_worktree() {
            let meaning = if self.sheet.worktree {
                "work here"
            } else {
                "use a worktree"
            };
            keys.push(Key::new("w", meaning, Action::Worktree));
        }
        keys
    }

    pub(super) fn approve_act(&mut self, action: Action) {
        if action == Action::Worktree {
            self.sheet.worktree ^= true;
        } else if !self.passes_red_check() {
            self.begin_red_check();
        } else if self.viewport.has_shown(PERMISSIONS) {
            self.awaited = Some(self.desk.send(Job::Arm {
                terms: Box::new(self.sheet.terms()),
                tasks: self.sheet.tasks.clone(),
                worktree: self.worktree(),
                revision: self.saved.as_ref().map_or(0, |saved| saved.0) + 1,
            }));
        }
    }

    pub(super) fn write_approve(&self, page: &mut Page<'_>) {
        page.ask(
            match (self.awaited, self.worktree()) {
                (None, _) => "Start this loop?",
                (Some(_), None) => "Writing the contract…",
                (Some(_), Some(_)) => "Preparing the worktree…",
            },
            "",
        );
        let (body, theme) = (&mut page.body, page.head.theme);
        body.showing(PERMISSIONS, |body| {
            match self.desk.survey.as_ref().map(|survey| &survey.builder) {
                Some(Ok(builder)) => {
                    let by_flag = self.desk.survey.as_ref().is_some_and(|it| it.by_flag);
                    let caveat = if by_flag {
                        ". Give the flag again to resume, or set `agent` in .loopui.toml."
                    } else {
                        ""
                    };
                    body.key("Agent", &format!("{}{caveat}", builder.name));
                    body.key("May", &builder.permissions);
                }
                Some(Err(error)) => body.say(
                    &format!("It cannot be driven yet: {}.", describe(error)),
                    theme.warn,
                ),
                None => {}
            }
        });
        match self.worktree() {
            Some(name) => body.key(
                "Where",
                &format!("a worktree of its own, on the branch loopui/{name}"),
            ),
            None if self.offers_worktree() => body.key(
                "Where",
                "here. Will you keep editing? Then press w for a worktree.",
            ),
            None => {}
        }
        if let Some(doubt) = self.doubt() {
            body.say(
                &format!("This may be a bad fit for a loop: {doubt}"),
                theme.warn,
            );
        }
        body.gap();
        // Tasks get their slugs only when they are written.
        let titles = self.sheet.tasks.iter().map(|task| task.title.clone());
        let terms = Terms {
            tasks: Some(titles.collect()),
            ..self.sheet.terms()
        };
        for line in Contract::compose(&terms)
            .lines()
            .filter(|line| !line.is_empty())
        {
            body.say(
                line,
                if line.starts_with('#') {
                    theme.title
                } else {
                    theme.text
                },
            );
        }
    }
}

//! The goal, with an optional task list; and the agent's questions about it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Interview, Step};
use crate::base::text;
use crate::inquiry::editor::{Editor, Field};
use crate::inquiry::errand::{Job, List, Quickstart, Survey};
use crate::inquiry::keys::{Action, Key};
use crate::inquiry::sheet::Sheet;
use crate::inquiry::view::Page;

impl Interview {
    pub(super) fn goal_fields(&self) -> Editor {
        let list = self.sheet.list.as_deref().unwrap_or_default();
        Editor::new([
            Field::new(
                "Goal",
                &self.sheet.goal,
                "such as: parse ISO week dates, like 2026-W53-5",
            ),
            Field::new(
                "Task list (optional)",
                list,
                "a Markdown checklist or a prd.json",
            ),
        ])
    }

    pub(super) fn goal_keys(&self) -> Vec<Key> {
        let mut keys = vec![
            Key::new("enter", "next", Action::Next),
            Key::new("esc", "quit", Action::Quit),
        ];
        if !self.sheet.rows.is_empty() {
            keys.push(Key::new("ctrl-n", "start over", Action::StartOver));
        }
        keys
    }

    pub(super) fn write_goal(&self, page: &mut Page<'_>) {
        page.ask(
            "What should be true when the loop is done?",
            "One bounded outcome that a command can confirm. Nothing is written to the project until you approve the last page.",
        );
        if let Some(list) = self.found_list().filter(|_| self.sheet.list.is_none()) {
            page.body.say(
                &format!("{list} has open items. Press tab to work through them."),
                page.body.theme.accent,
            );
        }
    }

    fn found_list(&self) -> Option<String> {
        self.desk.survey.as_ref()?.list.clone()
    }

    /// On the first page, entering the empty list field fills in the list that was found.
    pub(super) fn focus(&mut self, by: isize) {
        let on_goal =
            self.step == Step::Goal && self.editor().is_some_and(|editor| editor.focused() == 0);
        if on_goal && self.sheet.list.is_none() && self.found_list().is_some() {
            self.sheet.list = self.found_list();
            self.go(Step::Goal);
        }
        if let Some(fields) = &mut self.fields {
            fields.editor.move_focus(by);
        }
    }

    pub(super) fn goal_act(&mut self, action: Action, key: &str) {
        match (action, self.sheet.list.clone()) {
            (Action::StartOver, _) => {
                if self.desk.confirms(key, "This throws the draft away.") {
                    self.sheet = Sheet::default();
                    self.go(Step::Goal);
                }
            }
            (_, Some(list)) => self.awaited = Some(self.desk.send(Job::ReadList(list))),
            _ if self.sheet.goal.is_empty() => self.desk.say("Type the goal first."),
            _ if names_a_list(&self.sheet.goal) => {
                self.sheet.list = Some(std::mem::take(&mut self.sheet.goal));
                self.go(Step::Goal);
                self.goal_act(action, key);
            }
            _ => {
                self.quickstart = Quickstart::default();
                self.sheet.tasks.retain(|task| task.list_item.is_none());
                self.leave_goal();
            }
        }
    }

    pub(super) fn restore(&mut self, revision: u64, sheet: Sheet) {
        if self.sheet == Sheet::default() && sheet != self.sheet {
            self.sheet = sheet.clone();
            self.go(Step::Goal);
            self.desk.say("This is the draft that you left.");
        }
        self.saved = Some((revision, sheet));
    }

    pub(super) fn surveyed(&mut self, survey: Survey) {
        self.desk.survey = Some(survey);
        if self.step == Step::Checks {
            self.gather_checks();
        }
    }

    pub(super) fn listed(&mut self, list: List) {
        self.awaited = None;
        if self.sheet.goal.is_empty() {
            self.sheet.goal = format!("Complete the tasks in {}", list.path);
        }
        // The list may have changed since the draft: its items stand, with the Verify they had.
        let earlier = std::mem::replace(&mut self.sheet.tasks, list.items);
        for task in &mut self.sheet.tasks {
            if let Some(same) = earlier.iter().find(|it| it.list_item == task.list_item) {
                task.verify.clone_from(&same.verify);
            }
        }
        self.sheet.list = Some(list.path);
        self.quickstart = list.quickstart;
        self.leave_goal();
    }

    fn leave_goal(&mut self) {
        if self.sheet.proposed_for.as_ref() != Some(&self.sheet.goal) {
            self.sheet.questions.clear();
            self.sheet.unfit = None;
            self.sheet.tasks.retain(|task| task.list_item.is_some());
            self.accepts_green = false;
        }
        self.go_to_question(0);
    }

    /// That question, or the checks after the last.
    pub(super) fn go_to_question(&mut self, index: usize) {
        if index < self.sheet.questions.len() {
            return self.go(Step::Question(index));
        }
        self.go(Step::Checks);
        self.gather_checks();
    }

    pub(super) fn question_field(&self, index: usize) -> Editor {
        let question = &self.sheet.questions[index];
        let own = question
            .answer
            .as_deref()
            .filter(|answer| *answer != question.recommended);
        Editor::new([Field::new(
            "Answer",
            own.unwrap_or_default(),
            &question.recommended,
        )])
    }

    pub(super) fn write_question(&self, page: &mut Page<'_>, index: usize) {
        let question = &self.sheet.questions[index];
        page.ask(
            &format!(
                "The agent asks ({} of {})",
                index + 1,
                self.sheet.questions.len()
            ),
            "",
        );
        let theme = page.body.theme;
        page.body.say(&question.text, theme.text);
        if !question.recommended.is_empty() {
            page.body.gap();
            page.body.say(
                &format!("Recommended: {}", question.recommended),
                theme.accent,
            );
            page.body
                .say("Enter takes that, unless you type your own.", theme.dim);
        }
    }

    pub(super) fn answer_question(&mut self, index: usize) {
        let typed = self.typed_line(0);
        let question = &mut self.sheet.questions[index];
        let answer = if typed.is_empty() {
            question.recommended.clone()
        } else {
            typed
        };
        self.overruled |= answer != *question.answer.as_ref().unwrap_or(&question.recommended);
        question.answer = Some(answer);
        self.go_to_question(index + 1);
    }

    /// Why this goal may be no work for an unattended loop.
    pub(super) fn doubt(&self) -> Option<String> {
        static OUTSIDE: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(
                r"(?i)\b(?:(?:deploy|release|ship|roll out)\b.*\bto prod(?:uction)?|prod(?:uction)? (?:data|database|db|servers?)|charge (?:the )?customers)\b",
            )
        });
        static DECISION: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(
                r"(?i)^(?:decide|choose|brainstorm|research|design (?:an?|the) \w* ?architecture)\b",
            )
        });
        let goal = &self.sheet.goal;
        self.sheet.unfit.clone().or_else(|| {
            let why = if OUTSIDE.is_match(goal) {
                "it acts outside the repository, which a person should do or watch."
            } else if DECISION.is_match(goal) {
                "it is a decision, and no command can tell that it was made well."
            } else {
                return None;
            };
            Some(why.to_owned())
        })
    }
}

/// A file's name alone is no goal: it was meant for the field below.
fn names_a_list(goal: &str) -> bool {
    !goal.contains(' ') && (goal.ends_with(".md") || goal.ends_with("prd.json"))
}

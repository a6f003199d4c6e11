//! The goal, with an optional task list; and the agent's questions about it.

use std::sync::LazyLock;

use regex::Regex;

use super::{LoopForm, Step};
use crate::base::text;
use crate::inquiry::draft::{Imported, LoopDraft};
use crate::inquiry::fields::Fields;
use crate::inquiry::io::{List, Operation, ProjectInfo, Quickstart};
use crate::inquiry::page::FormPage;
use crate::inquiry::prompt::FACT_BYTES;
use crate::keys::FormAction;
use crate::paint::Field;

impl LoopForm {
    pub(super) fn goal_fields(&self) -> Fields {
        let imported = self.draft.imported.as_ref().map(|it| &it.path);
        let list = self
            .draft
            .list
            .as_ref()
            .or(imported)
            .map_or("", String::as_str);
        Fields::new([
            Field::new(
                "Goal",
                &self.draft.goal,
                "such as: parse ISO week dates, like 2026-W53-5",
            )
            .up_to(FACT_BYTES),
            Field::new(
                "Task list or LOOP.md (optional)",
                list,
                "a Markdown checklist, a prd.json, or another tool's contract",
            ),
        ])
    }

    pub(super) fn write_goal(&self, page: &mut FormPage<'_>) {
        page.ask(
            "What should be true when the loop is done?",
            "One bounded outcome that a command can confirm. You can paste an issue: its first line is the title. Nothing is written to the project until you approve the last page.",
        );
        if !self.project_commands.is_empty() {
            page.body.prose(
                "This project's .loopui.toml will run these commands, as you:",
                page.theme.warn,
            );
            for (by, command) in &self.project_commands {
                page.showing(command, |page| {
                    page.body.field(by, command, page.theme.accent)
                });
            }
            page.body.gap();
        }
        let builder = self.builder().unwrap_or_default();
        page.body.field("Agent", &builder, page.theme.text);
        if let Some(package) = self.state.info.as_ref().and_then(|it| it.package.as_ref()) {
            let words = format!(
                "{package}. Checks start in the project's root, so this package's begin with `cd`."
            );
            page.body.field("Package", &words, page.theme.text);
        }
        if let Some((path, offer)) = self.found_file() {
            let tab = self.state.key(FormAction::Focus(1));
            page.body.field(
                "Found",
                &format!("{path}. Press {tab} to {offer}."),
                page.theme.accent,
            );
        }
    }

    /// A file to offer while the person has named none, and what could be done with it.
    fn found_file(&self) -> Option<(String, &'static str)> {
        let is_open = self.draft.list.is_none() && self.draft.imported.is_none();
        let info = self.state.info.as_ref().filter(|_| is_open)?;
        let contract = info
            .contract
            .clone()
            .map(|path| (path, "take the goal and checks from it"));
        contract.or(info
            .list
            .clone()
            .map(|path| (path, "work through its open items")))
    }

    /// On the first page, entering the empty second field fills in the file that was found.
    pub(super) fn focus(&mut self, by: isize) {
        let on_goal = self.step == Step::Goal && self.fields.focus == 0;
        if let Some((path, _)) = self.found_file().filter(|_| on_goal) {
            self.draft.list = Some(path);
            self.go(Step::Goal);
        }
        self.fields.move_focus(by);
    }

    /// Takes what the second field holds. A contract is imported once, so later edits stay.
    pub(super) fn name_file(&mut self, path: Option<String>) {
        self.draft
            .imported
            .take_if(|it| Some(&it.path) != path.as_ref());
        self.draft.list = path.filter(|_| self.draft.imported.is_none());
    }

    pub(super) fn imported(&mut self, imported: Imported) {
        self.state.awaited = None;
        self.draft.begin_from(imported);
        self.leave_goal();
    }

    pub(super) fn goal_act(&mut self, action: FormAction) {
        match (action, self.draft.list.clone()) {
            (FormAction::StartOver, _) => {
                if self.state.confirms("This throws the draft away.") {
                    self.draft = LoopDraft::default();
                    self.inspect();
                    self.go(Step::Goal);
                }
            }
            _ if self
                .project_commands
                .iter()
                .any(|it| !self.viewport.has_shown(&it.1)) =>
            {
                self.viewport.read_on()
            }
            (_, Some(list)) => self.state.send_and_wait(Operation::ReadFile(list)),
            _ if self.draft.goal.is_empty() => self.state.say("Type the goal first."),
            _ if names_a_list(&self.draft.goal) => {
                self.draft.list = Some(std::mem::take(&mut self.draft.goal));
                self.go(Step::Goal);
                self.goal_act(action);
            }
            _ => {
                self.quickstart = Quickstart::default();
                self.draft.tasks.retain(|task| task.list_item.is_none());
                self.leave_goal();
            }
        }
    }

    pub(super) fn restore(&mut self, revision: u64, draft: LoopDraft) {
        if self.draft == LoopDraft::default() && draft != self.draft {
            self.draft = draft.clone();
            self.go(Step::Goal);
            if draft.agent.is_some() {
                self.inspect();
            }
            let start_over = self.state.key(FormAction::StartOver);
            self.state.say(format!(
                "This is the draft that you left. {start_over} starts over."
            ));
        }
        self.saved = Some((revision, draft));
    }

    pub(super) fn inspected(&mut self, info: ProjectInfo) {
        self.state.info = Some(info);
        if self.step == Step::Checks {
            self.gather_checks();
        }
    }

    pub(super) fn listed(&mut self, list: List) {
        self.state.awaited = None;
        if self.draft.goal.is_empty() {
            self.draft.goal = format!("Complete the tasks in {}", list.path);
        }
        // The list may have changed since the draft: its items stand, with the Verify they had.
        let earlier = std::mem::replace(&mut self.draft.tasks, list.taken.tasks);
        for task in &mut self.draft.tasks {
            if let Some(same) = earlier.iter().find(|it| it.list_item == task.list_item) {
                task.verify.clone_from(&same.verify);
            }
        }
        self.draft.list = Some(list.path);
        (self.draft.list_reading, self.draft.list_account) =
            (list.taken.reading, list.taken.account);
        self.quickstart = list.quickstart;
        self.leave_goal();
    }

    fn leave_goal(&mut self) {
        if self.draft.proposed_for.as_ref() != Some(&self.draft.goal) {
            self.draft.questions.clear();
            self.draft.unfit = None;
            self.draft.tasks.retain(|task| task.list_item.is_some());
            self.accepts_green = false;
        }
        self.go_to_question(0);
    }

    /// That question, or the checks after the last.
    pub(super) fn go_to_question(&mut self, index: usize) {
        if index < self.draft.questions.len() {
            return self.go(Step::Question(index));
        }
        self.go(Step::Checks);
        self.gather_checks();
    }

    pub(super) fn question_field(&self, index: usize) -> Fields {
        let question = &self.draft.questions[index];
        let own = question
            .answer
            .as_deref()
            .filter(|answer| *answer != question.recommended);
        Fields::new([Field::new(
            "Answer",
            own.unwrap_or_default(),
            &question.recommended,
        )])
    }

    pub(super) fn write_question(&self, page: &mut FormPage<'_>, index: usize) {
        let question = &self.draft.questions[index];
        page.ask(
            &format!(
                "The agent asks ({} of {})",
                index + 1,
                self.draft.questions.len()
            ),
            "",
        );
        let theme = page.theme;
        page.body.prose(&question.text, theme.text);
        if !question.recommended.is_empty() {
            let next = self.state.key(FormAction::Next);
            page.body.gap();
            page.body.prose(
                &format!("Recommended: {}", question.recommended),
                theme.accent,
            );
            page.body.prose(
                &format!("Press {next} to take that, or type your own."),
                theme.dim,
            );
        }
    }

    pub(super) fn answer_question(&mut self, index: usize) {
        let typed = self.fields.line(0);
        let question = &mut self.draft.questions[index];
        let answer = if typed.is_empty() {
            question.recommended.clone()
        } else {
            typed
        };
        self.answers_changed |=
            answer != *question.answer.as_ref().unwrap_or(&question.recommended);
        question.answer = Some(answer);
        self.go_to_question(index + 1);
    }

    /// Says so if this goal may be no work for an unattended loop.
    pub(super) fn write_bad_fit(&self, page: &mut FormPage<'_>) {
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
        let why = match &self.draft.unfit {
            Some(why) => why,
            None if OUTSIDE.is_match(&self.draft.title()) => {
                "it acts outside the repository, which a person should do or watch."
            }
            None if DECISION.is_match(&self.draft.goal) => {
                "it is a decision, and no command can tell that it was made well."
            }
            None => return,
        };
        let words = format!("This may be a bad fit for a loop: {why}");
        page.paragraph(&words, page.theme.warn);
    }
}

/// A file's name alone is no goal: it was meant for the field below.
fn names_a_list(goal: &str) -> bool {
    !goal.contains(char::is_whitespace) && (goal.ends_with(".md") || goal.ends_with("prd.json"))
}

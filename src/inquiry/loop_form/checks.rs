//! Choosing the checks: the project's own, the agent's and the person's.

use super::{LoopForm, Step};
use crate::base::limits;
use crate::check::{Binding, Check};
use crate::discovery;
use crate::inquiry::draft::{Author, DraftCheck, EXTERNAL, Question};
use crate::inquiry::fields::Fields;
use crate::inquiry::page::FormPage;
use crate::inquiry::prompt::Stage;
use crate::inquiry::reply::{Reply, given};
use crate::inquiry::state::{PageKey, describe};
use crate::inquiry::trial::{self, TrialStatus};
use crate::keys::FormAction;

/// More than this from the agent, or from a quickstart, would bury the page.
const MOST_PROPOSALS: usize = 12;
const MOST_QUESTIONS: usize = 5;

impl LoopForm {
    /// Offers the project's commands, and asks the agent once for each goal.
    pub(super) fn gather_checks(&mut self) {
        let Some(info) = &self.state.info else {
            return;
        };
        if self.draft.proposed_for.is_none()
            && self
                .draft
                .rows
                .iter()
                .all(|row| row.author != Author::Project)
        {
            if self.draft.scope.paths.is_empty() {
                let package = info.package.iter().map(|package| format!("{package}/**"));
                self.draft.scope.paths.extend(package);
            }
            let has_tests = info.test_command().is_some();
            let offers = info.offers.iter().map(|offer| DraftCheck {
                // Tests build what they test.
                kept: !(has_tests && offer.stage == discovery::Stage::Build),
                ..DraftCheck::new(&offer.command, Author::Project, "")
            });
            let quickstart = self.quickstart.checks.iter().map(|command| DraftCheck {
                kept: false,
                ..DraftCheck::new(command, Author::Project, "from quickstart.md")
            });
            for row in offers.chain(quickstart.take(MOST_PROPOSALS)) {
                if self
                    .draft
                    .rows
                    .iter()
                    .all(|other| other.check.text != row.check.text)
                {
                    self.draft.rows.push(row);
                }
            }
            self.draft.renumber();
        }
        if !self.state.has_agent() {
            self.draft.proposed_for = Some(self.draft.goal.clone());
        } else if std::mem::take(&mut self.answers_changed)
            || self.draft.proposed_for.as_ref() != Some(&self.draft.goal)
        {
            self.ask_for_checks();
        }
    }

    fn ask_for_checks(&mut self) {
        let others = self
            .draft
            .rows
            .iter()
            .filter(|row| row.kept && row.author != Author::Agent);
        let prompt = self
            .prompt(Stage::Checks)
            .with("checks", others.map(|row| row.check.for_the_agent()))
            .with("list", self.list_lines())
            .with("quickstart", [&self.quickstart.text]);
        self.ask(prompt);
    }

    pub(super) fn take_checks(&mut self, reply: Reply) {
        let draft = &mut self.draft;
        draft.proposed_for = Some(draft.goal.clone());
        draft.unfit = given(reply.unfit.0);
        draft.rows.retain(|row| row.author != Author::Agent);
        let mut rows = Vec::new();
        for proposal in reply
            .checks
            .into_iter()
            .filter(|it| !it.check.0.is_empty())
            .take(MOST_PROPOSALS)
        {
            let mut row = DraftCheck::new(&proposal.check.0, Author::Agent, &proposal.why.0);
            row.kept = trial::danger(&row.check, &draft.scope.safety).is_none();
            let key = trial::key(&row.check);
            let same =
                |other: &DraftCheck| other.kept && key.is_some() && trial::key(&other.check) == key;
            if !draft.rows.iter().chain(&rows).any(same) {
                rows.push(row);
            }
        }
        if rows.is_empty() && draft.unfit.is_none() {
            self.state.say("The agent proposed no further check.");
        }
        draft.rows.splice(0..0, rows);
        draft.renumber();
        self.viewport.reset();
        if draft.questions.is_empty() && !reply.questions.is_empty() {
            let questions = reply.questions.into_iter().take(MOST_QUESTIONS);
            draft.questions.extend(questions.map(|asked| Question {
                text: asked.question.0,
                recommended: asked.recommended.0,
                answer: None,
            }));
            self.go(Step::Question(0));
        }
    }

    /// The places in the draft of the rows on this page.
    pub(super) fn listed_rows(&self) -> Vec<usize> {
        let rows = self.draft.rows.iter().enumerate();
        rows.filter(|(_, row)| row.kept || self.step == Step::Checks)
            .map(|(index, _)| index)
            .collect()
    }

    pub(super) fn selected_row(&self) -> Option<usize> {
        self.listed_rows().get(self.viewport.selected).copied()
    }

    pub(super) fn trial_status(&self, check: &Check) -> TrialStatus {
        let measures = self.draft.checks().filter(|it| it.is_measure());
        if measures.skip(1).any(|it| it == check) {
            return TrialStatus::Broken("a loop improves one number; give this one a bound".into());
        }
        self.state.trial_status(check, &self.draft.scope.safety)
    }

    fn has_unread_checks(&self) -> bool {
        self.draft
            .checks()
            .any(|check| !self.viewport.has_shown(&check.text))
    }

    pub(super) fn check_keys(&self) -> Vec<PageKey> {
        let is_gathering = self.state.info.is_none() || self.state.stage().is_some();
        let mut keys = match self.step {
            Step::FirstRun => self.first_run_keys(),
            _ if is_gathering => vec![PageKey::quiet(FormAction::Next, "next")],
            _ if self.has_unread_checks() => vec![PageKey::new(FormAction::Next, "read on")],
            _ => vec![PageKey::new(FormAction::Next, "run them")],
        };
        keys.push(PageKey::new(FormAction::Add, "add"));
        if self.selected_row().is_some() {
            keys.extend([
                PageKey::new(FormAction::Edit, "edit"),
                PageKey::new(
                    FormAction::Toggle,
                    if self.step == Step::Checks {
                        "in/out"
                    } else {
                        "drop"
                    },
                ),
                PageKey::new(FormAction::Try, "try"),
                PageKey::quiet(FormAction::Judge, "a person judges it, or no longer"),
            ]);
        }
        if self.step == Step::Checks && self.state.can_ask() {
            keys.push(PageKey::quiet(FormAction::AskAgain, "ask the agent again"));
        }
        keys
    }

    pub(super) fn check_act(&mut self, action: FormAction) {
        match (action, self.selected_row()) {
            (FormAction::Next | FormAction::Yes, _) if self.step == Step::FirstRun => {
                self.leave_first_run(action)
            }
            (FormAction::Next, _) if self.state.info.is_none() => {}
            (FormAction::Next, _) if self.draft.checks().all(|check| check.probe().is_none()) => {
                self.ask_for_a_check()
            }
            (FormAction::Next, _) if self.has_unread_checks() => self.viewport.read_on(),
            (FormAction::Next, _) => self.begin_first_run(),
            (FormAction::AskAgain, _) => self.ask_for_checks(),
            (FormAction::Add, _) if self.draft.rows.len() >= limits::CHECKS => {
                self.state.say(format!(
                    "A contract holds {} checks at most.",
                    limits::CHECKS
                ));
            }
            (FormAction::Add, _) => self.edit_check(self.draft.rows.len(), ""),
            (FormAction::Edit, Some(index)) => {
                self.edit_check(index, &self.draft.rows[index].check.text.clone())
            }
            (FormAction::Try, Some(index)) => {
                let check = &self.draft.rows[index].check;
                if self.viewport.has_shown(&check.text) {
                    self.state.try_now(check, &self.draft.scope.safety, true);
                }
            }
            (FormAction::Toggle, Some(index)) => {
                self.draft.rows[index].kept ^= true;
                self.draft.renumber();
                self.select(self.viewport.selected);
            }
            (FormAction::Judge, Some(index)) => {
                let check = &self.draft.rows[index].check;
                let other = match check.binding {
                    Binding::External => Check::parse("", check.text.replace(EXTERNAL, "").trim()),
                    _ => check.bound_to(EXTERNAL),
                };
                self.put_check(index, other);
            }
            (FormAction::Tighten, Some(index)) => self.tighten(index),
            _ => {}
        }
    }

    pub(super) fn ask_for_a_check(&mut self) {
        let add = self.state.key(FormAction::Add);
        self.state.say(format!(
            "No loop starts without a check that runs. Press {add} to add one."
        ));
    }

    pub(super) fn edit_check(&mut self, index: usize, value: &str) {
        self.edit_item(index, Fields::for_check("Check", value));
    }

    pub(super) fn try_edited_check(&mut self) {
        if let Some(typed) = given(self.fields.text(0)) {
            let check = Check::typed("", &typed);
            self.state.try_now(&check, &self.draft.scope.safety, true);
        }
    }

    pub(super) fn keep_check(&mut self, index: usize) {
        if let Some(typed) = given(self.fields.text(0)) {
            let check = Check::typed("", &typed);
            if let Binding::Unbound(why) = &check.binding {
                return self.state.say(format!("It cannot run: {why}"));
            }
            self.put_check(index, check);
            if self.step != Step::Loopholes {
                self.select(
                    self.listed_rows()
                        .iter()
                        .position(|&row| row == index)
                        .unwrap_or(0),
                );
            }
        }
        self.close_item();
    }

    /// Makes `check` the person's own, in that row or a new one. Past the page of checks it runs at once.
    pub(super) fn put_check(&mut self, index: usize, mut check: Check) {
        self.viewport.count_as_shown(&check.text);
        let rows = &mut self.draft.rows;
        check.id = rows
            .get(index)
            .map(|row| row.check.id.clone())
            .unwrap_or_default();
        let row = DraftCheck {
            check,
            kept: true,
            author: Author::Person,
            why: String::new(),
        };
        rows.splice(index..rows.len().min(index + 1), [row]);
        self.draft.renumber();
        if self.step != Step::Checks {
            self.state
                .try_untried(self.draft.checks(), &self.draft.scope.safety);
        }
        if self.step == Step::Loopholes && !self.state.is_trying() {
            self.lint();
        }
    }

    pub(super) fn write_checks(&self, page: &mut FormPage<'_>) {
        page.ask(
            "Which checks decide that it is done?",
            "The ticked ones run next, and all must pass for the goal.",
        );
        let theme = page.theme;
        self.write_bad_fit(page);
        for part in self.draft.imported.iter().flat_map(|it| &it.left_out) {
            page.paragraph(&format!("Left out {part}."), theme.dim);
        }
        if let Some(info) = &self.state.info {
            if info.test_command().is_none()
                && self.draft.checks().next().is_none()
                && !self.state.is_busy()
            {
                let add = self.state.key(FormAction::Add);
                let words = format!(
                    "No tests were found here, and a loop is only as good as its checks. Press {add} to add a command that fails now and passes once the goal is met."
                );
                page.paragraph(&words, theme.text);
            }
            if let Err(error) = &info.inquirer {
                let words = format!("{}. You can go on by hand.", describe(error));
                page.paragraph(&words, theme.dim);
            }
        }
        for row in &self.draft.rows {
            self.write_row(page, row, if row.kept { "[x]" } else { "[ ]" });
        }
    }

    pub(super) fn write_row(&self, page: &mut FormPage<'_>, row: &DraftCheck, mark: &str) {
        let (check, theme) = (&row.check, page.theme);
        let style = if row.kept { theme.text } else { theme.dim };
        let lead = format!("{mark} {}", check.id);
        let selected = page.showing(&check.text, |page| {
            page.item(lead.trim(), style, &check.text, style)
        });
        if self.step == Step::Checks {
            page.detail(&row.why, theme.dim);
        }
        page.trial(check, &self.trial_status(check), &self.state, selected);
    }

    pub(super) fn write_edited_check(&self, page: &mut FormPage<'_>) {
        page.ask(
            "A command that passes once the goal is met",
            "It runs under bash, in the project's root.",
        );
        let theme = page.theme;
        let check = Check::typed("", &self.fields.text(0));
        if self.state.trial(&check).is_some() || self.trial_status(&check) == TrialStatus::Running {
            return page.trial(&check, &self.trial_status(&check), &self.state, true);
        }
        for example in [
            "make test",
            "Weeks parse — `cargo test week` → passed ≥ 3",
            "`grep -c TODO src/week.rs` = 0",
            "`./app 2026-W53` → contains \"Dec 28\"",
            "`./bench.sh` → lowest (the loop then makes this number better)",
        ] {
            page.body.prose(example, theme.dim);
        }
    }
}

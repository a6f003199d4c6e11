//! Choosing the checks: the project's own, the agent's and the person's.

use super::{Interview, Step};
use crate::base::limits;
use crate::check::{Binding, Check};
use crate::discovery;
use crate::inquiry::brief::Stage;
use crate::inquiry::desk::describe;
use crate::inquiry::editor::{Editor, Field};
use crate::inquiry::keys::{Action, Key};
use crate::inquiry::reply::{Reply, given};
use crate::inquiry::sheet::{Author, EXTERNAL, Question, Row};
use crate::inquiry::trial::{self, Standing};
use crate::inquiry::view::{Page, Text};

/// More than this from the agent, or from a quickstart, would bury the page.
const MOST_PROPOSALS: usize = 12;
const MOST_QUESTIONS: usize = 5;

impl Interview {
    /// Offers the project's commands, and asks the agent once for each goal.
    pub(super) fn gather_checks(&mut self) {
        let Some(survey) = &self.desk.survey else {
            return;
        };
        if self.sheet.proposed_for.is_none()
            && self
                .sheet
                .rows
                .iter()
                .all(|row| row.author != Author::Project)
        {
            let has_tests = survey.test_command().is_some();
            let offers = survey.offers.iter().map(|offer| Row {
                // Tests build what they test.
                kept: !(has_tests && offer.stage == discovery::Stage::Build),
                ..Row::new(&offer.command, Author::Project, "")
            });
            let quickstart = self.quickstart.checks.iter().map(|command| Row {
                kept: false,
                ..Row::new(command, Author::Project, "from quickstart.md")
            });
            for row in offers.chain(quickstart.take(MOST_PROPOSALS)) {
                if self
                    .sheet
                    .rows
                    .iter()
                    .all(|other| other.check.text != row.check.text)
                {
                    self.sheet.rows.push(row);
                }
            }
            self.sheet.renumber();
        }
        if !self.desk.has_agent() {
            self.sheet.proposed_for = Some(self.sheet.goal.clone());
        } else if std::mem::take(&mut self.overruled)
            || self.sheet.proposed_for.as_ref() != Some(&self.sheet.goal)
        {
            self.ask_for_checks();
        }
    }

    fn ask_for_checks(&mut self) {
        let others = self
            .sheet
            .rows
            .iter()
            .filter(|row| row.kept && row.author != Author::Agent);
        let brief = self
            .brief(Stage::Checks)
            .with("checks", others.map(|row| &row.check.text))
            .with("list", self.list_lines())
            .with("quickstart", [&self.quickstart.text]);
        self.desk.ask(brief, &self.sheet.scope.safety);
    }

    pub(super) fn hear_checks(&mut self, reply: Reply) {
        let sheet = &mut self.sheet;
        sheet.proposed_for = Some(sheet.goal.clone());
        sheet.unfit = given(reply.unfit.0);
        sheet.rows.retain(|row| row.author != Author::Agent);
        let mut rows = Vec::new();
        for proposal in reply
            .checks
            .into_iter()
            .filter(|it| !it.check.0.is_empty())
            .take(MOST_PROPOSALS)
        {
            let mut row = Row::new(&proposal.check.0, Author::Agent, &proposal.why.0);
            row.kept = trial::danger(&row.check, &sheet.scope.safety).is_none();
            let key = trial::key(&row.check);
            let same = |other: &Row| other.kept && key.is_some() && trial::key(&other.check) == key;
            if !sheet.rows.iter().chain(&rows).any(same) {
                rows.push(row);
            }
        }
        if rows.is_empty() && sheet.unfit.is_none() {
            self.desk.say("The agent proposed no further check.");
        }
        sheet.rows.splice(0..0, rows);
        sheet.renumber();
        self.viewport.reset();
        if sheet.questions.is_empty() && !reply.questions.is_empty() {
            let questions = reply.questions.into_iter().take(MOST_QUESTIONS);
            sheet.questions.extend(questions.map(|asked| Question {
                text: asked.question.0,
                recommended: asked.recommended.0,
                answer: None,
            }));
            self.go(Step::Question(0));
        }
    }

    /// The places in the sheet of the rows on this page.
    pub(super) fn listed_rows(&self) -> Vec<usize> {
        let rows = self.sheet.rows.iter().enumerate();
        rows.filter(|(_, row)| row.kept || self.step == Step::Checks)
            .map(|(index, _)| index)
            .collect()
    }

    pub(super) fn selected_row(&self) -> Option<usize> {
        self.listed_rows().get(self.viewport.selected).copied()
    }

    pub(super) fn standing(&self, check: &Check) -> Standing {
        self.desk.standing(check, &self.sheet.scope.safety)
    }

    fn has_unread_checks(&self) -> bool {
        self.sheet
            .checks()
            .any(|check| !self.viewport.has_shown(&check.text))
    }

    pub(super) fn check_keys(&self) -> Vec<Key> {
        let mut keys = match self.step {
            Step::RedCheck => self.red_check_keys(),
            _ if self.desk.stage().is_some() => vec![Key::quiet("enter", "next", Action::Next)],
            _ if self.has_unread_checks() => vec![Key::new("enter", "read on", Action::Next)],
            _ => vec![Key::new("enter", "run them", Action::Next)],
        };
        keys.push(Key::new("a", "add", Action::Add));
        if self.selected_row().is_some() {
            keys.extend([
                Key::new("e", "edit", Action::Edit),
                Key::new(
                    "space",
                    if self.step == Step::Checks {
                        "in/out"
                    } else {
                        "drop"
                    },
                    Action::Toggle,
                ),
                Key::new("t", "try", Action::Try),
                Key::quiet("p", "a person judges it, or no longer", Action::Judge),
            ]);
        }
        if self.step == Step::Checks && self.desk.has_agent() && !self.desk.is_busy() {
            keys.push(Key::quiet("r", "ask the agent again", Action::AskAgain));
        }
        keys
    }

    pub(super) fn check_act(&mut self, action: Action, key: &str) {
        match (action, self.selected_row()) {
            (Action::Next | Action::Yes, _) if self.step == Step::RedCheck => self.leave_red_check(action),
            (Action::Next, _) if self.desk.survey.is_none() => {}
            (Action::Next, _) if self.sheet.checks().all(|check| check.probe().is_none()) => self
                .desk
                .say("No loop starts without a check that runs. Press a to add one, or esc to sharpen the goal."),
            (Action::Next, _) if self.has_unread_checks() => self.viewport.read_on(),
            (Action::Next, _) => self.begin_red_check(),
            (Action::AskAgain, _) => self.ask_for_checks(),
            (Action::Add, _) if self.sheet.rows.len() >= limits::CHECKS => {
                self.desk.say(format!("A contract holds {} checks at most.", limits::CHECKS));
            }
            (Action::Add, _) => self.edit_check(self.sheet.rows.len(), ""),
            (Action::Edit, Some(index)) => self.edit_check(index, &self.sheet.rows[index].check.text.clone()),
            (Action::Try, Some(index)) => {
                let check = &self.sheet.rows[index].check;
                if self.viewport.has_shown(&check.text) {
                    self.desk.try_now(check, &self.sheet.scope.safety, key, true);
                }
            }
            (Action::Toggle, Some(index)) => {
                self.sheet.rows[index].kept ^= true;
                self.sheet.renumber();
                self.select(self.viewport.selected);
            }
            (Action::Judge, Some(index)) => {
                let check = &self.sheet.rows[index].check;
                let other = match check.binding {
 Binding::External => Check::parse("", check.text.replace(EXTERNAL, "").trim()),
 _ => check.bound_to(EXTERNAL),
};
self.put_check(index, other);
            }
            (Action::Tighten, Some(index)) => self.tighten(index),
            _ => {}
        }
    }

    pub(super) fn edit_check(&mut self, index: usize, value: &str) {
        let field = Field::new("Check", value, "a command, or `command` → expectation");
        self.edit_item(index, Editor::new([field]));
    }

    pub(super) fn try_edited_check(&mut self, key: &str) {
        if let Some(typed) = given(self.typed(0)) {
            self.desk.try_now(
                &Check::typed("", &typed),
                &self.sheet.scope.safety,
                key,
                true,
            );
        }
    }

    pub(super) fn keep_check(&mut self, index: usize) {
        if let Some(typed) = given(self.typed(0)) {
            let check = Check::typed("", &typed);
            if let Binding::Unbound(why) = &check.binding {
                return self.desk.say(format!("It cannot run: {why}"));
            }
            self.put_check(index, check);
            if self.step != Step::Grill {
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

    /// Makes `check` the person's own, in that row or a new one. Past the red-check it runs at once.
    pub(super) fn put_check(&mut self, index: usize, mut check: Check) {
        self.viewport.count_as_shown(&check.text);
        let rows = &mut self.sheet.rows;
        check.id = rows
            .get(index)
            .map(|row| row.check.id.clone())
            .unwrap_or_default();
        let row = Row {
            check,
            kept: true,
            author: Author::Person,
            why: String::new(),
        };
        rows.splice(index..rows.len().min(index + 1), [row]);
        self.sheet.renumber();
        if self.step != Step::Checks {
            self.desk
                .red_check(self.sheet.checks(), &self.sheet.scope.safety);
        }
        if self.step == Step::Grill && !self.desk.is_trying() {
            self.lint();
        }
    }

    pub(super) fn write_checks(&self, page: &mut Page<'_>) {
        page.ask(
            "Which checks decide that it is done?",
            "The ticked ones run next, and all must pass for the goal.",
        );
        let (body, theme) = (&mut page.body, page.head.theme);
        if let Some(doubt) = self.doubt() {
            body.say(
                &format!("This may be a bad fit for a loop: {doubt}"),
                theme.warn,
            );
            body.gap();
        }
        if let Some(survey) = &self.desk.survey {
            if survey.test_command().is_none()
                && self.sheet.checks().next().is_none()
                && !self.desk.is_busy()
            {
                body.say("No tests were found here, and a loop is only as good as its checks. Press a to add a command that fails now and passes once the goal is met.", theme.text);
                body.gap();
            }
            if let Err(error) = &survey.inquirer {
                body.say(
                    &format!("{}. You can go on by hand.", describe(error)),
                    theme.dim,
                );
                body.gap();
            }
        }
        for row in &self.sheet.rows {
            self.write_row(body, row, if row.kept { "[x]" } else { "[ ]" });
        }
    }

    pub(super) fn write_row(&self, body: &mut Text<'_>, row: &Row, mark: &str) {
        let (check, theme) = (&row.check, body.theme);
        let style = if row.kept { theme.text } else { theme.dim };
        let lead = format!("{mark} {}", check.id);
        let selected = body.showing(&check.text, |body| {
            body.item(lead.trim(), style, &check.text, style)
        });
        if self.step == Step::Checks {
            body.detail(&row.why, theme.dim);
        }
        body.standing(check, &self.standing(check), &self.desk, selected);
    }

    pub(super) fn write_edited_check(&self, page: &mut Page<'_>) {
        page.ask(
            "A command that passes once the goal is met",
            "It runs under bash, in the project's root.",
        );
        let (body, theme) = (&mut page.body, page.head.theme);
        let check = Check::typed("", &self.typed(0));
        if self.desk.trial(&check).is_some() || self.standing(&check) == Standing::Running {
            return body.standing(&check, &self.standing(&check), &self.desk, true);
        }
        for example in [
            "make test",
            "Weeks parse — `cargo test week` → passed ≥ 3",
            "`grep -c TODO src/week.rs` = 0",
            "`./app 2026-W53` → contains \"Dec 28\"",
        ] {
            body.say(example, theme.dim);
        }
    }
}

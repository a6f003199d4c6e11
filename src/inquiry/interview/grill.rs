//! Grilling the checks: the limits that they must cover, and the ways in which they could lie.

use super::{Interview, Step};
use crate::base::text;
use crate::check::{Check, lint};
use crate::inquiry::brief::Stage;
use crate::inquiry::editor::{Editor, Field};
use crate::inquiry::errand::{Job, Survey};
use crate::inquiry::keys::{Action, Key};
use crate::inquiry::reply::{Reply, given};
use crate::inquiry::sheet::{Finding, Undo};
use crate::inquiry::trial::{self, Standing};
use crate::inquiry::view::{Page, Text};

const MOST_FINDINGS: usize = 12;

impl Interview {
    pub(super) fn limit_fields(&self) -> Editor {
        Editor::new([
            Field::new(
                "Must not happen",
                &self.sheet.never,
                "nothing in particular",
            ),
            Field::new("How fast the code must be", &self.sheet.speed, "no matter"),
        ])
    }

    pub(super) fn write_limits(page: &mut Page<'_>) {
        page.ask(
            "Is there anything that must not happen, or that must be fast?",
            "What the contract leaves out, the loop is free to break. Such as: no new dependency; 10,000 dates parse in a second.",
        );
    }

    /// What the agent's findings are about. While it stays the same, the agent is not asked again.
    pub(super) fn grill_subject(&self) -> String {
        [&self.sheet.goal, &self.sheet.never, &self.sheet.speed]
            .map(String::as_str)
            .join("\n")
    }

    pub(super) fn begin_grill(&mut self) {
        self.go(Step::Grill);
        self.lint();
        if self.sheet.grilled_for != Some(self.grill_subject()) {
            self.ask_for_findings();
        }
    }

    fn ask_for_findings(&mut self) {
        let brief = self
            .plan_brief(Stage::Grill)
            .with("never", [&self.sheet.never])
            .with("speed", [&self.sheet.speed])
            .with("list", self.list_lines());
        self.desk.ask(brief, &self.sheet.scope.safety);
    }

    /// Each check with what its trial showed, for the agent.
    pub(super) fn evidence(&self) -> impl Iterator<Item = String> {
        self.sheet.checks().map(|check| {
            let standing = self.standing(check);
            let shown = match self.desk.trial(check) {
                Some(trial) if standing == Standing::Target => {
                    format!(
                        "{}\n{}",
                        trial.summary(),
                        text::ends(&trial.verdict.excerpt, 1200)
                    )
                }
                trial => trial.map(trial::Trial::summary).unwrap_or_default(),
            };
            format!(
                "{}. {}\n  {}: {}",
                check.id,
                check.text,
                standing.name(),
                shown.trim().replace('\n', "\n  | ")
            )
        })
    }

    pub(super) fn lint(&mut self) {
        let verdict =
            |check: &Check| Some((check.id.clone(), self.desk.trial(check)?.verdict.clone()));
        self.linting = self.desk.send(Job::Lint {
            checks: self.sheet.checks().cloned().collect(),
            verdicts: self.sheet.checks().filter_map(verdict).collect(),
            guard: self.desk.survey.as_ref().and_then(Survey::test_command),
        });
    }

    /// Findings that still hold keep their places, so the list does not jump under the cursor.
    pub(super) fn linted(&mut self, found: Vec<lint::Finding>, protect: Vec<String>) {
        let mut fresh: Vec<_> = found
            .into_iter()
            .map(
                |lint::Finding {
                     id,
                     lens,
                     message,
                     rewrite,
                 }| Finding {
                    id,
                    lens,
                    message,
                    rewrite,
                    by_agent: false,
                    undo: None,
                },
            )
            .collect();
        let findings = &mut self.sheet.findings;
        findings.retain(|old| old.by_agent || old.undo.is_some() || fresh.contains(old));
        fresh.retain(|new| !findings.contains(new));
        findings.extend(fresh);
        self.protectable = protect;
        self.propose_protection();
        if self.step == Step::Grill {
            self.select(self.viewport.selected);
        }
    }

    pub(super) fn hear_grill(&mut self, reply: Reply) {
        self.sheet.grilled_for = Some(self.grill_subject());
        self.sheet
            .findings
            .retain(|old| !old.by_agent || old.undo.is_some());
        for found in reply
            .findings
            .into_iter()
            .filter(|it| !it.problem.0.is_empty())
            .take(MOST_FINDINGS)
        {
            self.sheet.findings.push(Finding {
                id: self
                    .sheet
                    .check(&found.check.0)
                    .map(|check| check.id.clone()),
                lens: found.lens(),
                message: found.problem.0,
                rewrite: given(found.rewrite.0),
                by_agent: true,
                undo: None,
            });
        }
        if self.sheet.list.is_some() {
            self.hear_verify(reply.tasks);
        } else {
            self.hear_tasks(reply.tasks);
        }
    }

    pub(super) fn grill_keys(&self) -> Vec<Key> {
        let mut keys = vec![Key {
            in_footer: !self.desk.is_busy(),
            ..Key::new("enter", "next", Action::Next)
        }];
        match self.sheet.findings.get(self.viewport.selected) {
            Some(Finding { undo: Some(_), .. }) => keys.push(Key::new("u", "undo", Action::Delete)),
            Some(Finding {
                rewrite: Some(_), ..
            }) => keys.extend([
                Key::new("y", "accept it", Action::Yes),
                Key::quiet("space", "accept it", Action::Yes),
            ]),
            _ => {}
        }
        if self.sheet.findings.get(self.viewport.selected).is_some() {
            keys.push(Key::new("e", "edit", Action::Edit));
        }
        keys.push(Key::new("a", "add a check", Action::Add));
        if self.desk.has_agent() && !self.desk.is_busy() {
            keys.push(Key::quiet("r", "ask the agent again", Action::AskAgain));
        }
        keys
    }

    pub(super) fn grill_act(&mut self, action: Action) {
        let place = self.viewport.selected;
        match (action, self.sheet.findings.get(place).cloned()) {
            (Action::Next, _) if self.desk.is_trying() => {
                self.desk.say("A check is still running.")
            }
            (Action::Next, _) if self.passes_red_check() => self.go(Step::Scope),
            (Action::Next, _) => {
                self.begin_red_check();
                self.desk
                    .say("The checks have changed, and need another look.");
            }
            (Action::Add, _) => self.edit_check(self.sheet.rows.len(), ""),
            (Action::AskAgain, _) => self.ask_for_findings(),
            (Action::Yes, Some(finding)) => self.accept(place, &finding),
            (Action::Delete, Some(finding)) => self.take_back(place, &finding),
            (Action::Edit, Some(finding)) => {
                let index = self.row_of(&finding);
                let own = self.sheet.rows.get(index).map(|row| row.check.text.clone());
                self.edit_check(index, &finding.rewrite.or(own).unwrap_or_default());
            }
            _ => {}
        }
    }

    /// The row that the finding's rewrite would replace, or the place for a new one.
    fn row_of(&self, finding: &Finding) -> usize {
        let rows = &self.sheet.rows;
        rows.iter()
            .position(|row| Some(&row.check.id) == finding.id.as_ref())
            .unwrap_or(rows.len())
    }

    fn accept(&mut self, place: usize, finding: &Finding) {
        let check = Check::typed("", finding.rewrite.as_deref().unwrap_or_default());
        if !self.viewport.has_shown(&check.text) {
            return self.viewport.read_on();
        }
        if check.probe().is_none() {
            return self
                .desk
                .say("This rewrite cannot run as it is. Press e to mend it.");
        }
        let index = self.row_of(finding);
        self.sheet.findings[place].undo = Some(match self.sheet.rows.get(index) {
            Some(row) => Undo::Restore(row.check.text.clone()),
            None => Undo::Remove(check.text.clone()),
        });
        self.put_check(index, check);
        let next = self
            .sheet
            .findings
            .iter()
            .skip(place)
            .position(|next| next.undo.is_none());
        self.select(place + next.unwrap_or(0));
    }

    fn take_back(&mut self, place: usize, finding: &Finding) {
        match self.sheet.findings[place].undo.take() {
            Some(Undo::Restore(text)) => {
                self.put_check(self.row_of(finding), Check::parse("", &text))
            }
            Some(Undo::Remove(text)) => {
                // The agent's reply would name the checks by ids that are about to shift.
                self.desk.cancel();
                if let Some(index) = self
                    .sheet
                    .rows
                    .iter()
                    .rposition(|row| row.check.text == text)
                {
                    self.sheet.rows.remove(index);
                }
                self.sheet.renumber();
                self.lint();
            }
            None => {}
        }
    }

    pub(super) fn write_grill(&self, page: &mut Page<'_>) {
        page.ask("Could these checks pass without the goal being met?", "");
        let has_limits = !(self.sheet.never.is_empty() && self.sheet.speed.is_empty());
        if has_limits
            && self.sheet.grilled_for != Some(self.grill_subject())
            && !self.desk.is_busy()
        {
            page.body.say("Your limits are told to the builder, but only a check can hold it to them. Press a to add one.", page.head.theme.warn);
            page.body.gap();
        }
        if self.sheet.findings.is_empty() && !self.desk.is_busy() {
            page.body.say("Nothing was found.", page.head.theme.pass);
            page.body.gap();
            for line in [
                "Ask yourself:",
                "Could the checks be gamed?",
                "Could they all pass with something else broken?",
                "Do they measure the goal, or only what is easy to measure?",
                "Can work inside this repository turn them green?",
            ] {
                page.body.say(line, page.head.theme.dim);
            }
        }
        for finding in &self.sheet.findings {
            self.write_finding(&mut page.body, finding);
        }
    }

    fn write_finding(&self, body: &mut Text<'_>, finding: &Finding) {
        let theme = body.theme;
        let accepted = finding.undo.is_some();
        let (mark, style) = if accepted {
            ("[x]", theme.pass)
        } else {
            ("[ ]", theme.warn)
        };
        let subject = finding.id.as_deref().unwrap_or("All");
        let finder = if finding.by_agent { "agent" } else { "lint" };
        body.gap();
        body.item(
            mark,
            style,
            &format!("{subject} · {} · {finder}", finding.lens),
            theme.text,
        );
        body.detail(&finding.message, theme.text);
        if let Some(check) = finding
            .id
            .as_ref()
            .and_then(|id| self.sheet.check(id))
            .filter(|_| !accepted)
        {
            body.detail(&format!("- {}", check.text), theme.removed);
        }
        if let Some(rewrite) = &finding.rewrite {
            let check = Check::typed("", rewrite);
            body.showing(&check.text, |body| {
                body.detail(&format!("+ {}", check.text), theme.added)
            });
            body.standing(&check, &self.standing(&check), &self.desk, false);
        }
    }
}

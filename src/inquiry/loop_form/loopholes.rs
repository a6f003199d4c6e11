//! Loopholes: limits that the checks leave out, and ways to pass them without meeting the goal.

use super::{LoopForm, Step};
use crate::base::text;
use crate::check::{Check, lint};
use crate::inquiry::draft::{Finding, Undo};
use crate::inquiry::fields::Fields;
use crate::inquiry::io::{Operation, ProjectInfo, Protectable};
use crate::inquiry::page::FormPage;
use crate::inquiry::prompt::Stage;
use crate::inquiry::reply::{Reply, given};
use crate::inquiry::state::PageKey;
use crate::inquiry::trial::{self, TrialStatus};
use crate::keys::FormAction;
use crate::paint::Field;

const MOST_FINDINGS: usize = 12;

impl LoopForm {
    pub(super) fn limit_fields(&self) -> Fields {
        Fields::new([
            Field::new(
                "Must not happen",
                &self.draft.never,
                "nothing in particular",
            ),
            Field::new("How fast the code must be", &self.draft.speed, "no matter"),
        ])
    }

    pub(super) fn write_limits(page: &mut FormPage<'_>) {
        page.ask(
            "Is there anything that must not happen, or that must be fast?",
            "What the contract leaves out, the loop is free to break. Such as: no new dependency; 10,000 dates parse in a second.",
        );
    }

    /// What the agent's findings are about. While it stays the same, the agent is not asked again.
    pub(super) fn loophole_subject(&self) -> String {
        [&self.draft.goal, &self.draft.never, &self.draft.speed]
            .map(String::as_str)
            .join("\n")
    }

    pub(super) fn begin_loopholes(&mut self) {
        self.go(Step::Loopholes);
        self.lint();
        if self.draft.loopholes_sought_for != Some(self.loophole_subject()) {
            self.ask_for_findings();
        }
    }

    fn ask_for_findings(&mut self) {
        let prompt = self
            .plan_prompt(Stage::Loopholes)
            .with("never", [&self.draft.never])
            .with("speed", [&self.draft.speed])
            .with("list", self.list_lines());
        self.ask(prompt);
    }

    /// Each check with what its trial showed, for the agent.
    pub(super) fn evidence(&self) -> impl Iterator<Item = String> {
        self.draft.checks().map(|check| {
            let trial_status = self.trial_status(check);
            let shown = match self.state.trial(check) {
                Some(trial) if trial_status == TrialStatus::Target => {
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
                check.for_the_agent(),
                trial_status.name(),
                shown.trim().replace('\n', "\n  | ")
            )
        })
    }

    pub(super) fn lint(&mut self) {
        let verdict =
            |check: &Check| Some((check.id.clone(), *self.state.trial(check)?.verdict.clone()));
        self.linting = self.state.send(Operation::Lint {
            checks: self.draft.checks().cloned().collect(),
            verdicts: self.draft.checks().filter_map(verdict).collect(),
            guard: self.state.info.as_ref().and_then(ProjectInfo::test_command),
        });
    }

    /// Findings that still hold keep their places, so the list does not jump under the cursor.
    pub(super) fn linted(&mut self, found: Vec<lint::Finding>, protect: Protectable) {
        let by_lint = |found| Finding {
            found,
            by_agent: false,
            undo: None,
        };
        let mut fresh: Vec<_> = found.into_iter().map(by_lint).collect();
        let findings = &mut self.draft.findings;
        findings.retain(|old| old.by_agent || old.undo.is_some() || fresh.contains(old));
        fresh.retain(|new| !findings.contains(new));
        findings.extend(fresh);
        self.protectable = protect;
        self.propose_protection();
        if self.step == Step::Loopholes {
            self.select(self.viewport.selected);
        }
    }

    pub(super) fn take_loopholes(&mut self, reply: Reply) {
        self.draft.loopholes_sought_for = Some(self.loophole_subject());
        self.draft
            .findings
            .retain(|old| !old.by_agent || old.undo.is_some());
        for found in reply
            .findings
            .into_iter()
            .filter(|it| !it.problem.0.is_empty())
            .take(MOST_FINDINGS)
        {
            let found = lint::Finding {
                id: self.draft.check(&found.check.0).map(|it| it.id.clone()),
                lens: found.lens(),
                message: found.problem.0,
                rewrite: given(found.rewrite.0),
            };
            self.draft.findings.push(Finding {
                found,
                by_agent: true,
                undo: None,
            });
        }
        if self.draft.list.is_some() {
            self.take_verify(reply.tasks);
        } else {
            self.take_tasks(reply.tasks);
        }
    }

    pub(super) fn loophole_keys(&self) -> Vec<PageKey> {
        let mut keys = vec![PageKey {
            in_footer: !self.state.is_busy(),
            ..PageKey::new(FormAction::Next, "next")
        }];
        match self.draft.findings.get(self.viewport.selected) {
            Some(Finding { undo: Some(_), .. }) => {
                keys.push(PageKey::new(FormAction::Undo, "undo"))
            }
            Some(finding) if finding.found.rewrite.is_some() => keys.extend([
                PageKey::new(FormAction::Yes, "accept it"),
                PageKey::quiet(FormAction::Toggle, "accept it"),
            ]),
            _ => {}
        }
        if self.draft.findings.get(self.viewport.selected).is_some() {
            keys.push(PageKey::new(FormAction::Edit, "edit"));
        }
        keys.push(PageKey::new(FormAction::Add, "add a check"));
        if !self.state.is_busy() && !self.has_held_out_check() {
            keys.push(PageKey::new(FormAction::HoldOut, "held-out tests"));
        }
        if self.state.can_ask() {
            keys.push(PageKey::quiet(FormAction::AskAgain, "ask the agent again"));
        }
        keys
    }

    pub(super) fn loophole_act(&mut self, action: FormAction) {
        let place = self.viewport.selected;
        match (action, self.draft.findings.get(place).cloned()) {
            (FormAction::Next, _) if self.state.is_trying() => {
                self.state.say("A check is still running.")
            }
            (FormAction::Next, _) if self.passes_first_run() => self.go(Step::Scope),
            (FormAction::Next, _) => {
                self.begin_first_run();
                self.state
                    .say("The checks have changed, and need another look.");
            }
            (FormAction::Add, _) => self.edit_check(self.draft.rows.len(), ""),
            (FormAction::HoldOut, _) => self.begin_held_out(),
            (FormAction::AskAgain, _) => self.ask_for_findings(),
            (FormAction::Yes | FormAction::Toggle, Some(finding)) => self.accept(place, &finding),
            (FormAction::Undo, Some(finding)) => self.take_back(place, &finding),
            (FormAction::Edit, Some(finding)) => {
                let index = self.row_of(&finding);
                let own = self.draft.rows.get(index).map(|row| row.check.text.clone());
                self.edit_check(index, &finding.found.rewrite.or(own).unwrap_or_default());
            }
            _ => {}
        }
    }

    /// The row that the finding's rewrite would replace, or the place for a new one.
    fn row_of(&self, finding: &Finding) -> usize {
        let rows = &self.draft.rows;
        rows.iter()
            .position(|row| Some(&row.check.id) == finding.found.id.as_ref())
            .unwrap_or(rows.len())
    }

    fn accept(&mut self, place: usize, finding: &Finding) {
        let check = Check::typed("", finding.found.rewrite.as_deref().unwrap_or_default());
        if !self.viewport.has_shown(&check.text) {
            return self.viewport.read_on();
        }
        if check.probe().is_none() {
            let edit = self.state.key(FormAction::Edit);
            return self.state.say(format!(
                "This rewrite cannot run as it is. Press {edit} to mend it."
            ));
        }
        let index = self.row_of(finding);
        self.draft.findings[place].undo = Some(match self.draft.rows.get(index) {
            Some(row) => Undo::Restore(row.check.text.clone()),
            None => Undo::Remove(check.text.clone()),
        });
        self.put_check(index, check);
        let next = self
            .draft
            .findings
            .iter()
            .skip(place)
            .position(|next| next.undo.is_none());
        self.select(place + next.unwrap_or(0));
    }

    fn take_back(&mut self, place: usize, finding: &Finding) {
        match self.draft.findings[place].undo.take() {
            Some(Undo::Restore(text)) => {
                self.put_check(self.row_of(finding), Check::parse("", &text))
            }
            Some(Undo::Remove(text)) => {
                // The agent's reply would name the checks by ids that are about to shift.
                self.state.cancel();
                if let Some(index) = self
                    .draft
                    .rows
                    .iter()
                    .rposition(|row| row.check.text == text)
                {
                    self.draft.rows.remove(index);
                }
                self.draft.renumber();
                self.lint();
            }
            None => {}
        }
    }

    pub(super) fn write_loopholes(&self, page: &mut FormPage<'_>) {
        page.ask("Could these checks pass without the goal being met?", "");
        let has_limits = !(self.draft.never.is_empty() && self.draft.speed.is_empty());
        if has_limits
            && self.draft.loopholes_sought_for != Some(self.loophole_subject())
            && !self.state.is_busy()
        {
            let add = self.state.key(FormAction::Add);
            let words = format!(
                "The agent is told your limits, but only a check can hold it to them. Press {add} to add one."
            );
            page.paragraph(&words, page.theme.warn);
        }
        if self.draft.findings.is_empty() && !self.state.is_busy() {
            page.paragraph("Nothing was found.", page.theme.pass);
            for line in [
                "Ask yourself:",
                "Could the checks be gamed?",
                "Could they all pass with something else broken?",
                "Do they measure the goal, or only what is easy to measure?",
                "Can work inside this repository turn them green?",
            ] {
                page.body.prose(line, page.theme.dim);
            }
        }
        for finding in &self.draft.findings {
            self.write_finding(page, finding);
        }
        if self.state.stage().is_none() {
            self.write_held_out_offer(page);
        }
    }

    fn write_finding(&self, page: &mut FormPage<'_>, finding: &Finding) {
        let theme = page.theme;
        let accepted = finding.undo.is_some();
        let (mark, style) = if accepted {
            ("[x]", theme.pass)
        } else {
            ("[ ]", theme.warn)
        };
        let subject = finding.found.id.as_deref().unwrap_or("All");
        let finder = if finding.by_agent { "agent" } else { "lint" };
        page.body.gap();
        page.item(
            mark,
            style,
            &format!("{subject} · {} · {finder}", finding.found.lens),
            theme.text,
        );
        page.detail(&finding.found.message, theme.text);
        if let Some(check) = finding
            .found
            .id
            .as_ref()
            .and_then(|id| self.draft.check(id))
            .filter(|_| !accepted)
        {
            page.detail(&format!("- {}", check.text), theme.removed);
        }
        if let Some(rewrite) = &finding.found.rewrite {
            let check = Check::typed("", rewrite);
            page.showing(&check.text, |page| {
                page.detail(&format!("+ {}", check.text), theme.added)
            });
            page.trial(&check, &self.trial_status(&check), &self.state, false);
        }
    }
}

//! Running every check before any work, to see which are targets, guards or broken.

use super::{LoopForm, Step};
use crate::base::text;
use crate::check::Check;
use crate::inquiry::draft::{Author, DraftCheck};
use crate::inquiry::page::FormPage;
use crate::inquiry::state::PageKey;
use crate::inquiry::trial::TrialStatus;
use crate::keys::FormAction;

/// A check that fails half of the time passes this many runs in a row once in a thousand.
const REPEATS: u32 = 10;

impl LoopForm {
    pub(super) fn begin_first_run(&mut self) {
        self.go(Step::FirstRun);
        self.state
            .try_untried(self.draft.checks(), &self.draft.scope.safety);
        self.select_first_problem();
    }

    pub(super) fn trials_ended(&mut self) {
        match self.step {
            Step::FirstRun if self.edited.is_none() && self.viewport.selected == 0 => {
                self.select_first_problem()
            }
            Step::Loopholes => self.lint(),
            _ => {}
        }
    }

    fn select_first_problem(&mut self) {
        let weak = || {
            self.draft
                .checks()
                .position(|check| self.weakness(check).is_some())
        };
        self.select(self.first_unusable().or_else(weak).unwrap_or(0));
    }

    fn first_unusable(&self) -> Option<usize> {
        let unusable = |check| {
            matches!(
                self.trial_status(check),
                TrialStatus::Broken(_) | TrialStatus::Flagged(_)
            )
        };
        self.draft.checks().position(unusable)
    }

    pub(super) fn count(&self, trial_status: &TrialStatus) -> usize {
        self.draft
            .checks()
            .filter(|check| self.trial_status(check) == *trial_status)
            .count()
    }

    /// The checks that give the loop something to do.
    fn count_work(&self) -> usize {
        self.count(&TrialStatus::Target) + self.count(&TrialStatus::Measure)
    }

    /// Every check has run, one at least, and none is broken.
    fn all_are_sound(&self) -> bool {
        let ran = self.count_work() + self.count(&TrialStatus::Guard);
        ran > 0 && ran + self.count(&TrialStatus::External) == self.draft.checks().count()
    }

    fn needs_a_yes(&self) -> bool {
        self.all_are_sound() && self.count_work() == 0 && !self.accepts_green
    }

    /// Later steps can change the checks, so each asks this again.
    pub(super) fn passes_first_run(&self) -> bool {
        self.all_are_sound() && !self.needs_a_yes()
    }

    /// What the trial showed to be too weak about a check, and its text with that mended.
    fn weakness(&self, check: &Check) -> Option<(String, String)> {
        let (trial, probe, text) = (self.state.trial(check)?, check.probe()?, &check.text);
        let (runs, passes, tighten) = (
            trial.runs,
            trial.passes,
            self.state.key(FormAction::Tighten),
        );
        if trial.is_flaky() && probe.repeat <= 1 {
            let words = format!(
                "Flaky: it passed {passes} of {runs} runs. {tighten} adds `repeat: {REPEATS}`, so that luck cannot pass it."
            );
            Some((words, format!("{text}\nrepeat: {REPEATS}")))
        } else if passes > 0 && trial.verdict.tests_run == Some(0) && text.ends_with('`') {
            let words =
                format!("It is green only because it ran no test. {tighten} demands one at least.");
            Some((words, format!("{text} → passed ≥ 1")))
        } else {
            None
        }
    }

    pub(super) fn tighten(&mut self, index: usize) {
        if let Some((_, text)) = self.weakness(&self.draft.rows[index].check) {
            self.put_check(index, Check::parse("", &text));
        }
    }

    pub(super) fn first_run_keys(&self) -> Vec<PageKey> {
        let mut keys = if self.needs_a_yes() {
            vec![
                PageKey::new(FormAction::Yes, "yes, with none red"),
                PageKey::quiet(FormAction::Next, "next"),
            ]
        } else {
            vec![PageKey::new(FormAction::Next, "next")]
        };
        if self
            .selected_row()
            .is_some_and(|index| self.weakness(&self.draft.rows[index].check).is_some())
        {
            keys.insert(0, PageKey::new(FormAction::Tighten, "tighten it"));
        }
        keys
    }

    pub(super) fn leave_first_run(&mut self, action: FormAction) {
        use FormAction::{Add, Edit, Toggle, Try, Yes};
        let [add, edit, toggle, run, yes] =
            [Add, Edit, Toggle, Try, Yes].map(|it| self.state.key(it));
        self.accepts_green |= action == FormAction::Yes;
        if self.passes_first_run() {
            self.go(Step::Limits);
        } else if self.state.is_trying() {
            self.state.ask_to_wait("A check is still running.");
        } else if let Some(place) = self.first_unusable() {
            self.select(place);
            let id = format!("C{}", place + 1);
            let trial_status = self.draft.check(&id).map(|check| self.trial_status(check));
            let advice = match trial_status {
                Some(TrialStatus::Flagged(_)) => format!("is not run unasked: {run} runs it"),
                _ => format!("is broken: {edit} edits it, {run} tries it again"),
            };
            self.state.say(format!("{id} {advice}, {toggle} drops it."));
        } else if self.count(&TrialStatus::Untried) > 0 {
            self.begin_first_run();
        } else if self.needs_a_yes() {
            let words = format!("No check is red. Press {add} to add one, or {yes} to go on.");
            self.state.say(words);
        } else {
            self.ask_for_a_check();
        }
    }

    pub(super) fn write_first_run(&self, page: &mut FormPage<'_>) {
        let theme = page.theme;
        let [add, next] = [FormAction::Add, FormAction::Next].map(|it| self.state.key(it));
        if self.needs_a_yes() {
            let why = "They all pass before any work, so they cannot show that the goal is met.";
            page.ask("No check is red. Go on all the same?", why);
        } else {
            let (work, aim) = match self.count(&TrialStatus::Target) {
                0 if self.draft.improves() => (
                    "a measure".to_owned(),
                    "Each turn is an experiment to make the measure better.",
                ),
                targets => (
                    text::count(targets, "target"),
                    "A target is red and must turn green.",
                ),
            };
            let guards = text::count(self.count(&TrialStatus::Guard), "guard");
            page.ask(
                &format!("Before any work: {work}, {guards}"),
                &format!("{aim} A guard is green and must stay so."),
            );
        }
        let kept = self.draft.rows.iter().filter(|row| row.kept);
        let is_target = |row: &DraftCheck| self.trial_status(&row.check) == TrialStatus::Target;
        let has_own_target = kept
            .clone()
            .any(|row| row.author != Author::Project && is_target(row));
        if kept.clone().next().is_none() {
            page.body.prose(
                &format!("No check is left. Press {add} to add one."),
                theme.text,
            );
        }
        for row in kept {
            self.write_row(page, row, "");
            if let Some((words, _)) = self.weakness(&row.check) {
                page.detail(&words, theme.warn);
            } else if self.trial_status(&row.check) == TrialStatus::Untried {
                page.detail(&format!("· not run yet: {next} runs it"), theme.dim);
            } else if row.author == Author::Project && has_own_target && is_target(row) {
                page.detail(
                    "Already red: the loop has to mend this too, unless you drop it.",
                    theme.dim,
                );
            }
        }
    }
}

//! Running every check before arming, to see which are targets, guards or broken.

use super::{Interview, Step};
use crate::base::text;
use crate::check::Check;
use crate::inquiry::keys::{Action, Key};
use crate::inquiry::sheet::{Author, Row};
use crate::inquiry::trial::{Standing, Trial};
use crate::inquiry::view::Page;

/// A check that fails half of the time passes this many runs in a row once in a thousand.
const REPEATS: u32 = 10;

impl Interview {
    pub(super) fn begin_red_check(&mut self) {
        self.go(Step::RedCheck);
        self.desk
            .red_check(self.sheet.checks(), &self.sheet.scope.safety);
        self.select_what_needs_care();
    }

    pub(super) fn trials_ended(&mut self) {
        match self.step {
            Step::RedCheck if self.fields.is_none() && self.viewport.selected == 0 => {
                self.select_what_needs_care()
            }
            Step::Grill => self.lint(),
            _ => {}
        }
    }

    fn select_what_needs_care(&mut self) {
        let weak = || {
            self.sheet
                .checks()
                .position(|check| self.weakness(check).is_some())
        };
        self.select(self.first_unusable().or_else(weak).unwrap_or(0));
    }

    fn first_unusable(&self) -> Option<usize> {
        let unusable = |check| {
            matches!(
                self.standing(check),
                Standing::Broken(_) | Standing::Flagged(_)
            )
        };
        self.sheet.checks().position(unusable)
    }

    pub(super) fn count(&self, standing: &Standing) -> usize {
        self.sheet
            .checks()
            .filter(|check| self.standing(check) == *standing)
            .count()
    }

    /// Every check has run, one at least, and none is broken.
    fn all_are_sound(&self) -> bool {
        let ran = self.count(&Standing::Target) + self.count(&Standing::Guard);
        ran > 0 && ran + self.count(&Standing::External) == self.sheet.checks().count()
    }

    fn needs_a_yes(&self) -> bool {
        self.all_are_sound() && self.count(&Standing::Target) == 0 && !self.accepts_green
    }

    /// Later steps can change the checks, so each asks this again.
    pub(super) fn passes_red_check(&self) -> bool {
        self.all_are_sound() && !self.needs_a_yes()
    }

    /// What the trial showed to be too weak about a check, and its text with that mended.
    fn weakness(&self, check: &Check) -> Option<(String, String)> {
        let (trial, probe, text) = (self.desk.trial(check)?, check.probe()?, &check.text);
        let Trial {
            runs,
            passes,
            verdict,
            ..
        } = trial;
        if trial.is_flaky() && probe.repeat <= 1 {
            let words = format!(
                "Flaky: it passed {passes} of {runs} runs. + adds `repeat: {REPEATS}`, so that luck cannot pass it."
            );
            Some((words, format!("{text}\nrepeat: {REPEATS}")))
        } else if *passes > 0 && verdict.tests_run == Some(0) && text.ends_with('`') {
            let words =
                "It is green only because it ran no test. + demands one at least.".to_owned();
            Some((words, format!("{text} → passed ≥ 1")))
        } else {
            None
        }
    }

    pub(super) fn tighten(&mut self, index: usize) {
        if let Some((_, text)) = self.weakness(&self.sheet.rows[index].check) {
            self.put_check(index, Check::parse("", &text));
        }
    }

    pub(super) fn red_check_keys(&self) -> Vec<Key> {
        let mut keys = if self.needs_a_yes() {
            vec![
                Key::new("y", "yes, with none red", Action::Yes),
                Key::quiet("enter", "next", Action::Next),
            ]
        } else {
            vec![Key::new("enter", "next", Action::Next)]
        };
        if self
            .selected_row()
            .is_some_and(|index| self.weakness(&self.sheet.rows[index].check).is_some())
        {
            keys.insert(0, Key::new("+", "tighten it", Action::Tighten));
        }
        keys
    }

    pub(super) fn leave_red_check(&mut self, action: Action) {
        self.accepts_green |= action == Action::Yes;
        if self.passes_red_check() {
            self.go(Step::Limits);
        } else if self.desk.is_trying() {
            self.desk
                .say_while_busy("They are still running. Wait, or press s to stop them.");
        } else if let Some(place) = self.first_unusable() {
            self.select(place);
            let id = format!("C{}", place + 1);
            self.desk.say(
                match self.sheet.check(&id).map(|check| self.standing(check)) {
                    Some(Standing::Flagged(_)) => {
                        format!("{id} is not run unasked: t runs it, space drops it.")
                    }
                    _ => format!("{id} is broken: e edits it, t tries it again, space drops it."),
                },
            );
        } else if self.count(&Standing::Untried) > 0 {
            self.begin_red_check();
        } else if self.needs_a_yes() {
            self.desk
                .say("No check is red. Press a to add one, or y to go on all the same.");
        } else {
            self.desk
                .say("No loop starts without a check that runs. Press a to add one.");
        }
    }

    pub(super) fn write_red_check(&self, page: &mut Page<'_>) {
        let theme = page.head.theme;
        if self.needs_a_yes() {
            page.head
                .say("No check is red. Go on all the same?", theme.warn);
            page.head.say(
                "They all pass before any work, so they cannot show that the goal is met.",
                theme.dim,
            );
            page.head.gap();
        } else {
            let [targets, guards] =
                [Standing::Target, Standing::Guard].map(|standing| self.count(&standing));
            let tally = format!(
                "Before any work: {}, {}",
                text::count(targets, "target"),
                text::count(guards, "guard")
            );
            page.ask(
                &tally,
                "A target is red and must turn green. A guard is green and must stay so.",
            );
        }
        let kept = self.sheet.rows.iter().filter(|row| row.kept);
        let is_target = |row: &Row| self.standing(&row.check) == Standing::Target;
        let has_own_target = kept
            .clone()
            .any(|row| row.author != Author::Project && is_target(row));
        if kept.clone().next().is_none() {
            page.body
                .say("No check is left. Press a to add one.", theme.text);
        }
        for row in kept {
            self.write_row(&mut page.body, row, "");
            if let Some((words, _)) = self.weakness(&row.check) {
                page.body.detail(&words, theme.warn);
            } else if self.standing(&row.check) == Standing::Untried {
                page.body.detail("· not run yet: enter runs it", theme.dim);
            } else if row.author == Author::Project && has_own_target && is_target(row) {
                page.body.detail(
                    "Already red: the loop has to mend this too, unless you drop it.",
                    theme.dim,
                );
            }
        }
    }
}

//! Gets verdicts that can be trusted: for one exact tree, and with each new failure confirmed.

use std::collections::BTreeSet;

use super::cause::{Cause, Wall};
use super::job::{Action, CheckRun, Checked, Stage, Verdicts};
use super::state::Suspect;
use super::{Phase, State, Step};
use crate::base::text;
use crate::check::{Check, EnvironmentFault, Outcome};
use crate::contract::Standing;
use crate::snapshot::{ChangeKind, Survey};

/// This many failures that a second run did not confirm make a check useless as a judge.
const FLAKES: u32 = 3;
/// After this many steady runs they are forgotten.
const STEADY: u32 = 5;

impl State {
    /// Every check of the contract, and the Verify of a task that has been built.
    pub(super) fn checks_to_run(&self) -> Vec<Check> {
        let task = self.built().or_else(|| self.to_verify_again());
        let mut checks = task.map(|task| self.own_checks(task)).unwrap_or_default();
        checks.extend(self.pin.bound_checks().cloned());
        checks
    }

    /// A script calls a program that is missing. That is a wall once a builder has had the chance
    /// to install it, unless a later task is meant to.
    fn still_missing(&self, id: &str, fault: &EnvironmentFault) -> Option<Wall> {
        let EnvironmentFault::Missing {
            name, is_installed, ..
        } = fault
        else {
            return None;
        };
        let built = self.built()?;
        let later = self.open_tasks().filter(|task| task.slug != built.slug);
        let mut plans = later.filter_map(|task| Some(task.plan.as_ref()?.title().to_lowercase()));
        let may_install = |title: String| text::has_any(&title, &[name, "install", "set up"]);
        (*is_installed || !plans.any(may_install)).then(|| {
            Cause::MissingProgram(id.to_owned(), name.clone())
                .because(&format!("{id} cannot run: {fault}."))
        })
    }

    pub(super) fn suspect_checks(&mut self) {
        self.guard.suspect = self.trees.now.clone().map(|before| Suspect {
            before,
            turn: None,
            should_not_write: false,
        });
    }
}

impl Step<'_> {
    pub(super) fn run_checks(&mut self, mut run: CheckRun) {
        let state = &mut *self.state;
        if !matches!(run.stage, Stage::Confirm { .. }) {
            run.checks = state.checks_to_run();
            run.watched.extend(state.guard.check_output.iter().cloned());
        }
        // Checks run the agent's code, so after a turn they are watched as a turn is.
        if state.guard.touched {
            state.suspect_checks();
        }
        self.run(Phase::Checks, Action::Checks(Box::new(run)));
    }

    /// Tells the checks' output from what a person saves while they run: output is written at each
    /// run, or is a build's product. Returns a second run if the first leaves that open.
    pub(super) fn learn_output(
        &mut self,
        run: &CheckRun,
        seen: &Checked,
        survey: &Survey,
    ) -> Option<CheckRun> {
        let protected = self.learn_protected_output(&run.stage, survey);
        let (output, sign_offs) = (
            &mut self.state.guard.check_output,
            &mut self.state.sign_offs,
        );
        let moved = survey
            .changes
            .iter()
            .filter(|it| !output.contains(&it.path));
        let moved: Vec<_> = moved.collect();
        let is_built = |path: &&String, added: Option<&BTreeSet<_>>| {
            output.contains(*path) || added.is_some_and(|added| added.contains(*path))
        };
        let added = match &run.stage {
            Stage::First => None,
            Stage::Again { added, .. } => Some(added),
            Stage::Confirm { .. } => return None,
        };
        let built = seen.built.iter().filter(|path| is_built(path, added));
        *output = built.chain(&seen.written).cloned().collect();
        if let Stage::Again { moved, signed, .. } = &run.stage {
            if moved.is_subset(output) {
                sign_offs.for_next_drive.extend(signed.iter().cloned());
            }
            return None;
        }
        let added = moved.iter().filter(|it| it.kind == ChangeKind::Added);
        let added = added.map(|it| it.path.clone()).collect();
        let moved: BTreeSet<_> = moved.iter().map(|it| it.path.clone()).collect();
        (!moved.is_empty() || !protected.is_empty()).then(|| CheckRun {
            checks: Vec::new(),
            watched: moved.clone(),
            stage: Stage::Again {
                moved,
                added,
                protected,
                signed: std::mem::take(&mut sign_offs.for_this_tree),
            },
        })
    }

    /// Before any turn the checks run only the person's code. So a file under `protect:` that they
    /// create, or rewrite in two runs out of two, is their output and no part of the judge.
    /// Returns those that are rewritten for the first time.
    fn learn_protected_output(&mut self, stage: &Stage, survey: &Survey) -> BTreeSet<String> {
        let (guard, mut rewritten) = (&mut self.state.guard, BTreeSet::new());
        let once =
            |name| matches!(stage, Stage::Again { protected, .. } if protected.contains(name));
        for (name, print) in survey
            .fingerprints
            .iter()
            .filter(|_| self.state.turns.is_empty())
        {
            match guard.baseline.get(name) {
                Some(old) if old == print => {}
                Some(_) if !once(name) => drop(rewritten.insert(name.clone())),
                _ => guard.set_free(name),
            }
        }
        rewritten
    }

    /// Takes the verdicts, and returns a further run if they are not yet to be trusted.
    pub(super) fn checked(&mut self, run: CheckRun, fresh: Verdicts) -> Option<CheckRun> {
        let (all, mut verdicts, second) = match run.stage {
            Stage::Confirm { all, verdicts } => (all, verdicts, Some(fresh)),
            Stage::First | Stage::Again { .. } => (run.checks, fresh, None),
        };
        // The contract changed meanwhile.
        if self.state.checks_to_run() != all {
            return Some(CheckRun::default());
        }
        if let Some(wall) = self.cannot_run(&verdicts) {
            self.state.walls.queue(wall);
            return None;
        }
        let has_flipped = |check: &&Check| {
            verdicts
                .get(&check.id)
                .is_some_and(|it| it.outcome == Outcome::Fail)
                && self.state.pin.check(&check.id).is_some()
                && self.state.standing(&check.id) == Standing::Pass
        };
        let flipped: Vec<_> = all.iter().filter(has_flipped).cloned().collect();
        if second.is_none() && !flipped.is_empty() {
            return Some(CheckRun {
                checks: flipped,
                watched: BTreeSet::new(),
                stage: Stage::Confirm { all, verdicts },
            });
        }
        let mut flaky = BTreeSet::new();
        for (id, verdict) in second
            .into_iter()
            .flatten()
            .filter(|(_, it)| it.outcome == Outcome::Pass)
        {
            if let Some(failed) = verdicts.get(&id) {
                (self.state.track_mut(&id).named_tests).note_flaky(failed.for_the_person());
            }
            // Under `repeat:` one failure is the verdict: flakiness is what the check is for.
            if !self.repeats(&id) {
                verdicts.insert(id.clone(), verdict);
            }
            flaky.insert(id);
        }
        self.judge(&verdicts, &flaky);
        self.count_flakes(&flaky);
        None
    }

    fn repeats(&self, id: &str) -> bool {
        let probe = self.state.pin.check(id).and_then(Check::probe);
        probe.is_some_and(|probe| probe.repeat > 1)
    }

    /// A missing program or variable is nothing that another attempt mends, unless the builder
    /// chose the command.
    fn cannot_run(&self, verdicts: &Verdicts) -> Option<Wall> {
        let state = &*self.state;
        let chosen = state.active().is_some_and(|task| !state.has_verify(task));
        let mut approved = verdicts
            .iter()
            .filter(|(id, _)| !chosen || state.pin.check(id).is_some());
        approved.find_map(|(id, verdict)| match &verdict.outcome {
            Outcome::Missing(program) => Some(
                Cause::MissingProgram(id.clone(), program.clone())
                    .because(&format!("{id} needs `{program}`, which is not on PATH.")),
            ),
            Outcome::Unset(variable) => Some(Cause::Unbound(vec![id.clone()]).because(&format!(
                "{id} is unbound: it reads ${variable}, which is not set."
            ))),
            Outcome::Fail => state.still_missing(id, verdict.environment.as_ref()?),
            Outcome::Pass => None,
        })
    }

    fn count_flakes(&mut self, flaky: &BTreeSet<String>) {
        for (id, track) in &mut self.state.tracks {
            (track.flakes, track.steady) = match (flaky.contains(id), track.steady) {
                (true, _) => (track.flakes + 1, 0),
                (false, steady) if steady < STEADY && track.flakes > 0 => {
                    (track.flakes, steady + 1)
                }
                (false, _) => (0, 0),
            };
        }
        for id in flaky {
            self.warn(format!(
                "{id} is flaky: it failed, then passed on the same tree"
            ));
            if self.state.track_mut(id).flakes >= FLAKES && !self.repeats(id) {
                self.state.walls.queue(Cause::Flaky(id.clone()));
            }
        }
        // The goal needs one wholly green run.
        if !flaky.is_empty() && self.state.failing().is_empty() {
            self.state.drive.checked = false;
        }
    }
}

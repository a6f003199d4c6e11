//! Gets verdicts that can be trusted: for one exact tree, and with each new failure confirmed.

use std::collections::{BTreeMap, BTreeSet};

use super::guard::Suspect;
use super::obstacle::Obstacle;
use super::{Job, Phase, State, Step};
use crate::check::{Check, Outcome, Verdict};
use crate::contract::{Standing, WallKind};
use crate::snapshot::{ChangeKind, Survey};

/// This many failures that a second run did not confirm make a check useless as a judge.
const FLAKES: u32 = 3;
/// After this many steady runs they are forgotten.
const STEADY: u32 = 5;

pub(super) type Verdicts = BTreeMap<String, Verdict>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckRun {
    /// The tree changed under the first run, and this is the second.
    rerun: bool,
    /// The protected files that the first run rewrote.
    rewritten: BTreeSet<String>,
    /// What changed under the first run, and the sign-offs that stand if all of it is output.
    moved: Vec<String>,
    signed: BTreeSet<String>,
    /// The checks that just flipped from pass to fail, and are running once more.
    confirming: BTreeSet<String>,
    verdicts: Verdicts,
    /// What they ran, since the contract may change meanwhile.
    checks: Vec<Check>,
}

impl CheckRun {
    /// Before the guards drop them, as they do whenever the tree has changed.
    pub(super) fn carry_sign_offs(&mut self, signed: &BTreeSet<String>) {
        if !self.rerun {
            self.signed.clone_from(signed);
        }
    }
}

impl State {
    /// Every check of the contract, and the Verify of a task that has been built.
    pub(super) fn checks_to_run(&self) -> Vec<Check> {
        let task = self
            .built
            .as_ref()
            .and_then(|built| self.task(&built.slug))
            .or_else(|| self.failed_task());
        let own = task.map(|task| self.own_checks(task)).unwrap_or_default();
        own.into_iter()
            .chain(
                self.pin
                    .checks
                    .iter()
                    .filter(|check| check.probe().is_some())
                    .cloned(),
            )
            .collect()
    }
}

impl Step<'_> {
    pub(super) fn run_checks(&mut self, mut run: CheckRun) {
        if run.confirming.is_empty() {
            run.checks = self.state.checks_to_run();
        }
        let mut checks = run.checks.clone();
        checks.retain(|check| run.confirming.is_empty() || run.confirming.contains(&check.id));
        // Checks run the agent's code, so after a turn they are watched as a turn is.
        if self.state.guard.touched {
            self.state.guard.suspect = self.state.tree.clone().map(Suspect::checks);
        }
        self.run(Phase::Checks(run), Job::Checks(checks));
    }

    /// Before any turn the checks run only the person's code. So a file under `protect:` that they
    /// create, or rewrite in two runs out of two, is their output and no part of the judge.
    pub(super) fn learn_protected_output(&mut self, run: &mut CheckRun, survey: &Survey) {
        if !self.state.turns.is_empty() {
            return;
        }
        let guard = &mut self.state.guard;
        for (name, print) in &survey.fingerprints {
            match guard.baseline.get(name) {
                Some(old) if old == print => {}
                Some(_) if run.rewritten.insert(name.clone()) => {}
                _ => guard.set_free(name),
            }
        }
    }

    /// Takes the verdicts, and returns a further run if they are not yet to be trusted.
    pub(super) fn checked(
        &mut self,
        mut run: CheckRun,
        verdicts: Vec<(String, Verdict)>,
        survey: &Survey,
    ) -> Option<CheckRun> {
        let output = &mut self.state.guard.check_output;
        let moved: Vec<_> = survey
            .changes
            .iter()
            .filter(|change| !output.contains(&change.path))
            .collect();
        let theirs = moved
            .iter()
            .filter(|change| run.rerun || change.kind == ChangeKind::Added);
        output.extend(theirs.map(|change| change.path.clone()));
        if !(run.rerun || (moved.is_empty() && run.rewritten.is_empty())) {
            self.state.signed.clear();
            return Some(CheckRun {
                rerun: true,
                rewritten: run.rewritten,
                moved: moved.iter().map(|change| change.path.clone()).collect(),
                signed: run.signed,
                ..CheckRun::default()
            });
        }
        if run.rerun && run.moved.iter().all(|path| output.contains(path)) {
            self.state.signed.append(&mut run.signed);
        }
        if self.state.checks_to_run() != run.checks {
            return Some(CheckRun {
                rerun: run.rerun,
                ..CheckRun::default()
            });
        }

        let mut flaky = BTreeSet::new();
        if run.confirming.is_empty() {
            run.verdicts = verdicts.into_iter().collect();
            if let Some(obstacle) = self.cannot_run(&run.verdicts) {
                self.state.due = Some(obstacle);
                return None;
            }
            let flipped = run.verdicts.iter().filter(|(id, verdict)| {
                verdict.outcome == Outcome::Fail
                    && self.state.pin.check(id).is_some()
                    && self.state.standing(id) == Standing::Pass
            });
            run.confirming = flipped.map(|(id, _)| id.clone()).collect();
            if !run.confirming.is_empty() {
                return Some(run);
            }
        } else {
            for (id, verdict) in verdicts
                .into_iter()
                .filter(|(_, verdict)| verdict.outcome == Outcome::Pass)
            {
                // Under `repeat:` one failure is the verdict: flakiness is what the check is for.
                if !self.repeats(&id) {
                    run.verdicts.insert(id.clone(), verdict);
                }
                flaky.insert(id);
            }
        }
        self.judge(&run.verdicts, &flaky);
        self.count_flakes(&flaky);
        None
    }

    fn repeats(&self, id: &str) -> bool {
        self.state
            .pin
            .check(id)
            .and_then(Check::probe)
            .is_some_and(|probe| probe.repeat > 1)
    }

    /// A missing program or variable is nothing that another attempt mends, unless the builder
    /// chose the command.
    fn cannot_run(&self, verdicts: &Verdicts) -> Option<Obstacle> {
        let state = &*self.state;
        let chosen = state.active().is_some_and(|task| !state.has_verify(task));
        let mut approved = verdicts
            .iter()
            .filter(|(id, _)| !chosen || state.pin.check(id).is_some());
        approved.find_map(|(id, verdict)| match &verdict.outcome {
            Outcome::Missing(program) => Some(
                Obstacle::new(WallKind::BlockedHealth, program)
                    .because(&format!("{id} needs `{program}`, which is not on PATH. Install it, or resume from a shell that has it.")),
            ),
            Outcome::Unset(variable) => Some(
                Obstacle::new(WallKind::Unverifiable, id)
                    .because(&format!("{id} is unbound: it reads ${variable}, which is not set.")),
            ),
            Outcome::Pass | Outcome::Fail => None,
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
                let account = format!(
                    "It keeps failing and then passing on the same tree. Mend it, or add `repeat: 5` under {id} to make that the work."
                );
                self.state.due.get_or_insert(
                    Obstacle::new(WallKind::BlockedHealth, &format!("{id} is flaky"))
                        .because(&account),
                );
            }
        }
        // The goal needs one wholly green run.
        if !flaky.is_empty() && self.state.failing().is_empty() {
            self.state.drive.checked = false;
        }
    }
}

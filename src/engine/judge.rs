//! Verdicts become the ledger: stalls, regressions, a sealed or a failed task.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::cause::{Cause, Wall};
use super::fact::Failure;
use super::job::Verdicts;
use super::state::{Attempt, Judged, ScoreChange, Track};
use super::{Fact, Regression, Step};
use crate::base::limits::keep_last;
use crate::base::text;
use crate::check::{Binding, Check, EnvironmentFault, Outcome, Verdict};
use crate::contract::{Entry, Standing};

pub(super) const STALLS: u32 = 2;
const HISTORY: usize = 40;
const REGRESSIONS_KEPT: usize = 50;
const FAILURES_LOGGED: usize = 10;

/// What the verdicts are put down to.
struct Build {
    slug: Option<String>,
    attempt: Option<Attempt>,
    /// It is a stall, or is none, whatever the evidence says.
    is_stall: Option<bool>,
}

/// What one verdict did to its entry.
#[derive(PartialEq, Eq)]
enum Shift {
    Regressed,
    Stalled,
    Neither,
}

impl Step<'_> {
    pub(super) fn judge(&mut self, verdicts: &Verdicts, flaky: &BTreeSet<String>) {
        // While something is held the ledger may be brought up to date, and no more.
        let trusted = self.state.guard.held.is_none();
        if trusted && self.test_count_fell(verdicts) {
            return;
        }
        let state = &mut *self.state;
        if trusted {
            state.note_runs(verdicts);
        }
        let slug = state.built().filter(|_| trusted).map(|it| it.slug.clone());
        let built = slug.as_ref().and_then(|_| state.forget_build());
        let task = slug.as_ref().and_then(|slug| state.task(slug));
        let build = Build {
            slug,
            attempt: task.and_then(|task| state.attempt(task)),
            is_stall: built.as_ref().and_then(|it| state.is_stall(it)),
        };
        let in_hand = task.or_else(|| state.to_verify_again());
        // The person has taken the task's own commands out of its Verify.
        let outdated = in_hand
            .filter(|task| state.has_verify(task) && state.own_checks(task).is_empty())
            .map(|task| task.slug.clone());
        let own = in_hand.and_then(|task| {
            let own = state.own_checks(task);
            Some((
                task.slug.clone(),
                combined(own.iter().filter_map(|check| verdicts.get(&check.id)))?,
            ))
        });
        (state.progress.ledger).retain(|entry| Some(&entry.id) != outdated.as_ref());
        let ledger = &state.progress.ledger;
        let regressed_before = ledger.iter().any(|entry| entry.regressed > 0);
        let is_first =
            state.trees.checked.is_none() && ledger.iter().all(|entry| entry.evidence.is_none());

        let ids = Vec::from_iter(state.pin.checks.iter().map(|check| check.id.clone()));
        let ran = ids.iter().filter_map(|id| Some((id, verdicts.get(id)?)));
        let (mut shifts, mut scores) = (Vec::new(), Vec::new());
        for (id, verdict) in ran.chain(own.iter().map(|(slug, verdict)| (slug, verdict))) {
            let before = self.state.reading(id);
            shifts.push((
                id.clone(),
                self.enter(id, verdict, &build, flaky.contains(id)),
            ));
            let (id, after) = (id.clone(), self.state.reading(id));
            scores.push(ScoreChange { id, before, after });
        }
        self.enter_held_out(verdicts);
        self.enter_sign_offs();
        self.close_ledger(built.as_ref().map(|built| built.turn));
        if is_first {
            self.warn_of_green();
        }
        let improved = self.state.note_bests(&scores);
        let advance = (build.slug.as_ref().zip(built.as_ref()))
            .map(|(slug, built)| self.judge_progress(slug, built, scores, &improved));
        let advance = advance.unwrap_or_default();

        let with = |shift: Shift| {
            shifts
                .iter()
                .filter(move |(_, it)| *it == shift)
                .map(|(id, _)| id.as_str())
        };
        let drive = &mut self.state.drive;
        drive.judged = drive.judged.max(match (&build.attempt, &built) {
            (Some(_), _) => Judged::Attempt,
            (None, Some(_)) => Judged::Build,
            (None, None) => Judged::Nothing,
        });
        if let Some(attempt) = &build.attempt {
            if let Some(in_hand) = self.state.in_hand.as_mut().filter(|_| !advance.goes_on) {
                in_hand.repair = None;
            }
            let pair = self.note_regressions(attempt, with(Shift::Regressed).collect());
            let tension = pair
                .filter(|_| regressed_before)
                .map(|(a, b)| Cause::Tension(a, b).because(&self.state.last_account()));
            let stalled = with(Shift::Stalled).find(|_| !advance.gained);
            if let Some(wall) = tension.or_else(|| stalled.map(|id| self.stalled(id))) {
                self.state.walls.queue(wall);
            }
        }
        if trusted && !advance.goes_on {
            self.verify(build.slug.as_deref(), own.is_some());
        }
    }

    fn stalled(&self, id: &str) -> Wall {
        let mut account = self.state.last_account();
        let track = self.state.tracks.get(id);
        if track.is_some_and(|track| track.excerpt.trim().is_empty())
            && !self.state.pin.check(id).is_some_and(Check::is_held_out)
        {
            account = format!(
                "{id} prints nothing, so it cannot show progress short of passing. Have it print what is still wrong.\n{account}"
            );
        }
        Cause::NoProgress(id.to_owned()).because(&account)
    }

    fn enter(&mut self, id: &str, verdict: &Verdict, build: &Build, flaky: bool) -> Shift {
        let passed = verdict.outcome == Outcome::Pass;
        let flipped = !passed
            && !flaky
            && self.state.standing(id) == Standing::Pass
            && self.state.pin.check(id).is_some();
        let aimed = build
            .attempt
            .as_ref()
            .is_some_and(|attempt| attempt.targets.iter().any(|target| target == id));

        let mut track = std::mem::take(self.state.track_mut(id));
        if passed || flipped {
            track.broken_by = build.slug.clone().filter(|_| flipped);
        }
        let is_same_tree = self.state.trees.checked == self.state.trees.now;
        (track.named_tests).update(verdict.for_the_person(), is_same_tree);
        if track.history.is_empty() {
            self.warn_of_no_count(id, verdict);
            if let Some(fault @ EnvironmentFault::Sandbox { .. }) = &verdict.environment {
                self.warn(format!("{id} fails, and {fault}"));
            }
        }
        let entry = self.state.entry_mut(id);
        let (aimed, stalls) = (aimed && build.is_stall != Some(false), entry.stalls);
        record(entry, &mut track, verdict, aimed);
        if aimed && !passed && build.is_stall == Some(true) {
            entry.stalls = stalls.saturating_add(1);
        }
        if let (Some(evidence), Some(slug)) = (&mut entry.evidence, &build.slug)
            && flipped
            && build.attempt.is_none()
        {
            *evidence = text::line(&format!("{evidence} (red since {slug})"), 400);
        }
        *self.state.track_mut(id) = track;

        let entry = self.state.entry_mut(id);
        if flipped && build.attempt.is_some() {
            entry.regressed = entry.regressed.saturating_add(1);
            Shift::Regressed
        } else if aimed && entry.stalls >= STALLS {
            Shift::Stalled
        } else {
            Shift::Neither
        }
    }

    fn enter_sign_offs(&mut self) {
        let external = self
            .state
            .pin
            .checks
            .iter()
            .filter(|check| check.binding == Binding::External);
        for id in external.map(|check| check.id.clone()).collect::<Vec<_>>() {
            let signed = self.state.sign_offs.for_this_tree.contains(&id);
            let entry = self.state.entry_mut(&id);
            if signed {
                (entry.standing, entry.evidence) =
                    (Standing::Pass, Some("signed off by a person".to_owned()));
            } else if entry.standing == Standing::Pass {
                (entry.standing, entry.evidence) = (
                    Standing::NotRun,
                    Some("not signed off for this tree".to_owned()),
                );
            }
        }
    }

    fn close_ledger(&mut self, turn: Option<u32>) {
        let state = &mut *self.state;
        state.progress.ticked = state.passing().cloned().collect();
        let (passed, total) = (state.progress.ticked.len(), state.pin.checks.len());
        if let Some(record) = turn.and_then(|turn| state.turns.get_mut(&turn)) {
            record.green = Some(passed);
        }
        state.trees.checked.clone_from(&state.trees.now);
        state.drive.checked = true;
        state.guard.touched &= state.guard.held.is_some();
        let failing = state.failing().into_iter().take(FAILURES_LOGGED);
        let failing = failing
            .map(|id| Failure {
                evidence: self.evidence(&id),
                id,
            })
            .collect();
        self.log(Fact::Checked {
            passed,
            total,
            failing,
            tree: self.state.tree(),
        });
    }

    pub(super) fn evidence(&self, id: &str) -> String {
        self.state
            .entry(id)
            .and_then(|entry| entry.evidence.clone())
            .unwrap_or_default()
    }

    fn warn_of_green(&mut self) {
        let state = &*self.state;
        let green = state.passing().join(", ");
        if !green.is_empty() && state.pin.polish.is_none() && state.pin.measure().is_none() {
            let ids = text::line(&green, 200);
            self.warn(format!(
                "green before any work, so a guard and no proof of the goal: {ids}"
            ));
        }
    }

    fn warn_of_no_count(&mut self, id: &str, verdict: &Verdict) {
        let check = self.state.pin.check(id).filter(|it| !it.is_held_out());
        if let Some(warning) = check.and_then(|it| it.probe()?.count_warning(verdict)) {
            self.warn(format!("{id}: {warning}"));
        }
    }

    /// Returns the first pair that the attempt traded.
    fn note_regressions(
        &mut self,
        attempt: &Attempt,
        broken: Vec<&str>,
    ) -> Option<(String, String)> {
        let mut first = None;
        for broke in broken {
            let target = attempt
                .targets
                .iter()
                .find(|target| *target != broke)
                .unwrap_or(&attempt.label);
            first.get_or_insert_with(|| self.state.pair(target, broke));
            let (attempt, target, broke) =
                (attempt.label.clone(), target.clone(), broke.to_owned());
            self.log(Fact::Regressed {
                attempt: attempt.clone(),
                target: target.clone(),
                broke: broke.clone(),
            });
            // The report, which an agent can read, names them.
            let tests = |id: &str| {
                let check = self.state.pin.check(id).filter(|it| !it.is_held_out());
                let track = check.and_then(|it| self.state.tracks.get(&it.id));
                track.map(|it| it.named_tests.clone()).unwrap_or_default()
            };
            let (fixed_tests, broken_tests) = (tests(&target).fixed, tests(&broke).broken);
            self.state.regressions.push(Regression {
                fixed_tests,
                broken_tests,
                attempt,
                target,
                broke,
            });
        }
        keep_last(&mut self.state.regressions, REGRESSIONS_KEPT);
        first
    }
}

/// `aimed`: the verdict follows an attempt at this check, so unchanged evidence is a stall.
pub(super) fn record(entry: &mut Entry, track: &mut Track, verdict: &Verdict, aimed: bool) {
    let passed = verdict.outcome == Outcome::Pass;
    let last = track.signature.replace(verdict.signature.clone());
    entry.stalls = match passed || last.is_some_and(|last| last != verdict.signature) {
        true => 0,
        false => entry.stalls.saturating_add(aimed.into()),
    };
    (entry.standing, track.excerpt) = match passed {
        true => (Standing::Pass, String::new()),
        false => (Standing::Fail, verdict.excerpt.clone()),
    };
    entry.evidence = Some(text::line(&verdict.headline, 240));
    (track.duration, track.score) = (Some(verdict.duration), verdict.score);
    track.history.push(passed);
    keep_last(&mut track.history, HISTORY);
}

/// Several commands as one check: the first that failed speaks for all.
pub(super) fn combined<'a>(verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> Option<Verdict> {
    let first = verdicts
        .clone()
        .find(|verdict| verdict.outcome != Outcome::Pass)
        .or_else(|| verdicts.clone().next())?;
    Some(Verdict {
        signature: verdicts.map(|verdict| verdict.signature.as_str()).collect(),
        ..first.clone()
    })
}

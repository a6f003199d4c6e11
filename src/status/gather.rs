//! From the engine's state to what people are shown.

use super::{Activity, CheckRow, Held, LoopState, Status};
use crate::base::{Env, Result};
use crate::contract::Entry;
use crate::engine::{Phase, State};
use crate::journal::StoredLoop;
use crate::project::Project;
use crate::snapshot::Store;

impl Status {
    /// Reads the journal and the files, and runs nothing. `supervised`: a supervisor holds the lock.
    /// A contract that does not parse is no error here: see [`Status::fault`].
    pub fn read(project: &Project, supervised: bool) -> Result<Self> {
        StoredLoop::read(project, supervised).map(|stored| Self::of(&stored))
    }

    /// Fills in `stale`, which takes a walk of the project. Without its snapshots nothing is known.
    pub fn compare_files(&mut self, project: &Project, env: &Env) {
        if let (LoopState::Done, Some(tree), Some(terms), None) = (
            self.state,
            &self.checked_tree,
            &self.terms,
            &project.archived,
        ) {
            let changes = Store::open(project, env).and_then(|mut it| it.changes_since(tree));
            self.stale = changes.unwrap_or_default();
            let mirrors = terms.mirrors();
            self.stale.retain(|change| !mirrors.contains(&change.path));
        }
    }

    pub fn of(stored: &StoredLoop) -> Self {
        let status = Self {
            root: stored.project.root.clone(),
            fault: stored.fault.clone(),
            ..Self::default()
        };
        let Some(state) = stored.state.as_ref().filter(|state| !state.file.gone) else {
            return status;
        };
        let of_task = |entry: &&Entry| {
            state.pin.check(&entry.id).is_none() && state.task(&entry.id).is_some()
        };
        let (queue, ledger) = (state.queue(), &state.progress.ledger);
        let of_reviews = (state.reviews.findings.iter()).filter(|it| it.doubted.is_none());
        Self {
            state: loop_state(state),
            terms: Some(state.pin.clone()),
            round: state.progress.round,
            gains: state.gains,
            experiments: state.experiments.clone(),
            flags: state.flags.clone(),
            builder: state.builder.clone(),
            wall: state.walls.standing.clone(),
            pending_walls: state.walls.pending.clone(),
            signing: state.sign_offs.for_next_drive.clone(),
            held: held(state),
            checks: check_rows(state),
            task_entries: ledger.iter().filter(of_task).cloned().collect(),
            tasks: queue.among(&state.tasks.members),
            held_up: queue.held_up(),
            for_person: state.ladder.parked_for_person(),
            list_items: state.list_items.seen.clone().unwrap_or_default(),
            other_plans: state.tasks.other_plans.clone(),
            tension: state.tension(),
            regressions: state.regressions.clone(),
            questions: state.ladder.parked.clone(),
            findings: of_reviews.cloned().collect(),
            doubts: super::doubts::rows(state),
            put_back: state.guard.put_back.iter().cloned().collect(),
            accepted: state.guard.accepted.clone(),
            notes: state.notes.clone(),
            turns: state.turns.values().cloned().collect(),
            activity: activity(state),
            pausing: state.drive.pausing,
            spent: state.meter.spent,
            clock: state.meter.clock,
            first_tree: state.trees.first.clone(),
            checked_tree: state.trees.checked.clone(),
            skipped: state.trees.skipped.clone(),
            crashed: state.phase == Phase::Crashed,
            ..status
        }
    }
}

fn loop_state(state: &State) -> LoopState {
    match state.phase {
        Phase::Done => LoopState::Done,
        Phase::Waiting { .. } => LoopState::Waiting,
        _ if state.is_driving() => LoopState::Running,
        _ if state.progress.wall.is_some() => LoopState::Walled,
        Phase::Paused => LoopState::Paused,
        _ => LoopState::Ready,
    }
}

fn held(state: &State) -> Held {
    let texts = || {
        (
            state.contract_text(&state.pin),
            state.contract_text(&state.file.terms),
        )
    };
    let (held, items) = (&state.guard.held, &state.list_items.new);
    Held {
        edit: (state.pin != state.file.terms).then(texts),
        files: held.iter().flat_map(|it| it.changes.clone()).collect(),
        breach: held.is_some(),
        items: items.iter().map(|item| item.title.clone()).collect(),
    }
}

fn check_rows(state: &State) -> Vec<CheckRow> {
    let rows = state.pin.checks.iter().map(|check| {
        let unrun = || Entry {
            id: check.id.clone(),
            ..Entry::default()
        };
        let track = state.tracks.get(&check.id).cloned().unwrap_or_default();
        CheckRow {
            check: check.clone(),
            entry: state.entry(&check.id).cloned().unwrap_or_else(unrun),
            history: track.history,
            duration: track.duration,
            excerpt: track.excerpt,
            flaky: track.flakes > 0,
            tests: track.named_tests,
            held_out_output: track.held_out_output,
            score: track.score,
            best: track.best,
        }
    });
    rows.collect()
}

fn activity(state: &State) -> Option<Activity> {
    Some(match &state.phase {
        Phase::Idle | Phase::Paused | Phase::Crashed | Phase::Done => return None,
        Phase::Starting | Phase::Housekeeping => Activity::Snapshot,
        Phase::Checks => Activity::Checks,
        Phase::Waiting { until, why } => Activity::Waiting {
            until: *until,
            why: why.clone(),
        },
        Phase::Turn(turn) => {
            let record = state.turns.get(&turn.number)?;
            Activity::Turn {
                number: turn.number,
                role: record.role,
                task: record.task.clone(),
                since: record.started,
            }
        }
    })
}

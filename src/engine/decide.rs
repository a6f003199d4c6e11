//! What comes next: a job, a wall or the goal, chosen from the state alone.

use super::cause::{Cause, Wall};
use super::job::{Action, CheckRun, Measure, Purpose, Restore};
use super::state::{Judged, Work};
use super::{Effect, Fact, Move, Phase, Reach, Step, Stop};
use crate::check::Binding;
use crate::contract::Standing;
use crate::task::{Origin, Place, Verify};

impl Step<'_> {
    pub(super) fn proceed(&mut self) {
        let state = &mut *self.state;
        if let Some(stop) = state.drive.stopping.take() {
            return self.stop(stop);
        }
        if state.awaits_search() {
            return self.run_search();
        }
        let reach = state.drive.rules.reach;
        if !reach.takes_turns() {
            // What kept a check from running may be mended by the time of the next drive.
            let walls = state.walls.withdraw(Cause::is_transient);
            if reach == Reach::Checks && !state.drive.checked && walls.is_empty() {
                return self.run_checks(CheckRun::default());
            }
            for wall in walls {
                self.warn(format!("{} {}", wall.line, wall.account));
            }
            return self.stop(Stop::Paused);
        }
        match self.decide() {
            Next::Housekeeping(action) => self.run(Phase::Housekeeping, action),
            Next::Checks => self.run_checks(CheckRun::default()),
            Next::Search => self.run_search(),
            Next::Measure(measure) => {
                self.state.suspect_checks();
                self.run(Phase::Checks, Action::Measure(Box::new(measure)));
            }
            Next::Move(Move::Turn(work)) => self.begin(work),
            Next::Move(Move::Wall(wall)) => self.reach_wall(wall),
            Next::Goal => self.meet_goal(),
        }
    }

    fn decide(&mut self) -> Next {
        self.forget_closed_tasks();
        if let Some(action) = self.housekeeping() {
            return Next::Housekeeping(action);
        }
        let state = &mut *self.state;
        if let Some(held) = &state.guard.held {
            state.walls.queue(held.wall.clone());
        }
        // A drive that was cut short may have left a verdict on checks that pass by now.
        let gravest = state.walls.pending.first();
        if gravest.is_some_and(|wall| wall.cause.is_verdict())
            && state.drive.judged < Judged::Attempt
        {
            if !state.drive.checked {
                return Next::Checks;
            }
            if state.failing().is_empty() && state.failed_task().is_none() {
                state.walls.withdraw(Cause::is_verdict);
            }
        }
        let pending = state.walls.pending.first().cloned();
        let wall = pending.or_else(|| self.unfit_to_drive()).map(Move::Wall);
        if let Some(next) = wall.or_else(|| self.lacks_verify()) {
            return Next::Move(next);
        }
        if let Some(measure) = self.measure_due() {
            return Next::Measure(measure);
        }
        if self.state.built().is_some() || !self.state.drive.checked {
            return self.housekeeping().map_or(Next::Checks, Next::Housekeeping);
        }
        if let Some(next) =
            (self.spend_owed_round().map(Move::Wall)).or_else(|| self.doubts_of_task())
        {
            return Next::Move(next);
        }
        self.drop_needless_tasks();
        self.state.forget_needless_questions();
        if let Some(action) = self.housekeeping() {
            return Next::Housekeeping(action);
        }
        if self.state.is_held_out_due() {
            return Next::Checks;
        }
        if let Some(next) = self.consult().or_else(|| self.work()) {
            return Next::Move(next);
        }
        if !self.state.doubts.searched {
            return Next::Search;
        }
        let next = self.doubts_of_goal().or_else(|| self.at_green());
        next.map_or(Next::Goal, Next::Move)
    }

    /// What stops a drive before anything runs.
    fn unfit_to_drive(&self) -> Option<Wall> {
        let state = &*self.state;
        let of_tasks =
            (state.open_tasks()).flat_map(|task| task.verify().iter().map(move |it| (task, it)));
        let of_tasks = of_tasks.filter_map(|(task, verify)| match verify {
            Verify::Named(id)
                if state.pin.check(id).is_none() && task.origin() == Origin::Person =>
            {
                Some((
                    &task.slug,
                    format!("its Verify names {id}, which the contract does not have"),
                ))
            }
            Verify::Named(_) => None,
            Verify::Own(check) => unbound(&check.binding).map(|why| (&task.slug, why)),
        });
        let checks = &state.pin.checks;
        let of_checks = checks
            .iter()
            .filter_map(|it| Some((&it.id, unbound(&it.binding)?)));
        let only_one = "a loop improves one number; give this one a bound";
        let measures = checks.iter().filter(|it| it.is_measure());
        let more_measures = measures.skip(1).map(|it| (&it.id, only_one.to_owned()));
        let (ids, whys): (Vec<_>, Vec<_>) = of_checks
            .chain(more_measures)
            .chain(of_tasks)
            .map(|(id, why)| (id.clone(), format!("{id} is unbound: {why}")))
            .unzip();
        if !ids.is_empty() {
            return Some(Cause::Unbound(ids).because(&whys.join("\n")));
        }
        let others = &state.tasks.other_plans;
        (state.pin.tasks.is_none() && !others.is_empty()).then(|| {
            Cause::WhichPlans.because(&format!("The backlog holds {}.", others.join(", ")))
        })
    }

    /// Drops the generated tasks whose targets pass.
    fn drop_needless_tasks(&mut self) {
        let failing = self.state.failing();
        let generated = (self.state.open_tasks()).filter(|task| task.origin() == Origin::Replan);
        let needless = generated.filter(|task| match &self.state.targets(task)[..] {
            [] => failing.is_empty(),
            targets => !targets.iter().any(|id| failing.contains(id)),
        });
        for task in needless.cloned().collect::<Vec<_>>() {
            let changes = self.drop_task(&task.slug, "its checks pass");
            // Its build was cut short, but had done the work.
            if task.place == Place::Active && !changes.paths.is_empty() {
                self.owe_commit(&task, changes);
            }
        }
    }

    /// A build or a replan, while a task is open or a check is red.
    fn work(&mut self) -> Option<Move> {
        let state = &*self.state;
        if state.failed_task().is_none() {
            let queue = state.queue();
            if let Some(task) = queue.next() {
                return Some(Move::Turn(Work::Build(task.slug.clone())));
            }
            if !state.doubts.set_aside.is_empty() {
                return Some(self.ask_about_set_aside());
            }
            if let Some(cause) = state.ladder.wall() {
                return Some(Move::Wall(cause.into()));
            }
            if !queue.tasks.is_empty() {
                let slugs = queue.tasks.iter().map(|task| task.slug.clone());
                return Some(Move::Wall(Cause::Cycle(slugs.collect()).into()));
            }
            if state.failing().is_empty() {
                return None;
            }
        }
        Some(match state.has_rounds_left() {
            true => Move::Turn(Work::Plan),
            false => Move::Wall(Cause::RoundsSpent(0).because(&state.last_account())),
        })
    }

    /// What may still withhold the goal once every check that loopui runs is green.
    fn at_green(&mut self) -> Option<Move> {
        if let Some(next) =
            (self.improve().or_else(|| self.polish())).or_else(|| self.review_gate())
        {
            return Some(next);
        }
        let state = &*self.state;
        if let new @ 1.. = state.list_items.new.len() {
            return Some(Move::Wall(Cause::NewItems(new).into()));
        }
        let ids = state.pin.checks.iter().map(|check| check.id.clone());
        let unsigned = Vec::from_iter(ids.filter(|id| state.standing(id) != Standing::Pass));
        (!unsigned.is_empty()).then(|| Move::Wall(Cause::Unsigned(unsigned).into()))
    }

    fn meet_goal(&mut self) {
        self.log(Fact::GoalMet {
            tree: self.state.tree(),
        });
        self.stop(Stop::GoalMet);
    }

    pub(super) fn stop(&mut self, stop: Stop) {
        let drove = self.state.drive.rules.reach.takes_turns();
        self.state.phase = match stop {
            Stop::GoalMet => Phase::Done,
            Stop::Paused if drove => Phase::Paused,
            _ => Phase::Idle,
        };
        match stop {
            Stop::Paused if drove => self.log(Fact::Paused),
            Stop::Interrupted if drove => self.log(Fact::Interrupted),
            _ => {}
        }
        self.state.drive.pausing = false;
        self.state.meter.forget_clock();
        self.state.show_spending();
        self.state.file.fall_behind();
        self.effects.push(Effect::Stop(stop));
    }

    /// What is done to the files before any decision.
    fn housekeeping(&mut self) -> Option<Action> {
        let state = &mut *self.state;
        if state.has_left_its_branch() {
            return None;
        }
        if let Some(changes) = &state.owed.take_back {
            return Some(Action::Restore(Restore {
                purpose: Purpose::TakeBack,
                tree: changes.before().cloned().unwrap_or_default(),
                paths: changes.paths.keys().cloned().collect(),
                protected: Vec::new(),
            }));
        }
        // New patterns need a survey of their own, for their fingerprints.
        let resurvey = state.guard.held.is_none()
            && state.guard.suspect.is_none()
            && state.guard.patterns != state.protected_patterns();
        (state.commit_owed().map(Action::Commit))
            .or(state.reapplying().map(Action::Reapply))
            .or(resurvey.then_some(Action::Nothing))
    }
}

enum Next {
    Housekeeping(Action),
    Checks,
    Search,
    Measure(Measure),
    Move(Move),
    Goal,
}

fn unbound(binding: &Binding) -> Option<String> {
    match binding {
        Binding::Unbound(why) => Some(why.clone()),
        Binding::Bound(_) | Binding::External => None,
    }
}

//! What comes next: a job, a wall or the goal, chosen from the state alone.

use super::build::Worksite;
use super::checks::CheckRun;
use super::obstacle::Obstacle;
use super::{Effect, Fact, Finish, Job, Phase, Product, Reach, Step, Stop, Work};
use crate::base::{Error, Result, text};
use crate::check::Binding;
use crate::contract::{Standing, WallKind};
use crate::task::{Origin, Place, Task, Verify};

pub(super) const WHICH_PLANS: &str = "which plans belong to this loop?";

/// The next move. The small machines at "blocked" and "green" return this too, so none of them
/// can say that the goal is met.
pub(super) enum Move {
    Turn(Work),
    Wall(Obstacle),
}

impl Step<'_> {
    pub(super) fn finished(&mut self, finish: Result<Finish>) {
        if !self.state.is_driving() {
            return;
        }
        let phase = std::mem::replace(&mut self.state.phase, Phase::Tending);
        self.state.file.unexpose();
        self.state.meter.tick(self.now.timestamp());
        let Finish {
            product,
            mut survey,
        } = match finish {
            Ok(finish) => finish,
            Err(error) => return self.job_failed(error),
        };
        let mirrors = self.state.pin.mirrors();
        survey
            .changes
            .retain(|change| !mirrors.contains(&change.path));
        let starting = phase == Phase::Starting;
        let due = self.state.due.clone();
        let mut run = None;
        match (phase, product) {
            (Phase::Turn(turn), Product::Turn(outcome)) => {
                self.turn_ended(&turn, &outcome, &survey)
            }
            (Phase::Checks(mut checks), Product::Verdicts(verdicts)) => {
                self.learn_protected_output(&mut checks, &survey);
                checks.carry_sign_offs(&self.state.signed);
                run = Some((checks, verdicts));
            }
            (_, Product::Forgotten) => self.lost_sight(),
            (_, Product::PutBack(saved)) => self.told_of_breach(&saved),
            (_, Product::Committed(result)) => self.committed(result),
            (Phase::Starting, Product::Restored) => self.state.guard.discarding = None,
            (_, Product::Restored) => self.state.worksite = Worksite::default(),
            (_, _) => {}
        }
        if let Some(put_back) = self.inspect(&survey, starting) {
            return self.run(Phase::Tending, put_back);
        }
        let quiet = self.state.drive.stopping.is_none() && self.state.due == due;
        let again = run
            .filter(|_| quiet)
            .and_then(|(run, verdicts)| self.checked(run, verdicts, &survey));
        match again {
            Some(run) => self.run_checks(run),
            None => self.proceed(),
        }
    }

    /// A job that put files back may fail for good, so the next drive does not begin with it again.
    fn job_failed(&mut self, error: Error) {
        let state = &mut *self.state;
        state.guard.give_up_restoring();
        let mut account = error.hint.unwrap_or_default();
        if std::mem::take(&mut state.worksite.condemned) {
            account += "\nThe fix that left a check red is not taken back.";
        }
        match state.drive.stopping.take() {
            Some(stop) => self.stop(stop),
            None => {
                self.raise(Obstacle::new(WallKind::BlockedHealth, &error.message).because(&account))
            }
        }
    }

    fn proceed(&mut self) {
        let state = &mut *self.state;
        if let Some(stop) = state.drive.stopping.take() {
            return self.stop(stop);
        }
        let reach = state.drive.rules.reach;
        if reach == Reach::Files
            || (reach == Reach::Checks && (state.drive.checked || state.due.is_some()))
        {
            // What kept a check from running may be mended by the time of the next drive.
            let passing = |due: &mut Obstacle| {
                matches!(
                    due.wall.kind(),
                    WallKind::BlockedHealth | WallKind::Unverifiable
                )
            };
            if let Some(obstacle) = state.due.take_if(passing) {
                self.warn(
                    obstacle
                        .account
                        .unwrap_or_else(|| obstacle.wall.to_string()),
                );
            }
            return self.stop(Stop::Paused);
        }
        if let Some(job) = self.tending() {
            return self.run(Phase::Tending, job);
        }
        match self.decide() {
            Next::Tend(job) => self.run(Phase::Tending, job),
            Next::Checks => self.run_checks(CheckRun::default()),
            Next::Move(Move::Turn(work)) => self.begin(work),
            Next::Move(Move::Wall(obstacle)) => self.reach_wall(obstacle),
            Next::Goal => self.meet_goal(),
        }
    }

    fn decide(&mut self) -> Next {
        if self.state.drive.rules.reach == Reach::Checks {
            return Next::Checks;
        }
        // A drive that was cut short may have left a verdict due on checks that pass by now.
        let is_verdict =
            |due: &Obstacle| matches!(due.wall.kind(), WallKind::NoProgress | WallKind::Tension);
        let state = &mut *self.state;
        if state.due.as_ref().is_some_and(is_verdict) && !state.drive.judged_an_attempt {
            if !state.drive.checked {
                return Next::Checks;
            }
            if state.failing().is_empty() && state.failed_task().is_none() {
                state.due = None;
            }
        }
        if let Some(obstacle) = self.state.due.take().or_else(|| self.unfit_to_drive()) {
            return Next::Move(Move::Wall(obstacle));
        }
        if let Some(next) = self.lacks_verify() {
            return Next::Move(next);
        }
        if self.state.built.is_some() || !self.state.drive.checked {
            return Next::Checks;
        }
        self.drop_needless_tasks();
        if let Some(job) = self.tending() {
            return Next::Tend(job);
        }
        let next = self
            .climb()
            .or_else(|| self.work())
            .or_else(|| self.at_green());
        next.map_or(Next::Goal, Next::Move)
    }

    /// What stops a drive before anything runs.
    fn unfit_to_drive(&self) -> Option<Obstacle> {
        let state = &*self.state;
        if let Some(held) = &state.guard.held {
            return Some(held.obstacle.clone());
        }
        let of_tasks = state.open_tasks().flat_map(|task| {
            task.plan
                .iter()
                .flat_map(|plan| plan.verify())
                .map(move |verify| (task, verify))
        });
        let of_tasks = of_tasks.filter_map(|(task, verify)| match verify {
            Verify::Named(id)
                if state.pin.check(id).is_none() && origin(task) == Origin::Person =>
            {
                Some((
                    &task.slug,
                    format!("its Verify names {id}, which the contract does not have"),
                ))
            }
            Verify::Named(_) => None,
            Verify::Own(check) => unbound(&check.binding).map(|why| (&task.slug, why)),
        });
        let of_checks = state
            .pin
            .checks
            .iter()
            .filter_map(|check| Some((&check.id, unbound(&check.binding)?)));
        let (ids, whys): (Vec<_>, Vec<_>) = of_checks
            .chain(of_tasks)
            .map(|(id, why)| (id.as_str(), format!("{id} is unbound: {why}")))
            .unzip();
        if !ids.is_empty() {
            return Some(
                Obstacle::new(WallKind::Unverifiable, &ids.join(", ")).because(&whys.join("\n")),
            );
        }
        (state.pin.tasks.is_none() && !state.shelf.strangers.is_empty()).then(|| {
            let account = format!(
                "The contract has no `## Tasks`, and the backlog holds {}. List those that belong to it, or resume to take none.",
                state.shelf.strangers.join(", ")
            );
            Obstacle::new(WallKind::Fork, WHICH_PLANS).because(&account)
        })
    }

    /// Drops the generated tasks whose targets pass.
    fn drop_needless_tasks(&mut self) {
        let failing = self.state.failing();
        let needless = self.state.open_tasks().filter(|task| {
            origin(task) == Origin::Replan
                && !self
                    .state
                    .targets(task)
                    .iter()
                    .any(|id| failing.contains(id))
                && (failing.is_empty() || !self.state.targets(task).is_empty())
        });
        for task in needless.cloned().collect::<Vec<_>>() {
            self.drop_task(&task.slug, "its checks pass");
            // Its build was cut short, but had done the work.
            if task.place == Place::Active && !self.state.worksite.changes.is_empty() {
                let worksite = std::mem::take(&mut self.state.worksite);
                self.owe_commit(&task, worksite);
            }
        }
    }

    /// A build or a replan, while a task is open or a check is red.
    fn work(&mut self) -> Option<Move> {
        let state = &*self.state;
        if state.failed_task().is_none() {
            let ready = state
                .open_tasks()
                .filter(|task| !state.ladder.is_parked(&task.slug));
            let rank = |task: &Task| task.plan.as_ref().map(|plan| plan.rank());
            let next =
                ready.min_by_key(|&task| (task.place != Place::Active, rank(task), &task.slug));
            if let Some(task) = next {
                return Some(Move::Turn(Work::Build(task.slug.clone())));
            }
            if let Some(obstacle) = state.ladder.needs_decisions() {
                return Some(Move::Wall(obstacle));
            }
            if state.failing().is_empty() {
                return None;
            }
        }
        Some(
            self.out_of_rounds()
                .map_or(Move::Turn(Work::Plan), Move::Wall),
        )
    }

    pub(super) fn out_of_rounds(&self) -> Option<Obstacle> {
        (self.state.progress.round >= self.state.pin.cap).then(|| Obstacle {
            reflect: self.state.drive.judged_an_attempt,
            ..Obstacle::new(WallKind::CapExhausted, "").because(&self.state.last_account())
        })
    }

    /// What may still withhold the goal once every check that loopui runs is green.
    fn at_green(&mut self) -> Option<Move> {
        if let Some(next) = self.polish().or_else(|| self.review_gate()) {
            return Some(next);
        }
        let state = &*self.state;
        if !state.new_items.is_empty() {
            let detail = format!(
                "the task list has {}",
                text::count(state.new_items.len(), "new item")
            );
            return Some(Move::Wall(Obstacle::new(WallKind::Fork, &detail)));
        }
        let unsigned = state
            .pin
            .checks
            .iter()
            .filter(|check| state.standing(&check.id) != Standing::Pass);
        let unsigned: Vec<_> = unsigned.map(|check| check.id.as_str()).collect();
        (!unsigned.is_empty()).then(|| {
            let obstacle = Obstacle::new(WallKind::Unverifiable, &unsigned.join(", "));
            Move::Wall(obstacle.because("All else is done. A person judges what is left."))
        })
    }

    fn reach_wall(&mut self, obstacle: Obstacle) {
        let worth_a_turn = obstacle.reflect && self.state.drive.rules.reflect && self.may_reflect();
        let obstacle = Obstacle {
            reflect: false,
            ..obstacle
        };
        if worth_a_turn {
            self.state.due = Some(obstacle);
            self.begin(Work::Reflect);
        } else {
            self.raise(obstacle);
        }
    }

    pub(super) fn raise(&mut self, obstacle: Obstacle) {
        let wall = obstacle.wall.clone();
        self.log(Fact::Wall {
            wall: wall.to_string(),
        });
        self.state.progress.wall = Some(wall.clone());
        self.state.obstacle = Some(obstacle);
        self.stop(Stop::Wall(wall));
    }

    fn meet_goal(&mut self) {
        self.log(Fact::GoalMet {
            tree: self.state.tree.clone().unwrap_or_default(),
        });
        self.stop(Stop::GoalMet);
    }

    pub(super) fn stop(&mut self, stop: Stop) {
        let drove = matches!(self.state.drive.rules.reach, Reach::Goal | Reach::Once);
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
        self.effects.push(Effect::Stop(stop));
    }

    /// Housekeeping that comes before any decision.
    fn tending(&mut self) -> Option<Job> {
        let state = &mut *self.state;
        if let Some(job) = state.worksite.undoing().or_else(|| state.commit_owed()) {
            return Some(job);
        }
        (state.guard.held.is_none() && state.guard.patterns != state.protected_patterns())
            .then_some(Job::Survey)
    }
}

enum Next {
    Tend(Job),
    Checks,
    Move(Move),
    Goal,
}

pub(super) fn origin(task: &Task) -> Origin {
    task.plan
        .as_ref()
        .map_or(Origin::Person, |plan| plan.origin())
}

fn unbound(binding: &Binding) -> Option<String> {
    match binding {
        Binding::Unbound(why) => Some(why.clone()),
        Binding::Bound(_) | Binding::External => None,
    }
}

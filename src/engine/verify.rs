//! A task's Verify: which commands it is, and what follows when they pass or fail.

use std::sync::Arc;

use itertools::Itertools;

use super::cause::{Cause, Question};
use super::state::Work;
use super::{Fact, Move, State, Step};
use crate::base::text;
use crate::check::Check;
use crate::contract::{OnBlock, Standing};
use crate::task::{Origin, Task, Verified, Verify};

const VERIFY_COMMANDS: usize = 10;

impl State {
    /// The checks of the contract that the task's Verify names and loopui can run.
    pub fn targets(&self, task: &Task) -> Vec<String> {
        let named = task.verify().iter().filter_map(|verify| match verify {
            Verify::Named(id) => self.pin.check(id).filter(|check| check.probe().is_some()),
            Verify::Own(_) => None,
        });
        named.map(|check| check.id.clone()).collect()
    }

    /// The task's own commands, or else the builder's. They share one ledger entry, the slug's.
    pub fn own_checks(&self, task: &Task) -> Vec<Check> {
        let own = task.verify().iter().filter_map(|verify| match verify {
            Verify::Own(check) => Some(check).filter(|check| check.probe().is_some()),
            Verify::Named(_) => None,
        });
        let mut own: Vec<_> = own.cloned().collect();
        if let Some(in_hand) = self.in_hand_as(task).filter(|_| !self.has_verify(task)) {
            own.clone_from(&in_hand.chosen);
        }
        for (check, number) in own.iter_mut().zip(1..) {
            check.id = if number == 1 {
                task.slug.clone()
            } else {
                format!("{}#{number}", task.slug)
            };
        }
        own
    }

    pub fn has_verify(&self, task: &Task) -> bool {
        let own = |verify: &Verify| matches!(verify, Verify::Own(check) if check.probe().is_some());
        !self.targets(task).is_empty() || task.verify().iter().any(own)
    }

    /// The ledger entries that keep this task from being sealed.
    pub fn failed_verify(&self, task: &Task) -> Vec<String> {
        let mut ids = self.targets(task);
        // A held-out check may be waiting for one that a later task is to mend.
        let awaits = |id: &String| {
            self.pin
                .check(id)
                .is_some_and(|it| self.awaits_the_others(it))
        };
        if !ids.iter().all(awaits) {
            ids.retain(|id| !awaits(id));
        }
        ids.retain(|id| self.standing(id) != Standing::Pass);
        ids.extend(Some(task.slug.clone()).filter(|slug| self.standing(slug) == Standing::Fail));
        ids
    }

    pub(super) fn set_verified(&mut self, slug: &str, verified: Verified) {
        if let Some(run) = self.task_mut(slug).and_then(|task| task.run.as_mut()) {
            Arc::make_mut(run).verified = verified;
        }
    }

    /// The task whose Verify runs with the checks though it has no new build.
    pub(super) fn to_verify_again(&self) -> Option<&Task> {
        self.passed().or_else(|| self.failed_task())
    }
}

impl Step<'_> {
    pub(super) fn take_chosen(&mut self, slug: &str, commands: &[String]) {
        let state = &mut *self.state;
        let offered = (commands.iter().take(VERIFY_COMMANDS)).map(|it| Check::typed(slug, it));
        let usable: Vec<_> = offered
            .filter(|check| check.probe().is_some_and(|probe| probe.can_fail()))
            .collect();
        let mut probes = usable.iter().filter_map(Check::probe);
        if let Some(danger) = probes.find_map(|it| state.pin.scope.safety.command(&it.command)) {
            let account = format!("The builder's verify command needs `{}`.", danger.action);
            state.forget_build();
            state.walls.queue(Cause::Danger(danger).because(&account));
        } else if !usable.is_empty() {
            state.take_in_hand(slug).chosen = usable;
        }
    }

    /// Nothing is sealed unverified: the builder is asked once more, and then a person.
    pub(super) fn lacks_verify(&mut self) -> Option<Move> {
        let state = &mut *self.state;
        state.built().filter(|task| !state.has_verify(task))?;
        let in_hand = state.in_hand.as_mut().filter(|it| it.chosen.is_empty())?;
        in_hand.built.as_ref().filter(|it| !it.is_unfinished)?;
        let slug = in_hand.slug.clone();
        if in_hand.built.take_if(|built| built.asked_again).is_none() {
            return Some(Move::Turn(Work::AskVerify(slug)));
        }
        if state.pin.on_block == OnBlock::Halt {
            return Some(Move::Wall(Cause::NoVerify(slug).into()));
        }
        self.park_for_person(Question {
            task: slug,
            reason: "It is built, but the agent named no command that shows it done.".to_owned(),
            proposal: None,
            advice: None,
        });
        None
    }

    /// Holds the task that was just built, or a failed one that may have been mended, to its Verify.
    pub(super) fn verify(&mut self, built: Option<&str>, ran_own: bool) {
        let state = &*self.state;
        let Some(task) = built
            .and_then(|slug| state.task(slug))
            .or_else(|| state.to_verify_again())
        else {
            return;
        };
        let (slug, failed) = (task.slug.clone(), state.failed_verify(task));
        let mut proof = state.targets(task);
        proof.extend(Some(slug.clone()).filter(|_| ran_own));
        let list = |ids: &[String]| {
            let named = |id: &String| match *id == slug {
                true => self.evidence(id),
                false => format!("{id}: {}", self.evidence(id)),
            };
            text::line(&ids.iter().map(named).join("; "), 300)
        };
        if failed.is_empty() && !proof.is_empty() {
            let chosen = state.in_hand.iter().flat_map(|it| &it.chosen);
            let chosen = chosen.filter(|_| !state.has_verify(task));
            let chosen = chosen
                .filter_map(|check| Some(format!("`{}`", check.probe()?.command)))
                .join(", ");
            let evidence = match chosen.is_empty() {
                true => list(&proof),
                false => text::line(&format!("agent-chosen {chosen}: {}", list(&proof)), 400),
            };
            self.state.set_verified(&slug, Verified::Pending);
            self.state.take_in_hand(&slug).passed = Some(evidence);
            self.seal_unless_doubted();
        } else if built.is_some() || state.passed().is_some() {
            let (evidence, origin) = (list(&failed), task.origin());
            self.log(Fact::Unverified {
                task: slug.clone(),
                evidence: evidence.clone(),
            });
            self.state.take_in_hand(&slug).passed = None;
            match origin {
                Origin::Polish => self.fix_stayed_red(&slug),
                Origin::Experiment => {
                    self.take_experiment_back(&format!("a check fails ({evidence})"))
                }
                _ => self.state.set_verified(&slug, Verified::Failed(evidence)),
            }
        }
    }
}

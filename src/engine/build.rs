//! A task's life: it is added, promoted, built, and then sealed, left failed or dropped.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::cause::{Cause, Question};
use super::state::{Attempt, Built, Changes, InHand, Repair, Work};
use super::{Fact, Move, State, Step, Turn};
use crate::base::text;
use crate::check::Check;
use crate::contract::{CapPer, OnBlock, Standing};
use crate::snapshot::{self, ChangeKind};
use crate::task::{self, Draft, Origin, Place, Plan, Run, Task, Verified, Verify};
use crate::turn::{Outcome, reply};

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

    pub fn failed_task(&self) -> Option<&Task> {
        self.active().filter(|task| task.has_failed())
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

    /// What a build of this task is as a fix-forward, if it is one.
    pub fn attempt(&self, task: &Task) -> Option<Attempt> {
        if let Some(repair) = self.repair_of(task) {
            return Some(repair.attempt.clone());
        }
        let targets = match task.origin() {
            Origin::Replan => self.targets(task),
            Origin::Review => Vec::new(),
            Origin::Person | Origin::Polish | Origin::Experiment => return None,
        };
        Some(Attempt {
            label: task.slug.clone(),
            targets,
        })
    }

    pub(super) fn set_verified(&mut self, slug: &str, verified: Verified) {
        if let Some(run) = self.task_mut(slug).and_then(|task| task.run.as_mut()) {
            Arc::make_mut(run).verified = verified;
        }
    }

    fn in_hand_as(&self, task: &Task) -> Option<&InHand> {
        self.in_hand.as_ref().filter(|it| it.slug == task.slug)
    }

    pub(super) fn repair_of(&self, task: &Task) -> Option<&Repair> {
        self.in_hand_as(task)?.repair.as_ref()
    }

    /// The task whose finished build is not yet judged.
    pub(super) fn built(&self) -> Option<&Task> {
        self.task(&self.in_hand.as_ref().filter(|it| it.built.is_some())?.slug)
    }

    /// The task that has passed its Verify, and is not sealed yet.
    pub(super) fn passed(&self) -> Option<&Task> {
        self.task(&self.in_hand.as_ref().filter(|it| it.passed.is_some())?.slug)
    }

    /// The task whose Verify runs with the checks though it has no new build.
    pub(super) fn to_verify_again(&self) -> Option<&Task> {
        self.passed().or_else(|| self.failed_task())
    }

    pub(super) fn forget_build(&mut self) -> Option<Built> {
        self.in_hand.as_mut()?.built.take()
    }

    /// Any other task in hand is left unfinished, and keeps its changes for when it is taken again.
    pub(super) fn take_in_hand(&mut self, slug: &str) -> &mut InHand {
        if let Some(other) = self.in_hand.take_if(|it| it.slug != slug) {
            self.unfinished.insert(other.slug, other.changes);
        }
        self.in_hand.get_or_insert_with(|| InHand {
            slug: slug.to_owned(),
            changes: self.unfinished.remove(slug).unwrap_or_default(),
            ..InHand::default()
        })
    }

    pub(super) fn drop_task(&mut self, slug: &str) -> Changes {
        if let Some(task) = self.task_mut(slug) {
            task.place = Place::Dropped;
        }
        self.leave_task(slug)
    }

    /// Under `cap-per: task`, gives the next task the whole cap.
    pub(super) fn renew_rounds(&mut self) {
        if self.pin.cap_per == CapPer::Task {
            self.progress.round = 0;
            self.regressions.clear();
            for entry in &mut self.progress.ledger {
                (entry.stalls, entry.regressed) = (0, 0);
            }
        }
    }

    /// Forgets what only matters while this task is active, and returns its changes.
    pub(super) fn leave_task(&mut self, slug: &str) -> Changes {
        self.progress.ledger.retain(|entry| entry.id != slug);
        (self.tracks).retain(|id, _| id.split('#').next() != Some(slug));
        let in_hand = self.in_hand.take_if(|it| it.slug == slug);
        let changes = in_hand.map(|it| it.changes);
        changes.or(self.unfinished.remove(slug)).unwrap_or_default()
    }
}

impl Step<'_> {
    /// Makes a member of the draft, and returns its slug.
    pub(super) fn add_task(&mut self, draft: &Draft, origin: Origin) -> String {
        let state = &mut *self.state;
        let (set, listed) = (
            &state.tasks,
            state.pin.members().iter().chain(state.file.terms.members()),
        );
        let taken: BTreeSet<&str> = listed
            .chain(&set.taken)
            .chain(&set.other_plans)
            .map(String::as_str)
            .collect();
        // forge runs members in slug order, so a list's items are numbered to keep theirs.
        let number = draft
            .list_item
            .as_ref()
            .map(|_| format!("{:03} ", set.last_number + 1));
        let title = number.unwrap_or_default() + &draft.title;
        let slug = task::slug(&title, |slug| {
            taken.contains(slug) || state.pin.check(slug).is_some()
        });
        state.tasks.last_number += 1;
        let plan = Plan::compose(
            draft,
            &slug,
            state.tasks.last_number,
            origin,
            state.drive.rules.forge.tdd,
        );
        let task = Task {
            slug: slug.clone(),
            place: Place::Backlog,
            plan: Some(Arc::new(plan)),
            run: None,
        };
        state.tasks.members.push(task);
        state.amend(|terms| terms.tasks.get_or_insert_default().push(slug.clone()));
        slug
    }

    pub(super) fn promote(&mut self, slug: &str) {
        let per_task = self.state.pin.cap_per == CapPer::Task;
        if let Some(task) = self.state.task_mut(slug)
            && std::mem::replace(&mut task.place, Place::Active) != Place::Active
            && per_task
            && task.origin() == Origin::Person
        {
            self.state.start_scores_afresh();
        }
        self.state.take_in_hand(slug);
    }

    pub(super) fn take_build(&mut self, turn: &Turn, slug: &str, outcome: &Outcome) {
        let reply: reply::Build = outcome.read().unwrap_or_default();
        let (date, state) = (self.today(), &mut *self.state);
        state.notes.drain(..turn.notes.min(state.notes.len()));
        if let Some(blocked) = reply.blocked {
            state.forget_build();
            return self.blocked(slug, &blocked);
        }

        let asked_again = matches!(turn.work, Work::AskVerify(_));
        let is_unfinished = reply.unfinished.is_some()
            && !asked_again
            && !state.is_experimenting()
            && state
                .turns
                .get(&turn.number)
                .is_some_and(|it| it.files_changed > 0)
            && !(state.pin.progress_rounds.is_some() && state.was_judged(turn.number));
        let Some(task) = state.task_mut(slug) else {
            return;
        };
        if !asked_again {
            let said = Some(&reply.summary).filter(|summary| !summary.is_empty());
            task.run = Some(Arc::new(Run {
                date,
                summary: text::ends(&text::plain(said.unwrap_or(&outcome.last_words)), 2000),
                verified: Verified::Pending,
            }));
        }
        state.take_in_hand(slug).built = Some(Built {
            turn: turn.number,
            asked_again,
            is_unfinished,
        });
        state.reviews.reviewed = false;
        if state.task(slug).is_some_and(|task| !state.has_verify(task)) {
            self.take_chosen(slug, &reply.verify);
        }
    }

    fn take_chosen(&mut self, slug: &str, commands: &[String]) {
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

    pub(super) fn seal(&mut self, slug: &str, evidence: String) {
        let id = self.now.strftime("%y%m%d-%H%M%S").to_string();
        self.log(Fact::Sealed {
            task: slug.to_owned(),
            evidence: evidence.clone(),
        });
        let state = &mut *self.state;
        state.set_verified(slug, Verified::Yes(evidence));
        let Some(task) = state.task_mut(slug) else {
            return;
        };
        task.place = Place::Sealed { id };
        let task = task.clone();
        let changes = state.leave_task(slug);
        if task.origin() == Origin::Person {
            state.renew_rounds();
        }
        if task.origin() == Origin::Experiment {
            self.keep_experiment(slug);
        }
        if task.is_tests_first() {
            self.protect_new_tests(&task, &changes);
        }
        self.settle_finding(slug, !changes.paths.is_empty());
        self.owe_commit(&task, changes);
    }

    fn protect_new_tests(&mut self, task: &Task, changes: &Changes) {
        let own = self.state.own_checks(task);
        let named = |path: &str| {
            own.iter().filter_map(Check::probe).any(|probe| {
                probe
                    .command
                    .split_whitespace()
                    .any(|word| word.trim_start_matches("./") == path)
            })
        };
        for (path, kind) in &changes.paths {
            if *kind == ChangeKind::Added && (snapshot::is_test(path) || named(path)) {
                self.state.guard.adopt_test(path);
            }
        }
    }

    /// Returns its changes, which stay in the project.
    pub(super) fn drop_task(&mut self, slug: &str, why: &str) -> Changes {
        self.log(Fact::Dropped {
            task: slug.to_owned(),
            why: why.to_owned(),
        });
        self.state.drop_task(slug)
    }
}

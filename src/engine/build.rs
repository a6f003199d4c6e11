//! A task's life: it is added, promoted, built, and then sealed, left failed or dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::decide::{Move, origin};
use super::obstacle::Obstacle;
use super::{Fact, Job, State, Step, Turn, Work};
use crate::base::text;
use crate::check::{Check, Expect};
use crate::contract::{CapPer, Standing, WallKind};
use crate::snapshot::{self, ChangeKind, Tree};
use crate::task::{self, Draft, Origin, Place, Plan, Run, Task, Verified, Verify};
use crate::turn::{Outcome, reply};

const VERIFY_COMMANDS: usize = 10;

/// A finished build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub slug: String,
    pub turn: u32,
    /// The builder has been asked a second time how to verify it.
    asked_again: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub slug: String,
    pub attempt: Attempt,
    pub title: String,
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub label: String,
    pub targets: Vec<String>,
}

/// What turns have done since the last task was sealed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Worksite {
    pub(super) before: Option<Tree>,
    pub(super) changes: BTreeMap<String, ChangeKind>,
    /// The commands that the builder chose, for a task with no Verify of its own.
    pub chosen: Vec<Check>,
    /// All of it is to be taken back.
    pub(super) condemned: bool,
}

impl Worksite {
    pub(super) fn undoing(&self) -> Option<Job> {
        let tree = self.before.clone().filter(|_| self.condemned)?;
        Some(Job::Restore {
            tree,
            paths: self.changes.keys().cloned().collect(),
            protected: Vec::new(),
        })
    }
}

fn verify(task: &Task) -> &[Verify] {
    task.plan.as_ref().map_or(&[], |plan| plan.verify())
}

/// Whether its Verify wants a test to fail.
pub(super) fn is_tests_first(task: &Task) -> bool {
    verify(task).iter().any(|verify| match verify {
        Verify::Own(check) => check
            .probe()
            .is_some_and(|probe| probe.expect.contains(&Expect::Fails)),
        Verify::Named(_) => false,
    })
}

impl State {
    /// The checks of the contract that the task's Verify names and loopui can run.
    pub fn targets(&self, task: &Task) -> Vec<String> {
        let named = verify(task).iter().filter_map(|verify| match verify {
            Verify::Named(id) => self.pin.check(id).filter(|check| check.probe().is_some()),
            Verify::Own(_) => None,
        });
        named.map(|check| check.id.clone()).collect()
    }

    /// The task's own commands, or else the builder's. They share one ledger entry, the slug's.
    pub fn own_checks(&self, task: &Task) -> Vec<Check> {
        let own = verify(task).iter().filter_map(|verify| match verify {
            Verify::Own(check) => Some(check).filter(|check| check.probe().is_some()),
            Verify::Named(_) => None,
        });
        let mut own: Vec<_> = own.cloned().collect();
        if own.is_empty() && self.targets(task).is_empty() && task.place == Place::Active {
            own.clone_from(&self.worksite.chosen);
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
        !self.targets(task).is_empty() || verify(task).iter().any(own)
    }

    pub fn failed_task(&self) -> Option<&Task> {
        let failed = |run: &Run| matches!(run.verified, Verified::Failed(_));
        self.active()
            .filter(|task| task.run.as_deref().is_some_and(failed))
    }

    /// The ledger entries that keep this task from being sealed.
    pub fn failed_verify(&self, task: &Task) -> Vec<String> {
        let mut ids = self.targets(task);
        ids.retain(|id| self.standing(id) != Standing::Pass);
        ids.extend(Some(task.slug.clone()).filter(|slug| self.standing(slug) == Standing::Fail));
        ids
    }

    /// What a build of this task is as a fix-forward, if it is one.
    pub fn attempt(&self, task: &Task) -> Option<Attempt> {
        if let Some(repair) = self
            .repair
            .as_ref()
            .filter(|repair| repair.slug == task.slug)
        {
            return Some(repair.attempt.clone());
        }
        let targets = match origin(task) {
            Origin::Replan => self.targets(task),
            Origin::Review => Vec::new(),
            Origin::Person | Origin::Polish => return None,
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

    /// Forgets what only matters while this task is active.
    pub(super) fn leave_task(&mut self, slug: &str) {
        self.repair.take_if(|repair| repair.slug == slug);
        self.built.take_if(|built| built.slug == slug);
        self.progress.ledger.retain(|entry| entry.id != slug);
        self.tracks
            .retain(|id, _| id.split('#').next() != Some(slug));
    }
}

impl Step<'_> {
    /// Makes a member of the draft, and returns its slug.
    pub(super) fn add_task(&mut self, draft: &Draft, origin: Origin) -> String {
        let state = &mut *self.state;
        let (shelf, listed) = (
            &state.shelf,
            state.pin.members().iter().chain(state.file.terms.members()),
        );
        let taken: BTreeSet<&str> = listed
            .chain(&shelf.taken)
            .chain(&shelf.strangers)
            .map(String::as_str)
            .collect();
        // Members run in slug order, and a list's items are numbered to keep theirs.
        let number = draft
            .list_item
            .as_ref()
            .map(|_| format!("{:03} ", shelf.last_number + 1));
        let title = number.unwrap_or_default() + &draft.title;
        let slug = task::slug(&title, |slug| {
            taken.contains(slug) || state.pin.check(slug).is_some()
        });
        state.shelf.last_number += 1;
        let plan = Plan::compose(
            draft,
            &slug,
            state.shelf.last_number,
            origin,
            state.drive.rules.forge.tdd,
        );
        let task = Task {
            slug: slug.clone(),
            place: Place::Backlog,
            plan: Some(Arc::new(plan)),
            run: None,
        };
        state.shelf.members.push(task);
        state.amend(|terms| terms.tasks.get_or_insert_default().push(slug.clone()));
        slug
    }

    pub(super) fn promote(&mut self, slug: &str) {
        if let Some(task) = self
            .state
            .task_mut(slug)
            .filter(|task| task.place != Place::Active)
        {
            task.place = Place::Active;
            self.state.worksite.chosen.clear();
        }
        self.state.worksite.before = self
            .state
            .worksite
            .before
            .take()
            .or_else(|| self.state.tree.clone());
    }

    pub(super) fn take_build(
        &mut self,
        turn: &Turn,
        slug: &str,
        outcome: &Outcome,
    ) -> Option<Obstacle> {
        let reply: reply::Build = outcome.read().unwrap_or_default();
        let given = self.state.patience.notes_given.min(self.state.notes.len());
        self.state.notes.drain(..given);
        if let Some(blocked) = reply
            .blocked
            .filter(|blocked| !blocked.reason.trim().is_empty() || !blocked.kind.is_empty())
        {
            self.state.built = None;
            return self.blocked(slug, &blocked);
        }

        let asked_again = matches!(turn.work, Work::AskVerify(_));
        let (date, state) = (self.today(), &mut *self.state);
        let summary = if reply.summary.is_empty() {
            &outcome.last_words
        } else {
            &reply.summary
        };
        let task = state.task_mut(slug)?;
        if !asked_again {
            let summary = text::ends(&text::plain(summary), 2000);
            task.run = Some(Arc::new(Run {
                date,
                summary,
                verified: Verified::Pending,
            }));
        }
        state.built = Some(Built {
            slug: slug.to_owned(),
            turn: turn.number,
            asked_again,
        });
        state.reviews.outdate();
        if state.has_verify(state.task(slug)?) {
            return None;
        }

        let offered = reply
            .verify
            .iter()
            .take(VERIFY_COMMANDS)
            .map(|command| Check::typed(slug, command));
        let usable: Vec<_> = offered
            .filter(|check| check.probe().is_some_and(|probe| probe.can_fail()))
            .collect();
        let mut commands = usable.iter().filter_map(Check::probe);
        if let Some(danger) =
            commands.find_map(|probe| state.pin.scope.safety.command(&probe.command))
        {
            state.built = None;
            return Some(Obstacle::safety(danger, "The builder's verify command"));
        }
        if !usable.is_empty() {
            state.worksite.chosen = usable;
        }
        None
    }

    /// Nothing is sealed unverified: the builder is asked once more, and then a person.
    pub(super) fn lacks_verify(&mut self) -> Option<Move> {
        let state = &mut *self.state;
        let task = state.task(&state.built.as_ref()?.slug)?;
        if state.has_verify(task) || !state.worksite.chosen.is_empty() {
            return None;
        }
        let slug = task.slug.clone();
        if state.built.take_if(|built| built.asked_again).is_none() {
            return Some(Move::Turn(Work::AskVerify(slug)));
        }
        let account = "The task has no Verify, and the builder gave no command that can fail. Add a `## Verify` section to plan.md.";
        Some(Move::Wall(
            Obstacle::new(WallKind::Unverifiable, &slug).because(account),
        ))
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
        let worksite = std::mem::take(&mut state.worksite);
        state.leave_task(slug);
        if state.pin.cap_per == CapPer::Task && origin(&task) == Origin::Person {
            state.progress.round = 0;
            state.regressions.clear();
            state
                .progress
                .ledger
                .iter_mut()
                .for_each(|entry| (entry.stalls, entry.regressed) = (0, 0));
        }
        if is_tests_first(&task) {
            self.protect_new_tests(&task, &worksite);
        }
        self.settle_finding(slug, !worksite.changes.is_empty());
        self.owe_commit(&task, worksite);
    }

    fn protect_new_tests(&mut self, task: &Task, worksite: &Worksite) {
        let own = self.state.own_checks(task);
        let named = |path: &str| {
            own.iter().filter_map(Check::probe).any(|probe| {
                probe
                    .command
                    .split_whitespace()
                    .any(|word| word.trim_start_matches("./") == path)
            })
        };
        for (path, kind) in &worksite.changes {
            if *kind == ChangeKind::Added && (snapshot::is_test(path) || named(path)) {
                self.state.guard.adopt_test(path);
            }
        }
    }

    pub(super) fn drop_task(&mut self, slug: &str, why: &str) {
        if let Some(task) = self.state.task_mut(slug) {
            task.place = Place::Dropped;
            self.state.leave_task(slug);
            self.log(Fact::Dropped {
                task: slug.to_owned(),
                why: why.to_owned(),
            });
        }
    }
}

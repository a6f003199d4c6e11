//! A task's life: it is added, promoted, built, and then sealed, left failed or dropped.

use std::sync::Arc;

use super::state::{Attempt, Built, Changes, FindingState, InHand, Repair, Work};
use super::{Fact, State, Step, Turn};
use crate::base::text;
use crate::check::Check;
use crate::contract::CapPer;
use crate::snapshot::{self, ChangeKind};
use crate::task::{self, Draft, Origin, Place, Plan, Run, Task, Verified};
use crate::turn::{Outcome, reply};

impl State {
    pub fn failed_task(&self) -> Option<&Task> {
        self.active().filter(|task| task.has_failed())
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

    pub(super) fn in_hand_as(&self, task: &Task) -> Option<&InHand> {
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

    /// Makes it a task that is not begun. Its changes stay in the project, and stay its own.
    pub(super) fn return_to_backlog(&mut self, slug: &str) {
        if let Some(task) = self.task_mut(slug) {
            (task.place, task.run) = (Place::Backlog, None);
        }
        let changes = self.leave_task(slug);
        if !changes.paths.is_empty() {
            self.unfinished.insert(slug.to_owned(), changes);
        }
    }

    pub(super) fn owe_take_back(&mut self, changes: Changes) {
        self.owed.take_back = Some(changes).filter(|it| !it.paths.is_empty());
    }

    /// A task that may break nothing, so that every check verifies it.
    pub(super) fn draft_under_all_checks(&self, title: String) -> Draft {
        let verify = self.pin.bound_checks().map(|it| it.id.clone()).collect();
        Draft {
            title,
            verify,
            ..Draft::default()
        }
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
        let set = &state.tasks;
        let taken = [
            state.pin.members(),
            state.file.terms.members(),
            &set.other_plans,
        ];
        // forge runs members in slug order, so a list's items are numbered to keep theirs.
        let number = draft
            .list_item
            .as_ref()
            .map(|_| format!("{:03} ", set.last_number + 1));
        let title = number.unwrap_or_default() + &draft.title;
        let slug = task::slug(&title, |slug| {
            taken
                .into_iter()
                .flatten()
                .chain(&set.taken)
                .any(|it| it == slug)
                || state.pin.check(slug).is_some()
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
        // A task that changed nothing has fixed nothing.
        match changes.paths.is_empty() {
            true => self.close_finding(slug, FindingState::Deferred),
            false => self.close_finding(slug, FindingState::Fixed),
        }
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

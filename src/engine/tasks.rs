//! What a person does to the tasks. It is known to be theirs, so it applies at once.

use std::sync::Arc;

use super::cause::{Cause, Wall};
use super::order::{Spot, TaskChange};
use super::{Effect, Phase, Step};
use crate::base::{Error, Result, limits, text};
use crate::check::Binding;
use crate::contract::{Terms, is_slug};
use crate::task::{self, Draft, Origin, Place, Plan, Run, Task, Verified, Verify};

impl Step<'_> {
    pub(super) fn change_task(&mut self, change: TaskChange) -> Result<()> {
        let slug = match change {
            TaskChange::Add(draft) => return self.add(&draft),
            TaskChange::Move(name, spot) => return self.move_task(&name, &spot),
            TaskChange::Edit(name, text) => return self.edit_plan(&name, text),
            TaskChange::Skip(name) => {
                let slug = self.open_task(&name)?;
                self.skip(&slug, "the person skipped it");
                slug
            }
            TaskChange::Retry(name) => self.retry(&name)?,
        };
        let state = &*self.state;
        let is_moot = |wall: &Wall| match &wall.cause {
            Cause::Parked(_) | Cause::ForPerson(_) => state.ladder.parked.is_empty(),
            cause => cause.is_about(&slug),
        };
        if state.walls.standing.as_ref().is_some_and(is_moot) {
            self.clear_wall();
        }
        Ok(())
    }

    /// The slug of the open task that the person means.
    fn open_task(&self, name: &str) -> Result<String> {
        let task = task::find(&self.state.tasks.members, name)?;
        let slug = task.slug.clone();
        let refuse =
            |state: &str, hint: String| Err(Error::usage(format!("{slug} {state}")).hint(hint));
        let again = format!("`loopui task retry {slug}` has it built again");
        match task.place {
            Place::Backlog | Place::Active => Ok(slug),
            Place::Sealed { .. } => refuse("is done", again),
            Place::Dropped => refuse("is dropped", again),
            Place::Missing => refuse(
                "has no plan file",
                "write one, or take its line out of `## Tasks`".into(),
            ),
        }
    }

    fn add(&mut self, draft: &Draft) -> Result<()> {
        if text::line(&draft.title, 1).is_empty() {
            return Err(
                Error::usage("the task is empty").hint("say in a sentence what is to be done")
            );
        }
        if draft.goal.len() > limits::NOTE_BYTES {
            let over = limits::over(limits::NOTE_BYTES);
            return Err(Error::usage(format!("the task is {over}"))
                .hint("put the long part in a file of the project, and name that"));
        }
        if self.state.tasks.members.len() >= limits::TASKS {
            let message = format!("a loop has at most {} tasks", limits::TASKS);
            return Err(Error::usage(message).hint("begin another loop for the rest"));
        }
        self.state.keep_present_order();
        let slug = self.add_approved(draft);
        self.refuse_bad_verify(&slug)?;
        self.person(format!("added the task {slug}"));
        Ok(())
    }

    /// A list's turn budget is so much for each task, and grows with them.
    pub(super) fn add_approved(&mut self, draft: &Draft) -> String {
        if self.state.pin.task_list.is_some() {
            self.state.amend(|terms| {
                let turns = &mut terms.budget.turns;
                *turns = turns.map(|turns| turns.saturating_add(Terms::TURNS_PER_ITEM));
            });
        }
        self.add_task(draft, Origin::Person)
    }

    /// Such a Verify would stop the whole drive at its next step.
    fn refuse_bad_verify(&self, slug: &str) -> Result<()> {
        let mut verify = self.state.task(slug).into_iter().flat_map(Task::verify);
        let fault = verify.find_map(|verify| match verify {
            Verify::Named(id) if self.state.pin.check(id).is_none() => {
                Some(format!("the contract has no check {id}"))
            }
            Verify::Own(check) => match &check.binding {
                Binding::Unbound(why) => Some(format!("the Verify cannot run: {why}")),
                Binding::Bound(_) | Binding::External => None,
            },
            Verify::Named(_) => None,
        });
        let hint = "a Verify is a command, or the id of one of the contract's checks";
        fault.map_or(Ok(()), |fault| Err(Error::usage(fault).hint(hint)))
    }

    /// What its builds changed stays in the project.
    pub(super) fn skip(&mut self, slug: &str, why: &str) {
        self.withdraw_task(slug);
        self.drop_task(slug, why);
    }

    pub(super) fn sign_off_task(&mut self, name: &str) -> Result<()> {
        let slug = self.open_task(name)?;
        self.person(format!("signed {slug} off"));
        self.take_as_done(&slug, "signed off by a person");
        Ok(())
    }

    /// Seals it on the person's word, with no build and no Verify.
    pub(super) fn take_as_done(&mut self, slug: &str, evidence: &str) {
        self.withdraw_task(slug);
        let run = Run {
            date: self.today(),
            summary: String::new(),
            verified: Verified::Pending,
        };
        if let Some(task) = self.state.task_mut(slug) {
            task.run.get_or_insert_with(|| Arc::new(run));
        }
        self.seal(slug, evidence.to_owned());
    }

    fn retry(&mut self, name: &str) -> Result<String> {
        let task = task::find(&self.state.tasks.members, name)?;
        let slug = task.slug.clone();
        if task.plan.is_none() {
            return self.open_task(&slug);
        }
        if self.state.doubts.has_set_aside(&slug) {
            let hint = "`loopui resume --discard` takes its work back, and has it built again";
            return Err(Error::usage(format!("{slug} is set aside over a doubt")).hint(hint));
        }
        if task.place == Place::Backlog && !self.state.ladder.is_parked(&slug) {
            let hint = format!("`loopui task move {slug} first` makes it the next");
            return Err(Error::usage(format!("{slug} is still to do")).hint(hint));
        }
        self.reopen(&slug);
        self.person(format!("put {slug} back, to be built again"));
        Ok(slug)
    }

    /// Puts it back among the tasks to do, as one that has not been tried.
    pub(super) fn reopen(&mut self, slug: &str) {
        self.withdraw_task(slug);
        self.state.return_to_backlog(slug);
    }

    /// Ends the task's turn, and forgets its questions and the rounds that it has spent.
    fn withdraw_task(&mut self, slug: &str) {
        let state = &mut *self.state;
        if matches!(&state.phase, Phase::Turn(turn) if state.subject(&turn.work) == Some(slug)) {
            state.drive.turn_withdrawn = true;
            self.effects.push(Effect::Cancel);
        }
        if state.active().is_some_and(|task| task.slug == slug) {
            state.renew_rounds();
        }
        // Its doubts may have lapsed with it, and only a search can tell.
        state.doubts.searched &= state.open_doubts_of(slug).is_empty();
        state.ladder.forget(slug);
        state.walls.withdraw(|cause| cause.is_about(slug));
    }

    fn move_task(&mut self, name: &str, spot: &Spot) -> Result<()> {
        let slug = self.open_task(name)?;
        let queued = |step: &Self| {
            let tasks = step.state.queue().tasks.into_iter();
            Vec::from_iter(
                tasks
                    .filter(|it| it.place == Place::Backlog)
                    .map(|it| it.slug.clone()),
            )
        };
        let mut slugs = queued(self);
        let Some(from) = slugs.iter().position(|it| *it == slug) else {
            let hint = format!("`loopui task retry {slug}` puts it back among those to do");
            return Err(Error::usage(format!("{slug} is active, so it comes first")).hint(hint));
        };
        slugs.remove(from);
        let place = |other: &str, offset: usize| -> Result<usize> {
            let other = self.open_task(other)?;
            let found = slugs
                .iter()
                .position(|it| *it == other)
                .map(|at| at + offset);
            Ok(found.unwrap_or(if other == slug { from } else { 0 }))
        };
        let to = match spot {
            Spot::At(at) => *at,
            Spot::By(places) => from.saturating_add_signed(*places),
            Spot::Before(other) => place(other, 0)?,
            Spot::After(other) => place(other, 1)?,
        };
        let to = to.min(slugs.len());
        slugs.insert(to, slug.clone());
        self.state.reorder(&slugs);
        if queued(self) != slugs {
            return Err(self.cannot_move(&slugs));
        }
        self.person(format!("moved {slug} to place {} of those to do", to + 1));
        Ok(())
    }

    /// Why the tasks cannot run in this order.
    fn cannot_move(&self, slugs: &[String]) -> Error {
        let needs_later = slugs.iter().enumerate().find_map(|(at, slug)| {
            let is_later = |need: &&str| slugs[at..].iter().any(|it| it == need);
            Some((slug, self.state.task(slug)?.needs().find(is_later)?))
        });
        match needs_later {
            Some((slug, need)) => {
                Error::usage(format!("{slug} needs {need}, so it comes after that"))
                    .hint("move both, or take the `needs` line out of its plan")
            }
            None => Error::usage("a parked task, and those that need it, come after all others")
                .hint("answer its question, or retry it, and then move it"),
        }
    }

    fn edit_plan(&mut self, name: &str, text: String) -> Result<()> {
        let slug = self.open_task(name)?;
        if let Some(task) = self.state.task_mut(&slug) {
            task.plan = Some(Arc::new(Plan::from(text).named(&slug)));
        }
        self.refuse_bad_verify(&slug)?;
        self.state.drive.checked &= self.state.active().is_none_or(|it| it.slug != slug);
        self.person(format!("edited the plan of {slug}"));
        Ok(())
    }

    /// A line under `## Tasks` that says what to do, in place of a slug, becomes a task.
    pub(super) fn plan_written_tasks(&mut self) {
        let members = self.state.pin.members().iter();
        for line in Vec::from_iter(members.filter(|it| !is_slug(it)).cloned()) {
            let set = &mut self.state.tasks;
            set.members.retain(|task| task.slug != line);
            // It is only a slug with a remark.
            let first = line.split(' ').next().unwrap_or_default();
            let mut plans = set.taken.iter();
            let slug = match plans.find(|slug| *slug == first).cloned() {
                Some(slug) => slug,
                None => {
                    self.state.follow_listed_order();
                    let slug = self.add_approved(&Draft::from_line(&line));
                    self.person(format!("added the task {slug}"));
                    slug
                }
            };
            self.state.amend(|terms| {
                let members = terms.tasks.get_or_insert_default();
                members.retain(|it| *it != slug);
                let place = members.iter_mut().find(|it| **it == line);
                place.into_iter().for_each(|it| it.clone_from(&slug));
            });
        }
        self.state.sort_members();
    }
}

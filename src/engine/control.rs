//! What a person can order: starting, stopping, amending, and settling what is held.

use super::cause::Cause;
use super::job::Action;
use super::order::{Amendment, Author, Note, Order, Resume, Settle, Start, Stop};
use super::queue::is_reordered;
use super::state::{Drive, Held};
use super::{Effect, Fact, Phase, Step};
use crate::base::{Error, Result, limits, text};
use crate::check::Binding;
use crate::contract::{Terms, is_check_id};
use crate::settings::Sources;
use crate::task::Place;

impl Step<'_> {
    pub(super) fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Start(start) => self.start(*start)?,
            Order::Pause if matches!(self.state.phase, Phase::Waiting { .. }) => {
                self.cut_short(Stop::Paused)
            }
            Order::Pause => {
                self.state.drive.pausing = self.state.is_driving() && !self.state.drive.pausing
            }
            Order::Halt(reason) => self.halt(Cause::Halted(reason).into(), &self.now.to_string()),
            Order::Interrupt => self.cut_short(Stop::Interrupted),
            Order::RetryNow => self.retry_now(),
            Order::Note(note) => self.take_note(&note)?,
            Order::Amend(amendment) => self.take_amendment(amendment)?,
            Order::Builder(name) => {
                self.person(format!("picked the agent {name}"));
                self.state.builder = Some(name);
                self.state.flags = self.state.flags.with_agent_of(&Default::default());
            }
            Order::Settle(settle) => self.settle(settle),
        }
        Ok(())
    }

    pub(super) fn person(&mut self, text: String) {
        self.log(Fact::Person { text });
    }

    fn start(&mut self, start: Start) -> Result<()> {
        let Start {
            rules,
            sources,
            resume,
        } = start;
        let drives = rules.reach.takes_turns();
        if self.state.is_driving() {
            return Err(Error::usage("the loop is already being driven")
                .hint("`loopui` attaches to it, and `loopui halt` stops it"));
        }
        if let Some(slug) = self.state.tasks.other_active.as_ref().filter(|_| drives) {
            return Err(Error::usage(format!(
                "plan.md holds `{slug}`, which is no task of this loop"
            ))
            .hint(
                "finish it, move it to the backlog, or add its slug under `## Tasks` in loop.md",
            ));
        }
        if let Some(resume) = resume {
            self.resume(resume)?;
        }
        if let Some(wall) = self.state.progress.wall.clone().filter(|_| drives) {
            self.log(Fact::Wall {
                wall: wall.to_string(),
            });
            self.state.file.fall_behind();
            self.effects.push(Effect::Stop(Stop::Wall(wall)));
            return Ok(());
        }
        if drives {
            let (goal, round, cap) = (
                self.state.pin.goal.clone(),
                self.state.progress.round,
                self.state.pin.cap,
            );
            self.log(Fact::Started { goal, round, cap });
            self.warn_of_absent_tasks();
            self.state.flags = rules.flags.clone();
            self.warn_of_list_fault();
            self.note_builder(rules.builder.clone());
            self.state.meter.start(self.now.timestamp());
        }
        let state = &mut *self.state;
        // The user's own settings may hold a token, and no turn can reach them through the project.
        state.sources = Sources {
            user: None,
            ..sources
        };
        state.walls.withdraw(Cause::is_transient);
        state.drive = Drive {
            rules,
            ..Drive::default()
        };
        let discard = state.guard.discarding.as_ref().map(Held::undoing);
        self.run(
            Phase::Starting,
            discard.map_or(Action::Nothing, Action::Restore),
        );
        Ok(())
    }

    /// Flags last for one drive, so a resume without them may hand the work to another agent.
    fn note_builder(&mut self, builder: Option<String>) {
        let Some(builder) = builder else { return };
        let before = self.state.builder.replace(builder.clone());
        if let Some(before) = before.filter(|before| *before != builder) {
            self.warn(format!(
                "the agent is now {builder}, and was {before}; to keep one, name it in .loopui.toml"
            ));
        }
    }

    fn warn_of_absent_tasks(&mut self) {
        let missing = self
            .state
            .tasks
            .members
            .iter()
            .filter(|task| task.place == Place::Missing);
        let missing: Vec<_> = missing.map(|task| task.slug.as_str()).collect();
        if !missing.is_empty() {
            let slugs = text::line(&missing.join(", "), 300);
            self.warn(format!("skipping tasks that have no plan file: {slugs}"));
        }
    }

    fn resume(&mut self, resume: Resume) -> Result<()> {
        let standing = self.state.walls.standing.as_ref().map(|wall| &wall.id);
        if let Some(id) = resume.wall.filter(|id| Some(id) != standing) {
            return Err(
                Error::usage(format!("the wall {} no longer stands", text::line(&id, 40)))
                    .hint("`loopui status` shows how the loop stands now"),
            );
        }
        if let Some(amendment) = resume.amendment {
            self.take_amendment(amendment)?;
        }
        for slug in &resume.except {
            self.discard_set_aside(slug)?;
        }
        match resume.settle {
            Some(settle) => self.settle(settle),
            None if self.state.holds_only_idle_work() => self.settle_files(Settle::Discard),
            None if self.state.holds_anything() => {
                return Err(Error::usage("changes are held, and wait for your word")
                    .hint("`loopui report` shows them; then add --accept or --discard to `loopui resume`"));
            }
            None => {}
        }
        for id in &resume.sign_off {
            self.sign_off(id)?;
        }
        if let Some(note) = resume.note {
            self.answer(None, &within_limit(&note)?);
        }
        if self.state.walls.standing.is_some() {
            self.person("resumed".to_owned());
            self.clear_wall();
        }
        Ok(())
    }

    pub(super) fn cut_short(&mut self, stop: Stop) {
        if self.state.is_driving() {
            let stopping = &mut self.state.drive.stopping;
            if !matches!(
                (&stopping, &stop),
                (Some(Stop::Wall(_)), Stop::Interrupted | Stop::Paused)
            ) {
                *stopping = Some(stop);
            }
            self.effects.push(Effect::Cancel);
        }
    }

    pub(super) fn recovered(&mut self) {
        // A goal whose contract was never archived is met again, by checks that run again.
        if self.state.is_driving() || self.state.is_unarchived() {
            self.warn("the last drive ended in a crash".to_owned());
            self.state.file.unexpose();
            self.state.meter.forget_clock();
            self.state.phase = Phase::Crashed;
        }
    }

    /// The next turn gets every note whole, so one that would not fit is refused.
    fn take_note(&mut self, note: &Note) -> Result<()> {
        let (author, text) = (note.author, within_limit(&note.text)?);
        let own = self.state.notes.iter().filter(|it| it.author == author);
        if own.map(|it| it.text.len()).sum::<usize>() + text.len() > limits::NOTES_BYTES {
            let over = limits::over(limits::NOTES_BYTES);
            return Err(
                Error::usage(format!("the notes that no turn has read would be {over}"))
                    .hint("put the rest in a file of the project, or wait for the next turn"),
            );
        }
        let line = text::line(&text, 200);
        match author {
            Author::Person => self.person(format!("noted: {line}")),
            Author::Agent | Author::Loopui => self.log(Fact::AgentNote { text: line }),
        }
        if author == Author::Person {
            self.state.keep_note(&text);
        }
        self.state.notes.push(Note { author, text });
        Ok(())
    }

    pub(super) fn tell_agent(&mut self, text: String) {
        let note = Note {
            author: Author::Loopui,
            text,
        };
        if !self.state.notes.contains(&note) {
            self.state.notes.push(note);
        }
    }

    fn take_amendment(&mut self, amendment: Amendment) -> Result<()> {
        let old = self.state.pin.clone();
        let mut amend = |said: String, change: &dyn Fn(&mut Terms)| {
            self.state.amend(change);
            self.person(said);
        };
        match amendment {
            Amendment::Cap(cap) => amend(format!("set the cap to {cap}"), &|terms| terms.cap = cap),
            Amendment::Budget(budget) => amend("changed the budget".to_owned(), &|terms| {
                terms.budget = budget
            }),
            Amendment::AddPaths(paths) => amend(
                format!("added {} to the scope", paths.join(", ")),
                &|terms| {
                    // An empty list allows every path already.
                    if !terms.scope.paths.is_empty() {
                        terms.scope.paths.extend(paths.iter().cloned());
                    }
                    terms
                        .scope
                        .protect
                        .retain(|pattern| !paths.contains(pattern));
                },
            ),
            Amendment::Check(check) => amend(format!("changed {}", check.id), &|terms| match terms
                .checks
                .iter_mut()
                .find(|old| old.id == check.id)
            {
                Some(old) => old.clone_from(&check),
                None => terms.checks.push(check.clone()),
            }),
            Amendment::Allow(action) => amend(format!("allowed `{action}`"), &|terms| {
                terms.scope.safety.allowed.push(action.clone());
            }),
            Amendment::Members(slugs) => amend("chose the loop's tasks".to_owned(), &|terms| {
                terms.tasks = Some(slugs.clone());
            }),
            Amendment::Decide { task, answer } => {
                self.answer(task.as_deref(), &within_limit(&answer)?)
            }
            Amendment::MixedFiles { commit } => self.settle_mixed_files(commit),
            Amendment::SignOff(id) => self.sign_off(&id)?,
            Amendment::Task(change) => self.change_task(change)?,
            Amendment::Contract { before, after } => self.take_persons_edit(&before, after)?,
        }
        self.repinned(&old);
        self.release_what_is_now_in_scope();
        Ok(())
    }

    /// Records an answer with its question, so that it is never asked again.
    fn answer(&mut self, task: Option<&str>, answer: &str) {
        let parked = &mut self.state.ladder.parked;
        let at = parked.iter().position(|it| Some(&*it.task) == task);
        let question = match (at, &mut self.state.walls.standing) {
            (Some(at), _) => Some(parked.remove(at).reason),
            (None, Some(wall)) => {
                wall.answer = Some(answer.to_owned());
                wall.cause.question().map(String::from)
            }
            (None, None) => None,
        };
        match question {
            Some(question) => {
                self.record_decision(&format!("{} → {answer}", text::line(&question, 300)))
            }
            None => self.record_decision(answer),
        }
    }

    fn sign_off(&mut self, id: &str) -> Result<()> {
        match self.state.pin.check(id) {
            Some(check) if check.binding == Binding::External => {
                self.state.sign_offs.for_next_drive.insert(check.id.clone());
                self.person(format!("signed {} off", check.id));
                Ok(())
            }
            Some(_) => Err(Error::usage(format!(
                "{id} is not judged by a person, so it cannot be signed off"
            ))
            .hint(
                "to judge it yourself, add an indented `evidence: external` under it in loop.md",
            )),
            None if is_check_id(id) && id.starts_with('C') && self.state.task(id).is_none() => {
                Err(Error::usage(format!("the contract has no check {id}"))
                    .hint("`loopui status` lists them"))
            }
            None => self.sign_off_task(id),
        }
    }

    fn settle(&mut self, settle: Settle) {
        if !self.state.holds_anything() {
            return;
        }
        let old = self.state.pin.clone();
        match settle {
            Settle::Accept => {
                self.person("accepted what was held".to_owned());
                self.state.pin = self.state.file.terms.clone();
                if is_reordered(old.members().iter(), self.state.pin.members().iter()) {
                    self.state.follow_listed_order();
                }
                self.repinned(&old);
            }
            Settle::Discard => {
                self.person("discarded what was held".to_owned());
                self.state.file.terms = old;
            }
        }
        self.settle_items(settle);
        self.settle_files(settle);
    }
}

fn within_limit(note: &str) -> Result<String> {
    let hint = "put the long part in a file of the project, and name that";
    match text::plain(note).trim() {
        "" => Err(Error::usage("the note is empty")),
        note if note.len() > limits::NOTE_BYTES => Err(Error::usage(format!(
            "a note is limited to {} KiB",
            limits::NOTE_BYTES / 1024
        ))
        .hint(hint)),
        note => Ok(note.to_owned()),
    }
}

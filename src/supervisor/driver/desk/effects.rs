//! What follows a record: jobs start, facts are logged, people are told, and drives end.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread;

use jiff::Timestamp;

use super::Desk;
use crate::base::{Cancel, Error, Result};
use crate::check::{self, Run};
use crate::engine::{Effect, Fact, Job, Logged, Stop};
use crate::status::Status;
use crate::supervisor::driver::jobs::Ticket;
use crate::supervisor::driver::kit::Kit;
use crate::supervisor::driver::{Message, Update};
use crate::{journal, notice};

impl Desk {
    /// Carries out the effects of a transition, if its record was written.
    pub(super) fn act(&mut self, written: Result<()>) {
        let scribe = match (written, &mut self.scribe) {
            (Ok(()), Some(scribe)) => scribe,
            (Ok(()), None) => return,
            (Err(error), _) => return self.fail(error),
        };
        let (mut facts, mut ticket, mut stop) = (Vec::new(), None, None);
        for effect in std::mem::take(&mut scribe.books.effects) {
            match (effect, &self.drive, &scribe.books.state) {
                (Effect::Log(fact), ..) => facts.push(fact),
                (Effect::Stop(why), ..) => stop = Some(why),
                (
                    Effect::Run {
                        job,
                        since,
                        protect,
                    },
                    Some(drive),
                    Some(state),
                ) => {
                    if let Job::Turn { turn, .. } = &job {
                        self.live.agent = drive
                            .workshop
                            .kit
                            .agent(turn)
                            .ok()
                            .map(|agent| agent.name().to_owned());
                        self.live.skips_permissions = drive.workshop.kit.settings.skip_permissions;
                        (self.update)(Update::Live(self.live.clone()));
                    }
                    ticket = Some((
                        drive.workshop.ticket(state, job, since, protect),
                        Cancel::default(),
                    ));
                }
                (Effect::Cancel, Some(drive), _) => {
                    ticket
                        .iter()
                        .map(|(_, cancel)| cancel)
                        .chain(&drive.job)
                        .for_each(Cancel::cancel);
                }
                (Effect::Run { .. } | Effect::Cancel | Effect::Refuse(_), ..) => {}
            }
        }
        let status = Arc::new(Status::of(&scribe.books));
        if let Some((ticket, cancel)) = ticket {
            self.launch(ticket, cancel);
        }
        self.log(facts);
        (self.update)(Update::Status(status));
        if let Some(stop) = stop {
            self.stopped(stop);
        }
    }

    fn launch(&mut self, ticket: Ticket, cancel: Cancel) {
        let Some(drive) = &mut self.drive else {
            return;
        };
        (drive.job, drive.began) = (Some(cancel.clone()), true);
        let (workshop, inbox) = (Arc::clone(&drive.workshop), self.inbox.clone());
        let finish =
            |inbox: &Sender<Message>, finish| drop(inbox.send(Message::Finished(Box::new(finish))));
        let spawned = thread::Builder::new()
            .name("job".to_owned())
            .spawn(move || {
                let progress = |progress| drop(inbox.send(Message::Progress(progress)));
                let work = AssertUnwindSafe(|| workshop.work(ticket, &cancel, &progress));
                let panicked = |_| {
                    Err(Error::failure("loopui hit a bug")
                        .hint("resume to try again, and please report it"))
                };
                finish(&inbox, panic::catch_unwind(work).unwrap_or_else(panicked));
            });
        if let Err(error) = spawned {
            finish(
                &self.inbox,
                Err(Error::failure(format!("cannot start a thread: {error}"))),
            );
        }
    }

    pub(super) fn log(&mut self, facts: Vec<Fact>) {
        for fact in &facts {
            if let Fact::Sealed { task, .. } | Fact::Dropped { task, .. } = fact {
                for run in [Run::Latest, Run::Previous] {
                    // Only a task with a Verify of its own has a log.
                    let _ = fs::remove_file(check::log_path(&self.project.check_logs(), task, run));
                }
            }
        }
        let at = Timestamp::now();
        let logged: Vec<_> = facts.into_iter().map(|fact| Logged { at, fact }).collect();
        // The journal is the truth. A trail that cannot be written stops nothing.
        let _ = journal::append(&self.project, &logged);
        logged
            .into_iter()
            .for_each(|logged| (self.update)(Update::Logged(logged)));
    }

    pub(super) fn notify(&self, needs_you: Option<&str>) {
        if let (Some(drive), Some(scribe)) = (&self.drive, &self.scribe) {
            let Kit { settings, env, .. } = &drive.workshop.kit;
            notice::send(&settings.notify, env, &Status::of(&scribe.books), needs_you);
        }
    }

    fn stopped(&mut self, stop: Stop) {
        let drove = self
            .drive
            .as_ref()
            .is_some_and(|drive| drive.began && drive.is_full());
        if drove && matches!(stop, Stop::Wall(_) | Stop::GoalMet) {
            self.notify(None);
        }
        self.halts.drain(..).for_each(|answer| answer(Ok(())));
        if self.drive.take().is_some_and(|drive| drive.is_full()) {
            (self.update)(Update::Stopped(stop));
        }
    }

    /// The disk has failed. What is in memory is dropped, so that only what was recorded counts.
    pub(super) fn fail(&mut self, error: Error) {
        self.scribe = None;
        if let Some(drive) = &mut self.drive
            && let Some(job) = &drive.job
        {
            job.cancel();
            drive.failure = Some(error);
            return;
        }
        let blank = || Status {
            root: self.project.root.clone(),
            contract: self.project.contract(),
            ..Status::default()
        };
        let status = Status::read(&self.project, false).unwrap_or_else(|_| blank());
        (self.update)(Update::Status(Arc::new(Status {
            fault: Some(error.clone()),
            ..status
        })));
        self.stopped(Stop::Failed(error));
    }
}

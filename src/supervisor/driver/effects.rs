//! What follows a record: jobs start, facts are logged, people are told, and drives end.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;

use jiff::Timestamp;

use super::setup::Setup;
use super::thread::DriverThread;
use super::{Message, Update};
use crate::base::{Cancel, Error, Result};
use crate::check::{self, Run};
use crate::engine::{Action, Effect, Fact, Finish, Job, Logged, Stop};
use crate::status::Status;
use crate::{journal, notice};

impl DriverThread {
    /// Carries out the effects of a transition, if its record was written.
    pub(super) fn act(&mut self, written: Result<()>) {
        let recorder = match (written, &mut self.recorder) {
            (Ok(()), Some(recorder)) => recorder,
            (Ok(()), None) => return,
            (Err(error), _) => return self.fail(error),
        };
        let status = Arc::new(Status::of(&recorder.stored));
        let (mut facts, mut stop) = (Vec::new(), None);
        for effect in std::mem::take(&mut recorder.stored.effects) {
            match effect {
                Effect::Log(fact) => facts.push(fact),
                Effect::Stop(why) => stop = Some(why),
                Effect::Run(job) => self.launch(job),
                Effect::Cancel => {
                    (self.drive.iter().flat_map(|it| &it.job)).for_each(Cancel::cancel)
                }
                Effect::Refuse(_) => {}
            }
        }
        self.log(facts);
        (self.update)(Update::Status(status));
        if let Some(stop) = stop {
            self.stopped(stop);
        }
    }

    fn launch(&mut self, job: Job) {
        let Some(drive) = &mut self.drive else {
            return;
        };
        let (runner, inbox) = (Arc::clone(&drive.runner), self.inbox.clone());
        self.live.is_sandboxed = runner.setup.sandbox.is_some();
        if let Action::Turn(job) = &job.action {
            let agent = runner.setup.agent(&job.turn).ok();
            self.live.agent = agent.map(|agent| agent.name().to_owned());
            self.live.skips_permissions = runner.setup.settings.skip_permissions;
            (self.update)(Update::Live(self.live.clone()));
        }
        let cancel = drive.job.insert(Cancel::default()).clone();
        drive.began = true;
        let spawned = thread::Builder::new().name("job".into()).spawn(move || {
            let progress = |progress| drop(inbox.send(Message::Progress(progress)));
            let work = AssertUnwindSafe(|| runner.work(job, &cancel, &progress));
            let bug = Error::failure("loopui hit a bug")
                .hint("resume to try again, and please report it");
            let finish = panic::catch_unwind(work).unwrap_or(Err(bug));
            let _ = inbox.send(Message::Finished(
                finish.unwrap_or_else(Finish::failed).into(),
            ));
        });
        if let Err(error) = spawned {
            let error = Error::failure(format!("cannot start a thread: {error}"));
            let _ = (self.inbox).send(Message::Finished(Finish::failed(error).into()));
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
        if let (Some(drive), Some(recorder)) = (&self.drive, &self.recorder) {
            let Setup {
                settings,
                env,
                flags,
                ..
            } = &drive.runner.setup;
            let status = Status::of(&recorder.stored);
            notice::send(&settings.notify, env, &status, needs_you);
            if let Some(ntfy) = settings.notify.ntfy() {
                notice::phone::call(ntfy, &self.project, env, flags, &status, needs_you);
            }
        }
    }

    fn stopped(&mut self, stop: Stop) {
        let drove = self
            .drive
            .as_ref()
            .is_some_and(|drive| drive.began && drive.takes_turns());
        if drove && matches!(stop, Stop::Wall(_) | Stop::GoalMet) {
            self.notify(None);
        }
        self.halts.drain(..).for_each(|answer| answer(Ok(())));
        if self.drive.take().is_some_and(|drive| drive.takes_turns()) {
            (self.update)(Update::Stopped(stop));
        }
    }

    /// The disk has failed. What is in memory is dropped, so that only what was recorded counts.
    pub(super) fn fail(&mut self, error: Error) {
        self.recorder = None;
        if let Some(drive) = &mut self.drive
            && let Some(job) = &drive.job
        {
            job.cancel();
            drive.failure = Some(error);
            return;
        }
        let blank = || Status {
            root: self.project.root.clone(),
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

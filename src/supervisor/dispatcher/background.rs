//! Work that blocks, done for the screen on a thread each.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::thread::JoinHandle;

use super::{Inbox, Input};
use crate::agent::{Agent, Choice};
use crate::base::child::Child;
use crate::base::{At, Cancel, Error, Result, limits, text};
use crate::keeper::{self, Exit, Invocation};
use crate::pane::{Pane, Signal};
use crate::project::Project;
use crate::report::{self, Query};
use crate::screen::Response;
use crate::settings::Settings;
use crate::status::Status;
use crate::supervisor::driver::Caller;
use crate::turn::Role;
use crate::turn::template::{Template, fenced};

pub type WorkId = u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Form,
    Other,
}

pub struct Background {
    inbox: Inbox,
    running: BTreeMap<WorkId, (Kind, Cancel, JoinHandle<()>)>,
    count: WorkId,
}

impl Background {
    pub fn new(inbox: Inbox) -> Self {
        Self {
            inbox,
            running: BTreeMap::new(),
            count: 0,
        }
    }

    /// The work may tell the screen any number of things. So does its error.
    pub fn start(
        &mut self,
        kind: Kind,
        work: impl FnOnce(&Cancel, &Inbox) -> Result<()> + Send + 'static,
    ) {
        self.count += 1;
        let (id, cancel) = (self.count, Cancel::default());
        let (inbox, own_cancel) = (self.inbox.clone(), cancel.clone());
        let complain =
            |inbox: &Inbox, error| inbox.send(Input::ForScreen(Response::Outcome(Err(error))));
        let thread = std::thread::Builder::new().spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&own_cancel, &inbox)));
            if let Err(error) = outcome.unwrap_or(Err(Error::failure("loopui failed at that"))) {
                complain(&inbox, error);
            }
            inbox.send(Input::WorkDone(id));
        });
        match thread {
            Ok(thread) => drop(self.running.insert(id, (kind, cancel, thread))),
            Err(cause) => complain(
                &self.inbox,
                Error::failure(format!("cannot start a thread: {cause}")),
            ),
        }
    }

    pub fn finish(&mut self, work: WorkId) {
        self.running.remove(&work);
    }

    pub fn are_done(&self) -> bool {
        self.running.is_empty()
    }

    /// Cancels those of one kind, or all.
    pub fn cancel(&self, only: Option<Kind>) {
        for (kind, cancel, _) in self.running.values() {
            if only.is_none_or(|only| only == *kind) {
                cancel.cancel();
            }
        }
    }

    pub fn end_all(&mut self) {
        self.cancel(None);
        for (_, _, thread) in std::mem::take(&mut self.running).into_values() {
            let _ = thread.join();
        }
    }
}

pub struct Printed {
    pub passed: bool,
    pub output: String,
}

impl Printed {
    pub fn into_result(self) -> Result<String> {
        match self.passed {
            true => Ok(self.output),
            false => Err(Error::usage(self.output.trim_start_matches("error: "))),
        }
    }
}

/// Runs one of loopui's own commands, so that a key does just what the command does.
pub fn own_command(dir: &Path, caller: &Caller, args: &[&str], cancel: &Cancel) -> Result<Printed> {
    let run = || {
        let mut command = keeper::myself(&caller.env)?;
        command
            .current_dir(dir)
            .args(caller.flags.arguments())
            .args(args);
        Child::start(command.stdin(Stdio::null()))?.wait(limits::TIME, cancel)
    };
    let printed = run().at("run loopui in", dir)?;
    Ok(Printed {
        passed: printed.status.success(),
        output: printed.words(),
    })
}

/// A conversation with the agent, who is given the report. Blocks until it has ended.
pub fn talk(
    project: &Project,
    caller: &Caller,
    status: &Status,
    pane: &Pane,
    cancel: &Cancel,
) -> Result<()> {
    let settings = Settings::load(project, &caller.env, &caller.flags)?;
    let agent = Agent::find(&settings, Role::Build, Choice::Primary, &caller.env)?;
    let report = report::lookup(project, &caller.env, status, &Query::Report)?;
    let (contract, report) = (project.contract(), fenced(&text::ends(&report, 24_000)));
    let briefing = Template(include_str!("../../../assets/prompts/talk.md")).fill(&[
        ("contract", &contract.to_string_lossy()),
        ("report", &report),
    ]);
    keeper::wait_for_earlier(&project.keeper_lock())?;
    let (sender, ended) = mpsc::channel();
    let stopper = agent.talk(project, &briefing, pane, move || _ = sender.send(()))?;
    cancel.on_cancel(move || stopper.stop());
    let _ = ended.recv();
    Ok(())
}

/// Starts the person's own command in the pane, and returns the work of seeing it out.
pub fn host(
    job: &Invocation,
    pane: &Pane,
) -> Result<impl FnOnce(&Cancel, &Inbox) -> Result<()> + use<>> {
    let (sender, ended) = mpsc::channel();
    let stopper = pane.host(job, None, move |signal| {
        if let Signal::Exited(exit) = signal {
            let _ = sender.send(exit);
        }
    })?;
    Ok(move |cancel: &Cancel, inbox: &Inbox| {
        cancel.on_cancel(move || stopper.stop());
        let said = match ended.recv() {
            Ok(Exit::Code(code)) => format!("The command exited with {code}."),
            Ok(Exit::Signal(signal)) => format!("Signal {signal} ended the command."),
            Err(_) => return Ok(()),
        };
        inbox.send(Input::ForScreen(Response::Outcome(Ok(said))));
        Ok(())
    })
}

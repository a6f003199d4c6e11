//! Does what the engine asks, on a thread of its own: the journal, the files, turns and checks.

mod effects;
mod jobs;
mod measure;
mod recorder;
mod setup;
mod shared_limit;
mod thread;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SendError, Sender};
use std::thread::{Builder, JoinHandle};

use serde::{Deserialize, Serialize};

use self::thread::DriverThread;
use crate::base::{Env, Error, Result, Secrets};
use crate::engine::{Amendment, Finish, Logged, Note, Resume, Settle, Stop};
use crate::pane::Pane;
use crate::project::Project;
use crate::settings::{AgentChoice, Flags};
use crate::status::{Live, Status};

/// Who asks for a drive, and so whose environment and flags it runs with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caller {
    pub env: Env,
    pub flags: Flags,
    /// The folder that it was started in, from the project's root.
    pub folder: String,
}

impl Caller {
    /// Takes over the agent that a flag gave the loop's last drive, unless this caller names one.
    /// Returns whether it did.
    pub fn adopt_agent(&mut self, status: &Status) -> bool {
        // A command is stored with its secrets masked, and would not run so.
        let is_masked = status
            .flags
            .agent_cmd
            .as_deref()
            .is_some_and(Secrets::has_mask);
        let adopts = status.flags.name_an_agent() && !self.flags.name_an_agent() && !is_masked;
        if adopts {
            self.flags = self.flags.with_agent_of(&status.flags);
        }
        adopts
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    /// Without `resume`, a standing wall stops it at once. Refused while a drive goes on.
    Start {
        caller: Caller,
        once: bool,
        resume: Option<Box<Resume>>,
    },
    /// Runs the checks and updates the ledger. Refused while a drive goes on.
    RunChecks(Caller),
    /// Asks for a pause after this turn, or takes that back.
    Pause,
    /// Answered once the turn has ended and the wall is written.
    Halt(String),
    /// Ends the turn and the drive, and sets no wall.
    Interrupt,
    /// Cuts a wait short.
    RetryNow,
    Note(Note),
    Amend(Amendment),
    /// From the next turn on, and in place of any flag's.
    ChooseAgent(AgentChoice),
    Settle(Caller, Settle),
}

#[derive(Clone, Debug)]
pub enum Update {
    Status(Arc<Status>),
    Live(Live),
    Logged(Logged),
    /// Follows every accepted `Start`, after the last `Status` of that drive.
    Stopped(Stop),
}

/// Takes the answer to a command.
type Respond = Box<dyn FnOnce(Result<()>) + Send>;

enum Message {
    Command(Command, Respond),
    /// With the flag that says one is on its way, to be lowered before the files are read.
    Reload(Arc<AtomicBool>),
    Progress(jobs::JobUpdate),
    Finished(Box<Finish>),
    /// Whether work for the screen has the pane or the files, so that a start must wait.
    Busy(bool),
    Quit,
}

/// Dropping it interrupts any drive, and waits until all that the drive started has ended.
pub struct Driver {
    inbox: Sender<Message>,
    reloading: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Driver {
    /// The caller holds the project's lock. A loop with no journal is not written to until a
    /// command asks for it, and the first update is a `Status`.
    pub fn spawn(
        project: Project,
        pane: Pane,
        update: impl Fn(Update) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (inbox, messages) = mpsc::channel();
        let update = Arc::new(update);
        let on_panic = Arc::clone(&update);
        let driver =
            DriverThread::new(project, pane, inbox.clone(), Box::new(move |it| update(it)));
        let serve = move || {
            // Unless it is told of a panic, whoever follows the drive would wait for ever.
            if catch_unwind(AssertUnwindSafe(move || driver.serve(&messages))).is_err() {
                let error = Error::failure("loopui hit a bug")
                    .hint("start it again: the loop goes on from its journal");
                on_panic(Update::Stopped(Stop::Failed(error)));
            }
        };
        let thread = Builder::new().name("driver".to_owned()).spawn(serve);
        let thread =
            thread.map_err(|error| Error::failure(format!("cannot start a thread: {error}")))?;
        Ok(Self {
            inbox,
            reloading: Arc::default(),
            thread: Some(thread),
        })
    }

    /// A hint that the files may have changed. Hints do not queue, or a busy editor would keep
    /// the driver from its jobs.
    pub fn reload(&self) {
        if !self.reloading.swap(true, Ordering::SeqCst) {
            let _ = self
                .inbox
                .send(Message::Reload(Arc::clone(&self.reloading)));
        }
    }

    pub fn set_busy(&self, busy: bool) {
        let _ = self.inbox.send(Message::Busy(busy));
    }

    /// Never blocks. `answer` is called once the command is accepted or refused.
    pub fn send(&self, command: Command, answer: impl FnOnce(Result<()>) + Send + 'static) {
        if let Err(SendError(Message::Command(_, answer))) =
            self.inbox.send(Message::Command(command, Box::new(answer)))
        {
            answer(Err(
                Error::failure("the driver has stopped").hint("quit, and start loopui again")
            ));
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let _ = self.inbox.send(Message::Quit);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

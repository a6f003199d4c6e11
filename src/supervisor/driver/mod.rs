//! The engine's hands, on a thread of their own: the journal, the files, turns and checks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{Env, Result};
use crate::engine::{Amendment, Logged, Resume, Settle, Stop};
use crate::pane::Pane;
use crate::project::Project;
use crate::settings::Flags;
use crate::status::{Live, Status};

/// Who asks for a drive, and so whose environment and flags it runs with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caller {
    pub env: Env,
    pub flags: Flags,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    /// Without `resume`, a standing wall stops it at once. Refused while a drive goes on.
    Start {
        caller: Caller,
        once: bool,
        resume: Option<Resume>,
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
    Note(String),
    Amend(Amendment),
    Settle(Caller, Settle),
    /// A hint that the files may have changed.
    Reload,
}

#[derive(Clone, Debug)]
pub enum Update {
    Status(Arc<Status>),
    Live(Live),
    Logged(Logged),
    /// Follows every accepted `Start`, after the last `Status` of that drive.
    Stopped(Stop),
}

/// Dropping it interrupts any drive, and waits until all that the drive started has ended.
pub struct Driver;

impl Driver {
    /// The caller holds the project's lock. Nothing is written until a command asks for it, and
    /// the first update is a `Status`.
    pub fn spawn(
        _project: Project,
        _pane: Pane,
        _update: impl Fn(Update) + Send + Sync + 'static,
    ) -> Result<Self> {
        todo!()
    }

    /// Never blocks. `answer` is called once the command is accepted or refused.
    pub fn send(&self, _command: Command, _answer: impl FnOnce(Result<()>) + Send + 'static) {
        todo!()
    }
}

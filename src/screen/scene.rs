//! What goes into the screen, and what comes out.

use jiff::Timestamp;

use crate::base::Result;
use crate::engine::{Amendment, Logged, Settle};
use crate::inquiry;
use crate::pane::Pane;
use crate::project::Project;
use crate::report::Query;
use crate::status::{Live, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Drive,
    /// Read-only, with the pane focused if it hosts a command.
    Watch,
}

/// All that the screen shows.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub status: &'a Status,
    pub live: &'a Live,
    pub pane: &'a Pane,
    /// The latest facts, oldest first.
    pub log: &'a [Logged],
    pub now: Timestamp,
}

#[derive(Clone, Debug)]
pub enum Request {
    /// Starts, or resumes after a pause or a wall.
    Drive,
    Pause,
    Halt,
    RetryNow,
    RunChecks,
    Note(String),
    Amend(Amendment),
    Settle(Settle),
    /// Takes back this turn and those after it.
    Undo(u32),
    Lookup(Query),
    FormIo(inquiry::IoRequest),
    CancelFormIo,
    /// The inquiry wrote a contract for this project, which may be a new worktree: drive it.
    DriveNew(Project),
    /// Opens the agent in the pane for a conversation, outside any drive.
    Talk,
    /// Opens the contract in `$EDITOR`.
    Edit,
    Copy(String),
    Suspend,
    /// Closes the screen and leaves the loop running.
    Detach,
    /// Closes the screen, and ends any drive without a wall.
    Quit,
}

#[derive(Clone, Debug)]
pub enum Response {
    Lookup(Query, Result<String>),
    Inquiry(inquiry::IoResponse),
    /// A request was refused or failed; or went well, with something to say.
    Outcome(Result<String>),
}

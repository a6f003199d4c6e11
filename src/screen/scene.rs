//! What goes into the screen, and what comes out.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::engine::{Amendment, Logged, Resume, Settle};
use crate::fleet::Loop;
use crate::inquiry;
use crate::pane::Pane;
use crate::project::Project;
use crate::report::{Changes, Query};
use crate::settings::AgentChoice;
use crate::status::{Live, Status};
use crate::task::Draft;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Drive,
    /// Read-only, with the pane focused if it hosts a command.
    Watch,
    /// The screen of all loops.
    Overview,
}

/// How the person comes to a screen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arrival {
    pub origin: Origin,
    pub first: Option<FirstStep>,
}

/// Where `esc` leads back to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    #[default]
    Shell,
    Overview,
    Loop(Project),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FirstStep {
    Drive,
    /// Drives, and opens the review once the goal is met.
    DriveAndReview,
    Review,
    NewLoop,
    /// In the overview: asks whether to land the loop that the person came from.
    Land,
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
    /// Changes this loop's agent, from its next turn on.
    ChooseAgent(AgentChoice),
    /// Takes back this turn and those after it.
    Undo(u32),
    Lookup(Query),
    /// Reads the loop's changes, for the review.
    Changes,
    /// Takes back all that the loop did to this file.
    TakeBack(String),
    /// Runs a finished loop's checks.
    Recheck,
    /// Adds these tasks. If the loop is finished, they go into a new one.
    FollowUp(Vec<Draft>),
    /// Goes to the screen of all loops.
    Overview(Option<FirstStep>),
    /// What the overview asks of one of its loops.
    Loop(Project, LoopRequest),
    NewLoopInCheckout,
    FormIo(inquiry::IoRequest),
    CancelFormIo,
    /// The form wrote a contract for this project, which may be a new worktree: drive it.
    DriveNew(Project),
    /// Opens the agent in the pane for a conversation, outside any drive.
    Talk,
    /// Opens the contract in `$EDITOR`.
    Edit,
    /// Opens this task's plan in `$EDITOR`.
    EditTask(String),
    Copy(String),
    Suspend,
    /// Closes the screen and leaves the loop running.
    Detach,
    /// Closes the screen, and ends any drive without a wall.
    Quit,
}

#[derive(Clone, Debug)]
pub enum LoopRequest {
    Open(Option<FirstStep>),
    Drive(Option<Box<Resume>>),
    Pause,
    Halt,
    Land(Landing),
    Abandon,
    /// Runs the queue of the loop's repository.
    RunQueue {
        at: Option<String>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Landing {
    Merge,
    MergeOrMend,
    PullRequest,
}

#[derive(Clone, Debug)]
pub enum Response {
    Changes(Result<Changes>),
    TakenBack,
    Rechecked {
        passed: bool,
        output: String,
    },
    /// With the new loop, if the tasks went to one.
    FollowedUp(Option<Project>),
    Loops(Vec<Loop>),
    /// A request for this loop has ended.
    LoopFree(Project),
    Lookup(Query, Result<String>),
    Inquiry(inquiry::IoResponse),
    /// A request was refused or failed; or went well, with something to say.
    Outcome(Result<String>),
}

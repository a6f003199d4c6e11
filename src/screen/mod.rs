//! The screen: plain data in, cells and requests out. It does no I/O.

use std::time::Duration;

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::Frame;

use crate::base::{Env, Result};
use crate::engine::{Amendment, Logged, Settle};
use crate::inquiry;
use crate::pane::Pane;
use crate::project::Project;
use crate::report::Query;
use crate::settings::Settings;
use crate::status::{Live, Status};

pub struct Screen;

/// The theme and the key bindings.
pub struct Look;

impl Look {
    /// Reads the user's theme, if the settings name one. `env` is the client's.
    pub fn load(_settings: &Settings, _env: &Env) -> Result<Self> {
        todo!()
    }
}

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
    Errand(inquiry::Errand),
    CancelErrands,
    /// The inquiry wrote a contract for this project, which may be a new worktree: drive it.
    Armed(Project),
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
pub enum Answer {
    Lookup(Query, Result<String>),
    Inquiry(inquiry::Answer),
    /// A request was refused or failed; or went well, with something to say.
    Said(Result<String>),
}

impl Screen {
    pub fn new(_look: Look, _mode: Mode) -> Self {
        todo!()
    }

    /// To be called first, and after each new status: it may open the inquiry or the report.
    pub fn refresh(&mut self, _scene: Scene<'_>) -> Vec<Request> {
        todo!()
    }

    pub fn input(&mut self, _event: &Event, _scene: Scene<'_>) -> Vec<Request> {
        todo!()
    }

    pub fn answer(&mut self, _answer: Answer, _scene: Scene<'_>) -> Vec<Request> {
        todo!()
    }

    pub fn draw(&mut self, _frame: &mut Frame<'_>, _scene: Scene<'_>) {
        todo!()
    }

    /// How soon a clock or a spinner changes. `None` while nothing moves by itself.
    pub fn next_tick(&self, _scene: Scene<'_>) -> Option<Duration> {
        todo!()
    }
}

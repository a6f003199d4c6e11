//! What crosses the socket: one JSON value a line, and first a greeting each way.

use std::path::PathBuf;

use crossterm::event::Event;
use serde::{Deserialize, Serialize};

use super::driver::{Caller, Command};
use crate::base::{Error, Result};
use crate::engine::{Logged, Stop};
use crate::pane::Ink;
use crate::project::Project;
use crate::screen::Arrival;

/// The number after the `+` goes up with any change to these messages.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+3");

/// This and [`Down::Answer`] never change, so that any version can halt any other.
#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub pid: u32,
    /// From a client: halt for this reason, and answer.
    pub halt: Option<String>,
}

impl Greeting {
    pub fn new(halt: Option<&str>) -> Self {
        Self {
            version: VERSION.to_owned(),
            pid: std::process::id(),
            halt: halt.map(String::from),
        }
    }
}

/// To the supervisor.
#[derive(Debug, Serialize, Deserialize)]
pub enum Up {
    /// Gets an answer. Whoever starts a drive is also told how it goes.
    Command(Command),
    /// Asks for the screen.
    Attach {
        caller: Caller,
        size: (u16, u16),
        arrival: Arrival,
    },
    Input(Event),
    Ink(Ink, [u8; 3]),
    /// The terminal has taken the last frame, and can have another.
    Shown,
    /// The editor has ended, and left this text in a copy.
    Edited(Option<String>),
    /// What the client could not do, for the screen to say.
    Trouble(Error),
}

/// To a client.
#[derive(Debug, Serialize, Deserialize)]
pub enum Down {
    Answer(Result<()>),
    TerminalStatus(TerminalStatus),

    /// The drive has passed all that could stop it at once.
    Underway,
    Logged(Logged),
    Stopped(Stop),

    Attached {
        mouse: bool,
        bell: bool,
    },
    Frame(String),
    Edit(Edit),
    Copy(String),
    Suspend,
    /// The screen goes on under another supervisor: this project's.
    Move {
        project: Project,
        arrival: Arrival,
    },
    /// It goes on as the overview, from this checkout.
    Overview {
        checkout: PathBuf,
        arrival: Arrival,
    },
    /// The screen is closed, perhaps with a last word.
    Closed(Result<Option<String>>),
}

/// A file for the person's editor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub path: PathBuf,
    /// The text to put there first, where the file is only a copy.
    pub copy_of: Option<String>,
}

/// How the loop is doing, for a terminal that nobody is looking at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TerminalStatus {
    /// A state of OSC 7501.
    pub state: String,
    pub title: String,
    /// The loop has just come to need the person, or to its goal.
    pub bell: bool,
}

impl TerminalStatus {
    pub const WORKING: &str = "working";
    pub const BLOCKED: &str = "blocked";
    pub const DONE: &str = "done";
}

/// Only a path that is not UTF-8 has no line, and no project has such a path.
pub fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_halt_needs_keeps_its_first_form() {
        let greeting = r#"{"version":"0.0.1+0","pid":7,"halt":"lunch","later":1}"#;
        let greeting: Greeting = serde_json::from_str(greeting).unwrap();
        assert_eq!(greeting.halt.as_deref(), Some("lunch"));
        assert_eq!(line(&Down::Answer(Ok(()))), b"{\"Answer\":{\"Ok\":null}}\n");
        let refusal = br#"{"Answer":{"Err":{"blame":"Usage","message":"no","hint":null}}}"#;
        assert_eq!(
            line(&Down::Answer(Err(Error::usage("no")))).trim_ascii(),
            refusal
        );
    }
}

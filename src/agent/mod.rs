//! Runs a turn with a coding agent's CLI in the pane.

use std::path::PathBuf;

use crate::base::{Cancel, Env, Result};
use crate::pane::Pane;
use crate::project::Project;
use crate::settings::Settings;
use crate::shell::safety::Policy;
use crate::turn::{Outcome, Role, Usage};

/// The agent for one role, found and ready to start.
#[derive(Clone, Debug)]
pub struct Agent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Primary,
    Fallback,
}

pub struct Turn<'a> {
    pub project: &'a Project,
    pub task: Option<&'a str>,
    /// Says what JSON to reply with, but not how to hand it over: that is the adapter's to add.
    pub prompt: &'a str,
    /// Made afresh, for `prompt.md`, `reply.json`, `screen.txt` and the adapter's own files.
    pub folder: PathBuf,
    pub timeout: std::time::Duration,
    pub safety: &'a Policy,
    /// Paths of the files that the hook refuses writes to.
    pub protected: &'a [String],
}

pub enum Progress {
    /// A dialog waits for the person, with its text; `None` once it is gone.
    NeedsYou(Option<String>),
    /// This turn's usage so far.
    Usage(Usage),
}

impl Agent {
    /// An unknown name, or no agent at all, is a usage error. A known one that is not installed
    /// is found all the same: its turns end as unusable, so that mending `PATH` clears the wall.
    pub fn find(_settings: &Settings, _role: Role, _choice: Choice, _env: &Env) -> Result<Self> {
        todo!()
    }

    pub fn name(&self) -> &str {
        todo!()
    }

    /// What it may do, in one line for a person to approve.
    pub fn permissions(&self) -> String {
        todo!()
    }

    pub fn measures_tokens(&self) -> bool {
        todo!()
    }

    pub fn measures_cost(&self) -> bool {
        todo!()
    }

    /// Blocks until the turn and all that it started have ended.
    pub fn run(
        &self,
        _turn: &Turn<'_>,
        _pane: &Pane,
        _cancel: &Cancel,
        _progress: &mut dyn FnMut(Progress),
    ) -> Result<Outcome> {
        todo!()
    }
}

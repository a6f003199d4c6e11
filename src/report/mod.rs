//! What a person reads afterwards: the report, and the texts behind the screen's rows.

use crate::base::{Env, Result};
use crate::project::Project;
use crate::status::Status;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Report,
    /// A check's kept output.
    Evidence(String),
    /// How a check's output differs from the run before, as a unified diff.
    EvidenceChange(String),
    Prompt(u32),
    LastScreen(u32),
    /// One turn's changes, or the whole loop's, as a unified diff.
    Diff(Option<u32>),
    /// What is held, as a unified diff.
    Held,
    /// The files that undoing this turn, and those after it, would touch.
    UndoPreview(u32),
}

/// The answer as plain text. It may run git, so it stays off the dispatcher.
pub fn lookup(_project: &Project, _env: &Env, _status: &Status, _query: &Query) -> Result<String> {
    todo!()
}

/// Takes back this turn and those after it, and says what it did.
pub fn undo(_project: &Project, _env: &Env, _status: &Status, _turn: u32) -> Result<String> {
    todo!()
}

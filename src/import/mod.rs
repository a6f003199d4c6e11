//! Other tools' task lists and contracts, as inputs of the one engine.

use crate::base::{Env, Result};
use crate::contract::Terms;
use crate::project::Project;
use crate::status::Status;
use crate::task::Draft;

/// Writes a new loop: its plans, then its contract, which gains their slugs and today's date.
/// It never overwrites a contract, and returns the project afresh (see `Project::with_forge`).
pub fn create(_project: &Project, _env: &Env, _terms: Terms, _tasks: &[Draft]) -> Result<Project> {
    todo!()
}

/// The open items of a task list, in order, as drafts with no Verify.
pub fn list_items(_project: &Project, _list: &str) -> Result<Vec<Draft>> {
    todo!()
}

/// The open items that the contract's task list has gained since it was approved.
pub fn growth(
    _project: &Project,
    _terms: &Terms,
    _tasks: &[crate::task::Task],
) -> Result<Vec<Draft>> {
    todo!()
}

/// Brings the other tools' files in line with the loop: the list's boxes, its audit rows and
/// `loop-blocked.md`, the charter's State and Decisions. It writes only what differs.
pub fn mirror(_project: &Project, _status: &Status) -> Result<()> {
    todo!()
}

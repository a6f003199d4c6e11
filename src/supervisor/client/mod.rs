//! The side of a command that faces the person: the screen's terminal, or a drive's lines.

mod attach;
mod decoder;
mod follow;
mod input;
mod signals;
mod terminal;
mod title;

pub use self::attach::{attach, require_terminal};
pub use self::follow::{Ending, follow};
pub use self::signals::SignalHandler;
pub use self::terminal::install_panic_hook;
use super::driver::Command;
use super::wire::Up;
use super::{Place, reach};
use crate::base::{Env, Result};
use crate::engine::Note;
use crate::project::Project;

/// Returns once any turn has ended and the wall is written.
pub fn halt(project: &Project, env: &Env, reason: &str) -> Result<()> {
    reach(project, env, Place::Foreground, Some(reason))?.answer()
}

pub fn note(project: &Project, env: &Env, note: Note) -> Result<()> {
    let mut link = reach(project, env, Place::Foreground, None)?;
    link.sender.send(&Up::Command(Command::Note(note)));
    link.answer()
}

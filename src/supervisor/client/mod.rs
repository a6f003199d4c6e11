//! The side of a command that faces the person: the screen's terminal, or a drive's lines.

mod attach;
mod decoder;
mod editor;
mod follow;
mod input;
mod signals;
mod terminal;
mod title;

pub use self::attach::{attach, require_terminal};
pub use self::follow::{Ending, follow};
pub use self::signals::SignalHandler;
pub use self::terminal::install_panic_hook;
use super::driver::{Caller, Command};
use super::wire::Up;
use super::{Place, reach};
use crate::base::{Env, Result};
use crate::engine::{Note, Resume};
use crate::project::Project;

/// Returns once any turn has ended and the wall is written.
pub fn halt(project: &Project, env: &Env, reason: &str) -> Result<()> {
    reach(project, env, Place::Foreground, Some(reason))?.answer()
}

pub fn note(project: &Project, env: &Env, note: Note) -> Result<()> {
    command(project, env, Command::Note(note))
}

pub fn command(project: &Project, env: &Env, command: Command) -> Result<()> {
    let mut link = reach(project, env, Place::Foreground, None)?;
    link.sender.send(&Up::Command(command));
    link.answer()
}

/// Starts a drive in the background, and returns once that is accepted.
pub fn start(project: &Project, caller: Caller, resume: Option<Box<Resume>>) -> Result<()> {
    let mut link = reach(project, &caller.env, Place::Background, None)?;
    link.sender.send(&Up::Command(Command::Start {
        caller,
        once: false,
        resume,
    }));
    link.answer()
}

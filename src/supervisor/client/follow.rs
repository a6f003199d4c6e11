//! Starts a drive and follows it, with no screen.

use std::io::{self, IsTerminal};

use super::signals::SignalHandler;
use super::{terminal, title};
use crate::base::Result;
use crate::engine::{Logged, Stop};
use crate::supervisor::driver::Command;
use crate::supervisor::link::Link;
use crate::supervisor::wire::{Down, TerminalStatus, Up};

pub enum Ending {
    Stopped(Stop),
    /// A signal ended it, and asks for this exit code.
    Signalled(u8),
    /// It goes on, unfollowed.
    Detached,
}

/// Sends `start`, and gives each fact to `print`. With `bell`, the terminal's title shows the
/// loop's state too, and its value says whether the bell may ring.
pub fn follow(
    mut link: Link,
    start: Command,
    detach: bool,
    bell: Option<bool>,
    print: impl Fn(&Logged),
) -> Result<Ending> {
    let sender = link.sender.clone();
    let signals = SignalHandler::set(
        |_| true,
        move |_| sender.send(&Up::Command(Command::Interrupt)),
    )?;
    link.sender.send(&Up::Command(start));
    // A signal that came first found nothing to interrupt.
    if signals.exit_code().is_some() {
        link.sender.send(&Up::Command(Command::Interrupt));
    }
    let mut title = bell
        .filter(|_| !detach && io::stdout().is_terminal())
        .map(Title::save);
    loop {
        match link.receive()? {
            Down::Answer(answer) => answer?,
            Down::Logged(logged) => print(&logged),
            Down::TerminalStatus(terminal_status) => title
                .iter_mut()
                .for_each(|title| title.show(&terminal_status)),
            Down::Underway if detach && signals.exit_code().is_none() => {
                return Ok(Ending::Detached);
            }
            Down::Stopped(stop) => {
                return Ok(match signals.exit_code() {
                    Some(code) if stop == Stop::Interrupted => Ending::Signalled(code),
                    _ => Ending::Stopped(stop),
                });
            }
            _ => {}
        }
    }
}

/// The terminal's title, given back when dropped.
struct Title {
    audible: bool,
    working: bool,
}

impl Title {
    fn save(audible: bool) -> Self {
        put(title::SAVE_TITLE);
        Self {
            audible,
            working: false,
        }
    }

    fn show(&mut self, terminal_status: &TerminalStatus) {
        self.working = terminal_status.state == TerminalStatus::WORKING;
        put(&title::sequence(terminal_status, self.audible));
    }
}

/// A wall or the goal stays in the terminal's status, for the person to find.
impl Drop for Title {
    fn drop(&mut self) {
        if self.working {
            put(title::CLEAR_STATUS);
        }
        put(title::RESTORE_TITLE);
    }
}

fn put(sequence: &str) {
    let _ = terminal::write(sequence);
}

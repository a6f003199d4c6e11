//! Printing to the person, and asking them.

use std::io::{IsTerminal, Write, stdin};

use crate::base::{Error, Result, text};

/// Asks on the terminal. Without one, the answer is no.
pub fn confirms(question: &str) -> bool {
    let mut answer = String::new();
    if stdin().is_terminal() {
        eprint!("{question} [y/N] ");
        let _ = stdin().read_line(&mut answer);
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

pub fn complain(error: &Error) {
    // The terminal may be gone by now.
    let mut stderr = std::io::stderr().lock();
    let _ = writeln!(stderr, "error: {}", text::plain(&error.message));
    if let Some(hint) = &error.hint {
        let _ = writeln!(stderr, "hint: {}", text::plain(hint));
    }
}

pub fn warn(warning: &str) {
    eprintln!("warning: {}", text::plain(warning));
}

/// Prints a line. A reader that has gone away is no error.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Judges the writing of a long output: a reader that has gone away is no error, but a full disk is.
pub fn printed(written: std::io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::failure(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

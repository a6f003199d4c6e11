//! Finds all that a command started, wherever it has gone since.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "bsd.rs")]
mod system;

use std::collections::HashSet;

use rustix::process::Pid;

pub use self::system::{Descendants, inherits, marked};

/// A process, as one look at the system's table found it.
pub struct Process {
    pid: Pid,
    parent: Option<Pid>,
    session: Option<Pid>,
    /// When it started, which tells it from a later process with the same id.
    start: String,
    /// Its parent is not among those found.
    pub orphan: bool,
}

impl Process {
    pub fn identity(&self) -> (Pid, String) {
        (self.pid, self.start.clone())
    }
}

/// The roots and all their descendants, parents first.
fn descend(mut table: Vec<Process>, is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
    let mut found: Vec<_> = table.extract_if(.., |each| is_root(each)).collect();
    loop {
        let known: HashSet<_> = found.iter().map(|process| Some(process.pid)).collect();
        found.extend(table.extract_if(.., |each| known.contains(&each.parent)));
        if found.len() <= known.len() {
            for process in &mut found {
                process.orphan = !known.contains(&process.parent);
            }
            return found;
        }
    }
}

pub fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&raw| raw > 0)?)
}

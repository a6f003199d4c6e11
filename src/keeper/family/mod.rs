//! Finds all that a command started, wherever it has gone since.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "bsd.rs")]
mod system;

use std::collections::HashSet;

use rustix::process::Pid;

pub use self::system::{Family, marked};

/// A process, as one look at the system's table found it.
pub struct Member {
    pid: Pid,
    parent: Option<Pid>,
    session: Option<Pid>,
    /// When it started, which tells it from a later process with the same id.
    born: String,
    /// Its parent is not of the family.
    pub orphan: bool,
}

impl Member {
    pub fn identity(&self) -> (Pid, String) {
        (self.pid, self.born.clone())
    }
}

/// The founders and all their descendants, parents first.
fn descend(mut table: Vec<Member>, is_founder: impl Fn(&Member) -> bool) -> Vec<Member> {
    let mut family: Vec<_> = table.extract_if(.., |each| is_founder(each)).collect();
    loop {
        let known: HashSet<_> = family.iter().map(|member| Some(member.pid)).collect();
        family.extend(table.extract_if(.., |each| known.contains(&each.parent)));
        if family.len() <= known.len() {
            for member in &mut family {
                member.orphan = !known.contains(&member.parent);
            }
            return family;
        }
    }
}

pub fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&raw| raw > 0)?)
}

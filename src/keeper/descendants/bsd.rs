//! On macOS an orphan goes to `launchd`, so descendants are found by a mark in their environment,
//! their session and their parents. A process that loses all three is not found.

use std::io;
use std::process::{Command, Stdio};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal};

use super::{Process, descend, parse_pid};

pub struct Descendants {
    mark: String,
}

impl Descendants {
    /// To be called before the command starts.
    pub fn track(mark: &str) -> io::Result<Self> {
        Ok(Self {
            mark: mark.to_owned(),
        })
    }

    pub fn living(&self, command: Pid, has_children: bool) -> Vec<Process> {
        // The id of a session is not reused while anything is in it, and the command is gone
        // for good once the keeper has no child.
        let reused = !has_children && process::test_kill_process(command) != Err(Errno::SRCH);
        marked(&self.mark, (!reused).then_some(command))
    }
}

/// The living processes that have this variable or are in this session, with their descendants.
pub fn marked(mark: &str, session: Option<Pid>) -> Vec<Process> {
    let (table, entry) = (table(&["-axEww"]), format!("{mark}="));
    let marked = table.iter().filter(|(_, rest)| rest.contains(&entry));
    let marked: Vec<_> = marked.map(|(each, _)| each.pid).collect();
    let table = table.into_iter().map(|(each, _)| each).collect();
    descend(table, |each| {
        marked.contains(&each.pid) || (session.is_some() && each.session == session)
    })
}

/// Whether the process or an ancestor was started with this `NAME=value`; `None` if it is gone.
pub fn inherits(pid: Pid, entry: &[u8]) -> Option<bool> {
    let entry: String = String::from_utf8_lossy(entry).split_whitespace().collect();
    let table = table(&["-axEww"]);
    let row = |pid| table.iter().find(|(each, _)| each.pid == pid);
    let mut line = std::iter::successors(Some(row(pid)?), |(each, _)| row(each.parent?));
    Some(line.any(|(_, rest)| rest.contains(&entry)))
}

impl Process {
    /// False if this user may not signal it.
    pub fn signal(&self, signal: Signal) -> bool {
        let now = table(&["-p", &self.pid.as_raw_nonzero().to_string()]);
        let same = now.iter().any(|(each, _)| each.start == self.start);
        !same || process::kill_process(self.pid, signal) != Err(Errno::PERM)
    }
}

/// Each living process that `ps` selects, with its command line and environment.
fn table(selection: &[&str]) -> Vec<(Process, String)> {
    let listed = Command::new("/bin/ps")
        .args(selection)
        .args(["-o", "stat=,pid=,ppid=,lstart=,command="])
        .env_clear()
        .stdin(Stdio::null())
        .output();
    let listed = listed.map(|output| output.stdout).unwrap_or_default();
    let rows = String::from_utf8_lossy(&listed);
    rows.lines().filter_map(parse_row).collect()
}

fn parse_row(row: &str) -> Option<(Process, String)> {
    let mut fields = row.split_whitespace();
    fields.next().filter(|state| !state.starts_with('Z'))?;
    let pid = parse_pid(fields.next()?)?;
    let found = Process {
        pid,
        parent: parse_pid(fields.next()?),
        session: process::getsid(Some(pid)).ok(),
        start: fields.by_ref().take(5).collect(),
        orphan: false,
    };
    Some((found, fields.collect()))
}

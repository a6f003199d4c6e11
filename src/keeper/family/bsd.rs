//! On macOS an orphan goes to `launchd`, so the family is known by a mark in its environment, by
//! its session and by descent. What sheds all three is out of reach.

use std::io;
use std::process::{Command, Stdio};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal};

use super::{Member, descend, parse_pid};

pub struct Family {
    mark: String,
}

impl Family {
    /// To be called before the command starts.
    pub fn found(mark: &str) -> io::Result<Self> {
        Ok(Self {
            mark: mark.to_owned(),
        })
    }

    pub fn members(&self, command: Pid, has_children: bool) -> Vec<Member> {
        // The id of a session is not reused while anything is in it, and the command is gone
        // for good once the keeper has no child.
        let reused = !has_children && process::test_kill_process(command) != Err(Errno::SRCH);
        marked(&self.mark, (!reused).then_some(command))
    }
}

/// The living processes that have this variable or are in this session, with their descendants.
pub fn marked(mark: &str, session: Option<Pid>) -> Vec<Member> {
    let (table, entry) = (table(&["-axEww"]), format!("{mark}="));
    let marked = table.iter().filter(|(_, rest)| rest.contains(&entry));
    let marked: Vec<_> = marked.map(|(member, _)| member.pid).collect();
    let table = table.into_iter().map(|(member, _)| member).collect();
    descend(table, |each| {
        marked.contains(&each.pid) || (session.is_some() && each.session == session)
    })
}

impl Member {
    /// False if this user may not signal it.
    pub fn signal(&self, signal: Signal) -> bool {
        let now = table(&["-p", &self.pid.as_raw_nonzero().to_string()]);
        let same = now.iter().any(|(each, _)| each.born == self.born);
        !same || process::kill_process(self.pid, signal) != Err(Errno::PERM)
    }
}

/// Each living process that `ps` selects, with its command line and environment.
fn table(selection: &[&str]) -> Vec<(Member, String)> {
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

fn parse_row(row: &str) -> Option<(Member, String)> {
    let mut fields = row.split_whitespace();
    fields.next().filter(|state| !state.starts_with('Z'))?;
    let pid = parse_pid(fields.next()?)?;
    let member = Member {
        pid,
        parent: parse_pid(fields.next()?),
        session: process::getsid(Some(pid)).ok(),
        born: fields.by_ref().take(5).collect(),
        orphan: false,
    };
    Some((member, fields.collect()))
}

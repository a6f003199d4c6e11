//! On macOS an orphan goes to `launchd`, so the family is known by a mark in its environment, by
//! its session and by descent. What sheds all three is out of reach.

use std::io;
use std::process::{Command, Stdio};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal};

use super::{Member, descend};

pub struct Family {
    mark: String,
}

impl Family {
    /// To be called before the command starts.
    pub fn found(command: &mut Command) -> io::Result<Self> {
        let now = jiff::Timestamp::now().as_microsecond();
        let mark = format!("LOOPUI_KEPT_{}_{now}", std::process::id());
        command.env(&mark, "1");
        Ok(Self { mark })
    }

    pub fn members(&self, command: Pid, has_children: bool) -> Vec<Member> {
        let table = table(&["-axEww"]);
        let marked = table.iter().filter(|(_, rest)| rest.contains(&self.mark));
        let marked: Vec<_> = marked.map(|(member, _)| member.pid).collect();
        // The id of a session is not reused while anything is in it, and the command is gone
        // for good once the keeper has no child.
        let reused = !has_children && table.iter().any(|(each, _)| each.pid == command);
        let table = table.into_iter().map(|(member, _)| member).collect();
        descend(table, |each| {
            marked.contains(&each.pid) || !reused && process::getsid(Some(each.pid)) == Ok(command)
        })
    }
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
    let pid = |text: &str| Pid::from_raw(text.parse().ok().filter(|&raw| raw > 0)?);
    let mut fields = row.split_whitespace();
    fields.next().filter(|state| !state.starts_with('Z'))?;
    let member = Member {
        pid: pid(fields.next()?)?,
        parent: pid(fields.next()?),
        born: fields.by_ref().take(5).collect(),
        orphan: false,
    };
    Some((member, fields.collect()))
}

//! On Linux the keeper adopts every orphan, so nothing can leave its tree of processes.

use std::{fs, io};

use rustix::io::Errno;
use rustix::process::{self, Pid, PidfdFlags, Signal};

use super::{Process, descend, parse_pid};

pub struct Descendants {
    keeper: Pid,
}

impl Descendants {
    /// To be called before the command starts.
    pub fn track(_mark: &str) -> io::Result<Self> {
        let keeper = process::getpid();
        process::set_child_subreaper(Some(keeper))?;
        // It outlives a `killall loopui` this way, and cleans up after it.
        let _ = fs::write("/proc/self/comm", "keeper");
        Ok(Self { keeper })
    }

    pub fn living(&self, _command: Pid, has_children: bool) -> Vec<Process> {
        if !has_children {
            return Vec::new();
        }
        descend(table(), |each| each.parent == Some(self.keeper))
    }
}

/// The living processes that have this variable or are in this session, with their descendants.
pub fn marked(mark: &str, session: Option<Pid>) -> Vec<Process> {
    let entry = format!("{mark}=");
    descend(table(), |each| {
        let environment = fs::read(in_proc(each.pid, "environ"));
        let has_mark =
            environment.is_ok_and(|it| memchr::memmem::find(&it, entry.as_bytes()).is_some());
        // A zombie has no program any more.
        let lives = || fs::read_link(in_proc(each.pid, "exe")).is_ok();
        has_mark || (session.is_some() && lives() && each.session == session)
    })
}

/// Whether the process or an ancestor was started with this `NAME=value`; `None` if it is gone.
pub fn inherits(pid: Pid, entry: &[u8]) -> Option<bool> {
    let mut line = std::iter::successors(Some(look_up(pid)?), |each| look_up(each.parent?));
    Some(line.any(|each| {
        let environment = fs::read(in_proc(each.pid, "environ"));
        environment.is_ok_and(|it| it.split(|&byte| byte == 0).any(|it| it == entry))
    }))
}

fn in_proc(pid: Pid, name: &str) -> String {
    format!("/proc/{}/{name}", pid.as_raw_nonzero())
}

fn table() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| parse_pid(entry.file_name().to_str()?));
    pids.filter_map(look_up).collect()
}

impl Process {
    /// False if this user may not signal it.
    pub fn signal(&self, signal: Signal) -> bool {
        // A child keeps its id until the keeper collects it.
        let sent = if self.orphan {
            process::kill_process(self.pid, signal)
        } else {
            // The descriptor refers to one process, and the start time shows which. Without
            // pidfds, it is signalled later, as an orphan.
            process::pidfd_open(self.pid, PidfdFlags::empty()).and_then(|fd| {
                match look_up(self.pid) {
                    Some(now) if now.start == self.start => process::pidfd_send_signal(fd, signal),
                    _ => Ok(()),
                }
            })
        };
        sent != Err(Errno::PERM)
    }
}

fn look_up(pid: Pid) -> Option<Process> {
    let stat = fs::read(in_proc(pid, "stat")).ok()?;
    // The name before these fields may hold any byte.
    let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let mut fields = fields.split_whitespace();
    Some(Process {
        pid,
        parent: parse_pid(fields.nth(1)?),
        session: parse_pid(fields.nth(1)?),
        start: fields.nth(15)?.to_owned(),
        orphan: false,
    })
}

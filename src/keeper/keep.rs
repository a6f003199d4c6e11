//! The keeper's own process: it starts one command, and leaves only when all of it has ended.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::family::Family;
use super::{Exit, GRACE, Order, PATIENCE};

/// The end of a grandchild raises no signal here, so a sweep looks again this often.
const LOOK_AGAIN: Duration = Duration::from_millis(20);

pub fn main() -> ExitCode {
    match serve() {
        Ok(Exit::Code(code)) => ExitCode::from(code as u8),
        Ok(Exit::Signal(signal)) => ExitCode::from(128 + signal as u8),
        Err(cause) => {
            let _ = writeln!(io::stderr(), "loopui: cannot run a command: {cause}");
            ExitCode::from(126)
        }
    }
}

fn serve() -> io::Result<Exit> {
    let mut lifeline = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let children = alarm(&[SIGCHLD])?;
    // Catching these also gives the command their defaults, should they have been ignored.
    let signals = alarm(&[SIGTERM, SIGINT, SIGHUP, SIGQUIT])?;
    let mut line = String::new();
    BufReader::new(&lifeline).read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    let fence = order.fence.as_deref().map(hold).transpose()?;

    let stops = [&lifeline, &signals];
    // The next supervisor may have passed the fence before it was held.
    let exit = if any_ready(&stops, Some(Duration::ZERO)) {
        Exit::Signal(SIGTERM)
    } else {
        let file = order
            .fence
            .as_ref()
            .map(|it| order.mark.file(Path::new(it)));
        // On a full disk the command still runs.
        let record = |text: &str| _ = file.as_ref().map(|file| fs::write(file, text));
        record("");
        let exit = match Watch::start(&order, children) {
            Ok(watch) => {
                record(&watch.command.as_raw_nonzero().to_string());
                watch.until_gone(stops)
            }
            Err(cause) => refuse(&order, &cause),
        };
        let _ = file.map(fs::remove_file);
        exit
    };
    drop(fence);
    let _ = lifeline.write_all(&serde_json::to_vec(&exit)?);
    Ok(exit)
}

fn hold(fence: &OsStr) -> io::Result<File> {
    let file = File::options().append(true).create(true).open(fence)?;
    file.lock_shared()?;
    Ok(file)
}

fn refuse(order: &Order, cause: &io::Error) -> Exit {
    let program = order.argv.first().cloned().unwrap_or_default();
    let (why, code) = match cause.kind() {
        ErrorKind::NotFound => ("command not found".to_owned(), 127),
        _ => (cause.to_string(), 126),
    };
    let _ = writeln!(io::stderr(), "loopui: {}: {why}", program.display());
    Exit::Code(code)
}

struct Watch {
    command: Pid,
    exit: Option<Exit>,
    family: Family,
    /// Readable when a child has changed state.
    children: UnixStream,
}

impl Watch {
    fn start(order: &Order, children: UnixStream) -> io::Result<Self> {
        let (program, arguments) = order.argv.split_first().ok_or(ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(if order.terminal {
            Stdio::from(io::stdout())
        } else {
            Stdio::null()
        });
        command.env(&order.mark.name, "1");
        let family = Family::found(&order.mark.name)?;
        lead_a_session(&mut command, order.terminal);
        Ok(Self {
            command: Pid::from_child(&command.spawn()?),
            exit: None,
            family,
            children,
        })
    }

    fn until_gone(mut self, stops: [&UnixStream; 2]) -> Exit {
        while self.exit.is_none() && !any_ready(&stops, Some(Duration::ZERO)) {
            any_ready(&[stops[0], stops[1], &self.children], None);
            self.reap();
        }
        self.sweep();
        self.exit.unwrap_or(Exit::Signal(Signal::KILL.as_raw()))
    }

    fn sweep(&mut self) {
        let began = Instant::now();
        let mut warned = HashSet::new();
        while began.elapsed() < GRACE + PATIENCE {
            let has_children = self.reap();
            let members = self.family.members(self.command, has_children);
            if members.is_empty() && !has_children {
                return;
            }
            let (first, overdue) = (warned.is_empty(), began.elapsed() >= GRACE);
            let mut within_reach = members.is_empty();
            for member in members {
                within_reach |= if overdue {
                    member.signal(Signal::KILL)
                // What a process starts to clean up after itself is left to it.
                } else if (first || member.orphan) && warned.insert(member.identity()) {
                    member.signal(Signal::TERM) && member.signal(Signal::CONT)
                } else {
                    true
                };
            }
            if overdue && !within_reach {
                return;
            }
            any_ready(&[&self.children], Some(LOOK_AGAIN));
        }
    }

    /// Collects the children that have ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        let _ = self.children.read(&mut [0; 256]);
        loop {
            match rustix::process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
                Ok(Some((pid, _))) if pid != self.command || self.exit.is_some() => {}
                // An agent suspends itself at Ctrl-Z, and no shell is there to bring it back.
                Ok(Some((pid, status))) if status.stopped() => {
                    let _ = rustix::process::kill_process_group(pid, Signal::CONT);
                }
                Ok(Some((_, status))) => {
                    self.exit = Some(Exit::new(status.exit_status(), status.terminating_signal()));
                }
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}

#[expect(unsafe_code, reason = "std has no safe way to start a session")]
fn lead_a_session(command: &mut Command, terminal: bool) {
    let prepare = move || {
        rustix::process::setsid()?;
        if terminal {
            rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
        }
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        Ok(())
    };
    // SAFETY: the keeper has one thread, and `prepare` makes only system calls.
    unsafe { command.pre_exec(prepare) };
}

/// A socket that becomes readable at any of these signals.
fn alarm(signals: &[i32]) -> io::Result<UnixStream> {
    let (heard, rung) = UnixStream::pair()?;
    heard.set_nonblocking(true)?;
    for &signal in signals {
        signal_hook::low_level::pipe::register(signal, rung.try_clone()?)?;
    }
    Ok(heard)
}

fn any_ready(sockets: &[&UnixStream], within: Option<Duration>) -> bool {
    let watched = sockets.iter().map(|each| PollFd::new(each, PollFlags::IN));
    let within = within.and_then(|span| Timespec::try_from(span).ok());
    poll(&mut watched.collect::<Vec<_>>(), within.as_ref()).is_ok_and(|ready| ready > 0)
}

//! The keeper's own process: it starts one command, and leaves only when all of it has ended.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::descendants::Descendants;
use super::{EndMessage, Exit, GRACE, KILL_WAIT, StartMessage};

/// The end of a grandchild raises no signal here, so ending them looks again this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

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
    let mut control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let children = on_signals(&[SIGCHLD])?;
    // Catching these also gives the command their defaults, should they have been ignored.
    let signals = on_signals(&[SIGTERM, SIGINT, SIGHUP, SIGQUIT])?;
    let mut line = String::new();
    BufReader::new(&control).read_line(&mut line)?;
    let message: StartMessage = serde_json::from_str(&line)?;
    let lock = message.lock.as_deref().map(lock_shared).transpose()?;

    let (stops, mut had_leftovers) = ([&control, &signals], false);
    // The next supervisor may have found the lock free before this keeper took it.
    let exit = if any_ready(&stops, Some(Duration::ZERO)) {
        Exit::Signal(SIGTERM)
    } else {
        let file = message
            .lock
            .as_ref()
            .map(|it| message.mark.file(Path::new(it)));
        // On a full disk the command still runs.
        let record = |text: &str| _ = file.as_ref().map(|file| fs::write(file, text));
        record("");
        let exit = match Child::start(&message, children) {
            Ok(child) => {
                record(&child.command.as_raw_nonzero().to_string());
                child.wait(stops, &mut had_leftovers)
            }
            Err(cause) => cannot_start(&message, &cause),
        };
        for path in message.forbidden.iter().map(Into::into).chain(file) {
            let _ = fs::remove_file::<PathBuf>(path);
        }
        exit
    };
    drop(lock);
    let _ = control.write_all(&serde_json::to_vec(&EndMessage {
        exit,
        had_leftovers,
    })?);
    Ok(exit)
}

fn lock_shared(path: &OsStr) -> io::Result<File> {
    let file = File::options().append(true).create(true).open(path)?;
    file.lock_shared()?;
    Ok(file)
}

fn cannot_start(message: &StartMessage, cause: &io::Error) -> Exit {
    let program = message.argv.first().cloned().unwrap_or_default();
    let (why, code) = match cause.kind() {
        ErrorKind::NotFound => ("command not found".to_owned(), 127),
        _ => (cause.to_string(), 126),
    };
    let _ = writeln!(io::stderr(), "loopui: {}: {why}", program.display());
    Exit::Code(code)
}

struct Child {
    command: Pid,
    is_sandbox: bool,
    exit: Option<Exit>,
    descendants: Descendants,
    /// Readable when a child has changed state.
    children: UnixStream,
}

impl Child {
    fn start(message: &StartMessage, children: UnixStream) -> io::Result<Self> {
        let (program, arguments) = message.argv.split_first().ok_or(ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(if message.terminal {
            Stdio::from(io::stdout())
        } else {
            Stdio::null()
        });
        command.env(&message.mark.name, "1");
        let descendants = Descendants::track(&message.mark.name)?;
        start_session(&mut command, message.terminal);
        Ok(Self {
            command: Pid::from_child(&command.spawn()?),
            is_sandbox: message.is_sandbox,
            exit: None,
            descendants,
            children,
        })
    }

    fn wait(mut self, stops: [&UnixStream; 2], had_leftovers: &mut bool) -> Exit {
        while self.exit.is_none() && !any_ready(&stops, Some(Duration::ZERO)) {
            any_ready(&[stops[0], stops[1], &self.children], None);
            self.reap();
        }
        *had_leftovers = self.end_all();
        self.exit.unwrap_or(Exit::Signal(Signal::KILL.as_raw()))
    }

    /// Returns whether there was anything to end.
    fn end_all(&mut self) -> bool {
        let began = Instant::now();
        let mut warned = HashSet::new();
        while began.elapsed() < GRACE + KILL_WAIT {
            let has_children = self.reap();
            let living = self.descendants.living(self.command, has_children);
            if living.is_empty() && !has_children {
                break;
            }
            let (first, overdue) = (warned.is_empty(), began.elapsed() >= GRACE);
            let mut within_reach = living.is_empty();
            for process in living {
                within_reach |= if overdue {
                    process.signal(Signal::KILL)
                // bubblewrap ends with its command, and ending it sooner would hang up the terminal.
                } else if self.is_sandbox && process.identity().0 == self.command {
                    true
                // A child that is started after the TERM may be cleaning up, so its parent ends it.
                } else if (first || process.orphan) && warned.insert(process.identity()) {
                    process.signal(Signal::TERM) && process.signal(Signal::CONT)
                } else {
                    true
                };
            }
            if overdue && !within_reach {
                break;
            }
            any_ready(&[&self.children], Some(POLL_INTERVAL));
        }
        // A sandbox has a process of its own, which outlasts the command by a moment.
        warned.len() > usize::from(self.is_sandbox)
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
fn start_session(command: &mut Command, terminal: bool) {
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
fn on_signals(signals: &[i32]) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    for &signal in signals {
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    Ok(reader)
}

fn any_ready(sockets: &[&UnixStream], within: Option<Duration>) -> bool {
    let watched = sockets.iter().map(|each| PollFd::new(each, PollFlags::IN));
    let within = within.and_then(|span| Timespec::try_from(span).ok());
    poll(&mut watched.collect::<Vec<_>>(), within.as_ref()).is_ok_and(|ready| ready > 0)
}

//! Runs a child process to its end or its time limit, and collects what it prints.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, ExitStatus};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{Cancel, Env, Secrets, limits, text};

/// From TERM to KILL. A keeper needs this long to give its own command a grace period.
const GRACE: Duration = Duration::from_secs(5);

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    env: Env,
}

impl Output {
    /// What it printed, without secrets and short enough for a message.
    pub fn words(&self) -> String {
        let both = [&self.stdout, &self.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let masked = Secrets::of(&self.env).mask(&both.concat());
        match text::plain(&text::ends(&masked, 2000)).trim() {
            "" => self.status.to_string(),
            words => words.to_owned(),
        }
    }
}

/// The output of a command that succeeded; else its last words, or why it could not run.
pub fn succeeded(ran: io::Result<Output>) -> Result<Output, String> {
    match ran {
        Ok(output) if output.status.success() => Ok(output),
        Ok(output) => Err(output.words()),
        Err(error) => Err(error.to_string()),
    }
}

/// A command that has `env` and nothing of this process's own environment.
pub fn command(program: impl AsRef<OsStr>, env: &Env, dir: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env.iter()).current_dir(dir);
    command
}

/// A file to give to a child as its input.
pub fn input(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

pub fn run(command: &mut Command, stdin: &[u8], limit: Duration) -> io::Result<Output> {
    Child::start(command.stdin(input(stdin)?))?.wait(limit, &Cancel::default())
}

/// Its output goes to files, so neither a full pipe nor a daemon that it leaves can block us.
pub struct Child {
    process: process::Child,
    stdout: File,
    stderr: File,
    env: Env,
}

impl Child {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let streams = command
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        let process = streams.process_group(0).spawn()?;
        let env =
            (command.get_envs()).filter_map(|(name, value)| Some((name.into(), value?.into())));
        Ok(Self {
            env: Vec::from_iter(env).into(),
            process,
            stdout,
            stderr,
        })
    }

    /// At the limit or a cancel its process group is ended, and the error has its last words.
    pub fn wait(mut self, limit: Duration, cancel: &Cancel) -> io::Result<Output> {
        let pid = Pid::from_child(&self.process);
        let (sender, has_ended) = mpsc::channel();
        let on_cancel = sender.clone();
        cancel.on_cancel(move || _ = on_cancel.send(false));
        // It stays unreaped until the signals are sent, so its id cannot have been reused.
        thread::spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            let _ = sender.send(true);
        });
        let ended = has_ended.recv_timeout(limit);
        if ended != Ok(true) {
            let _ = kill_process_group(pid, Signal::TERM);
            let _ = has_ended.recv_timeout(GRACE);
            let _ = kill_process_group(pid, Signal::KILL);
        }
        let output = Output {
            status: self.process.wait()?,
            stdout: written(self.stdout)?,
            stderr: written(self.stderr)?,
            env: self.env,
        };
        let why = match ended {
            Ok(true) => return Ok(output),
            Ok(false) => "stopped".to_owned(),
            Err(_) => format!("timed out after {}", text::span(limit)),
        };
        Err(io::Error::other(format!("{why}: {}", output.words())))
    }
}

fn written(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::CHILD_OUTPUT_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bash(script: &str, limit: Duration) -> io::Result<Output> {
        run(Command::new("bash").args(["-c", script]), b"in", limit)
    }

    #[test]
    fn both_streams_and_the_status_come_back() {
        let output = bash("cat; echo ' out' >&2; exit 3", Duration::from_mins(1)).unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert_eq!(output.words(), "in out");
    }

    #[test]
    fn a_hang_is_an_error() {
        let error = bash("sleep 600", Duration::from_millis(50)).err().unwrap();
        assert!(error.to_string().starts_with("timed out after"));
    }

    #[test]
    fn a_hang_that_ignores_term_is_ended_too() {
        assert!(bash("trap '' TERM; sleep 600", Duration::from_millis(50)).is_err());
    }

    #[test]
    fn a_cancel_ends_the_wait() {
        let (child, cancel) = (
            Child::start(Command::new("sleep").arg("600")),
            Cancel::default(),
        );
        cancel.cancel();
        let error = child
            .unwrap()
            .wait(Duration::from_hours(1), &cancel)
            .err()
            .unwrap();
        assert!(error.to_string().starts_with("stopped"));
    }
}

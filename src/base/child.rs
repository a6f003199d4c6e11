//! Runs one of loopui's own errands, such as git, to its end or its time limit.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{Env, limits, text};

const GRACE: Duration = Duration::from_secs(2);

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// What it printed, short enough for a message.
    pub fn words(&self) -> String {
        let both = [&self.stdout, &self.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        match text::plain(&text::ends(&both.concat(), 2000)).trim() {
            "" => self.status.to_string(),
            words => words.to_owned(),
        }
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

/// Its streams are files, so neither a full pipe nor a daemon that it leaves behind can block us.
pub fn run(command: &mut Command, stdin: &[u8], limit: Duration) -> io::Result<Output> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command
        .stdin(input(stdin)?)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .process_group(0)
        .spawn()?;
    let pid = Pid::from_child(&child);
    let (sender, ended) = mpsc::channel();
    // It stays unreaped until the signals are sent, so its id cannot have been reused.
    thread::spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
        let _ = sender.send(());
    });
    if ended.recv_timeout(limit).is_err() {
        let _ = kill_process_group(pid, Signal::TERM);
        let _ = ended.recv_timeout(GRACE);
        let _ = kill_process_group(pid, Signal::KILL);
        child.wait()?;
        let message = format!("timed out after {}", text::span(limit));
        return Err(io::Error::new(io::ErrorKind::TimedOut, message));
    }
    Ok(Output {
        status: child.wait()?,
        stdout: written(stdout)?,
        stderr: written(stderr)?,
    })
}

fn written(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::ERRAND_OUTPUT_BYTES as u64)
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
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
    }
}

//! A service's command under a keeper, with the end of its output.

use std::io::{self, PipeReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::base::{At, Result, Secrets, text};
use crate::keeper::{self, Invocation, Running};

/// A keeper ends everything once its command has ended. So that a command may put a daemon in the
/// background and exit, this wrapper stays after it.
const RUN_AND_STAY: &str = r#""$@" || exit; while sleep 86400; do :; done"#;
const TAIL_BYTES: usize = 16 * 1024;

pub struct Process {
    running: Running,
    /// Sent once the output has ended.
    tail: Receiver<String>,
}

impl Process {
    pub fn start(mut command: Invocation) -> Result<Self> {
        let wrapper = ["bash", "-c", RUN_AND_STAY, "bash"].map(Into::into);
        command.argv.splice(..0, wrapper);
        let pipe = io::pipe().and_then(|(output, end)| Ok((output, end.try_clone()?, end)));
        let (output, stdout, stderr) = pipe.at("start a service in", &command.dir)?;
        let running = keeper::spawn(&command, stdout.into(), stderr.into())?;
        let (sender, tail) = mpsc::channel();
        let secrets = Secrets::of(&command.env);
        thread::spawn(move || sender.send(secrets.mask(&tail_of(output))));
        Ok(Self { running, tail })
    }

    pub fn has_failed(&self) -> bool {
        let mut ended = [PollFd::new(&self.running, PollFlags::IN)];
        poll(&mut ended, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
    }

    /// Returns a sentence with its last lines, if it printed any.
    pub fn end(self) -> String {
        drop(self.running);
        // A process that got away from the keeper may hold the pipe open.
        let tail = self.tail.recv_timeout(Duration::from_secs(1));
        let tail = tail.unwrap_or_default();
        let lines: Vec<_> = tail.trim_end().lines().collect();
        match lines[lines.len().saturating_sub(5)..].join("\n") {
            last if last.is_empty() => last,
            last => format!("It last printed:\n{}", text::ends(&last, 1000)),
        }
    }
}

fn tail_of(mut output: PipeReader) -> String {
    let (mut tail, mut buffer) = (Vec::new(), vec![0; TAIL_BYTES]);
    loop {
        match output.read(&mut buffer) {
            Ok(length @ 1..) => tail.extend_from_slice(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return text::plain(&String::from_utf8_lossy(&tail)),
        }
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
}

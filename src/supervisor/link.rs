//! A client's end of a connection to a supervisor.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::wire::{self, Down, Greeting, Up};
use crate::base::{Error, Result};

const GREETING_TIMEOUT: Duration = Duration::from_secs(30);

/// Dropping it hangs up, and waits for a supervisor that runs in this process.
pub struct Link {
    incoming: BufReader<UnixStream>,
    pub sender: Sender,
    pub(super) supervisor: Option<JoinHandle<Result<()>>>,
}

/// Sends from any thread.
#[derive(Clone)]
pub struct Sender(Arc<Mutex<UnixStream>>);

impl Sender {
    /// A supervisor that has gone is found out by whoever listens.
    pub fn send(&self, message: &Up) {
        let mut stream = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = stream.write_all(&wire::line(message));
    }

    pub fn hang_up(&self) {
        let stream = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = stream.shutdown(Shutdown::Both);
    }
}

impl Link {
    /// `None` if the supervisor was just leaving. With `halt`, any version will do.
    pub(super) fn greet(stream: UnixStream, halt: Option<&str>) -> Result<Option<Self>> {
        match Self::exchange(stream, &Greeting::new(halt)) {
            Ok((link, theirs)) if theirs.version == wire::VERSION || halt.is_some() => {
                Ok(Some(link))
            }
            Ok((_, Greeting { version, pid, .. })) => Err(Error::usage(format!(
                "this project's supervisor (process {pid}) is loopui {version}, and this is {}",
                wire::VERSION
            ))
            .hint("stop it with `loopui halt` and close its screen, then `loopui resume`")),
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Err(unresponsive())
            }
            Err(_) => Ok(None),
        }
    }

    fn exchange(mut stream: UnixStream, ours: &Greeting) -> io::Result<(Self, Greeting)> {
        stream.write_all(&wire::line(ours))?;
        stream.set_read_timeout(Some(GREETING_TIMEOUT))?;
        let mut link = Self {
            sender: Sender(Arc::new(Mutex::new(stream.try_clone()?))),
            incoming: BufReader::with_capacity(64 << 10, stream),
            supervisor: None,
        };
        let theirs = link.read()?;
        link.incoming.get_ref().set_read_timeout(None)?;
        Ok((link, theirs))
    }

    pub fn receive(&mut self) -> Result<Down> {
        self.read().map_err(|_| {
            Error::failure("the supervisor has gone")
                .hint("`loopui status` shows where the loop stands, and `loopui run` goes on")
        })
    }

    /// Waits for the answer to a command.
    pub fn answer(&mut self) -> Result<()> {
        loop {
            if let Down::Answer(answer) = self.receive()? {
                return answer;
            }
        }
    }

    fn read<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        self.incoming.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.sender.hang_up();
        if let Some(supervisor) = self.supervisor.take() {
            let _ = supervisor.join();
        }
    }
}

pub(super) fn unresponsive() -> Error {
    Error::failure("this project's supervisor does not answer")
        .hint("if a `loopui run` was suspended with Ctrl-Z, bring it back with `fg`")
}

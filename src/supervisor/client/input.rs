//! Reads the terminal, and sends on what the person does.

use std::io;
use std::os::unix::net::UnixStream;
use std::thread::JoinHandle;
use std::time::Duration;

use crossterm::event::Event;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::SIGWINCH;
use signal_hook::low_level::{pipe, unregister};

use super::decoder::Decoder;
use super::terminal;
use crate::base::{Error, Result};
use crate::supervisor::link::Sender;
use crate::supervisor::wire::Up;

/// An escape that nothing follows for this long is the key of that name.
const ESCAPE_TIME: Duration = Duration::from_millis(20);

/// Reads until dropped. After that the terminal's input is left for others.
pub struct InputReader(Option<(UnixStream, JoinHandle<()>)>);

impl InputReader {
    /// The first thing that it sends is the size.
    pub fn start(sender: Sender) -> Result<Self> {
        let start = || -> io::Result<Self> {
            let (stop, stopped) = UnixStream::pair()?;
            let (signal, resized) = UnixStream::pair()?;
            let hook = pipe::register(SIGWINCH, signal)?;
            let thread = std::thread::Builder::new()
                .name("input".into())
                .spawn(move || {
                    if relay(&sender, &resized, &stopped).is_err() {
                        sender.hang_up();
                    }
                    unregister(hook);
                })?;
            Ok(Self(Some((stop, thread))))
        };
        start().map_err(|cause| Error::failure(format!("cannot read the terminal: {cause}")))
    }
}

impl Drop for InputReader {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            let _ = stop.shutdown(std::net::Shutdown::Both);
            let _ = thread.join();
        }
    }
}

/// An error means that the terminal has gone.
fn relay(sender: &Sender, resized: &UnixStream, stopped: &UnixStream) -> Result<(), Errno> {
    let (input, mut decoder, mut chunk) = (io::stdin(), Decoder::default(), [0; 4096]);
    let send_size = || {
        let (columns, rows) = terminal::size();
        sender.send(&Up::Input(Event::Resize(columns, rows)));
    };
    send_size();
    loop {
        let mut watched = [
            PollFd::new(&input, PollFlags::IN),
            PollFd::new(resized, PollFlags::IN),
            PollFd::new(stopped, PollFlags::IN),
        ];
        let timeout = Timespec::try_from(ESCAPE_TIME).ok();
        let outcome = poll(
            &mut watched,
            timeout.filter(|_| decoder.is_ambiguous()).as_ref(),
        );
        let messages = match (outcome, watched.map(|each| !each.revents().is_empty())) {
            (Ok(0), _) => decoder.flush_as_key(),
            (Ok(_), [_, _, true]) => return Ok(()),
            (Ok(_), [_, true, _]) => {
                let _ = rustix::io::read(resized, &mut chunk);
                send_size();
                continue;
            }
            (Ok(_), _) => match rustix::io::read(&input, &mut chunk) {
                Ok(length @ 1..) => decoder.feed(&chunk[..length]),
                Err(Errno::INTR | Errno::AGAIN) => continue,
                _ => return Err(Errno::IO),
            },
            (Err(Errno::INTR), _) => continue,
            (Err(cause), _) => return Err(cause),
        };
        messages.iter().for_each(|message| sender.send(message));
    }
}

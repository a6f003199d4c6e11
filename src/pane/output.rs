//! The thread that carries one command's output to the emulator. It waits for no screen.

use std::io::Read;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::emulator::Emulator;
use super::pty::{OutputSide, Pty};
use super::{Filter, Pane, Signal};
use crate::base::{Error, Result};
use crate::keeper::Exit;

/// The emulator is locked for one chunk at a time, which bounds how long a frame waits for it.
const CHUNK: usize = 16 << 10;
/// In a flood the screen, the timers and the backlog get their turn after this many bytes. That is
/// more than a PTY holds, so one burst reads all that an ended command left.
const BURST: usize = 128 << 10;

type Listener = Box<dyn Fn(Signal) + Send + Sync>;

struct OutputThread {
    pane: Pane,
    side: OutputSide,
    filter: Option<Filter>,
    signal: Listener,
}

pub fn spawn(pane: Pane, side: OutputSide, filter: Option<Filter>, signal: Listener) -> Result<()> {
    let output = OutputThread {
        pane,
        side,
        filter,
        signal,
    };
    let thread = std::thread::Builder::new().name("pane".into());
    match thread.spawn(|| output.run()) {
        Ok(_) => Ok(()),
        Err(cause) => Err(Error::failure(format!("cannot start a thread: {cause}"))),
    }
}

impl OutputThread {
    fn run(mut self) {
        let mut chunk = vec![0; CHUNK];
        let mut ended = false;
        while !ended {
            ended = self.wait();
            self.drain(&mut chunk);
        }
        let last = self.filter.as_mut().map(|filter| filter(&[]));
        self.show(|emulator| {
            emulator.feed(&last.unwrap_or_default());
            emulator.end_frame();
        });
        let exit = self.side.kept.wait().unwrap_or(Exit::Code(1));
        let mut state = self.pane.state();
        (state.pty, state.attended_until) = (None, None);
        drop(state);
        (self.pane.0.wake)();
        (self.signal)(Signal::Exited(exit));
    }

    /// Sleeps until there is something to do. True once the job has ended.
    fn wait(&self) -> bool {
        let timeout = self.run_timers().and_then(|deadline| {
            Timespec::try_from(deadline.saturating_duration_since(Instant::now())).ok()
        });
        let mut interest = PollFlags::IN;
        let flushed = self.pane.state().pty.as_mut().is_none_or(Pty::flush);
        interest.set(PollFlags::OUT, !flushed);
        let mut watched = [
            PollFd::new(&self.side.master, interest),
            PollFd::new(&self.side.woken_by, PollFlags::IN),
            PollFd::new(&self.side.kept, PollFlags::IN),
        ];
        let _ = poll(&mut watched, timeout.as_ref());
        let [_, woken_by, ended] = watched.map(|each| !each.revents().is_empty());
        if woken_by {
            let _ = (&self.side.woken_by).read(&mut [0; 256]);
        }
        ended
    }

    /// Does what is due, and returns when the next thing will be.
    fn run_timers(&self) -> Option<Instant> {
        let now = Instant::now();
        let mut state = self.pane.state();
        let left = state.attended_until.take_if(|until| *until <= now);
        let (attention, mut frame) = (state.attended_until, state.emulator.frame_deadline());
        drop(state);
        if left.is_some() {
            (self.signal)(Signal::Unattended);
        }
        if frame.take_if(|deadline| *deadline <= now).is_some() {
            self.show(Emulator::end_frame);
        }
        attention.into_iter().chain(frame).min()
    }

    fn drain(&mut self, chunk: &mut [u8]) {
        let mut burst = 0;
        while burst < BURST
            && let Ok(length @ 1..) = self.side.master.read(chunk)
        {
            let raw = &chunk[..length];
            let filtered = self.filter.as_mut().map(|filter| filter(raw));
            let shown = filtered.as_deref().unwrap_or(raw);
            self.pane.state().emulator.feed(shown);
            burst += length;
        }
        if burst > 0 {
            self.show(Emulator::flush);
        }
    }

    fn show(&self, change: impl FnOnce(&mut Emulator)) {
        for report in self.pane.show(change) {
            (self.signal)(Signal::Report(report));
        }
    }
}

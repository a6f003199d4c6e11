//! The PTY of one command, and writing to it without blocking.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use portable_pty::{MasterPty, PtySize};
use ratatui::layout::Size;
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, InputModes, OptionalActions};

use crate::base::{Env, Error, Result};
use crate::keeper::{self, Invocation, Running};

/// How much may wait for a command that does not read: of typing, and of answers to its queries.
const TYPING_BACKLOG: usize = 8 << 20;
const ANSWER_BACKLOG: usize = 64 << 10;

/// These describe the person's terminal, which the command is not in.
const OUTER_TERMINAL: [&str; 14] = [
    "COLUMNS",
    "LINES",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TERMCAP",
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "KITTY_WINDOW_ID",
    "WEZTERM_PANE",
    "ITERM_SESSION_ID",
    "VTE_VERSION",
    "WT_SESSION",
];

pub struct Pty {
    control: Box<dyn MasterPty + Send>,
    master: File,
    backlog: VecDeque<u8>,
    wake: UnixStream,
}

/// What the output thread waits on.
pub struct OutputSide {
    pub master: File,
    pub woken_by: UnixStream,
    pub kept: Running,
    /// Held open, so that macOS keeps the last output until it has been read.
    pub _slave: OwnedFd,
}

impl Pty {
    pub fn start(job: &Invocation, size: Size) -> Result<(Self, OutputSide)> {
        let failed =
            |cause| Error::failure(format!("cannot open a terminal for the agent: {cause}"));
        let (pty, slave, woken_by) = Self::open(size).map_err(failed)?;
        let env = OUTER_TERMINAL
            .into_iter()
            .fold(job.env.clone(), Env::without);
        let env = env
            .with("TERM", "xterm-256color")
            .with("COLORTERM", "truecolor");
        let job = Invocation { env, ..job.clone() };
        let side = OutputSide {
            master: pty.master.try_clone().map_err(failed)?,
            woken_by,
            kept: keeper::spawn_on_terminal(&job, slave.try_clone().map_err(failed)?)?,
            _slave: slave,
        };
        Ok((pty, side))
    }

    fn open(size: Size) -> io::Result<(Self, OwnedFd, UnixStream)> {
        let pair = portable_pty::native_pty_system().openpty(pty_size(size));
        let pair = pair.map_err(io::Error::other)?;
        let name = pair.master.tty_name().ok_or(ErrorKind::NotFound)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(name, flags, Mode::empty())?;
        // Backspace then takes back a whole character.
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;

        let master = descriptor(&*pair.master)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let (wake, woken_by) = UnixStream::pair()?;
        wake.set_nonblocking(true)?;
        let pty = Self {
            control: pair.master,
            master: master.into(),
            backlog: VecDeque::new(),
            wake,
        };
        Ok((pty, slave, woken_by))
    }

    pub fn resize(&self, size: Size) {
        let _ = self.control.resize(pty_size(size));
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.queue(bytes, TYPING_BACKLOG);
    }

    pub fn answer(&mut self, bytes: &[u8]) {
        self.queue(bytes, ANSWER_BACKLOG);
    }

    fn queue(&mut self, bytes: &[u8], limit: usize) {
        if !bytes.is_empty() && self.backlog.len() < limit {
            self.backlog.extend(bytes);
            if !self.flush() {
                self.wake();
            }
        }
    }

    /// Writes what the command has room for, and says whether that was all.
    pub fn flush(&mut self) -> bool {
        while !self.backlog.is_empty() {
            match self.master.write(self.backlog.as_slices().0) {
                Ok(written @ 1..) => drop(self.backlog.drain(..written)),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
                _ => self.backlog.clear(),
            }
        }
        true
    }

    /// Has the output thread look again at what it waits for.
    pub fn wake(&self) {
        let _ = (&self.wake).write(&[0]);
    }
}

#[expect(unsafe_code, reason = "portable-pty lends only a raw descriptor")]
fn descriptor(master: &dyn MasterPty) -> io::Result<OwnedFd> {
    let raw = master.as_raw_fd().ok_or(ErrorKind::Unsupported)?;
    // SAFETY: `master` keeps it open for as long as it is borrowed here.
    unsafe { BorrowedFd::borrow_raw(raw) }.try_clone_to_owned()
}

fn pty_size(size: Size) -> PtySize {
    PtySize {
        rows: size.height,
        cols: size.width,
        ..PtySize::default()
    }
}

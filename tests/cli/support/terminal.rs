//! A real PTY with an emulator behind it, in which a test types and looks as a person would.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{Processor, Rgb};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, tcgetattr};

use super::{LOOPUI, Scratch, eventually};

pub mod key {
    pub const ENTER: &str = "\r";
    /// Ctrl-]
    pub const LEAVE_PANE: &str = "\x1d";
}

/// What the terminal says of any colour that it is asked about.
const COLOUR: Rgb = Rgb {
    r: 0xfd,
    g: 0xf6,
    b: 0xe3,
};

pub struct Terminal<'a> {
    scratch: &'a Scratch,
    child: Box<dyn Child + Send + Sync>,
    control: Box<dyn MasterPty + Send>,
    master: Arc<File>,
    display: Arc<Mutex<Display>>,
    closing: Arc<AtomicBool>,
    reader: Option<JoinHandle<()>>,
}

pub struct Display {
    term: Term<Answerer>,
    received: Vec<u8>,
}

struct Answerer(Arc<File>);

impl EventListener for Answerer {
    fn send_event(&self, event: Event) {
        let answer = match event {
            Event::PtyWrite(answer) => answer,
            Event::ColorRequest(_, answer) => answer(COLOUR),
            _ => return,
        };
        let _ = (&*self.0).write_all(answer.as_bytes());
    }
}

impl<'a> Terminal<'a> {
    /// Runs loopui with these arguments, at 150×45.
    pub fn open(scratch: &'a Scratch, args: &[&str]) -> Self {
        Self::running(scratch, LOOPUI, args)
    }

    pub fn running(scratch: &'a Scratch, program: &str, args: &[&str]) -> Self {
        let pair = native_pty_system().openpty(size(150, 45)).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&scratch.root);
        command.env_clear();
        for (name, value) in &scratch.env {
            command.env(name, value);
        }
        let child = pair.slave.spawn_command(command).unwrap();
        // portable-pty's own writer types a last Enter and Ctrl-D when it is dropped.
        #[expect(unsafe_code, reason = "portable-pty lends only a raw descriptor")]
        // SAFETY: `pair.master` keeps it open.
        let master = unsafe { BorrowedFd::borrow_raw(pair.master.as_raw_fd().unwrap()) };
        let master = Arc::new(File::from(master.try_clone_to_owned().unwrap()));
        let config = Config {
            kitty_keyboard: true,
            ..Config::default()
        };
        let term = Term::new(config, &TermSize::new(150, 45), Answerer(master.clone()));
        let display = Arc::new(Mutex::new(Display {
            term,
            received: Vec::new(),
        }));
        let closing = Arc::new(AtomicBool::new(false));
        let shared = (master.clone(), display.clone(), closing.clone());
        let reader = std::thread::spawn(move || read(&shared.0, &shared.1, &shared.2));
        Self {
            scratch,
            child,
            control: pair.master,
            master,
            display,
            closing,
            reader: Some(reader),
        }
    }

    pub fn keys(&self, keys: &str) -> &Self {
        (&*self.master).write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until this text shows, on one row.
    #[track_caller]
    pub fn sees(&self, text: &str) -> &Self {
        self.until(&format!("{text:?} shows"), |shown| shown.contains(text))
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Self {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !holds(&self.text()) {
            assert!(
                Instant::now() < deadline,
                "gave up waiting until {what}:\n{}",
                self.text()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        self
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for cell in self.stall().term.grid().display_iter() {
            if cell.point.column == 0 {
                text = format!("{}\n", text.trim_end_matches(' '));
            }
            if !cell.flags.contains(Flags::WIDE_CHAR_SPACER) {
                text.push(cell.c);
            }
        }
        text
    }

    /// The screen's rows, with their colours and attributes.
    pub fn cells(&self) -> Vec<Vec<Cell>> {
        let display = self.stall();
        let grid = display.term.grid();
        let cells: Vec<_> = grid.display_iter().map(|cell| cell.cell.clone()).collect();
        cells.chunks(grid.columns()).map(<[Cell]>::to_vec).collect()
    }

    /// Every byte that the terminal has been sent.
    pub fn received(&self) -> String {
        String::from_utf8_lossy(&self.stall().received).into_owned()
    }

    /// The terminal reads no more until this is dropped.
    pub fn stall(&self) -> MutexGuard<'_, Display> {
        self.display.lock().unwrap()
    }

    pub fn resize(&self, columns: u16, rows: u16) -> &Self {
        self.stall()
            .term
            .resize(TermSize::new(columns.into(), rows.into()));
        self.control.resize(size(columns, rows)).unwrap();
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits until every mode is as a shell expects it.
    #[track_caller]
    pub fn is_restored(&self) -> &Self {
        self.until("the terminal is restored", |_| {
            let cooked = tcgetattr(&self.master).unwrap().local_modes;
            *self.stall().term.mode() == TermMode::default()
                && cooked.contains(LocalModes::ICANON | LocalModes::ECHO)
        })
    }

    #[track_caller]
    pub fn exits(&mut self, code: u32) -> &Self {
        let status = eventually("the program exits", || self.child.try_wait().unwrap());
        assert_eq!(status.exit_code(), code, "{status}:\n{}", self.text());
        self
    }

    /// Closes the window, and waits for the program in it to end.
    pub fn close(self) {
        let pid = self.pid();
        drop(self);
        eventually("the program ends", || (!super::is_alive(pid)).then_some(()));
    }
}

/// The hang-up ends the program. A drive outlives that, so after a failure it is halted.
impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.closing.store(true, Ordering::SeqCst);
        let _ = self.reader.take().map(JoinHandle::join);
        if std::thread::panicking() {
            self.scratch.loopui(&["halt"]);
        }
    }
}

fn read(mut master: &File, display: &Mutex<Display>, closing: &AtomicBool) {
    let (mut parser, mut chunk) = (<Processor>::new(), [0; 4096]);
    let glance = Timespec::try_from(Duration::from_millis(20)).unwrap();
    while !closing.load(Ordering::SeqCst) {
        if poll(&mut [PollFd::new(&master, PollFlags::IN)], Some(&glance)) == Ok(1) {
            let Ok(length @ 1..) = master.read(&mut chunk) else {
                return;
            };
            let display = &mut *display.lock().unwrap();
            display.received.extend(&chunk[..length]);
            parser.advance(&mut display.term, &chunk[..length]);
        }
    }
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

//! alacritty_terminal, made safe for whatever a command prints. No other folder names its types.

mod guard;
mod osc;
#[cfg(test)]
mod tests;
mod view;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::{Cursor, Dimensions};
use alacritty_terminal::index::Line;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::Processor;
use ratatui::layout::Size;

use self::guard::Guard;
use self::osc::{Piece, Sieve};
pub use self::view::xterm_colour;
use super::Report;
use super::input::{Modes, Tracking};

const HISTORY: usize = 10_000;
/// A smaller view shows a part: to reflow so narrow would push the history out.
const SMALLEST: Size = Size::new(20, 4);
const LARGEST: Size = Size::new(1000, 500);

/// One of a terminal's two default colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ink {
    Foreground,
    Background,
}

pub struct Emulator {
    sieve: Sieve,
    parser: Processor,
    guard: Guard,
    answers: Receiver<String>,
    reports: Vec<Report>,
}

/// Where answers to a command's queries go, in the order of the asking.
#[derive(Clone)]
struct Answers(Sender<String>);

impl Answers {
    fn push(&self, answer: impl Into<String>) {
        let _ = self.0.send(answer.into());
    }
}

impl EventListener for Answers {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(answer) = event {
            self.push(answer);
        }
    }
}

struct Extent(Size);

impl Dimensions for Extent {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.0.height.clamp(SMALLEST.height, LARGEST.height).into()
    }

    fn columns(&self) -> usize {
        self.0.width.clamp(SMALLEST.width, LARGEST.width).into()
    }
}

impl Emulator {
    pub fn new(size: Size) -> Self {
        let (sender, answers) = mpsc::channel();
        let config = Config {
            scrolling_history: HISTORY,
            ..Config::default()
        };
        let term = Term::new(config, &Extent(size), Answers(sender.clone()));
        Self {
            sieve: Sieve::default(),
            parser: Processor::new(),
            guard: Guard::new(term, Answers(sender)),
            answers,
            reports: Vec::new(),
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.contained(|this| {
            let (parser, guard) = (&mut this.parser, &mut this.guard);
            this.sieve.sift(bytes, |piece| match piece {
                Piece::Bytes(bytes) => {
                    // Given the rest of a split character and more at once, the parser may skip
                    // the next one.
                    let rest = bytes
                        .iter()
                        .take_while(|&&byte| byte & 0xc0 == 0x80)
                        .count();
                    parser.advance(guard, &bytes[..rest]);
                    parser.advance(guard, &bytes[rest..]);
                }
                Piece::Osc(b"7501;?") => {
                    // Queries that a held frame holds were asked first.
                    parser.stop_sync(guard);
                    guard.answers.push("\x1b]7501;?\x1b\\");
                }
                Piece::Osc(body) => {
                    let report = body.strip_prefix(b"7501;").and_then(Report::parse);
                    this.reports.extend(report);
                }
            });
        });
    }

    /// When a synchronized frame that has not been finished is to be shown as it is.
    pub fn frame_deadline(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    pub fn end_frame(&mut self) {
        self.contained(|this| this.parser.stop_sync(&mut this.guard));
    }

    /// The answers and the reports since the last call.
    pub fn take_output(&mut self) -> (Vec<u8>, Vec<Report>) {
        let answers = self.answers.try_iter().flat_map(String::into_bytes);
        (answers.collect(), std::mem::take(&mut self.reports))
    }

    pub fn size(&self) -> Size {
        let term = &self.guard.term;
        Size::new(term.columns() as u16, term.screen_lines() as u16)
    }

    /// True if that changed the size.
    pub fn resize(&mut self, size: Size) -> bool {
        let before = self.size();
        self.contained(|this| this.guard.term.resize(Extent(size)));
        self.size() != before
    }

    /// Moves what shows into the history, and forgets every mode of the last command.
    pub fn turn_page(&mut self) {
        let mut next = self.blank();
        let term = &mut self.guard.term;
        let lines = (0..term.screen_lines()).map(Line::from);
        let mut alternate = Vec::new();
        if term.mode().contains(TermMode::ALT_SCREEN) {
            alternate.extend(lines.clone().map(|line| term.grid()[line].clone()));
            term.swap_alt();
        }
        let grid = next.guard.term.grid_mut();
        std::mem::swap(grid, term.grid_mut());
        (grid.cursor, grid.saved_cursor) = (Cursor::default(), Cursor::default());
        view::shelve(grid);
        for (line, row) in lines.zip(alternate) {
            grid[line] = row;
        }
        view::shelve(grid);
        *self = next;
    }

    pub fn modes(&self) -> Modes {
        let on = |mode| self.guard.term.mode().contains(mode);
        let trackings = [
            (TermMode::MOUSE_MOTION, Tracking::Motion),
            (TermMode::MOUSE_DRAG, Tracking::Drags),
            (TermMode::MOUSE_REPORT_CLICK, Tracking::Clicks),
        ];
        let tracking = trackings.into_iter().find(|pair| on(pair.0));
        Modes {
            application_cursor: on(TermMode::APP_CURSOR),
            bracketed_paste: on(TermMode::BRACKETED_PASTE),
            focus: on(TermMode::FOCUS_IN_OUT),
            mouse: tracking.map_or(Tracking::Off, |pair| pair.1),
            sgr_mouse: on(TermMode::SGR_MOUSE),
            wheel_as_arrows: on(TermMode::ALT_SCREEN | TermMode::ALTERNATE_SCROLL),
            kitty: self.guard.kitty_flags(),
        }
    }

    pub fn set_ink(&mut self, ink: Ink, colour: [u8; 3]) {
        self.guard.inks[ink as usize] = colour;
    }

    fn blank(&self) -> Self {
        let mut blank = Self::new(self.size());
        blank.guard.inks = self.guard.inks;
        blank
    }

    /// A fault in the emulator costs the screen's contents, not the night's work.
    fn contained(&mut self, work: impl FnOnce(&mut Self)) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            work(self);
            self.guard.flush();
        }));
        if let Err(fault) = outcome {
            if cfg!(test) {
                std::panic::resume_unwind(fault);
            }
            *self = self.blank();
        }
    }
}

//! alacritty_terminal, made safe for whatever a command prints. No other folder names its types.

mod filter;
mod history;
mod osc;
mod pending;
mod row;
mod select;
#[cfg(test)]
mod tests;
mod view;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::Processor;
use ratatui::layout::Size;

use self::filter::FilteredTerm;
use self::history::HISTORY;
use self::osc::{OscScanner, Piece};
use self::row::Row;
use self::select::Viewpoint;
pub use self::view::xterm_colour;
use super::Report;
use super::input::{Modes, Tracking};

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
    osc: OscScanner,
    parser: Processor,
    filter: FilteredTerm,
    replies: Receiver<String>,
    reports: Vec<Report>,
    viewpoint: Viewpoint,
    /// The last drawing showed history, so an echo has nothing to be laid over.
    was_scrolled: bool,
    is_unused: bool,
}

/// Where answers to a command's queries go, in the order of the asking.
#[derive(Clone)]
struct QueryReplies(Sender<String>);

impl QueryReplies {
    fn push(&self, answer: impl Into<String>) {
        let _ = self.0.send(answer.into());
    }
}

impl EventListener for QueryReplies {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(answer) = event {
            self.push(answer);
        }
    }
}

struct GridSize(Size);

impl Dimensions for GridSize {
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
        let (sender, replies) = mpsc::channel();
        let config = Config {
            scrolling_history: HISTORY,
            ..Config::default()
        };
        let term = Term::new(config, &GridSize(size), QueryReplies(sender.clone()));
        Self {
            osc: OscScanner::default(),
            parser: Processor::new(),
            filter: FilteredTerm::new(term, QueryReplies(sender)),
            replies,
            reports: Vec::new(),
            viewpoint: Viewpoint::default(),
            was_scrolled: false,
            is_unused: true,
        }
    }

    /// Text waits for the next drawing, or for [`Emulator::flush`].
    pub fn feed(&mut self, bytes: &[u8]) {
        self.is_unused = false;
        self.catch_panic(|this| {
            let (parser, filter) = (&mut this.parser, &mut this.filter);
            this.osc.scan(bytes, |piece| match piece {
                Piece::Bytes(bytes) => {
                    // Given the rest of a split character and more at once, the parser may skip
                    // the next one.
                    let rest = bytes
                        .iter()
                        .take_while(|&&byte| byte & 0xc0 == 0x80)
                        .count();
                    parser.advance(filter, &bytes[..rest]);
                    parser.advance(filter, &bytes[rest..]);
                }
                Piece::Osc(b"7501;?") => {
                    // Queries inside an unfinished frame came first, so they are answered first.
                    parser.stop_sync(filter);
                    filter.replies.push("\x1b]7501;?\x1b\\");
                }
                Piece::Osc(body) => {
                    let report = body.strip_prefix(b"7501;").and_then(Report::parse);
                    this.reports.extend(report);
                }
            });
        });
    }

    pub fn flush(&mut self) {
        self.catch_panic(|this| this.filter.flush());
    }

    /// When a synchronized frame that has not been finished is to be shown as it is.
    pub fn frame_deadline(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    pub fn end_frame(&mut self) {
        self.catch_panic(|this| this.parser.stop_sync(&mut this.filter));
        self.flush();
    }

    /// The answers and the reports since the last call.
    pub fn take_output(&mut self) -> (Vec<u8>, Vec<Report>) {
        let replies = self.replies.try_iter().flat_map(String::into_bytes);
        (replies.collect(), std::mem::take(&mut self.reports))
    }

    pub fn size(&self) -> Size {
        let term = &self.filter.term;
        Size::new(term.columns() as u16, term.screen_lines() as u16)
    }

    /// True if that changed the size.
    pub fn resize(&mut self, size: Size) -> bool {
        let (before, size) = (self.size(), GridSize(size));
        let size = Size::new(size.columns() as u16, size.screen_lines() as u16);
        if size == before {
            return false;
        }
        // To grow a terminal takes megabytes for a moment, and most are resized only before use.
        if self.is_unused {
            *self = self.blank(size);
            return true;
        }
        self.catch_panic(|this| {
            this.filter.flush();
            let top = (this.scrollback().0 > 0).then(|| this.top());
            let is_main = !this.filter.is_alternate();
            let FilteredTerm { term, history, .. } = &mut this.filter;
            if is_main {
                let joined = usize::from(size.width.div_ceil(before.width));
                history.give_back(term.grid_mut(), usize::from(size.height) * joined);
            }
            if size.width != before.width {
                this.viewpoint = Viewpoint::at(history.reflow(size.width.into(), top));
            }
            term.resize(GridSize(size));
            history.take_from(term.grid_mut());
            if is_main {
                history::trim(term.grid_mut());
            }
        });
        true
    }

    /// Moves what shows into the history, and forgets every mode of the last command.
    pub fn start_new_screen(&mut self) {
        let mut next = self.blank(self.size());
        let FilteredTerm { term, history, .. } = &mut self.filter;
        let mut alternate = Vec::new();
        if term.mode().contains(TermMode::ALT_SCREEN) {
            alternate = used_rows(term);
            term.swap_alt();
            history.take_from(term.grid_mut());
        }
        (used_rows(term).into_iter().chain(alternate)).for_each(|row| history.push(row));
        next.is_unused = history.end() == 0;
        next.filter.history = std::mem::take(history);
        next.viewpoint = std::mem::take(&mut self.viewpoint);
        *self = next;
    }

    pub fn modes(&self) -> Modes {
        let on = |mode| self.filter.term.mode().contains(mode);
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
            kitty: self.filter.kitty_flags(),
        }
    }

    pub fn set_ink(&mut self, ink: Ink, colour: [u8; 3]) {
        self.filter.inks[ink as usize] = colour;
    }

    fn blank(&self, size: Size) -> Self {
        let mut blank = Self::new(size);
        blank.filter.inks = self.filter.inks;
        blank
    }

    /// A panic in the emulator blanks the pane, and the turn goes on.
    fn catch_panic(&mut self, work: impl FnOnce(&mut Self)) {
        if let Err(fault) = catch_unwind(AssertUnwindSafe(|| work(self))) {
            if cfg!(test) {
                std::panic::resume_unwind(fault);
            }
            *self = self.blank(self.size());
        }
        if self.viewpoint.is_alternate != self.filter.is_alternate() {
            self.viewpoint = Viewpoint::default();
            self.viewpoint.is_alternate = self.filter.is_alternate();
        }
    }
}

/// The screen's rows, down to the last that is not blank.
fn used_rows(term: &Term<QueryReplies>) -> Vec<Row> {
    let lines = (0..term.screen_lines()).map(Line::from);
    let mut rows = Vec::from_iter(lines.map(|line| Row::of(&term.grid()[line][..])));
    rows.truncate(
        rows.iter()
            .rposition(|row| row.width > 0)
            .map_or(0, |last| last + 1),
    );
    rows
}

//! The agent's terminal: a PTY and an emulator, alive whether or not a screen shows it.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use crate::base::Result;
use crate::keeper::{Exit, Job, Stopper};

/// A handle; clones share one pane.
#[derive(Clone)]
pub struct Pane;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signal {
    /// An OSC 7501 record.
    Report(Report),
    /// The person has stopped typing: see [`Pane::is_attended`].
    Unattended,
    /// The command and all that it started have ended, and their output is on the screen.
    Exited(Exit),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// `idle`, `working`, `blocked`, `done`, `error` or `clear`.
    pub state: String,
    /// `None` for the root record.
    pub id: Option<String>,
    pub kind: Option<String>,
    /// Decoded, as plain text.
    pub message: Option<String>,
}

/// Turns a command's output into what the pane shows. An empty slice marks the end.
pub type Filter = Box<dyn FnMut(&[u8]) -> Vec<u8> + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scroll {
    /// Positive goes back in the history.
    Lines(i32),
    Top,
    Bottom,
}

impl Pane {
    /// `wake` is called when there is something new to draw.
    pub fn new(_wake: impl Fn() + Send + Sync + 'static) -> Self {
        todo!()
    }

    /// Starts a job on a fresh screen, with the last one's lines in the history.
    pub fn host(
        &self,
        _job: &Job,
        _filter: Option<Filter>,
        _signal: impl Fn(Signal) + Send + Sync + 'static,
    ) -> Result<Stopper> {
        todo!()
    }

    pub fn is_hosting(&self) -> bool {
        todo!()
    }

    /// Feeds the emulator, as if a command had written these bytes.
    pub fn print(&self, _bytes: &[u8]) {
        todo!()
    }

    /// The visible screen as plain text.
    pub fn text(&self) -> String {
        todo!()
    }

    /// Gives the command a key, paste, mouse (in the pane's own coordinates) or focus event,
    /// encoded as it asked. Returns false for a mouse event that it does not want.
    pub fn send(&self, _event: &crossterm::event::Event) -> bool {
        todo!()
    }

    /// True from a key or paste until [`Pane::leave`], or two idle minutes.
    pub fn is_attended(&self) -> bool {
        todo!()
    }

    /// The person has left the pane, or detached.
    pub fn leave(&self) {
        todo!()
    }

    /// Resizes to `area` if need be, copies the cells, and returns where the cursor shows.
    pub fn draw(&self, _area: Rect, _buffer: &mut Buffer) -> Option<Position> {
        todo!()
    }

    pub fn scroll(&self, _scroll: Scroll) {
        todo!()
    }

    /// How many lines back the view is, and how many there are.
    pub fn scrollback(&self) -> (usize, usize) {
        todo!()
    }

    /// Scrolls to and selects the next match of this plain text. False if there is none.
    pub fn search(&self, _text: &str, _older: bool) -> bool {
        todo!()
    }

    /// Selects between two cells of the view, or nothing.
    pub fn select(&self, _range: Option<(Position, Position)>) {
        todo!()
    }

    pub fn selection(&self) -> Option<String> {
        todo!()
    }
}

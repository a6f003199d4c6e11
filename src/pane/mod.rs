//! The agent's terminal: a PTY and an emulator, alive whether or not a screen shows it.
//!
//! Only cells leave the pane, so no byte of a command reaches the person's own terminal.

mod emulator;
mod input;
mod output;
mod pty;
mod report;
#[cfg(test)]
mod tests;

use std::ops::DerefMut;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alacritty_terminal::sync::FairMutex;
use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};

use self::emulator::Emulator;
pub use self::emulator::{Ink, xterm_colour};
use self::pty::Pty;
pub use self::report::Report;
use crate::base::{Error, Result, Secrets};
use crate::keeper::{Exit, Invocation, Stopper};

/// The size until a screen first draws the pane.
const FIRST_SIZE: Size = Size::new(120, 40);
const TYPING_PAUSE: Duration = Duration::from_mins(2);

/// A handle; clones share one pane.
#[derive(Clone)]
pub struct Pane(Arc<Shared>);

struct Shared {
    /// Fair, so that a flood and the screen take turns.
    state: FairMutex<State>,
    wake: Box<dyn Fn() + Send + Sync>,
}

struct State {
    emulator: Emulator,
    /// While a command runs.
    pty: Option<Pty>,
    attended_until: Option<Instant>,
    lingers: bool,
    /// `wake` has been called since the last drawing.
    woken: bool,
    keystrokes: u64,
    /// Of the latest command's environment.
    secrets: Secrets,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signal {
    /// An OSC 7501 record.
    Report(Report),
    /// The person has stopped typing: see [`Pane::is_attended`].
    Unattended,
    /// The command and all that it started have ended, and their output is on the screen.
    Exited(Exit),
}

/// The rows that have changed since the pane was drawn, each in its place on the screen.
pub struct Echo {
    pub rows: Vec<Buffer>,
    pub cursor: Option<Position>,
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
    /// `wake` is called when there is something new to draw: once, until it has been drawn.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        let state = State {
            emulator: Emulator::new(FIRST_SIZE),
            pty: None,
            attended_until: None,
            lingers: false,
            woken: false,
            keystrokes: 0,
            secrets: Secrets::default(),
        };
        Self(Arc::new(Shared {
            state: FairMutex::new(state),
            wake: Box::new(wake),
        }))
    }

    /// Starts a job on a fresh screen, with the last one's lines in the history.
    pub fn host(
        &self,
        job: &Invocation,
        filter: Option<Filter>,
        signal: impl Fn(Signal) + Send + Sync + 'static,
    ) -> Result<Stopper> {
        let mut state = self.state();
        if state.pty.is_some() {
            return Err(Error::usage("an agent is already running in the pane")
                .hint("let it finish, then try again"));
        }
        let (pty, side) = Pty::start(job, state.emulator.size())?;
        let stopper = side.kept.stopper();
        output::spawn(self.clone(), side, filter, Box::new(signal))?;
        state.emulator.start_new_screen();
        state.pty = Some(pty);
        state.secrets = Secrets::of(&job.env);
        drop(state);
        (self.0.wake)();
        Ok(stopper)
    }

    pub fn is_hosting(&self) -> bool {
        self.state().pty.is_some()
    }

    /// Feeds the emulator, as if a command had written these bytes.
    #[cfg(test)]
    pub fn print(&self, bytes: &[u8]) {
        self.show(|emulator| {
            emulator.feed(bytes);
            emulator.end_frame();
        });
    }

    /// The visible screen as plain text, without secrets.
    pub fn text(&self) -> String {
        let state = self.state();
        state.secrets.mask(&state.emulator.text())
    }

    /// Gives the command a key, paste, mouse (in the pane's own coordinates) or focus event,
    /// encoded as it asked. Returns false for an event that it does not want.
    pub fn send(&self, event: &Event) -> bool {
        let state = &mut *self.state();
        let Some(pty) = &mut state.pty else {
            return false;
        };
        let Some(bytes) = input::encode(event, state.emulator.modes()) else {
            return false;
        };
        pty.write(&bytes);
        if matches!(event, Event::Key(_) | Event::Paste(_)) {
            let until = Instant::now() + TYPING_PAUSE;
            if state.attended_until.replace(until).is_none() {
                pty.wake();
            }
            // Back at the bottom the view has changed, whether or not an echo comes.
            if state.emulator.scrollback().0 == 0 {
                state.keystrokes += 1;
            }
            state.emulator.scroll(Scroll::Bottom);
            state.emulator.select(None);
        }
        true
    }

    /// Counts the keys that have gone to a command, and so will show only as its echo.
    pub fn keystrokes(&self) -> u64 {
        self.state().keystrokes
    }

    /// True from a key or paste until [`Pane::leave`], or two idle minutes.
    pub fn is_attended(&self) -> bool {
        let until = self.state().attended_until;
        until.is_some_and(|until| until > Instant::now())
    }

    /// Whether the command has finished its work, and runs on only because it is attended.
    pub fn lingers(&self) -> bool {
        self.state().lingers
    }

    pub fn set_lingering(&self, lingers: bool) {
        let before = std::mem::replace(&mut self.state().lingers, lingers);
        if before != lingers {
            (self.0.wake)();
        }
    }

    /// The person has left the pane, or detached.
    pub fn leave(&self) {
        let state = &mut *self.state();
        if let (Some(until), Some(pty)) = (&mut state.attended_until, &state.pty) {
            *until = Instant::now();
            pty.wake();
        }
    }

    /// Says what colour the person's terminal has, for agents that ask in order to pick a theme.
    pub fn set_ink(&self, ink: Ink, colour: [u8; 3]) {
        self.state().emulator.set_ink(ink, colour);
    }

    /// Resizes to `area` if need be, copies the cells, and returns where the cursor shows.
    pub fn draw(&self, area: Rect, buffer: &mut Buffer) -> Option<Position> {
        let area = area.intersection(buffer.area);
        if area.is_empty() {
            return None;
        }
        let mut state = self.state();
        let resized = state.emulator.resize(area.as_size());
        if let Some(pty) = state.pty.as_ref().filter(|_| resized) {
            pty.resize(state.emulator.size());
        }
        let cursor = state.emulator.paint(area, buffer);
        // The place in the history has moved since the pane's title was drawn.
        let again = resized && state.emulator.scrollback().0 > 0;
        state.woken = again;
        drop(state);
        if again {
            (self.0.wake)();
        }
        cursor
    }

    /// Far quicker than a drawing, which must still follow. `None` if all has changed.
    pub fn echo(&self, area: Rect) -> Option<Echo> {
        self.state().emulator.echo(area)
    }

    pub fn scroll(&self, scroll: Scroll) {
        self.state().emulator.scroll(scroll);
    }

    /// How many lines back the view is, and how many there are.
    pub fn scrollback(&self) -> (usize, usize) {
        self.state().emulator.scrollback()
    }

    /// Scrolls to and selects the next match of this plain text. False if there is none.
    pub fn search(&self, text: &str, older: bool) -> bool {
        self.state().emulator.search(text, older)
    }

    /// Selects between two cells of the view, or nothing.
    pub fn select(&self, range: Option<(Position, Position)>) {
        self.state().emulator.select(range);
    }

    /// Moves the selection's end to this cell of the view. Its start stays put in the history.
    pub fn extend_selection(&self, to: Position) {
        self.state().emulator.extend_selection(to);
    }

    pub fn selection(&self) -> Option<String> {
        self.state().emulator.selection()
    }

    /// Changes what shows, answers any queries in it, and returns any reports.
    fn show(&self, change: impl FnOnce(&mut Emulator)) -> Vec<Report> {
        let mut state = self.state();
        change(&mut state.emulator);
        let (answers, mut reports) = state.emulator.take_output();
        for message in reports.iter_mut().flat_map(|it| &mut it.message) {
            *message = state.secrets.mask(message);
        }
        if let Some(pty) = &mut state.pty {
            pty.answer(&answers);
        }
        let woken = std::mem::replace(&mut state.woken, true);
        drop(state);
        if !woken {
            (self.0.wake)();
        }
        reports
    }

    fn state(&self) -> impl DerefMut<Target = State> {
        self.0.state.lock()
    }
}

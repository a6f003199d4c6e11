//! The form that turns a goal into a contract. The form is pure; its errands do the I/O.

use crossterm::event::Event;
use ratatui::Frame;
use ratatui::layout::Rect;

use crate::base::{Cancel, Env};
use crate::check::Check;
use crate::contract::Terms;
use crate::pane::Pane;
use crate::project::Project;
use crate::settings::Flags;
use crate::theme::Theme;

pub struct Form;

/// Work that the form cannot do itself.
#[derive(Clone, Debug)]
pub enum Errand {}

#[derive(Clone, Debug)]
pub enum Answer {}

#[derive(Clone, Debug)]
pub enum Output {
    Errand(Errand),
    /// Cut short the errands in hand.
    Cancel,
    /// The contract is written, for this project, which may be a worktree: drive it.
    Armed(Project),
    /// The person accepted this check.
    Check(Check),
    /// The person left the form.
    Closed,
}

impl Form {
    pub fn new_loop() -> (Self, Vec<Output>) {
        todo!()
    }

    /// Edits one check of a contract, or binds it.
    pub fn for_check(_terms: &Terms, _check: &Check) -> (Self, Vec<Output>) {
        todo!()
    }

    pub fn input(&mut self, _event: &Event) -> Vec<Output> {
        todo!()
    }

    pub fn answer(&mut self, _answer: Answer) -> Vec<Output> {
        todo!()
    }

    /// Draws the form with its own border.
    pub fn draw(&mut self, _frame: &mut Frame<'_>, _area: Rect, _theme: &Theme) {
        todo!()
    }

    /// Keys and what they do now, for the footer.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        todo!()
    }

    /// An agent's turn is going on, so the pane should show beside the form.
    pub fn shows_agent(&self) -> bool {
        todo!()
    }
}

impl Errand {
    /// Blocks, so each gets a thread. It may answer many times.
    pub fn run(
        self,
        _project: &Project,
        _env: &Env,
        _flags: &Flags,
        _pane: &Pane,
        _cancel: &Cancel,
        _answer: &(dyn Fn(Answer) + Sync),
    ) {
        todo!()
    }
}

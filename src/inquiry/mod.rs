//! The form that turns a goal into a contract. The form is pure; its errands do the I/O.

mod binder;
mod brief;
mod desk;
mod editor;
mod errand;
mod interview;
mod keys;
mod reply;
mod sheet;
#[cfg(test)]
mod tests;
mod triage;
mod trial;
mod view;

use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use self::binder::Binder;
use self::desk::Desk;
pub use self::errand::{Answer, Errand};
use self::interview::Interview;
use self::keys::{Action, Key};
pub use self::triage::triage;
use crate::check::Check;
use crate::contract::Terms;
use crate::project::Project;
use crate::theme::Theme;

pub struct Form(Kind);

enum Kind {
    NewLoop(Box<Interview>),
    OneCheck(Box<Binder>),
}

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
        Self::open(Kind::NewLoop(Box::new(Interview::new())))
    }

    /// Edits one check of a contract, or binds it.
    pub fn for_check(terms: &Terms, check: &Check) -> (Self, Vec<Output>) {
        Self::open(Kind::OneCheck(Box::new(Binder::new(terms, check))))
    }

    fn open(kind: Kind) -> (Self, Vec<Output>) {
        let mut form = Self(kind);
        let outputs = form.outputs();
        (form, outputs)
    }

    pub fn input(&mut self, event: &Event) -> Vec<Output> {
        match &mut self.0 {
            Kind::NewLoop(interview) => interview.input(event),
            Kind::OneCheck(binder) => binder.input(event),
        }
        self.outputs()
    }

    pub fn answer(&mut self, answer: Answer) -> Vec<Output> {
        match &mut self.0 {
            Kind::NewLoop(interview) => interview.answer(answer),
            Kind::OneCheck(binder) => binder.answer(answer),
        }
        self.outputs()
    }

    /// Draws the form with its own border.
    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, theme: &Theme, spinner: &str) {
        match &mut self.0 {
            Kind::NewLoop(interview) => interview.draw(buffer, area, theme, spinner),
            Kind::OneCheck(binder) => binder.draw(buffer, area, theme, spinner),
        }
    }

    /// Keys and what they do now, for the footer.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let keys = match &self.0 {
            Kind::NewLoop(interview) => interview.keys(),
            Kind::OneCheck(binder) => binder.keys(),
        };
        // At a dialog the key that matters is the screen's own, to the pane: leave it room.
        let matters = |key: &Key| self.desk().dialog.is_none() || key.action == Action::Skip;
        let shown = keys.into_iter().filter(|key| key.in_footer && matters(key));
        shown.map(|key| (key.name, key.meaning)).collect()
    }

    /// An agent's turn is going on, so the pane should show beside the form.
    pub fn shows_agent(&self) -> bool {
        self.desk().stage().is_some()
    }

    /// A spinner is showing.
    pub fn animates(&self) -> bool {
        self.desk().is_busy()
    }

    fn desk(&self) -> &Desk {
        match &self.0 {
            Kind::NewLoop(interview) => &interview.desk,
            Kind::OneCheck(binder) => &binder.desk,
        }
    }

    fn outputs(&mut self) -> Vec<Output> {
        std::mem::take(match &mut self.0 {
            Kind::NewLoop(interview) => &mut interview.desk.outputs,
            Kind::OneCheck(binder) => &mut binder.desk.outputs,
        })
    }
}

//! The form that turns a goal into a contract. It does no I/O itself: it asks `io` for that.

mod check_form;
mod draft;
mod fields;
mod io;
mod loop_form;
mod page;
mod prompt;
mod reply;
mod roadmap;
mod state;
#[cfg(test)]
mod tests;
mod trial;
mod viewport;

use crossterm::event::{Event, KeyCode};
use ratatui::layout::Rect;

use self::check_form::CheckForm;
pub use self::io::{IoRequest, IoResponse, protect};
use self::loop_form::LoopForm;
pub use self::roadmap::sort_roadmap;
use self::state::{FormState, PageKey};
use crate::check::Check;
use crate::contract::Terms;
use crate::keys::{Action, FormAction, Key, Keymap, Motion};
use crate::paint::{Canvas, Hint};
use crate::project::Project;
use crate::settings::{AgentChoice, ListedCommand};

pub struct Form(Box<dyn Pages + Send>);

/// The form for a new loop, or that for one check.
trait Pages {
    fn state(&self) -> &FormState;
    fn state_mut(&mut self) -> &mut FormState;
    /// What can be done on the current page.
    fn keys(&self) -> Vec<PageKey>;
    /// Whether a text field has the keys.
    fn is_typing(&self) -> bool;
    fn act(&mut self, action: FormAction);
    fn move_by(&mut self, motion: Motion);
    fn type_text(&mut self, event: &Event);
    fn receive(&mut self, response: IoResponse);
    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, spinner: &str);
    fn choose_agent(&mut self, _: AgentChoice) {}
}

#[derive(Clone, Debug)]
pub enum Output {
    Io(IoRequest),
    /// Cut short the I/O that is going on.
    Cancel,
    /// Show this page's keys.
    Help,
    /// Have the person pick an agent, for [`Form::choose_agent`].
    PickAgent,
    /// The contract is written, for this project, which may be a worktree: drive it.
    Created(Project),
    /// It is written in a worktree, where it waits for the queue.
    Queued,
    /// The person accepted this check.
    Check(Check),
    /// The person left the form.
    Closed,
}

impl Form {
    /// `commands` are those of the project's own settings, which the first page shows.
    pub fn new_loop(keys: &Keymap, commands: &[ListedCommand]) -> Self {
        Self(Box::new(LoopForm::new(FormState::new(keys), commands)))
    }

    /// Edits one check of a contract, or binds it.
    pub fn for_check(keys: &Keymap, terms: &Terms, check: &Check) -> Self {
        Self(Box::new(CheckForm::new(FormState::new(keys), terms, check)))
    }

    /// The page's own keys, then those that it shares with the screen.
    pub fn keys(&self) -> Vec<PageKey> {
        let mut keys = self.0.keys();
        if !self.0.is_typing() {
            keys.extend([
                PageKey::new(Action::Help, "keys"),
                PageKey::new(Action::Quit, "quit"),
                PageKey::quiet(Action::Move(Motion::Down), "down"),
                PageKey::quiet(Action::Move(Motion::Up), "up"),
            ]);
        }
        keys.push(PageKey::quiet(
            Action::Move(Motion::PageDown),
            "scroll down",
        ));
        keys.push(PageKey::quiet(Action::Move(Motion::PageUp), "scroll up"));
        keys
    }

    /// The keys of an action, less those that a focused field takes.
    fn keys_for(&self, action: Action) -> impl Iterator<Item = &Key> {
        let keys = self.0.state().keymap.keys(action).iter();
        keys.filter(move |key| match action {
            _ if !self.0.is_typing() => true,
            Action::Form(_) => !key.is_printable(),
            _ => matches!(
                key.code,
                KeyCode::PageUp | KeyCode::PageDown | KeyCode::F(_)
            ),
        })
    }

    /// What a key does on this page.
    pub fn action(&self, key: Key) -> Option<Action> {
        let mut actions = self.keys().into_iter().map(|offered| offered.action);
        actions.find(|&action| self.keys_for(action).any(|own| *own == key))
    }

    pub fn input(&mut self, event: &Event) {
        if let Some(action) = event
            .as_key_event()
            .and_then(|key| self.action(Key::from(&key)))
        {
            return self.perform(action);
        }
        self.0.state_mut().pressed(String::new());
        self.0.type_text(event);
    }

    /// Does nothing unless the page offers the action.
    pub fn perform(&mut self, action: Action) {
        if self.0.state().awaited.is_some() || self.keys().iter().all(|key| key.action != action) {
            return;
        }
        let key = self.keys_for(action).next().map(Key::to_string);
        let state = self.0.state_mut();
        state.pressed(key.unwrap_or_else(|| "it".to_owned()));
        match action {
            Action::Form(action) => self.0.act(action),
            Action::Move(motion) => self.0.move_by(motion),
            Action::Help => state.outputs.push(Output::Help),
            _ => state.close(Output::Closed),
        }
    }

    pub fn receive(&mut self, response: IoResponse) {
        self.0.receive(response);
    }

    pub fn choose_agent(&mut self, choice: AgentChoice) {
        self.0.choose_agent(choice);
    }

    pub fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.0.state_mut().outputs)
    }

    /// Draws the form with its own border.
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, spinner: &str) {
        self.0.draw(canvas, area, spinner);
    }

    /// For the footer. While the agent shows a dialog, it leaves room for the key to the pane.
    pub fn hints(&self) -> Vec<Hint> {
        let matters = |key: &PageKey| {
            self.0.state().dialog.is_none() || key.action == FormAction::Skip.into()
        };
        let hint = |key: PageKey| {
            let name = self.keys_for(key.action).next()?.to_string();
            Some(Hint::new(key.action, &name, key.meaning))
        };
        let keys = self.keys().into_iter();
        keys.filter(|key| key.in_footer && matters(key))
            .filter_map(hint)
            .collect()
    }

    /// An agent's turn is going on, so the pane should show beside the form.
    pub fn shows_agent(&self) -> bool {
        self.0.state().stage().is_some()
    }

    /// A spinner is showing.
    pub fn animates(&self) -> bool {
        self.0.state().is_busy()
    }
}

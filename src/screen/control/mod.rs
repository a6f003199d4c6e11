//! What keys, clicks, answers and changes of the loop do to the screen's state.

mod agent;
mod decide;
mod dialog;
mod follow;
mod form;
mod mouse;
mod overview;
mod pane;
mod perform;
mod read;
mod review;
mod tasks;

use crossterm::event::{Event, KeyEventKind};

use super::look::Context;
use super::state::{PaneMode, State};
use crate::keys::{Action, Key, Layer};

impl State {
    pub fn input(&mut self, event: &Event, cx: Context<'_>) {
        self.follow_pane(cx);
        let key = match event {
            Event::Mouse(mouse) => return self.mouse(*mouse, cx),
            Event::FocusGained | Event::FocusLost => {
                cx.pane.send(event);
                return;
            }
            Event::Resize(..) => return,
            Event::Key(key) if key.kind == KeyEventKind::Release => return,
            Event::Key(key) => Some(Key::from(key)),
            Event::Paste(_) => None,
        };
        if self.pane == PaneMode::Typing && self.message.is_none() {
            return self.type_to_agent(event, key, cx);
        }
        if self.is_muted(key, cx) {
            return;
        }
        self.toast = None;
        let action = key.and_then(|key| cx.keys.action(key, self.layer()));
        let chord = action.filter(|_| key.is_some_and(|key| !key.is_typed()));
        if chord == Some(Action::Suspend) {
            self.perform(Action::Suspend, cx);
        } else if self.message.is_some() || self.dialog.is_some() {
            self.dialog_input(event, key, cx);
        } else if self.form().is_some() {
            match chord {
                Some(Action::Agent) => self.perform(Action::Agent, cx),
                Some(Action::Quit) => self.quit(cx),
                _ => self.with_form(cx, |form| form.input(event)),
            }
        } else if let Some(action) = action {
            self.perform(action, cx);
        }
    }

    pub fn layer(&self) -> Layer {
        if self.reader.is_some() || matches!(self.pane, PaneMode::History { .. }) {
            Layer::Reading
        } else if self.review.is_some() {
            Layer::Review
        } else {
            Layer::Main
        }
    }
}

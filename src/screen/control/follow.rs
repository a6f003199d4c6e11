//! Turns the screen to what has just happened, and takes in responses.

use crate::base::{Error, text};
use crate::keys::View;
use crate::report::Query;
use crate::screen::look::Context;
use crate::screen::overlay::Menu;
use crate::screen::scene::{Mode, Request, Response};
use crate::screen::state::{PaneMode, Situation, State};
use crate::status::LoopState;

/// A longer answer would not fit in the footer.
const TOAST_CHARS: usize = 70;

impl State {
    pub fn follow_status(&mut self, cx: Context<'_>) {
        let status = cx.status;
        let situation = match (status.state, &status.wall) {
            // Running the checks at a wall changes nothing about it.
            (_, None) if cx.is_driving() => Situation::Driving,
            _ if status.fault.is_some() => Situation::Fault,
            (LoopState::Done, _) => Situation::Done,
            (_, Some(wall)) => Situation::Wall(wall.id.clone()),
            (LoopState::None, None) => Situation::NoContract,
            _ => Situation::Idle,
        };
        self.follow_pane(cx);
        if self.situation.as_ref() != Some(&situation) {
            self.turn_to(&situation, cx);
            self.situation = Some(situation);
        }
        let held = &status.held;
        if self.held != *held {
            (self.held, self.held_diff) = (held.clone(), None);
            if !held.is_empty() {
                self.ask(Request::Lookup(Query::Held));
            }
        }
        if self.view == View::Report && !cx.is_driving() {
            self.ask(Request::Lookup(Query::Report));
        }
    }

    fn turn_to(&mut self, situation: &Situation, cx: Context<'_>) {
        (self.answered, self.report) = (false, None);
        if *situation == Situation::Driving && self.resuming {
            // Someone else has resumed it.
            self.dialog = None;
            self.abandon_steps();
        }
        self.follow_with_form(situation, cx);
        let in_the_pane = matches!(self.pane, PaneMode::Typing | PaneMode::History { .. });
        if in_the_pane || (cx.mode == Mode::Watch && cx.pane.is_hosting()) {
            return;
        }
        match situation {
            Situation::Fault | Situation::Wall(_) => self.set_view(View::Wall),
            Situation::Done => self.set_view(View::Report),
            _ if matches!(self.view, View::Wall | View::Report) => self.set_view(View::Agent),
            _ => {}
        }
    }

    pub fn receive(&mut self, response: Response, cx: Context<'_>) {
        match response {
            Response::Inquiry(response) => self.with_form(cx, |form| form.receive(response)),
            Response::Outcome(Ok(words)) => {
                let words = words.trim_end();
                if words.contains('\n') || words.chars().count() > TOAST_CHARS {
                    self.message = Some(Menu::new("Done", words).into());
                } else if !words.is_empty() {
                    self.say(words, cx);
                }
            }
            Response::Outcome(Err(error)) => self.refused(&error),
            Response::Lookup(query, text) => {
                if let Some(reader) = &mut self.reader {
                    reader.receive(&query, &text);
                }
                match (query, text) {
                    (Query::Report, text) => self.report = Some(text),
                    (Query::Held, text) => self.held_diff = Some(text),
                    (Query::UndoPreview(turn), Ok(files)) => self.confirm_undo(turn, &files),
                    (Query::UndoPreview(_), Err(error)) => self.refused(&error),
                    _ => {}
                }
            }
        }
    }

    fn refused(&mut self, error: &Error) {
        (self.toast, self.resuming) = (None, false);
        if self.pane == PaneMode::Expecting {
            self.pane = PaneMode::Watching;
        }
        let mut body = text::plain(&error.message);
        if let Some(hint) = &error.hint {
            body = format!("{body}\n\nhint: {hint}");
        }
        self.message = Some(Menu::new("Error", body).into());
    }
}

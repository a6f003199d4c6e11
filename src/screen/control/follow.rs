//! Changes the view when the loop's status changes, and takes in responses.

use crate::base::{Error, text};
use crate::keys::{Action, ReviewAction, View};
use crate::report::Query;
use crate::screen::look::Context;
use crate::screen::overlay::Menu;
use crate::screen::review::Recheck;
use crate::screen::scene::{FirstStep, Mode, Request, Response};
use crate::screen::state::{PaneMode, Situation, State};
use crate::status::LoopState;

/// A longer answer would not fit in the footer.
const TOAST_CHARS: usize = 70;

impl State {
    pub fn follow_status(&mut self, cx: Context<'_>) {
        if cx.mode == Mode::Overview {
            return;
        }
        let status = cx.status;
        let situation = match (status.state, &status.wall) {
            // A wall still stands while its checks run, so only a drive with no wall counts.
            (_, None) if cx.is_driving() => Situation::Driving,
            _ if status.fault.is_some() => Situation::Fault,
            (LoopState::Done, _) => Situation::Done,
            (_, Some(wall)) => Situation::Wall(wall.id.clone()),
            (LoopState::None, None) => Situation::NoContract,
            _ => Situation::Idle,
        };
        self.follow_pane(cx);
        if self.situation.as_ref() != Some(&situation) {
            self.show_situation(&situation, cx);
            self.situation = Some(situation);
        }
        self.take_first_step(cx);
        self.review
            .iter_mut()
            .for_each(|review| review.follow(status));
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

    fn take_first_step(&mut self, cx: Context<'_>) {
        let is_met = cx.status.state == LoopState::Done;
        match self
            .first_step
            .take_if(|step| *step != FirstStep::DriveAndReview || is_met)
        {
            Some(step @ (FirstStep::Review | FirstStep::DriveAndReview)) => {
                self.came_to_review = step == FirstStep::Review;
                self.open_review(cx);
            }
            Some(FirstStep::NewLoop) if self.form().is_none() => self.perform(Action::NewLoop, cx),
            Some(FirstStep::Land) => self.perform(Action::Land, cx),
            _ => {}
        }
    }

    fn show_situation(&mut self, situation: &Situation, cx: Context<'_>) {
        self.report = None;
        if *situation == Situation::Driving && self.resuming {
            // Someone else has resumed it.
            self.dialog = None;
            self.abandon_steps();
        }
        if self.review.is_some() && self.situation.is_some() {
            self.ask(Request::Changes);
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
            Response::Changes(files) => {
                if let Some(review) = &mut self.review {
                    review.receive(files, cx.status);
                }
            }
            Response::TakenBack => {
                if let Some(review) = &mut self.review {
                    (review.is_stale, review.recheck) = (true, Recheck::NotAsked);
                }
                let key = cx.keys.name(ReviewAction::Checks.into());
                self.say(format!("Taken back. {key} runs the checks again."), cx);
                self.ask(Request::Changes);
                self.show(self.view);
            }
            Response::Rechecked { passed, output } => {
                if let Some(review) = &mut self.review {
                    review.recheck = Recheck::Ended { passed, output };
                    review.follow(cx.status);
                }
            }
            Response::FollowedUp(created) => {
                (self.review, self.came_to_review) = (None, false);
                match created {
                    Some(project) => self.ask(Request::DriveNew(project)),
                    None => self.set_view(View::Tasks),
                }
            }
            Response::Loops(loops) => {
                self.overview.receive(loops);
                self.take_first_step(cx);
            }
            Response::LoopFree(project) => _ = self.overview.busy.remove(&project.forge),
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
        self.toast = None;
        self.abandon_steps();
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

//! What keys do in the review.

use crate::base::text;
use crate::keys::{Action, ReviewAction};
use crate::screen::look::Context;
use crate::screen::overlay::{Chosen, Menu, Prompt, Subject};
use crate::screen::review::{Recheck, Review};
use crate::screen::scene::{FirstStep, Request};
use crate::screen::state::State;
use crate::status::LoopState;

impl State {
    pub(super) fn open_review(&mut self, cx: Context<'_>) {
        self.abandon_steps();
        self.review = Some(Review::new(cx.status));
        self.ask(Request::Changes);
    }

    pub(super) fn act_in_review(&mut self, action: Action, cx: Context<'_>) {
        let Some(review) = &mut self.review else {
            return;
        };
        let unsent = text::count(review.comments.len(), "comment");
        match action {
            Action::Move(motion) => review.step(motion.rows(review.height)),
            Action::Review(ReviewAction::File(by)) => review.step_item(by),
            Action::Review(ReviewAction::Hunk(by)) => {
                let moved = review.step_hunk(by > 0);
                if !moved {
                    self.say("There is no other hunk that way.", cx);
                }
            }
            Action::Review(ReviewAction::Zoom) => review.zoomed ^= true,
            Action::NextMatch | Action::PreviousMatch => self.read(action, cx),
            Action::Copy => {
                let text = review.text();
                self.copy(Some(text), cx);
            }
            Action::Review(ReviewAction::TakeBack) => {
                let path = review.path().unwrap_or_default().to_owned();
                let body = format!(
                    "{path} goes back to what it was before the loop. What that replaces is saved first."
                );
                let menu = Menu::new("Take back this file?", body).no("no, keep it");
                self.open_dialog(menu.yes("yes, take it back", Request::TakeBack(path)));
            }
            Action::Review(ReviewAction::Comment) => {
                let [place, line, written] = review.comment_here();
                let send = cx.keys.name(ReviewAction::Send.into());
                let body = format!(
                    "{line}\n\nWhat should change? It becomes a task when you send it with {send}."
                );
                let title = format!("Comment on {place}");
                self.open_dialog(Prompt::new(
                    Subject::Comment,
                    &title,
                    body.trim_start_matches('\n'),
                    &written,
                ));
            }
            Action::Review(ReviewAction::Checks) if cx.status.state == LoopState::Done => {
                review.recheck = Recheck::Running;
                review.show_checks();
                self.ask(Request::Recheck);
            }
            Action::Review(ReviewAction::Checks) => {
                review.is_stale = false;
                review.show_checks();
                self.ask(Request::RunChecks);
            }
            Action::Review(ReviewAction::Send) => {
                let tasks = review.follow_ups(cx.status);
                self.ask(Request::FollowUp(tasks));
            }
            Action::Review(ReviewAction::Land) | Action::Back | Action::Quit
                if !review.comments.is_empty() =>
            {
                let key = cx.keys.first(ReviewAction::Send.into());
                let menu = Menu::new(format!("{unsent} not sent"), "")
                    .choice(
                        key,
                        "send to the agent",
                        Chosen::Do(ReviewAction::Send.into()),
                    )
                    .choice(Some('x'.into()), "throw away", Chosen::DropComments(action));
                self.open_dialog(menu);
            }
            Action::Review(ReviewAction::Land) => {
                self.ask(Request::Overview(Some(FirstStep::Land)))
            }
            Action::Back | Action::Quit => {
                self.review = None;
                if self.came_to_review && action == Action::Back {
                    self.ask(Request::Overview(None));
                }
                self.came_to_review = false;
            }
            _ => {}
        }
    }
}

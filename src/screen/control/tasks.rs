//! The keys of the Tasks view.

use crate::engine::{Amendment, Spot, TaskChange};
use crate::keys::{TaskAction, View};
use crate::screen::look::Context;
use crate::screen::overlay::{Menu, Prompt, Subject};
use crate::screen::scene::Request;
use crate::screen::state::State;
use crate::status::Activity;

impl State {
    pub(super) fn act_on_task(&mut self, action: TaskAction, cx: Context<'_>) {
        if action == TaskAction::Add {
            self.set_view(View::Tasks);
            let body =
                "What is to be done? To say how it is checked, end with `| verify: COMMAND`.";
            self.open_dialog(Prompt::new(Subject::Task, "Add a task", body, ""));
            return;
        }
        let Some(slug) = self.selected_task(cx).map(|task| task.slug.clone()) else {
            return;
        };
        self.followed_task = Some(slug.clone());
        let in_turn = matches!(&cx.status.activity, Some(Activity::Turn { task, .. }) if task.as_ref() == Some(&slug));
        let (verb, change) = match action {
            TaskAction::Add | TaskAction::Edit => return self.ask(Request::EditTask(slug)),
            TaskAction::Move(places) => {
                return self.ask(changing(TaskChange::Move(slug, Spot::By(places))));
            }
            TaskAction::Skip => ("Skip", TaskChange::Skip(slug.clone())),
            TaskAction::Retry => ("Retry", TaskChange::Retry(slug.clone())),
        };
        if !in_turn {
            return self.ask(changing(change));
        }
        let menu = Menu::new(
            format!("{verb} {slug}?"),
            "Its turn ends now. The files stay as they are.",
        );
        self.open_dialog(menu.no("no").yes("yes, end the turn", changing(change)));
    }
}

pub(super) fn changing(change: TaskChange) -> Request {
    Request::Amend(Amendment::Task(change))
}

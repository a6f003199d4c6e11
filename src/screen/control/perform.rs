//! Carries out an action, whether a key, a click or the help asked for it.

use crate::base::text;
use crate::keys::{Action, Layer, Motion, View};
use crate::paint::{Target, figure, scroll};
use crate::report::Query;
use crate::screen::ability::{allowed, obstacle};
use crate::screen::look::Context;
use crate::screen::overlay::{Chosen, Dialog, Help, Menu, Prompt, Subject};
use crate::screen::overview;
use crate::screen::scene::{FirstStep, Mode, Origin, Request};
use crate::screen::state::{PaneMode, Situation, State, rows};
use crate::status::Activity;

const DETAIL_ROWS: isize = 3;

impl State {
    pub(super) fn perform(&mut self, action: Action, cx: Context<'_>) {
        if let Some(why) = obstacle(action, self, cx) {
            self.abandon_steps();
            return self.say(format!("Not now: {why}."), cx);
        }
        if self.layer() == Layer::Main && self.form().is_none() {
            self.note_remedy(action, cx);
        }
        match action {
            Action::Help => {
                let help = match self.form() {
                    Some(form) => {
                        Help::listing(form.keys().iter().map(|it| (it.action, it.meaning)))
                    }
                    None if cx.mode == Mode::Overview => Help::listing(overview::KEYS),
                    None => Help::new(self.layer()),
                };
                self.dialog = Some(Dialog::Help(help));
            }
            Action::Suspend => self.ask(Request::Suspend),
            _ if cx.mode == Mode::Overview => self.act_in_overview(action, cx),
            Action::Agent => self.enter_pane(cx),
            _ if self.form().is_some() => self.with_form(cx, |form| form.perform(action)),
            Action::Search => self.open_search(cx),
            _ if self.layer() == Layer::Reading => self.read(action, cx),
            _ if self.layer() == Layer::Review => self.act_in_review(action, cx),

            Action::Run => self.run(cx),
            Action::Pause => self.ask(Request::Pause),
            Action::Halt => self.halt(cx),
            Action::Note => {
                let body = "The agent gets this with its next turn.";
                self.open_dialog(Prompt::new(Subject::Note, "Note", body, ""));
            }
            Action::RunChecks => self.ask(Request::RunChecks),
            Action::Edit => {
                self.abandon_steps();
                self.ask(Request::Edit);
            }
            Action::Diff => self.open_diff(cx),
            Action::Undo => self.preview_undo(self.undo_from(cx)),
            Action::Best => self.go_back(cx),
            Action::Talk => {
                self.set_view(View::Agent);
                self.pane = PaneMode::Expecting;
                self.ask(Request::Talk);
            }
            Action::PickAgent => self.ask_for_agent(cx),
            Action::NewLoop => self.begin_new_loop(cx),
            Action::Overview => self.ask(Request::Overview(None)),
            Action::Land => self.ask(Request::Overview(Some(FirstStep::Land))),

            Action::Task(action) => self.act_on_task(action, cx),

            Action::Raise => self.raise(cx),
            Action::Widen => self.widen(cx),
            Action::Answer => self.answer_questions(cx),
            Action::Bind => self.bind(cx),
            Action::SignOff => self.sign_off(cx),
            Action::Allow => self.allow(cx),
            Action::Accept | Action::Discard => self.settle(action, cx),

            Action::Show(view) => self.show(view),
            Action::NextView => self.cycle(1, cx),
            Action::PreviousView => self.cycle(View::ALL.len() - 1, cx),
            Action::Open if self.view == View::Agent => self.enter_pane(cx),
            Action::Open => self.open_selected(cx),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Scrollback => self.enter_history(),
            Action::DetailDown => self.scroll_detail(DETAIL_ROWS),
            Action::DetailUp => self.scroll_detail(-DETAIL_ROWS),
            Action::Move(motion) => self.move_in_view(motion, cx),
            Action::Back => self.back(cx),
            Action::Quit => self.quit(cx),
            Action::Left
            | Action::Right
            | Action::NextMatch
            | Action::PreviousMatch
            | Action::Select
            | Action::Copy
            | Action::RunQueue
            | Action::Abandon
            | Action::Review(_)
            | Action::Form(_) => {}
        }
    }

    pub(super) fn set_view(&mut self, view: View) {
        if self.view != view {
            (self.view, self.detail_top) = (view, 0);
        }
    }

    pub(super) fn show(&mut self, view: View) {
        self.set_view(view);
        if view == View::Report {
            self.ask(Request::Lookup(Query::Report));
        }
    }

    fn cycle(&mut self, stride: usize, cx: Context<'_>) {
        let views = View::ALL.iter().copied().cycle();
        let mut onward = views.skip(self.view as usize + stride).step_by(stride);
        if let Some(view) = onward.find(|&view| allowed(Action::Show(view), self, cx)) {
            self.show(view);
        }
    }

    fn move_in_view(&mut self, motion: Motion, cx: Context<'_>) {
        let height = |target| self.targets.area(target).height;
        match self.view {
            View::Agent => self.scroll_pane(motion.rows(height(Target::Pane)), cx),
            view if rows(view, cx) > 0 => {
                self.step_list(view, motion.rows(height(Target::Panel(view))), cx);
            }
            _ => self.scroll_detail(motion.rows(height(Target::Detail))),
        }
    }

    pub(super) fn step_list(&mut self, view: View, by: isize, cx: Context<'_>) {
        if let Some(selected) = self.selected(view, cx) {
            self.choose(view, scroll::step(selected, by, rows(view, cx)), cx);
        }
    }

    pub(super) fn choose(&mut self, view: View, row: usize, cx: Context<'_>) {
        // At the end of a list that grows, the cursor stays at the end.
        let follows = matches!(view, View::Timeline | View::Log) && row + 1 == rows(view, cx);
        self.followed_task.take_if(|_| view == View::Tasks);
        self.cursor(view).chosen = (!follows).then_some(row);
        self.detail_top = 0;
    }

    pub(super) fn scroll_detail(&mut self, by: isize) {
        self.detail_top = self.detail_top.saturating_add_signed(by);
    }

    fn back(&mut self, cx: Context<'_>) {
        let home = match self.situation {
            Some(Situation::Wall(_) | Situation::Fault) => View::Wall,
            Some(Situation::Done) => View::Report,
            _ => View::Agent,
        };
        let is_at_home =
            [View::Agent, home].contains(&self.view) && !self.zoomed && cx.pane.scrollback().0 == 0;
        if is_at_home && self.origin == Origin::Overview {
            return self.ask(Request::Overview(None));
        }
        self.leave_pane(cx);
        self.scroll_pane(isize::MAX, cx);
        if !std::mem::take(&mut self.zoomed) {
            self.cursor(self.view).chosen = None;
            self.followed_task = None;
            self.set_view(View::Agent);
        }
    }

    fn halt(&mut self, cx: Context<'_>) {
        if let Some(Activity::Turn { since, .. }) = cx.status.activity {
            let body = format!(
                "This turn has run for {}. Its files stay, and its task is built again on resuming.",
                text::span(figure::between(since, cx.now))
            );
            let key = |action| cx.keys.first(action);
            let menu = Menu::new("Halt now?", body)
                .choice(key(Action::Halt), "halt now", Chosen::Ask(Request::Halt))
                .choice(
                    key(Action::Pause),
                    "pause after this turn",
                    Chosen::Do(Action::Pause),
                );
            self.open_dialog(menu);
        } else {
            self.ask(Request::Halt);
        }
    }

    pub(super) fn quit(&mut self, cx: Context<'_>) {
        if cx.mode == Mode::Watch || !cx.is_driving() {
            return self.ask(Request::Quit);
        }
        let body = "It goes on without this terminal, and `loopui` opens it again.";
        let menu = Menu::new("Leave the loop running?", body)
            .yes("yes, leave it running", Request::Detach)
            .request('n', "no, stop it and quit", Request::Quit);
        self.open_dialog(menu);
    }

    pub(super) fn preview_undo(&mut self, turn: Option<u32>) {
        if let Some(turn) = turn {
            self.ask(Request::Lookup(Query::UndoPreview(turn)));
        }
    }

    pub(super) fn confirm_undo(&mut self, turn: u32, files: &str) {
        let menu = Menu::new(
            format!("Undo turn {turn} and those after it?"),
            files.trim_end(),
        )
        .no("no, keep the files as they are")
        .yes(
            "yes, take them back; what is replaced is saved first",
            Request::Undo(turn),
        );
        self.dialog.get_or_insert(menu.into());
    }
}

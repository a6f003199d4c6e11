//! Keys and choices in a dialog.

use crossterm::event::{Event, KeyCode};

use super::overview;
use super::tasks::changing;
use crate::engine::{Amendment, TaskChange};
use crate::keys::{Action, Key, Layer};
use crate::screen::look::Context;
use crate::screen::overlay::{Chosen, Dialog, Prompt, Subject};
use crate::screen::scene::{LoopRequest, Request};
use crate::screen::state::State;
use crate::settings::AgentChoice;
use crate::status::read_list;
use crate::task::Draft;

const PAGE: u16 = 12;

impl State {
    pub(super) fn dialog_input(&mut self, event: &Event, key: Option<Key>, cx: Context<'_>) {
        // A dialog's footer names Enter and Esc, so they work however the keys are rebound.
        let action = key.and_then(|key| match key.code {
            KeyCode::Enter => Some(Action::Open),
            KeyCode::Esc => Some(Action::Back),
            _ => cx.keys.action(key, Layer::Main),
        });
        let Some(dialog) = self.message.as_mut().or(self.dialog.as_mut()) else {
            return;
        };
        let chosen = match (dialog, key, action) {
            (Dialog::Prompt(_), Some(key), _) if key.code == KeyCode::Enter => {
                return self.submit(cx);
            }
            (Dialog::Prompt(_), Some(key), Some(Action::Back | Action::Quit))
                if key.code == KeyCode::Esc || !key.is_typed() =>
            {
                Some(Chosen::Cancel)
            }
            (Dialog::Prompt(prompt), Some(key), Some(Action::Move(motion)))
                if matches!(key.code, KeyCode::PageUp | KeyCode::PageDown) =>
            {
                return prompt.frame.scroll(motion.rows(4));
            }
            (Dialog::Prompt(prompt), ..) => return prompt.edit(event),
            (Dialog::Menu(menu), Some(key), _) => menu.press(key, action),
            (_, _, Some(Action::Back | Action::Quit | Action::Help)) => Some(Chosen::Cancel),
            (Dialog::Help(help), _, Some(Action::Move(motion))) => {
                return help.step(motion.rows(PAGE));
            }
            (Dialog::Help(help), _, Some(Action::Open)) => help.action(None).map(Chosen::Do),
            (Dialog::Help(_), Some(key), _) => match self.form() {
                Some(form) => form.action(key),
                None => cx.keys.action(key, self.layer()),
            }
            .map(Chosen::Do),
            (Dialog::Picker(picker), Some(key), _) => match (key.code, action) {
                (KeyCode::Char(' '), _) => return picker.toggle(None),
                (KeyCode::Char('a'), _) => return picker.toggle_all(),
                (_, Some(Action::Move(motion))) => return picker.list.step(motion.rows(PAGE)),
                (_, Some(Action::Open)) => Some(Chosen::Ask(Request::Amend(Amendment::Members(
                    picker.ticked(),
                )))),
                _ => None,
            },
            (_, None, _) => None,
        };
        if let Some(chosen) = chosen {
            self.close_dialog(chosen, cx);
        }
    }

    /// Closes the dialog on top, and does what was chosen in it.
    pub(super) fn close_dialog(&mut self, chosen: Chosen, cx: Context<'_>) {
        if self.message.take().is_some() {
            return;
        }
        if let (Chosen::AcceptCommands(..), Some(Dialog::Menu(menu))) = (&chosen, &mut self.dialog)
            && menu.frame.read_on()
        {
            return;
        }
        self.dialog = None;
        match chosen {
            Chosen::AcceptCommands(commands, then) => {
                self.shown_commands = commands;
                self.close_dialog(*then, cx);
            }
            Chosen::Do(action) => self.perform(action, cx),
            Chosen::Ask(request) => self.decided(request, cx),
            Chosen::Bind(id) => self.begin_check(&id, cx),
            Chosen::Agent(agent) => self.ask_for_model(agent),
            Chosen::Remedy(it, act) => self.take_remedy(it, act),
            Chosen::DropComments(then) => {
                self.review.iter_mut().for_each(|it| it.comments.clear());
                self.perform(then, cx);
            }
            Chosen::Drive => self.drive(cx),
            Chosen::Cancel => self.abandon_steps(),
        }
    }

    fn submit(&mut self, cx: Context<'_>) {
        let Some(Dialog::Prompt(prompt)) = &mut self.dialog else {
            return;
        };
        let typed = prompt.text();
        let request = match prompt.subject.clone() {
            Subject::Model(agent) => {
                let model = (!typed.is_empty()).then_some(typed);
                return self.choose_agent(AgentChoice { agent, model }, cx);
            }
            Subject::Comment => {
                self.dialog = None;
                return self.review.as_mut().map_or((), |it| it.comment(typed));
            }
            Subject::Filter => {
                (self.dialog, self.overview.filter) = (None, typed);
                return;
            }
            _ if typed.is_empty() => {
                return prompt.refuse("Type something, or press esc.".to_owned());
            }
            Subject::Search => {
                (self.dialog, self.search_text) = (None, typed);
                return self.find_next(true, cx);
            }
            Subject::Task => changing(TaskChange::Add(Draft::from_line(&typed).into())),
            Subject::Remedy(it, act) => match overview::answer(&it, &act, Some(&typed)) {
                Ok(request) => request,
                Err(fault) => return prompt.refuse(fault),
            },
            Subject::QueueTime(project) => {
                let at = (typed != "now").then_some(typed);
                Request::Loop(project, LoopRequest::RunQueue { at })
            }
            Subject::Note => Request::Note(typed),
            Subject::Answer(task) => Request::Amend(Amendment::Decide {
                task,
                answer: typed,
            }),
            Subject::Paths => match read_list(&typed) {
                Ok(paths) => Request::Amend(Amendment::AddPaths(paths)),
                Err(fault) => return prompt.refuse(fault.message),
            },
            Subject::Raise(limit) => match limit.raise(&typed, cx.status) {
                Ok(amendment) => Request::Amend(amendment),
                Err(fault) => return prompt.refuse(fault.message),
            },
        };
        self.close_dialog(Chosen::Ask(request), cx);
    }

    pub(super) fn open_search(&mut self, cx: Context<'_>) {
        if self.begin_reading(cx) {
            self.open_dialog(Prompt::new(
                Subject::Search,
                "Search",
                "",
                &self.search_text,
            ));
        }
    }
}

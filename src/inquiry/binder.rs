//! The form for one check of a contract: binding a prose check to a command, or editing a bound one.

use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::Output;
use super::brief::{Brief, Stage};
use super::desk::{Delivery, Desk};
use super::editor::{Editor, Field};
use super::errand::{Answer, Job, News};
use super::keys::{self, Action, Key};
use super::reply::given;
use super::sheet::EXTERNAL;
use super::trial::Standing;
use super::view::{Page, Viewport};
use crate::check::{Binding, Check};
use crate::contract::Terms;
use crate::theme::Theme;

pub struct Binder {
    pub desk: Desk,
    terms: Terms,
    check: Check,
    /// The field holds a `run:` line, and the check's prose stays. Otherwise it is the whole check.
    keeps_prose: bool,
    editor: Editor,
    viewport: Viewport,
    /// The agent's reason for its proposal, or for having none.
    why: String,
    /// The field holds a proposal that has not been drawn yet.
    unseen: bool,
}

impl Binder {
    pub fn new(terms: &Terms, check: &Check) -> Self {
        let run = check
            .text
            .lines()
            .skip(1)
            .find_map(|line| line.trim().strip_prefix("run:"));
        let keeps_prose = run.is_some() || (check.probe().is_none() && !check.text.is_empty());
        let value = if keeps_prose {
            run.unwrap_or_default().trim()
        } else {
            &check.text
        };
        let mut desk = Desk::default();
        if value.is_empty() && matches!(check.binding, Binding::Unbound(_)) && keeps_prose {
            desk.send(Job::Survey);
        }
        Self {
            desk,
            terms: terms.clone(),
            check: check.clone(),
            keeps_prose,
            editor: editor(keeps_prose, value),
            viewport: Viewport::default(),
            why: String::new(),
            unseen: false,
        }
    }

    pub fn keys(&self) -> Vec<Key> {
        let back = if self.desk.is_busy() {
            Key::new("esc", "stop it", Action::Skip)
        } else {
            Key::new("esc", "close", Action::Back)
        };
        let mut keys = vec![
            Key::new("enter", "accept", Action::Next),
            Key::new("ctrl-t", "try it", Action::Try),
            Key::new("ctrl-p", "I judge it", Action::Judge),
            back,
        ];
        keys.extend(keys::SCROLLING);
        keys
    }

    pub fn input(&mut self, event: &Event) {
        let Some(key) = keys::name(event) else { return };
        self.desk.pressed(&key);
        match keys::action(&self.keys(), &key) {
            Some(Action::Skip) => self.desk.cancel(),
            Some(Action::Back) => self.close(Output::Closed),
            Some(Action::Scroll(pages)) => self.viewport.scroll_pages(pages),
            Some(Action::Judge) if self.check.text.is_empty() => {
                self.desk.say("There is no check to judge yet.")
            }
            Some(Action::Judge) => self.close(Output::Check(self.check.bound_to(EXTERNAL))),
            Some(_) if self.unseen => {}
            Some(action) => self.act(action, &key),
            None => match self.editor.input(event) {
                // A proposal must not replace what the person has begun to type.
                Ok(true) if self.desk.stage().is_some() => self.desk.cancel(),
                Ok(_) => {}
                Err(why) => self.desk.say(why),
            },
        }
    }

    fn act(&mut self, action: Action, key: &str) {
        let Some(check) = self.result() else {
            return self.desk.say("Type a command first.");
        };
        let policy = &self.terms.scope.safety;
        if let Binding::Unbound(why) = &check.binding {
            self.desk.say(format!("It cannot run: {why}"));
        } else if action == Action::Try {
            self.desk.try_now(&check, policy, key, false);
        } else if self.desk.insists(&check, policy, key) {
            self.close(Output::Check(check));
        }
    }

    fn close(&mut self, output: Output) {
        self.desk.cancel();
        self.desk.outputs.push(output);
    }

    /// The check as the field would make it.
    fn result(&self) -> Option<Check> {
        let typed = given(self.editor.value(0))?;
        Some(if self.keeps_prose {
            self.check.bound_to(&typed)
        } else {
            Check::typed(&self.check.id, &typed)
        })
    }

    pub fn answer(&mut self, answer: Answer) {
        match self.desk.receive(answer) {
            Some(Delivery::News(_, News::Surveyed(survey))) => {
                let others = self
                    .terms
                    .checks
                    .iter()
                    .filter(|other| other.id != self.check.id);
                let brief = Brief::new(Stage::Bind, &self.terms.goal)
                    .with("check", [&self.check.text])
                    .with(
                        "checks",
                        others.map(|other| format!("{}. {}", other.id, other.text)),
                    )
                    .with("commands", survey.offers.iter().map(|offer| &offer.command));
                self.desk.survey = Some(*survey);
                if self.result().is_none() {
                    self.desk.ask(brief, &self.terms.scope.safety);
                }
            }
            Some(Delivery::Reply(_, reply)) => {
                self.why = reply.why.0;
                match given(reply.run.0) {
                    Some(run) => {
                        self.editor = editor(true, run.trim_start_matches("run:").trim());
                        self.unseen = true;
                    }
                    None => self
                        .desk
                        .say("The agent knows no command for it. Type one, or judge it yourself."),
                }
            }
            _ => {}
        }
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, theme: &Theme, spinner: &str) {
        let id = &self.check.id;
        let (verb, question) = if self.keeps_prose {
            ("Bind", "Which command decides this check?")
        } else {
            ("Edit", "What should this check be?")
        };
        let mut page = Page::open(buffer, area, theme, &format!("{verb} {id}"), 0);
        page.ask(
            question,
            "Nothing runs until you try it or resume the loop.",
        );
        let body = &mut page.body;
        if self.keeps_prose {
            body.say(&format!("{id}. {}", self.check.text), theme.text);
        }
        if let Binding::Unbound(why) = &self.check.binding {
            // What follows the reason is advice on editing the file, which this form does.
            let reason = why.split(';').next().unwrap_or_default();
            body.say(&format!("Unbound: {reason}"), theme.dim);
        }
        if !self.why.is_empty() {
            body.gap();
            body.say(&format!("The agent: {}", self.why), theme.text);
        }
        if let Some(check) = self.result() {
            let standing = self.desk.standing(&check, &self.terms.scope.safety);
            // Half-typed text is no fault yet.
            if standing != Standing::Untried && check.probe().is_some() {
                body.gap();
                body.standing(&check, &standing, &self.desk, true);
            }
        }
        page.finish(
            buffer,
            &mut self.viewport,
            Some(&mut self.editor),
            &self.desk,
            spinner,
        );
        self.unseen = false;
    }
}

fn editor(keeps_prose: bool, value: &str) -> Editor {
    let label = if keeps_prose { "run:" } else { "Check" };
    Editor::new([Field::new(
        label,
        value,
        "a command, or `command` → expectation",
    )])
}

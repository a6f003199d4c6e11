//! The form for one check of a contract: binding a prose check to a command, or editing a bound one.

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::draft::EXTERNAL;
use super::fields::Fields;
use super::io::{IoResponse, IoResult, Operation};
use super::page::FormPage;
use super::prompt::{Stage, StagePrompt};
use super::reply::given;
use super::state::{FormState, PageKey};
use super::trial::TrialStatus;
use super::viewport::Viewport;
use super::{Output, Pages};
use crate::check::{Binding, Check};
use crate::contract::Terms;
use crate::keys::{FormAction, Motion};
use crate::paint::Canvas;

pub struct CheckForm {
    state: FormState,
    terms: Terms,
    check: Check,
    /// The field holds a `run:` line, and the check's prose stays. Otherwise it is the whole check.
    keeps_prose: bool,
    fields: Fields,
    viewport: Viewport,
    /// The agent's reason for its proposal, or for having none.
    why: String,
    /// The field holds a proposal that has not been drawn yet.
    unseen: bool,
}

impl CheckForm {
    pub fn new(mut state: FormState, terms: &Terms, check: &Check) -> Self {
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

        if value.is_empty() && matches!(check.binding, Binding::Unbound(_)) && keeps_prose {
            state.send(Operation::Inspect);
        }
        Self {
            state,
            terms: terms.clone(),
            check: check.clone(),
            keeps_prose,
            fields: Fields::for_check(if keeps_prose { "run:" } else { "Check" }, value),
            viewport: Viewport::default(),
            why: String::new(),
            unseen: false,
        }
    }

    /// The check as the field would make it.
    fn result(&self) -> Option<Check> {
        let typed = given(self.fields.text(0))?;
        Some(if self.keeps_prose {
            self.check.bound_to(&typed)
        } else {
            Check::typed(&self.check.id, &typed)
        })
    }
}

impl Pages for CheckForm {
    fn state(&self) -> &FormState {
        &self.state
    }

    fn state_mut(&mut self) -> &mut FormState {
        &mut self.state
    }

    fn keys(&self) -> Vec<PageKey> {
        let back = if self.state.is_busy() {
            "stop it"
        } else {
            "close"
        };
        vec![
            PageKey::new(FormAction::Next, "accept"),
            PageKey::new(FormAction::Try, "try it"),
            PageKey::new(FormAction::Judge, "I judge it"),
            PageKey::new(FormAction::Back, back),
        ]
    }

    fn is_typing(&self) -> bool {
        true
    }

    fn act(&mut self, action: FormAction) {
        let (result, policy, state) = (self.result(), &self.terms.scope.safety, &mut self.state);
        match (action, result) {
            (FormAction::Back, _) if state.is_busy() => state.cancel(),
            (FormAction::Back, _) => state.close(Output::Closed),
            (FormAction::Judge, _) if self.check.text.is_empty() => {
                state.say("There is no check to judge yet.")
            }
            (FormAction::Judge, _) => state.close(Output::Check(self.check.bound_to(EXTERNAL))),
            _ if self.unseen => {}
            (_, None) => state.say("Type a command first."),
            (FormAction::Try, Some(check)) => state.try_now(&check, policy, false),
            (_, Some(check)) => {
                if let Binding::Unbound(why) = &check.binding {
                    state.say(format!("It cannot run: {why}"));
                } else if state.may_run(&check, policy) {
                    state.close(Output::Check(check));
                }
            }
        }
    }

    fn move_by(&mut self, motion: Motion) {
        self.viewport.scroll(motion);
    }

    fn type_text(&mut self, event: &Event) {
        match self.fields.input(event) {
            // A proposal must not replace what the person has begun to type.
            Ok(true) if self.state.stage().is_some() => self.state.cancel(),
            Ok(_) => {}
            Err(why) => self.state.say(why),
        }
    }

    fn receive(&mut self, response: IoResponse) {
        match self.state.receive(response) {
            Some(IoResult::Inspected(info)) => {
                let others = self
                    .terms
                    .checks
                    .iter()
                    .filter(|other| other.id != self.check.id);
                let prompt = StagePrompt::new(Stage::Bind, &self.terms.goal)
                    .with("check", [&self.check.text])
                    .with(
                        "checks",
                        others.map(|other| format!("{}. {}", other.id, other.text)),
                    )
                    .with("commands", info.offers.iter().map(|offer| &offer.command));
                self.state.info = Some(*info);
                if self.result().is_none() {
                    self.state.ask(prompt, &self.terms.scope.safety);
                }
            }
            Some(IoResult::Replied(_, reply)) => {
                self.why = reply.why.0;
                match given(reply.run.0) {
                    Some(run) => {
                        self.fields =
                            Fields::for_check("run:", run.trim_start_matches("run:").trim());
                        self.unseen = true;
                    }
                    None => self
                        .state
                        .say("The agent knows no command for it. Type one, or judge it yourself."),
                }
            }
            _ => {}
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, spinner: &str) {
        let theme = canvas.theme;
        let id = &self.check.id;
        let (verb, question) = if self.keeps_prose {
            ("Bind", "Which command decides this check?")
        } else {
            ("Edit", "What should this check be?")
        };
        let mut page = FormPage::open(canvas, area, &format!("{verb} {id}"), 0);
        page.ask(
            question,
            "Nothing runs until you try it or resume the loop.",
        );

        if self.keeps_prose {
            page.body
                .prose(&format!("{id}. {}", self.check.text), theme.text);
        }
        if let Binding::Unbound(why) = &self.check.binding {
            // What follows the reason is advice on editing the file, which this form does.
            let reason = why.split(';').next().unwrap_or_default();
            page.body
                .prose(&format!("It cannot run yet: {reason}"), theme.dim);
        }
        if !self.why.is_empty() {
            page.paragraph(&format!("The agent: {}", self.why), theme.text);
        }
        if let Some(check) = self.result() {
            let trial_status = self.state.trial_status(&check, &self.terms.scope.safety);
            // Half-typed text is no fault yet.
            if trial_status != TrialStatus::Untried && check.probe().is_some() {
                page.body.gap();
                page.trial(&check, &trial_status, &self.state, true);
            }
        }
        page.finish(
            canvas,
            &mut self.viewport,
            &mut self.fields,
            &self.state,
            spinner,
        );
        self.unseen = false;
    }
}

//! The inquiry's form, as the screen embeds it.

use crossterm::event::Event;

use crate::engine::Amendment;
use crate::inquiry::{Answer, Form, Output};
use crate::screen::look::Context;
use crate::screen::scene::{Mode, Request};
use crate::screen::state::{Inquiry, Purpose, Situation, State};
use crate::status::LoopState;

impl State {
    pub(super) fn begin_new_loop(&mut self, cx: Context<'_>) {
        self.open_form(Form::new_loop(), Purpose::NewLoop, cx);
    }

    pub(super) fn begin_check(&mut self, id: &str, cx: Context<'_>) {
        let terms = cx.status.terms.as_ref();
        match terms.and_then(|terms| Some((terms, terms.check(id)?))) {
            Some((terms, check)) => {
                self.open_form(Form::for_check(terms, check), Purpose::Check, cx)
            }
            None => self.next_step(cx),
        }
    }

    pub(super) fn follow_with_form(&mut self, situation: &Situation, cx: Context<'_>) {
        let purpose = self.inquiry.as_ref().map(|inquiry| inquiry.purpose);
        match (situation, purpose) {
            (Situation::NoContract | Situation::Done, Some(Purpose::NewLoop)) => {}
            (Situation::NoContract, _) if cx.mode == Mode::Drive => self.begin_new_loop(cx),
            (_, Some(Purpose::NewLoop))
            | (Situation::Driving | Situation::Done, Some(Purpose::Check)) => {
                if self.form().is_some_and(Form::shows_agent) {
                    self.ask(Request::CancelErrands);
                }
                if let Some(inquiry) = &mut self.inquiry {
                    inquiry.purpose = Purpose::Overtaken;
                }
            }
            _ => {}
        }
    }

    pub(super) fn form_input(&mut self, event: &Event, cx: Context<'_>) {
        let outputs = self
            .inquiry
            .as_mut()
            .map(|inquiry| inquiry.form.input(event));
        self.carry_out(outputs.unwrap_or_default(), cx);
    }

    pub(super) fn form_answer(&mut self, answer: Answer, cx: Context<'_>) {
        let outputs = self
            .inquiry
            .as_mut()
            .map(|inquiry| inquiry.form.answer(answer));
        let mut outputs = outputs.unwrap_or_default();
        if self.form().is_none() {
            outputs.retain(|output| matches!(output, Output::Armed(_)));
        }
        self.carry_out(outputs, cx);
    }

    fn open_form(
        &mut self,
        (form, outputs): (Form, Vec<Output>),
        purpose: Purpose,
        cx: Context<'_>,
    ) {
        (self.reader, self.dialog) = (None, None);
        self.leave_pane(cx);
        self.inquiry = Some(Inquiry { form, purpose });
        self.carry_out(outputs, cx);
    }

    fn carry_out(&mut self, outputs: Vec<Output>, cx: Context<'_>) {
        for output in outputs {
            match output {
                Output::Errand(errand) => self.ask(Request::Errand(errand)),
                Output::Cancel => self.ask(Request::CancelErrands),
                Output::Armed(project) => {
                    self.inquiry = None;
                    self.ask(Request::Armed(project));
                }
                Output::Check(check) => {
                    self.inquiry = None;
                    self.decided(Request::Amend(Amendment::Check(check)), cx);
                }
                Output::Closed => {
                    self.inquiry = None;
                    self.abandon_steps();
                    if cx.status.state == LoopState::None {
                        self.ask(Request::Quit);
                    }
                }
            }
        }
    }
}

//! The inquiry's form, as the screen embeds it.

use crate::engine::Amendment;
use crate::inquiry::{Form, Output};
use crate::keys::Action;
use crate::screen::look::Context;
use crate::screen::overlay::Chosen;
use crate::screen::scene::{Mode, Origin, Request};
use crate::screen::state::{Inquiry, Purpose, Situation, State};
use crate::status::LoopState;

impl State {
    pub(super) fn begin_new_loop(&mut self, cx: Context<'_>) {
        let form = Form::new_loop(cx.keys, &self.project_commands);
        self.open_form(form, Purpose::NewLoop, cx);
    }

    pub(super) fn begin_check(&mut self, id: &str, cx: Context<'_>) {
        // The form asks the agent at once, and the project's settings may name that command.
        if !self.project_commands.is_empty()
            && !self.commands_were_shown(Chosen::Bind(id.to_owned()), cx)
        {
            return;
        }
        let terms = cx.status.terms.as_ref();
        match terms.and_then(|terms| Some((terms, terms.check(id)?))) {
            Some((terms, check)) => {
                self.open_form(Form::for_check(cx.keys, terms, check), Purpose::Check, cx)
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
                    self.ask(Request::CancelFormIo);
                }
                if let Some(inquiry) = &mut self.inquiry {
                    inquiry.purpose = Purpose::Hidden;
                }
            }
            _ => {}
        }
    }

    fn open_form(&mut self, form: Form, purpose: Purpose, cx: Context<'_>) {
        (self.reader, self.dialog, self.review) = (None, None, None);
        self.leave_pane(cx);
        self.inquiry = Some(Inquiry { form, purpose });
        self.with_form(cx, |_| {});
    }

    /// Changes the form, and carries out what it then asks for.
    pub(super) fn with_form(&mut self, cx: Context<'_>, change: impl FnOnce(&mut Form)) {
        let Some(Inquiry { form, purpose }) = &mut self.inquiry else {
            return;
        };
        change(form);
        let is_for_a_loop = *purpose == Purpose::NewLoop;
        let mut outputs = form.take_outputs();
        if *purpose == Purpose::Hidden {
            outputs.retain(|output| matches!(output, Output::Created(_)));
        }
        for output in outputs {
            match output {
                Output::Io(request) => self.ask(Request::FormIo(request)),
                Output::PickAgent => self.ask_for_agent(cx),
                Output::Help => self.perform(Action::Help, cx),
                Output::Cancel => self.ask(Request::CancelFormIo),
                Output::Created(project) => {
                    self.inquiry = None;
                    self.ask(Request::DriveNew(project));
                }
                Output::Queued => self.ask(Request::Overview(None)),
                Output::Check(check) => {
                    self.inquiry = None;
                    self.decided(Request::Amend(Amendment::Check(check)), cx);
                }
                Output::Closed => {
                    self.inquiry = None;
                    self.abandon_steps();
                    if self.origin == Origin::Overview && is_for_a_loop {
                        self.ask(Request::Overview(None));
                    } else if cx.status.state == LoopState::None {
                        self.ask(Request::Quit);
                    }
                }
            }
        }
    }
}

//! The decisions that a wall asks of a person, one dialog at a time.

use crate::contract::patterns;
use crate::engine::{Amendment, Cause, Need, Question, Settle};
use crate::screen::keys::{Action, Key, View};
use crate::screen::look::Context;
use crate::screen::offer;
use crate::screen::overlay::{Chosen, Dialog, Menu, Picker, Prompt, Subject};
use crate::screen::scene::Request;
use crate::screen::state::{PaneMode, State, Step};
use crate::status::{Act, CheckRow, Limit, LoopState};

impl State {
    /// Drives, unless something is left to decide: then that is asked first.
    pub(super) fn run(&mut self, cx: Context<'_>) {
        let status = cx.status;
        match status.state {
            LoopState::Waiting => return self.ask(Request::RetryNow),
            LoopState::Running => return self.ask(Request::Drive),
            _ => {}
        }
        let mut open = status.remedies();
        // An answer that was just sent may not be in the status yet.
        let is_sent =
            |act: &Act| self.answered && *act == Act::Answer && status.questions.is_empty();
        open.retain(|it| it.is_needed && !is_sent(&it.act));
        self.resuming = true;
        match &open[..] {
            [] => return self.next_step(cx),
            // No drive begins with a check unbound, so there is nothing to choose.
            [only] if matches!(only.act, Act::Check(_)) => return self.bind(cx),
            _ => {}
        }
        let key = |action| cx.keys.keys(action).first().copied();
        let mut menu = Menu::new("Before the loop goes on", "");
        if !status.held.is_empty() {
            self.set_view(View::Wall);
            menu = menu.choice(
                key(Action::Diff),
                "read the diff first",
                Chosen::Do(Action::Open),
            );
        }
        for remedy in open {
            let action = remedy.act.action();
            menu = menu.choice(key(action), remedy.label, Chosen::Do(action));
        }
        if status.held.is_empty() && status.unbound().is_empty() {
            menu = menu.choice(key(Action::Run), "resume as it is", Chosen::Skip);
        }
        self.dialog = Some(menu.into());
    }

    /// Sends off what the person decided, and goes on.
    pub(super) fn decided(&mut self, request: Request, cx: Context<'_>) {
        if cx.status.wall.is_some()
            && !self.resuming
            && matches!(request, Request::Amend(_) | Request::Settle(_))
        {
            self.say(
                format!("Recorded. {} resumes.", cx.keys.name(Action::Run)),
                cx,
            );
        }
        let names_members = matches!(request, Request::Amend(Amendment::Members(_)));
        self.ask(request);
        if names_members {
            self.drive()
        } else {
            self.next_step(cx)
        }
    }

    pub(super) fn next_step(&mut self, cx: Context<'_>) {
        let status = cx.status;

        match self.steps.pop_front() {
            Some(Step::Bind(id)) => self.begin_check(&id, cx),
            Some(Step::SignOff(id)) => self.dialog = Some(sign_off_menu(id, cx).into()),
            Some(Step::Answer(question)) => self.dialog = Some(question_prompt(question).into()),
            None if !self.resuming => {}
            None if status.lacks_members() => {
                self.dialog = Some(Dialog::Picker(Picker::new(&status.strangers)));
            }
            None => self.drive(),
        }
    }

    pub(super) fn abandon_steps(&mut self) {
        self.steps.clear();
        self.resuming = false;
    }

    fn drive(&mut self) {
        self.abandon_steps();
        self.pane = PaneMode::Watching;
        self.ask(Request::Drive);
    }

    fn walk(&mut self, steps: impl Iterator<Item = Step>, cx: Context<'_>) {
        self.steps = steps.collect();
        self.next_step(cx);
    }

    pub(super) fn raise(&mut self, cx: Context<'_>) {
        let status = cx.status;
        let limit = match offer::act(Action::Raise, status) {
            Some(Act::Raise(limit)) => limit,
            _ => Limit::spent_budget(status).unwrap_or(Limit::Rounds),
        };
        let title = format!("Raise the {}", limit.name());
        let body = format!("{} used. The new limit:", limit.usage(status));
        let prompt = Prompt::new(
            Subject::Raise(limit),
            &title,
            &body,
            &limit.proposal(status),
        );
        self.dialog = Some(prompt.into());
    }

    pub(super) fn go_back(&mut self, cx: Context<'_>) {
        if let Some(Act::Back(turn)) = offer::act(Action::Best, cx.status) {
            self.preview_undo(Some(turn));
        }
    }

    pub(super) fn widen(&mut self, cx: Context<'_>) {
        let needed = match offer::act(Action::Widen, cx.status) {
            Some(Act::Widen(paths)) => paths,
            _ => Vec::new(),
        };
        let paths = cx
            .status
            .terms
            .as_ref()
            .map(|terms| terms.scope.paths.join(", "));
        let now = match paths.filter(|paths| !paths.is_empty()) {
            Some(paths) => format!("The loop may change {paths}."),
            None if needed.is_empty() => {
                return self.say("The contract sets no limit on paths.", cx);
            }
            None => "A path that you name here is no longer protected.".to_owned(),
        };
        let body = format!("{now}\nPaths or globs to allow, between commas:");
        let prompt = Prompt::new(
            Subject::Paths,
            "Widen the scope",
            &body,
            &patterns::write(&needed),
        );
        self.dialog = Some(prompt.into());
    }

    pub(super) fn answer_questions(&mut self, cx: Context<'_>) {
        let status = cx.status;
        if !status.questions.is_empty() {
            return self.walk(status.questions.iter().cloned().map(Step::Answer), cx);
        }
        let wall = status.wall.as_ref();
        // What a builder proposes at a `safety` wall is the very thing that it was stopped from.
        let proposal = match wall.map(|wall| &wall.cause) {
            Some(Cause::Blocked(need, question)) if *need != Need::Permission => {
                question.proposal.as_deref()
            }
            _ => None,
        };
        let proposal = proposal.unwrap_or_default();
        let asked = wall.map(|it| {
            it.cause
                .question()
                .map_or(it.line.to_string(), String::from)
                + "\n\n"
        });
        let body = asked.unwrap_or_default()
            + "Your answer is kept under Decisions, and every later turn gets it.";
        self.dialog =
            Some(Prompt::new(Subject::Answer(None), "Your decision", &body, proposal).into());
    }

    pub(super) fn bind(&mut self, cx: Context<'_>) {
        let status = cx.status;
        if let Some(row) = self.selected_check(cx).filter(|_| !self.resuming) {
            return self.begin_check(&row.check.id, cx);
        }
        if !status.unbound().is_empty() {
            return self.walk(status.unbound().into_iter().map(Step::Bind), cx);
        }
        let concerned = status.concerned();
        let is_concerned = |row: &&CheckRow| concerned.iter().any(|entry| entry.id == row.entry.id);
        let mut rows: Vec<_> = status.checks.iter().filter(is_concerned).collect();
        if rows.is_empty() {
            rows.extend(&status.checks);
        }
        if let [row] = rows[..] {
            return self.begin_check(&row.check.id, cx);
        }
        let mut menu = Menu::new("Which check?", "");
        for (CheckRow { check, .. }, number) in rows.into_iter().zip(1..) {
            let key = char::from_digit(number, 10).map(Key::from);
            menu = menu.choice(
                key,
                format!("{} {}", check.id, check.label),
                Chosen::Bind(check.id.clone()),
            );
        }
        self.dialog = Some(menu.into());
    }

    pub(super) fn sign_off(&mut self, cx: Context<'_>) {
        self.walk(cx.status.unsigned().into_iter().map(Step::SignOff), cx);
    }

    pub(super) fn allow(&mut self, cx: Context<'_>) {
        if let Some(Cause::Danger(danger)) = cx.status.wall.as_ref().map(|it| &it.cause) {
            let body = format!(
                "{}\n\nThis counts as {}. Anything else of that class still halts the loop.",
                danger.action, danger.class
            );
            let menu = Menu::new("Allow this one action?", body).no("no").yes(
                "yes, the agent may do it",
                Request::Amend(Amendment::Allow(danger.action.clone())),
            );
            self.dialog = Some(menu.into());
        }
    }

    pub(super) fn settle(&mut self, action: Action, cx: Context<'_>) {
        if let Some(Act::MixedFiles { commit }) = offer::act(action, cx.status) {
            return self.decided(Request::Amend(Amendment::MixedFiles { commit }), cx);
        }
        // Nobody settles what they have not been shown.
        if self.view != View::Wall {
            self.set_view(View::Wall);
            return self.say(
                "This is what is held. Press the key again to settle it.",
                cx,
            );
        }
        let settle = if action == Action::Accept {
            Settle::Accept
        } else {
            Settle::Discard
        };
        self.decided(Request::Settle(settle), cx);
    }
}

fn sign_off_menu(id: String, cx: Context<'_>) -> Menu {
    let check = cx.status.terms.as_ref().and_then(|terms| terms.check(&id));
    let words = check.map(|check| check.text.as_str()).unwrap_or_default();
    let body = format!("{words}\n\nYour word holds for the files as they are now.");
    Menu::new(format!("Sign off {id}?"), body)
        .choice(Some('n'.into()), "not yet", Chosen::Skip)
        .yes(
            "yes, I have seen that it holds",
            Request::Amend(Amendment::SignOff(id)),
        )
}

fn question_prompt(question: Question) -> Prompt {
    let Question {
        task,
        mut reason,
        proposal,
        advice,
    } = question;
    if let Some(advice) = advice {
        reason = format!("{reason}\n\nA second agent says: {advice}");
    }
    let title = format!("{task} asks");
    Prompt::new(
        Subject::Answer(Some(task)),
        &title,
        &reason,
        &proposal.unwrap_or_default(),
    )
}

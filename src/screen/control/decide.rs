//! The decisions that a wall asks of a person, one dialog at a time.

use crate::contract::patterns;
use crate::engine::{Amendment, Cause, Question, Settle};
use crate::keys::{Action, Key, View};
use crate::screen::look::Context;
use crate::screen::offer;
use crate::screen::overlay::{Chosen, Dialog, Menu, Picker, Prompt, Subject};
use crate::screen::scene::Request;
use crate::screen::state::{PaneMode, State, Step};
use crate::status::{Act, CheckRow, Limit, LoopState, Remedy};

impl State {
    /// Drives, unless something is left to decide: then that is asked first.
    pub(super) fn run(&mut self, cx: Context<'_>) {
        let status = cx.status;
        match status.state {
            LoopState::Waiting => return self.ask(Request::RetryNow),
            LoopState::Running => return self.ask(Request::Drive),
            _ => {}
        }
        self.resuming = true;
        self.resume(cx);
    }

    /// Taking a wall's remedy resumes the loop, as `loopui answer` does.
    pub(super) fn note_remedy(&mut self, action: Action, cx: Context<'_>) {
        let edits_selected = action == Action::Bind && self.view == View::Checks;
        let is_remedy =
            (self.resuming || cx.status.wall.is_some()) && offer::act(action, cx.status).is_some();
        if is_remedy && action != Action::Run && (self.resuming || !edits_selected) {
            self.resuming = true;
            self.taken.push(action);
        }
    }

    /// The remedies that the loop still needs before it can go on.
    fn undecided(&self, cx: Context<'_>) -> Vec<Remedy> {
        let took = |action| self.taken.contains(&action);
        // A wider scope releases the files that were held for lying outside it.
        let is_settled = took(Action::Accept)
            || took(Action::Discard)
            || (took(Action::Widen) && cx.status.held.edit.is_none());
        let mut open = cx.status.remedies();
        open.retain(|remedy| match remedy.act {
            _ if !remedy.is_needed || took(remedy.act.action()) => false,
            Act::Accept | Act::Discard => !is_settled,
            Act::Raise(_) | Act::Check(_) => true,
            // Any one of the others is an answer to the wall.
            _ => self.taken.is_empty(),
        });
        open
    }

    fn resume(&mut self, cx: Context<'_>) {
        let open = self.undecided(cx);
        match &open[..] {
            [] => return self.drive(cx),
            // No drive begins with a check unbound, so there is nothing to choose.
            [only] if matches!(only.act, Act::Check(_)) => return self.perform(Action::Bind, cx),
            _ => {}
        }
        let key = |action| cx.keys.first(action);
        let is_open = |act: fn(&Act) -> bool| open.iter().any(|remedy| act(&remedy.act));
        let mut menu = Menu::new("Before the loop goes on", "");
        if is_open(|act| *act == Act::Accept) {
            self.set_view(View::Wall);
            menu = menu.choice(
                key(Action::Diff),
                "read the diff first",
                Chosen::Do(Action::Open),
            );
        } else if is_open(|act| matches!(act, Act::Allow(_))) {
            let words = "tell the agent what to do instead";
            menu = menu.choice(key(Action::Answer), words, Chosen::Do(Action::Answer));
        }
        for remedy in &open {
            let action = remedy.act.action();
            menu = menu.choice(key(action), &remedy.label, Chosen::Do(action));
        }
        if !is_open(|act| matches!(act, Act::Accept | Act::Check(_))) {
            menu = menu.choice(key(Action::Run), "resume as it is", Chosen::Drive);
        }
        self.open_dialog(menu);
    }

    /// Sends off what the person decided, and goes on.
    pub(super) fn decided(&mut self, request: Request, cx: Context<'_>) {
        let names_members = matches!(request, Request::Amend(Amendment::Members(_)));
        self.ask(request);
        if names_members {
            self.start()
        } else {
            self.next_step(cx)
        }
    }

    pub(super) fn next_step(&mut self, cx: Context<'_>) {
        match self.steps.pop_front() {
            Some(Step::Bind(id)) => self.begin_check(&id, cx),
            Some(Step::SignOff(id)) => self.open_dialog(sign_off_menu(id, cx)),
            Some(Step::Answer(question, place)) => {
                self.open_dialog(question_prompt(question, place))
            }
            None if self.resuming => self.resume(cx),
            None => {}
        }
    }

    pub(super) fn abandon_steps(&mut self) {
        self.steps.clear();
        self.taken.clear();
        self.resuming = false;
    }

    pub(super) fn drive(&mut self, cx: Context<'_>) {
        match cx.status.lacks_members() {
            true => self.dialog = Some(Dialog::Picker(Picker::new(&cx.status.other_plans))),
            false => self.start(),
        }
    }

    fn start(&mut self) {
        self.abandon_steps();
        self.pane = PaneMode::Watching;
        self.ask(Request::Drive);
    }

    fn begin_steps(&mut self, steps: impl Iterator<Item = Step>, cx: Context<'_>) {
        self.steps = steps.collect();
        self.next_step(cx);
    }

    pub(super) fn raise(&mut self, cx: Context<'_>) {
        let status = cx.status;
        let limit = match offer::act(Action::Raise, status) {
            Some(Act::Raise(limit)) => limit,
            _ => Limit::spent_budget(status).unwrap_or(Limit::Rounds),
        };
        self.open_dialog(Prompt::raising(Subject::Raise(limit), limit, status));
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
                self.abandon_steps();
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
        self.open_dialog(prompt);
    }

    pub(super) fn answer_questions(&mut self, cx: Context<'_>) {
        let status = cx.status;
        if !status.questions.is_empty() {
            let given = status.answers().len();
            let all = given + status.questions.len();
            let questions = status.questions.iter().cloned().zip(given + 1..);
            return self.begin_steps(questions.map(|(it, nth)| Step::Answer(it, (nth, all))), cx);
        }
        let (asked, proposal) = status.question();
        let body = asked + "\n\nYour answer is kept under Decisions, and every later turn gets it.";
        self.open_dialog(Prompt::new(
            Subject::Answer(None),
            "Your decision",
            body.trim_start(),
            &proposal,
        ));
    }

    pub(super) fn bind(&mut self, cx: Context<'_>) {
        let status = cx.status;
        if let Some(row) = self.selected_check(cx).filter(|_| !self.resuming) {
            return self.begin_check(&row.check.id, cx);
        }
        if !status.unbound().is_empty() {
            return self.begin_steps(status.unbound().into_iter().map(Step::Bind), cx);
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
        self.open_dialog(menu);
    }

    pub(super) fn sign_off(&mut self, cx: Context<'_>) {
        self.begin_steps(self.to_sign_off(cx).into_iter().map(Step::SignOff), cx);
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
            self.open_dialog(menu);
        }
    }

    pub(super) fn settle(&mut self, action: Action, cx: Context<'_>) {
        if let Some(Act::MixedFiles { commit }) = offer::act(action, cx.status) {
            return self.decided(Request::Amend(Amendment::MixedFiles { commit }), cx);
        }
        // The person must see what is held before settling it.
        if self.view != View::Wall {
            self.set_view(View::Wall);
            self.abandon_steps();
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
    let task = cx.status.tasks.iter().find(|task| task.slug == id);
    let body = match (check, task) {
        (Some(check), _) => format!(
            "{}\n\nYour word holds for the files as they are now.",
            check.text
        ),
        (None, Some(task)) => format!(
            "{}\n\nIt is then done, with no build and no Verify.",
            task.title()
        ),
        (None, None) => String::new(),
    };
    Menu::new(format!("Sign off {id}?"), body)
        .choice(Some('n'.into()), "not yet", Chosen::Cancel)
        .yes(
            "yes, I have seen that it holds",
            Request::Amend(Amendment::SignOff(id)),
        )
}

fn question_prompt(question: Question, (nth, all): (usize, usize)) -> Prompt {
    let Question {
        task,
        mut reason,
        proposal,
        advice,
    } = question;
    if let Some(advice) = advice {
        reason = format!("{reason}\n\nA second agent says: {advice}");
    }
    let title = format!("{task} asks ({nth} of {all})");
    Prompt::new(
        Subject::Answer(Some(task)),
        &title,
        &reason,
        &proposal.unwrap_or_default(),
    )
}

//! The bottom row: the keys that matter here and now.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::keys::{Action, Layer, Motion, ReviewAction, TaskAction, View};
use crate::paint::{Canvas, Hint, Target, after, fit, safe_span};
use crate::screen::ability::allowed;
use crate::screen::look::Context;
use crate::screen::overview;
use crate::screen::scene::{Mode, Origin};
use crate::screen::state::{PaneMode, State};
use crate::status::LoopState;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, state: &State, cx: Context<'_>) {
    let theme = cx.theme;
    let mut rest = area;
    if let Some((words, _)) = state.toast.as_ref().filter(|toast| toast.1 > cx.now) {
        let toast = fit(
            vec![" ".into(), safe_span(words, theme.warn), " ".into()],
            area.width,
        );
        canvas.lines(area, [&toast]);
        rest = after(
            area,
            Rect {
                width: toast.width() as u16,
                ..area
            },
        );
    }
    let (mut hints, kept) = hints(state, cx);
    let cells = |hint: &Hint| hint.key.width() + hint.does.width() + 3;
    while hints.iter().map(cells).sum::<usize>() > usize::from(rest.width) {
        hints.remove(hints.len().checked_sub(kept + 1).unwrap_or(hints.len() - 1));
    }
    for hint in hints {
        let place = Rect {
            width: cells(&hint) as u16,
            ..rest
        };
        let key = Span::styled(format!(" {} ", hint.key), theme.key);
        canvas.lines(
            place,
            [&Line::from(vec![key, Span::styled(hint.does, theme.text)])],
        );
        if let Some(action) = hint.action {
            canvas.mark(place, Target::Action(action));
        }
        rest = after(area, place);
    }
}

/// The hints, and how many at their end stay longest when the row is too narrow.
fn hints(state: &State, cx: Context<'_>) -> (Vec<Hint>, usize) {
    let hint = |(action, does): (Action, &str)| Hint::new(action, &cx.keys.name(action), does);
    if let Some(dialog) = state.message.as_ref().or(state.dialog.as_ref()) {
        return (dialog.hints(), 1);
    }
    if state.pane == PaneMode::Typing {
        let whose = if cx.pane.lingers() {
            "the agent has finished; its turn ends when you leave"
        } else if cx.pane.is_hosting() {
            "every other key is the agent's"
        } else {
            "no agent is running just now"
        };
        return (
            vec![
                hint((Action::Agent, "leave the pane")),
                Hint::fixed("·", whose),
            ],
            0,
        );
    }
    let mut hints = Vec::new();
    let offered = if let Some(form) = state.form() {
        hints = form.hints();
        vec![(Action::Agent, "type to agent")]
    } else if state.layer() == Layer::Reading {
        reading(state)
    } else if cx.mode == Mode::Overview {
        [
            &overview::KEYS[..],
            &[(Action::Help, "help"), (Action::Quit, "quit")],
        ]
        .concat()
    } else if state.review.is_some() {
        reviewing()
    } else {
        main(state, cx)
    };
    let usable =
        |offer: &(Action, &str)| allowed(offer.0, state, cx) && !cx.keys.keys(offer.0).is_empty();
    hints.extend(offered.into_iter().filter(usable).map(hint));
    (hints, if state.form().is_some() { 0 } else { 2 })
}

fn reading(state: &State) -> Vec<(Action, &'static str)> {
    let mut keys = match &state.reader {
        Some(reader) if reader.has_tabs() => vec![(Action::Right, "next tab")],
        Some(_) => Vec::new(),
        None => vec![(Action::Select, "select")],
    };
    keys.extend([(Action::Copy, "copy"), (Action::Search, "search")]);
    if !state.search_text.is_empty() {
        keys.extend([
            (Action::NextMatch, "next"),
            (Action::PreviousMatch, "previous"),
        ]);
    }
    keys.extend([(Action::Help, "help"), (Action::Back, "back")]);
    keys
}

fn reviewing() -> Vec<(Action, &'static str)> {
    let own = [
        (ReviewAction::Send, "send"),
        (ReviewAction::Land, "land"),
        (ReviewAction::File(1), "file"),
        (ReviewAction::Hunk(1), "hunk"),
        (ReviewAction::Comment, "comment"),
        (ReviewAction::TakeBack, "take back"),
        (ReviewAction::Checks, "checks"),
    ];
    let shared = [
        (Action::Search, "search"),
        (Action::Help, "help"),
        (Action::Back, "back"),
    ];
    own.map(|(action, does)| (action.into(), does))
        .into_iter()
        .chain(shared)
        .collect()
}

fn main(state: &State, cx: Context<'_>) -> Vec<(Action, &'static str)> {
    let status = cx.status;
    let run = match status.state {
        LoopState::Waiting => "retry now",
        LoopState::Running => "keep going",
        LoopState::Ready if status.turns.is_empty() => "start",
        _ => "resume",
    };
    let mut keys = vec![(Action::Run, run)];
    if status.state == LoopState::Done {
        keys.extend([
            (Action::Diff, "review"),
            (Action::Land, "land"),
            (Action::NewLoop, "new loop"),
        ]);
    }
    if state.origin == Origin::Overview {
        keys.push((Action::Overview, "all loops"));
    }
    keys.extend(match state.view {
        View::Agent if cx.live.needs_you.is_some() => &[(Action::Open, "answer the agent")][..],
        View::Agent => &[(Action::Open, "type to agent")],
        View::Checks => &[
            (Action::Open, "evidence"),
            (Action::RunChecks, "run checks"),
            (Action::Bind, "edit check"),
            (Action::SignOff, "sign off"),
        ],
        View::Tasks => &[
            (Action::Open, "plan"),
            (Action::Task(TaskAction::Add), "add"),
            (Action::Task(TaskAction::Skip), "skip"),
            (Action::Task(TaskAction::Retry), "retry"),
            (Action::Task(TaskAction::Move(-1)), "up"),
            (Action::Task(TaskAction::Move(1)), "down"),
            (Action::Task(TaskAction::Edit), "edit plan"),
        ],
        View::Timeline => &[
            (Action::Open, "diff, prompt, screen"),
            (Action::Undo, "undo from here"),
        ],
        View::Wall if !status.held.is_empty() => &[(Action::Open, "whole diff")],
        View::Report => &[(Action::Open, "open to copy")],
        View::Log | View::Findings => &[(Action::Search, "search")],
        View::Wall | View::Ledger | View::Tension => &[],
    });
    if state.view != View::Wall && status.needs_a_person() {
        keys.push((Action::Show(View::Wall), "see the wall"));
    }
    if state.view == View::Agent && cx.pane.scrollback().0 > 0 {
        keys.push((Action::Move(Motion::Bottom), "to the end"));
    }
    if state.zoomed {
        keys.push((Action::Zoom, "unzoom"));
    }
    for key in [
        (Action::Pause, "pause"),
        (Action::Halt, "halt"),
        (Action::Edit, "edit"),
        (Action::Diff, "diff"),
        (Action::RunChecks, "run checks"),
        (Action::Note, "note"),
        (Action::NextView, "views"),
        (Action::Zoom, "zoom"),
        (Action::Overview, "all loops"),
        (Action::Help, "help"),
        (Action::Quit, if cx.is_driving() { "leave" } else { "quit" }),
    ] {
        if keys.iter().all(|shown| shown.0 != key.0) {
            keys.push(key);
        }
    }
    keys
}

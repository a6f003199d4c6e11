//! The agent's pane, and what stands in it before there is an agent.

use ratatui::layout::{Margin, Position, Rect};
use ratatui::symbols::border;
use ratatui::text::Span;

use super::panels;
use crate::base::text;
use crate::keys::{Action, View};
use crate::paint::{Canvas, Page, Target, figure, safe_span};
use crate::pane::Echo;
use crate::screen::look::Context;
use crate::screen::scene::Mode;
use crate::screen::state::{PaneMode, State};
use crate::status::{Activity, LoopState};

/// Returns where the terminal's cursor belongs.
pub fn draw(
    canvas: &mut Canvas<'_>,
    area: Rect,
    state: &mut State,
    cx: Context<'_>,
) -> Option<Position> {
    let (theme, in_form) = (cx.theme, state.form().is_some());
    let focused = !in_form || state.pane == PaneMode::Typing;
    let set = if state.pane == PaneMode::Typing {
        border::THICK
    } else {
        border::PLAIN
    };
    canvas.border(area, set, if focused { theme.focus } else { theme.border });
    let mut title = title(cx);
    let taken = canvas.label(area, title.split_off(usize::from(in_form)));
    if state.pane == PaneMode::Typing {
        canvas.highlight(taken);
    }
    canvas.label_right(area, taken.width + 1, note(state, cx));

    let inner = area.inner(Margin::new(1, 1));
    if inner.is_empty() {
        return None;
    }
    let cursor = cx.pane.draw(inner, canvas.buffer);
    canvas.mark(inner, Target::Pane);
    let blank = || {
        inner
            .positions()
            .all(|at| canvas.buffer[at].symbol() == " ")
    };
    if !in_form && !cx.pane.is_hosting() && blank() {
        let inner = inner.inner(Margin::new(2, u16::from(inner.height > 13)));
        let mut page = Page::new(theme, inner.width.min(90), usize::from(inner.height) + 1);
        welcome(&mut page, inner.height.into(), state, cx);
        canvas.lines(inner, &page.into_lines());
    }
    match state.pane {
        PaneMode::Typing => cursor,
        PaneMode::History { cursor, .. } => Some(Position::new(
            inner.x + cursor.x.min(inner.width - 1),
            inner.y + cursor.y.min(inner.height - 1),
        )),
        PaneMode::Watching | PaneMode::Expecting => None,
    }
}

pub fn echo(state: &State, cx: Context<'_>) -> Option<Echo> {
    let is_covered = state.reader.is_some() || state.dialog.is_some() || state.message.is_some();
    if state.pane != PaneMode::Typing || is_covered {
        return None;
    }
    let mut echo = cx.pane.echo(state.targets.area(Target::Pane))?;
    echo.rows.iter_mut().for_each(|row| cx.theme.fill(row));
    Some(echo)
}

fn title(cx: Context<'_>) -> Vec<Span<'static>> {
    let mut parts: Vec<&str> = cx.live.agent.as_deref().into_iter().collect();
    if let Some(Activity::Turn { role, task, .. }) = &cx.status.activity {
        parts.push(role.name());
        parts.extend(task.as_deref());
    }
    let mut spans = panels::title(View::Agent, cx);
    for part in parts {
        spans.extend([
            Span::styled(" · ", cx.theme.dim),
            safe_span(part, cx.theme.text),
        ]);
    }
    spans
}

/// What the top right corner says.
fn note(state: &State, cx: Context<'_>) -> Vec<Span<'static>> {
    let theme = cx.theme;
    let (back, lines) = cx.pane.scrollback();
    let (words, style) = match (&cx.status.activity, state.pane) {
        (_, mode) if back > 0 || matches!(mode, PaneMode::History { .. }) => {
            (format!("history ↑{back}/{lines}"), theme.warn)
        }
        _ if cx.live.needs_you.is_some() => ("needs you".to_owned(), theme.fail),
        (_, PaneMode::Watching) if state.form().is_some() => (
            format!("{} types here", cx.keys.name(Action::Agent)),
            theme.dim,
        ),
        (Some(Activity::Turn { number, since, .. }), _) => {
            let age = figure::clock(figure::between(*since, cx.now));
            (format!("turn {number} · {age}"), theme.accent)
        }
        (Some(Activity::Checks), _) => ("running the checks".to_owned(), theme.accent),
        (Some(Activity::Snapshot), _) => ("taking a snapshot".to_owned(), theme.accent),
        _ => return Vec::new(),
    };
    vec![Span::styled(words, style)]
}

/// Says what there is to do while no agent has written anything.
fn welcome(page: &mut Page<'_>, rows: usize, state: &mut State, cx: Context<'_>) {
    let (theme, status) = (cx.theme, cx.status);
    let mut key = |action, words: &str| {
        page.hanging(
            vec![Span::styled(
                format!("{}  ", cx.keys.name(action)),
                theme.key,
            )],
            words,
            theme.text,
        );
        page.gap();
    };
    let terms = match (&status.terms, status.state) {
        _ if cx.mode == Mode::Watch => {
            let words = "Watching: this screen follows the files and changes nothing.\n\
                `loopui watch -- CMD` runs a command here.";
            return page.prose(words, theme.dim);
        }
        _ if cx.is_driving() => {
            return page.prose("The agent shows here once its turn begins.", theme.dim);
        }
        _ if status.fault.is_some() => {
            return key(Action::Edit, "opens the contract, which does not parse.");
        }
        (_, LoopState::Done) => {
            return key(
                Action::NewLoop,
                "begins a new loop. This one has met its goal.",
            );
        }
        (None, _) => return key(Action::NewLoop, "begins a new loop."),
        (Some(terms), _) => terms,
    };

    let (done, all) = status.tasks_done();
    let work = match all - done {
        0 => "has the agent plan and build a fix for any that fail".to_owned(),
        left => format!(
            "gives the agent {}, one at a time",
            text::count(left, "task")
        ),
    };
    let verb = match status.wall {
        Some(_) => "clears the wall and resumes",
        None if status.turns.is_empty() => "starts",
        None => "resumes",
    };
    let first = match status.unbound().len() {
        0 => String::new(),
        count => format!(
            " First it asks you for the command of {}.",
            text::count(count, "check")
        ),
    };
    let checks = text::count(status.checks.len(), "check");
    key(
        Action::Run,
        &format!(
            "{verb} the loop. loopui runs {checks}, {work}, and goes on until all pass or a wall needs you.{first}"
        ),
    );
    if status.crashed {
        page.prose(
            "The last drive was cut short. It goes on from where it was.",
            theme.warn,
        );
        page.gap();
    }
    state.list_commands(page, rows, cx);
    page.gap();
    page.field("Goal", &terms.goal, theme.title);
    let paths = terms.scope.paths.join(", ");
    page.field(
        "May change",
        if paths.is_empty() { "any file" } else { &paths },
        theme.text,
    );
    page.field("Protected", &terms.scope.protect.join(", "), theme.text);
    page.field(
        "Halts on",
        &terms.scope.safety.classes.join(", "),
        theme.text,
    );
    page.field(
        "Cap",
        &format!("{} of replanning", text::count(terms.cap as usize, "round")),
        theme.text,
    );
    for note in &status.notes {
        page.field("Note", &note.to_string(), theme.text);
    }
}

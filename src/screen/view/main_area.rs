//! The main area, when it shows something other than the agent.

use ratatui::layout::{Margin, Rect};
use ratatui::symbols::border;
use ratatui::text::Span;

use super::layout::Plan;
use super::panels::{self, JOINED};
use super::{checks, findings, ledger, log, tasks, tension, timeline, wall};
use crate::keys::{Action, Motion, View};
use crate::paint::{Canvas, Format, Page, Target, after, bottom, split_rows};
use crate::screen::ability::allowed;
use crate::screen::look::Context;
use crate::screen::state::{State, rows};

/// With `listed`, a panel has this view's list, so only the details are drawn here.
pub fn draw(canvas: &mut Canvas<'_>, area: Rect, listed: bool, state: &mut State, cx: Context<'_>) {
    let (view, theme) = (state.view, cx.theme);
    let style = if listed { theme.border } else { theme.focus };
    canvas.border(area, border::PLAIN, style);
    if listed {
        canvas.label(area, vec![Span::styled(view.name(), theme.title)]);
    } else {
        let taken = canvas.label(area, panels::title(view, cx));
        canvas.highlight(taken);
    }

    let mut rest = area;
    if !listed && rows(view, cx) > 0 {
        let most = match view {
            View::Log => area.height.saturating_sub(6),
            _ => area.height * 2 / 5,
        };
        let height = rows(view, cx).min(most.max(1).into()) as u16;
        let [list, _] = split_rows(area, height + 2);
        canvas.mark(list, Target::Panel(view));
        panels::list(canvas, list, view, state, cx);
        [_, rest] = split_rows(area, height + 1);
        canvas.border(rest, JOINED, style);
    }
    if view == View::Wall {
        let offers = wall::offers(canvas, rest, style, state, cx);
        rest.height -= offers;
    }

    let inner = rest.inner(Margin::new(2, 1));
    let height = usize::from(inner.height);
    let mut page = Page::new(
        theme,
        inner.width,
        state.detail_top.saturating_add(height + 1),
    );
    detail(&mut page, state.selected(view, cx), state, cx);
    if view == View::Wall {
        state.list_commands(
            &mut page,
            if state.detail_top == 0 { height } else { 0 },
            cx,
        );
    }
    let lines = page.into_lines();
    state.detail_top = state.detail_top.min(lines.len().saturating_sub(height));
    canvas.lines(inner, &lines[state.detail_top..]);
    canvas.mark(inner, Target::Detail);
    if state.detail_top + height < lines.len() {
        let down = if rows(view, cx) > 0 {
            Action::DetailDown
        } else {
            Action::Move(Motion::Down)
        };
        let more = format!("↓ more ({})", cx.keys.name(down));
        canvas.label_right(rest, 20, vec![Span::styled(more, theme.warn)]);
    }
}

/// The details of the current view, or of this row of its list.
pub fn detail(page: &mut Page<'_>, row: Option<usize>, state: &State, cx: Context<'_>) {
    let status = cx.status;
    match (state.view, row) {
        (View::Checks, Some(row)) => checks::detail(page, &status.checks[row], cx),
        (View::Tasks, Some(row)) => tasks::detail(page, row, cx),
        (View::Timeline, Some(row)) => timeline::detail(page, &status.turns[row], cx),
        (View::Log, Some(row)) => log::entry(page, &cx.log[row], cx),
        (View::Findings, Some(row)) => findings::detail(page, &status.findings[row], cx),
        (View::Ledger, _) => ledger::detail(page, cx),
        (View::Tension, _) => tension::detail(page, cx),
        (View::Wall, _) => wall::detail(page, state.held_diff.as_ref(), cx),
        (View::Report, _) => page.looked_up(state.report.as_ref(), Format::Report),
        (View::Tasks, None) => {
            page.prose(
                "No tasks yet. While a check fails, the loop plans its own.",
                cx.theme.dim,
            );
        }
        _ => page.prose("Nothing yet.", cx.theme.dim),
    }
}

/// Names, along the main area's bottom border, the views that have no panel.
pub fn tabs(canvas: &mut Canvas<'_>, plan: &Plan, state: &State, cx: Context<'_>) {
    let edge = bottom(plan.main);
    let mut rest = edge;
    for &view in View::ALL {
        let action = Action::Show(view);
        let shows = view == state.view || plan.panels.iter().any(|panel| panel.view == view);
        let (key, name) = (cx.keys.name(action), view.name());
        if !shows
            && allowed(action, state, cx)
            && key.len() + name.len() + 5 <= usize::from(rest.width)
        {
            let label = vec![
                Span::styled(key, cx.theme.key),
                Span::styled(format!(" {name}"), cx.theme.dim),
            ];
            let taken = canvas.label(rest, label);
            canvas.mark(taken, Target::Action(action));
            rest = after(edge, taken);
        }
    }
}

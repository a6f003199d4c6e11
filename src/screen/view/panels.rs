//! The panels beside or under the main area, which show in every view.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::symbols::{border, line};
use ratatui::text::{Line, Span};

use super::layout::Panel;
use super::{checks, ledger, tension, wall};
use crate::keys::{Action, View};
use crate::paint::{Canvas, Target, after, fit, scroll, split_rows, width};
use crate::screen::look::Context;
use crate::screen::state::{State, rows};

/// A top border that continues the box above.
pub const JOINED: border::Set<'static> = border::Set {
    top_left: line::VERTICAL_RIGHT,
    top_right: line::VERTICAL_LEFT,
    ..border::PLAIN
};

pub fn draw(canvas: &mut Canvas<'_>, panels: &[Panel], state: &mut State, cx: Context<'_>) {
    let theme = cx.theme;
    for panel in panels {
        canvas.border(
            panel.area,
            if panel.first { border::PLAIN } else { JOINED },
            theme.border,
        );
    }
    if let Some(Panel { area, .. }) = panels.iter().find(|panel| panel.view == state.view) {
        canvas.restyle(*area, theme.focus);
        canvas.restyle(area.inner(Margin::new(1, 1)), Style::new());
    }
    for &Panel {
        view,
        area,
        is_empty,
        ..
    } in panels
    {
        canvas.mark(area, Target::Panel(view));
        let taken = canvas.label(area, title(view, cx));
        if view == state.view {
            canvas.highlight(taken);
        }
        let inner = area.inner(Margin::new(2, 1));
        match view {
            _ if is_empty => {
                let none = Line::styled("· none ", theme.dim);
                canvas.lines(
                    Rect {
                        height: 1,
                        ..after(area, taken)
                    },
                    [&none],
                );
            }
            View::Ledger => canvas.lines(inner, &ledger::panel(inner, cx)),
            View::Tension => canvas.lines(inner, &tension::panel(inner, cx)),
            View::Wall => canvas.lines(inner, &wall::panel(inner.width, cx)),
            _ => list(canvas, area, view, state, cx),
        }
    }
}

/// A view's key, name and tally.
pub fn title(view: View, cx: Context<'_>) -> Vec<Span<'static>> {
    let (theme, status) = (cx.theme, cx.status);
    let alarmed = view == View::Wall && wall::is_alarming(cx);
    let mut spans = vec![
        Span::styled(format!("{} ", cx.keys.name(Action::Show(view))), theme.dim),
        Span::styled(view.name(), if alarmed { theme.fail } else { theme.title }),
    ];
    let (done, all) = match view {
        View::Checks => (status.passing(), status.checks.len()),
        View::Tasks => status.tasks_done(),
        _ => (0, 0),
    };
    if all > 0 {
        let style = if done == all { theme.pass } else { theme.text };
        spans.push(Span::styled(format!(" {done}/{all}"), style));
    }
    spans
}

/// Draws a view's rows inside the box `area`.
pub fn list(canvas: &mut Canvas<'_>, area: Rect, view: View, state: &mut State, cx: Context<'_>) {
    let mut inner = area.inner(Margin::new(2, 1));
    let Some(selected) = state.selected(view, cx) else {
        let none = fit(vec![Span::styled("none yet", cx.theme.dim)], inner.width);
        return canvas.lines(inner, [&none]);
    };
    let count = rows(view, cx);
    if let (View::Checks, Some(live), 3..) = (view, &cx.live.check, inner.height) {
        let listed = count.min(usize::from(inner.height) - 1) as u16;
        let [above, below] = split_rows(inner, listed);
        canvas.lines(below, &checks::live_tail(live, below, cx));
        inner = above;
    }
    let shown = scroll::window(&mut state.cursor(view).top, selected, count, inner.height);
    if shown.len() < count && !shown.is_empty() {
        let place = scroll::position(&shown, count);
        let taken = width(&title(view, cx)) as u16 + 3;
        canvas.label_right(area, taken, vec![Span::styled(place, cx.theme.dim)]);
    }
    for (index, place) in shown.zip(inner.rows()) {
        let line = super::row(view, index, place.width, cx);
        canvas.item(
            place,
            &line,
            view == state.view && index == selected,
            Target::Row(view, index),
        );
    }
}

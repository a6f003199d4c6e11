//! The audit trail.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::engine::{Fact, Logged};
use crate::paint::{Page, fit, safe_span};
use crate::screen::look::Context;

pub fn row(logged: &Logged, cells: u16, cx: Context<'_>) -> Line<'static> {
    fit(
        vec![
            time(logged, cx),
            safe_span(&logged.fact.to_string(), style(&logged.fact, cx)),
        ],
        cells,
    )
}

pub fn entry(page: &mut Page<'_>, logged: &Logged, cx: Context<'_>) {
    page.hanging(
        vec![time(logged, cx)],
        &logged.fact.to_string(),
        style(&logged.fact, cx),
    );
}

fn time(logged: &Logged, cx: Context<'_>) -> Span<'static> {
    Span::styled(cx.local(logged.at, "%H:%M:%S "), cx.theme.dim)
}

fn style(fact: &Fact, cx: Context<'_>) -> Style {
    let theme = cx.theme;
    match fact {
        Fact::Wall { .. } => theme.fail,
        Fact::Sealed { .. } | Fact::GoalMet { .. } => theme.pass,
        Fact::Warning { .. }
        | Fact::Unverified { .. }
        | Fact::Regressed { .. }
        | Fact::Parked { .. }
        | Fact::Waiting { .. } => theme.warn,
        Fact::Person { .. } | Fact::Decided { .. } => theme.accent,
        Fact::TurnEnded { .. } => theme.dim,
        _ => theme.text,
    }
}

//! The audit trail.

use ratatui::text::{Line, Span};

use crate::engine::Logged;
use crate::screen::look::Context;
use crate::screen::paint::{Page, said, spread};

pub fn row(logged: &Logged, cells: u16, cx: Context<'_>) -> Line<'static> {
    spread(
        vec![
            time(logged, cx),
            said(&logged.fact.to_string(), cx.theme.text),
        ],
        vec![],
        cells,
    )
}

pub fn entry(page: &mut Page<'_>, logged: &Logged, cx: Context<'_>) {
    page.hanging(
        vec![time(logged, cx)],
        &logged.fact.to_string(),
        cx.theme.text,
    );
}

fn time(logged: &Logged, cx: Context<'_>) -> Span<'static> {
    Span::styled(cx.local(logged.at, "%H:%M:%S "), cx.theme.dim)
}

//! The one-letter marks that several views share.

use ratatui::text::Span;

use super::look::Context;
use crate::contract::Standing;
use crate::snapshot::ChangeKind;

pub fn symbol(standing: Standing) -> &'static str {
    match standing {
        Standing::Pass => "✓",
        Standing::Fail => "✗",
        Standing::NotRun => "○",
    }
}

pub fn standing(standing: Standing, cx: Context<'_>) -> Span<'static> {
    let style = match standing {
        Standing::Pass => cx.theme.pass,
        Standing::Fail => cx.theme.fail,
        Standing::NotRun => cx.theme.dim,
    };
    Span::styled(symbol(standing), style)
}

/// With a space after it.
pub fn change(kind: ChangeKind, cx: Context<'_>) -> Span<'static> {
    match kind {
        ChangeKind::Added => Span::styled("A ", cx.theme.added),
        ChangeKind::Modified => Span::styled("M ", cx.theme.warn),
        ChangeKind::Removed => Span::styled("D ", cx.theme.removed),
    }
}

//! The ledger: for each check its stalls, regressions, evidence and attempts.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::checks;
use crate::base::text;
use crate::contract::{Entry, Standing};
use crate::paint::{Page, fit, safe_span};
use crate::screen::look::Context;
use crate::screen::mark;

/// The entries with something to tell: those that fail, then those that took work to pass.
pub fn notable<'a>(cx: Context<'a>) -> impl Iterator<Item = &'a Entry> {
    let fails = |entry: &&Entry| entry.standing == Standing::Fail;
    let worked_on =
        move |entry: &&Entry| !fails(entry) && (entry.regressed > 0 || !entry.tried.is_empty());
    let entries = cx.status.entries();
    entries
        .clone()
        .filter(fails)
        .chain(entries.filter(worked_on))
}

pub fn panel(area: Rect, cx: Context<'_>) -> Vec<Line<'static>> {
    let (theme, height) = (cx.theme, usize::from(area.height));
    let entries: Vec<_> = notable(cx).take(height).collect();
    let roomy = entries.len() * 2 <= height;
    let mut lines = Vec::new();
    for entry in entries {
        let mut spans = vec![safe_span(&entry.id, theme.title), " ".into()];
        spans.extend(counts(entry, cx));
        let evidence = safe_span(entry.evidence.as_deref().unwrap_or_default(), theme.dim);
        if roomy {
            lines.push(fit(spans, area.width));
            spans = vec!["  ".into()];
        } else if evidence.width() > 0 {
            spans.push(Span::styled(" · ", theme.dim));
        }
        spans.push(evidence);
        lines.push(fit(spans, area.width));
    }
    lines
}

fn counts(entry: &Entry, cx: Context<'_>) -> Vec<Span<'static>> {
    let theme = cx.theme;
    let mut spans = vec![match entry.standing {
        Standing::Pass => Span::styled("pass", theme.pass),
        Standing::Fail => Span::styled("fail", theme.fail),
        Standing::NotRun => Span::styled("not run", theme.dim),
    }];
    let setbacks = entry.setbacks().map(|it| Span::styled(it, theme.warn));
    let tried = (!entry.tried.is_empty()).then(|| text::count(entry.tried.len(), "attempt"));
    for span in setbacks.chain(tried.map(|it| Span::styled(it, theme.text))) {
        spans.extend([Span::styled(" · ", theme.dim), span]);
    }
    spans
}

pub fn detail(page: &mut Page<'_>, cx: Context<'_>) {
    let theme = cx.theme;
    for row in &cx.status.checks {
        if page.is_full() {
            return;
        }
        page.gap();
        page.row(checks::name(row, cx));
        entry(page, &row.entry, cx);
    }
    for own in &cx.status.task_entries {
        page.gap();
        page.row(task_name(own, cx));
        entry(page, own, cx);
    }
    let decisions = cx.status.terms.as_ref().map(|terms| &terms.decisions[..]);
    let notes = Vec::from_iter(cx.status.notes.iter().map(ToString::to_string));
    for (title, items) in [
        ("Decisions", decisions.unwrap_or_default()),
        ("Notes for the next turn", &notes),
    ] {
        if !items.is_empty() {
            page.heading(title);
        }
        for item in items {
            page.hanging(vec![Span::styled("- ", theme.dim)], item, theme.text);
        }
    }
}

/// The heading for a task's own Verify commands.
pub fn task_name(entry: &Entry, cx: Context<'_>) -> Vec<Span<'static>> {
    let what = Span::styled(" the task's own Verify", cx.theme.dim);
    vec![
        mark::standing(entry.standing, cx),
        " ".into(),
        safe_span(&entry.id, cx.theme.title),
        what,
    ]
}

pub fn entry(page: &mut Page<'_>, entry: &Entry, cx: Context<'_>) {
    let theme = cx.theme;
    page.field(
        "Evidence",
        entry.evidence.as_deref().unwrap_or_default(),
        theme.text,
    );
    if entry.stalls > 0 {
        let attempts = text::count(entry.stalls as usize, "attempt");
        page.field(
            "Stalled",
            &format!("{attempts} left it just the same"),
            theme.warn,
        );
    }
    if entry.regressed > 0 {
        let attempts = text::count(entry.regressed as usize, "attempt");
        page.field("Broken", &format!("{attempts} broke it"), theme.warn);
    }
    page.field("Tried", &entry.tried.join(", "), theme.text);
    page.field(
        "Reflection",
        entry.reflection.as_deref().unwrap_or_default(),
        theme.text,
    );
}

//! What the review gate and polish found, and what became of it.

use ratatui::text::{Line, Span};

use crate::contract::Severity;
use crate::engine::{Finding, FindingState};
use crate::paint::{Page, safe_span, spread};
use crate::screen::look::Context;

pub fn row(finding: &Finding, cells: u16, cx: Context<'_>) -> Line<'static> {
    let theme = cx.theme;
    let left = vec![
        severity(finding, cx),
        safe_span(&place(finding), theme.accent),
        " ".into(),
        safe_span(&finding.summary, theme.text),
    ];
    let style = match finding.state {
        FindingState::Fixed | FindingState::Accepted => theme.pass,
        FindingState::Deferred | FindingState::Undone | FindingState::Confirmed => theme.warn,
        FindingState::Queued { .. } => theme.accent,
        FindingState::Claimed | FindingState::Refuted | FindingState::Minor => theme.dim,
    };
    spread(left, vec![Span::styled(outcome(finding).0, style)], cells)
}

pub fn detail(page: &mut Page<'_>, finding: &Finding, cx: Context<'_>) {
    let theme = cx.theme;
    page.hanging(vec![severity(finding, cx)], &finding.summary, theme.title);
    page.field("Where", &place(finding), theme.accent);
    page.field("Lens", &finding.lens, theme.text);
    page.field("Scenario", &finding.scenario, theme.text);
    page.field("Outcome", outcome(finding).1, theme.text);
    if let FindingState::Queued { task } = &finding.state {
        page.field("Task", task, theme.text);
    }
}

fn severity(finding: &Finding, cx: Context<'_>) -> Span<'static> {
    let (name, style) = match finding.severity {
        Severity::Critical => ("critical", cx.theme.fail),
        Severity::Important => ("important", cx.theme.warn),
        Severity::Minor => ("minor", cx.theme.dim),
    };
    Span::styled(format!("{name:12}"), style)
}

fn place(finding: &Finding) -> String {
    match finding.line {
        Some(line) => format!("{}:{line}", finding.file),
        None => finding.file.clone(),
    }
}

/// In a word, and in a sentence.
fn outcome(finding: &Finding) -> (&'static str, &'static str) {
    match finding.state {
        FindingState::Claimed => ("claimed", "No turn has tried to refute it yet."),
        FindingState::Refuted => ("refuted", "A second turn refuted it."),
        FindingState::Minor => ("left", "It is optional, or below the severity floor."),
        FindingState::Deferred => (
            "yours",
            "It would change a public contract, so it is yours to make.",
        ),
        FindingState::Confirmed => ("confirmed", "It is confirmed, and not fixed."),
        FindingState::Queued { .. } => ("queued", "A task is to fix it."),
        FindingState::Fixed => ("fixed", "It is fixed, and the checks pass."),
        FindingState::Accepted => ("accepted", "You kept the work as it is."),
        FindingState::Undone => ("undone", "Its fix left a check red, and was taken back."),
    }
}

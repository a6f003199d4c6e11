//! Every turn that is kept: when it ran, what it changed, and where it left the checks.

use ratatui::text::{Line, Span};

use crate::base::text;
use crate::engine::TurnRecord;
use crate::paint::{Page, figure, said, spread};
use crate::screen::look::Context;
use crate::snapshot::{Change, ChangeKind};

/// From this width a row has room for its figures.
const ROOMY: u16 = 62;

pub fn title(turn: &TurnRecord) -> String {
    let task = turn.attempt.as_ref().or(turn.task.as_ref());
    let task = task.map(|task| format!(" · {task}")).unwrap_or_default();
    format!("Turn {} · {}{task}", turn.number, turn.role)
}

pub fn row(turn: &TurnRecord, cells: u16, cx: Context<'_>) -> Line<'static> {
    let (theme, all) = (cx.theme, cx.status.checks.len());
    let digits = cx
        .status
        .turns
        .last()
        .map_or(1, |last| last.number.to_string().len());
    let task = turn
        .attempt
        .as_deref()
        .or(turn.task.as_deref())
        .unwrap_or_default();
    let left = vec![
        Span::styled(
            format!(
                "{:digits$} {} ",
                turn.number,
                cx.local(turn.started, "%H:%M")
            ),
            theme.dim,
        ),
        Span::styled(format!("{} ", turn.role), theme.title),
        said(task, theme.text),
    ];
    let mut right = Vec::new();
    if let Some(ended) = turn.ended.filter(|_| cells >= ROOMY) {
        let files = (turn.files_changed > 0).then(|| text::count(turn.files_changed, "file"));
        let took = text::span(figure::between(turn.started, ended));
        right.push(Span::styled(
            format!("{} {took:>6} ", files.unwrap_or_default()),
            theme.dim,
        ));
    }
    let (outcome, style) = match (turn.ended, turn.green) {
        (None, _) if cx.is_driving() => ("running".to_owned(), theme.accent),
        (_, Some(green)) => (
            format!("{green}/{all} ✓"),
            if green >= all { theme.pass } else { theme.text },
        ),
        _ if turn.ending == "finished" => (String::new(), theme.dim),
        _ => (text::line(&turn.ending, 14), theme.warn),
    };
    let column = if cells >= ROOMY { 9 } else { 0 };
    right.push(Span::styled(format!("{outcome:>column$}"), style));
    spread(left, right, cells)
}

pub fn detail(page: &mut Page<'_>, turn: &TurnRecord, cx: Context<'_>) {
    let theme = cx.theme;
    page.prose(&title(turn), theme.title);
    page.gap();
    let ending = turn.ended.map(|ended| {
        format!(
            ", {} after {}",
            turn.ending,
            text::span(figure::between(turn.started, ended))
        )
    });
    page.field(
        "Began",
        &(cx.local(turn.started, "%a %H:%M:%S") + &ending.unwrap_or_default()),
        theme.text,
    );
    if let Some(green) = turn.green {
        page.field(
            "Checks",
            &format!("{green} of {} passed after it", cx.status.checks.len()),
            theme.text,
        );
    }
    let tokens = turn
        .usage
        .tokens
        .map(|count| format!("{} tokens", figure::tokens(count)));
    let used: Vec<_> = tokens
        .into_iter()
        .chain(turn.usage.usd.map(figure::dollars))
        .collect();
    page.field("Used", &used.join(" · "), theme.text);
    page.field("Agent said", &turn.summary, theme.text);
    if turn.files_changed > 0 {
        page.heading(&format!(
            "{} changed",
            text::count(turn.files_changed, "file")
        ));
        changes(page, &turn.changes, cx);
    }
    if let more @ 1.. = turn.files_changed.saturating_sub(turn.changes.len()) {
        page.prose(&format!("and {more} more"), theme.dim);
    }
}

fn changes(page: &mut Page<'_>, changes: &[Change], cx: Context<'_>) {
    for change in changes {
        let sign = match change.kind {
            ChangeKind::Added => Span::styled("A ", cx.theme.added),
            ChangeKind::Modified => Span::styled("M ", cx.theme.warn),
            ChangeKind::Removed => Span::styled("D ", cx.theme.removed),
        };
        page.hanging(vec![sign], &change.path, cx.theme.text);
    }
}

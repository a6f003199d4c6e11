//! Every turn that is kept: when it ran, what it changed, and whether it helped.

use itertools::Itertools;
use ratatui::text::{Line, Span};

use super::checks;
use crate::base::text;
use crate::engine::TurnRecord;
use crate::paint::{Page, figure, safe_span, spread, width};
use crate::screen::look::Context;
use crate::screen::mark;
use crate::turn::Role;

/// From this width a row has room for its figures.
const ROOMY: u16 = 62;

pub fn title(turn: &TurnRecord) -> String {
    let task = turn.attempt.as_ref().or(turn.task.as_ref());
    let task = task.map(|task| format!(" · {task}")).unwrap_or_default();
    format!("Turn {} · {}{task}", turn.number, turn.role)
}

pub fn row(turn: &TurnRecord, cells: u16, cx: Context<'_>) -> Line<'static> {
    let theme = cx.theme;
    let mut right = Vec::new();
    if let Some(ended) = turn.ended.filter(|_| cells >= ROOMY) {
        let files = (turn.files_changed > 0).then(|| text::count(turn.files_changed, "file"));
        let took = text::span(figure::between(turn.started, ended));
        right.push(Span::styled(
            format!("{} {took:>6} ", files.unwrap_or_default()),
            theme.dim,
        ));
    }
    let (outcome, style) = match (turn.ended, cx.status.effect_of(turn)) {
        (None, _) if cx.is_driving() => ("running".to_owned(), theme.accent),
        (_, Some((tone, words))) => (words, checks::style(tone, cx)),
        _ if turn.ending == "finished" => (String::new(), theme.dim),
        _ => (text::line(&turn.ending, 14), theme.warn),
    };
    let column = if cells >= ROOMY { 14 } else { 0 };
    right.push(Span::styled(format!("{outcome:>column$}"), style));

    let last = cx.status.turns.last();
    let digits = last.map_or(1, |last| last.number.to_string().len());
    let began = format!(
        "{:digits$} {} ",
        turn.number,
        cx.local(turn.started, "%H:%M")
    );
    let (work, task) = work(turn);
    let mut left = vec![
        Span::styled(began, theme.dim),
        Span::styled(work + " ", theme.title),
    ];
    let room = usize::from(cells).saturating_sub(width(&left) + width(&right) + 1);
    // An experiment's slug is only a number, so its summary says more.
    let idea = cx
        .status
        .experiment_of(turn)
        .filter(|it| !it.summary.is_empty());
    left.push(match idea {
        Some(experiment) => safe_span(&experiment.summary, theme.text),
        None => safe_span(&both_ends(task, room), theme.text),
    });
    spread(left, right, cells)
}

/// A repair's label is its task's slug and a number, and the number is what sets it apart.
fn work(turn: &TurnRecord) -> (String, &str) {
    let label = turn
        .attempt
        .as_deref()
        .or(turn.task.as_deref())
        .unwrap_or_default();
    match label
        .rsplit_once("-repair-r")
        .filter(|_| turn.role == Role::Build)
    {
        Some((task, round)) => (format!("repair {}", text::line(round, 6)), task),
        None => (turn.role.to_string(), label),
    }
}

/// Slugs often begin alike, so a long one loses its middle.
fn both_ends(slug: &str, room: usize) -> String {
    let letters: Vec<_> = slug.chars().collect();
    if letters.len() <= room || room < 5 {
        return slug.to_owned();
    }
    let (start, end) = (
        &letters[..(room - 1) / 2],
        &letters[letters.len() - room / 2..],
    );
    start.iter().chain(&['…']).chain(end).collect()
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
    if let Some(experiment) = cx.status.experiment_of(turn) {
        page.field("Experiment", &experiment.to_string(), theme.text);
    } else if let Some((tone, words)) = cx.status.effect_of(turn) {
        page.field("Result", &words, checks::style(tone, cx));
    }
    let mut scores = turn.judgement.iter().flat_map(|it| &it.scores);
    page.field("Checks", &scores.join("\n"), theme.text);
    let tokens = turn
        .usage
        .tokens
        .map(|count| format!("{} tokens", figure::tokens(count)));
    let mut used = tokens
        .into_iter()
        .chain(turn.usage.usd.map(figure::dollars));
    page.field("Used", &used.join(" · "), theme.text);
    page.field("Agent said", &turn.summary, theme.text);
    if turn.files_changed > 0 {
        page.heading(&format!(
            "{} changed",
            text::count(turn.files_changed, "file")
        ));
    }
    for change in &turn.changes {
        page.hanging(
            vec![mark::change(change.kind, cx)],
            &change.path,
            theme.text,
        );
    }
    if let more @ 1.. = turn.files_changed.saturating_sub(turn.changes.len()) {
        page.prose(&format!("and {more} more"), theme.dim);
    }
}

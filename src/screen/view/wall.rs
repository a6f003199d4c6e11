//! Whatever is in the loop's way: a wall, a fault, a dialog, a wait, or something held.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::panels::JOINED;
use super::{checks, ledger, tension};
use crate::base::{Error, Result, text};
use crate::contract::{Entry, Standing};
use crate::engine::{Cause, Need, Question, Wall};
use crate::keys::{Action, View};
use crate::paint::{
    Canvas, Format, Page, Target, after, figure, fit, safe_span, split_rows, width,
};
use crate::screen::ability::allowed;
use crate::screen::look::Context;
use crate::screen::offer;
use crate::screen::review::write_doubt;
use crate::screen::state::State;
use crate::status::{Activity, LoopState};

/// Enough for the longest value that loopui writes.
const PANEL_ROWS: usize = 14;
const EXCERPT_LINES: usize = 8;
const GUTTER: usize = 3;
const ROOMY_ROWS: u16 = 30;

type Offer = (Action, Vec<Span<'static>>);

pub fn is_alarming(cx: Context<'_>) -> bool {
    cx.status.wall.is_some() || cx.status.fault.is_some() || cx.live.needs_you.is_some()
}

/// The panel's rows: the `wall:` value as written, and anything else that waits.
pub fn panel(cells: u16, cx: Context<'_>) -> Vec<Line<'static>> {
    let (theme, status) = (cx.theme, cx.status);
    let mut page = Page::new(theme, cells, PANEL_ROWS);
    if let Some(wall) = &status.wall {
        page.prose(&wall.line.to_string(), theme.fail);
    }
    if let Some(fault) = &status.fault {
        page.prose(&located(fault, cx), theme.fail);
    }
    if let Some(dialog) = &cx.live.needs_you {
        page.prose(
            &format!("needs you: {}", text::line(dialog, 160)),
            theme.fail,
        );
    }
    if let Some(Activity::Waiting { until, why }) = &status.activity {
        let left = figure::countdown(figure::between(cx.now, *until));
        page.prose(
            &format!("none · retry in {left}, at {}", cx.local(*until, "%H:%M")),
            theme.warn,
        );
        page.prose(&text::line(why, 160), theme.dim);
    }
    if !status.held.is_empty() {
        let key = cx.keys.name(Action::Show(View::Wall));
        page.prose(&format!("changes are held · {key} shows them"), theme.warn);
    }
    page.into_lines()
}

pub fn detail(page: &mut Page<'_>, held_diff: Option<&Result<String>>, cx: Context<'_>) {
    let (theme, status) = (cx.theme, cx.status);
    if let Some(error) = &status.fault {
        fault(page, error, cx);
    }
    if let Some(dialog) = &cx.live.needs_you {
        page.heading("The agent needs you");
        page.prose(
            "loopui never answers a dialog for you. Answer it in the pane.",
            theme.text,
        );
        page.output(dialog.lines());
    }
    if let Some(Activity::Waiting { until, why }) = &status.activity {
        let left = figure::countdown(figure::between(cx.now, *until));
        page.heading(&format!(
            "Waiting until {} ({left})",
            cx.local(*until, "%a %H:%M")
        ));
        page.prose(why, theme.text);
        page.prose(
            "The loop goes on by itself. A wait spends no attempt.",
            theme.dim,
        );
    }
    if let Some(wall) = &status.wall {
        explain(page, wall, cx);
    }
    let doubts = status.doubts.iter().filter(|row| row.is_held);
    doubts.clone().for_each(|row| write_doubt(page, row, cx));
    let holds_more = status.held.edit.is_some() || !status.held.items.is_empty();
    if !status.held.is_empty() && (holds_more || doubts.count() == 0) {
        held(page, held_diff, cx);
    }
    for entry in status.concerned() {
        if !page.is_full() {
            evidence(page, entry, cx);
        }
    }
    if !status.needs_a_person() && cx.live.needs_you.is_none() && status.state != LoopState::Waiting
    {
        page.prose("No wall stands.", theme.text);
        page.prose(
            "When the loop needs you it stops, and this says why and what you can do.",
            theme.dim,
        );
    }
}

fn fault(page: &mut Page<'_>, error: &Error, cx: Context<'_>) {
    page.heading("The contract does not parse");
    page.prose(&located(error, cx), cx.theme.fail);
    page.field(
        "Next",
        error.hint.as_deref().unwrap_or_default(),
        cx.theme.text,
    );
    if cx.status.terms.is_some() {
        page.prose(
            "The last good contract stands, and your text is left as it is.",
            cx.theme.dim,
        );
    }
}

/// The fault's message, with its path from the project's root.
fn located(fault: &Error, cx: Context<'_>) -> String {
    let root = format!("{}/", cx.status.root.display());
    fault
        .message
        .strip_prefix(&root)
        .unwrap_or(&fault.message)
        .to_owned()
}

fn explain(page: &mut Page<'_>, wall: &Wall, cx: Context<'_>) {
    let (theme, status) = (cx.theme, cx.status);
    page.gap();
    if let Cause::Blocked(need, question) = &wall.cause {
        asks(page, question, *need != Need::Permission, cx);
        page.gap();
    }
    page.prose(&wall.line.to_string(), theme.fail);
    page.prose(&status.meaning(&wall.cause), theme.text);
    page.gap();
    // The account of these walls only repeats the questions, which show anyway.
    if !matches!(wall.cause, Cause::Blocked(..) | Cause::Parked(_)) {
        page.output(wall.account.lines());
        page.gap();
    }
    match (&wall.cause, &status.terms) {
        (Cause::Danger(danger), _) => {
            page.field("Action", &danger.action, theme.accent);
            page.field("Class", &danger.class, theme.text);
        }
        (Cause::PlanRefused(_, paths) | Cause::OutsidePaths(paths), Some(terms))
            if !paths.is_empty() =>
        {
            page.field("Needs", &paths.join(", "), theme.accent);
            page.field("May change", &terms.scope.paths.join(", "), theme.text);
            page.field("Protected", &terms.scope.protect.join(", "), theme.text);
        }
        (Cause::Tension(..), _) => tension::attempts(page, status.regressions.iter(), cx),
        _ => {}
    }
    for next in &status.pending_walls {
        page.field("After it", &next.line.to_string(), theme.warn);
    }
    let (given, left) = (status.answers(), status.questions.len());
    if !given.is_empty() {
        page.prose(
            &format!("{} answered, {left} left", given.len()),
            theme.title,
        );
    }
    for question in &status.questions {
        page.gap();
        asks(page, question, true, cx);
    }
    page.gap();
    for answer in given {
        page.hanging(vec![Span::styled("✓ ", theme.pass)], answer, theme.text);
    }
    page.field(
        "Your answer",
        wall.answer.as_deref().unwrap_or_default(),
        theme.accent,
    );
    for note in &status.notes {
        page.field("Note", &note.to_string(), theme.text);
    }
}

/// A proposal that is not `on_offer` is what the agent was stopped from doing.
fn asks(page: &mut Page<'_>, question: &Question, on_offer: bool, cx: Context<'_>) {
    let theme = cx.theme;
    page.hanging(
        vec![Span::styled("? ", theme.warn)],
        &question.reason,
        theme.title,
    );
    page.field("  Task", &question.task, theme.text);
    let proposal = question.proposal.as_deref().unwrap_or_default();
    match on_offer {
        true => page.field("  Proposes", proposal, theme.accent),
        false => page.field("  Wanted", proposal, theme.warn),
    }
    page.field(
        "  Advice",
        question.advice.as_deref().unwrap_or_default(),
        theme.text,
    );
}

fn held(page: &mut Page<'_>, diff: Option<&Result<String>>, cx: Context<'_>) {
    let (theme, held) = (cx.theme, &cx.status.held);
    page.heading("Held: accepting keeps it, discarding takes it back");
    if held.edit.is_some() {
        let words =
            "The contract was loosened while a turn or check ran, so the edit may be the agent's.";
        page.prose(words, theme.text);
    }
    if held.edit.is_none() && held.items.is_empty() && held.files.is_empty() {
        page.prose(
            "No file changed: it is the lower count of tests that is held.",
            theme.text,
        );
    } else {
        page.looked_up(diff, Format::Diff);
    }
}

fn evidence(page: &mut Page<'_>, entry: &Entry, cx: Context<'_>) {
    page.gap();
    let Some(row) = cx.status.checks.iter().find(|row| row.entry.id == entry.id) else {
        page.row(ledger::task_name(entry, cx));
        return ledger::entry(page, entry, cx);
    };
    page.row(checks::name(row, cx));
    checks::definition(page, row, cx);
    ledger::entry(page, entry, cx);
    let repeats = entry
        .evidence
        .as_ref()
        .is_some_and(|line| line.contains(row.excerpt.trim()));
    if entry.standing == Standing::Fail && !repeats {
        let start: Vec<_> = row.excerpt.trim().lines().take(EXCERPT_LINES).collect();
        page.field("Output", &start.join("\n"), cx.theme.dim);
    }
}

/// Draws what the person can do at the foot of the box `area`, and returns the rows that it took.
pub fn offers(
    canvas: &mut Canvas<'_>,
    area: Rect,
    border: Style,
    state: &State,
    cx: Context<'_>,
) -> u16 {
    let theme = cx.theme;
    let offers: Vec<Offer> = (offer::offers(cx.status).into_iter())
        .filter(|offer| allowed(offer.action, state, cx))
        .map(|offer| {
            let key = Span::styled(format!("{}  ", cx.keys.name(offer.action)), theme.key);
            let style = if offer.is_stressed {
                theme.title
            } else {
                theme.text
            };
            (offer.action, vec![key, safe_span(&offer.label, style)])
        })
        .collect();
    let (cells, most) = (area.width.saturating_sub(4), usize::from(area.height / 2));
    let column = |offers: &[Offer]| {
        offers
            .iter()
            .map(|offer| width(&offer.1) + GUTTER)
            .max()
            .unwrap_or(0)
    };
    let fits = |&rows: &usize| {
        offers.chunks(rows).map(column).sum::<usize>() <= usize::from(cells) + GUTTER
    };
    // One under another where there is room, and side by side where rows are scarce.
    let fewest = if area.height > ROOMY_ROWS {
        offers.len()
    } else {
        offers.len().div_ceil(3)
    };
    let rows = (fewest.max(1)..offers.len())
        .find(fits)
        .unwrap_or(offers.len())
        .min(most);
    if rows == 0 {
        return 0;
    }
    let [_, foot] = split_rows(area, area.height.saturating_sub(rows as u16 + 2));
    canvas.border(foot, JOINED, border);
    canvas.label(foot, vec![Span::styled("What you can do", theme.title)]);
    let mut rest = foot.inner(Margin::new(2, 1));
    for offers in offers.chunks(rows) {
        let taken = Rect {
            width: column(offers).min(rest.width.into()) as u16,
            ..rest
        };
        for ((action, spans), place) in offers.iter().zip(taken.rows()) {
            canvas.item(
                place,
                &fit(spans.clone(), place.width),
                false,
                Target::Action(*action),
            );
        }
        rest = after(rest, taken);
    }
    foot.height.saturating_sub(1)
}

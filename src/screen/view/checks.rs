//! The checks: a row for each, and all that is known of one.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{experiments, ledger};
use crate::base::text;
use crate::check::{Binding, Names, TestChanges};
use crate::contract::Standing;
use crate::paint::{Page, figure, fit, safe_span, spread};
use crate::screen::look::Context;
use crate::screen::mark;
use crate::status::{CheckRow, LiveCheck, Mark, Tone, Trend};

const LIVE_LINES: usize = 12;
const DETAIL_RESULTS: usize = 40;
/// From this width a row has room for a duration beside its scores.
const ROOMY: u16 = 52;

pub fn row(row: &CheckRow, cells: u16, cx: Context<'_>) -> Line<'static> {
    let theme = cx.theme;
    let time = match running(row, cx) {
        Some(live) => Some(figure::between(live.since, cx.now)),
        None => row.duration,
    };
    let mut right = match row.check.binding {
        Binding::Unbound(_) => vec![Span::styled("no command", theme.warn)],
        Binding::External
            if row.entry.standing == Standing::Pass
                || cx.status.signing.contains(&row.check.id) =>
        {
            vec![Span::styled("signed off", theme.dim)]
        }
        Binding::External => vec![Span::styled("you judge", theme.dim)],
        Binding::Bound(_) if row.awaits_the_others() && running(row, cx).is_none() => {
            vec![Span::styled("held out", theme.dim)]
        }
        Binding::Bound(_) => {
            let time =
                time.map(|time| Span::styled(format!(" {:>5}", text::span(time)), theme.dim));
            let room = usize::from(cells.saturating_sub(26));
            match cx.status.trend(row, (room / 2).clamp(4, 24)) {
                Some(trend) => {
                    let time = time.filter(|_| cells >= ROOMY || running(row, cx).is_some());
                    let mut strip = sparkline(&trend, cx);
                    strip.extend(
                        trend
                            .now
                            .map(|now| Span::styled(format!(" {now}"), theme.text)),
                    );
                    strip.extend(
                        trend
                            .best
                            .map(|best| Span::styled(format!(" best {best}"), theme.accent)),
                    );
                    strip.extend(time);
                    strip
                }
                None => [
                    results(row, (room / 3).clamp(3, 10), cx),
                    Vec::from_iter(time),
                ]
                .concat(),
            }
        }
    };
    if row.flaky {
        right.insert(0, Span::styled("flaky ", theme.warn));
    }
    spread(name(row, cx), right, cells)
}

/// Its mark, id and label.
pub fn name(row: &CheckRow, cx: Context<'_>) -> Vec<Span<'static>> {
    let theme = cx.theme;
    let mark = match (running(row, cx), &row.check.binding) {
        (Some(live), _) => Span::styled(
            figure::spinner(figure::between(live.since, cx.now)),
            theme.accent,
        ),
        (None, Binding::Unbound(_)) => Span::styled("?", theme.warn),
        (None, _) => mark::standing(row.entry.standing, cx),
    };
    let gap = Span::raw(" ");
    vec![
        mark,
        gap.clone(),
        safe_span(&row.check.id, theme.title),
        gap,
        safe_span(&row.check.label, theme.text),
    ]
}

pub fn detail(page: &mut Page<'_>, row: &CheckRow, cx: Context<'_>) {
    let theme = cx.theme;
    page.row(name(row, cx));
    page.gap();
    definition(page, row, cx);
    if row.check.is_measure() {
        return experiments::detail(page, row, cx);
    }
    if let Some(trend) = cx.status.trend(row, DETAIL_RESULTS) {
        scores(page, row, &trend, cx);
    } else if !row.history.is_empty() {
        let mut strip = vec![page.label("Results")];
        strip.extend(results(row, DETAIL_RESULTS, cx));
        page.row(strip);
    }
    page.field(
        "Took",
        &row.duration.map(text::span).unwrap_or_default(),
        theme.text,
    );
    if row.flaky {
        page.field(
            "Flaky",
            "It failed, then passed on the same files.",
            theme.warn,
        );
    }
    ledger::entry(page, &row.entry, cx);
    tests(page, &row.tests, cx);
    let output = if row.check.is_held_out() {
        &row.held_out_output
    } else {
        &row.excerpt
    };
    if let Some(live) = running(row, cx) {
        page.heading("Running now");
        page.output(tail(&live.output, LIVE_LINES));
    } else if !output.trim().is_empty() {
        page.heading("Output");
        page.output(output.lines());
    }
}

fn scores(page: &mut Page<'_>, row: &CheckRow, trend: &Trend, cx: Context<'_>) {
    let theme = cx.theme;
    let label = vec![page.label("Score")];
    let now = row
        .score
        .map(|score| Span::styled(format!(" {score}"), theme.text));
    page.row([label, sparkline(trend, cx), Vec::from_iter(now)].concat());
    if let Some(best) = &row.best {
        let place = trend.marks.iter().position(|mark| mark.is_best);
        let pointer = place.map(|at| format!("{:at$}↑ ", "")).unwrap_or_default();
        let lead = vec![page.label("Best"), Span::styled(pointer, theme.accent)];
        page.hanging(lead, &best.to_string(), theme.text);
    }
}

/// The best is underlined as well as coloured, so that it shows without colours.
fn sparkline(trend: &Trend, cx: Context<'_>) -> Vec<Span<'static>> {
    let span = |mark: &Mark| {
        let style = match mark.is_best {
            true => cx.theme.accent.underlined(),
            false => style(mark.tone, cx),
        };
        Span::styled(mark.symbol.to_string(), style)
    };
    trend.marks.iter().map(span).collect()
}

pub fn style(tone: Tone, cx: Context<'_>) -> Style {
    match tone {
        Tone::Good => cx.theme.pass,
        Tone::Plain => cx.theme.text,
        Tone::Bad => cx.theme.fail,
    }
}

fn tests(page: &mut Page<'_>, tests: &TestChanges, cx: Context<'_>) {
    let theme = cx.theme;
    let failing = if tests.broken.is_empty() {
        "Failing"
    } else {
        "Also failing"
    };
    for (kind, names, mark) in [
        (
            "Newly broken",
            &tests.broken,
            Span::styled("✗ ", theme.fail),
        ),
        (failing, &tests.failing, Span::styled("✗ ", theme.fail)),
        ("Newly fixed", &tests.fixed, Span::styled("✓ ", theme.pass)),
        ("Flaky", &tests.flaky, Span::styled("~ ", theme.warn)),
    ] {
        if !names.is_empty() {
            page.heading(&format!("{kind}: {}", text::count(names.count, "test")));
            test_names(page, names, usize::MAX, &mark, cx);
        }
    }
}

pub fn test_names(
    page: &mut Page<'_>,
    names: &Names,
    most: usize,
    mark: &Span<'static>,
    cx: Context<'_>,
) {
    let shown = &names.first[..names.first.len().min(most)];
    for name in shown {
        page.hanging(vec![mark.clone()], name, cx.theme.text);
    }
    if let more @ 1.. = names.count.saturating_sub(shown.len()) {
        let indent = Span::raw(" ".repeat(mark.width()));
        page.hanging(vec![indent], &format!("and {more} more"), cx.theme.dim);
    }
}

/// What the check runs and expects, or why it runs nothing.
pub fn definition(page: &mut Page<'_>, row: &CheckRow, cx: Context<'_>) {
    let theme = cx.theme;
    match &row.check.binding {
        Binding::Bound(probe) => {
            let mut expects = probe.expectation();
            if probe.repeat > 1 {
                expects = format!("{expects}, {} times in a row", probe.repeat);
            }
            page.field("Runs", &probe.command, theme.accent);
            page.field("Expects", &expects, theme.text);
            if let Some(folder) = &probe.holdout {
                let words = format!("{folder}. The agent learns only how many tests fail.");
                page.field("Held out", &words, theme.text);
            }
        }
        Binding::Unbound(why) => {
            page.field("Says", &row.check.text, theme.text);
            page.field("Cannot run", why, theme.warn);
        }
        Binding::External => page.field("You judge", &row.check.text, theme.text),
    }
}

/// The last of the running check's output that fits in `area`.
pub fn live_tail(live: &LiveCheck, area: Rect, cx: Context<'_>) -> Vec<Line<'static>> {
    let line = |words| {
        fit(
            vec![
                Span::styled("│ ", cx.theme.accent),
                safe_span(words, cx.theme.dim),
            ],
            area.width,
        )
    };
    tail(&live.output, area.height.into()).map(line).collect()
}

fn tail(output: &str, lines: usize) -> impl Iterator<Item = &str> {
    let last: Vec<_> = output.trim_end().lines().rev().take(lines).collect();
    last.into_iter().rev()
}

fn running<'a>(row: &CheckRow, cx: Context<'a>) -> Option<&'a LiveCheck> {
    cx.live
        .check
        .as_ref()
        .filter(|live| live.id == row.check.id)
}

/// The latest results, oldest first.
fn results(row: &CheckRow, most: usize, cx: Context<'_>) -> Vec<Span<'static>> {
    let latest = &row.history[row.history.len().saturating_sub(most)..];

    latest
        .iter()
        .map(|&passed| mark::standing(Standing::of(passed), cx))
        .collect()
}

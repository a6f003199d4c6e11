//! Checks that pull against each other: which attempt broke what, and the retry that is left.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::checks;
use crate::check::Names;
use crate::contract::Standing;
use crate::engine::Regression;
use crate::paint::{Page, fit, safe_span};
use crate::screen::look::Context;
use crate::status::CheckRow;

type Pair = (String, String);

const TESTS_SHOWN: usize = 4;
const RULE: &str = "An attempt that breaks a passing check gets one retry, which must satisfy both. \
    If another attempt breaks a check, the loop stops at a tension wall.";

pub fn panel_rows(cx: Context<'_>) -> usize {
    let pairs = cx.status.tension.iter();
    let rows = |pair| {
        breaks(pair, cx)
            .map(|it| 1 + changed_tests(it, cx).count())
            .sum::<usize>()
    };
    pairs.map(|pair| 1 + rows(pair)).sum()
}

/// A line for the tests that the attempt fixed, and one for those that it broke.
fn changed_tests(
    regression: &Regression,
    cx: Context<'_>,
) -> impl Iterator<Item = Vec<Span<'static>>> {
    let line = |mark, style, names: &Names| {
        let own = names.first.first()?.rsplit(" › ").next()?;
        let more = (names.count > 1).then(|| format!(" +{}", names.count - 1));
        let words = format!("{own}{}", more.unwrap_or_default());
        Some(vec![
            Span::styled(mark, style),
            safe_span(&words, cx.theme.text),
        ])
    };
    let fixed = line("    ✓ ", cx.theme.pass, &regression.fixed_tests);
    fixed
        .into_iter()
        .chain(line("    ✗ ", cx.theme.fail, &regression.broken_tests))
}

pub fn panel(area: Rect, cx: Context<'_>) -> Vec<Line<'static>> {
    let (theme, height) = (cx.theme, usize::from(area.height));
    let roomy = panel_rows(cx) <= height;
    let mut lines = Vec::new();
    for pair in cx.status.tension.iter().take(height) {
        let mut spans = summary(pair, cx);
        if let Some(last) = breaks(pair, cx).last().filter(|_| !roomy) {
            spans.extend([
                Span::styled(" · ", theme.dim),
                safe_span(&broke(last), theme.dim),
            ]);
        }
        lines.push(fit(spans, area.width));
        for regression in breaks(pair, cx).filter(|_| roomy) {
            let blame = vec!["  ".into(), safe_span(&regression.attempt, theme.dim)];
            let what = safe_span(&format!("broke {}", regression.broke), theme.dim);
            let room = area.width.saturating_sub(what.width() as u16 + 1);
            let mut line = fit(blame, room);
            line.extend([" ".into(), what]);
            lines.push(line);
            lines.extend(changed_tests(regression, cx).map(|it| fit(it, area.width)));
        }
    }
    lines
}

pub fn detail(page: &mut Page<'_>, cx: Context<'_>) {
    if cx.status.tension.is_empty() {
        page.prose("No attempt has broken a passing check.", cx.theme.text);
    }
    for pair in &cx.status.tension {
        page.gap();
        page.row(summary(pair, cx));
        for row in sides(pair, cx) {
            page.row([vec!["  ".into()], checks::name(row, cx)].concat());
        }
        attempts(page, breaks(pair, cx), cx);
    }
    page.gap();
    page.prose(RULE, cx.theme.dim);
}

pub fn attempts<'a>(
    page: &mut Page<'_>,
    regressions: impl Iterator<Item = &'a Regression>,
    cx: Context<'_>,
) {
    for Regression {
        attempt,
        target,
        broke,
        fixed_tests,
        broken_tests,
    } in regressions
    {
        let words = format!("{attempt}, aimed at {target}, broke {broke}");
        page.hanging(
            vec![Span::styled("  → ", cx.theme.warn)],
            &words,
            cx.theme.text,
        );
        let fixed = Span::styled("    fixed ", cx.theme.pass);
        checks::test_names(page, fixed_tests, TESTS_SHOWN, &fixed, cx);
        let broken = Span::styled("    broke ", cx.theme.fail);
        checks::test_names(page, broken_tests, TESTS_SHOWN, &broken, cx);
    }
}

fn summary(pair: &Pair, cx: Context<'_>) -> Vec<Span<'static>> {
    let (theme, regressions) = (cx.theme, &cx.status.regressions);
    let green = sides(pair, cx).filter(|row| row.entry.standing == Standing::Pass);
    // The loop has one retry for all pairs: any second attempt that breaks a check is a wall.
    let attempts = regressions
        .chunk_by(|one, next| one.attempt == next.attempt)
        .count();
    let (outlook, style) = match attempts {
        _ if green.count() == 2 => ("both pass now", theme.pass),
        0 => ("", theme.text),
        1 => ("1 retry left", theme.warn),
        _ => ("no retry left", theme.fail),
    };
    vec![
        safe_span(&format!("{}↔{}", pair.0, pair.1), theme.title),
        "  ".into(),
        Span::styled(outlook, style),
    ]
}

fn sides<'a>(pair: &'a Pair, cx: Context<'a>) -> impl Iterator<Item = &'a CheckRow> {
    cx.status
        .checks
        .iter()
        .filter(|row| [&pair.0, &pair.1].contains(&&row.check.id))
}

fn breaks<'a>(pair: &'a Pair, cx: Context<'a>) -> impl Iterator<Item = &'a Regression> {
    let within = |id| [&pair.0, &pair.1].contains(&id);
    cx.status
        .regressions
        .iter()
        .filter(move |it| within(&it.target) && within(&it.broke))
}

fn broke(regression: &Regression) -> String {
    match regression.broken_tests.brief() {
        Some(tests) => format!("broke {tests}"),
        None => format!("{} broke {}", regression.attempt, regression.broke),
    }
}

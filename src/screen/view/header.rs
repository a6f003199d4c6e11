//! The top row: the goal, the loop's state, and what it has used.

use std::time::Duration;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::contract::Budget;
use crate::paint::{Canvas, figure, safe_span, spread, width};
use crate::screen::look::Context;
use crate::screen::scene::Mode;
use crate::screen::state::State;
use crate::status::{Activity, LoopState};
use crate::task::Place;

/// The goal is cut to make room for figures, but no shorter than this.
const GOAL_CELLS: usize = 22;
/// The share of a budget from which its figure stands out.
const NEARLY_SPENT: f64 = 0.8;

/// A narrow header drops the lowest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Low,
    Normal,
    HasLimit,
    Alarm,
    State,
}

type Item = (Priority, Span<'static>);

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, state: &State, cx: Context<'_>) {
    let theme = cx.theme;
    let goal = match &cx.status.terms {
        _ if cx.mode == Mode::Overview => safe_span("All loops", theme.title),
        Some(terms) => safe_span(&terms.goal, theme.title),
        None => safe_span(
            &cx.status
                .root
                .file_name()
                .unwrap_or_default()
                .to_string_lossy(),
            theme.dim,
        ),
    };
    let left = vec![Span::styled(" loopui  ", theme.key), goal];
    let room =
        usize::from(area.width).saturating_sub(width(&left).min(left[0].width() + GOAL_CELLS));

    let mut items = match cx.mode {
        Mode::Overview => state
            .overview
            .tally(cx)
            .into_iter()
            .map(|it| (Priority::Normal, it))
            .collect(),
        Mode::Drive | Mode::Watch => items(cx),
    };
    let cells = |items: &[Item]| items.iter().map(|item| item.1.width() + 3).sum::<usize>();
    while items.len() > 1 && cells(&items) > room {
        let lowest = (0..items.len()).rev().min_by_key(|&index| items[index].0);
        items.remove(lowest.unwrap_or_default());
    }
    let dot = Span::styled(" · ", theme.dim);
    let mut right: Vec<_> = items
        .into_iter()
        .flat_map(|item| [dot.clone(), item.1])
        .skip(1)
        .collect();
    right.push(" ".into());
    canvas.lines(area, [&spread(left, right, area.width)]);
}

pub fn time_spent(cx: Context<'_>) -> Duration {
    let since = cx.status.clock.map(|clock| figure::between(clock, cx.now));
    cx.status
        .spent
        .time
        .saturating_add(since.unwrap_or_default())
}

fn items(cx: Context<'_>) -> Vec<Item> {
    let (theme, status) = (cx.theme, cx.status);
    let mut items = vec![(Priority::State, state(cx))];
    for (shows, words, style) in [
        (cx.mode == Mode::Watch, "read-only", theme.dim),
        (
            cx.live.is_sandboxed && cx.mode != Mode::Watch,
            "sandbox",
            theme.pass,
        ),
        (cx.live.skips_permissions, "skips permissions", theme.fail),
        (
            status.fault.is_some() && cx.is_driving(),
            "contract fault",
            theme.fail,
        ),
        (!status.held.is_empty(), "changes held", theme.warn),
    ] {
        if shows {
            items.push((Priority::Alarm, Span::styled(words, style)));
        }
    }
    let Some(terms) = &status.terms else {
        return items;
    };
    let round = format!("round {}/{}", status.round, terms.cap);
    items.push((Priority::HasLimit, Span::styled(round, theme.text)));
    if let (done, all @ 1..) = status.tasks_done() {
        let active = status.tasks.iter().any(|task| task.place == Place::Active);
        let task = format!("task {}/{all}", done + usize::from(active));
        items.push((Priority::Normal, Span::styled(task, theme.text)));
    }
    items.extend(usage(terms.budget, cx));
    items
}

fn state(cx: Context<'_>) -> Span<'static> {
    let (theme, status) = (cx.theme, cx.status);
    let (words, style) = match (status.state, &status.activity) {
        _ if cx.live.needs_you.is_some() => ("needs you", theme.fail),
        (_, Some(Activity::Waiting { until, .. })) => {
            let left = figure::countdown(figure::between(cx.now, *until));
            return Span::styled(format!("waiting {left}"), theme.warn);
        }
        (LoopState::Running, _) if status.pausing => ("pausing after this turn", theme.warn),
        (LoopState::Running, _) => ("running", theme.accent),
        (LoopState::Waiting, _) => ("waiting", theme.warn),
        _ if status.fault.is_some() => ("contract fault", theme.fail),
        (LoopState::None, _) => ("no contract", theme.dim),
        (LoopState::Ready, _) => ("ready", theme.accent),
        (LoopState::Paused, _) => ("paused", theme.warn),
        (LoopState::Walled, _) => ("walled", theme.fail),
        (LoopState::Done, _) => ("goal met", theme.pass),
    };
    Span::styled(words, style.patch(Style::new().bold()))
}

/// What the loop has used, the running turn included, against its budgets.
fn usage(budget: Budget, cx: Context<'_>) -> Vec<Item> {
    let (theme, spent, live) = (cx.theme, cx.status.spent, cx.live.usage);
    let sum = |figures: [Option<f64>; 2]| figures.into_iter().flatten().reduce(|a, b| a + b);
    let tokens = sum([spent.tokens, live.tokens].map(|tokens| tokens.map(|count| count as f64)));
    let usd = sum([spent.usd, live.usd]);
    let begun = spent.turns > 0 || cx.is_driving();

    let mut items = Vec::new();
    let mut show =
        |used: Option<f64>, limit: Option<f64>, priority, unit: &str, write: fn(f64) -> String| {
            // Before the first turn nothing is spent; after it, no figure means that none was reported.
            let used = used.or((spent.turns == 0).then_some(0.0));
            items.push(match (used, limit) {
                (_, Some(limit)) => {
                    let near = used.is_some_and(|used| used >= limit * NEARLY_SPENT);
                    let used = used.map_or_else(|| "unknown".to_owned(), write);
                    let words = format!("{used}/{}{unit}", write(limit));
                    (
                        Priority::HasLimit,
                        Span::styled(words, if near { theme.warn } else { theme.text }),
                    )
                }
                (Some(used), None) => (
                    priority,
                    Span::styled(format!("{}{unit}", write(used)), theme.text),
                ),
                (None, None) => return,
            });
        };
    if let Some(turns) = budget.turns {
        show(
            Some(spent.turns.into()),
            Some(turns.into()),
            Priority::Low,
            " turns",
            |turns| turns.to_string(),
        );
    }
    if begun || budget.time.is_some() {
        let (used, limit) = (
            time_spent(cx).as_secs_f64(),
            budget.time.map(|time| time.as_secs_f64()),
        );
        show(Some(used), limit, Priority::Normal, "", |time| {
            figure::clock(Duration::from_secs(time as u64))
        });
    }
    if tokens.is_some() || budget.tokens.is_some() {
        let limit = budget.tokens.map(|count| count as f64);
        show(tokens, limit, Priority::Low, " tokens", |count| {
            figure::tokens(count as u64)
        });
    }
    if usd.is_some() || budget.usd.is_some() {
        show(usd, budget.usd, Priority::Normal, "", figure::dollars);
    } else if spent.turns > 0 {
        items.push((Priority::Low, Span::styled("cost unknown", theme.dim)));
    }
    items
}

//! A number that the loop improves: a chart of every experiment against the noise, then each in words.

use ratatui::text::Span;

use crate::base::text;
use crate::engine::{Experiment, ExperimentResult, Figure};
use crate::paint::Page;
use crate::screen::look::Context;
use crate::status::CheckRow;

const ROWS: usize = 9;
/// An experiment gets no more columns than this, however few there are.
const MOST_COLUMNS: usize = 5;
const KEY: &str = "● kept  ○ not kept  ░ noise: the runs of the best so far";

pub fn detail(page: &mut Page<'_>, row: &CheckRow, cx: Context<'_>) {
    let (theme, all) = (cx.theme, &cx.status.experiments);
    let Some((first, best)) = all.first().zip(all.best()) else {
        page.field(
            "Last run",
            row.entry.evidence.as_deref().unwrap_or_default(),
            theme.text,
        );
        return list(page, &all.0, cx);
    };
    page.field("First", &first.to_string(), theme.text);
    let tally = format!(
        "{} of {} kept",
        all.kept().count(),
        text::count(all.0.len(), "experiment")
    );
    page.field("Best", &format!("{best}; {tally}"), theme.text);
    page.gap();
    chart(page, &all.0, cx);
    list(page, &all.0, cx);
}

fn list(page: &mut Page<'_>, all: &[Experiment], cx: Context<'_>) {
    page.gap();
    for experiment in all.iter().rev() {
        if page.is_full() {
            return;
        }
        let lead = vec![
            point(experiment, cx),
            Span::styled(format!(" turn {} ", experiment.turn), cx.theme.title),
        ];
        page.hanging(lead, &experiment.to_string(), cx.theme.text);
        page.hanging(vec!["  ".into()], &experiment.summary, cx.theme.dim);
    }
}

fn point(experiment: &Experiment, cx: Context<'_>) -> Span<'static> {
    match experiment.result {
        ExperimentResult::Kept => Span::styled("●", cx.theme.pass),
        ExperimentResult::Better => Span::styled("◌", cx.theme.accent),
        ExperimentResult::TakenBack(_) => Span::styled("○", cx.theme.text),
    }
}

/// The figures at the bottom and the top of the chart.
struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    /// An experiment that is far out is left off, or it would flatten all the rest.
    fn of(all: &[Experiment]) -> Self {
        let range = |figures: Vec<f64>| Self {
            low: figures.iter().copied().fold(f64::INFINITY, f64::min),
            high: figures.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        };
        let measured = || {
            all.iter()
                .filter_map(|it| Some((it.is_kept(), it.figures?)))
        };
        let needed = measured().flat_map(|(is_kept, (own, best))| {
            [best.low, best.high]
                .into_iter()
                .chain(is_kept.then_some(own.median))
        });
        let Self { low, high } = range(needed.collect());
        let slack = (high - low).max(high.abs() / 2.0);
        let near = measured()
            .map(|(_, (own, _))| own.median)
            .filter(|it| (low - slack..=high + slack).contains(it));
        range(near.chain([low, high]).collect())
    }

    /// Counted from the top.
    fn row(&self, figure: f64) -> usize {
        let share = (self.high - figure) / (self.high - self.low);
        let share = if share.is_nan() {
            0.5
        } else {
            share.clamp(0.0, 1.0)
        };
        (share * (ROWS - 1) as f64).round() as usize
    }
}

fn chart(page: &mut Page<'_>, all: &[Experiment], cx: Context<'_>) {
    let (theme, scale) = (cx.theme, Scale::of(all));
    let mut labels = vec![String::new(); ROWS];
    for figure in [scale.low, scale.low.midpoint(scale.high), scale.high] {
        labels[scale.row(figure)] = Figure::round(figure).to_string();
    }
    let margin = labels.iter().map(String::len).max().unwrap_or(0);
    let width = (page.cells().saturating_sub(margin + 2))
        .min(all.len() * MOST_COLUMNS)
        .max(1);
    // With more experiments than columns, some share one.
    let columns = |at: usize| {
        let start = at * width / all.len();
        start..((at + 1) * width / all.len()).max(start + 1)
    };

    let mut grid = vec![vec![Span::raw(" "); width]; ROWS];
    let mut axis = vec![Span::styled("─", theme.border); width];
    for (at, experiment) in all.iter().enumerate() {
        if let Some((_, best)) = experiment.figures {
            for row in &mut grid[scale.row(best.high)..=scale.row(best.low)] {
                row[columns(at)].fill(Span::styled("░", theme.dim));
            }
        }
    }
    let mut kept_last = Vec::from_iter(all.iter().enumerate());
    kept_last.sort_by_key(|(_, experiment)| experiment.is_kept());
    for (at, experiment) in kept_last {
        let column = columns(at).start.midpoint(columns(at).end - 1);
        let Some((Figure { median, .. }, _)) = experiment.figures else {
            axis[column] = Span::styled("×", theme.fail);
            continue;
        };
        grid[scale.row(median)][column] = match () {
            () if median > scale.high => Span::styled("↑", theme.warn),
            () if median < scale.low => Span::styled("↓", theme.warn),
            () => point(experiment, cx),
        };
    }

    for (label, row) in labels.iter().zip(grid) {
        let tick = if label.is_empty() { " │" } else { " ┤" };
        let lead = vec![
            Span::styled(format!("{label:>margin$}"), theme.dim),
            Span::styled(tick, theme.border),
        ];
        page.row([lead, row].concat());
    }
    page.row(
        [
            vec![Span::styled(format!("{:margin$} └", ""), theme.border)],
            axis,
        ]
        .concat(),
    );
    let unmeasured = all.iter().any(|it| it.figures.is_none());
    let key = format!("{KEY}{}", if unmeasured { "  × no figure" } else { "" });
    page.hanging(vec![" ".repeat(margin + 2).into()], &key, theme.dim);
}

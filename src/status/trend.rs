//! Scores over time, and what each turn did for them, as the screen and the report show them.

use std::cmp::Ordering;

use super::{CheckRow, Status};
use crate::base::text;

use crate::engine::{
    BuildResult, Experiment, ExperimentResult, Figure, Judgement, Reading, ScoreChange, TurnRecord,
};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// A sparkline, oldest first.
#[derive(Debug)]
pub struct Trend {
    pub marks: Vec<Mark>,
    /// The figure as it stands, if there is one.
    pub now: Option<f64>,
    /// The best so far, if that is better.
    pub best: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub symbol: char,
    pub tone: Tone,
    pub is_best: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Plain,
    Bad,
}

/// A figure to draw as a bar, or the symbol that stands for the lack of one.
type Point = (Result<f64, char>, Tone, bool);

impl Status {
    /// The check's latest `most` scores, or a measure's first and kept figures. `None` while no figure has moved.
    pub fn trend(&self, row: &CheckRow, most: usize) -> Option<Trend> {
        if row.check.is_measure() {
            return self.trend_of_experiments(most);
        }
        let (readings, best) = (self.readings(row), row.best.as_ref().map(|best| best.score));
        let at_best = readings
            .iter()
            .rposition(|it| best.is_some() && *it == Reading::Fail(best));
        let points = readings.iter().enumerate().map(|(at, reading)| {
            let (point, tone) = match (reading, figure(*reading)) {
                (_, Some(figure)) => (Ok(figure), Tone::Plain),
                (Reading::Pass, _) => (Err('✓'), Tone::Good),
                (Reading::Fail(Some(_)), _) => (Err('!'), Tone::Bad),
                _ => (Err('✗'), Tone::Bad),
            };
            (point, tone, Some(at) == at_best)
        });
        let mut figures = readings.iter().filter_map(|it| figure(*it));
        let first = figures.next()?;
        figures.any(|other| other != first).then(|| Trend {
            marks: marks(&Vec::from_iter(points), most),
            now: figure(Reading::Fail(row.score)),
            best: figure(Reading::Fail(best.filter(|_| best < row.score))),
        })
    }

    /// Where the check stood through the turns that are kept, oldest first.
    pub fn readings(&self, row: &CheckRow) -> Vec<Reading> {
        let changes = self
            .turns
            .iter()
            .flat_map(|turn| &turn.judgement)
            .flat_map(|it| &it.scores);
        let mut readings = Vec::new();
        for ScoreChange { before, after, .. } in changes.filter(|it| it.id == row.check.id) {
            // A person's edit may have moved it between two builds.
            readings.extend(Some(*before).filter(|it| readings.last() != Some(it)));
            readings.push(*after);
        }
        let now = Reading::new(row.entry.standing, row.score);
        readings.extend(Some(now).filter(|it| readings.last() != Some(it)));
        readings.retain(|it| *it != Reading::NotRun);
        readings
    }

    /// One experiment that was far worse would flatten the rest, so those are left to the chart.
    fn trend_of_experiments(&self, most: usize) -> Option<Trend> {
        let all = &self.experiments;
        let kept = all.kept().filter_map(|it| Some(it.figures?.0));
        let point = |figure: Figure| (Ok(figure.median), Tone::Plain, false);
        let mut points = Vec::from_iter([all.first()?].into_iter().chain(kept).map(point));
        points.last_mut()?.2 = true;
        Some(Trend {
            marks: marks(&points, most),
            now: all.best().map(|it| Figure::round(it.median)),
            best: None,
        })
    }

    pub fn experiment_of(&self, turn: &TurnRecord) -> Option<&Experiment> {
        self.experiments.0.iter().rfind(|it| it.turn == turn.number)
    }

    /// Whether a build helped, in a few cells. Nothing that happens later changes it.
    pub fn effect_of(&self, turn: &TurnRecord) -> Option<(Tone, String)> {
        match (self.experiment_of(turn), &turn.judgement) {
            (Some(experiment), _) => Some(of_experiment(experiment)),
            (None, Some(judgement)) => Some(of_build(judgement, turn)),
            (None, None) => turn
                .green
                .map(|green| (Tone::Plain, format!("{green} green"))),
        }
    }
}

/// That of a run which did not compile or finish is no measure.
fn figure(reading: Reading) -> Option<f64> {
    match reading {
        Reading::Fail(Some(score)) if score.is_whole() => score.value().map(Figure::round),
        _ => None,
    }
}

/// The last `most` points, with bars from the lowest of those to the highest.
fn marks(points: &[Point], most: usize) -> Vec<Mark> {
    let shown = &points[points.len().saturating_sub(most)..];
    let figures = shown.iter().filter_map(|point| point.0.ok());
    let low = figures.clone().fold(f64::INFINITY, f64::min);
    let span = figures.fold(low, f64::max) - low;
    let bar = |figure: f64| {
        // With no span this is not a number, which becomes 0.
        let height = ((figure - low) / span * 7.0).round() as usize;
        BARS[height.min(7)]
    };
    let mark = |&(point, tone, is_best): &Point| Mark {
        symbol: point.map_or_else(|symbol| symbol, bar),
        tone,
        is_best,
    };
    shown.iter().map(mark).collect()
}

fn of_experiment(experiment: &Experiment) -> (Tone, String) {
    let figure = experiment
        .figures
        .map(|it| format!(" {}", Figure::round(it.0.median)));
    let (tone, words) = match experiment.result {
        ExperimentResult::Kept => (Tone::Good, "✓ kept"),
        ExperimentResult::Better => (Tone::Plain, "checking"),
        ExperimentResult::TakenBack(_) => (Tone::Plain, "not kept"),
    };
    (tone, format!("{words}{}", figure.unwrap_or_default()))
}

fn of_build(Judgement { result, scores }: &Judgement, turn: &TurnRecord) -> (Tone, String) {
    let moved = |way| scores.iter().find(|it| it.trend() == Some(way));
    let [better, worse] = [Ordering::Less, Ordering::Greater].map(moved);
    let broken = scores.iter().find(|it| it.broke());
    let step = |change: Option<&ScoreChange>, otherwise: &str| match change {
        Some(it) if it.after == Reading::Pass => format!("{} passes", text::line(&it.id, 8)),
        _ => change
            .and_then(|it| figure(it.before).zip(figure(it.after)))
            .map_or(otherwise.to_owned(), |(from, to)| format!("{from}→{to}")),
    };
    match result {
        BuildResult::Passed => (Tone::Good, "✓ passed".to_owned()),
        BuildResult::Broke => {
            let id = broken.map_or("a check", |it| &it.id);
            (Tone::Bad, format!("✗ broke {}", text::line(id, 8)))
        }
        BuildResult::Gained => (Tone::Good, format!("▼ {}", step(better, "better"))),
        BuildResult::Worse => (Tone::Bad, format!("▲ {}", step(worse, "worse"))),
        BuildResult::Unfinished => (Tone::Plain, "… unfinished".to_owned()),
        BuildResult::Repeated if turn.files_changed == 0 => (Tone::Bad, "= no change".to_owned()),
        BuildResult::Repeated => (Tone::Bad, "= as before".to_owned()),
        // It is better than the last, but no new best.
        BuildResult::Failed if better.is_some() => {
            (Tone::Plain, format!("▽ {}", step(better, "better")))
        }
        BuildResult::Failed => (Tone::Bad, "✗ failed".to_owned()),
    }
}

//! What a loop that improves a number has tried.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Experiments(pub Vec<Experiment>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    pub turn: u32,
    pub task: String,
    /// The builder's own account.
    pub summary: String,
    /// Its own figure, and that of the best tree so far, measured alternately.
    pub figures: Option<(Figure, Figure)>,
    pub result: ExperimentResult,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExperimentResult {
    /// It measures better, and the checks are still to come.
    Better,
    Kept,
    /// For this reason.
    TakenBack(String),
}

/// Some runs of a measure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub median: f64,
    pub low: f64,
    pub high: f64,
    pub runs: usize,
}

impl Figure {
    pub fn of(samples: &[f64]) -> Option<Self> {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (&low, &high, runs) = (sorted.first()?, sorted.last()?, sorted.len());
        let median = sorted[(runs - 1) / 2].midpoint(sorted[runs / 2]);
        Some(Self {
            median,
            low,
            high,
            runs,
        })
    }

    /// Four significant digits, and all that stand before the point.
    pub fn round(value: f64) -> f64 {
        let places = (3.0 - value.abs().log10().floor()).clamp(0.0, 15.0) as usize;
        format!("{value:.places$}").parse().unwrap_or(value)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, low, high] = [self.median, self.low, self.high].map(Self::round);
        match low == high {
            true => write!(f, "{median}"),
            false => write!(f, "{median} ({low} to {high} in {} runs)", self.runs),
        }
    }
}

impl Experiment {
    pub fn is_kept(&self) -> bool {
        self.result == ExperimentResult::Kept
    }
}

impl fmt::Display for Experiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.result {
            ExperimentResult::Better => f.write_str("being checked")?,
            ExperimentResult::Kept => f.write_str("kept")?,
            ExperimentResult::TakenBack(why) => write!(f, "taken back, as {why}")?,
        }
        (self.figures.iter()).try_for_each(|(own, best)| write!(f, ": {own} against {best}"))
    }
}

impl Experiments {
    pub fn kept(&self) -> impl DoubleEndedIterator<Item = &Experiment> {
        self.0.iter().filter(|it| it.is_kept())
    }

    /// Of the tree from before any experiment was kept.
    pub fn first(&self) -> Option<Figure> {
        let before = self.0.split_inclusive(Experiment::is_kept).next()?;
        let figures = before.iter().filter_map(|it| Some(it.figures?.1));
        figures.max_by_key(|figure| figure.runs)
    }

    /// Of the tree with all that was kept. Later runs are preferred: the ones that got it kept
    /// may have been lucky.
    pub fn best(&self) -> Option<Figure> {
        let since = self.0.rsplit(Experiment::is_kept).next()?;
        let own = self.kept().next_back().and_then(|it| Some(it.figures?.0));
        let figures = own
            .into_iter()
            .chain(since.iter().filter_map(|it| Some(it.figures?.1)));
        figures.max_by_key(|figure| figure.runs)
    }
}

//! Whether an experiment beats the best tree by more than the noise.
//!
//! The two are measured alternately, so that a machine that speeds up or slows down favours neither.
//! The test is Mann and Whitney's, which assumes nothing of the noise. With no real difference it
//! says "better" at five runs each 1 time in 252, and at twelve less than 1 time in 200.

use crate::check::Direction;

const FEWEST_RUNS: usize = 5;
const MOST_RUNS: usize = 12;
/// Of the 144 pairs of runs, the most that may speak against the experiment.
const MOST_LOSSES: usize = 27;

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    direction: Direction,
    pub experiment: Vec<f64>,
    pub best: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Experiment,
    Best,
}

impl Comparison {
    pub fn new(direction: Direction) -> Self {
        Self {
            direction,
            experiment: Vec::new(),
            best: Vec::new(),
        }
    }

    /// What to measure next, until it is decided: the experiment, then each side twice in a row.
    pub fn wants(&self) -> Option<Side> {
        let side = match (self.experiment.len() + self.best.len()) % 4 {
            0 | 3 => Side::Experiment,
            _ => Side::Best,
        };
        self.is_better().is_none().then_some(side)
    }

    pub fn add(&mut self, side: Side, number: f64) {
        match side {
            Side::Experiment => self.experiment.push(number),
            Side::Best => self.best.push(number),
        }
    }

    /// `None` while it takes more runs to tell.
    pub fn is_better(&self) -> Option<bool> {
        let runs = Some(self.best.len()).filter(|&runs| runs == self.experiment.len())?;
        let losses = |&new: &f64| {
            self.best
                .iter()
                .filter(|&&old| self.direction.gain(old, new) <= 0.0)
                .count()
        };
        let losses: usize = self.experiment.iter().map(losses).sum();
        let is_hopeless = match runs {
            0 | 1 => false,
            2 | 3 => losses == runs * runs,
            _ => losses * 2 > runs * runs || losses > MOST_LOSSES,
        };
        match runs {
            _ if is_hopeless => Some(false),
            FEWEST_RUNS if losses == 0 => Some(true),
            _ => (runs >= MOST_RUNS).then_some(true),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;

    /// How many of 20,000 seeded experiments are kept. `measure` gets the side, the run's number,
    /// and a draw of normal noise.
    fn kept(measure: impl Fn(Side, usize, f64) -> f64) -> usize {
        let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
        let mut normal = || {
            let (radius, angle): (f64, f64) = (random.random(), random.random());
            (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * angle).cos()
        };
        let is_kept = |_: &usize| {
            let mut comparison = Comparison::new(Direction::Lowest);
            while let Some(side) = comparison.wants() {
                let run = comparison.experiment.len() + comparison.best.len();
                comparison.add(side, measure(side, run, normal()));
            }
            comparison.is_better() == Some(true)
        };
        let kept = (0..20_000).filter(is_kept).count();
        println!("{kept} of 20,000 are kept");
        kept
    }

    #[test]
    fn at_most_one_in_a_hundred_with_no_effect_is_kept() {
        assert!(kept(|_, _, noise| 100.0 + 5.0 * noise) <= 200);
    }

    #[test]
    fn nor_does_a_drift_or_a_coarse_clock_pass_for_a_gain() {
        assert!(kept(|_, run, noise| 100.0 - run as f64 + noise) <= 200);
        assert!(kept(|_, _, noise| (100.0 + noise / 2.0).floor()) <= 200);
    }

    #[test]
    fn nine_in_ten_that_gain_a_tenth_are_kept() {
        let level = |side| if side == Side::Best { 100.0 } else { 90.0 };
        assert!(kept(|side, _, noise| level(side) + 5.0 * noise) >= 18_000);
    }
}

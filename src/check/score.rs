//! How far a failing check is from passing.

use std::cmp::{Ordering, Reverse};
use std::fmt;

use serde::{Deserialize, Serialize};

/// Lower is better. Compare scores, never their values: one compile error is worse than fifty
/// failing tests.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Score {
    kind: Kind,
    /// How far a runner came before it stopped at a failure. Further is better, whatever it
    /// found there.
    reached: u64,
    amount: f64,
}

/// Best first. Each hides those above it, as `lint && test` runs no test until the linter is content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Distance,
    ErrorsAfterTests,
    FailingTests,
    StoppedEarly,
    Errors,
    DidNotLoad,
    DidNotParse,
    DidNotFinish,
}

impl Score {
    pub const DID_NOT_FINISH: Self = Self::of(Kind::DidNotFinish, 0);

    /// Of a number from its bound.
    pub fn distance(amount: f64) -> Self {
        Self {
            // JSON has no infinity.
            amount: amount.abs().min(f64::MAX),
            ..Self::of(Kind::Distance, 0)
        }
    }

    pub fn failing_tests(count: u64) -> Self {
        Self::of(Kind::FailingTests, count)
    }

    /// Those of a compiler or a linter.
    pub fn errors(count: u64) -> Self {
        Self::of(Kind::Errors, count)
    }

    /// The errors kept the tests, or the linter's own rules, from running.
    pub fn did_not_load(errors: u64) -> Self {
        Self::of(Kind::DidNotLoad, errors)
    }

    /// Syntax errors hide even the other errors.
    pub(super) fn did_not_parse(errors: u64) -> Self {
        Self::of(Kind::DidNotParse, errors)
    }

    pub(super) fn errors_after_tests(count: u64) -> Self {
        Self::of(Kind::ErrorsAfterTests, count)
    }

    pub(super) fn stopped_early(failing: u64, reached: u64) -> Self {
        Self {
            reached,
            ..Self::of(Kind::StoppedEarly, failing)
        }
    }

    const fn of(kind: Kind, count: u64) -> Self {
        Self {
            kind,
            reached: 0,
            amount: count as f64,
        }
    }

    /// Its figure, with no point if it is whole.
    pub fn json(self) -> Option<serde_json::Number> {
        self.value()?.to_string().parse().ok()
    }

    /// The figure to show. A run that did not finish has none.
    pub fn value(self) -> Option<f64> {
        (self.kind != Kind::DidNotFinish).then_some(self.amount)
    }

    pub(super) fn failing_test_count(self) -> Option<u64> {
        matches!(self.kind, Kind::FailingTests | Kind::StoppedEarly).then_some(self.amount as u64)
    }

    /// False if the run did not compile, collect or finish, so that its value is no measure.
    pub fn is_whole(self) -> bool {
        self.kind < Kind::DidNotLoad
    }
}

impl Ord for Score {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |score: &Self| (score.kind, Reverse(score.reached));
        (rank(self).cmp(&rank(other))).then(self.amount.total_cmp(&other.amount))
    }
}

impl PartialOrd for Score {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Score {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Score {}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |noun| crate::base::text::count(self.amount as usize, noun);
        match self.kind {
            Kind::Distance => write!(f, "{} from the bound", self.amount),
            Kind::FailingTests | Kind::StoppedEarly => f.write_str(&count("failing test")),
            Kind::Errors | Kind::ErrorsAfterTests => f.write_str(&count("error")),
            Kind::DidNotLoad => write!(f, "did not compile or load ({})", count("error")),
            Kind::DidNotParse => write!(f, "did not parse ({})", count("error")),
            Kind::DidNotFinish => f.write_str("did not finish"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_came_further_is_better_whatever_it_found() {
        let best_first = [
            Score::distance(0.5),
            Score::distance(-2.0),
            Score::errors_after_tests(90),
            Score::failing_tests(1),
            Score::failing_tests(50),
            Score::stopped_early(9, 2),
            Score::stopped_early(1, 0),
            Score::errors(1),
            Score::errors(218),
            Score::did_not_load(1),
            Score::did_not_load(7),
            Score::did_not_parse(1),
            Score::DID_NOT_FINISH,
        ];
        assert!(best_first.is_sorted_by(|better, worse| better < worse));
    }

    #[test]
    fn any_distance_can_be_stored() {
        for amount in [0.1, f64::INFINITY, f64::NAN] {
            let score = Score::distance(amount);
            let stored = serde_json::to_string(&score).unwrap();
            assert_eq!(serde_json::from_str::<Score>(&stored).unwrap(), score);
        }
    }
}

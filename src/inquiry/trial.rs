//! What trying a check has shown: a target, a guard, or something broken.

use std::time::Duration;

use crate::base::text;
use crate::check::{Binding, Check, Outcome, Verdict};
use crate::shell::safety::{Danger, Policy};

/// How often a quick check runs, to see whether its results differ.
const RUNS: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trial {
    /// The verdict of a failing run, if there was one.
    pub verdict: Box<Verdict>,
    pub runs: u32,
    pub passes: u32,
    /// How long the latest run took.
    latest: Duration,
}

impl Trial {
    /// Adds one more run to the trial so far.
    pub fn with(earlier: Option<Self>, verdict: Verdict) -> Self {
        let passed = verdict.outcome == Outcome::Pass;
        let (runs, passes) = earlier.as_ref().map_or((0, 0), |it| (it.runs, it.passes));
        Self {
            latest: verdict.duration,
            verdict: earlier
                .filter(|_| passed)
                .map_or(Box::new(verdict), |it| it.verdict),
            runs: runs + 1,
            passes: passes + u32::from(passed),
        }
    }

    /// A flaky target may well pass at first, so quick green ones run again too. A test's first run
    /// may include its build, so it gets more time.
    pub fn wants_another_run(&self) -> bool {
        let quick = match self.verdict.outcome {
            Outcome::Fail if self.verdict.environment.is_some() => return false,
            Outcome::Fail => Duration::from_secs(2),
            Outcome::Pass if self.verdict.tests_run.is_none() => Duration::from_millis(500),
            Outcome::Pass if self.runs == 1 => Duration::from_secs(4),
            Outcome::Pass => Duration::from_secs(1),
            Outcome::Missing(_) | Outcome::Unset(_) => return false,
        };
        self.runs < RUNS && !self.is_flaky() && self.latest < quick
    }

    pub fn is_flaky(&self) -> bool {
        0 < self.passes && self.passes < self.runs
    }

    /// Its evidence and how long it took, on one line.
    pub fn summary(&self) -> String {
        let took = text::span(self.verdict.duration);
        match text::line(&self.verdict.headline, 200).as_str() {
            "" => took,
            headline => format!("{headline} ({took})"),
        }
    }
}

/// Where a check stands before any work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrialStatus {
    Untried,
    Running,
    /// Untried, and it would take an always-halt action.
    Flagged(Danger),
    /// Red: the loop's work is to turn it green.
    Target,
    /// It prints the number that the loop is to make better.
    Measure,
    /// Green, and it has to stay so.
    Guard,
    /// It cannot run, for this reason.
    Broken(String),
    /// A person judges it.
    External,
}

impl TrialStatus {
    pub fn of(check: &Check, trial: Option<&Trial>, policy: &Policy) -> Self {
        match (&check.binding, trial.map(|trial| &trial.verdict.outcome)) {
            (Binding::External, _) => Self::External,
            (Binding::Unbound(reason), _) => Self::Broken(reason.clone()),
            (_, None) => danger(check, policy).map_or(Self::Untried, Self::Flagged),
            (_, Some(Outcome::Pass)) if check.is_measure() => Self::Measure,
            (_, Some(Outcome::Fail)) if check.is_measure() => {
                Self::Broken("a measure prints one number, and ends with status 0".into())
            }
            (_, Some(Outcome::Pass)) => Self::Guard,
            (_, Some(Outcome::Fail)) => trial
                .and_then(|trial| trial.verdict.environment.as_ref())
                .map_or(Self::Target, |fault| Self::Broken(fault.to_string())),
            (_, Some(Outcome::Missing(name))) => Self::Broken(format!("{name} is not on PATH")),
            (_, Some(Outcome::Unset(name))) => Self::Broken(format!("${name} is not set")),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Untried => "not run",
            Self::Running => "running",
            Self::Flagged(_) => "flagged",
            Self::Target => "target",
            Self::Measure => "measure",
            Self::Guard => "guard",
            Self::Broken(_) => "broken",
            Self::External => "you judge",
        }
    }
}

pub fn danger(check: &Check, policy: &Policy) -> Option<Danger> {
    policy.command(&check.probe()?.command)
}

pub fn warning(Danger { action, class }: &Danger) -> String {
    format!("`{action}` is an action that always needs a person ({class}).")
}

/// Equal for checks that run and expect the same, whatever their ids and labels.
pub fn key(check: &Check) -> Option<String> {
    let probe = check.probe()?;
    let folder = probe.holdout.as_deref().unwrap_or_default();
    Some(format!(
        "{}\n{}\n{folder}",
        probe.command,
        probe.expectation()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inquiry::tests::verdict;

    #[test]
    fn a_green_test_that_was_slow_only_to_build_runs_again() {
        let run = |earlier, millis| {
            let verdict = Verdict {
                tests_run: Some(1),
                duration: Duration::from_millis(millis),
                ..verdict(Outcome::Pass)
            };
            Trial::with(earlier, verdict)
        };
        let built = run(None, 2400);
        assert!(built.wants_another_run());
        assert!(run(Some(built.clone()), 300).wants_another_run());
        assert!(!run(Some(built), 2400).wants_another_run());
        assert!(!run(None, 9000).wants_another_run());
    }
}

//! Tells how much of its work a run did, and scores a run by what it counted.

use super::diagnostics::{Depth, Diagnostics};
use super::{Counts, Evidence};
use crate::base::text::has_any;
use crate::check::{Extent, Score};

/// What runners say when a failure has ended the run.
const STOPPED: [&str; 5] = [
    "not run due to test failure",
    "!!! stopping after ",
    " did not run\n",
    "\npanic: ",
    ".. SKIPPED\n",
];
const CARGO_FAILED: [&str; 2] = [
    "error: test failed, to rerun",
    "error: doctest failed, to rerun",
];
/// What pytest and cargo say before their first test.
const BEGUN: [&str; 3] = [
    "= test session starts =",
    "\nrunning 1 test\n",
    " tests\ntest ",
];
/// The options that make a runner stop there in silence.
const STOPPING_OPTIONS: [&str; 4] = [" --bail", " --fail-fast", "-failfast", " --stop-on-"];

/// The extent of a run that ended by itself, and how far it came if it stopped early.
pub fn of(output: &str, command: &str, counts: &Counts, found: &Diagnostics) -> (Extent, u64) {
    let has = |signs: &[&str]| has_any(output, signs);
    let cargo_stopped = has(&CARGO_FAILED) && !has(&["target failed:", "targets failed:"]);
    let binary_died = cargo_stopped && !output.contains("test result: FAILED");
    let no_summary = !counts.reported() && has(&BEGUN) && !output.contains(" collected in ");
    let told_to_stop = has_any(command, &STOPPING_OPTIONS) || has(&STOPPING_OPTIONS);
    let did_not_load = (counts.broken && !found.denied_lints) || found.depth > Depth::Checked;
    match () {
        () if did_not_load => (Extent::DidNotLoad, 0),
        () if binary_died || no_summary => (Extent::DidNotFinish, 0),
        () if cargo_stopped => (
            Extent::StoppedEarly,
            output.matches("test result: ok").count() as u64,
        ),
        () if counts.failures() > 0 && (told_to_stop || has(&STOPPED)) => {
            (Extent::StoppedEarly, counts.passed)
        }
        () if counts.reported() && counts.passed == 0 && counts.failures() == 0 => {
            (Extent::NoTestSelected, 0)
        }
        () => (Extent::Whole, 0),
    }
}

impl Evidence {
    /// The failing tests, else the errors. `None` where the output counts neither.
    pub fn score(&self, only_compiles: bool) -> Option<Score> {
        let (counts, errors) = (&self.counts, self.diagnostics.count);
        let failing = counts.failures().max(self.tests.failing().count() as u64);
        Some(match self.extent {
            Extent::DidNotFinish => Score::DID_NOT_FINISH,
            Extent::DidNotLoad if self.diagnostics.depth == Depth::DidNotParse => {
                Score::did_not_parse(errors)
            }
            Extent::DidNotLoad if only_compiles && errors > 0 => Score::errors(errors),
            Extent::DidNotLoad => {
                Score::did_not_load(errors.saturating_add(counts.failed).max(failing).max(1))
            }
            Extent::StoppedEarly => Score::stopped_early(failing, self.reached),
            _ if failing > 0 => Score::failing_tests(failing),
            _ if !self.is_about_diagnostics() => return None,
            _ if counts.reported() => Score::errors_after_tests(errors),
            _ => Score::errors(errors),
        })
    }

    /// A compiler or a linter, and no test, is why the command failed.
    pub fn is_about_diagnostics(&self) -> bool {
        self.diagnostics.count > 0
            && (self.extent == Extent::DidNotLoad || self.counts.failures() == 0)
    }
}

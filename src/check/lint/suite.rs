//! Checks that run tests: all of them, or a few by name.

use super::{Finding, Lens, Subject};
use crate::check::{Expect, Extent, Outcome, Probe, Relation, Verdict};
use crate::shell::{Call, Calls, among};

const CARGO_VALUED: [&str; 12] = [
    "-p",
    "--package",
    "--features",
    "-F",
    "--manifest-path",
    "--target",
    "-j",
    "--profile",
    "--exclude",
    "--test",
    "--bin",
    "--test-threads",
];
const NAME_FILTERS: [&str; 6] = [
    "-t",
    "--testNamePattern",
    "--test-name-pattern",
    "--grep",
    "-g",
    "-k",
];

const NO_COUNT: &str = "it gives no test count, so a deleted test may go unseen; if it writes \
                        JUnit XML, add an indented line: junit: GLOB";

#[derive(PartialEq, Eq)]
enum Reach {
    Whole,
    /// The files that it names, which must exist.
    Files,
    /// The tests that match a filter, which may be none.
    Filtered,
}

pub fn is_whole(subject: &Subject<'_>) -> bool {
    subject.calls.any(|call| reach(call) == Some(Reach::Whole))
}

/// A filter that matches no test, or only skipped ones, passes.
pub fn uncounted(subject: &Subject<'_>) -> Option<Finding> {
    let is_filtered = |call: &Call| reach(call) == Some(Reach::Filtered);
    if !subject.calls.any(is_filtered) || !subject.wants_success() {
        return None;
    }
    let ran = subject.verdict.and_then(|verdict| verdict.tests_run);
    let count = [Expect::Passed(Relation::AtLeast, ran.unwrap_or(1).max(1))];
    let rewrite = subject.rewritten(&subject.probe.command, &count);
    let message =
        "it picks tests by name and demands no count, so it can pass with none of them run";
    Some(subject.finding(Lens::Gameable, message, Some(rewrite)))
}

pub fn gives_no_count(subject: &Subject<'_>) -> Option<Finding> {
    let warning = subject.probe.count_warning(subject.verdict?)?;
    Some(subject.finding(Lens::Gameable, warning, None))
}

/// Where loopui could not ask it to go on, the tests after the first failure are unknown, and so is their loss.
pub fn stops_early(subject: &Subject<'_>) -> Option<Finding> {
    let command = &subject.probe.command;
    let mut starts = ["cargo test", "cargo nextest run"].into_iter();
    let start = starts.find(|start| command.contains(start))?;
    if subject.verdict?.extent != Extent::StoppedEarly || command.contains("-fail") {
        return None;
    }
    let rewrite = subject.with_command(&command.replace(start, &format!("{start} --no-fail-fast")));
    let message =
        "it stops at the first failure, so the later tests are neither counted nor known by name";
    Some(subject.finding(Lens::Incomplete, message, Some(rewrite)))
}

impl Probe {
    /// What to tell a person if this looks like a test check, and a whole run of it gave no count.
    pub fn count_warning(&self, verdict: &Verdict) -> Option<&'static str> {
        let ran = matches!(verdict.outcome, Outcome::Pass | Outcome::Fail)
            && verdict.extent == Extent::Whole
            && verdict.environment.is_none();
        // `make check` may only lint, and a linter that fails may have kept the tests from running.
        let runs_tests =
            |call: &Call| reach(call).is_some() && !call.args().any(|it| among("check ci", it));
        let by_linter = verdict.score.is_some() && verdict.tests.is_empty();
        let is_uncounted = ran && verdict.tests_run.is_none() && !by_linter;
        (is_uncounted && Calls::of(&self.command).any(runs_tests)).then_some(NO_COUNT)
    }
}

/// `None` for a call that runs no tests.
fn reach(call: &Call) -> Option<Reach> {
    let call = &call.through_package_manager();
    let operands = call.operands(&CARGO_VALUED);
    let is_test = |name: &&str| name.starts_with("test") || among("check ci verify", name);
    let filtered = match (call.program(), operands.as_slice()) {
        ("cargo", ["test", names @ ..] | ["nextest", "run", names @ ..]) => {
            names.iter().any(|name| !name.starts_with('-')) || call.has(&["-E"])
        }
        ("go", ["test", ..]) => call.has(&["-run", "--run"]),
        ("playwright", ["test", ..]) => call.has(&NAME_FILTERS),
        ("node", _) if !call.has(&["--test"]) => return None,
        (runner, _)
            if among(
                "pytest unittest jest vitest mocha node rspec phpunit pest tox ctest",
                runner,
            ) =>
        {
            call.has(&NAME_FILTERS)
        }
        (runner, tasks) if among("npm pnpm yarn bun deno", runner) && tasks.iter().any(is_test) => {
            call.args()
                .any(|arg| NAME_FILTERS.contains(&arg.split('=').next().unwrap_or(arg)))
        }
        (runner, tasks)
            if among(
                "make just task rake mvn mvnw gradle gradlew dotnet mix swift",
                runner,
            ) && tasks.iter().any(is_test) =>
        {
            false
        }
        _ => return None,
    };
    let names_file = operands
        .iter()
        .any(|it| it.contains('.') && !it.ends_with('.'))
        || call.values(&["--test"]).len() == 1 && call.program() == "cargo";
    Some(match () {
        () if filtered => Reach::Filtered,
        () if names_file => Reach::Files,
        () => Reach::Whole,
    })
}

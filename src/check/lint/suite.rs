//! Checks that run tests: all of them, or a few by name.

use super::{Finding, Lens, Subject};
use crate::check::{Expect, Relation};
use crate::shell::{Call, among};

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

#[derive(PartialEq, Eq)]
enum Reach {
    Whole,
    /// The files that it names, which must exist.
    Files,
    /// The tests that match a filter, which may be none.
    Filtered,
}

pub fn is_whole(subject: &Subject<'_>) -> bool {
    subject
        .calls
        .all
        .iter()
        .any(|call| reach(call) == Some(Reach::Whole))
}

/// A filter that matches no test, or only skipped ones, passes.
pub fn uncounted(subject: &Subject<'_>) -> Option<Finding> {
    let call = subject
        .calls
        .all
        .iter()
        .find(|call| reach(call) == Some(Reach::Filtered))?;
    if !subject.wants_success() {
        return None;
    }
    let least = subject
        .verdict
        .and_then(|verdict| verdict.tests_run)
        .unwrap_or(1)
        .max(1);
    let command = match call.program() == "go" && !call.has(&["-v", "-json"]) {
        true => subject.probe.command.replacen("go test", "go test -v", 1),
        false => subject.probe.command.clone(),
    };
    let rewrite = subject.rewritten(&command, &[Expect::Passed(Relation::AtLeast, least)]);
    let message =
        "it picks tests by name and demands no count, so it can pass with none of them run";
    Some(subject.finding(Lens::Gameable, message, Some(rewrite)))
}

/// `None` for a call that runs no tests.
fn reach(call: &Call) -> Option<Reach> {
    let operands = call.operands(&CARGO_VALUED);
    let is_test = |name: &&str| name.starts_with("test") || among("check ci verify", name);
    let filtered = match (call.program(), operands.as_slice()) {
        ("cargo", ["test", names @ ..] | ["nextest", "run", names @ ..]) => {
            names.iter().any(|name| !name.starts_with('-')) || call.has(&["-E"])
        }
        ("go", ["test", ..]) => call.has(&["-run", "--run"]),
        ("node", _) if !call.has(&["--test"]) => return None,
        (runner, _)
            if among(
                "pytest unittest jest vitest mocha node rspec phpunit tox ctest",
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

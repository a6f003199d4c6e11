//! pytest and unittest.

use std::sync::LazyLock;

use regex::Regex;

use super::{Found, junit};
use crate::base::text;
use crate::check::Test;
use crate::check::TestOutcome::{ExpectedFailure, Failed, Flaky, Passed, Skipped};

pub fn read(output: &str, reports: &[String], found: &mut Found<'_>) {
    for xml in reports {
        pytest_report(xml, found);
    }
    if reports.is_empty() && output.contains(".py") {
        pytest_output(output, found);
    }
    if output.contains("\nRan ") {
        unittest(output, found);
    }
}

/// The names are pytest's own node ids, as its output has them.
fn pytest_report(xml: &str, found: &mut Found<'_>) {
    let mut last = None;
    for case in junit::cases(xml) {
        let mut test = match case.class.as_str() {
            // A module that could not be collected, or is skipped as a whole.
            "" => found.in_file(&module(&case.name, found).0, "", case.outcome),
            class => {
                let (file, mut names) = module(class, found);
                names.push(&case.name);
                found.in_file(&file, &names.join("::"), case.outcome)
            }
        };
        // A test comes again for each rerun, and for an error in its teardown.
        if last.replace(test.id.clone()).as_ref() != Some(&test.id) {
            found.add(test);
            continue;
        }
        if test.outcome == Passed {
            test.outcome = Flaky;
        }
        found.update(test);
    }
}

/// Splits `tests.test_week.TestIso` into its file and its classes.
fn module<'a>(dotted: &'a str, found: &Found<'_>) -> (String, Vec<&'a str>) {
    let mut parts: Vec<_> = dotted.split('.').collect();
    let file = |length: usize| parts[..length].join("/") + ".py";
    let on_disk = (1..=parts.len()).rfind(|&length| found.file(&file(length)).is_some());
    let is_module = |part: &&str| !part.starts_with(char::is_uppercase);
    let length = on_disk.unwrap_or_else(|| parts.iter().rposition(is_module).unwrap_or(0) + 1);
    (file(length), parts.split_off(length))
}

/// The lines of `-v`, and those of the short summary.
fn pytest_output(output: &str, found: &mut Found<'_>) {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        let word = "PASSED|FAILED|ERROR|XFAIL|XPASS";
        let name = r"[^ \[\n]+(?:\[.*?\])?";
        text::pattern(&format!(
            r"(?m)^(?:\[gw[0-9]+\] \[[ 0-9%]+\] )?({word}) ([^ :\n]+\.py)(?:::({name}))?(?: - | *$)|^([^ :\n]+\.py)::({name}) ({word}|SKIPPED)"
        ))
    });
    for result in RESULT.captures_iter(output) {
        let part = |one, other| {
            result
                .get(one)
                .or(result.get(other))
                .map_or("", |it| it.as_str())
        };
        let outcome = match part(1, 6) {
            "PASSED" | "XPASS" => Passed,
            "XFAIL" => ExpectedFailure,
            "SKIPPED" => Skipped,
            _ => Failed,
        };
        found.update(found.in_file(part(2, 4), part(3, 5), outcome));
    }
}

/// It names its failures, and with `-v` the rest.
fn unittest(output: &str, found: &mut Found<'_>) {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(r"^(FAIL: |ERROR: |UNEXPECTED SUCCESS: )?([^ ]+) \(([^ ()]+\.[^ ()]+)\)")
    });
    // A docstring or the test's own output may come between its name and its outcome.
    let mut running = None;
    for line in output.lines() {
        if let Some(named) = NAME.captures(line) {
            let mut test = unittest_test(&named[2], &named[3], found);
            match named.get(1) {
                Some(_) => drop(found.update(test)),
                None => {
                    test.outcome = Passed;
                    running = Some(test);
                }
            }
        }
        let outcome = match line.rsplit(" ... ").next().unwrap_or(line) {
            "ok" => Passed,
            "expected failure" => ExpectedFailure,
            "FAIL" | "ERROR" | "unexpected success" => Failed,
            said if said.starts_with("skipped ") => Skipped,
            _ => continue,
        };
        if let Some(test) = running.take() {
            found.update(Test { outcome, ..test });
        }
    }
}

/// Before Python 3.11 `place` ends with the class, and from then on with the method.
fn unittest_test(method: &str, place: &str, found: &Found<'_>) -> Test {
    if place.contains("loader._FailedTest") {
        return found.in_file(&module(method, found).0, "", Failed);
    }
    let class = place.strip_suffix(&format!(".{method}")).unwrap_or(place);
    let (file, mut names) = module(class, found);
    names.push(method);
    found.in_file(&file, &names.join("::"), Failed)
}

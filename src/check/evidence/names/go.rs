//! `go test`: plain, with `-v`, and with `-json`.

use std::collections::HashMap;

use serde::Deserialize;

use super::Found;
use crate::check::Test;
use crate::check::TestOutcome::{self, Failed, Passed, Skipped};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct JsonLine {
    action: String,
    package: String,
    test: Option<String>,
}

pub(super) fn read(output: &str, found: &mut Found<'_>) {
    // A package is named after its tests.
    let mut waiting = Vec::new();
    for line in output.lines() {
        if let Some(result) = result(line) {
            waiting.push(result);
        } else if let Some(package) = package(line) {
            if line.ends_with(" failed]") {
                found.update(Test::new(package, "", Failed));
            }
            for (name, outcome) in waiting.drain(..) {
                found.add(Test::new(package, name, outcome));
            }
        } else if line.starts_with("{\"Time\"")
            && let Ok(json) = serde_json::from_str::<JsonLine>(line)
            && let Some((name, outcome)) = json.test.zip(outcome(&json.action))
        {
            found.add(Test::new(&json.package, &name, outcome));
        }
    }
    for (name, outcome) in waiting {
        found.add(Test::new("", name, outcome));
    }
}

/// The output of `go test -v` without what the tests that did not fail printed, as it would be
/// without `-v`. `None` for any other output.
pub fn without_passes(output: &str) -> Option<String> {
    if !output.starts_with("=== RUN ") && !output.contains("\n=== RUN ") {
        return None;
    }
    let mut kept = String::new();
    let (mut printed, mut running) = (HashMap::<_, String>::new(), None);
    for line in output.lines() {
        if let Some(switch) = line.strip_prefix("=== ") {
            running = switch.split_whitespace().nth(1);
        } else if let Some((name, outcome)) = result(line) {
            let own = printed.remove(name).unwrap_or_default();
            if outcome == Failed {
                kept.extend([line, "\n", &own]);
            }
            running = None;
        } else if let Some(name) = running.filter(|_| package(line).is_none()) {
            printed.entry(name).or_default().extend([line, "\n"]);
        } else {
            // The package ended in the middle of this test, as at a time-out.
            if let Some((name, own)) = running.take().and_then(|it| printed.remove_entry(it)) {
                kept.extend(["=== RUN   ", name, "\n", &own]);
            }
            if line != "PASS" {
                kept.extend([line, "\n"]);
            }
        }
    }
    kept.extend(running.and_then(|name| printed.remove(name)));
    Some(kept)
}

/// As in `--- FAIL: TestWeek53 (0.00s)`. Only a subtest's is indented.
fn result(line: &str) -> Option<(&str, TestOutcome)> {
    let (word, rest) = line.trim_start().strip_prefix("--- ")?.split_once(": ")?;
    let (name, _time) = rest.rsplit_once(" (")?;
    (line.starts_with('-') || name.contains('/')).then_some((name, outcome(word)?))
}

fn package(line: &str) -> Option<&str> {
    let rest = line
        .strip_prefix("ok  \t")
        .or(line.strip_prefix("FAIL\t"))?;
    rest.split_whitespace().next()
}

fn outcome(word: &str) -> Option<TestOutcome> {
    match word {
        "PASS" | "pass" => Some(Passed),
        "FAIL" | "fail" => Some(Failed),
        "SKIP" | "skip" => Some(Skipped),
        _ => None,
    }
}

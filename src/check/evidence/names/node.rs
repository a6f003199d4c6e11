//! `node --test`: its JUnit report, else its TAP or its `spec` listing.

use super::{Found, Outline, WITHIN, indented, junit, untimed};
use crate::base::text::has_any;
use crate::check::Test;
use crate::check::TestOutcome::{self, ExpectedFailure, Failed, Passed, Skipped};

const FILTERS: [&str; 3] = ["--test-name-pattern", "--test-skip-pattern", "--test-only"];

/// A test with none inside it. Only those are named, since a listing shows no difference between
/// a suite and a test with subtests.
struct Leaf {
    name: String,
    outcome: TestOutcome,
    file: Option<String>,
}

pub fn read(output: &str, reports: &[String], command: &str, found: &mut Found<'_>) {
    let mut leaves = Vec::new();
    for case in reports.iter().flat_map(|xml| junit::cases(xml)) {
        found.groups += case.suites.len() as u64;
        leaves.push(Leaf {
            name: [case.suites, vec![case.name]].concat().join(WITHIN),
            outcome: case.outcome,
            file: case.file,
        });
    }
    if leaves.is_empty() && output.contains("\n# suites ") {
        leaves = listed(output, tap, found);
    } else if leaves.is_empty() && output.contains("\nℹ suites ") {
        leaves = listed(output, spec, found);
    }

    let filtered = has_any(command, &FILTERS) || has_any(output, &FILTERS);
    let late_error = output.contains("asynchronous activity after the test ended");
    for Leaf {
        name,
        outcome,
        file,
    } in leaves
    {
        // node counts a file as one test if it fails outside its tests, or runs none.
        match outcome {
            Passed if is_test_file(&name, filtered, found) => found.false_passes += 1,
            Failed if is_test_file(&name, false, found) => {
                found.false_failures += 1;
                if !late_error {
                    found.add(found.in_file(&name, "", Failed));
                }
            }
            _ => found.add(Test {
                file: file.and_then(|file| found.file(&file)),
                ..Test::new("", super::relative(&name, found.root), outcome)
            }),
        }
    }
}

/// A plain script with no `node:test` in it is a test in its own right, unless a filter is on.
fn is_test_file(name: &str, filtered: bool, found: &Found<'_>) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if !crate::shell::among("js mjs cjs ts mts cts jsx tsx", extension) || name.contains(WITHIN) {
        return false;
    }
    let source = found
        .file(name)
        .and_then(|file| std::fs::read_to_string(found.root.join(file)).ok());
    match source {
        Some(source) => filtered || source.contains("node:test"),
        None => name.starts_with('/') || (name.contains(".test.") && !name.contains(' ')),
    }
}

enum Line<'a> {
    Opens(&'a str),
    Ends(&'a str, TestOutcome),
}

fn listed(output: &str, read: fn(&str) -> Option<Line<'_>>, found: &mut Found<'_>) -> Vec<Leaf> {
    let (mut outline, mut leaves) = (Outline::default(), Vec::new());
    let (mut last_indent, mut in_recap) = (0, false);
    for line in output.lines() {
        let (indent, words) = indented(line);
        // The failures come again, each under a `test at` line, until the next run begins.
        in_recap |= line == "✖ failing tests:";
        in_recap &= !line.starts_with(['▶', '✔', '>']);
        match read(words).filter(|_| !in_recap) {
            Some(Line::Opens(title)) => outline.open(indent, &unescaped(title)),
            Some(Line::Ends(name, outcome)) => {
                let name = outline.full_name(indent, &unescaped(name));
                match std::mem::replace(&mut last_indent, indent) > indent {
                    true => found.groups += 1,
                    false => leaves.push(Leaf {
                        name,
                        outcome,
                        file: None,
                    }),
                }
            }
            None => {}
        }
    }
    leaves
}

fn tap(words: &str) -> Option<Line<'_>> {
    if let Some(title) = words.strip_prefix("# Subtest: ") {
        return Some(Line::Opens(title));
    }
    let (verdict, name) = words.split_once(" - ")?;
    let outcome = match verdict.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "ok " => Passed,
        "not ok " => Failed,
        _ => return None,
    };
    Some(match name.split_once(" # ") {
        Some((name, why)) if why.starts_with("TODO") => Line::Ends(name, ExpectedFailure),
        Some((name, _)) => Line::Ends(name, Skipped),
        None => Line::Ends(name, outcome),
    })
}

fn spec(words: &str) -> Option<Line<'_>> {
    let (mark, rest) = words.split_once(' ')?;
    let (name, remark) = match rest.rfind("ms) # ") {
        Some(at) => (untimed(&rest[..at + "ms)".len()]), true),
        None => (untimed(rest), false),
    };
    Some(match mark {
        "▶" if name == rest => Line::Opens(name),
        "﹣" => Line::Ends(name, Skipped),
        "✔" | "✖" | "⚠" if remark => Line::Ends(name, ExpectedFailure),
        _ if name == rest => return None,
        "✔" | "▶" => Line::Ends(name, Passed),
        "✖" => Line::Ends(name, Failed),
        _ => return None,
    })
}

fn unescaped(name: &str) -> String {
    name.replace("\\#", "#").replace("\\\\", "\\")
}

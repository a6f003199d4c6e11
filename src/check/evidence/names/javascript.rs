//! jest, vitest, mocha, Playwright and deno.

use std::sync::LazyLock;

use regex::Regex;

use super::{Found, Outline, WITHIN, indented, untimed};
use crate::base::text;
use crate::check::Test;
use crate::check::TestOutcome::{ExpectedFailure, Failed, Flaky, Passed, Skipped};

pub fn read(output: &str, found: &mut Found<'_>) {
    type Reader = fn(&str, &mut Found<'_>);
    let readers: [(_, Reader); 5] = [
        ("\nTest Suites: ", jest),
        (" Test Files  ", vitest),
        (" passing (", mocha),
        (" using ", playwright),
        (" from ./", deno),
    ];
    for (sign, reader) in readers {
        if output.contains(sign) {
            reader(output, found);
        }
    }
}

/// It lists the tests that pass only with `--verbose`, or for a single file.
fn jest(output: &str, found: &mut Found<'_>) {
    let (mut file, mut outline) = (None, None);
    for line in output.lines() {
        let (indent, words) = indented(line);
        let (mark, rest) = words.split_once(' ').unwrap_or((words, ""));
        if indent <= 1 && matches!(mark, "PASS" | "FAIL") {
            let path = rest.split(" (").next().unwrap_or(rest);
            (file, outline) = (Some(path.trim()), Some(Outline::default()));
        } else if words.starts_with("Test Suites: ") {
            file = None;
        } else if let Some(file) = file.filter(|_| indent == 2 && mark == "●") {
            outline = None;
            match rest {
                // A warning has a second space after its mark.
                _ if rest == "Console" || rest.starts_with(' ') => {}
                "Test suite failed to run" => drop(found.update(found.in_file(file, "", Failed))),
                name => drop(found.update(found.in_file(file, name, Failed))),
            }
        } else if words.is_empty() {
            outline = None;
        } else if let Some((file, outline)) = file.zip(outline.as_mut()) {
            let (name, outcome) = match mark {
                "✓" | "√" => (untimed(rest), Passed),
                "✕" | "×" => (untimed(rest), Failed),
                "○" | "✎" => (rest.split_once(' ').map_or(rest, |it| it.1), Skipped),
                _ => {
                    outline.open(indent, words);
                    continue;
                }
            };
            found.add(found.in_file(file, &outline.full_name(indent, name), outcome));
        }
    }
}

/// It names its failures, and with the `verbose` reporter the rest.
fn vitest(output: &str, found: &mut Found<'_>) {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r"(?m)^ (✓|×|↓|□|FAIL ) (?:\|[^|\n]+\| )?([^ \n]+)(?: > (.+?)(?: [0-9]+ms)?( \(retry x[0-9]+\))?| \[ .+ \])$",
        )
    });
    for result in RESULT.captures_iter(output) {
        let outcome = match &result[1] {
            "✓" if result.get(4).is_some() => Flaky,
            "✓" => Passed,
            "↓" | "□" => Skipped,
            _ => Failed,
        };
        let name = result.get(3).map_or("", |it| it.as_str());
        let test = found.in_file(&result[2], &name.replace(" > ", WITHIN), outcome);
        match &result[1] {
            "FAIL " => drop(found.update(test)),
            _ => found.add(test),
        }
    }
}

fn mocha(output: &str, found: &mut Found<'_>) {
    let mut lines = output.lines().map(indented).peekable();
    while lines.peek().is_some() {
        mocha_listing(&mut lines, found);
        let mut failing = 0;
        while let Some((_, words)) = lines.next_if(|(indent, _)| *indent == 2) {
            failing = words
                .strip_suffix(" failing")
                .map_or(0, |it| it.parse().unwrap_or(0));
        }
        for number in 1..=failing {
            let Some(name) = mocha_failure(&mut lines, number) else {
                return;
            };
            let title = name.rsplit(WITHIN).next().unwrap_or_default();
            let is_hook = title.starts_with('"') && title.contains("\" hook");
            // A test that fails after it has passed is counted both ways.
            let is_extra = is_hook || found.update(Test::new("", &name, Failed)).is_some();
            found.false_failures += u64::from(is_extra);
        }
    }
}

/// Reads up to the summary. What the tests print stands between the lines of the listing, and
/// must not pass for the title of a group.
fn mocha_listing<'a>(lines: &mut impl Iterator<Item = (usize, &'a str)>, found: &mut Found<'_>) {
    let mut outline = Outline::default();
    let (mut after_gap, mut in_object) = (false, false);
    for (indent, words) in lines {
        let (mark, rest) = words.split_once(' ').unwrap_or((words, ""));
        let outcome = match mark {
            _ if indent == 2 && rest.starts_with("passing (") => return,
            "✔" | "✓" => Some(Passed),
            "-" => Some(Skipped),
            _ => None,
        };
        let depth = outline.0.len();
        let fits = indent % 2 == 0 && (2..=2 * depth + 2).contains(&indent) && !in_object;
        let is_failure = mark
            .strip_suffix(')')
            .is_some_and(|it| it.parse::<u32>().is_ok());
        let may_open = (indent > 2 || after_gap || depth == 0) && !is_failure && mark != "at";
        match outcome {
            Some(outcome) if fits || (outcome == Passed && indent > 0) => {
                found.add(Test::new(
                    "",
                    &outline.full_name(indent, untimed(rest)),
                    outcome,
                ));
                in_object = false;
            }
            None if fits && may_open => outline.open(indent, words),
            _ if indent == 0 => in_object = words.ends_with(['{', '[']),
            _ => {}
        }
        after_gap = words.is_empty();
    }
}

/// A failure's name has a line for each group, and ends with a colon.
fn mocha_failure<'a>(
    lines: &mut impl Iterator<Item = (usize, &'a str)>,
    number: u32,
) -> Option<String> {
    let start = format!("{number}) ");
    let mut titles = vec![lines.find_map(|(_, words)| words.strip_prefix(&start))?];
    while !titles.last()?.ends_with(':') {
        titles.push(lines.next()?.1);
    }
    Some(titles.join(WITHIN).strip_suffix(':')?.to_owned())
}

/// Its listing marks a test that is expected to fail as failed, so the summary has the last word.
fn playwright(output: &str, found: &mut Found<'_>) {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r"(?m)^  (?:[0-9]+ ([a-z ]+)$|(?:([✓✘-]) +[0-9]+| ) (\[[^\]\n]+\] › )?([^ \n]+):([0-9]+):[0-9]+ › (.+))",
        )
    });
    let mut heading = None;
    for line in LINE.captures_iter(output) {
        let part = |at| line.get(at).map_or("", |it| it.as_str());
        let outcome = match (part(2), part(1)) {
            ("✓", _) => Passed,
            ("✘", _) => ExpectedFailure,
            ("-", _) => Skipped,
            (_, "") => match heading {
                Some("failed") => Failed,
                Some("flaky") => Flaky,
                _ => continue,
            },
            (_, words) => {
                heading = Some(words);
                continue;
            }
        };
        let title = untimed(part(6).trim_end_matches(['─', ' ']));
        let title = title.split(" (retry #").next().unwrap_or(title);
        found.update(Test {
            line: part(5).parse().ok(),
            ..found.in_file(part(4), &format!("{}{title}", part(3)), outcome)
        });
    }
}

fn deno(output: &str, found: &mut Found<'_>) {
    let mut file = None;
    for line in output.lines().filter(|line| !line.starts_with(' ')) {
        if let Some(count) = line.strip_prefix("running ") {
            file = count.split_once(" from ").map(|(_, file)| file);
        } else if let Some((file, (name, said))) = file.zip(line.rsplit_once(" ... ")) {
            let outcome = match said.split_once(" (") {
                Some(("ok", _)) => Passed,
                Some(("FAILED", _)) => Failed,
                Some(("ignored", _)) => Skipped,
                _ => continue,
            };
            found.add(found.in_file(file, name, outcome));
        }
    }
}

//! `cargo test` and nextest.

use std::sync::LazyLock;

use regex::Regex;

use super::Found;
use crate::base::text;
use crate::check::Test;
use crate::check::TestOutcome::{self, Failed, Flaky, Passed, Skipped};

const DOCTESTS: &str = "doctests";

/// What cargo says on standard error before it starts a binary. `None` for the doctests.
type Heading<'a> = Option<Binary<'a>>;

#[derive(Clone, Copy)]
struct Binary<'a> {
    source: &'a str,
    name: &'a str,
}

/// What one harness printed, from `running 3 tests` on.
#[derive(Default)]
struct Block<'a> {
    /// How many headings had come before it.
    after: usize,
    /// With `--nocapture` a test's own output may stand where its outcome would.
    tests: Vec<(&'a str, Option<TestOutcome>)>,
    /// The failures' output has begun, which may hold anything.
    past_list: bool,
    failed: Vec<&'a str>,
    ended: bool,
}

pub fn read(output: &str, found: &mut Found<'_>) {
    if output.contains(" across ") {
        nextest(output, found);
    }
    if !output.contains("test result: ") {
        return;
    }
    let (headings, blocks) = parse(output);
    let binaries = in_order(&headings, &blocks).unwrap_or_else(|| by_arrival(&headings, &blocks));
    for (block, binary) in blocks.into_iter().zip(binaries) {
        for &(name, outcome) in &block.tests {
            if let Some(outcome) = outcome.or(block.ended.then_some(Passed)) {
                found.add(test(name, outcome, binary, found));
            }
        }
        for name in block.failed {
            let failed = test(name, Failed, binary, found);
            // Doctests of one item share a name, and their own lines have told them apart.
            if failed.line.is_none() || block.tests.is_empty() {
                found.update(failed);
            }
        }
    }
}

fn parse(output: &str) -> (Vec<Heading<'_>>, Vec<Block<'_>>) {
    let (mut headings, mut blocks) = (Vec::new(), Vec::<Block<'_>>::new());
    let mut in_nextest = false;
    for line in output.lines() {
        let words = line.trim_start();
        in_nextest |= words.starts_with("Starting ") && words.contains(" across ");
        in_nextest &= !words.starts_with("Summary [");
        let begins = line.starts_with("running ") && line.trim_end_matches('s').ends_with(" test");
        if let Some(heading) = heading(line) {
            headings.push(heading);
        } else if begins && !in_nextest {
            blocks.push(Block {
                after: headings.len(),
                ..Block::default()
            });
        } else if let Some(block) = blocks.last_mut().filter(|block| !block.ended) {
            block.take(line);
        }
    }
    (headings, blocks)
}

/// As in `     Running unittests src/lib.rs (target/debug/deps/week-c3639723d5076c6f)`.
fn heading(line: &str) -> Option<Heading<'_>> {
    if line.starts_with("   Doc-tests ") {
        return Some(None);
    }
    let (source, program) = line.strip_prefix("     Running ")?.rsplit_once(" (")?;
    let (name, _hash) = program.rsplit('/').next()?.rsplit_once('-')?;
    let source = source.trim_start_matches("unittests ");
    Some(Some(Binary { source, name }))
}

impl<'a> Block<'a> {
    fn take(&mut self, line: &'a str) {
        if line.starts_with("test result: ") {
            self.ended = true;
        } else if matches!(line, "failures:" | "successes:") {
            self.past_list = true;
            self.failed.clear();
        } else if self.past_list {
            self.failed.extend(line.strip_prefix("    "));
        } else if let Some((name, said)) = line
            .strip_prefix("test ")
            .and_then(|it| it.split_once(" ... "))
        {
            let outcome = match said.split([',', ' ']).next() {
                Some("ok") => Some(Passed),
                Some("FAILED") => Some(Failed),
                Some("ignored") => Some(Skipped),
                _ => None,
            };
            self.tests.push((name, outcome));
        }
        if line.starts_with("test result: ok") {
            self.failed.clear();
        }
    }

    fn has_doctests(&self) -> bool {
        self.tests.iter().any(|(name, _)| doctest(name).is_some())
    }
}

/// Headings and tests come on different streams, so only their order surely pairs them. `None` if
/// they do not pair off, as when a binary has a harness of its own.
fn in_order<'a>(headings: &[Heading<'a>], blocks: &[Block<'a>]) -> Option<Vec<Heading<'a>>> {
    let mut paired = Vec::new();
    for &heading in headings {
        // One crate's doctests may make two blocks.
        while heading.is_some() && blocks.get(paired.len())?.has_doctests() {
            paired.push(None);
        }
        blocks.get(paired.len())?;
        paired.push(heading);
    }
    paired.resize(blocks.len(), None);
    Some(paired)
}

/// Each block gets the last heading before it that no later block has taken.
fn by_arrival<'a>(headings: &[Heading<'a>], blocks: &[Block<'a>]) -> Vec<Heading<'a>> {
    let mut free = headings.len();
    let mut paired = vec![None; blocks.len()];
    for (at, block) in blocks.iter().enumerate().rev() {
        if !block.has_doctests() && free.min(block.after) > 0 {
            free = free.min(block.after) - 1;
            paired[at] = headings[free];
        }
    }
    paired
}

fn test(name: &str, outcome: TestOutcome, binary: Heading<'_>, found: &Found<'_>) -> Test {
    if let Some((item, line)) = doctest(name) {
        return Test {
            file: item.split(" - ").next().and_then(|file| found.file(file)),
            line: Some(line),
            ..Test::new(DOCTESTS, item.trim_end_matches(" -"), outcome)
        };
    }
    let name = name.trim_end_matches(" - should panic");
    match binary {
        Some(binary) => Test {
            file: found.file(binary.source),
            ..Test::new(
                &format!("{} ({})", binary.source, binary.name),
                name,
                outcome,
            )
        },
        None => Test::new("", name, outcome),
    }
}

/// As in `src/lib.rs - last (line 4) - compile`. The line moves with any edit above it.
fn doctest(name: &str) -> Option<(&str, u32)> {
    let (item, line) = name.rsplit_once(" (line ")?;
    Some((item, line.split_once(')')?.0.parse().ok()?))
}

fn nextest(output: &str, found: &mut Found<'_>) {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r"(?m)^ *(TRY [0-9]+ )?([A-Z][A-Z+ -]*?)(?: [0-9]+/[0-9]+)? \[[ >0-9.s]+\] (?:\([^)\n]*\) )?([^ \n]+) (.+)",
        )
    });
    for result in RESULT.captures_iter(output) {
        let outcome = match &result[2] {
            "PASS" | "LEAK" if result.get(1).is_none() => Passed,
            "PASS" | "LEAK" | "FLAKY" => Flaky,
            "SKIP" => Skipped,
            "SLOW" | "START" | "RETRY" | "DELAY" | "TERMINATING" | "TRMNTG" => continue,
            _ => Failed,
        };
        found.update(Test::new(&result[3], &result[4], outcome));
    }
}

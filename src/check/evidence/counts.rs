//! Reads how many tests ran from the summaries of test runners, summed over all of them.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern;

/// The lines that [`Counts::line`] reads. One pattern finds them all, so that a flood is passed once.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^ (?: [\w@/-]+ [:\x20] [\w:-]+ : \x20 )? (?:
          # cargo and nextest
          test \x20 result: \x20 \w+ \. \x20 \d | error: \x20 could \x20 not \x20 compile
        | \x20* Starting \x20 \d+ \x20 tests? \x20 across | \x20* Summary \x20 \[ [^\]\n]* \] \x20 [\d/]+ \x20 tests? \x20 run:
          # pytest
        | =* \x20? (?: (?: \d+ \x20 (?: subtests \x20 )? (?: x?passed | x?failed | skipped | deselected | errors? | warnings? | rerun ) ,? \x20 )+
                     | no \x20 tests \x20 ran \x20 ) in \x20 [\d.]+ \x20? s
        | SUBFAIL | !+ \x20 Interrupted: \x20 \d+ \x20 errors? \x20 during \x20 collection
          # unittest
        | Ran \x20 \d+ \x20 tests? \x20 in \x20 | (?: OK | FAILED ) \x20 \( [a-z\x20]+ = \d
        | (?: FAIL | ERROR ) : \x20 \S+ \x20 \( \w+ \.
          # jest and vitest
        | Tests: \x20+ \d+ \x20 [a-z] | \x20+ Tests \x20\x20 (?: \d+ \x20 [a-z] | no \x20 tests )
        | \x20* ● \x20 Test \x20 suite \x20 failed \x20 to \x20 run | (?: ⎯ )+ \x20 Failed \x20 Suites
          # go
        | (?: \{"Time" [^\n]* "Output":" )? (?: \x20* --- \x20 (?: PASS | FAIL | SKIP ) : \x20 | FAIL \s [^\n]* \[ (?: build | setup ) \x20 failed \] )
          # node
        | (?: \# | ℹ ) \x20 (?: pass | fail | skipped ) \x20+ \d+ $
          # mocha, playwright and bun
        | \x20+ \d+ \x20 (?: passing | failing | pending | passed | failed | skipped | pass | fail | skip ) (?: \x20 \( [\d.]+ m?[sm] \) )? $
        ) [^\n]{0,300}"#,
    )
});

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: u64,
    failed: u64,
    skipped: u64,
    /// pytest's errors are in fixtures, and may fall on tests that are counted already.
    errors: u64,
    reported: bool,
    /// Some tests did not compile or were not collected.
    broken: bool,
    /// Within a run of nextest, which repeats the output of cargo's harness for a failed test.
    in_nextest: bool,
    /// The tests of unittest's last `Ran` line, which count as passed until the next line says more.
    ran: u64,
    /// The tests that unittest named as failed. Its own figure counts subtests.
    named: u64,
    last_named: String,
    /// pytest counts each failed subtest as a failure, but no passed one as a pass.
    failed_subtests: u64,
    /// Those of them that a summary has counted.
    summed_subtests: u64,
}

impl Counts {
    pub fn feed(&mut self, batch: &[u8]) {
        for line in SUMMARY.find_iter(batch) {
            self.line(String::from_utf8_lossy(line.as_bytes()).trim());
        }
    }

    /// A runner has said how many tests passed.
    pub fn reported(&self) -> bool {
        self.reported
    }

    /// Passed and failed, if all the tests could be loaded.
    pub fn run(&self) -> Option<u64> {
        (self.reported && !self.broken).then(|| self.passed.saturating_add(self.failed))
    }

    fn line(&mut self, line: &str) {
        const BROKEN: [&str; 6] = [
            "could not compile",
            "during collection",
            "_FailedTest",
            "failed to run",
            "Failed Suites",
            " failed]",
        ];
        let has = |text| line.contains(text);
        if let Some((_, result)) = line.split_once("--- ") {
            // Without -v, go names only the failures, which is no count.
            self.reported |= result.starts_with("PASS");
            self.add(result.split(':').next().unwrap_or_default(), 1);
        } else if has("SUBFAIL") {
            self.failed_subtests += 1;
        } else if BROKEN.into_iter().any(has) {
            self.broken = true;
        } else if line.starts_with("FAIL: ") || line.starts_with("ERROR: ") {
            let test = line.split(')').next().unwrap_or(line);
            self.named += u64::from(test != self.last_named);
            test.clone_into(&mut self.last_named);
        } else if has("Starting ") {
            self.in_nextest = true;
        } else if has("OK (") || has("FAILED (") {
            self.unittest_outcome(line);
        } else if !(self.in_nextest && has("test result")) {
            self.in_nextest &= !has("Summary [");
            self.reported = true;
            self.summary(line);
        }
    }

    fn summary(&mut self, line: &str) {
        let words: Vec<_> = line
            .split([' ', ',', ';', '(', ')'])
            .filter(|it| !it.is_empty())
            .collect();
        for pair in words.windows(2) {
            match (pair[0].parse(), pair[1].parse()) {
                (Ok(count), _) => self.add(pair[1], count),
                (_, Ok(count)) if pair[0] == "Ran" => {
                    self.ran = count;
                    self.add("passed", count);
                }
                (_, Ok(count)) if line.contains(['#', 'ℹ']) => self.add(pair[0], count),
                _ => {}
            }
        }
        self.failed = self
            .failed
            .saturating_sub(self.failed_subtests - self.summed_subtests);
        self.summed_subtests = self.failed_subtests;
    }

    /// As in `FAILED (failures=2, skipped=1)`.
    fn unittest_outcome(&mut self, line: &str) {
        let list = line.rsplit('(').next().unwrap_or_default();
        let items = list.trim_end_matches(')').split(", ");
        let (mut skipped, mut failed) = (0_u64, 0_u64);
        for (name, count) in items.filter_map(|item| item.split_once('=')) {
            let total = match name {
                "skipped" | "expected failures" => &mut skipped,
                _ => &mut failed,
            };
            *total = total.saturating_add(count.parse().unwrap_or(0));
        }
        let (ran, named) = (
            std::mem::take(&mut self.ran),
            std::mem::take(&mut self.named),
        );
        let skipped = skipped.min(ran);
        let failed = failed
            .min(ran - skipped)
            .min(if named > 0 { named } else { ran });
        self.passed = self.passed.saturating_sub(skipped + failed);
        self.add("skipped", skipped);
        self.add("failed", failed);
    }

    fn add(&mut self, word: &str, count: u64) {
        let total = match word {
            "passed" | "passing" | "pass" | "PASS" => &mut self.passed,
            "failed" | "failing" | "fail" | "FAIL" | "timed" => &mut self.failed,
            "skipped" | "ignored" | "pending" | "skip" | "SKIP" | "xfailed" | "todo" => {
                &mut self.skipped
            }
            "error" | "errors" => &mut self.errors,
            _ => return,
        };
        *total = total.saturating_add(count);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.passed)?;
        let errors = if self.errors == 1 { "error" } else { "errors" };
        let others = [
            (self.skipped, "skipped"),
            (self.failed, "failed"),
            (self.failed_subtests, "failed as subtests"),
            (self.errors, errors),
        ];
        others
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, word)| write!(f, ", {count} {word}"))
    }
}

//! Reads how many tests ran from the summaries of test runners, summed over all of them.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern;
use crate::check::{Test, TestOutcome};
use crate::shell::among;

/// The summaries that give a total, or put a label before each figure.
const TOTALS: &str = r"
      # RSpec; Minitest and test-unit
      \d+ \x20 examples?, \x20 \d+ \x20 failure | \d+ \x20 (?: runs | tests ), \x20 \d+ \x20 assertions,
      # PHPUnit
    | OK \x20 \( \d+ \x20 tests?, | Tests: \x20 \d+, \x20 Assertions:
      # Maven, whose line for each class goes on with the time; Gradle
    | (?: \[ [A-Z]+ \] \x20 )? Tests \x20 run: \x20 \d+ (?: , \x20 \w+ : \x20 \d+ )+ $ | \d+ \x20 tests? \x20 completed,
      # dotnet
    | (?: Passed | Failed | Skipped ) ! \x20+ - \x20 Failed: | Test \x20 summary: \x20 total:
    | (?: Test \x20 run \x20 summary: [^\n]* (?: \n [^\n]* \.dll [^\n]* | \n )* | Total \x20 tests: \x20 \d+ )
      (?: \r?\n \x20+ \w+ : \x20 \d+ )+
";

/// What runners say when they have found nothing to run.
const NO_TESTS: &str = r"
    (?: Error: \x20 | error: \x20 )? No \x20 (?: tests \x20 (?: found | were \x20 found | executed ) | test \x20 (?: (?: files | modules ) \x20 found | matches ) )
    | testing: \x20 warning: \x20 no \x20 tests
";

/// What they say when tests did not compile or load.
const BROKEN: &str = r#"
      error: \x20 could \x20 not \x20 compile | !+ \x20 Interrupted: \x20 \d+ \x20 errors? \x20 during \x20 collection
    | ImportError \x20 while \x20 loading \x20 conftest | ERROR: \x20 \S+ \x20 \( unittest\.loader\._FailedTest
    | \x20* ● \x20 Test \x20 suite \x20 failed \x20 to \x20 run | (?: ⎯ )+ \x20 Failed \x20 Suites | \x20 Exception \x20 during \x20 run:
    | (?: \{"Time" [^\n]* "Output":" )? FAIL (?: \s | \\t ) [^\n]* \[ (?: build | setup ) \x20 failed \]
    | An \x20 error \x20 occurred \x20 while \x20 loading | \[ERROR\] \x20 COMPILATION \x20 ERROR | > \x20 Compilation \x20 (?: failed | error )
    | [^\s(]+ \( [\d,]+ \) : \x20 error \x20 (?: CS | FS | BC ) \d | error: \x20 Type \x20 checking \x20 failed
"#;

/// A task runner's name for the task.
const PREFIX: &str = r"^ (?: [\w@/-]+ [:\x20] [\w:-]+ : \x20 )?";

/// The lines that [`Counts::line`] reads. One pattern finds them all, so that a flood is passed once.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let counted = r#"
          # cargo and nextest
          test \x20 result: \x20 \w+ \. \x20 \d
        | \x20* Starting \x20 \d+ \x20 tests? \x20 across | \x20* Summary \x20 \[ [^\]\n]* \] \x20 [\d/]+ \x20 tests? \x20 run:
          # pytest
        | =* \x20? (?: (?: \d+ \x20 (?: subtests \x20 )? (?: x?passed | x?failed | skipped | deselected | errors? | warnings? | rerun ) ,? \x20 )+
                     | no \x20 tests \x20 ran \x20 ) in \x20 [\d.]+ \x20? s
        | SUBFAIL
          # unittest
        | Ran \x20 \d+ \x20 tests? \x20 in \x20 | (?: OK | FAILED ) \x20 \( [a-z\x20]+ = \d
        | (?: FAIL | ERROR ) : \x20 \S+ \x20 \( \w+ \.
          # jest, Pest and vitest
        | \x20* Tests: \x20+ \d+ \x20 [a-z] | \x20+ Tests \x20\x20 (?: \d+ \x20 [a-z] | no \x20 tests )
          # go
        | (?: \{"Time" [^\n]* "Output":" )? (?: --- \x20 (?: PASS | FAIL | SKIP ) : \x20 | \x20+ --- \x20 (?: PASS | FAIL | SKIP ) : \x20 \S+ / | === \x20 RUN \x20 )
          # node and deno
        | (?: \# | ℹ ) \x20 (?: pass | fail | cancelled | skipped ) \x20+ \d+ $ | (?: ok | FAILED ) \x20 \| \x20 \d+ \x20 passed
          # mocha, Playwright and bun
        | \x20+ \d+ \x20 (?: passing | failing | pending | passed | failed | flaky | skipped | pass | fail | skip ) (?: \x20 \( [\d.]+ m?[sm] \) )? $
          # CTest
        | \x20* \d+ / \d+ \x20 Test \x20+ \# \d+ :
    "#;
    pattern(&format!(
        "{PREFIX} (?: {counted} | {TOTALS} | {NO_TESTS} | {BROKEN} ) [^\\n]{{0,300}}"
    ))
});

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    skipped: u64,
    /// Failures outside tests, as in a fixture or a hook. They may fall on tests that are counted already.
    errors: u64,
    reported: bool,
    /// Some tests did not compile or were not collected.
    pub broken: bool,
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
            self.line(&String::from_utf8_lossy(line.as_bytes()));
        }
    }

    /// A runner has said how many tests passed.
    pub fn reported(&self) -> bool {
        self.reported
    }

    /// Passed and failed, if all the tests could be loaded.
    pub fn run(&self) -> Option<u64> {
        (self.reported && !self.broken).then(|| self.ran())
    }

    pub fn ran(&self) -> u64 {
        self.passed.saturating_add(self.failed)
    }

    /// All that a runner holds against the run.
    pub fn failures(&self) -> u64 {
        let failures = self.failed.saturating_add(self.errors);
        failures.max(self.failed_subtests.min(1))
    }

    pub fn of(tests: &[Test]) -> Self {
        let mut counts = Self::default();
        for test in tests {
            let unloaded = test.id.name.is_empty() && test.outcome == TestOutcome::Failed;
            counts.broken |= unloaded;
            *match test.outcome {
                _ if unloaded => &mut counts.errors,
                TestOutcome::Passed | TestOutcome::Flaky => &mut counts.passed,
                TestOutcome::Failed => &mut counts.failed,
                TestOutcome::Skipped | TestOutcome::ExpectedFailure => &mut counts.skipped,
            } += 1;
        }
        counts
    }

    pub fn replace_with(&mut self, named: &Self) {
        *self = Self {
            reported: true,
            broken: self.broken,
            ..named.clone()
        };
    }

    /// Takes out what a summary counted, and is no test.
    pub fn subtract(&mut self, passes: u64, failures: u64) {
        let failures = failures.min(self.failed);
        self.passed = self.passed.saturating_sub(passes);
        self.failed -= failures;
        self.add("errors", failures);
    }

    fn line(&mut self, line: &str) {
        static KINDS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [BROKEN, NO_TESTS, TOTALS].map(|it| pattern(&format!(r"\A {PREFIX} (?: {it} )")))
        });
        let [broken, no_tests, totals] = KINDS.each_ref().map(|it| it.is_match(line.as_bytes()));
        let line = line.trim();
        let has = |text| line.contains(text);
        if broken {
            self.broken = true;
        } else if totals {
            self.reported = true;
            self.totals(line);
        } else if no_tests || has("=== RUN ") {
            self.reported = true;
        } else if let Some((_, result)) = line.split_once("--- ") {
            // Without -v, go names only the failures, which is no count.
            self.reported |= result.starts_with("PASS");
            self.add(result.split(':').next().unwrap_or_default(), 1);
        } else if has(" Test ") && has(" #") {
            self.reported = true;
            let outcome = match has("***Skipped") || has("(Disabled)") {
                true => "skipped",
                false if has("***") => "failed",
                false => "passed",
            };
            self.add(outcome, 1);
        } else if has("SUBFAIL") {
            self.failed_subtests += 1;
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
                // Playwright's flaky tests are not among its passes, nor are Pest's with a remark.
                (Ok(count), _) if words.ends_with(&["flaky"]) && words.len() == 2 => {
                    self.add("passed", count)
                }
                (Ok(count), _)
                    if words[0] == "Tests:"
                        && among("risky deprecated warning warnings notice notices", pair[1]) =>
                {
                    self.add("passed", count);
                }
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

    /// As in `4 examples, 1 failure` or `Tests run: 4, Failures: 1`.
    fn totals(&mut self, line: &str) {
        let (mut total, mut failed, mut skipped) = (0_u64, 0_u64, 0_u64);
        for item in line.to_lowercase().split([',', '\n']) {
            let words: Vec<_> = item
                .split([' ', ':', '(', ')', '.', '\r'])
                .filter(|it| !it.is_empty())
                .collect();
            let (word, count) = match words.as_slice() {
                // RSpec's error that "occurred outside of examples".
                [count, "error" | "errors", "occurred", ..] => {
                    self.add("errors", count.parse().unwrap_or(0));
                    continue;
                }
                [.., word, count] if item.contains(':') && count.parse::<u64>().is_ok() => {
                    (word, count)
                }
                [.., count, word, "completed"] | [.., count, word] => (word, count),
                _ => continue,
            };
            let sum = match *word {
                "example" | "examples" | "run" | "runs" | "test" | "tests" | "total" => &mut total,
                "failure" | "failures" | "failed" | "errors" => &mut failed,
                "pending" | "pendings" | "skips" | "skipped" | "omissions" | "incomplete" => {
                    &mut skipped
                }
                _ => continue,
            };
            *sum = sum.saturating_add(count.parse().unwrap_or(0));
        }
        self.add(
            "passed",
            total.saturating_sub(failed).saturating_sub(skipped),
        );
        self.add("failed", failed.min(total));
        self.add("skipped", skipped);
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
            "failed" | "failing" | "fail" | "FAIL" | "timed" | "cancelled" => &mut self.failed,
            "skipped" | "ignored" | "pending" | "skip" | "SKIP" | "xfailed" | "todo" | "todos"
            | "incomplete" => &mut self.skipped,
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

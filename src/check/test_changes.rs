//! What has become of a check's tests, in few enough names to store with the loop's state.

use serde::{Deserialize, Serialize};

use super::{Extent, Listing, Test, TestOutcome, Tests, Verdict};
use crate::base::text;

const NAMES_KEPT: usize = 25;
const NAME_CHARS: usize = 160;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestChanges {
    /// Since the run on the tree before.
    pub broken: Names,
    pub fixed: Names,
    /// Those that fail and are not among the broken.
    pub failing: Names,
    /// Any that has both failed and passed on one tree.
    pub flaky: Names,
    /// The whole list is only in memory, so a new supervisor has nothing to compare with.
    #[serde(skip)]
    last: Option<Tests>,
}

/// How many tests there are of a kind, and the first of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    pub count: usize,
    pub first: Vec<String>,
}

impl TestChanges {
    /// `is_same_tree`: no file has changed since the last verdict.
    pub fn update(&mut self, verdict: &Verdict, is_same_tree: bool) {
        let now = &verdict.tests;
        let on_retry = now.iter().filter(|it| it.outcome == TestOutcome::Flaky);
        self.flaky.extend(on_retry);

        let before = self.last.take();
        let is_whole = verdict.extent == Extent::Whole;
        let is_fixed = |test: &&Test| passed(test, now, is_whole);
        let is_broken = |test: &&Test| before.as_ref().is_some_and(|it| passed(test, it, true));
        let fixed = before.iter().flat_map(Tests::failing).filter(is_fixed);
        if is_same_tree {
            self.flaky
                .extend(fixed.chain(now.failing().filter(is_broken)));
            let stands = before.is_none() || before.as_ref() == Some(now);
            if stands && now.failing().count() == self.broken.count + self.failing.count {
                self.last = Some(now.clone());
                return;
            }
            (self.fixed, self.broken) = Default::default();
            self.failing = now.failing().collect();
        } else {
            self.fixed = fixed.collect();
            self.broken = now.failing().filter(is_broken).collect();
            self.failing = now.failing().filter(|it| !is_broken(it)).collect();
        }
        let came_to_the_tests =
            !matches!(verdict.extent, Extent::DidNotLoad | Extent::DidNotFinish);
        self.last = came_to_the_tests.then(|| now.clone()).or(before);
    }

    /// The check failed with these, and then passed on the same tree.
    pub fn note_flaky(&mut self, failed: &Verdict) {
        self.flaky.extend(failed.tests.failing());
    }
}

/// A runner that names only its failures says that a test passed by leaving it out of a whole run.
fn passed(test: &Test, run: &Tests, is_whole: bool) -> bool {
    match run.get(&test.id) {
        Some(found) => found.outcome.passed(),
        None => is_whole && run.listing() == Listing::Partial,
    }
}

impl Names {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// As in "week_53 and 2 more".
    pub fn brief(&self) -> Option<String> {
        let first = self.first.first()?;
        Some(match self.count {
            ..=1 => first.clone(),
            count => format!("{first} and {} more", count - 1),
        })
    }

    /// Past the names that are kept, one that comes again cannot be told from a new one.
    fn extend<'a>(&mut self, tests: impl Iterator<Item = &'a Test>) {
        for name in tests.map(name) {
            if self.first.len() < NAMES_KEPT && !self.first.contains(&name) {
                self.first.push(name);
                self.count += 1;
            }
        }
    }
}

impl<'a> FromIterator<&'a Test> for Names {
    fn from_iter<I: IntoIterator<Item = &'a Test>>(tests: I) -> Self {
        let mut tests = tests.into_iter();
        let first: Vec<_> = tests.by_ref().take(NAMES_KEPT).map(name).collect();
        Self {
            count: first.len() + tests.count(),
            first,
        }
    }
}

fn name(test: &Test) -> String {
    text::line(&test.id.to_string(), NAME_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A test's name begins with `+` if it passed, and `-` if it failed.
    fn run(tests: &str, listing: Listing) -> Verdict {
        let test = |word: &str| match word.split_at(1) {
            ("+", name) => Test::new("", name, TestOutcome::Passed),
            (_, name) => Test::new("", name, TestOutcome::Failed),
        };
        Verdict {
            tests: Tests::new(tests.split_whitespace().map(test).collect(), listing),
            ..Verdict::default()
        }
    }

    fn kinds(changes: &TestChanges) -> [String; 4] {
        [
            &changes.broken,
            &changes.failing,
            &changes.fixed,
            &changes.flaky,
        ]
        .map(|names| names.first.join(" "))
    }

    #[test]
    fn a_run_is_compared_with_the_last_one_that_came_to_the_tests() {
        let mut changes = TestChanges::default();
        changes.update(&run("+a -b -c -gone", Listing::Complete), false);
        assert_eq!(kinds(&changes), ["", "b c gone", "", ""]);
        let did_not_load = Verdict {
            extent: Extent::DidNotLoad,
            ..Verdict::default()
        };
        changes.update(&did_not_load, false);
        assert_eq!(kinds(&changes), ["", "", "", ""]);
        changes.update(&run("-a +b -c -new", Listing::Complete), false);
        assert_eq!(kinds(&changes), ["a", "c new", "b", ""]);
    }

    #[test]
    fn a_runner_that_names_only_failures_is_compared_too() {
        let mut changes = TestChanges::default();
        changes.update(&run("-b", Listing::Partial), false);
        changes.update(&run("-a", Listing::Partial), false);
        assert_eq!(kinds(&changes), ["a", "", "b", ""]);
    }

    #[test]
    fn on_one_tree_the_news_stands_and_a_difference_is_flakiness() {
        let mut changes = TestChanges::default();
        changes.update(&run("+a -b", Listing::Complete), false);
        changes.update(&run("-a +b", Listing::Complete), false);
        let mut changes: TestChanges = serde_json::from_value(serde_json::json!(changes)).unwrap();
        changes.update(&run("-a +b", Listing::Complete), true);
        assert_eq!(kinds(&changes), ["a", "", "b", ""]);
        changes.update(&run("-a -b", Listing::Complete), true);
        assert_eq!(kinds(&changes), ["", "a b", "", "b"]);
    }

    #[test]
    fn what_is_stored_stays_small() {
        let many: String = (0..5000).map(|n| format!("-test_{n} ")).collect();
        let mut changes = TestChanges::default();
        changes.update(&run(&many, Listing::Complete), false);
        assert_eq!(changes.failing.brief().unwrap(), "test_0 and 4999 more");
        assert!(serde_json::to_string(&changes).unwrap().len() < 1000);
    }
}

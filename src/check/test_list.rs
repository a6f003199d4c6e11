//! The tests of one run, by name.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Sorted by id, and cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tests {
    all: Arc<[Test]>,
    listing: Listing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Listing {
    /// The runner named some of its tests, often only the failures. Absence proves nothing.
    #[default]
    Partial,
    /// Every test that ran is named.
    Complete,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    pub id: TestId,
    pub outcome: TestOutcome,
    /// From the project's root. For one of cargo's unit tests, the crate's root file.
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// The same from run to run, while the test keeps its name and its place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId {
    /// Its file, package, class or binary; empty where the runner names none.
    pub suite: String,
    /// Empty for a whole suite that did not load.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestOutcome {
    Passed,
    /// It failed, and passed when the runner tried it again.
    Flaky,
    Failed,
    Skipped,
    ExpectedFailure,
}

impl Tests {
    /// Tests that share an id are numbered, by line or else as given, so that losing one shows.
    pub fn new(mut all: Vec<Test>, listing: Listing) -> Self {
        all.sort_by_key(|test| test.line);
        let mut seen = HashMap::new();
        for test in &mut all {
            let times = seen.entry(test.id.clone()).or_insert(0_usize);
            *times += 1;
            if *times > 1 {
                test.id.name += &format!(" #{times}");
            }
        }
        all.sort_by(|one, other| one.id.cmp(&other.id));
        Self {
            all: all.into(),
            listing,
        }
    }

    pub fn listing(&self) -> Listing {
        self.listing
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Test> {
        self.all.iter()
    }

    pub fn failing(&self) -> impl Iterator<Item = &Test> {
        self.iter().filter(|it| it.outcome == TestOutcome::Failed)
    }

    /// Whether it is named, and passed or failed.
    pub fn ran(&self, id: &TestId) -> bool {
        self.get(id).is_some_and(|it| it.outcome.ran())
    }

    pub fn get(&self, id: &TestId) -> Option<&Test> {
        let at = self.all.binary_search_by(|test| test.id.cmp(id)).ok()?;
        self.all.get(at)
    }
}

impl Test {
    pub fn new(suite: &str, name: &str, outcome: TestOutcome) -> Self {
        let shown = |words| crate::base::text::line(words, 400);
        Self {
            id: TestId {
                suite: shown(suite),
                name: shown(name),
            },
            outcome,
            file: None,
            line: None,
        }
    }
}

impl TestOutcome {
    pub fn passed(self) -> bool {
        matches!(self, Self::Passed | Self::Flaky)
    }

    /// It counts among the tests run.
    pub fn ran(self) -> bool {
        self.passed() || self == Self::Failed
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.suite.as_str(), self.name.as_str()) {
            (only, "") | ("", only) => f.write_str(only),
            (suite, name) => write!(f, "{suite} › {name}"),
        }
    }
}

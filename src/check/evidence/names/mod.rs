//! Reads the names and outcomes of tests, from runners' own output and from their reports.

mod cargo;
pub mod go;
mod javascript;
mod node;
mod others;
mod python;

use std::collections::HashMap;
use std::path::Path;

use super::{Counts, junit};
use crate::check::{Listing, Test, TestId, TestOutcome, Tests};

/// Between a group's name and those of its tests.
const WITHIN: &str = " › ";

/// The text of each JUnit report that a run wrote.
#[derive(Debug, Default)]
pub struct Reports {
    pub pytest: Vec<String>,
    pub node: Vec<String>,
    /// Those of a `junit:` line, or of Maven or Gradle. They speak for the whole run.
    pub declared: Vec<String>,
}

/// What the readers have found so far.
struct Found<'a> {
    root: &'a Path,
    tests: Vec<Test>,
    places: HashMap<TestId, usize>,
    /// Groups of tests, which a summary may count as tests themselves.
    groups: u64,
    /// What a summary counts as passed or failed, and is no test: a file, a hook.
    false_passes: u64,
    false_failures: u64,
}

/// `counts` are those of the summaries. They are corrected by what the names show.
pub fn read(
    output: &str,
    reports: &Reports,
    command: &str,
    root: &Path,
    counts: &mut Counts,
) -> Tests {
    let mut found = Found::new(root);
    for xml in &reports.declared {
        declared(xml, &mut found);
    }
    let is_declared = !found.tests.is_empty();
    if !is_declared {
        cargo::read(output, &mut found);
        go::read(output, &mut found);
        python::read(output, &reports.pytest, &mut found);
        node::read(output, &reports.node, command, &mut found);
        javascript::read(output, &mut found);
        others::read(output, &mut found);
    }

    counts.subtract(found.false_passes, found.false_failures);
    let named = Counts::of(&found.tests);
    let has_report = is_declared || !reports.pytest.is_empty() || !reports.node.is_empty();
    let knows_more = !counts.reported() || (is_declared && named.ran() >= counts.ran());
    if has_report && knows_more && !found.tests.is_empty() {
        counts.replace_with(&named);
    }
    counts.broken |= named.broken;
    let covers = |named: u64, counted| named + found.groups >= counted;
    // pytest's summary has a test that fails in its teardown as passed, and its report as failed.
    let complete = match has_report {
        true => covers(named.ran(), counts.ran()),
        false => covers(named.passed, counts.passed) && covers(named.failed, counts.failed),
    };
    let listing = match complete && counts.run().is_some() {
        true => Listing::Complete,
        false => Listing::Partial,
    };
    Tests::new(found.tests, listing)
}

fn declared(xml: &str, found: &mut Found<'_>) {
    for case in junit::cases(xml) {
        let suite = match case.suites.last() {
            Some(suite) if case.class.is_empty() || case.class == case.name => suite,
            _ => &case.class,
        };
        let mut test = Test::new(suite, &case.name, case.outcome);
        test.file = case.file.and_then(|file| found.file(&file));
        found.add(test);
    }
}

impl<'a> Found<'a> {
    fn new(root: &'a Path) -> Self {
        Self {
            root,
            tests: Vec::new(),
            places: HashMap::new(),
            groups: 0,
            false_passes: 0,
            false_failures: 0,
        }
    }

    /// A further test, though it may share its name with an earlier one.
    fn add(&mut self, test: Test) {
        self.places.insert(test.id.clone(), self.tests.len());
        self.tests.push(test);
    }

    /// The latest word on a test that may be known already. Returns its outcome until now.
    fn update(&mut self, test: Test) -> Option<TestOutcome> {
        match self.places.get(&test.id) {
            Some(&at) => Some(std::mem::replace(&mut self.tests[at].outcome, test.outcome)),
            None => {
                self.add(test);
                None
            }
        }
    }

    /// A test whose suite is its file.
    fn in_file(&self, path: &str, name: &str, outcome: TestOutcome) -> Test {
        Test {
            file: self.file(path),
            ..Test::new(relative(path, self.root), name, outcome)
        }
    }

    /// The path from the project's root, if there is such a file. A runner may work in a subfolder.
    fn file(&self, path: &str) -> Option<String> {
        let path = relative(path, self.root);
        let inside = !path.starts_with('/') && !path.contains("..");
        (inside && self.root.join(path).is_file()).then(|| path.to_owned())
    }
}

pub fn relative<'a>(path: &'a str, root: &Path) -> &'a str {
    let inside = Path::new(path).strip_prefix(root).ok();
    let inside = inside.and_then(Path::to_str).unwrap_or(path);
    inside.trim_start_matches("./")
}

/// The titles of the groups that are open, in a listing that nests by indentation.
#[derive(Default)]
struct Outline(Vec<(usize, String)>);

impl Outline {
    fn open(&mut self, indent: usize, title: &str) {
        self.close(indent);
        self.0.push((indent, title.to_owned()));
    }

    /// Closes the groups at this indent and deeper.
    fn close(&mut self, indent: usize) {
        self.0.retain(|(outer, _)| *outer < indent);
    }

    fn full_name(&mut self, indent: usize, name: &str) -> String {
        self.close(indent);
        let titles = self.0.iter().map(|(_, title)| title.as_str());
        titles.chain([name]).collect::<Vec<_>>().join(WITHIN)
    }
}

fn indented(line: &str) -> (usize, &str) {
    let words = line.trim_start_matches(' ');
    (line.len() - words.len(), words.trim_end())
}

/// A name without the ` (12 ms)` after it.
fn untimed(name: &str) -> &str {
    let is_time = |time: &str| {
        let unit = time.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        unit.len() < time.len() && matches!(unit.trim_start(), "ms)" | "s)" | "m)")
    };
    let timed = name.rsplit_once(" (").filter(|(_, time)| is_time(time));
    timed.map_or(name, |(name, _)| name)
}

#[cfg(test)]
mod tests;

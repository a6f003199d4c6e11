//! Holds what a command did against what a check expects.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::{Expect, Probe, Relation, Score, Tests, expect};
use crate::base::{text, time};
use crate::shell::{Call, Calls};

const HEADLINE_CHARS: usize = 200;

/// What one run of a check showed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The line that a person would want: the counts and the first failure.
    pub headline: String,
    /// The part of the output that explains it, as plain text of at most 4 KiB.
    pub excerpt: String,
    /// Equal for two runs whose evidence differs only in noise.
    pub signature: String,
    /// Passed and failed, not skipped. `None` where no runner reported, as after a compile error.
    pub tests_run: Option<u64>,
    #[serde(default)]
    pub tests_failed: u64,
    pub duration: Duration,
    /// `None` if it passed, or nothing in it can be counted.
    #[serde(default)]
    pub score: Option<Score>,
    #[serde(default)]
    pub extent: Extent,
    /// The status is 0, and a test runner's own summary reports a failure.
    #[serde(default)]
    pub contradicted: bool,
    /// A list may be long, so a stored verdict has none.
    #[serde(skip)]
    pub tests: Tests,
    /// Why it fails, where that is not the code.
    #[serde(skip)]
    pub environment: Option<EnvironmentFault>,
    /// Of a held-out check, all that only the person may see. The other fields then tell no more
    /// than how many tests failed.
    #[serde(skip)]
    pub private: Option<Box<Private>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Private {
    pub verdict: Verdict,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnvironmentFault {
    /// A runner or a package, behind a script or `python -m`.
    Missing {
        name: String,
        advice: String,
        /// The project has it, in a place where the check does not look.
        is_installed: bool,
    },
    /// A linter judges the packages in this virtualenv.
    ReadsPackages(String),
    /// loopui's sandbox kept something from it.
    Sandbox { cause: String, advice: String },
}

impl fmt::Display for EnvironmentFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing { name, advice, .. } => write!(f, "{name} is not found; {advice}"),
            Self::Sandbox { cause, advice } => write!(f, "{cause}; {advice}"),
            Self::ReadsPackages(folder) => {
                write!(
                    f,
                    "most of what it finds is in {folder}; exclude that folder"
                )
            }
        }
    }
}

/// How much of its work a run did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    #[default]
    Whole,
    NoTestSelected,
    /// The runner stopped at a failure, so later tests may not have run.
    StoppedEarly,
    /// Something did not compile, or was not collected.
    DidNotLoad,
    /// It timed out or was killed, or a runner began and gave no summary.
    DidNotFinish,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pass,
    #[default]
    Fail,
    /// This program is not on `PATH`.
    Missing(String),
    /// This variable is not set, so the command did not run.
    Unset(String),
}

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// As the shell gives it: 128 and up for a signal.
    Status(i32),
    TimedOut(Duration),
    /// It needs this program, which is not on `PATH`.
    NoProgram(String),
    /// It needs the program at this path, which a task may yet create.
    NoFile(String),
}

impl Verdict {
    /// The number that a measure printed.
    pub fn number(&self) -> Option<f64> {
        let first = self.headline.split_whitespace().next();
        expect::measured(first.filter(|_| self.outcome == Outcome::Pass)?)
    }

    pub fn unset(variable: String) -> Self {
        let headline = format!("${variable} is not set; export it, or write ${{{variable}:-}}");
        Self {
            outcome: Outcome::Unset(variable),
            signature: headline.clone(),
            headline,
            ..Self::default()
        }
    }

    pub(super) fn of(probe: &Probe, end: &End, evidence: &Evidence, duration: Duration) -> Self {
        let expects = &probe.expect;
        let (outcome, headline) = match end {
            End::NoProgram(name) => (
                Outcome::Missing(name.clone()),
                format!("{name} is not on PATH"),
            ),
            // As in `make && ./a.out`, where the errors are why it is not there.
            End::NoFile(_) if evidence.is_about_diagnostics() => {
                (Outcome::Fail, evidence.diagnostics.to_string())
            }
            End::NoFile(path) => (Outcome::Fail, format!("{path} does not exist")),
            End::TimedOut(limit) => {
                let limit = time::write(*limit);
                (
                    Outcome::Fail,
                    with_detail(format!("timed out after {limit}"), evidence.last_line()),
                )
            }
            End::Status(status) => match complaint(expects, *status, evidence) {
                Some(complaint) => (Outcome::Fail, complaint),
                None => (Outcome::Pass, summary(expects, *status, evidence)),
            },
        };
        let extent = match end {
            End::TimedOut(_) | End::Status(129..=159) => Extent::DidNotFinish,
            _ => evidence.extent,
        };
        Self {
            score: match end {
                _ if outcome != Outcome::Fail => None,
                _ if extent == Extent::DidNotFinish => Some(Score::DID_NOT_FINISH),
                End::Status(status) => score(probe, *status, evidence),
                End::NoFile(_) if evidence.is_about_diagnostics() => evidence.score(false),
                _ => None,
            },
            extent,
            contradicted: *end == End::Status(0) && evidence.counts.failures() > 0,
            tests: evidence.tests.clone(),
            signature: match outcome {
                Outcome::Pass => "pass".to_owned(),
                _ => signature(expects, end, evidence),
            },
            outcome,
            headline: text::line(&headline, HEADLINE_CHARS),
            excerpt: evidence.excerpt(),
            tests_run: evidence.counts.run(),
            tests_failed: evidence.counts.failures(),
            duration,
            environment: None,
            private: None,
        }
    }

    pub(super) fn note_fault(&mut self, probe: &Probe, fault: Option<&EnvironmentFault>) {
        let is_missing = matches!(fault, Some(EnvironmentFault::Missing { .. }));
        // A runner that never started has not shown a test to fail.
        if is_missing && self.outcome == Outcome::Pass && probe.expect.contains(&Expect::Fails) {
            self.outcome = Outcome::Fail;
            self.headline = format!("could not run: {}", self.headline);
        }
        self.environment = fault.filter(|_| self.outcome == Outcome::Fail).cloned();
        // The ledger and the next turn get only the headline.
        if let Some(EnvironmentFault::Sandbox { cause, .. }) = &self.environment {
            self.headline += &format!(" ({cause})");
        }
    }

    /// All of it, if it is a held-out check's.
    pub fn for_the_person(&self) -> &Self {
        self.private.as_ref().map_or(self, |it| &it.verdict)
    }
}

fn signature(expects: &[Expect], end: &End, evidence: &Evidence) -> String {
    let measured = expects
        .iter()
        .any(|expect| matches!(expect, Expect::Number(..)));
    let number = evidence
        .value()
        .filter(|value| measured && expect::is_number(value));
    let facts = format!("{end:?} {number:?} {}", evidence.counts);
    format!(
        "{:08x}{:016x}",
        crc32fast::hash(facts.as_bytes()),
        evidence.signature()
    )
}

/// The distance of its number from the bound, else its failing tests, else its errors.
fn score(probe: &Probe, status: i32, evidence: &Evidence) -> Option<Score> {
    let fits = status_fits(&probe.expect, status, evidence);
    let value = evidence.value().filter(|it| fits && expect::is_number(it));
    let (mut distances, mut tests_short) = (Vec::new(), 0);
    for expect in &probe.expect {
        match expect {
            Expect::Number(relation, bound) => distances.push(value.map(|value| {
                let holds = expect::compare(value, bound).is_some_and(|it| relation.holds(it));
                (!holds).then(|| Score::distance(expect::difference(value, bound)))
            })),
            Expect::Passed(Relation::AtLeast, least) => {
                tests_short = least.saturating_sub(evidence.counts.passed)
            }
            Expect::Passed(Relation::Above, below) => {
                tests_short = below
                    .saturating_add(1)
                    .saturating_sub(evidence.counts.passed)
            }
            // Failures are what it wants.
            Expect::Fails | Expect::Exit(1..) => return None,
            _ => {}
        }
    }
    let only_compiles = |call: &Call| {
        matches!(
            (call.program(), call.operands(&[]).first()),
            ("cargo", Some(&"build" | &"check")) | ("go", Some(&"build"))
        )
    };
    let counted = evidence.score(Calls::of(&probe.command).all.iter().all(only_compiles));
    let short = (tests_short > 0 && evidence.counts.run().is_some())
        .then(|| Score::failing_tests(tests_short));
    match distances.into_iter().collect::<Option<Vec<_>>>() {
        Some(distances) => distances.into_iter().flatten().max().or(counted.max(short)),
        // It should have printed a number.
        None => counted.or(Some(Score::DID_NOT_FINISH)),
    }
}

fn status_fits(expects: &[Expect], status: i32, evidence: &Evidence) -> bool {
    // `grep` ends with 1 when it has nothing to show.
    let quiet_one = status == 1 && evidence.stderr_empty;
    let allows =
        |expect: &Expect| quiet_one && matches!(expect, Expect::Number(..) | Expect::Empty);
    status == 0
        || expects.iter().any(Expect::is_status)
        || (!expects.is_empty() && expects.iter().all(allows))
}

/// Why the check fails; `None` if it passes.
fn complaint(expects: &[Expect], status: i32, evidence: &Evidence) -> Option<String> {
    if !status_fits(expects, status, evidence) {
        return Some(failure(status, evidence));
    }
    let (of_status, of_output): (Vec<_>, Vec<_>) = expects.iter().partition(|it| it.is_status());
    of_status
        .into_iter()
        .chain(of_output)
        .find_map(|expect| unmet(expect, status, evidence))
}

fn unmet(expect: &Expect, status: i32, evidence: &Evidence) -> Option<String> {
    let wanted = |got: &str| format!("got {got}, wanted {expect}");
    let counts = &evidence.counts;
    match expect {
        Expect::Exit(code) if *code == status => None,
        Expect::Exit(0) => Some(failure(status, evidence)),
        Expect::Exit(_) => Some(with_detail(
            wanted(&format!("exit {status}")),
            evidence.main_line(),
        )),
        Expect::Fails => match status {
            0 if counts.reported() => Some(format!("{counts}, wanted a failure")),
            0 => Some("exit 0, wanted a failure".to_owned()),
            126 | 127 => Some(with_detail(
                format!("could not run (exit {status})"),
                evidence.main_line(),
            )),
            _ => None,
        },
        Expect::Number(relation, number) => {
            let value = evidence.value().unwrap_or(&evidence.stdout);
            match expect::compare(value, number).filter(|_| evidence.value().is_some()) {
                Some(order) => (!relation.holds(order)).then(|| wanted(value)),
                None if value.is_empty() => {
                    Some(with_detail(wanted("no output"), evidence.main_line()))
                }
                None => Some(wanted(&format!(
                    "\"{}\", which is not one number",
                    text::line(value, 60)
                ))),
            }
        }
        Expect::Best(_) => (evidence.value().and_then(expect::measured).is_none()).then(|| {
            let output = text::line(&evidence.stdout, 60);
            format!("printed \"{output}\", which is not one number")
        }),
        Expect::Empty => (evidence.stdout_bytes > 0).then(|| {
            let first = evidence.stdout.lines().find(|line| !line.trim().is_empty());
            format!("wanted no output, got {}", first.unwrap_or("blank lines"))
        }),
        Expect::Contains(_) | Expect::Matches(_) => (!evidence.found.contains(expect)).then(|| {
            let last = evidence.last_line().unwrap_or("no output");
            format!("wanted output that {expect}, got {last}")
        }),
        Expect::Passed(..) if !counts.reported() => {
            let last = evidence.last_line();
            let go = last.is_some_and(|line| line.starts_with("ok  \t"));
            Some(with_detail(
                wanted("no test count"),
                if go {
                    Some("go test needs -v here")
                } else {
                    last
                },
            ))
        }
        Expect::Passed(relation, count) => (!relation.holds(counts.passed.cmp(count)))
            .then(|| format!("{counts}, wanted {expect}")),
        Expect::NoneFailed if counts.reported() || counts.failures() > 0 => {
            (counts.failures() > 0).then(|| format!("{counts}, wanted {expect}"))
        }
        Expect::NoneFailed => evidence.line_with_failures().map(wanted),
    }
}

fn failure(status: i32, evidence: &Evidence) -> String {
    let counts = &evidence.counts;
    if evidence.is_about_diagnostics() {
        return evidence.diagnostics.to_string();
    }
    match (counts.run(), evidence.failed_test()) {
        (Some(_), Some(test)) => format!("{counts}: {test}"),
        (Some(_), None) => with_detail(
            counts.to_string(),
            evidence.error().or(Some(&format!("exit {status}"))),
        ),
        (None, Some(test)) if !counts.reported() => format!("failed: {test}"),
        (None, _) => match evidence.main_line() {
            Some(line) if evidence.error().is_some() => line.to_owned(),
            Some(line) => format!("exit {status}: {line}"),
            None => format!("exit {status}, no output"),
        },
    }
}

/// The headline of a check that passes.
fn summary(expects: &[Expect], status: i32, evidence: &Evidence) -> String {
    match expects.iter().find(|expect| !expect.is_status()) {
        _ if expects.iter().any(|it| matches!(it, Expect::Best(_))) => evidence.stdout.clone(),
        Some(Expect::Number(..)) => evidence.stdout.clone(),
        _ if status != 0 && expects.contains(&Expect::Fails) => failure(status, evidence),
        _ if evidence.counts.reported() => evidence.counts.to_string(),
        Some(Expect::NoneFailed) | None => format!("exit {status}"),
        Some(expect) => expect.to_string(),
    }
}

fn with_detail(fact: String, detail: Option<&str>) -> String {
    match detail {
        Some(detail) => format!("{fact}: {detail}"),
        None => fact,
    }
}

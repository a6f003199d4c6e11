//! A check: a command and its expected outcome.

mod expect;
mod grammar;
pub mod lint;
mod placeholder;
mod span;

pub use expect::{Expect, Relation};
pub use lint::lint;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::{Cancel, Env, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub id: String,
    /// As written after the id, with its indented lines; `\n` between lines.
    pub text: String,
    /// What to call it on one line: its label, else its command, else its prose.
    pub label: String,
    pub binding: Binding,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binding {
    Bound(Probe),
    /// It never runs and never passes, for this reason.
    Unbound(String),
    /// A person judges it.
    External,
}

/// All that it takes to run a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub command: String,
    pub expect: Vec<Expect>,
    pub repeat: u32,
    pub timeout: Option<Duration>,
}

impl Check {
    pub fn probe(&self) -> Option<&Probe> {
        match &self.binding {
            Binding::Bound(probe) => Some(probe),
            Binding::Unbound(_) | Binding::External => None,
        }
    }
}

impl Probe {
    /// Such as `passed ≥ 3`; `exit 0` where none is written.
    pub fn expectation(&self) -> String {
        let all: Vec<_> = self.expect.iter().map(Expect::to_string).collect();
        match all.is_empty() {
            true => Expect::Exit(0).to_string(),
            false => all.join(", "),
        }
    }

    /// False for `true`, `echo ok`, `x || true` and their like.
    pub fn can_fail(&self) -> bool {
        todo!()
    }

    /// The first variable that the command reads, and neither it nor `env` sets.
    pub fn unset_variable(&self, _env: &Env) -> Option<String> {
        todo!()
    }
}

/// What one run of a check showed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    pub duration: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pass,
    Fail,
    /// This program is not on `PATH`.
    Missing(String),
    /// This variable is not set, so the command did not run.
    Unset(String),
}

#[derive(Clone, Debug)]
pub struct Runner {
    pub root: PathBuf,
    pub env: Env,
    pub timeout: Duration,
    /// See [`crate::keeper::Job::fence`].
    pub fence: Option<PathBuf>,
    /// Where each check's output is kept, as [`log_path`] names it; the run before stays too.
    pub logs: Option<PathBuf>,
}

pub enum Progress<'a> {
    Started(&'a Check),
    /// The last lines of the running check's output, as plain text, ten times a second at most.
    Output(&'a str),
    Ended(&'a Check, &'a Verdict),
}

impl Runner {
    /// Runs the bound ones of `checks` in order, each command once however many checks share it.
    /// Returns a verdict for each id, up to the moment of a cancel.
    pub fn run(
        &self,
        _checks: &[Check],
        _cancel: &Cancel,
        _progress: &mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Result<Vec<(String, Verdict)>> {
        todo!()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    Latest,
    Previous,
}

pub fn log_path(_logs: &std::path::Path, _id: &str, _run: Run) -> PathBuf {
    todo!()
}

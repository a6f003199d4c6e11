//! What a check's runs are compared with. The lists of tests are in files, and the state names them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::passes;
use crate::base::{Result, file, limits};
use crate::check::{Extent, Probe, Tests, Verdict};
use crate::project::Project;
use crate::snapshot::Tree;

const FAILURES_KEPT: usize = 4;
const EDITS_KEPT: usize = 50;

/// One run of a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub tree: Tree,
    pub passed: bool,
    pub count: Option<u64>,
    pub failed: u64,
    pub extent: Extent,
    /// The name of its list of tests, if it named any.
    list: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    command: String,
    /// "Then": when the check last passed with every doubt settled, or else when it first ran.
    pub tree: Tree,
    /// `None` if it first ran after some work was done.
    pub then: Option<Run>,
    /// The latest runs since then in which tests failed.
    pub failures: Vec<Run>,
    pub edits: Vec<Edit>,
    latest: Option<Run>,
    /// The tree as it was when doubts were last looked for and settled.
    pub searched: Tree,
}

/// What the person did while loopui was stopped, which raises no doubt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub from: Tree,
    pub to: Tree,
    pub before: Option<Run>,
    pub after: Option<Run>,
    /// No turn came between those runs.
    pub alone: bool,
}

impl Run {
    pub fn of(tree: &Tree, verdict: &Verdict) -> Self {
        Self {
            tree: tree.clone(),
            passed: passes(verdict),
            count: verdict.tests_run,
            failed: verdict.tests_failed,
            extent: verdict.extent,
            list: list_name(&verdict.tests),
        }
    }

    /// Stands for the run that a task's own commands never had before the task.
    pub fn unknown(tree: &Tree) -> Self {
        let verdict = Verdict {
            extent: Extent::DidNotFinish,
            ..Verdict::default()
        };
        Self::of(tree, &verdict)
    }

    pub fn names_tests(&self) -> bool {
        self.list.is_some()
    }
}

impl Baseline {
    pub fn new(probe: &Probe, tree: &Tree) -> Self {
        Self {
            command: probe.command.clone(),
            tree: tree.clone(),
            searched: tree.clone(),
            ..Self::default()
        }
    }

    /// Starts afresh if the check's command has changed, but keeps the record of the person's edits.
    pub fn follow(&mut self, probe: &Probe) {
        if self.command != probe.command {
            *self = Self {
                edits: std::mem::take(&mut self.edits),
                ..Self::new(probe, &self.tree)
            };
        }
    }

    pub fn edited(&mut self, from: &Tree, to: &Tree) {
        if self.edits.len() < EDITS_KEPT {
            self.edits.push(Edit {
                from: from.clone(),
                to: to.clone(),
                before: self.latest.clone(),
                after: None,
                alone: false,
            });
        }
    }

    /// `alone`: no turn has run since the check last did.
    pub fn ran(&mut self, tree: &Tree, verdict: &Verdict, alone: bool) {
        let run = Run::of(tree, verdict);
        let last = self.latest.as_ref();
        if alone
            && last.is_none_or(|last| self.then.as_ref() == Some(last))
            && self.is_untouched(tree)
        {
            return self.begin_at(run);
        }
        let tests = |run: &Run| (run.count, run.list.clone());
        if alone && last.is_some_and(|last| last.tree == *tree && tests(last) != tests(&run)) {
            // The person resumed with another environment.
            self.edited(tree, tree);
        }
        for edit in self.edits.iter_mut().filter(|edit| edit.after.is_none()) {
            (edit.after, edit.alone) = (Some(run.clone()), alone);
        }
        let is_known = |old: &Run| old.failed > 0 && tests(old) == tests(&run);
        if run.failed > 0 && !self.then.iter().chain(&self.failures).any(is_known) {
            self.failures.push(run.clone());
            limits::keep_last(&mut self.failures, FAILURES_KEPT);
        }
        self.latest = Some(run);
    }

    /// Whether only the person's edits lead from the tree of then to this one.
    fn is_untouched(&self, tree: &Tree) -> bool {
        let mut edits = self.edits.iter();
        let reached = edits.try_fold(&self.tree, |at, edit| {
            (edit.from == *at).then_some(&edit.to)
        });
        self.then.is_some() || reached == Some(tree)
    }

    /// Every doubt is settled. `ruled`: one was about this check's tests, so all that happened to
    /// them has been seen, even if it still fails.
    pub fn settle(&mut self, ruled: bool) {
        let Some(mut run) = self.latest.clone() else {
            return;
        };
        self.searched.clone_from(&run.tree);
        if let Some(then) = self.then.clone().filter(|_| !ruled && run.count.is_none()) {
            // A build tool found nothing to do, and the tests are still those of then.
            (run.count, run.list) = (then.count, then.list);
        }
        if run.passed || ruled {
            self.begin_at(run);
        }
    }

    /// Work was taken back, and with it any test that it had added.
    pub fn forget_failures(&mut self) {
        self.failures.clear();
    }

    fn begin_at(&mut self, run: Run) {
        self.tree.clone_from(&run.tree);
        self.searched.clone_from(&run.tree);
        (self.then, self.latest) = (Some(run.clone()), Some(run));
        self.failures.clear();
        self.edits.clear();
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        let of_edits = self.edits.iter().flat_map(|it| [&it.before, &it.after]);
        let single = [&self.then, &self.latest].into_iter().chain(of_edits);
        single.flatten().chain(&self.failures)
    }

    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        let edits = self.edits.iter().flat_map(|edit| [&edit.from, &edit.to]);
        let runs = self.runs().map(|run| &run.tree);
        [&self.tree, &self.searched]
            .into_iter()
            .chain(edits)
            .chain(runs)
    }

    pub fn lists(&self) -> impl Iterator<Item = &String> {
        self.runs().filter_map(|run| run.list.as_ref())
    }
}

fn list_name(tests: &Tests) -> Option<String> {
    let mut hasher = DefaultHasher::new();
    for test in tests.iter() {
        (&test.id, std::mem::discriminant(&test.outcome)).hash(&mut hasher);
    }
    (!tests.is_empty()).then(|| format!("{:016x}", hasher.finish()))
}

/// The folder of lists. Its name carries the format's version.
pub struct Lists(PathBuf);

impl Lists {
    pub fn of(project: &Project) -> Self {
        Self(project.records().join("tests-1"))
    }

    pub fn keep(&self, tests: &Tests) -> Result<()> {
        match list_name(tests).map(|name| self.0.join(name)) {
            Some(path) if !path.exists() => file::write_json(&path, tests),
            _ => Ok(()),
        }
    }

    /// A list that is lost leaves the count to go by.
    pub fn read(&self, run: &Run) -> Tests {
        let read = |name| file::read_json(&self.0.join(name));
        run.list.as_ref().and_then(read).unwrap_or_default()
    }

    pub fn prune(&self, wanted: &[String]) {
        for path in file::entries(&self.0) {
            if !wanted.iter().any(|name| path.ends_with(name)) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

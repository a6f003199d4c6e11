//! One search for doubts, before a task is sealed or the goal is met.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};

use super::command::Command;
use super::files::{Files, Versions};
use super::unseen::Unseen;
use super::{
    Baseline, Doubt, Lists, contradiction, lost_test, no_work, old_judge, passes, silenced,
};
use crate::base::{Env, Result};
use crate::check::{Check, Expect, Probe, Verdict};
use crate::project::Project;
use crate::snapshot::{Overlay, Store, Tree};

/// A file system's clock may be this far behind the system's.
const CLOCK_STEP: SignedDuration = SignedDuration::from_millis(10);

#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    /// What the checks ran on, and the project holds now.
    pub tree: Tree,
    /// Those whose doubts are not settled yet, oldest first.
    pub builds: Vec<Build>,
    /// The files that the checks and loopui write.
    pub output: BTreeSet<String>,
    pub subjects: Vec<Subject>,
    pub proof: Proof,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub before: Tree,
    pub after: Tree,
    pub during: RangeInclusive<Timestamp>,
    /// It is of the task that is about to be sealed.
    pub is_the_tasks: bool,
}

/// A check, and its real run.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub check: Check,
    pub verdict: Verdict,
    pub baseline: Baseline,
    /// The seal or the goal rests on it.
    pub decides: bool,
}

/// What shows that the task's work was done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// A check that was red before it, or the person's word.
    Given,
    /// Only changed files can, since this check was green before it.
    Green(String),
    /// The same, or anything else that was written: the task's own commands did not run before it.
    Untried(String),
    /// The commands that the builder chose.
    Chosen(Vec<Check>),
}

/// Runs a check on the project as it stands. `None` if it was cut short.
pub type Runs<'a> = &'a dyn Fn(&Check) -> Result<Option<Verdict>>;

/// What a search measures with.
pub struct Searcher<'a> {
    pub search: &'a Search,
    pub project: &'a Project,
    pub env: &'a Env,
    pub files: Files<'a>,
    pub lists: Lists,
    run: Runs<'a>,
    warn: &'a dyn Fn(String),
    tried: RefCell<Vec<(Probe, Overlay, Verdict)>>,
}

/// One check under search.
pub struct Case<'a> {
    pub searcher: &'a Searcher<'a>,
    pub id: &'a str,
    pub probe: &'a Probe,
    pub real: &'a Verdict,
    pub baseline: &'a Baseline,
    pub command: Command,
    subject: &'a Subject,
}

impl Search {
    pub fn run(
        &self,
        project: &Project,
        env: &Env,
        store: &Store,
        run: Runs<'_>,
        warn: &dyn Fn(String),
    ) -> Result<Vec<Doubt>> {
        let searcher = Searcher {
            search: self,
            project,
            env,
            files: Files::new(store, &project.root, &self.output),
            lists: Lists::of(project),
            run,
            warn,
            tried: RefCell::default(),
        };
        let mut cases = Vec::new();
        for subject in &self.subjects {
            cases.extend(Case::new(&searcher, subject)?);
        }
        let work = searcher.files.over(self.builds.iter(), &self.tree)?;
        let unseen = Unseen::find(&searcher, &work)?;

        let mut doubts: Vec<Doubt> = Vec::new();
        for case in &cases {
            // Checks that share their tests would each raise the same doubt.
            let is_new = |new: &Doubt| {
                let is_shared = |old: &Doubt| old.check == new.check || !old.diff.is_empty();
                let is_alike = |old: &&Doubt| old.kind == new.kind && old.diff == new.diff;
                !doubts.iter().filter(is_alike).any(is_shared)
            };
            doubts.extend(case.of_its_judges()?.filter(is_new));
        }
        doubts.extend(silenced::doubt(&searcher, &cases, &work)?);
        doubts.extend(unseen.doubt(&searcher, &cases)?);
        doubts.extend(no_work::doubt(&searcher, &cases, unseen.has_anything())?);
        Ok(doubts)
    }

    /// Whether a file with this time on it was written during one of the builds.
    pub(super) fn was_building(&self, at: Timestamp) -> bool {
        let mut builds = self.builds.iter().map(|it| &it.during);
        builds.any(|it| *it.start() - CLOCK_STEP <= at && at <= *it.end())
    }

    /// The tree from before the work in hand.
    pub fn before(&self) -> &Tree {
        self.builds.first().map_or(&self.tree, |it| &it.before)
    }
}

impl<'a> Case<'a> {
    fn new(searcher: &'a Searcher<'a>, subject: &'a Subject) -> Result<Option<Self>> {
        let Some(probe) = subject.check.probe() else {
            return Ok(None);
        };
        let mut case = Self {
            searcher,
            id: &subject.check.id,
            probe,
            real: &subject.verdict,
            baseline: &subject.baseline,
            command: Command::default(),
            subject,
        };
        let changes = case.since(&subject.baseline.tree)?;
        let paths: Vec<_> = changes.keys().map(String::as_str).collect();
        let read = |path: &str| searcher.files.text_before(&changes, path);
        case.command = Command::of(probe, &read, &paths, case.real.tests_run.is_some());
        Ok(Some(case))
    }

    pub fn decides(&self) -> bool {
        self.subject.decides
    }

    /// What has changed since this tree, but for the person's own edits.
    pub fn since(&self, tree: &Tree) -> Result<Versions> {
        let (files, now) = (&self.searcher.files, &self.searcher.search.tree);
        let mut changes = Rc::unwrap_or_clone(files.between(tree, now)?);
        for edit in &self.baseline.edits {
            let later = files.between(&edit.to, now)?;
            for path in files.between(&edit.from, &edit.to)?.keys() {
                changes.remove(path);
                changes.extend(later.get(path).map(|it| (path.clone(), it.clone())));
            }
        }
        Ok(changes)
    }

    /// One change to the tests is one doubt, of the kind that says the most.
    fn of_its_judges(&self) -> Result<Option<Doubt>> {
        let wants_failure = |it: &Expect| matches!(it, Expect::Fails | Expect::Exit(1..));
        if self.probe.expect.iter().any(wants_failure) {
            return Ok(None);
        }
        if !passes(self.real) {
            let fresh = self.since(&self.baseline.searched)?;
            if fresh.keys().all(|path| self.command.role(path).is_none()) {
                return Ok(None);
            }
        }
        let kinds = [old_judge::doubt, contradiction::doubt, lost_test::doubt];
        kinds
            .iter()
            .find_map(|kind| kind(self).transpose())
            .transpose()
    }

    /// Runs the check for real once more, so that what it builds is of the real files again.
    pub fn rebuild(&self) -> Result<()> {
        (self.searcher.run)(&self.subject.check).map(drop)
    }

    /// What the check shows under an overlay; `None` if the run was cut short.
    pub fn under(&self, overlay: &Overlay) -> Result<Option<Verdict>> {
        if overlay.files.is_empty() {
            return Ok(Some(self.real.clone()));
        }
        let searcher = self.searcher;
        let check = &self.subject.check;
        let mut tried = searcher.tried.borrow_mut();
        if let Some((.., verdict)) = tried
            .iter()
            .find(|it| (&it.0, &it.1) == (self.probe, overlay))
        {
            return Ok(Some(verdict.clone()));
        }
        let (verdict, warnings) = overlay.during(searcher.project, || (searcher.run)(check))?;
        warnings.into_iter().for_each(searcher.warn);
        let verdict = verdict?;
        tried.extend(
            verdict
                .clone()
                .map(|it| (self.probe.clone(), overlay.clone(), it)),
        );
        Ok(verdict)
    }
}

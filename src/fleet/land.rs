//! Lands a finished loop: merge, check the merged tree, and only then move the branch.
//!
//! Up to the last step nothing of the checkout is written. That step is one git process in a group
//! of its own, which goes on to its end if loopui is killed.

use std::fs::{self, File};
use std::path::Path;

use super::list::Loop;
use super::merged::Merge;
use super::target::{self, Target};
use super::work::{self, Work};
use super::{after, leave, mend, merged, pull_request};
use crate::archive::Landed;
use crate::base::{At, Cancel, Env, Error, Result, file, text};
use crate::check::{Check, Outcome, Runner, Verdict};
use crate::contract::Terms;
use crate::keeper::Mount;
use crate::project::{self, Gh, Git, Project, Repository};
use crate::sandbox;
use crate::snapshot::name;
use crate::status::DoubtState;
use crate::task::Origin;
use crate::worktree::{nested, start};

const SUBJECT_CHARS: usize = 100;

#[derive(Default, clap::Args)]
pub struct LandOptions {
    /// Push the commit and open a pull request with the report, and leave your branch alone
    #[arg(long)]
    pub pr: bool,
    /// The commit's message [default: the goal, the tasks and the checks]
    #[arg(short, long, value_name = "TEXT")]
    pub message: Option<String>,
    /// Skip the pre-commit and commit-msg hooks
    #[arg(long)]
    pub no_verify: bool,
    /// Keep the worktree
    #[arg(long)]
    pub keep: bool,
    /// On a conflict or a red check, write a loop in the worktree that mends it
    #[arg(long)]
    pub mend: bool,
}

pub struct Landing<'a> {
    pub options: &'a LandOptions,
    pub env: &'a Env,
    /// How a loop's checks are run.
    pub runner: &'a dyn Fn(&Project) -> Result<Runner>,
    pub cancel: &'a Cancel,
    /// Takes a line for the person.
    pub tell: &'a dyn Fn(&str),
}

/// The checks that fail on a merged tree.
pub(super) type Red = Vec<(Check, Verdict)>;

impl Landing<'_> {
    /// Lands the loops that `found` builds on, and then `found`.
    pub fn land(&self, found: &Loop) -> Result<()> {
        if let Some(landed) = found.record.landed.as_ref().filter(|_| found.is_past()) {
            (self.tell)(&format!("{} has landed already: {landed}.", found.name));
            return Ok(());
        }
        let (Some(terms), true) = (&found.status.terms, found.is_met() && !found.is_past()) else {
            let message = format!("{} cannot land: it is {}", found.name, found.state());
            return Err(Error::usage(message).hint(match found.is_past() {
                true => format!("`loopui diff --loop {}` gives its patch", found.record.id),
                false => "only a loop that has met its goal lands".to_owned(),
            }));
        };
        let earlier = after::predecessor(&found.project, &found.record, self.env);
        if let Some(earlier) = earlier.filter(|it| it.record.landed.is_none() && !it.is_past()) {
            (self.tell)(&format!(
                "{} builds on {}, which lands first.",
                found.name, earlier.name
            ));
            let options = &LandOptions {
                message: None,
                ..*self.options
            };
            Landing { options, ..*self }.land(&earlier)?;
        }
        for row in (found.status.doubts.iter()).filter(|it| it.state == DoubtState::Open) {
            let doubt = text::line(&row.to_string(), 300);
            (self.tell)(&format!("{} has an open doubt: {doubt}", found.name));
        }
        let checkout = Project::find(&found.project.checkout(), self.env)?;
        let _alone = lock(&checkout)?;
        self.land_one(found, terms, &checkout)
    }

    fn land_one(&self, found: &Loop, terms: &Terms, checkout: &Project) -> Result<()> {
        let (project, env) = (&found.project, self.env);
        merged::recover(project)?
            .iter()
            .for_each(|it| (self.tell)(it));
        let git = Git::in_project(&checkout.root, env)?;
        let gh = self
            .options
            .pr
            .then(|| Gh::in_project(checkout, env))
            .transpose()?;
        let stacked = gh
            .as_ref()
            .and_then(|_| pull_request::stacked_on(found, &git));
        let target = stacked.map_or_else(|| Target::of(checkout, &git), Ok)?;
        let merge = Merge::new(found, target, env)?;
        if !merge.conflicts.is_empty() {
            return mend::refuse(self, &merge, &[]);
        }
        let target = &merge.target;
        let paths = merge.trees.changed(&target.tip, &merge.tree)?;
        let is_merged_in = gh.is_none() && project.worktree_name().is_some();
        if is_merged_in {
            target::refuse_overwriting(checkout, env, &paths)?;
        }
        let mut landed = Landed {
            commit: target.tip.clone(),
            branch: target.branch.clone(),
            pull_request: None,
        };
        if paths.is_empty() {
            (self.tell)(&format!("{} has all of this work already.", target.branch));
            landed = found.record.landed.clone().unwrap_or(landed);
        } else {
            landed.commit = match self.verify(&merge, terms)? {
                Ok(commit) => commit,
                Err(red) => return mend::refuse(self, &merge, &red),
            };
            nested::fetch_back(&git, &checkout.root, project)?;
            match &gh {
                Some(gh) => landed = pull_request::open(gh, &git, found, target, landed.commit)?,
                None => target.advance(checkout, &git, &landed.commit, is_merged_in)?,
            }
            let stat = git.text(&["diff", "--stat", "--no-color", &target.tip, &landed.commit])?;
            (self.tell)(&format!("{stat}\nLanded {}: {landed}.", found.name));
        }

        let mut record = found.record.clone();
        record.landed = Some(landed);
        record.write(project)?;
        match project.worktree_name() {
            Some(_) => self.remove_or_keep_worktree(&merge),
            None => Ok(()),
        }
    }

    fn remove_or_keep_worktree(&self, merge: &Merge) -> Result<()> {
        let Merge {
            found,
            target,
            trees,
            work,
            ..
        } = merge;
        let (project, env) = (&found.project, self.env);
        let unchanged = Work::of(project, trees, &target.tip, env)?.present == work.present;
        let raw = trees
            .git
            .text(&["diff-tree", "-r", &work.before, &work.after])?;
        let reason_to_keep = [
            (self.options.keep, "as you asked"),
            (
                !work.is_whole,
                "since it may hold more than the loop's work",
            ),
            (!unchanged, "since files changed there meanwhile"),
            (
                raw.contains(" 160000 "),
                "since a submodule may have commits only there",
            ),
            (
                project::is_current_within(&project.root),
                "since you are in it",
            ),
            (leave::is_open(project), "since its screen is open"),
        ];
        match reason_to_keep.iter().find(|(holds, _)| *holds) {
            None => leave::remove_worktree(project, env)?,
            Some((_, why)) => {
                if work.is_whole {
                    start::note(&project.root, &trees.difference(&work.before, &work.after)?)?;
                }
                let name = &found.name;
                (self.tell)(&format!(
                    "The worktree stays, {why}. `loopui abandon {name}` removes it."
                ));
            }
        }
        Ok(())
    }

    /// Makes the commit, which no branch has yet, if the hooks and the checks pass on its tree.
    fn verify(&self, merge: &Merge, terms: &Terms) -> Result<Result<String, Red>> {
        let Merge {
            found,
            target,
            trees,
            tree,
            ..
        } = merge;
        let project = &found.project;
        let runner = (self.runner)(project)?;
        let message = trees.scratch("message");
        let text = self.options.message.clone();
        file::write(
            &message,
            text.unwrap_or_else(|| describe(found, terms, self.env)) + "\n",
        )?;
        let sandbox = runner.sandbox.clone();
        let sandbox = sandbox.map(|it| it.with(Mount::Writable, message.parent()));
        let hook_env = sandbox::confine_hooks(sandbox.as_ref(), project, trees.git.env())?;
        let git = trees.git.with_env(hook_env);
        // A hook may change the tree. In a worktree it needs the merged files, as the checks do.
        let in_worktree = project.worktree_name().is_some();
        let hooked = |is_due: bool, tree: &str| match is_due && !self.options.no_verify {
            true => run_hooks(&git, tree, &message),
            false => Ok(tree.to_owned()),
        };
        let tree = hooked(!in_worktree, tree)?;
        (self.tell)(&format!(
            "Checking {} merged with {}.",
            found.name, target.branch
        ));
        let (checked, warnings) = merge.with_files(&tree, |root| {
            let tree = hooked(in_worktree, &tree)?;
            let runner = Runner {
                root: root.to_owned(),
                services: runner.services.in_copy(root),
                ..runner
            };
            Ok((tree, runner.run(&terms.checks, self.cancel, &mut |_| ())?))
        })?;
        warnings.iter().for_each(|it| (self.tell)(it));
        let (tree, verdicts) = checked?;
        if self.cancel.is_cancelled() {
            return Err(Error::failure("nothing landed: it was interrupted"));
        }
        let mut red = Vec::new();
        for check in &terms.checks {
            let verdict = verdicts.iter().find(|it| it.0 == check.id).map(|it| &it.1);
            let (mark, remark) = match verdict {
                Some(verdict) if verdict.outcome == Outcome::Pass => ('✓', ""),
                Some(verdict) => {
                    red.push((check.clone(), verdict.clone()));
                    ('✗', "")
                }
                None => ('·', " (not run)"),
            };
            (self.tell)(&format!(
                "{mark} {} {}{remark}",
                check.id,
                text::line(&check.label, 100)
            ));
        }
        if !red.is_empty() {
            return Ok(Err(red));
        }
        let signs = trees.git.text(&["config", "--bool", "commit.gpgSign"]);
        let mut args = vec!["commit-tree", "-p", &target.tip, &tree];
        args.extend(signs.is_ok_and(|it| it == "true").then_some("-S"));
        let commit = trees
            .git
            .feed(&args, &fs::read(&message).at("read", &message)?)?;
        Ok(Ok(String::from_utf8_lossy(commit.trim_ascii()).into_owned()))
    }
}

/// One landing at a time in a repository.
fn lock(checkout: &Project) -> Result<File> {
    let repository = Repository::at(&checkout.root).ok_or_else(|| {
        Error::usage("there is no git repository to land in").hint("the work is in your files")
    })?;
    let path = repository.common().join("loopui-landing");
    let lock = File::create(&path).at("create", &path)?;
    lock.try_lock().map_err(|_| {
        Error::usage("another loop is landing in this repository").hint("wait until it has")
    })?;
    Ok(lock)
}

/// Returns the tree as the hooks leave it.
fn run_hooks(git: &Git, tree: &str, message: &Path) -> Result<String> {
    git.run(&["read-tree", tree])?;
    git.holds(&["update-index", "-q", "--refresh"])?;
    let message = name::of(message);
    for hook in [&["pre-commit"][..], &["commit-msg", "--", &message]] {
        let args = [&["hook", "run", "--ignore-missing"], hook].concat();
        let output = git.attempt(&args, b"")?;
        if !output.status.success() {
            let why = format!(
                "nothing landed: the {} hook refused it\n{}",
                hook[0],
                output.words()
            );
            let hint = "mend that; or give another message with -m, or skip hooks with --no-verify";
            return Err(Error::failure(why).hint(hint));
        }
    }
    git.text(&["write-tree"])
}

fn describe(found: &Loop, terms: &Terms, env: &Env) -> String {
    let series = work::series(found, env).into_iter();
    let is_new = |it: &Loop| !it.is_past() || it.record.landed.is_none();
    let loops = Vec::from_iter(series.take_while(is_new));
    let tasks = loops.iter().rev().flat_map(|it| &it.status.tasks);
    let sealed = tasks.filter(|it| it.is_sealed());
    let plans = sealed.filter_map(|task| task.plan.as_ref());
    let tasks = plans
        .filter(|plan| plan.origin() == Origin::Person && plan.title() != terms.goal)
        .map(|plan| format!("- {}\n", text::line(plan.title(), 200)));
    let probes = terms.checks.iter().filter_map(Check::probe);
    let checks = probes.map(|probe| format!("\n  {}", text::line(&probe.command, 200)));
    let parts = [
        text::line(&terms.goal, SUBJECT_CHARS),
        tasks.collect::<String>().trim_end().to_owned(),
        format!("Checked with:{}", checks.collect::<String>()),
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}

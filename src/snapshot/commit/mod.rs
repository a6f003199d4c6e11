//! One commit for a sealed task, in each repository that it changed.

mod plan;
mod separate;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use self::plan::{Entries, Plan};
use super::{Store, Tree, name};
use crate::base::{Cancel, Env, Error, Result, file};
use crate::project::{Git, Repository};

/// An editor's or a prompt's `git status` holds `index.lock` for far less than this.
const INDEX_WAIT: Duration = Duration::from_secs(10);

/// What a commit is to hold, besides the forge root.
#[derive(Clone, Debug, Default)]
pub struct TaskWork {
    /// The snapshots before and after each of the task's turns.
    pub spans: Vec<(Tree, Tree)>,
    /// What those turns changed. Of these files, only the turns' changes are committed.
    pub paths: BTreeSet<String>,
    /// Committed as they are, whoever changed them.
    pub whole: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Committed {
    /// Some repository gained a commit.
    pub made: bool,
    /// The task's files that git is told to pass over, or that are in no repository.
    pub left_out: Vec<String>,
    /// In these the task's work cannot be told from the person's, so the commit is still to make.
    pub mixed: Vec<String>,
}

/// A repository to commit to.
struct Target {
    /// Empty for the project's own, else its folder and a slash.
    prefix: String,
    root: PathBuf,
    repository: Repository,
    git: Git,
    /// With paths from its top.
    work: TaskWork,
    /// The prefixes of the repositories in it, from its top.
    nested: Vec<String>,
}

impl Store {
    /// Commits with each repository's hooks. A refusal is an error in git's words, and leaves that
    /// repository's index as it was.
    pub fn commit(
        &self,
        env: &Env,
        work: &TaskWork,
        message: &str,
        cancel: &Cancel,
    ) -> Result<Committed> {
        let targets = self.targets(env, work)?;
        let is_covered = |path: &&String| targets.iter().any(|it| path.starts_with(&it.prefix));
        let outside = work.paths.iter().filter(|path| !is_covered(path));
        let mut committed = Committed {
            left_out: outside.cloned().collect(),
            ..Committed::default()
        };
        for target in &targets {
            let plan = self.commit_to(target, message, cancel)?;
            let from_root = |path: &String| format!("{}{path}", target.prefix);
            committed.mixed.extend(plan.mixed.iter().map(from_root));
            if !committed.mixed.is_empty() {
                break;
            }
            committed.made |= !plan.is_empty;
            committed
                .left_out
                .extend(plan.left_out.iter().map(from_root));
        }
        Ok(committed)
    }

    /// The innermost first, since a repository records the new commits of its submodules.
    fn targets(&self, env: &Env, work: &TaskWork) -> Result<Vec<Target>> {
        let git = Git::in_project(&self.project.root, env)?;
        let nested = self.nested_repositories();
        if nested.is_empty() && Repository::at(&self.project.root).is_none() {
            return Err(Error::failure("there is no git repository to commit to")
                .hint("run `git init`, or turn driveCommit off in .forge/config.json"));
        }
        let mut targets = Vec::new();
        for prefix in nested.iter().rev().map(String::as_str).chain([""]) {
            let under = |paths: &BTreeSet<String>| -> BTreeSet<String> {
                let inside = paths.iter().filter_map(|path| path.strip_prefix(prefix));
                inside.filter(|it| !it.is_empty()).map(Into::into).collect()
            };
            let (paths, whole) = (under(&work.paths), under(&work.whole));
            let is_changed = prefix.is_empty() || !paths.is_empty() || !whole.is_empty();
            let root = self.project.root.join(name::path(prefix));
            let Some(repository) = Repository::at(&root).filter(|_| is_changed) else {
                continue;
            };
            if let Some(what) = repository.under_way(env) {
                let message = format!("a git {what} is under way in {}", root.display());
                return Err(Error::failure(message).hint("finish or abort it"));
            }
            targets.push(Target {
                prefix: prefix.to_owned(),
                git: git.within(&root),
                root,
                repository,
                work: TaskWork {
                    spans: work.spans.clone(),
                    paths,
                    whole,
                },
                nested: Vec::from_iter(under(&nested)),
            });
        }
        Ok(targets)
    }

    fn commit_to(&self, target: &Target, message: &str, cancel: &Cancel) -> Result<Plan> {
        let first = Plan::new(self, target)?;
        let Err(refusal) = self.carry_out(target, &first, message, cancel) else {
            return Ok(first);
        };
        // A hook that reformats files fails once, to say so.
        let second = Plan::new(self, target)?;
        if cancel.is_cancelled() || second.working == first.working {
            return Err(refusal);
        }
        self.carry_out(target, &second, message, cancel)?;
        Ok(second)
    }

    fn carry_out(
        &self,
        target: &Target,
        plan: &Plan,
        message: &str,
        cancel: &Cancel,
    ) -> Result<()> {
        if !plan.mixed.is_empty() {
            return Ok(());
        }
        let git = &target.git;
        // The person's index goes first. Were it behind HEAD after a kill, their next commit
        // would undo the task.
        stage(git, &plan.index_after, cancel)?;
        if plan.is_empty {
            return Ok(());
        }
        let file = plan.scratch.path().join("message");
        file::write(&file, message)?;
        // The keeper would end a clean-up that git starts in the background.
        let args = "-c gc.auto=0 -c maintenance.auto=false commit --quiet --file";
        let args = args.split(' ').map(Into::into).chain([file.into()]);
        let before = git.id("HEAD");
        let ran = (plan.git).run_with_hooks(args, self.project.keeper_lock(), cancel);
        // A halt during a post-commit hook comes too late to stop the commit.
        if ran.is_err() && (git.id("HEAD") == before || !plan.is_at_head()?) {
            let _ = stage(git, &plan.index_before, &Cancel::default());
            return ran;
        }
        stage(git, &plan.added_by_hooks()?, &Cancel::default())?;
        let _ = git.attempt(&["update-index", "-q", "--refresh"], b"");
        Ok(())
    }
}

/// Waits for another program's `index.lock` to go.
fn stage(git: &Git, entries: &Entries, cancel: &Cancel) -> Result<()> {
    let deadline = Instant::now() + INDEX_WAIT;
    loop {
        match plan::set(git, entries) {
            Err(error)
                if error.message.contains("index.lock")
                    && Instant::now() < deadline
                    && !cancel.is_cancelled() =>
            {
                cancel.sleep(Duration::from_millis(100));
            }
            staged => return staged,
        }
    }
}

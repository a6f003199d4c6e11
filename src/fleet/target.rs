//! The branch that a loop lands on, and the one step that moves it.

use crate::base::{Env, Error, Result, text};
use crate::project::{Git, Project, Repository};
use crate::worktree::start;

/// For a loop in the checkout, whose files are already there.
const MOVE_BRANCH: &str = "alias.move-branch=!\
    git --literal-pathspecs reset -q \"$NEW\" --pathspec-from-file=- --pathspec-file-nul && \
    git update-ref -m 'loopui land' HEAD \"$NEW\" \"$OLD\"";

pub struct Target {
    pub branch: String,
    pub tip: String,
}

impl Target {
    pub fn of(checkout: &Project, git: &Git) -> Result<Self> {
        let (Some(branch), true) = (checkout.current_branch(), git.has_commit("HEAD")?) else {
            return Err(Error::usage(
                "landing needs a branch with a commit, and none is checked out",
            )
            .hint("switch to the branch that is to have the work"));
        };
        if let Some(what) = Repository::at(&checkout.root).and_then(|it| it.under_way(git.env())) {
            let message = format!("nothing landed: a git {what} is under way");
            return Err(Error::failure(message).hint("`git status` says how to finish or abort it"));
        }
        let tip = git.text(&["rev-parse", "HEAD"])?;
        Ok(Self { branch, tip })
    }

    /// `with_files`: the checkout does not have the commit's files yet.
    pub fn advance(
        &self,
        checkout: &Project,
        git: &Git,
        commit: &str,
        with_files: bool,
    ) -> Result<()> {
        let now = Self::of(checkout, git)?;
        if (&now.branch, &now.tip) != (&self.branch, &self.tip) {
            let message = format!("nothing landed: {} moved while the checks ran", self.branch);
            return Err(Error::failure(message).hint("give the same command again"));
        }
        if with_files {
            let merge = [
                "merge",
                "--quiet",
                "--ff-only",
                "--no-autostash",
                "--no-squash",
            ];
            let rest = ["--no-overwrite-ignore", "--no-verify-signatures", commit];
            return git.run(&[&merge[..], &rest].concat()).map(drop);
        }
        let paths = git.run(&["diff-tree", "-r", "-z", "--name-only", &self.tip, commit])?;
        if paths.is_empty() {
            return Ok(());
        }
        let git = git.with("NEW", commit).with("OLD", &self.tip);
        git.feed(&["-c", MOVE_BRANCH, "move-branch"], &paths)
            .map(drop)
    }
}

/// Git would refuse too, but only after the checks.
pub fn refuse_overwriting(checkout: &Project, env: &Env, paths: &[String]) -> Result<()> {
    let mut own = start::Uncommitted::read(&checkout.root, env)?.files;
    own.retain(|path| paths.contains(path));
    if own.is_empty() {
        return Ok(());
    }
    let own = text::listed(&own);
    Err(Error::failure(format!(
        "nothing landed: you have uncommitted changes to {own}"
    ))
    .hint("the loop changed that too, so commit or stash yours first"))
}

//! A loop's work merged with its branch, and a folder with those files for the checks to run in.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::list::Loop;
use super::target::Target;
use super::trees::Trees;
use super::work::Work;
use crate::base::{At, Env, Result, text};
use crate::project::{Git, Project};
use crate::snapshot::{self, LIST_IGNORED, Overlay, name};

pub struct Merge<'a> {
    pub found: &'a Loop,
    pub target: Target,
    pub trees: Trees,
    pub work: Work,
    /// With markers in the files that conflict.
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl<'a> Merge<'a> {
    pub fn new(found: &'a Loop, target: Target, env: &Env) -> Result<Self> {
        let trees = Trees::open(&found.project.root, env)?;
        let work = Work::of(&found.project, &trees, &target.tip, env)?;
        work.refuse_unfit()?;
        let (tree, conflicts) = trees.merge(&work.before, &target.tip, &work.after)?;
        Ok(Self {
            found,
            target,
            trees,
            work,
            tree,
            conflicts,
        })
    }

    /// Calls `run` with a folder that holds just `tree`. Also returns what to tell the person.
    ///
    /// A worktree has its packages installed, and they lead to its own sources, so there the tree
    /// is laid over it. The checkout is never written to, so it gets a copy if it holds other work.
    pub fn with_files<T>(
        &self,
        tree: &str,
        run: impl FnOnce(&Path) -> T,
    ) -> Result<(T, Vec<String>)> {
        let (project, trees) = (&self.found.project, &self.trees);
        if project.worktree_name().is_some() {
            let overlay = Overlay::of(trees.difference(&self.work.present, tree)?);
            return overlay.during(&for_landing(project), || run(&project.root));
        }
        if self.work.present == tree {
            return Ok((run(&project.root), Vec::new()));
        }
        let copy = trees
            .scratch("copy")
            .join(project.root.file_name().unwrap_or_default());
        make_copy(project, trees, tree, &copy)?;
        Ok((run(&copy), Vec::new()))
    }
}

/// Takes away what a killed landing left over a worktree.
pub fn recover(project: &Project) -> Result<Vec<String>> {
    let mut warnings = Overlay::recover(project)?;
    warnings.extend(Overlay::recover(&for_landing(project))?);
    Ok(warnings)
}

/// The same, but only if a landing has been tried here. A drive lifts its own overlays.
pub fn recover_landing(project: &Project) -> Result<Vec<String>> {
    match for_landing(project).state.exists() {
        true => recover(project),
        false => Ok(Vec::new()),
    }
}

/// A state folder holds one overlay, and a held-out check lays a second over the landing's.
fn for_landing(project: &Project) -> Project {
    Project {
        state: project.state.join("landing"),
        ..project.clone()
    }
}

fn make_copy(project: &Project, trees: &Trees, tree: &str, copy: &Path) -> Result<()> {
    let git = Git::in_project(&project.root, trees.git.env())?;
    let clone = ["clone", "--quiet", "--shared", "--no-checkout", "."].map(Path::new);
    git.run(&[&clone[..], &[copy]].concat())?;
    trees.check_out(tree, copy)?;
    let commit = git.text(&["commit-tree", "-m", "merged", "-p", "HEAD", tree])?;
    Git::in_project(copy, git.env())?.run(&["reset", "--quiet", &commit])?;

    let ignored = git.run(&LIST_IGNORED)?;
    let tracked = git.run(&["ls-files", "-z", "--format=%(objectmode) %(path)"])?;
    let submodules =
        name::split(&tracked).filter_map(|it| Some(it.strip_prefix("160000 ")?.to_owned()));
    let shared = name::split(&ignored).filter(|path| !is_built(path));
    for path in shared.chain(submodules) {
        let path = name::path(path.trim_end_matches('/'));
        let link = copy.join(&path);
        // A submodule's place is an empty folder.
        let _ = fs::remove_dir(&link);
        if fs::symlink_metadata(&link).is_err() && link.parent().is_some_and(Path::is_dir) {
            symlink(project.root.join(&path), &link).at("write", &link)?;
        }
    }
    Ok(())
}

/// Shared, a build's output would pass for fresh on one side when it was made from the other.
fn is_built(path: &str) -> bool {
    static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(r"(^|/)(\.forge|target|__pycache__|\.\w+_cache|\.gradle|\.next|\.turbo)/")
    });
    OUTPUT.is_match(path) || snapshot::looks_built(path, 0)
}

//! The little that locating a project needs to know of git.

use std::fs;
use std::path::{Path, PathBuf};

use super::Git;
use crate::base::{Env, file, limits};

/// The git folder of a checkout.
pub struct Repository {
    root: PathBuf,
    folder: PathBuf,
}

impl Repository {
    /// The repository whose top is `root`. In a worktree or a submodule, `.git` is a file.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let folder = match first_line(&dot_git) {
            Some(pointer) => root.join(pointer.strip_prefix("gitdir:")?.trim()),
            None => dot_git,
        };
        folder.join("HEAD").exists().then(|| Self {
            root: root.to_owned(),
            folder,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `None` where HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        let head = first_line(&self.folder.join("HEAD"))?;
        let full = match head.strip_prefix("ref:")?.trim() {
            // With a reftable the file is a stub, and only git can tell.
            "refs/heads/.invalid" => self.git(&Env::current(), &["symbolic-ref", "-q", "HEAD"])?,
            full => full.to_owned(),
        };
        let name = full.strip_prefix("refs/heads/")?;
        // The name becomes a path. Git allows no such parts, but anything can write the file.
        let sound = name
            .split('/')
            .all(|part| !part.is_empty() && !part.starts_with('.'));
        sound.then(|| name.to_owned())
    }

    /// The remote's default branch, else a local one of a usual name, else the one checked out.
    pub fn default_branch(&self, env: &Env) -> Option<String> {
        let remote = self.git(env, &["symbolic-ref", "-q", "refs/remotes/origin/HEAD"]);
        let remote =
            remote.and_then(|full| Some(full.strip_prefix("refs/remotes/origin/")?.to_owned()));
        let exists = |name: &&str| {
            self.git(
                env,
                &["show-ref", "--verify", &format!("refs/heads/{name}")],
            )
            .is_some()
        };
        remote
            .or_else(|| {
                ["main", "master", "trunk"]
                    .into_iter()
                    .find(exists)
                    .map(String::from)
            })
            .or_else(|| self.branch())
    }

    /// Whether this is a repository of dotfiles that tracks nothing in `dir`, a folder below its top.
    /// Such a one is the home folder, or ignores all that it does not name.
    pub fn is_dotfiles_above(&self, dir: &Path, env: &Env) -> bool {
        let home = env.get("HOME").and_then(|it| fs::canonicalize(it).ok());
        let ignores_all = |path: PathBuf| {
            let rules = file::read_text(&path, limits::SETTINGS_BYTES)
                .ok()
                .flatten();
            rules.is_some_and(|it| it.lines().any(|line| matches!(line.trim(), "*" | "/*")))
        };
        let tracked = || {
            let git = Git::in_project(dir, env).ok()?;
            git.text(&["ls-files"]).ok().filter(|it| !it.is_empty())
        };
        dir != self.root
            && (home.is_some_and(|home| home.starts_with(&self.root))
                || [self.root.join(".gitignore"), self.exclude_file()]
                    .into_iter()
                    .any(ignores_all))
            && tracked().is_none()
    }

    /// The operation that waits for the person's commit, and would take any other for it.
    pub fn under_way(&self, env: &Env) -> Option<&'static str> {
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        // A reftable holds the last two, and only git can read it.
        let in_reftable = |mark: &str| {
            self.folder.join("reftable").exists()
                && mark.ends_with("_HEAD")
                && self.git(env, &["rev-parse", "--verify", mark]).is_some()
        };
        let is_set = |(mark, _): &(&str, _)| self.folder.join(mark).exists() || in_reftable(mark);
        marks.into_iter().find(is_set).map(|(_, what)| what)
    }

    /// `info/exclude`, which all of a repository's worktrees share.
    pub fn exclude_file(&self) -> PathBuf {
        self.common().join("info/exclude")
    }

    /// The git folder that all of its worktrees share.
    pub fn common(&self) -> PathBuf {
        let common = first_line(&self.folder.join("commondir")).unwrap_or_default();
        let folder = self.folder.join(common);
        fs::canonicalize(&folder).unwrap_or(folder)
    }

    /// The top of each of its checkouts, the main one first.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let common = self.common();
        let linked = file::entries(&common.join("worktrees"))
            .filter_map(|folder| Some(folder.join(first_line(&folder.join("gitdir"))?)));
        let dot_gits = [common].into_iter().chain(linked);
        dot_gits
            .filter(|it| it.ends_with(".git") && it.exists())
            .filter_map(|it| fs::canonicalize(it.parent()?).ok())
            .collect()
    }

    fn git(&self, env: &Env, args: &[&str]) -> Option<String> {
        let git = Git::in_project(&self.root, env).ok()?;
        git.with("GIT_DIR", &self.folder).text(args).ok()
    }
}

fn first_line(path: &Path) -> Option<String> {
    let text = file::read_text(path, 8192).ok()??;
    text.lines().next().map(String::from)
}

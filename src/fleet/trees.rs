//! Builds and merges trees in the project's repository, through an index of its own. No branch,
//! file or index of the person's is touched.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::{At, Env, Error, Result};
use crate::project::Git;
use crate::snapshot::{self, Files, name};

pub struct Trees {
    pub git: Git,
    scratch: TempDir,
}

impl Trees {
    pub fn open(root: &Path, env: &Env) -> Result<Self> {
        let scratch = tempfile::tempdir().at("write to", &std::env::temp_dir())?;
        let git = Git::in_project(root, env)?.with("GIT_INDEX_FILE", scratch.path().join("index"));
        Ok(Self { git, scratch })
    }

    /// A path that goes when this does.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// `base` with these paths as they are in the folder `from`.
    pub fn with_paths(&self, base: &str, from: &Path, paths: &[String]) -> Result<String> {
        let git = self.within(from)?;
        git.run(&["read-tree", base])?;
        snapshot::add_to_index(&git, paths)?;
        git.text(&["write-tree"])
    }

    pub fn with_files(&self, base: &str, files: &Files) -> Result<String> {
        let folder = self.folder()?;
        snapshot::write_files(folder.path(), files)?;
        self.with_paths(base, folder.path(), &Vec::from_iter(files.keys().cloned()))
    }

    /// `base` with these files and folders as `other` has them.
    pub fn with_those_of(&self, base: &str, other: &str, paths: &[String]) -> Result<String> {
        let git = self.git.with("GIT_LITERAL_PATHSPECS", "1");
        git.run(&["read-tree", base])?;
        let reset = [
            "reset",
            "-q",
            "--no-refresh",
            other,
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        if !paths.is_empty() {
            git.feed(&reset, &name::list(paths))?;
        }
        git.text(&["write-tree"])
    }

    pub fn changed(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let listing = self
            .git
            .run(&["diff-tree", "-r", "-z", "--name-only", from, to])?;
        Ok(name::split(&listing).collect())
    }

    /// What must be written over a checkout of `from` to make it one of `to`, `.forge/` aside.
    pub fn difference(&self, from: &str, to: &str) -> Result<Files> {
        let mut paths = self.changed(from, to)?;
        paths.retain(|path| !path.starts_with(".forge/"));
        let folder = self.folder()?;
        let git = self.within(folder.path())?;
        git.run(&["read-tree", to])?;
        let kept = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--diff-filter=d",
            from,
            to,
        ];
        git.feed(&["checkout-index", "-z", "--stdin"], &git.run(&kept)?)?;
        snapshot::read_files(folder.path(), paths)
    }

    /// Writes every file of `tree` into an empty folder.
    pub fn check_out(&self, tree: &str, folder: &Path) -> Result<()> {
        let git = self.within(folder)?;
        git.run(&["read-tree", tree])?;
        git.run(&["checkout-index", "--all"]).map(drop)
    }

    /// Gives `ours` the changes from `base` to `theirs`. Returns the tree, and the files in it that
    /// have conflict markers.
    pub fn merge(&self, base: &str, ours: &str, theirs: &str) -> Result<(String, Vec<String>)> {
        let base = self.git.text(&["commit-tree", "-m", "base", base])?;
        let side = |tree: &str| {
            let tree = format!("{tree}^{{tree}}");
            self.git
                .text(&["commit-tree", "-m", "side", "-p", &base, &tree])
        };
        let (ours, theirs) = (side(ours)?, side(theirs)?);
        let args = [
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
        ];
        let output = self
            .git
            .attempt(&[&args[..], &[&ours, &theirs]].concat(), b"")?;
        let mut fields = name::split(&output.stdout);
        match (output.status.code(), fields.next()) {
            (Some(0 | 1), Some(tree)) => Ok((tree, fields.collect())),
            _ => Err(
                Error::failure(format!("git merge-tree: {}", output.words()))
                    .hint("landing needs git 2.38 or later"),
            ),
        }
    }

    fn folder(&self) -> Result<TempDir> {
        tempfile::tempdir_in(self.scratch.path()).at("write to", self.scratch.path())
    }

    /// The same repository, with its filters and line endings, over another folder's files.
    fn within(&self, folder: &Path) -> Result<Git> {
        let repository = self.git.text(&["rev-parse", "--absolute-git-dir"])?;
        let git = Git::in_project(folder, self.git.env())?;
        Ok(git
            .with("GIT_DIR", repository)
            .with("GIT_WORK_TREE", folder)
            .with("GIT_INDEX_FILE", self.scratch("index")))
    }
}

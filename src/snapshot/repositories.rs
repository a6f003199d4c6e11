//! What the project's repository, and each one nested in it, tracks and ignores.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ignores::IgnoreFile;
use super::name;
use super::stamp::Stamp;
use crate::base::{Env, Result};
use crate::project::{Git, Repository};

/// One repository's index.
#[derive(Default)]
pub struct Tracked {
    /// From the project's root. A submodule is listed, with nothing under it.
    pub files: BTreeSet<String>,
    pub checkout: Checkout,
    /// Of the index and of HEAD's log, when they were read.
    stamps: [Option<Stamp>; 2],
}

/// What the person had committed and staged.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    /// HEAD's tree. Empty where it is not known.
    pub head: String,
    /// From the repository's top.
    pub staged: BTreeSet<String>,
}

/// A repository is named by its prefix: empty for the root, else its folder and a slash.
pub struct Repositories {
    root: PathBuf,
    git: Git,
    /// Where git looks for the user's excludes unless it is told otherwise.
    usual_excludes: PathBuf,
    /// Asked once, so a turn cannot name another file.
    excludes: Option<PathBuf>,
    known: HashMap<String, Arc<Tracked>>,
}

impl Repositories {
    pub fn new(root: &Path, git: Git, env: &Env) -> Self {
        let config = (env.text("XDG_CONFIG_HOME").map(PathBuf::from))
            .or_else(|| Some(Path::new(env.text("HOME")?).join(".config")));
        Self {
            root: root.to_owned(),
            git,
            usual_excludes: config.map(|it| it.join("git/ignore")).unwrap_or_default(),
            excludes: None,
            known: HashMap::new(),
        }
    }

    pub fn at(&self, prefix: &str) -> Option<Repository> {
        Repository::at(&self.root.join(name::path(prefix)))
    }

    /// The user's global excludes, then the repository's `info/exclude`.
    pub fn excludes(&mut self, prefix: &str, last: Option<&Arc<IgnoreFile>>) -> Arc<IgnoreFile> {
        let local = self.at(prefix).map(|repository| repository.exclude_file());
        let global = self.excludes.get_or_insert_with(|| {
            match self.git.run(&["config", "--path", "core.excludesFile"]) {
                Ok(path) => self.root.join(OsStr::from_bytes(path.trim_ascii_end())),
                Err(_) => self.usual_excludes.clone(),
            }
        });
        IgnoreFile::read(&[global, &local.unwrap_or_default()], last)
    }

    /// Starts git only if the index or HEAD has changed since the last call.
    pub fn tracked(&mut self, prefix: &str) -> Result<Arc<Tracked>> {
        let repository = self.at(prefix);
        let stamps = ["index", "logs/HEAD"].map(|file| {
            let found = fs::metadata(repository.as_ref()?.folder().join(file)).ok()?;
            Some(Stamp::of(&found))
        });
        let known = self.known.entry(prefix.to_owned()).or_default();
        if known.stamps != stamps {
            let mut tracked = Tracked::default();
            if stamps[0].is_some() {
                let git = self.git.within(&name::path(prefix));
                let files = git.run(&["ls-files", "-z"])?;
                let files = name::split(&files).map(|path| [prefix, &path].concat());
                tracked.files = files.collect();
                tracked.checkout = Checkout::read(&git).unwrap_or_default();
            }
            *known = Arc::new(Tracked { stamps, ..tracked });
        }
        Ok(Arc::clone(known))
    }
}

impl Checkout {
    fn read(git: &Git) -> Result<Self> {
        let empty_tree = || git.text(&["hash-object", "-t", "tree", "--stdin"]);
        let head = git.id("HEAD^{tree}").map_or_else(empty_tree, Ok)?;
        let compare = ["diff-index", "--cached", "--ita-invisible-in-index"];
        let staged = git.run(&[&compare[..], &["--name-only", "-z", &head]].concat())?;
        let staged = name::split(&staged).collect();
        Ok(Self { head, staged })
    }
}

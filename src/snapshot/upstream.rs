//! What the project's own git has to say: which files it tracks, and its ignore files.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::name;
use super::rules::IgnoreFile;
use super::stamp::Stamp;
use crate::base::{Env, Result};
use crate::project::{Git, Repository};

pub struct Upstream {
    git: Git,
    /// Where git looks for the user's excludes unless it is told otherwise.
    usual_excludes: PathBuf,
    /// Asked once, so a turn cannot name another file.
    excludes: Option<PathBuf>,
    tracked: BTreeSet<String>,
    index: Option<Stamp>,
}

impl Upstream {
    pub fn new(git: Git, env: &Env) -> Self {
        let config = (env.text("XDG_CONFIG_HOME").map(PathBuf::from))
            .or_else(|| Some(Path::new(env.text("HOME")?).join(".config")));
        Self {
            git,
            usual_excludes: config.map(|it| it.join("git/ignore")).unwrap_or_default(),
            excludes: None,
            tracked: BTreeSet::new(),
            index: None,
        }
    }

    pub fn excludes(&mut self, root: &Path, last: Option<&Arc<IgnoreFile>>) -> Arc<IgnoreFile> {
        let global = self.excludes.get_or_insert_with(|| {
            match self.git.run(&["config", "--path", "core.excludesFile"]) {
                Ok(path) => root.join(OsStr::from_bytes(path.trim_ascii_end())),
                Err(_) => self.usual_excludes.clone(),
            }
        });
        let local = Repository::at(root).map(|repository| repository.exclude_file());
        IgnoreFile::read(&[global, &local.unwrap_or_default()], last)
    }

    pub fn tracked(&mut self, root: &Path) -> Result<&BTreeSet<String>> {
        let index =
            Repository::at(root).and_then(|it| fs::metadata(it.folder().join("index")).ok());
        let stamp = index.as_ref().map(Stamp::of);
        if stamp != self.index {
            self.tracked = match stamp {
                None => BTreeSet::new(),
                // A submodule is listed too, but with nothing under it.
                Some(_) => name::split(&self.git.run(&["ls-files", "-z"])?).collect(),
            };
            self.index = stamp;
        }
        Ok(&self.tracked)
    }
}

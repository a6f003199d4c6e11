//! The lasting index, with a copy in memory that spares git when nothing has changed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::scan::Listing;
use super::stamp::{self, Stamp};
use super::{Tree, name};
use crate::base::{At, Result};
use crate::project::Git;

pub struct Index {
    git: Git,
    file: PathBuf,
    /// The file as this process left it. Another may have written it since.
    stamp: Option<Stamp>,
    tree: Option<Tree>,
    files: Listing,
    /// Digests of the files that were too new to go by their stamps, as a turn's last often are.
    recent: HashMap<String, u64>,
}

impl Index {
    pub fn new(git: &Git, dir: &Path) -> Self {
        let file = dir.join("index");
        Self {
            git: git.with("GIT_INDEX_FILE", &file),
            file,
            stamp: None,
            tree: None,
            files: Listing::new(),
            recent: HashMap::new(),
        }
    }

    pub fn copy_to(&self, dir: &Path) -> Result<Self> {
        let other = Self::new(&self.git, dir);
        copy(&self.file, &other.file).map(|()| other)
    }

    /// The files of the last snapshot. The caller holds the store's lock.
    pub fn load(&mut self) -> Result<&Listing> {
        // With the store's lock held, a lock of git's own was left by a crash.
        let _ = fs::remove_file(self.file.with_extension("lock"));
        let stamp = self.stamp_now();
        if stamp != self.stamp {
            let names = self.git.run(&["ls-files", "-z"])?;
            self.files = name::split(&names).map(|name| (name, None)).collect();
            self.files.sort_by(|a, b| a.0.cmp(&b.0));
            self.recent.clear();
            (self.stamp, self.tree) = (stamp, None);
        }
        Ok(&self.files)
    }

    /// Makes the index hold these files as they are now, and no others.
    pub fn update(&mut self, root: &Path, files: Listing) -> Result<Tree> {
        let recent = std::mem::take(&mut self.recent);
        let (mut gone, mut fresh) = (Vec::new(), Vec::new());
        let mut last = self.files.iter().peekable();
        for (path, stamp) in &files {
            while let Some((before, _)) = last.next_if(|(before, _)| before < path) {
                gone.push(before);
            }
            let known = last.next_if(|(before, _)| before == path);
            if stamp.is_some() && known.is_some_and(|(_, before)| before == stamp) {
                continue;
            }
            let before = recent.get(path).copied();
            let digest = (stamp.is_none() || before.is_some())
                .then(|| stamp::digest(&root.join(name::path(path))))
                .flatten();
            if digest.is_none() || digest != before {
                fresh.push(path);
            }
            if let (None, Some(digest)) = (stamp, digest) {
                self.recent.insert(path.clone(), digest);
            }
        }
        gone.extend(last.map(|(before, _)| before));

        if !gone.is_empty() {
            let remove = ["update-index", "--force-remove", "-z", "--stdin"];
            self.git.feed(&remove, &name::list(gone))?;
            self.tree = None;
        }
        if !fresh.is_empty() {
            add(&self.git, fresh)?;
            self.tree = None;
        }
        let tree = match self.tree.take() {
            Some(tree) => tree,
            None => self.git.text(&["write-tree"])?,
        };
        (self.files, self.stamp) = (files, self.stamp_now());
        Ok(self.tree.insert(tree).clone())
    }

    /// Starts afresh. An index holds nothing that the files cannot give again.
    pub fn discard(&mut self) {
        let _ = fs::remove_file(&self.file);
        (self.stamp, self.tree) = (None, None);
        self.files.clear();
        self.recent.clear();
    }

    fn stamp_now(&self) -> Option<Stamp> {
        fs::metadata(&self.file).ok().as_ref().map(Stamp::of)
    }
}

/// Gives an index these paths as the files are now, and takes out those that are gone.
pub fn add<S: AsRef<str>>(git: &Git, paths: impl IntoIterator<Item = S>) -> Result<()> {
    let args = "update-index --add --remove --replace -z --stdin".split(' ');
    git.feed(&Vec::from_iter(args), &name::list(paths))
        .map(drop)
}

/// Copies an index with its time, by which git knows which entries it may trust unread.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let Ok(original) = fs::metadata(from) else {
        return Ok(());
    };
    fs::copy(from, to)
        .and_then(|_| File::open(to)?.set_modified(original.modified()?))
        .at("write", to)
}

//! How the files now differ from a snapshot. The result is kept with their stamps, so asking again
//! costs one walk of the project and starts no git.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::ignores::Ignores;
use super::stamp::Stamp;
use super::{Change, FORGE, Store, name, paths};
use crate::base::{Result, file};

#[derive(Default, Serialize, Deserialize)]
struct Cached {
    /// Of the tree that was asked about, and of every file's name and stamp.
    key: Option<u64>,
    /// Files that are in view only because git tracks them.
    tracked: BTreeSet<String>,
    changes: Vec<Change>,
}

impl Store {
    pub fn changes_since(&mut self, tree: &str) -> Result<Vec<Change>> {
        let (rules, path) = (self.rules(tree)?, self.dir.join("changes-since-1"));
        let last: Cached = file::read_json(&path).unwrap_or_default();
        let key = self.key(tree, &rules, &last.tracked);
        if key.is_some() && key == last.key {
            return Ok(last.changes);
        }
        let now = self.snapshot_for_reading(Some(tree))?;
        let root = &self.project.root;
        let is_passed_over = |it: &String| rules.ignores(it, false) || paths::is_in_cache(root, it);
        let tracked = self
            .versions(&now)?
            .into_keys()
            .filter(is_passed_over)
            .collect();
        let result = Cached {
            key,
            tracked,
            changes: self.changes(tree, &now)?,
        };
        // Without it, the next call only takes longer.
        let _ = file::write_json(&path, &result);
        Ok(result.changes)
    }

    /// `None` while a file is too new for its stamp to be trusted.
    fn key(&self, tree: &str, rules: &Ignores, tracked: &BTreeSet<String>) -> Option<u64> {
        let (root, now) = (&self.project.root, SystemTime::now());
        let is_in_view = |entry: &DirEntry| {
            let path = name::under(root, entry.path());
            let is_aside = entry.file_name() == ".git" || path == FORGE;
            !(is_aside
                || paths::is_cache(root, &path)
                || rules.names(&path, entry.file_type().is_dir()))
        };
        let walk = WalkDir::new(root)
            .min_depth(1)
            .into_iter()
            .filter_entry(is_in_view);
        let files = walk.flatten().filter(|entry| !entry.file_type().is_dir());
        let tracked = tracked.iter().map(|path| root.join(name::path(path)));
        let mut hasher = DefaultHasher::new();
        tree.hash(&mut hasher);
        for place in files.map(DirEntry::into_path).chain(tracked) {
            if let Ok(file) = fs::symlink_metadata(&place) {
                (place, Stamp::settled(&file, now)?).hash(&mut hasher);
            }
        }
        Some(hasher.finish())
    }
}

//! What a snapshot did not look at. It is kept with the tree, so that the next snapshot looks at
//! all that this one would have, whatever a turn does to the ignore files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use super::modes::Modes;
use super::repositories::Checkout;
use super::{name, paths};
use crate::base::text;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ignores {
    /// The user's global excludes, then the repository's `info/exclude`.
    pub outer: Arc<IgnoreFile>,
    /// Each `.gitignore`, by its folder: empty for the root, else with a final slash.
    pub inner: BTreeMap<String, Arc<IgnoreFile>>,
    /// Files that a rule ignores, but the project's repository tracks.
    pub forced: BTreeSet<String>,
    /// What is oversized or unreadable, or an empty submodule. A folder ends in a slash.
    pub skipped: BTreeSet<String>,
    /// Release 1 kept none.
    pub modes: Option<Modes>,
    /// Of each repository, by its folder.
    #[serde(default)]
    pub checkouts: BTreeMap<String, Checkout>,
    /// What takes the place of `outer` in each nested repository, by its folder.
    #[serde(default)]
    pub nested: BTreeMap<String, Arc<IgnoreFile>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct IgnoreFile {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Gitignore>,
}

impl PartialEq for IgnoreFile {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl IgnoreFile {
    /// Joins the files, and reuses `last` if it reads the same. Like git, it passes over a file
    /// that it cannot read.
    pub fn read(files: &[&Path], last: Option<&Arc<Self>>) -> Arc<Self> {
        let mut text = String::new();
        for file in files.iter().filter(|file| file.is_file()) {
            let bytes = fs::read(file).unwrap_or_default();
            text.push_str(text::without_bom(&String::from_utf8_lossy(&bytes)));
            text.push('\n');
        }
        match last {
            Some(last) if last.text == text => Arc::clone(last),
            _ => Arc::new(Self {
                text,
                compiled: OnceLock::new(),
            }),
        }
    }

    /// Whether the file ignores this path, if it speaks of it at all.
    fn verdict(&self, path: &str, is_folder: bool) -> Option<bool> {
        let compiled = self.compiled.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(".");
            for line in self.text.lines() {
                // Git has no `{a,b}`, and passes over a pattern that it cannot read.
                let line = line.replace(r"\{", "{").replace(r"\}", "}");
                let _ = builder.add_line(None, &line.replace('{', r"\{").replace('}', r"\}"));
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        });
        let found = compiled.matched(path, is_folder);
        (!found.is_none()).then(|| found.is_ignore())
    }
}

impl Ignores {
    /// Whether a rule names this very path; the folders above it are the caller's concern.
    pub fn names(&self, path: &str, is_folder: bool) -> bool {
        let depths = path.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
        for (folder, rest) in depths.map(|depth| path.split_at(depth)) {
            let verdict = |file: Option<&Arc<IgnoreFile>>| file?.verdict(rest, is_folder);
            let top = (self.nested.get(folder)).or(folder.is_empty().then_some(&self.outer));
            match verdict(self.inner.get(folder)).or_else(|| verdict(top)) {
                // The rules of one repository do not reach into another.
                None if top.is_none() => {}
                verdict => return verdict == Some(true),
            }
        }
        false
    }

    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        name::folders(path).any(|folder| self.names(folder, true)) || self.names(path, is_folder)
    }

    pub fn skips(&self, path: &str) -> bool {
        self.skipped.contains(path)
            || name::folders(path).any(|folder| self.skipped.contains(&path[..=folder.len()]))
    }

    /// Whether a file at this path could have been there unseen.
    pub fn hides(&self, root: &Path, path: &str) -> bool {
        paths::is_in_cache(root, path) || self.excludes(path)
    }

    /// Whether the path was skipped, or ignored and not tracked.
    pub fn excludes(&self, path: &str) -> bool {
        self.skips(path) || (!self.forced.contains(path) && self.ignores(path, false))
    }
}

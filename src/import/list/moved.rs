//! Finds a list that a turn has moved, such as into a folder of finished plans.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::{file, limits};
use crate::contract::Terms;
use crate::project::Project;

const NOT_SEARCHED: [&str; 5] = [".git", ".forge", ".venv", "node_modules", "target"];

/// The list as it was before a turn or a run of the checks.
pub struct ListBefore {
    path: PathBuf,
    text: String,
    /// In seconds, as a file's times are.
    read_at: i64,
}

impl ListBefore {
    pub fn read(project: &Project, name: &str) -> Option<Self> {
        let path = project.root.join(name);
        Some(Self {
            text: file::read_text(&path, limits::LIST_BYTES).ok()??,
            // A file system's clock may lag a little.
            read_at: jiff::Timestamp::now().as_second() - 1,
            path,
        })
    }

    /// If the list is gone and much the same text has turned up elsewhere, its path from the root.
    /// The audit is taken along.
    pub fn follow(&self, project: &Project) -> Option<String> {
        if self.path.exists() || project.has_left_its_branch() {
            return None;
        }
        let is_searched = |entry: &DirEntry| {
            entry.depth() == 0 || !NOT_SEARCHED.iter().any(|it| entry.file_name() == *it)
        };
        let walk = WalkDir::new(&project.root).sort_by_file_name().into_iter();
        let files = walk
            .filter_entry(is_searched)
            .flatten()
            .filter(|it| it.file_type().is_file());
        let found = files
            .map(DirEntry::into_path)
            .find(|path| self.is_at(path))?;
        let [old, new] = [&self.path, &found].map(|list| list.with_file_name(Terms::AUDIT_FILE));
        if !new.exists() && project.writable(&old).is_ok() {
            // There is none before the first task is sealed.
            let _ = fs::rename(old, new);
        }
        Some(found.strip_prefix(&project.root).ok()?.to_str()?.to_owned())
    }

    fn is_at(&self, path: &Path) -> bool {
        // Moving a folder leaves the times of its files as they were.
        let mut touched = path.ancestors().take(2).flat_map(fs::metadata);
        if path.extension() != self.path.extension()
            || !touched.any(|it| it.ctime() >= self.read_at)
        {
            return false;
        }
        let text = file::read_text(path, limits::LIST_BYTES)
            .ok()
            .flatten()
            .unwrap_or_default();
        let (old, new) = (lines(&self.text), lines(&text));
        4 * old.intersection(&new).count() >= 3 * old.len().max(1) && new.len() <= 2 * old.len() + 5
    }
}

/// Its lines, whether they are ticked or not.
fn lines(text: &str) -> HashSet<String> {
    let filled = text.lines().map(str::trim).filter(|line| !line.is_empty());
    filled
        .map(|line| line.replace("[x]", "[ ]").replace("[X]", "[ ]"))
        .collect()
}

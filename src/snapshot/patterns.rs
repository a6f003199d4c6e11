//! Finds the files that `protect:` patterns match, ignored or not, walking only where they can.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::Path;

use walkdir::WalkDir;

use super::manifest::Key;
use super::restore::obstacle;
use super::{FORGE, name, paths};
use crate::base::{Globs, file, limits};

/// A warning for each `protect:` or `paths:` pattern that matches nothing, as a typing slip does.
pub fn unmatched(root: &Path, protect: &[String], paths: &[String]) -> Vec<String> {
    let matches = |pattern: &str| {
        let key = Key::parse(pattern);
        let files = [pattern, pattern.split('#').next().unwrap_or(pattern)].map(String::from);
        let has_key = |(path, _): (String, Metadata)| {
            let text =
                || file::read_text(&root.join(name::path(&path)), limits::LIST_BYTES).ok()?;
            let lacks = |key: &Key| text().is_some_and(|it| matches!(key.read(&it), Ok(None)));
            !key.as_ref().is_some_and(lacks)
        };
        Patterns::new(&files)
            .find(root, &BTreeSet::new())
            .any(has_key)
    };
    // `**/conftest.py` is there to keep such a file from being made.
    let forbids = |it: &str| it.starts_with("**/") && paths::is_runner_setting(it);
    let protect = protect
        .iter()
        .filter(|it| !forbids(it))
        .map(|it| ("protect", it));
    let all = protect.chain(paths.iter().map(|it| ("paths", it)));
    all.filter(|(_, pattern)| !matches(pattern))
        .map(|(key, pattern)| format!("`{key}: {pattern}` matches nothing yet"))
        .collect()
}

/// Patterns, and how deep they reach under each of the folders where they start.
pub struct Patterns {
    globs: Globs,
    reach: BTreeMap<String, usize>,
}

impl Patterns {
    pub fn new(patterns: &[String]) -> Self {
        let mut reach = BTreeMap::new();
        for pattern in patterns {
            let parts = pattern.split('/').filter(|part| !matches!(*part, "" | "."));
            let parts: Vec<_> = parts.collect();
            let is_literal = |part: &&&str| !part.contains(['*', '?', '[', '{']);
            let fixed = parts.iter().take_while(is_literal).count();
            let depth = match pattern.contains("**") || pattern.contains('{') {
                true => usize::MAX,
                false => parts.len() - fixed,
            };
            if !parts.contains(&"..") {
                let deepest = reach.entry(parts[..fixed].join("/")).or_default();
                *deepest = depth.max(*deepest);
            }
        }
        Self {
            globs: Globs::new(patterns),
            reach,
        }
    }

    pub fn find(
        &self,
        root: &Path,
        tracked: &BTreeSet<String>,
    ) -> impl Iterator<Item = (String, Metadata)> {
        let starts = self.reach.iter();
        starts.flat_map(|(start, &depth)| self.walk(root, tracked, start, depth))
    }

    fn walk(
        &self,
        root: &Path,
        tracked: &BTreeSet<String>,
        start: &str,
        depth: usize,
    ) -> impl Iterator<Item = (String, Metadata)> {
        // The depth of the tool's cache that the walk is in.
        let mut cache = None;
        let worth_a_look = move |entry: &walkdir::DirEntry| {
            if entry.depth() == 0 {
                return true;
            }
            let path = name::under(root, entry.path());
            let is_aside = path == FORGE || entry.file_name() == ".git";
            let in_reach = entry.depth() < depth || self.globs.matches(&path);
            cache = (cache.filter(|&depth| depth < entry.depth()))
                .or_else(|| paths::is_cache(root, &path).then_some(entry.depth()));
            in_reach && !is_aside && (cache.is_none() || paths::is_tracked_work(tracked, &path))
        };
        // Links are not followed: one that stands for the pattern's folder is itself protected.
        let start = obstacle(root, start).unwrap_or(start);
        let walk = WalkDir::new(root.join(name::path(start))).follow_root_links(false);
        let entries = walk.into_iter().filter_entry(worth_a_look).flatten();
        entries
            .filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink())
            .filter_map(move |entry| {
                let path = name::under(root, entry.path());
                let stands_in = entry.depth() == 0 && entry.file_type().is_symlink();
                let wanted = stands_in || self.globs.matches(&path);
                Some((path, wanted.then(|| entry.metadata().ok())??))
            })
    }
}

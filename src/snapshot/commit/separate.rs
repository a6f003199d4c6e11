//! Tells a task's changes to a file from the person's uncommitted ones.
//!
//! What changed during the task's turns, or since the last of them, is the task's. It is applied to
//! HEAD's version of the file, as a cherry-pick would be.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use super::plan::Entries;
use super::{Target, TaskWork};
use crate::base::{Result, file};
use crate::project::Git;
use crate::snapshot::compare::{Versions, files};
use crate::snapshot::{LIST_IGNORED, Store, Version, name, paths};

/// `None` where there is no such file.
type Side = Option<Version>;

/// A path's version in the commit, and in the person's index after it.
pub struct Parts {
    pub commit: Side,
    pub index: Side,
}

/// The task's paths around one of its turns.
struct Span {
    before: Versions,
    after: Versions,
    /// As HEAD had them before the turn.
    committed: Versions,
    staged: HashSet<String>,
}

pub struct Separator<'a> {
    store: &'a Store,
    root: &'a Path,
    prefix: &'a str,
    git: &'a Git,
    scratch: &'a Path,
    work: &'a TaskWork,
    head: &'a Versions,
    working: &'a Entries,
    /// Empty if a snapshot is lost.
    spans: Vec<Span>,
    began: SystemTime,
    /// The ids of the contents that the project had when the task began.
    seen: HashSet<String>,
    /// The ids of HEAD's contents.
    committed: HashSet<&'a str>,
    removes_committed: bool,
    /// See [`Separator::ignored`].
    ignored: OnceCell<HashMap<u64, Vec<PathBuf>>>,
}

impl<'a> Separator<'a> {
    pub fn new(
        store: &'a Store,
        target: &'a Target,
        scratch: &'a Path,
        head: &'a Versions,
        working: &'a Entries,
    ) -> Result<Self> {
        let work = &target.work;
        let mut separator = Self {
            store,
            root: &target.root,
            prefix: &target.prefix,
            git: &target.git,
            scratch,
            work,
            head,
            working,
            spans: Vec::new(),
            began: SystemTime::UNIX_EPOCH,
            seen: HashSet::new(),
            committed: head.values().map(|it| it.id.as_str()).collect(),
            removes_committed: working
                .iter()
                .any(|(path, now)| now.is_none() && head.contains_key(path)),
            ignored: OnceCell::new(),
        };
        if let Some((first, _)) = work.spans.first()
            && store.has_all(&work.spans)
        {
            separator.began = store.taken_at(first)?;
            separator.seen = store
                .versions(first)?
                .into_values()
                .map(|it| it.id)
                .collect();
            let spans = work.spans.iter().map(|(from, to)| separator.span(from, to));
            separator.spans = spans.collect::<Result<_>>()?;
        }
        Ok(separator)
    }

    fn span(&self, before: &str, after: &str) -> Result<Span> {
        let of_task = |files: &Versions, prefix: &str| -> Versions {
            let found = |path: &String| {
                let version = files.get(&format!("{prefix}{path}"))?;
                Some((path.clone(), version.clone()))
            };
            self.work.paths.iter().filter_map(found).collect()
        };
        let rules = self.store.rules(before)?;
        let then = rules
            .checkouts
            .get(self.prefix)
            .cloned()
            .unwrap_or_default();
        let committed = files(self.git, &then.head);
        Ok(Span {
            before: of_task(&self.store.versions(before)?, self.prefix),
            after: of_task(&self.store.versions(after)?, self.prefix),
            committed: of_task(committed.as_ref().unwrap_or(self.head), ""),
            staged: then.staged.into_iter().collect(),
        })
    }

    /// `None` if the work cannot be told apart. `staged` is what the person's index has now.
    pub fn separate(&self, path: &str, staged: &Side) -> Result<Option<Parts>> {
        let (head, now) = (
            self.head.get(path).cloned(),
            self.working.get(path).cloned().flatten(),
        );
        // The first run of the checks may have made a lock file, which is nobody's own work.
        let is_new_lock = head.is_none() && paths::is_lock_file(path);
        if self.work.whole.contains(path) || !self.work.paths.contains(path) || is_new_lock {
            return Ok(Some(Parts {
                commit: now.clone(),
                index: now,
            }));
        }
        // Each stretch of turns in which nobody else changed the file, with its version at the end.
        let mut stretches: Vec<(&Span, Option<&Version>)> = Vec::new();
        for span in &self.spans {
            match stretches.last_mut() {
                Some((_, end)) if *end == span.before.get(path) => *end = span.after.get(path),
                _ => stretches.push((span, span.after.get(path))),
            }
        }
        let commit = match now == head {
            true => Some(head.clone()),
            false => self.replay(path, &stretches, &head, &now)?,
        };
        let Some(commit) = commit else {
            return Ok(None);
        };
        let index = match stretches.iter().any(|(span, _)| span.staged.contains(path)) {
            true if *staged == now => Some(now),
            true => self.merge(&head, staged, &commit)?,
            false => Some(commit.clone()),
        };
        Ok(index.map(|index| Parts { commit, index }))
    }

    fn replay(
        &self,
        path: &str,
        stretches: &[(&Span, Option<&Version>)],
        head: &Side,
        now: &Side,
    ) -> Result<Option<Side>> {
        let Some(((last, _), earlier)) = stretches.split_last() else {
            return Ok(None);
        };
        if let (None, Some(now)) = (head, now)
            && self.was_the_persons(path, now)
        {
            return Ok(None);
        }
        let start = self.as_committed(path, last.before.get(path))?;
        // HEAD may have moved since, if the agent committed a part of its work.
        if start.is_none() || start.as_ref() == last.committed.get(path) {
            return Ok(Some(now.clone()));
        }
        let mut result = head.clone();
        for (span, end) in earlier {
            let from = self.as_committed(path, span.before.get(path))?;
            match self.merge(&from, &result, &self.as_committed(path, *end)?)? {
                Some(merged) => result = merged,
                None => return Ok(None),
            }
        }
        self.merge(&start, &result, now)
    }

    /// A snapshot's version as the repository would store it, after its filters and line endings.
    fn as_committed(&self, path: &str, raw: Option<&Version>) -> Result<Side> {
        let Some(raw) = raw.filter(|it| self.head.get(path).is_none_or(|head| head.id != it.id))
        else {
            return Ok(raw.cloned());
        };
        let filters = match raw.is_link() {
            true => "--no-filters".into(),
            false => name::path(&format!("--path={path}")),
        };
        let bytes = self.store.git.run(&["cat-file", "blob", &raw.id])?;
        Ok(Some(Version {
            mode: raw.mode.clone(),
            id: self.store_blob(&bytes, &filters)?,
        }))
    }

    fn store_blob(&self, bytes: &[u8], filters: &Path) -> Result<String> {
        let args = ["hash-object", "-w", "--stdin"].map(Path::new);
        let args = [&args[..], &[filters]].concat();
        Ok(name::encode(self.git.feed(&args, bytes)?.trim_ascii_end()))
    }

    /// `onto`, with the change from `from` to `to`. `None` at a conflict.
    fn merge(&self, from: &Side, onto: &Side, to: &Side) -> Result<Option<Side>> {
        if let Some(side) = only_change(from, onto, to) {
            return Ok(Some(side.clone()));
        }
        let (Some(from), Some(onto), Some(to)) = (from, onto, to) else {
            return Ok(None);
        };
        let mode = only_change(&from.mode, &onto.mode, &to.mode)
            .unwrap_or(&to.mode)
            .clone();
        if let Some(id) = only_change(&from.id, &onto.id, &to.id).cloned() {
            return Ok(Some(Some(Version { mode, id })));
        }
        let mut args = ["merge-file", "--stdout"].map(PathBuf::from).to_vec();
        for side in [onto, from, to] {
            let copy = self.scratch.join(&side.id);
            file::write(&copy, self.git.run(&["cat-file", "blob", &side.id])?)?;
            args.push(copy);
        }
        match self.git.run(&args) {
            Ok(merged) if [from, onto, to].iter().all(|it| !it.is_link()) => {
                let id = self.store_blob(&merged, Path::new("--no-filters"))?;
                Ok(Some(Some(Version { mode, id })))
            }
            _ => Ok(None),
        }
    }

    /// Whether a file that is new to git is an uncommitted or ignored one, moved or copied.
    fn was_the_persons(&self, path: &str, now: &Version) -> bool {
        let place = self.root.join(name::path(path));
        let found = fs::symlink_metadata(&place).ok();
        let Some(found) = found.filter(|it| it.is_file() && it.len() > 0) else {
            return false;
        };
        if self.committed.contains(now.id.as_str()) {
            return false;
        }
        let is_older =
            (found.created().or_else(|_| found.modified())).is_ok_and(|born| born < self.began);
        // A committed file that was moved and then edited is older than the task too.
        let is_moved = self.is_untouched(&found) || (is_older && !self.removes_committed);
        let is_copy = |other: &PathBuf| {
            fs::read(other).is_ok_and(|it| fs::read(&place).is_ok_and(|own| own == it))
        };
        (is_older && is_moved)
            || self.seen.contains(&now.id)
            || self
                .ignored()
                .get(&found.len())
                .is_some_and(|same_size| same_size.iter().any(is_copy))
    }

    fn is_untouched(&self, file: &Metadata) -> bool {
        file.modified().is_ok_and(|written| written < self.began)
    }

    /// By size, the ignored files from before the task, but for caches and build output.
    fn ignored(&self) -> &HashMap<u64, Vec<PathBuf>> {
        self.ignored.get_or_init(|| {
            let root = self.root;
            let is_own = |entry: &DirEntry| {
                let path = name::under(root, entry.path());
                !paths::is_cache(root, &path) && !paths::is_output(&path)
            };
            let mut by_size = HashMap::<_, Vec<_>>::new();
            for top in name::split(&self.git.run(&LIST_IGNORED).unwrap_or_default()) {
                let walk = WalkDir::new(root.join(name::path(top.trim_end_matches('/'))));
                for entry in walk
                    .follow_root_links(false)
                    .into_iter()
                    .filter_entry(is_own)
                    .flatten()
                {
                    if let Ok(found) = entry.metadata()
                        && found.is_file()
                        && self.is_untouched(&found)
                    {
                        by_size
                            .entry(found.len())
                            .or_default()
                            .push(entry.into_path());
                    }
                }
            }
            by_size
        })
    }
}

/// The result of a merge in which at most one side has changed.
fn only_change<'a, T: PartialEq>(from: &T, onto: &'a T, to: &'a T) -> Option<&'a T> {
    if from == onto || onto == to {
        Some(to)
    } else {
        (from == to).then_some(onto)
    }
}

//! How two snapshots differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::ignores::Ignores;
use super::{Change, ChangeKind, Store, name};
use crate::base::{Error, Result, Secrets};
use crate::project::Git;

/// Past this many paths a command line may not hold them.
const PATHS_A_CALL: usize = 500;

/// A file's mode and content, as git names them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub(super) mode: String,
    pub(super) id: String,
}

pub type Versions = BTreeMap<String, Version>;

/// A change with both its sides. A side is `None` where the snapshot lacks the file.
#[derive(Clone, Debug)]
pub struct Delta {
    pub change: Change,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl Store {
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let deltas = self.deltas(from, to)?.into_iter();
        Ok(deltas.map(|delta| delta.change).collect())
    }

    pub fn deltas(&self, from: &str, to: &str) -> Result<Vec<Delta>> {
        self.compare((from, &*self.rules(from)?), (to, &*self.rules(to)?))
    }

    /// Leaves out the files that only came into view, or went out of it.
    pub(super) fn compare(
        &self,
        from: (&str, &Ignores),
        to: (&str, &Ignores),
    ) -> Result<Vec<Delta>> {
        if from.0 == to.0 {
            return Ok(Vec::new());
        }
        let root = &self.project.root;
        let exists = |path: &str| fs::symlink_metadata(root.join(name::path(path))).is_ok();
        let raw = self.git.run(&["diff-tree", "-r", "-z", from.0, to.0])?;
        let mut fields = name::split(&raw);
        let mut deltas = Vec::new();
        while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
            let header: Vec<_> = header.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, _] = header[..] else {
                return Err(Error::failure(format!("git diff-tree printed {header:?}")));
            };
            let (old, new) = (Version::of(old_mode, old_id), Version::of(new_mode, new_id));
            let kind = match (&old, &new) {
                _ if from.1.excludes(&path) => continue,
                (None, _) if from.1.hides(root, &path) => continue,
                (None, _) => ChangeKind::Added,
                (_, None) if to.1.skips(&path) => ChangeKind::Modified,
                (_, None) if to.1.hides(root, &path) && exists(&path) => continue,
                (_, None) => ChangeKind::Removed,
                _ => ChangeKind::Modified,
            };
            let change = Change { path, kind };
            deltas.push(Delta { change, old, new });
        }
        Ok(deltas)
    }

    /// Every file of a snapshot.
    pub fn versions(&self, tree: &str) -> Result<Versions> {
        files(&self.git, tree)
    }

    /// These changes as a unified diff, exact if it is `to_apply`, else without secrets.
    pub fn patch(
        &self,
        from: &str,
        to: &str,
        changes: &[Change],
        to_apply: bool,
    ) -> Result<Vec<u8>> {
        if to_apply {
            return self.diff(&["-M", "--binary"], from, to, changes);
        }
        let patch = self.diff(&["-M", "-p"], from, to, changes)?;
        Ok(Secrets::of(self.git.env()).mask_bytes(&patch).into_owned())
    }

    /// These changes as a unified diff for each path.
    pub fn patches(
        &self,
        from: &str,
        to: &str,
        changes: &[Change],
    ) -> Result<BTreeMap<String, String>> {
        // A header quotes an odd name, so the names come from a listing in the same order.
        let names = self.diff(&["--name-only", "-z"], from, to, changes)?;
        let whole = self.diff(&["-p"], from, to, changes)?;
        let whole = Secrets::of(self.git.env()).mask_bytes(&whole);
        let mut patches: Vec<String> = Vec::new();
        for line in String::from_utf8_lossy(&whole).split_inclusive('\n') {
            match patches.last_mut() {
                // A file that became a link has its header twice.
                Some(last) if !line.starts_with("diff --git ") || last.starts_with(line) => {
                    last.push_str(line)
                }
                _ => patches.push(line.to_owned()),
            }
        }
        Ok(name::split(&names).zip(patches).collect())
    }

    /// The lines that these changes add and remove, by path. A binary file has no lines.
    pub fn lines(
        &self,
        from: &str,
        to: &str,
        changes: &[Change],
    ) -> Result<BTreeMap<String, (usize, usize)>> {
        let counts = |line: String| {
            let (added, rest) = line.split_once('\t')?;
            let (removed, path) = rest.split_once('\t')?;
            Some((
                path.to_owned(),
                (added.parse().ok()?, removed.parse().ok()?),
            ))
        };
        let listing = self.diff(&["--numstat", "-z"], from, to, changes)?;
        Ok(name::split(&listing).filter_map(counts).collect())
    }

    fn diff(&self, form: &[&str], from: &str, to: &str, changes: &[Change]) -> Result<Vec<u8>> {
        let run = |pathspecs: Vec<String>| {
            let args = [&["diff-tree", "-r"], form, &[from, to, "--"]].concat();
            let args = (args.into_iter().map(PathBuf::from))
                .chain(pathspecs.iter().map(|it| name::path(it)));
            (self.git.with("GIT_LITERAL_PATHSPECS", "0")).run(&Vec::from_iter(args))
        };
        // Git tries each pathspec on each file, so of many changes it is quicker to name the others.
        if changes.len() > PATHS_A_CALL {
            let wanted: BTreeSet<_> = changes.iter().map(|change| &change.path).collect();
            let all = self
                .git
                .run(&["diff-tree", "-r", "-z", "--name-only", from, to])?;
            let others = name::split(&all).filter(|path| !wanted.contains(path));
            let others = Vec::from_iter(others.map(|path| format!(":(exclude,literal){path}")));
            if others.len() <= PATHS_A_CALL
                && let Ok(output) = run(others)
            {
                return Ok(output);
            }
        }
        let mut output = Vec::new();
        for changes in changes.chunks(PATHS_A_CALL) {
            output.extend(run(changes
                .iter()
                .map(|it| format!(":(literal){}", it.path))
                .collect())?);
        }
        Ok(output)
    }
}

pub(super) fn files(git: &Git, tree: &str) -> Result<Versions> {
    let version = |line: String| {
        let (header, path) = line.split_once('\t')?;
        let mut fields = header.split(' ');
        Some((
            path.to_owned(),
            Version::of(fields.next()?, fields.nth(1)?)?,
        ))
    };
    let listing = git.run(&["ls-tree", "-r", "-z", tree])?;
    Ok(name::split(&listing).filter_map(version).collect())
}

impl Version {
    pub(super) fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub(super) fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    pub(super) fn of(mode: &str, id: &str) -> Option<Self> {
        (mode != "000000").then(|| Self {
            mode: mode.to_owned(),
            id: id.to_owned(),
        })
    }
}

impl Delta {
    /// If the file is now a symbolic link: its path, and where it leads.
    pub(super) fn link(&self, root: &Path) -> Option<(String, String)> {
        self.new.as_ref().filter(|new| new.is_link())?;
        let link = root.join(name::path(&self.change.path));
        let written = link.parent()?.join(fs::read_link(&link).ok()?);
        let target = fs::canonicalize(&written).unwrap_or_else(|_| name::without_dots(&written));
        let target = target.strip_prefix(root).unwrap_or(&target);
        Some((self.change.path.clone(), name::of(target)))
    }
}

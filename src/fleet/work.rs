//! A loop's work as two git trees: what it began from, and what it has made of that.

use std::collections::BTreeSet;

use super::list::{self, Loop};
use super::trees::Trees;
use crate::archive;
use crate::base::{Env, Error, Result, text};
use crate::contract::Terms;
use crate::project::Project;
use crate::report::History;
use crate::snapshot::{Files, name};
use crate::worktree::start::{self, Uncommitted};

/// How far back a version of a file is looked for, to tell that it is no longer uncommitted.
const COMMITS_SEARCHED: &str = "--max-count=500";

pub struct Work {
    /// With the person's uncommitted work that the loop began from.
    pub before: String,
    pub after: String,
    /// Every file in the loop's folder, the person's too.
    pub present: String,
    /// The paths of that uncommitted work.
    pub persons: Vec<String>,
    /// What has changed, and cannot be landed.
    pub unfit: Vec<String>,
    /// Nothing is in the folder but this work and what it began from.
    pub is_whole: bool,
}

impl Work {
    /// `tip`: the commit that it is to land on.
    pub fn of(project: &Project, trees: &Trees, tip: &str, env: &Env) -> Result<Self> {
        let root = &project.root;
        let found = Loop::read(project.clone(), env);
        let base = trees.git.text(&["merge-base", "HEAD", tip]).map_err(|_| {
            Error::usage("the loop and this branch have no commit in common")
                .hint("switch to the branch that it began from")
        })?;
        let Uncommitted { files, mut unfit } = Uncommitted::read(root, env)?;
        let series = found.as_ref().map_or(Vec::new(), |it| series(it, env));
        let own = own_files(&series, trees, tip)?;
        let tree_with = |paths: &[String]| {
            trees.with_those_of(&trees.with_paths("HEAD", root, paths)?, &base, &own)
        };
        let present = tree_with(&files)?;
        let noted = project.worktree_name().map(|_| start::read(root));
        let (after, start, is_whole) = match noted.transpose()?.flatten() {
            Some(start) => {
                let changed = match found.as_ref().filter(|_| !unfit.is_empty()) {
                    Some(it) => History::open(project, env, &it.status)?.paths()?,
                    None => BTreeSet::new(),
                };
                // What it began with is the person's, unless the loop has worked in there.
                unfit.retain(|path| !start.contains_key(path) || name::any_under(&changed, path));
                (present.clone(), start, true)
            }
            None => {
                let mut start = originals(&series, env)?;
                start.retain(|path, _| files.contains(path));
                let after = tree_with(&Vec::from_iter(start.keys().cloned()))?;
                start.retain(|_, content| content.is_some());
                unfit.clear();
                (after, start, false)
            }
        };
        let before = trees.with_files(&base, &start)?;
        let committed = since_committed(trees, &base, &before)?;
        let before = trees.with_those_of(&before, &base, &[own, committed].concat())?;
        Ok(Self {
            persons: trees.changed(&base, &before)?,
            before,
            after,
            present,
            unfit,
            is_whole,
        })
    }

    pub fn refuse_unfit(&self) -> Result<()> {
        if self.unfit.is_empty() {
            return Ok(());
        }
        Err(Error::failure(format!(
            "nothing landed: a nested repository or a very large file has changed ({})",
            text::listed(&self.unfit)
        ))
        .hint("in the worktree, commit it, ignore it or take the change back"))
    }
}

/// What loopui writes for itself. A list or a charter is the person's, if git has it.
fn own_files(series: &[Loop], trees: &Trees, tip: &str) -> Result<Vec<String>> {
    let mut own = vec![".forge".to_owned()];
    let terms = series.iter().filter_map(|it| it.status.terms.as_ref());
    for path in terms.flat_map(Terms::mirrors) {
        let is_inside = !path.starts_with('/') && !path.starts_with("..");
        if is_inside
            && !trees
                .git
                .holds(&["cat-file", "-e", &format!("{tip}:{path}")])?
        {
            own.push(path);
        }
    }
    Ok(own)
}

/// This loop and those before it whose work lands with its own, the latest first. In a worktree
/// that is all of them; in a checkout, those that it follows up with the same checks.
pub(super) fn series(found: &Loop, env: &Env) -> Vec<Loop> {
    let (records, worktree) = (found.project.records(), found.project.worktree_name());
    let checks = |it: &Loop| it.status.terms.as_ref().map(|terms| terms.checks.clone());
    let mut past = archive::past(&found.project);
    past.retain(|it| it.records().starts_with(&records));
    let mut past = list::read(past, env);
    past.retain(|it| {
        it.record
            .end
            .iter()
            .any(|end| end.worktree.as_deref() == worktree)
    });
    let is_followed = |it: &Loop| {
        worktree.is_some()
            || (it.is_met() && it.record.landed.is_none() && checks(it) == checks(found))
    };
    let earlier = past.into_iter().rev().take_while(is_followed);
    [found.clone()].into_iter().chain(earlier).collect()
}

/// The files that these loops changed, as the first to change each found it.
fn originals(series: &[Loop], env: &Env) -> Result<Files> {
    let mut files = Files::new();
    for it in series {
        files.extend(History::open(&it.project, env, &it.status)?.originals()?);
    }
    Ok(files)
}

/// Those of the files in which `before` differs from `base` that a commit has had just so.
fn since_committed(trees: &Trees, base: &str, before: &str) -> Result<Vec<String>> {
    let differences = trees.git.run(&["diff-tree", "-r", "-z", base, before])?;
    if differences.is_empty() {
        return Ok(Vec::new());
    }
    let log = [
        "log",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--format=",
    ];
    let log = trees
        .git
        .run(&[&log[..], &[COMMITS_SEARCHED, base, "--"]].concat())?;
    let committed: BTreeSet<_> = versions(&log, 2).chain(versions(&log, 3)).collect();
    let found = versions(&differences, 3).filter(|version| committed.contains(version));
    Ok(found.map(|(path, _)| path).collect())
}

/// Paths and blobs from git's raw format, where field 2 is the old side and 3 the new.
fn versions(raw: &[u8], side: usize) -> impl Iterator<Item = (String, String)> {
    let mut fields = name::split(raw);
    let next = move || {
        let blob = fields.next()?.split(' ').nth(side)?.to_owned();
        Some((fields.next()?, blob))
    };
    std::iter::from_fn(next).filter(|(_, blob)| blob.bytes().any(|digit| digit != b'0'))
}

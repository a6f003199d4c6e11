//! What the loop's turns did to the project's files, read from their snapshots.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::archive::Record;
use crate::base::{Env, Error, Result, limits};
use crate::project::Project;
use crate::snapshot::{Change, Delta, Files, Store, Tree, is_lock_file};
use crate::status::{LoopState, Status};

pub struct History<'a> {
    pub(super) store: Store,
    pub(super) status: &'a Status,
    now: Option<Tree>,
    /// Files and folders, from the root. With any, all others are left out.
    pub(super) only: Vec<String>,
}

pub struct FileStat {
    pub change: Change,
    /// Added and removed; `None` for a binary file.
    pub lines: Option<(usize, usize)>,
}

/// Two snapshots, and those of their differences that matter here.
#[derive(Default)]
struct Span {
    from: Tree,
    to: Tree,
    changes: Vec<Change>,
}

/// Counting lines reads every file, so a report on more than this many goes without.
pub const FILES_COUNTED: usize = 10_000;

/// The loop's changes, file by file, for a report.
pub fn stat(project: &Project, env: &Env, status: &Status) -> Result<Vec<FileStat>> {
    let mut history = History::open(project, env, status)?;
    let span = history.span(None)?;
    if span.changes.len() <= FILES_COUNTED {
        return history.with_lines(span);
    }
    let uncounted = |change| FileStat {
        change,
        lines: None,
    };
    Ok(span.changes.into_iter().map(uncounted).collect())
}

impl<'a> History<'a> {
    pub fn open(project: &Project, env: &Env, status: &'a Status) -> Result<Self> {
        Ok(Self {
            store: Store::open(project, env)?,
            status,
            now: Record::read(project).end.and_then(|end| end.tree),
            only: Vec::new(),
        })
    }

    #[must_use]
    pub fn only(self, only: Vec<String>) -> Self {
        Self { only, ..self }
    }

    pub(super) fn shows(&self, path: &str) -> bool {
        let is_within = |part: &String| Path::new(path).starts_with(part);
        self.only.is_empty() || self.only.iter().any(is_within)
    }

    /// What the loop's files held when it began: those that turns changed, those that loopui
    /// ticked, and the lock files that its checks brought up to date.
    pub fn originals(&mut self) -> Result<Files> {
        let Some((from, to, touched)) = self.ends()? else {
            return Ok(Files::new());
        };

        let mut deltas = self.store.deltas(&from, &to)?;
        deltas.retain(|Delta { change, .. }| {
            touched.contains(&change.path) || self.is_mirror(change) || is_lock_file(&change.path)
        });
        let versions = Vec::from_iter(deltas.iter().filter_map(|it| it.old.as_ref()));
        let mut contents = self.store.read(&versions)?.into_iter();
        let original = |it: Delta| (it.change.path, it.old.and_then(|_| contents.next()));
        Ok(deltas.into_iter().map(original).collect())
    }

    /// One turn's changes, or the loop's, as a unified diff.
    pub fn patch(&mut self, turn: Option<u32>, to_apply: bool) -> Result<Vec<u8>> {
        let Span { from, to, changes } = self.span(turn)?;
        self.store.patch(&from, &to, &changes, to_apply)
    }

    pub fn stat(&mut self, turn: Option<u32>) -> Result<Vec<FileStat>> {
        let span = self.span(turn)?;
        self.with_lines(span)
    }

    fn with_lines(&self, Span { from, to, changes }: Span) -> Result<Vec<FileStat>> {
        let lines = self.store.lines(&from, &to, &changes)?;
        let stat = |change: Change| FileStat {
            lines: lines.get(&change.path).copied(),
            change,
        };
        Ok(changes.into_iter().map(stat).collect())
    }

    /// The paths that the loop changed.
    pub fn paths(&mut self) -> Result<BTreeSet<String>> {
        Ok(paths(self.whole()?.changes))
    }

    /// The loop's changes as a unified diff for each path.
    pub(super) fn patches(&mut self) -> Result<BTreeMap<String, String>> {
        let Span { from, to, changes } = self.span(None)?;
        self.store.patches(&from, &to, &changes)
    }

    /// The held files, against what they were before the last turn that changed one.
    pub(super) fn held_patch(&mut self) -> Result<Vec<u8>> {
        let status = self.status;
        for (index, turn) in status.turns.iter().enumerate().rev() {
            let touched = self.touched(index)?;
            if (status.held.files.iter()).any(|held| touched.contains(&held.path)) {
                let now = self.now()?;
                return self
                    .store
                    .patch(&turn.before, &now, &status.held.files, false);
            }
        }
        Ok(Vec::new())
    }

    /// Where this turn is among those that are kept.
    pub(super) fn index(&self, number: u32) -> Result<usize> {
        let turns = &self.status.turns;
        let found = turns.iter().position(|turn| turn.number == number);
        found.ok_or_else(|| match turns.first().zip(turns.last()) {
            None => Error::usage("no turn has run here yet").hint("start one with `loopui run`"),
            Some((first, last)) => {
                let message = match (1..first.number).contains(&number) {
                    true => format!("only the last {} turns are kept", limits::TURNS_KEPT),
                    false => format!("there is no turn {number}"),
                };
                let range = format!("name one from {} to {}", first.number, last.number);
                Error::usage(message).hint(range)
            }
        })
    }

    /// The snapshot after a turn. For one that was cut short, the next that there is must do.
    pub(super) fn after(&mut self, index: usize) -> Result<Tree> {
        let turns = &self.status.turns;
        let next = turns.get(index + 1).map(|next| &next.before);
        match turns[index].after.as_ref().or(next) {
            Some(tree) => Ok(tree.clone()),
            None => self.now(),
        }
    }

    pub(super) fn now(&mut self) -> Result<Tree> {
        let last = self.status.turns.last();
        let last = last.map(|turn| turn.after.as_ref().unwrap_or(&turn.before));
        let now = match self.now.take() {
            Some(now) => now,
            None => self.store.snapshot_for_reading(last.map(String::as_str))?,
        };
        Ok(self.now.insert(now).clone())
    }

    fn span(&mut self, turn: Option<u32>) -> Result<Span> {
        let Some(number) = turn else {
            return self.whole();
        };
        let index = self.index(number)?;
        let (from, to) = (self.status.turns[index].before.clone(), self.after(index)?);
        let mut changes = self.store.changes(&from, &to)?;
        changes.retain(|change| !self.is_mirror(change) && self.shows(&change.path));
        Ok(Span { from, to, changes })
    }

    /// loopui ticks a list after one turn's snapshot and before the next one's, which is no turn's doing.
    pub(super) fn is_mirror(&self, change: &Change) -> bool {
        let terms = self.status.terms.as_ref();
        terms.is_some_and(|terms| terms.mirrors().contains(&change.path))
    }

    /// The files that turns changed, from the loop's start to its goal or to this moment. What the
    /// person did to other files between turns is not the loop's.
    fn whole(&mut self) -> Result<Span> {
        let Some((from, to, touched)) = self.ends()? else {
            return Ok(Span::default());
        };
        let mut changes = self.store.changes(&from, &to)?;
        changes.retain(|change| touched.contains(&change.path) && self.shows(&change.path));
        // A file that has been taken back since the goal is no longer part of the work.
        if !self.status.stale.is_empty() {
            let now = self.now()?;
            let standing = paths(self.store.changes(&from, &now)?);
            changes.retain(|change| standing.contains(&change.path));
        }
        Ok(Span { from, to, changes })
    }

    /// The loop's first and last snapshots, and the paths that its turns changed.
    fn ends(&mut self) -> Result<Option<(Tree, Tree, BTreeSet<String>)>> {
        let status = self.status;
        let Some(oldest) = status.turns.first() else {
            return Ok(None);
        };
        let from = status.first_tree.as_ref().unwrap_or(&oldest.before).clone();
        let to = match (status.state, &status.checked_tree) {
            (LoopState::Done, Some(tree)) => tree.clone(),
            _ => self.now()?,
        };
        let mut touched = BTreeSet::new();
        if oldest.number > 1 {
            touched = paths(self.store.changes(&from, &oldest.before)?);
        }
        for index in 0..status.turns.len() {
            touched.extend(self.touched(index)?);
        }
        Ok(Some((from, to, touched)))
    }

    fn touched(&mut self, index: usize) -> Result<BTreeSet<String>> {
        let turn = &self.status.turns[index];
        if turn.after.is_some() && turn.changes.len() == turn.files_changed {
            return Ok(paths(turn.changes.clone()));
        }
        let after = self.after(index)?;
        self.store.changes(&turn.before, &after).map(paths)
    }
}

fn paths(changes: Vec<Change>) -> BTreeSet<String> {
    changes.into_iter().map(|change| change.path).collect()
}

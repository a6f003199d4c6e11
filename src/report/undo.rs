//! Takes turns back: each path that they changed returns to what it was before the first did.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use jiff::Timestamp;

use super::History;
use crate::base::{Error, Result, text};
use crate::engine::{Fact, Logged, TurnRecord};
use crate::journal;
use crate::project::Project;
use crate::snapshot::{Delta, Store, Tree, Version, name};

/// What an undo would do. It shows as the list of its files.
pub struct Undo {
    store: Store,
    /// "turn 3", or "turns 3 to 5".
    turns: String,
    steps: Vec<Step>,
}

struct Step {
    path: String,
    /// The snapshot to take it from, or that lacks it.
    tree: Tree,
    removes: bool,
    /// Someone else may have changed it since.
    edited: bool,
}

/// A turn that changed files.
struct Changed<'a> {
    turn: &'a TurnRecord,
    deltas: Vec<Delta>,
}

/// The project's files as they are now.
struct CurrentFiles<'a> {
    root: &'a Path,
    versions: BTreeMap<String, Version>,
}

impl Undo {
    /// Without a turn: from the last whose changes are still there, so each undo goes one further.
    /// If `history` is of some paths only, those go back to the loop's start.
    pub fn plan(mut history: History, turn: Option<u32>) -> Result<Self> {
        let status = history.status;
        let first = turn.map(|number| history.index(number)).transpose()?;
        let mut changed = Vec::new();
        for (index, turn) in status.turns.iter().enumerate().skip(first.unwrap_or(0)) {
            let after = history.after(index)?;
            let mut deltas = history.store.deltas(&turn.before, &after)?;
            deltas.retain(|it| !history.is_mirror(&it.change) && history.shows(&it.change.path));
            changed.extend((!deltas.is_empty()).then_some(Changed { turn, deltas }));
        }
        if changed.is_empty() && !history.only.is_empty() {
            let message = format!("no turn changed {}", text::listed(&history.only));
            return Err(Error::usage(message).hint("`loopui diff --stat` lists the files"));
        }
        let current = CurrentFiles {
            root: &status.root,
            versions: match changed.is_empty() {
                true => BTreeMap::new(),
                false => history.now().and_then(|now| history.store.versions(&now))?,
            },
        };
        let changed = match turn {
            None if history.only.is_empty() => &changed[current.last_in_effect(&changed)..],
            _ => &changed[..],
        };
        let turns = match changed {
            [] => String::new(),
            [only] => format!("turn {}", only.turn.number),
            [first, .., last] => format!("turns {} to {}", first.turn.number, last.turn.number),
        };
        Ok(Self {
            store: history.store,
            turns,
            steps: current.steps(changed),
        })
    }

    /// Whether it would replace something that no turn is known to have written.
    pub fn replaces_edits(&self) -> bool {
        self.steps.iter().any(|step| step.edited)
    }

    /// Does it, and says what it did.
    pub fn apply(mut self, project: &Project) -> Result<String> {
        if self.steps.is_empty() {
            return Ok(self.to_string());
        }
        // Removals go first: one may stand where another file needs a folder.
        let mut batches = BTreeMap::<_, Vec<String>>::new();
        for step in &self.steps {
            let batch = batches.entry((!step.removes, step.tree.as_str()));
            batch.or_default().push(step.path.clone());
        }
        let batches = batches.iter().map(|(key, paths)| (key.1, &paths[..]));
        let saved = self.store.restore(batches)?;

        let count = text::count(self.steps.len(), "file");
        let mut said = format!("Took back {}: {count}.\n", self.turns);
        let fact = Fact::Person {
            text: format!("took back {}: {count}", self.turns),
        };
        let at = Timestamp::now();
        // The files are back, and a trail that cannot be written does not change that.
        let _ = journal::append(project, &[Logged { at, fact }]);
        said += &self.list("restored", "removed");
        if let Some(folder) = saved {
            said += &format!("What this replaced is in {}\n", folder.display());
        }
        Ok(said + "Commits, tasks and the ledger stay as they were.")
    }

    fn list(&self, restore: &str, remove: &str) -> String {
        let line = |step: &Step| {
            let verb = if step.removes { remove } else { restore };
            let warning = if step.edited { " (changed since)" } else { "" };
            format!("  {verb} {}{warning}\n", text::line(&step.path, 4096))
        };
        self.steps.iter().map(line).collect()
    }
}

impl CurrentFiles<'_> {
    /// The index of the last turn that has not been taken back, or 0 if all have.
    fn last_in_effect(&self, changed: &[Changed]) -> usize {
        let stands = |delta: &Delta| self.versions.get(&delta.change.path) == delta.new.as_ref();
        let is_undone = |&from: &usize| self.steps(&changed[from..]).is_empty();
        let standing = match changed.last() {
            Some(last) if last.deltas.iter().all(stands) => None,
            _ => (0..changed.len()).find(is_undone),
        };
        standing.unwrap_or(changed.len()).saturating_sub(1)
    }

    fn steps(&self, changed: &[Changed]) -> Vec<Step> {
        let mut changes_by_path = BTreeMap::<&str, Vec<_>>::new();
        for Changed { turn, deltas } in changed {
            for delta in deltas {
                let changes = changes_by_path.entry(&delta.change.path).or_default();
                changes.push((*turn, delta));
            }
        }
        let steps = changes_by_path
            .iter()
            .map(|(path, changes)| self.step(path, changes));
        steps.flatten().collect()
    }

    /// `changes`: each turn that changed the path, and how.
    fn step(&self, path: &str, changes: &[(&TurnRecord, &Delta)]) -> Option<Step> {
        let (first, Delta { old: original, .. }) = changes.first()?;
        let now = self.versions.get(path).cloned();
        // A file that snapshots now pass over is still someone's.
        let is_unseen = now.is_none()
            && fs::symlink_metadata(self.root.join(name::path(path))).is_ok_and(|it| !it.is_dir());
        // What a turn wrote is known only if it has a snapshot of its own end.
        let is_known = |version: &Option<Version>| {
            let mut ended = changes.iter().filter(|(turn, _)| turn.after.is_some());
            version == original || ended.any(|(_, delta)| delta.new == *version)
        };
        let mut seen = changes.iter().map(|(_, delta)| &delta.old).chain([&now]);
        (is_unseen || now != *original).then(|| Step {
            path: path.to_owned(),
            tree: first.before.clone(),
            removes: original.is_none(),
            edited: is_unseen || !seen.all(is_known),
        })
    }
}

impl fmt::Display for Undo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.steps.is_empty() {
            return f.write_str("There is nothing to take back.");
        }
        let files = self.list("restore", "remove");
        write!(f, "Taking back {} will:\n{}", self.turns, files.trim_end())
    }
}

//! Takes turns back: each path that they changed returns to what it was before the first did.

use std::collections::BTreeMap;
use std::{fmt, fs};

use jiff::Timestamp;

use super::History;
use crate::base::{Result, text};
use crate::engine::{Fact, Logged};
use crate::journal;
use crate::project::Project;
use crate::snapshot::{Store, Tree, Version, name};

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

/// What the turns did to one path.
struct Trail {
    tree: Tree,
    original: Option<Version>,
    /// What turns that ran to their end left there.
    written: Vec<Option<Version>>,
    /// What the later turns found there.
    found: Vec<Option<Version>>,
}

impl Undo {
    /// Without a turn: from the last whose changes are still there, so each undo goes one further.
    pub fn plan(mut history: History, turn: Option<u32>) -> Result<Self> {
        let (turns, root) = (&history.status.turns, &history.status.root);
        let wanted = turn.map(|number| history.index(number)).transpose()?;
        let (mut trails, mut steps, mut range) = (BTreeMap::new(), Vec::new(), String::new());
        let present = match turns.is_empty() {
            true => BTreeMap::new(),
            false => history.now().and_then(|now| history.store.versions(&now))?,
        };
        for (index, turn) in turns.iter().enumerate().rev() {
            let after = history.after(index)?;
            for delta in history.store.deltas(&turn.before, &after)? {
                let later: Option<Trail> = trails.remove(&delta.change.path);
                let (mut written, found) = later.map_or_else(Default::default, |mut later| {
                    later.found.push(later.original);
                    (later.written, later.found)
                });
                written.extend(turn.after.is_some().then_some(delta.new));
                let trail = Trail {
                    tree: turn.before.clone(),
                    original: delta.old,
                    written,
                    found,
                };
                trails.insert(delta.change.path, trail);
            }
            if wanted.is_some_and(|wanted| wanted != index) {
                continue;
            }
            let exists = |path: &str| fs::symlink_metadata(root.join(name::path(path)));
            steps = Vec::from_iter(trails.iter().filter_map(|(path, trail)| {
                let now = present.get(path).cloned();
                let is_unseen = now.is_none() && exists(path).is_ok_and(|it| !it.is_dir());
                trail.step(path, &now, is_unseen)
            }));
            range = match turns.last().map(|last| last.number) {
                Some(last) if last > turn.number => format!("turns {} to {last}", turn.number),
                _ => format!("turn {}", turn.number),
            };
            if wanted.is_some() || !steps.is_empty() {
                break;
            }
        }
        Ok(Self {
            store: history.store,
            turns: range,
            steps,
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
        let saved = self.store.restore_each(batches)?;

        let count = text::count(self.steps.len(), "file");
        let mut said = format!("Took back {}: {count}.\n", self.turns);
        let fact = Fact::Warning {
            text: format!("undo took back {}: {count}", self.turns),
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

impl Trail {
    /// `is_unseen`: a file is there, but snapshots now pass over it.
    fn step(&self, path: &str, now: &Option<Version>, is_unseen: bool) -> Option<Step> {
        let is_known =
            |version: &Option<Version>| *version == self.original || self.written.contains(version);
        (is_unseen || *now != self.original).then(|| Step {
            path: path.to_owned(),
            tree: self.tree.clone(),
            removes: self.original.is_none(),
            edited: is_unseen || !self.found.iter().chain([now]).all(is_known),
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

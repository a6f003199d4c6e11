//! Everything that the engine knows. The journal stores this, so a field that is added needs a
//! default, and none may hold a secret.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::budget::Meter;
use super::build::{Built, Repair, Worksite};
use super::checks::CheckRun;
use super::commit::Commit;
use super::count::Count;
use super::edit::File;
use super::guard::Guard;
use super::ladder::Ladder;
use super::obstacle::Obstacle;
use super::patience::Patience;
use super::review::Reviews;
use super::{Regression, Rules, Stop, TurnRecord};
use crate::contract::{Entry, Progress, Standing, Terms, WallKind};
use crate::settings::Sources;
use crate::snapshot::Tree;
use crate::task::{Draft, Place, Shelf, Task};
use crate::turn::Role;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// What the person approved. The loop runs under this, whatever the file says.
    pub pin: Terms,
    /// The project's settings and prompts, as the last drive found them.
    pub sources: Sources,
    pub file: File,
    pub progress: Progress,
    /// What the ledger has no room for, by the id of its entry.
    pub tracks: BTreeMap<String, Track>,
    pub shelf: Shelf,
    pub phase: Phase,
    pub drive: Drive,
    /// The name of the agent that the last drive built with.
    #[serde(default)]
    pub builder: Option<String>,
    pub meter: Meter,
    /// Each drive begins it afresh.
    #[serde(skip)]
    pub patience: Patience,
    pub guard: Guard,
    pub ladder: Ladder,
    pub reviews: Reviews,
    pub worksite: Worksite,
    /// A finished build that is not yet judged.
    pub built: Option<Built>,
    /// A repair of the active task that has passed the gate and is not yet judged.
    pub repair: Option<Repair>,
    pub uncommitted: Option<Commit>,
    /// A wall that will be raised once nothing else is in hand.
    pub due: Option<Obstacle>,
    /// What is known of the standing wall.
    pub obstacle: Option<Obstacle>,
    pub regressions: Vec<Regression>,
    /// Guidance that no builder has seen yet.
    pub notes: Vec<String>,
    /// What the task list has gained, and the items of it that the person turned down.
    pub new_items: Vec<Draft>,
    pub declined_items: BTreeSet<String>,
    /// Checks that a person has signed off: for `tree`, or for the tree that the next drive finds.
    pub signed: BTreeSet<String>,
    pub signing: BTreeSet<String>,
    /// The project's files as last surveyed.
    pub tree: Option<Tree>,
    pub first_tree: Option<Tree>,
    pub checked_tree: Option<Tree>,
    pub skipped: Vec<String>,
    /// The first files that builds changed, for a reviewer to start from.
    pub changed_files: BTreeSet<String>,
    /// The latest turns, by number.
    pub turns: BTreeMap<u32, TurnRecord>,
}

/// The job in hand, or why there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Idle,
    Paused,
    Crashed,
    Done,
    /// A drive's first survey. What it finds changed is the person's doing.
    Starting,
    /// A survey, or putting files back, or a commit.
    Tending,
    Turn(Turn),
    /// A run that a crash cut short is of no use, so it is not stored.
    Checks(#[serde(skip)] CheckRun),
    Waiting {
        until: Timestamp,
        why: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub number: u32,
    pub work: Work,
    /// The fallback agent takes it.
    pub fallback: bool,
}

/// What a turn is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    Build(String),
    /// The task is built, but nothing says how to verify it.
    AskVerify(String),
    Plan,
    Reflect,
    Consult(String),
    Review(String),
    /// The finding at this index.
    Refute(usize),
}

/// What holds from a start to its stop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Drive {
    pub rules: Rules,
    pub pausing: bool,
    /// The job in hand is being cut short, for this reason.
    pub stopping: Option<Stop>,
    /// The ledger is true of the tree as it stands.
    pub checked: bool,
    pub judged_a_build: bool,
    pub judged_an_attempt: bool,
    /// The commit that is owed waits for the next drive.
    pub commit_rejected: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Track {
    pub signature: Option<String>,
    pub excerpt: String,
    pub history: Vec<bool>,
    pub duration: Option<Duration>,
    /// The task whose build turned it red, while it stays red.
    pub broken_by: Option<String>,
    /// The latest attempts aimed at it: label and title.
    pub approaches: Vec<(String, String)>,
    /// Failures that a second run did not confirm, and the steady runs since the last one.
    pub flakes: u32,
    pub steady: u32,
    pub(super) tests: Count,
}

impl Work {
    pub fn role(&self) -> Role {
        match self {
            Self::Build(_) | Self::AskVerify(_) => Role::Build,
            Self::Plan => Role::Plan,
            Self::Reflect => Role::Reflect,
            Self::Consult(_) => Role::Consult,
            Self::Review(_) => Role::Review,
            Self::Refute(_) => Role::Refute,
        }
    }
}

impl State {
    /// A loop that has no journal, from its contract alone. Its tasks follow in a `Shelved`.
    pub fn import(text: String) -> Result<Self, crate::contract::Fault> {
        let (file, mut progress) = File::import(text)?;
        // forge counts the round that it refuses, though nothing was tried in it.
        if progress
            .wall
            .as_ref()
            .is_some_and(|wall| wall.kind() == WallKind::CapExhausted)
        {
            progress.round = progress.round.min(file.terms.cap);
        }
        Ok(Self {
            pin: file.terms.clone(),
            sources: Sources::default(),
            file,
            meter: Meter::from(progress.spent.unwrap_or_default()),
            progress,
            tracks: BTreeMap::new(),
            shelf: Shelf::default(),
            phase: Phase::Idle,
            drive: Drive::default(),
            builder: None,
            patience: Patience::default(),
            guard: Guard::default(),
            ladder: Ladder::default(),
            reviews: Reviews::default(),
            worksite: Worksite::default(),
            built: None,
            repair: None,
            uncommitted: None,
            due: None,
            obstacle: None,
            regressions: Vec::new(),
            notes: Vec::new(),
            new_items: Vec::new(),
            declined_items: BTreeSet::new(),
            signed: BTreeSet::new(),
            signing: BTreeSet::new(),
            tree: None,
            first_tree: None,
            checked_tree: None,
            skipped: Vec::new(),
            changed_files: BTreeSet::new(),
            turns: BTreeMap::new(),
        })
    }

    pub fn is_driving(&self) -> bool {
        !matches!(
            self.phase,
            Phase::Idle | Phase::Paused | Phase::Crashed | Phase::Done
        )
    }

    pub fn is_unarchived(&self) -> bool {
        self.phase == Phase::Done && self.file.behind
    }

    pub fn holds_anything(&self) -> bool {
        self.pin != self.file.terms || self.guard.held.is_some() || !self.new_items.is_empty()
    }

    /// Every snapshot that is still of use.
    pub fn trees(&self) -> Vec<Tree> {
        let of_turns = self
            .turns
            .values()
            .flat_map(|turn| turn.after.iter().chain([&turn.before]));
        let held = self
            .guard
            .held
            .iter()
            .chain(&self.guard.discarding)
            .map(|held| &held.tree);
        let counted = self.tracks.values().filter_map(|track| track.tests.tree());
        let own = [
            &self.tree,
            &self.first_tree,
            &self.checked_tree,
            &self.worksite.before,
        ];
        own.into_iter()
            .flatten()
            .chain(held)
            .chain(counted)
            .chain(of_turns)
            .cloned()
            .collect()
    }

    pub fn entry(&self, id: &str) -> Option<&Entry> {
        self.progress.ledger.iter().find(|entry| entry.id == id)
    }

    pub(super) fn entry_mut(&mut self, id: &str) -> &mut Entry {
        let ledger = &mut self.progress.ledger;
        let at = ledger
            .iter()
            .position(|entry| entry.id == id)
            .unwrap_or_else(|| {
                ledger.push(Entry {
                    id: id.to_owned(),
                    ..Entry::default()
                });
                ledger.len() - 1
            });
        &mut ledger[at]
    }

    pub(super) fn track_mut(&mut self, id: &str) -> &mut Track {
        self.tracks.entry(id.to_owned()).or_default()
    }

    pub fn standing(&self, id: &str) -> Standing {
        self.entry(id)
            .map_or(Standing::NotRun, |entry| entry.standing)
    }

    /// The ids of the checks that loopui runs and that do not pass, in the contract's order.
    pub fn failing(&self) -> Vec<String> {
        let bound = self
            .pin
            .checks
            .iter()
            .filter(|check| check.probe().is_some());
        let failing = bound.filter(|check| self.standing(&check.id) != Standing::Pass);
        failing.map(|check| check.id.clone()).collect()
    }

    pub fn task(&self, slug: &str) -> Option<&Task> {
        self.shelf.members.iter().find(|task| task.slug == slug)
    }

    pub(super) fn task_mut(&mut self, slug: &str) -> Option<&mut Task> {
        self.shelf.members.iter_mut().find(|task| task.slug == slug)
    }

    pub fn active(&self) -> Option<&Task> {
        self.shelf
            .members
            .iter()
            .find(|task| task.place == Place::Active)
    }

    /// The members that are neither sealed, dropped nor missing.
    pub fn open_tasks(&self) -> impl Iterator<Item = &Task> {
        let members = self.shelf.members.iter();
        members.filter(|task| matches!(task.place, Place::Backlog | Place::Active))
    }

    /// Makes a change of loopui's own, or one known to be the person's: it is never held.
    pub(super) fn amend(&mut self, change: impl Fn(&mut Terms)) {
        change(&mut self.pin);
        change(&mut self.file.terms);
    }

    /// Each pair of checks that an attempt traded, once, in the contract's order.
    pub fn tension(&self) -> Vec<(String, String)> {
        let wall = self
            .progress
            .wall
            .iter()
            .filter(|wall| wall.name() == "tension");
        let named = wall.filter_map(|wall| {
            let (a, b) = ["↔", "<->"]
                .iter()
                .find_map(|mark| wall.detail().split_once(mark))?;
            let b = b
                .trim_start()
                .split(|c: char| !c.is_alphanumeric() && c != '-')
                .next()?;
            Some(self.pair(a.split_whitespace().last()?, b))
        });
        let seen = self
            .regressions
            .iter()
            .map(|flip| self.pair(&flip.target, &flip.broke));
        let mut pairs = Vec::new();
        for pair in seen.chain(named) {
            if !pairs.contains(&pair) {
                pairs.push(pair);
            }
        }
        pairs
    }

    pub(super) fn pair(&self, a: &str, b: &str) -> (String, String) {
        let place = |id| self.pin.checks.iter().position(|check| check.id == id);
        let (a, b) = if place(a) <= place(b) { (a, b) } else { (b, a) };
        (a.to_owned(), b.to_owned())
    }
}

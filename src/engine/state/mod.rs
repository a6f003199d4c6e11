//! Everything that the engine knows. The journal stores this, so a field that is added needs a
//! default, and none may hold a secret.

mod contract_file;
mod doubts;
mod drive;
mod experiments;
mod guard;
mod record;
mod reviews;
mod scores;
mod task;
mod walls;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::contract_file::{ContractFile, Version, digest};
pub use self::doubts::{Doubted, Doubts, SetAside, Stage};
pub use self::drive::{Availability, Drive, Judged, Meter};
pub use self::experiments::{Experiment, ExperimentResult, Experiments, Figure};
pub use self::guard::{Count, Fall, Guard, Held, Suspect};
pub use self::record::{Regression, TurnRecord};
pub use self::reviews::{Finding, FindingState, GATE, PolishRound, Reviews};
pub use self::scores::{Best, BuildResult, Judgement, Reading, ScoreChange};
pub use self::task::{Attempt, Built, Changes, Commit, InHand, Owed, Repair};
pub use self::walls::{Ladder, Walls};
use super::cause::{Cause, Wall};
use super::order::Note;
use crate::check::{Check, Score, TestChanges};
use crate::contract::{Entry, Fault, Progress, Standing, Terms};
use crate::doubt::Baseline;
use crate::settings::{Flags, Sources};
use crate::snapshot::Tree;
use crate::task::{Draft, Place, SeenItem, Task, TaskSet};
use crate::turn::Role;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// What the person approved. The loop runs under this, whatever the file says.
    pub pin: Terms,
    /// The project's settings and prompts, as the last drive found them.
    pub sources: Sources,
    pub file: ContractFile,
    pub progress: Progress,
    /// What the ledger has no room for, by the id of its entry.
    pub tracks: BTreeMap<String, Track>,
    pub regressions: Vec<Regression>,
    #[serde(rename = "shelf")]
    pub tasks: TaskSet,
    pub in_hand: Option<InHand>,
    /// The changes of tasks that were begun and then left, as a parked one is.
    pub unfinished: BTreeMap<String, Changes>,
    pub owed: Owed,
    pub phase: Phase,
    pub drive: Drive,
    /// The name of the agent that the last drive built with.
    pub builder: Option<String>,
    /// Those of the last drive that took turns, for the report's next command.
    #[serde(default)]
    pub flags: Flags,
    /// How many gains have started the round afresh.
    #[serde(default)]
    pub gains: u32,
    #[serde(default)]
    pub experiments: Experiments,
    pub meter: Meter,
    pub guard: Guard,
    pub ladder: Ladder,
    pub reviews: Reviews,
    #[serde(default)]
    pub doubts: Doubts,
    pub walls: Walls,
    /// Guidance that no builder has seen yet.
    pub notes: Vec<Note>,
    pub list_items: ListItems,
    pub sign_offs: SignOffs,
    pub trees: Trees,
    /// The latest turns, by number.
    pub turns: BTreeMap<u32, TurnRecord>,
}

/// What is known of the task list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListItems {
    /// What it has gained, and the items of that which the person turned down.
    pub new: Vec<Draft>,
    pub declined: BTreeSet<String>,
    /// Its text above the first item, as the person last left it.
    pub opening: String,
    /// Its items, and a checksum of its opening, as they last read, whoever wrote them.
    pub seen: Option<Arc<[SeenItem]>>,
    pub seen_opening: Option<u32>,
    /// A turn or a check has run since it was last read with nothing running.
    pub exposed: bool,
    /// The job in hand has moved it.
    pub has_moved: bool,
    /// Why it cannot be read now.
    pub fault: Option<String>,
}

/// Checks that a person has signed off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SignOffs {
    pub for_this_tree: BTreeSet<String>,
    pub for_next_drive: BTreeSet<String>,
}

/// Snapshots of the project's files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trees {
    /// As last surveyed, before the first turn, and when the checks last ran.
    pub now: Option<Tree>,
    pub first: Option<Tree>,
    pub checked: Option<Tree>,
    /// What they leave out.
    pub skipped: Vec<String>,
    /// The first files that builds changed, for a reviewer to start from.
    pub changed_files: BTreeSet<String>,
}

/// The job in hand, or why there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[default]
    Idle,
    Paused,
    Crashed,
    Done,
    /// A drive's first survey. What it finds changed is the person's doing.
    Starting,
    /// A survey, or putting files back, or a commit.
    Housekeeping,
    Turn(Turn),
    Checks,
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
    /// How many of the notes it is given.
    #[serde(default)]
    pub notes: usize,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Track {
    pub signature: Option<String>,
    pub excerpt: String,
    pub history: Vec<bool>,
    pub score: Option<Score>,
    pub best: Option<Best>,
    pub duration: Option<Duration>,
    /// The task whose build turned it red, while it stays red.
    pub broken_by: Option<String>,
    /// The latest attempts aimed at it: label and title.
    pub approaches: Vec<(String, String)>,
    /// Failures that a second run did not confirm, and the steady runs since the last one.
    pub flakes: u32,
    pub steady: u32,
    pub tests: Count,
    /// These two are for the person alone, since they may tell of held-out tests.
    pub named_tests: TestChanges,
    pub held_out_output: String,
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
    /// A loop that has no journal, from its contract alone. Its tasks follow in a `TasksRead`.
    pub fn import(text: String) -> Result<Self, Fault> {
        let (file, progress) = ContractFile::import(text)?;
        let mut state = Self {
            pin: file.terms.clone(),
            file,
            meter: Meter {
                spent: progress.spent.unwrap_or_default(),
                clock: None,
            },
            progress,
            ..Self::default()
        };
        if let Some(line) = state.progress.wall.take() {
            let wall = Wall::read(line, &state.pin);
            // forge counts the round that it refuses, though nothing was tried in it.
            if matches!(wall.cause, Cause::RoundsSpent(_)) {
                state.progress.round = state.progress.round.min(state.pin.cap);
            }
            state.stand(wall, "");
        }
        Ok(state)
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

    pub fn has_rounds_left(&self) -> bool {
        self.progress.round < self.pin.cap
    }

    pub fn holds_anything(&self) -> bool {
        self.pin != self.file.terms || self.guard.held.is_some() || !self.list_items.new.is_empty()
    }

    pub fn snapshots_in_use(&self) -> Vec<Tree> {
        let of_turns = (self.turns.values()).flat_map(|it| it.after.iter().chain([&it.before]));
        let held = self.guard.held.iter().chain(&self.guard.discarding);
        let counted = self.tracks.values().flat_map(|track| &track.tests.fall);
        let of_tasks = (self.in_hand.iter().map(|task| &task.changes))
            .chain(self.unfinished.values())
            .chain(self.doubts.set_aside.iter().map(|it| &it.task.changes))
            .chain(&self.owed.take_back)
            .chain(self.owed.commit.iter().map(|commit| &commit.changes))
            .flat_map(|changes| &changes.spans);
        let own = [&self.trees.now, &self.trees.first, &self.trees.checked];
        let bests = self.tracks.values().flat_map(|track| &track.best);
        (own.into_iter().flatten().chain(of_turns))
            .chain(held.map(|held| &held.tree))
            .chain(bests.map(|best| &best.tree))
            .chain(counted.map(|fall| &fall.before))
            .chain(self.doubts.baselines.values().flat_map(Baseline::trees))
            .chain(of_tasks.flat_map(|(before, after)| [before, after]))
            .cloned()
            .collect()
    }

    /// The project as last surveyed.
    pub fn tree(&self) -> Tree {
        self.trees.now.clone().unwrap_or_default()
    }

    pub fn entry(&self, id: &str) -> Option<&Entry> {
        self.progress.ledger.iter().find(|entry| entry.id == id)
    }

    pub fn entry_mut(&mut self, id: &str) -> &mut Entry {
        let ledger = &mut self.progress.ledger;
        let found = ledger.iter().position(|entry| entry.id == id);
        let at = found.unwrap_or(ledger.len());
        if found.is_none() {
            ledger.push(Entry {
                id: id.to_owned(),
                ..Entry::default()
            });
        }
        &mut ledger[at]
    }

    pub fn track_mut(&mut self, id: &str) -> &mut Track {
        self.tracks.entry(id.to_owned()).or_default()
    }

    pub fn standing(&self, id: &str) -> Standing {
        self.entry(id)
            .map_or(Standing::NotRun, |entry| entry.standing)
    }

    /// The ids of the checks that loopui runs and that do not pass, in the contract's order.
    pub fn failing(&self) -> Vec<String> {
        let due = (self.pin.bound_checks()).filter(|check| !self.awaits_the_others(check));
        let failing = due.filter(|check| self.standing(&check.id) != Standing::Pass);
        failing.map(|check| check.id.clone()).collect()
    }

    /// The ids of the checks that pass, in the contract's order.
    pub fn passing(&self) -> impl Iterator<Item = &String> {
        let ids = self.pin.checks.iter().map(|check| &check.id);
        ids.filter(|id| self.standing(id) == Standing::Pass)
    }

    /// It is held out, and has not run on this tree.
    pub fn awaits_the_others(&self, check: &Check) -> bool {
        check.is_held_out() && self.standing(&check.id) == Standing::NotRun
    }

    pub fn task(&self, slug: &str) -> Option<&Task> {
        self.tasks.members.iter().find(|task| task.slug == slug)
    }

    pub fn task_mut(&mut self, slug: &str) -> Option<&mut Task> {
        self.tasks.members.iter_mut().find(|task| task.slug == slug)
    }

    pub fn active(&self) -> Option<&Task> {
        self.tasks
            .members
            .iter()
            .find(|task| task.place == Place::Active)
    }

    /// The members that are neither sealed, dropped nor missing.
    pub fn open_tasks(&self) -> impl Iterator<Item = &Task> {
        let members = self.tasks.members.iter();
        members.filter(|task| task.is_open())
    }

    /// Makes a change of loopui's own, or one known to be the person's: it is never held.
    pub fn amend(&mut self, change: impl Fn(&mut Terms)) {
        change(&mut self.pin);
        change(&mut self.file.terms);
    }

    /// Each pair of checks that an attempt traded, once, in the contract's order.
    pub fn tension(&self) -> Vec<(String, String)> {
        let named = self
            .walls
            .standing
            .iter()
            .filter_map(|wall| match &wall.cause {
                Cause::Tension(a, b) => Some(self.pair(a, b)),
                _ => None,
            });
        let seen = self
            .regressions
            .iter()
            .map(|flip| self.pair(&flip.target, &flip.broke));
        seen.chain(named).unique().collect()
    }

    pub fn pair(&self, a: &str, b: &str) -> (String, String) {
        let place = |id| self.pin.checks.iter().position(|check| check.id == id);
        let (a, b) = if place(a) <= place(b) { (a, b) } else { (b, a) };
        (a.to_owned(), b.to_owned())
    }
}

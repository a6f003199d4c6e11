//! The loop as plain data: what `status`, the report and the screen all show.

mod act;
mod doubts;
mod gather;
mod json;
mod limit;
mod meaning;
mod remedy;
mod tasks;
mod trend;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

pub use self::act::{Act, read_list};
pub use self::doubts::{DoubtRow, DoubtState};
pub use self::limit::Limit;
pub use self::remedy::Remedy;
pub use self::tasks::TaskStanding;
pub use self::trend::{Mark, Tone, Trend};
use crate::base::Error;
use crate::check::{Check, Score, TestChanges};
use crate::contract::{Entry, Spent, Standing, Terms};
use crate::engine::{Best, Experiments, Finding, Note, Question, Regression, TurnRecord, Wall};
use crate::settings::Flags;
use crate::snapshot::{Change, Tree};
use crate::task::{SeenItem, Task};
use crate::turn::{Role, Usage};

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub root: PathBuf,
    pub state: LoopState,
    /// The pinned terms; `None` with no contract, or none that ever parsed.
    pub terms: Option<Terms>,
    /// Why the file does not parse now. The last good contract stands.
    pub fault: Option<Error>,
    pub round: u32,
    /// How many gains have started the round afresh.
    pub gains: u32,
    pub experiments: Experiments,
    /// Those of the last drive.
    pub flags: Flags,
    pub wall: Option<Wall>,
    /// Those that will stand after it, gravest first.
    pub pending_walls: Vec<Wall>,
    /// Checks that the person has signed off, and the next drive will pass.
    pub signing: BTreeSet<String>,
    pub held: Held,
    pub checks: Vec<CheckRow>,
    /// The ledger's entries for tasks' own Verify commands.
    pub task_entries: Vec<Entry>,
    /// The members, with the open ones in the order that they will run.
    pub tasks: Vec<Task>,
    /// Those that wait for a person, or need one that does.
    pub held_up: BTreeSet<String>,
    /// The parked ones that only a person can do or verify.
    pub for_person: Vec<String>,
    /// The task list's items as they last read.
    pub list_items: Arc<[SeenItem]>,
    /// Plans in the backlog that are no members.
    pub other_plans: Vec<String>,
    /// Each pair once, in the contract's order.
    pub tension: Vec<(String, String)>,
    pub regressions: Vec<Regression>,
    /// What parked tasks wait for.
    pub questions: Vec<Question>,
    /// The reviewers'.
    pub findings: Vec<Finding>,
    pub doubts: Vec<DoubtRow>,
    /// The protected files that loopui put back.
    pub put_back: Vec<String>,
    /// The guards' walls at which the person kept the changes.
    pub accepted: Vec<String>,
    /// Notes that no builder has seen yet.
    pub notes: Vec<Note>,
    /// Oldest first.
    pub turns: Vec<TurnRecord>,
    /// The name of the agent that the last drive built with.
    pub builder: Option<String>,
    pub activity: Option<Activity>,
    /// A pause is asked for, and the turn in hand is still going.
    pub pausing: bool,
    pub spent: Spent,
    /// While a drive goes on, `spent.time` is as of this moment.
    pub clock: Option<Timestamp>,
    /// The tree before the loop's first turn, and the one that the checks last ran on.
    pub first_tree: Option<Tree>,
    pub checked_tree: Option<Tree>,
    /// How the files now differ from those on which the goal was met. See [`Status::compare_files`].
    pub stale: Vec<Change>,
    /// What snapshots leave out.
    pub skipped: Vec<String>,
    /// The last supervisor died in the middle of a drive.
    pub crashed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LoopState {
    #[default]
    None,
    Ready,
    Running,
    Paused,
    Waiting,
    Walled,
    Done,
}

/// What waits for a person to accept or discard it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Held {
    /// The contract as pinned, and as edited.
    pub edit: Option<(String, String)>,
    /// The changes that raised the wall.
    pub files: Vec<Change>,
    /// A guard holds something, if only a test count that fell with no file changed.
    pub breach: bool,
    /// The titles of items that the task list has gained.
    pub items: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CheckRow {
    pub check: Check,
    pub entry: Entry,
    /// The latest results, oldest first; true for a pass.
    pub history: Vec<bool>,
    pub duration: Option<Duration>,
    pub excerpt: String,
    pub flaky: bool,
    /// Of a held-out check, these two are for the screen alone.
    pub tests: TestChanges,
    pub held_out_output: String,
    pub score: Option<Score>,
    pub best: Option<Best>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    Snapshot,
    Turn {
        number: u32,
        role: Role,
        task: Option<String>,
        since: Timestamp,
    },
    Checks,
    Waiting {
        until: Timestamp,
        why: String,
    },
}

/// What changes too often for the journal, and matters only while it lasts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Live {
    /// The name of the agent in the pane, or of the one that a drive would use.
    pub agent: Option<String>,
    pub skips_permissions: bool,
    pub is_sandboxed: bool,
    /// That agent can hold a conversation outside a drive.
    pub talks: bool,
    /// The text of a dialog that waits for the person.
    pub needs_you: Option<String>,
    /// The running turn's usage, not yet in [`Status::spent`].
    pub usage: Usage,
    pub check: Option<LiveCheck>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveCheck {
    pub id: String,
    pub since: Timestamp,
    pub output: String,
}

impl Status {
    /// How many checks pass.
    pub fn passing(&self) -> usize {
        let passes = |row: &&CheckRow| row.entry.standing == Standing::Pass;
        self.checks.iter().filter(passes).count()
    }
}

impl CheckRow {
    /// It is held out, and has not run on this tree.
    pub fn awaits_the_others(&self) -> bool {
        self.check.is_held_out() && self.entry.standing == Standing::NotRun
    }
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.edit.is_none() && self.files.is_empty() && !self.breach && self.items.is_empty()
    }
}

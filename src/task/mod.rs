//! Tasks: plan files in forge's format, whose place on disk is their state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::check::Check;
use crate::project::Project;

/// A member of the loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub slug: String,
    pub place: Place,
    /// `None` where the file is missing.
    pub plan: Option<Arc<Plan>>,
    /// The latest build: what `run.md` and `STATUS.md` say.
    pub run: Option<Run>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Backlog,
    Active,
    /// In `done/<id>-<slug>/`.
    Sealed {
        id: String,
    },
    Dropped,
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// `YYYY-MM-DD`.
    pub date: String,
    /// The agent's own account.
    pub summary: String,
    pub verified: Verified,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verified {
    Pending,
    Yes(String),
    Failed(String),
}

/// A plan file. It is stored as its text alone; the rest is read from that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Plan {
    text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verify {
    /// A check of the contract, by its id.
    Named(String),
    /// A check of the task's own, with the task's slug as its id. It may be unbound.
    Own(Check),
}

/// Who wrote a plan: a person, or loopui (`generated-by: fg-loop`) for one of these reasons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Person,
    Replan,
    /// Also marked `finding: review`.
    Review,
    /// Also marked `finding: polish`.
    Polish,
}

/// What a new plan says. Any text is safe here: none can become a marker, a heading or a Verify.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub title: String,
    pub goal: String,
    pub steps: Vec<String>,
    pub paths: Vec<String>,
    /// Check ids, or checks in the grammar.
    pub verify: Vec<String>,
    /// What names its item in a task list, kept as a marker.
    pub list_item: Option<String>,
}

impl From<String> for Plan {
    fn from(text: String) -> Self {
        Self { text }
    }
}

impl From<Plan> for String {
    fn from(plan: Plan) -> Self {
        plan.text
    }
}

impl Plan {
    pub fn compose(_draft: &Draft, _slug: &str, _number: u32, _origin: Origin, _tdd: bool) -> Self {
        todo!()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn title(&self) -> &str {
        todo!()
    }

    pub fn origin(&self) -> Origin {
        todo!()
    }

    pub fn tdd(&self) -> Option<bool> {
        todo!()
    }

    pub fn verify(&self) -> &[Verify] {
        todo!()
    }

    /// Sorts by priority, then part; the slug breaks ties.
    pub fn rank(&self) -> (u8, u32) {
        todo!()
    }

    pub fn is_repaired(&self) -> bool {
        todo!()
    }

    /// The same plan, marked `repaired-by: fg-loop`.
    #[must_use]
    pub fn repaired(&self) -> Self {
        todo!()
    }
}

/// A slug for `title` that is not `taken`.
pub fn slug(_title: &str, _taken: impl Fn(&str) -> bool) -> String {
    todo!()
}

/// What the forge root holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shelf {
    /// One for each slug asked for, in that order.
    pub members: Vec<Task>,
    /// The slugs of other plans in the backlog.
    pub strangers: Vec<String>,
    /// The slug of a plan in the active slot that is no member.
    pub intruder: Option<String>,
    /// Every slug in use that is no member's, sealed and dropped ones too.
    pub taken: Vec<String>,
    /// The highest `task:` number anywhere.
    pub last_number: u32,
}

pub fn read(_project: &Project, _members: &[String]) -> Result<Shelf> {
    todo!()
}

/// Makes the files agree with `tasks`, from any state that a crash or a turn left them in, and
/// touches none that already does. An unexpected text is first saved under `rescue`, and its path
/// in the project is returned.
pub fn write(
    _project: &Project,
    _tasks: &[&Task],
    _rescue: &std::path::Path,
) -> Result<Vec<String>> {
    todo!()
}

//! Tasks: plan files in forge's format, whose place on disk is their state.

mod compose;
mod find;
mod listing;
mod plan;
mod read;
mod revise;
mod run;
#[cfg(test)]
mod tests;
mod write;

pub use compose::split_verify;
pub use find::find;
pub use listing::{Digest, ListItem, Listing, SeenItem, Tick};
pub use plan::Plan;
pub use read::read;
pub use revise::revise;
pub use write::write;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::check::{Check, Expect, Probe};
use crate::contract::is_check_id;

/// A member of the loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub slug: String,
    pub place: Place,
    /// `None` where the file is missing.
    pub plan: Option<Arc<Plan>>,
    /// The latest build: what `run.md` and `STATUS.md` say. Shared, since each step copies the list.
    pub run: Option<Arc<Run>>,
}

impl Task {
    pub fn is_open(&self) -> bool {
        matches!(self.place, Place::Backlog | Place::Active)
    }

    /// Its latest build failed its Verify.
    pub fn has_failed(&self) -> bool {
        (self.run.iter()).any(|run| matches!(run.verified, Verified::Failed(_)))
    }

    pub fn is_sealed(&self) -> bool {
        matches!(self.place, Place::Sealed { .. })
    }

    pub fn title(&self) -> &str {
        self.plan.as_ref().map_or("", |plan| plan.title())
    }

    /// The slugs of the tasks that it is built after.
    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.plan.iter().flat_map(|plan| plan.needs())
    }

    pub fn verify(&self) -> &[Verify] {
        self.plan.as_ref().map_or(&[], |plan| plan.verify())
    }

    /// Whether its Verify wants a test to fail.
    pub fn is_tests_first(&self) -> bool {
        let wants_failure = |probe: &Probe| probe.expect.contains(&Expect::Fails);
        let mut all = self.verify().iter();
        all.any(|it| matches!(it, Verify::Own(check) if check.probe().is_some_and(wants_failure)))
    }

    pub fn origin(&self) -> Origin {
        (self.plan.as_ref()).map_or(Origin::Person, |plan| plan.origin())
    }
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verify {
    /// A check of the contract, by its id.
    Named(String),
    /// A check of the task's own, with the task's slug as its id. It may be unbound.
    Own(Check),
}

impl fmt::Display for Verify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named(id) => id,
            Self::Own(check) => &check.text,
        })
    }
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
    /// One try at making a number better.
    Experiment,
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
    /// The items of that list that must be done first.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Of that item as the list has it, kept as a marker.
    #[serde(default)]
    pub list_digest: Option<Digest>,
}

/// A slug for `title` that is not `taken`.
pub fn slug(title: &str, taken: impl Fn(&str) -> bool) -> String {
    const LONGEST: usize = 48;
    let mut base = String::new();
    let title: String = title.to_lowercase().chars().map(unaccented).collect();
    let words = title.split(|c: char| !c.is_ascii_alphanumeric());
    for word in words.filter(|word| !word.is_empty()) {
        if base.is_empty() {
            base.extend(word.chars().take(LONGEST));
        } else if base.len() + word.len() < LONGEST {
            base.extend(["-", word]);
        } else {
            break;
        }
    }
    let base = match base {
        base if base.is_empty() => "task".to_owned(),
        // In a contract these would read as a check's id, or as no task.
        base if base == "none" || (is_check_id(&base) && !base.contains('-')) => {
            format!("{base}-task")
        }
        base => base,
    };
    let numbered = (2_u32..).map(|number| format!("{base}-{number}"));
    std::iter::once(base.clone())
        .chain(numbered)
        .find(|slug| !taken(slug))
        .unwrap_or_default()
}

/// Slugs are ASCII, since file systems disagree on how to store an accent.
fn unaccented(letter: char) -> char {
    const FAMILIES: [&str; 9] = [
        "aàáâãäåą",
        "cçćč",
        "eèéêëęě",
        "iìíîï",
        "nñń",
        "oòóôõöø",
        "sßśš",
        "uùúûü",
        "zźżž",
    ];
    let family = FAMILIES.iter().find(|family| family.contains(letter));
    family
        .and_then(|family| family.chars().next())
        .unwrap_or(letter)
}

/// What the forge root holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskSet {
    /// One for each slug asked for, in that order.
    pub members: Vec<Task>,
    /// The slugs of other plans in the backlog.
    #[serde(rename = "strangers")]
    pub other_plans: Vec<String>,
    /// The slug of a plan in the active slot that is no member.
    #[serde(rename = "intruder")]
    pub other_active: Option<String>,
    /// Every slug in use that is no member's, sealed and dropped ones too.
    pub taken: Vec<String>,
    /// The highest `task:` number anywhere.
    pub last_number: u32,
}

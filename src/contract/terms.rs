//! The person's intent: everything in a contract that the pin protects.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use crate::check::{Check, Direction};
use crate::shell::safety::Policy;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub goal: String,
    /// `## Spec`: the goal in full, as the person wrote it. Most contracts have none.
    #[serde(default)]
    pub spec: String,
    pub started: Option<String>,
    pub cap: u32,
    pub cap_per: CapPer,
    /// `progress-rounds: 40`: how many times a gain may start the round afresh.
    #[serde(default)]
    pub progress_rounds: Option<u32>,
    pub on_block: OnBlock,
    #[serde(default)]
    pub doubts: OnDoubt,
    pub budget: Budget,
    /// `review: important`: the review gate's severity floor.
    pub review: Option<Severity>,
    /// `polish: fix` or `polish: report-only`, then the paths to look at.
    pub polish: Option<Polish>,
    /// `task-list: tasks.md`: the list whose boxes loopui ticks.
    pub task_list: Option<String>,
    /// `list-reading: structured`: how that list is read.
    #[serde(default)]
    pub list_reading: ListReading,
    /// `charter: LOOP.md`: given to every turn, and written back to.
    pub charter: Option<String>,
    pub checks: Vec<Check>,
    pub scope: Scope,
    /// The members' slugs; `None` where the contract has no `## Tasks`. A line that says what to
    /// do stands here as it was written, until the engine has made a task of it.
    pub tasks: Option<Vec<String>>,
    #[serde(default)]
    pub task_order: TaskOrder,
    /// The bullets of `## Decisions`, each on one line.
    pub decisions: Vec<String>,
    /// The bullets of `## Deferred`: a roadmap's items that are no work for a loop, with reasons.
    pub deferred: Vec<String>,
}

impl Terms {
    pub const DEFAULT_CAP: u32 = 3;
    /// Of experiments in a row that are not kept.
    pub const IMPROVE_CAP: u32 = 10;
    pub const PROGRESS_ROUNDS: u32 = 40;
    /// A list's turn budget has room for every item to need one repair, which is a planning turn and
    /// a second build, and to meet one doubt, which is a refutation and a third.
    pub const TURNS_PER_ITEM: u32 = 5;
    /// Beside a task list: what has been sealed, and where the loop stopped.
    pub const AUDIT_FILE: &str = "loop-audit.md";
    /// Beside a task list: what the loop waits for.
    pub const BLOCKED_FILE: &str = "loop-blocked.md";

    pub fn new(goal: &str, checks: Vec<Check>) -> Self {
        Self {
            goal: goal.to_owned(),
            cap: Self::DEFAULT_CAP,
            checks,
            tasks: Some(Vec::new()),
            ..Self::default()
        }
    }

    pub fn check(&self, id: &str) -> Option<&Check> {
        self.checks
            .iter()
            .find(|check| check.id.eq_ignore_ascii_case(id))
    }

    /// The checks that loopui can run.
    pub fn bound_checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.probe().is_some())
    }

    /// The check whose number the loop is to make better, if it is that kind of loop.
    pub fn measure(&self) -> Option<(&Check, Direction)> {
        (self.checks.iter()).find_map(|check| Some((check, check.probe()?.direction()?)))
    }

    /// An id for one more check.
    pub fn free_id(&self) -> String {
        let mut ids = (self.checks.len() + 1..).map(|number| format!("C{number}"));
        ids.find(|id| self.check(id).is_none()).unwrap_or_default()
    }

    pub fn members(&self) -> &[String] {
        self.tasks.as_deref().unwrap_or_default()
    }

    /// The files outside the forge root that loopui itself writes to, from the project's root.
    pub fn mirrors(&self) -> Vec<String> {
        let list = self.task_list.iter().cloned();
        list.chain(self.own_files())
            .chain(self.charter.clone())
            .collect()
    }

    /// Those of them that it makes.
    pub fn own_files(&self) -> Vec<String> {
        let beside = |name| {
            let list = Path::new(self.task_list.as_ref()?);
            Some(list.with_file_name(name).to_string_lossy().into_owned())
        };
        let files = [Self::BLOCKED_FILE, Self::AUDIT_FILE].map(beside);
        files.into_iter().flatten().collect()
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum CapPer {
    #[default]
    Loop,
    Task,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum OnBlock {
    #[default]
    Halt,
    Collect,
}

/// What decides among tasks of one priority.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum TaskOrder {
    /// Their `part`, then their slugs.
    #[default]
    Forge,
    /// Their order under `## Tasks`.
    Listed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ListReading {
    /// Each open box is a task, in the file's order.
    #[default]
    Flat,
    Structured,
    /// Structured, and of a Taskmaster file's lists the one of this name.
    Tag(String),
}

impl ListReading {
    pub fn named(name: &str) -> Option<Self> {
        match name.split_once(' ') {
            Some(("tag", tag)) => Some(Self::Tag(tag.trim().to_owned())),
            _ => [Self::Flat, Self::Structured]
                .into_iter()
                .find(|reading| reading.name().eq_ignore_ascii_case(name)),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Flat => "flat".to_owned(),
            Self::Structured => "structured".to_owned(),
            Self::Tag(tag) => format!("tag {tag}"),
        }
    }

    pub fn tag(&self) -> Option<&str> {
        match self {
            Self::Tag(tag) => Some(tag),
            Self::Flat | Self::Structured => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum OnDoubt {
    #[default]
    Report,
    Hold,
}

impl OnDoubt {
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
    pub time: Option<Duration>,
    pub turns: Option<u32>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Severity {
    Minor,
    Important,
    Critical,
}

impl Severity {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Polish {
    pub report_only: bool,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// The section's other bullets, each on one line, for the agent to read.
    pub notes: Vec<String>,
    /// Empty for no limit.
    pub paths: Vec<String>,
    /// Globs, or `manifest#dotted.key`.
    pub protect: Vec<String>,
    pub safety: Policy,
}

//! Why a loop stops. The `wall:` line is only how a cause is spelt in the contract.

use serde::{Deserialize, Serialize};

use crate::base::text::{self, count, listed};
use crate::check::Binding;
use crate::contract::{Terms, WallKind, WallLine};
use crate::shell::safety::Danger;
pub use crate::turn::reply::Need;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wall {
    /// Given when the wall comes to stand, and to no other after it.
    pub id: String,
    pub line: WallLine,
    pub cause: Cause,
    /// What else is known: an agent's last words, a plan, an error.
    pub account: String,
    /// What the person has answered so far.
    pub answer: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NoProgress(String),
    /// No experiment made this measure better.
    NothingKept(String),
    /// With the number of the review's findings that are still to be mended.
    RoundsSpent(usize),
    Tension(String, String),
    /// The builder says that it needs a person.
    Blocked(Need, Question),
    /// So many parked tasks wait for answers.
    Parked(usize),
    /// All that is left is these parked tasks, which only a person can do or verify.
    ForPerson(Vec<String>),
    /// Each of the tasks that are left needs another of them.
    Cycle(Vec<String>),
    /// The gate refused a plan: why, and the paths that a wider scope would have to allow.
    PlanRefused(String, Vec<String>),
    OutsidePaths(Vec<String>),
    NewItems(usize),
    /// The contract has no `## Tasks`, and the backlog has plans.
    WhichPlans,
    BranchSwitched(String, String),
    CommitRejected(String),
    /// In these files a commit cannot tell the task's changes from the person's.
    CommitMixed(Vec<String>),
    Danger(Danger),
    /// These checks, or the Verify of these tasks, have no command that can run.
    Unbound(Vec<String>),
    NoVerify(String),
    Unsigned(Vec<String>),
    ProtectedChanged(Vec<String>),
    ReadOnlyTurnWrote(Vec<String>),
    /// The agent tried again to write this protected file after a veto.
    VetoIgnored(String),
    TestCountFell(Vec<String>),
    /// A doubt about the green of these checks stands.
    Doubted(Vec<String>),
    /// The same, where all that is doubted is that the task was done.
    NoWork(Vec<String>),
    BudgetSpent(String),
    /// The check, and the program that it needs.
    MissingProgram(String, String),
    Flaky(String),
    UsageLimit(String),
    /// The agent, git or the disk does not work.
    Broken(String),
    Halted(String),
    /// A line that a person, another tool or another machine wrote, with the checks that it names.
    Written(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub task: String,
    pub reason: String,
    pub proposal: Option<String>,
    /// What the second agent said.
    pub advice: Option<String>,
}

impl From<Cause> for Wall {
    fn from(cause: Cause) -> Self {
        let (kind, detail) = cause.spelling();
        Self {
            id: String::new(),
            line: WallLine::new(kind, &detail),
            cause,
            account: String::new(),
            answer: None,
        }
    }
}

impl Wall {
    /// A wall that is known only by its line. Nowhere else is a cause read from words.
    pub fn read(line: WallLine, terms: &Terms) -> Self {
        let detail = line.detail().to_owned();
        let words = detail.replace("<->", " ");
        let words = words.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        let checks: Vec<_> = words.filter_map(|word| terms.check(word)).collect();
        let ids: Vec<_> = checks.iter().map(|check| check.id.clone()).collect();
        let judged = checks.iter().all(|it| it.binding == Binding::External);
        let cause = match (line.kind(), &ids[..]) {
            (WallKind::NoProgress, [id, ..]) => Cause::NoProgress(id.clone()),
            (WallKind::NoProgress, []) => Cause::NoProgress(detail),
            (WallKind::CapExhausted, _) => Cause::RoundsSpent(0),
            (WallKind::Tension, [a, b, ..]) => Cause::Tension(a.clone(), b.clone()),
            (WallKind::Unverifiable, [_, ..]) if judged => Cause::Unsigned(ids),
            (WallKind::Unverifiable, [_, ..]) => Cause::Unbound(ids),
            (WallKind::BudgetExhausted, _) => Cause::BudgetSpent(detail),
            (WallKind::BlockedHealth, _) => Cause::Broken(detail),
            (WallKind::Halted, _) if line.name() == "halted" => Cause::Halted(detail),
            _ => Cause::Written(ids),
        };
        Self {
            line,
            ..cause.into()
        }
    }

    /// Lower is graver.
    pub(super) fn gravity(&self) -> u8 {
        match self.line.kind() {
            WallKind::Safety => 0,
            WallKind::Tamper => 1,
            WallKind::Fork => 2,
            WallKind::Unverifiable => 3,
            WallKind::BlockedHealth => 4,
            WallKind::BudgetExhausted => 5,
            WallKind::Tension => 6,
            WallKind::NoProgress => 7,
            WallKind::CapExhausted => 8,
            WallKind::Halted => 9,
        }
    }
}

impl Cause {
    pub fn because(self, account: &str) -> Wall {
        Wall {
            account: text::ends(text::plain(account).trim(), 4000),
            ..self.into()
        }
    }

    fn spelling(&self) -> (WallKind, String) {
        use WallKind::{BlockedHealth, CapExhausted, Fork, Safety, Tamper, Unverifiable};
        match self {
            Self::NoProgress(id) | Self::NothingKept(id) => (WallKind::NoProgress, id.clone()),
            Self::RoundsSpent(0) => (CapExhausted, String::new()),
            Self::RoundsSpent(findings) => {
                let findings = count(*findings, "confirmed finding");
                (CapExhausted, format!("the review has {findings}"))
            }
            Self::Tension(a, b) => (WallKind::Tension, format!("{a}↔{b}")),
            Self::Blocked(Need::Decision | Need::OtherCheck, question) => {
                (Fork, question.reason.clone())
            }
            Self::Blocked(Need::Permission, question) => (Safety, question.reason.clone()),
            Self::Blocked(Need::Verification, question) => (Unverifiable, question.reason.clone()),
            Self::Parked(tasks) => (Fork, format!("needs {}", count(*tasks, "decision"))),
            Self::ForPerson(tasks) => (Unverifiable, listed(tasks)),
            Self::Cycle(tasks) => (Fork, format!("tasks need each other: {}", listed(tasks))),
            Self::PlanRefused(why, _) => (Fork, why.clone()),
            Self::OutsidePaths(paths) => (Fork, listed(paths)),
            Self::NewItems(new) => (
                Fork,
                format!("the task list has {}", count(*new, "new item")),
            ),
            Self::WhichPlans => (Fork, "which plans belong to this loop?".to_owned()),
            Self::BranchSwitched(from, to) => {
                (Fork, format!("branch switched from {from} to {to}"))
            }
            Self::CommitRejected(words) => (Fork, format!("commit rejected — {words}")),
            Self::CommitMixed(paths) => (Fork, format!("your changes are in {}", listed(paths))),
            Self::Danger(danger) => (Safety, danger.class.clone()),
            Self::Unbound(ids) | Self::Unsigned(ids) | Self::NoWork(ids) => {
                (Unverifiable, ids.join(", "))
            }
            Self::NoVerify(task) => (Unverifiable, task.clone()),
            Self::ProtectedChanged(names)
            | Self::ReadOnlyTurnWrote(names)
            | Self::Doubted(names)
            | Self::TestCountFell(names) => (Tamper, listed(names)),
            Self::VetoIgnored(path) => (Tamper, path.clone()),
            Self::BudgetSpent(limit) => (WallKind::BudgetExhausted, limit.clone()),
            Self::MissingProgram(_, what) | Self::Broken(what) => (BlockedHealth, what.clone()),
            Self::Flaky(id) => (BlockedHealth, format!("{id} is flaky")),
            Self::UsageLimit(reset) => (BlockedHealth, format!("usage limit until {reset}")),
            Self::Halted(reason) => (WallKind::Halted, reason.clone()),
            Self::Written(_) => (WallKind::Halted, String::new()),
        }
    }

    /// Whether the next drive finds it again for itself if it still holds, and so need not be told.
    pub(super) fn is_transient(&self) -> bool {
        !self.is_verdict()
            && !matches!(
                self,
                Self::Blocked(..)
                    | Self::PlanRefused(..)
                    | Self::Danger(_)
                    | Self::VetoIgnored(_)
                    | Self::Written(_)
            )
    }

    /// Whether it judges the attempts so far, and so holds only while a check fails.
    pub(super) fn is_verdict(&self) -> bool {
        matches!(self, Self::NoProgress(_) | Self::Tension(..))
    }

    pub fn is_doubt(&self) -> bool {
        matches!(self, Self::Doubted(_) | Self::NoWork(_))
    }

    /// Whether it holds only while this task is open and as it was.
    pub(super) fn is_about(&self, slug: &str) -> bool {
        match self {
            Self::NoProgress(task)
            | Self::NoVerify(task)
            | Self::Blocked(_, Question { task, .. }) => task == slug,
            _ => false,
        }
    }

    /// What the person is asked, to be recorded with their answer.
    pub fn question(&self) -> Option<&str> {
        match self {
            Self::Blocked(_, Question { reason, .. }) | Self::PlanRefused(reason, _) => {
                Some(reason)
            }
            _ => None,
        }
    }

    /// The ledger's entries that it names.
    pub fn checks(&self) -> Vec<&String> {
        match self {
            Self::NoProgress(id)
            | Self::NothingKept(id)
            | Self::Flaky(id)
            | Self::MissingProgram(id, _) => vec![id],
            Self::Tension(a, b) => vec![a, b],
            Self::Unbound(ids)
            | Self::Unsigned(ids)
            | Self::TestCountFell(ids)
            | Self::Written(ids) => ids.iter().collect(),
            _ => Vec::new(),
        }
    }
}

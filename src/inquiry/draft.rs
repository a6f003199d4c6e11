//! All that has been filled in so far. It is saved at every key, so it survives quitting.

use serde::{Deserialize, Serialize};

use crate::base::{limits, text};
use crate::check::Check;
use crate::check::lint;
use crate::contract::{Budget, ListReading, OnDoubt, Progress, Scope, Severity, Terms};
use crate::import::{self, Import};
use crate::settings::AgentChoice;
use crate::task::Draft;

/// The line that marks a check as one that a person judges.
pub const EXTERNAL: &str = "evidence: external";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LoopDraft {
    /// As it was typed or pasted. Its first line is the title.
    pub goal: String,
    /// The path from the root of a task list, or of a contract that is yet to be imported.
    pub list: Option<String>,
    /// How it was read, and what that took and left out.
    pub list_reading: ListReading,
    pub list_account: Vec<String>,
    pub imported: Option<Imported>,
    pub agent: Option<AgentChoice>,
    /// The goal that the agent has proposed checks for, and the one that it has sought loopholes for.
    pub proposed_for: Option<String>,
    #[serde(rename = "grilled_for")]
    pub loopholes_sought_for: Option<String>,
    /// Why the agent thinks this goal a bad fit for a loop.
    pub unfit: Option<String>,
    pub questions: Vec<Question>,
    pub rows: Vec<DraftCheck>,
    pub speed: String,
    pub never: String,
    pub findings: Vec<Finding>,
    pub scope: Scope,
    /// The person has set `scope.protect`, so nothing more is proposed for it.
    pub protect_is_set: bool,
    pub cap: Option<u32>,
    pub budget: Budget,
    pub review: ReviewGate,
    pub tasks: Vec<Draft>,
    pub worktree: bool,
    /// In that worktree it waits for the queue, and perhaps for this other loop.
    pub queued: bool,
    pub after: Option<String>,
    /// `None` until the person has chosen.
    pub sandbox: Option<bool>,
    /// `None` until the person changes what is proposed.
    pub preparation: Option<Preparation>,
}

/// The settings `setup` and `copy`, for this loop's worktree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preparation {
    pub setup: String,
    pub copy: Vec<String>,
}

/// The review gate's severity floor; `None` turns it off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewGate(pub Option<Severity>);

impl Default for ReviewGate {
    fn default() -> Self {
        Self(Some(Severity::Critical))
    }
}

/// Another tool's contract, from which the draft began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub path: String,
    pub terms: Terms,
    pub progress: Progress,
    pub mission: String,
    pub left_out: Vec<String>,
}

impl Imported {
    pub fn new(path: String, import: Import) -> Self {
        Self {
            path,
            terms: import.terms,
            progress: import.progress,
            mission: import.mission,
            left_out: import.left_out,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    pub recommended: String,
    pub answer: Option<String>,
}

/// A check on offer. One that is left out has no id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DraftCheck {
    pub check: Check,
    pub kept: bool,
    pub author: Author,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    Project,
    Agent,
    Person,
}

/// A way in which the checks could pass without the goal being met, as the lint or the agent found it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    #[serde(flatten)]
    pub found: lint::Finding,
    pub by_agent: bool,
    /// Once the rewrite is accepted, the way back.
    pub undo: Option<Undo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Undo {
    /// Gives the check this text again.
    Restore(String),
    /// Removes the check that has this text.
    Remove(String),
}

impl DraftCheck {
    pub fn new(typed: &str, author: Author, why: &str) -> Self {
        Self {
            check: Check::typed("", typed),
            kept: true,
            author,
            why: why.to_owned(),
        }
    }
}

impl LoopDraft {
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.rows
            .iter()
            .filter(|row| row.kept)
            .map(|row| &row.check)
    }

    pub fn check(&self, id: &str) -> Option<&Check> {
        self.checks()
            .find(|check| check.id.eq_ignore_ascii_case(id))
    }

    /// Numbers the kept checks C1, C2 and so on. Findings and tasks follow their checks.
    pub fn renumber(&mut self) {
        let mut moves = Vec::new();
        let mut number = 0;
        for row in &mut self.rows {
            let new = row.kept.then(|| {
                number += 1;
                format!("C{number}")
            });
            let old = std::mem::replace(&mut row.check.id, new.clone().unwrap_or_default());
            moves.extend(new.map(|new| (old, new)));
        }
        let follow = |id: &mut String| {
            let found = moves.iter().find(|(old, _)| old.eq_ignore_ascii_case(id));
            found.map(|(_, new)| id.clone_from(new)).is_some()
        };
        self.findings
            .retain_mut(|finding| finding.found.id.as_mut().is_none_or(follow));
        for task in &mut self.tasks {
            task.verify
                .retain_mut(|entry| !is_id(entry) || follow(entry));
        }
    }

    /// The goal's first line, without the marks of a heading.
    pub fn title(&self) -> String {
        let first = self.goal.lines().next().unwrap_or_default();
        let heading = first.trim_start_matches('#').strip_prefix(' ');
        text::line(heading.unwrap_or(first), limits::NOTE_BYTES)
    }

    /// Takes over what another tool's contract says. A goal that the person typed stays.
    pub fn begin_from(&mut self, imported: Imported) {
        let Imported { terms, mission, .. } = &imported;
        let why = format!("from {}", imported.path);
        let rows = terms.checks.iter().map(|check| DraftCheck {
            check: check.clone(),
            kept: true,
            author: Author::Person,
            why: why.clone(),
        });
        let goal = match std::mem::take(&mut self.goal) {
            typed if !typed.is_empty() => typed,
            _ if *mission == terms.goal => mission.clone(),
            _ => format!("{}\n\n{mission}", terms.goal),
        };
        *self = Self {
            goal,
            agent: self.agent.take(),
            rows: rows.collect(),
            protect_is_set: !terms.scope.protect.is_empty(),
            scope: terms.scope.clone(),
            cap: Some(terms.cap),
            budget: terms.budget,
            review: ReviewGate(terms.review.or(ReviewGate::default().0)),
            imported: Some(imported),
            ..Self::default()
        };
        self.renumber();
    }

    /// How far an imported loop has come. Its ledger goes by id, so it holds only for the same checks.
    pub fn progress(&self) -> Progress {
        let same = |it: &&Imported| {
            it.terms
                .checks
                .iter()
                .all(|check| self.check(&check.id) == Some(check))
        };
        let imported = self.imported.as_ref().filter(same);
        imported.map(|it| it.progress.clone()).unwrap_or_default()
    }

    /// The tasks as they are written.
    pub fn plans(&self) -> &[Draft] {
        if self.has_tasks() { &self.tasks } else { &[] }
    }

    /// A loop with a measure makes its own tasks, one for each experiment. A list's come before those.
    pub fn has_tasks(&self) -> bool {
        self.list.is_some() || !self.improves()
    }

    pub fn improves(&self) -> bool {
        self.checks().any(Check::is_measure)
    }

    /// The contract so far, without its tasks.
    pub fn terms(&self) -> Terms {
        let imported = self.imported.as_ref().map(|it| it.terms.clone());
        let mut terms = Terms {
            goal: self.title(),
            checks: self.checks().cloned().collect(),
            doubts: OnDoubt::Hold,
            cap: self.cap.unwrap_or(if self.improves() {
                Terms::IMPROVE_CAP
            } else {
                Terms::DEFAULT_CAP
            }),
            progress_rounds: Some(Terms::PROGRESS_ROUNDS),
            review: self.review.0,
            scope: self.scope.clone(),
            ..imported.unwrap_or_else(|| Terms::new("", Vec::new()))
        };
        if terms.scope.notes.is_empty() {
            terms.scope.notes.push(import::USUAL_SCOPE.to_owned());
        }
        for (label, limit) in [
            ("speed limit", &self.speed),
            ("must not happen", &self.never),
        ] {
            if !limit.is_empty() {
                terms.scope.notes.push(format!("{label}: {limit}"));
            }
        }
        terms.decisions.extend(self.decisions());
        if self.list.is_some() {
            terms.task_list.clone_from(&self.list);
            terms.list_reading = self.list_reading.clone();
            import::for_list(&mut terms, self.tasks.len());
        }
        terms.budget = Budget {
            turns: self.budget.turns.or(terms.budget.turns),
            ..self.budget
        };
        terms
    }

    pub fn decisions(&self) -> Vec<String> {
        let answered = self.questions.iter().filter_map(|question| {
            let answer = question
                .answer
                .as_ref()
                .filter(|answer| !answer.is_empty())?;
            Some(format!("{} → {answer}", question.text))
        });
        answered
            .map(|decision| text::line(&decision, 2000))
            .collect()
    }
}

/// Tells a check's id from a command, in a task's Verify.
pub fn is_id(entry: &str) -> bool {
    let number = entry.strip_prefix(['C', 'c']).unwrap_or_default();
    !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
}

/// An entry of a Verify as a plan holds it: an id, or a check in the grammar.
pub fn verify_entry(typed: &str) -> String {
    if is_id(typed) {
        typed.to_uppercase()
    } else {
        Check::typed("", typed).text
    }
}

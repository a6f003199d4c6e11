//! All that has been filled in so far. It is saved at every key, so it survives quitting.

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::check::Check;
use crate::check::lint;
use crate::contract::{Budget, Scope, Terms};
use crate::import;
use crate::task::Draft;

/// The line that marks a check as one that a person judges.
pub const EXTERNAL: &str = "evidence: external";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LoopDraft {
    pub goal: String,
    /// A task list's path from the root.
    pub list: Option<String>,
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
    pub tasks: Vec<Draft>,
    pub worktree: bool,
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

    /// The contract so far, without its tasks.
    pub fn terms(&self) -> Terms {
        let mut terms = Terms::new(&self.goal, self.checks().cloned().collect());
        terms.cap = self.cap.unwrap_or(Terms::DEFAULT_CAP);
        terms.scope = self.scope.clone();
        terms.scope.notes.push(import::USUAL_SCOPE.to_owned());
        for (label, limit) in [
            ("speed limit", &self.speed),
            ("must not happen", &self.never),
        ] {
            if !limit.is_empty() {
                terms.scope.notes.push(format!("{label}: {limit}"));
            }
        }
        terms.decisions = self.decisions();
        if self.list.is_some() {
            terms.task_list.clone_from(&self.list);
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

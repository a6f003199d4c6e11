//! What happens when a builder says that it is blocked.
//!
//! Every builder is told to investigate and to apply standing decisions first. With
//! `on-block: collect` the rest of the ladder follows, each rung once: consult a second agent,
//! decide provisionally, else park the task and go on.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::decide::Move;
use super::obstacle::Obstacle;
use super::{Fact, Question, Step, Work};
use crate::base::text;
use crate::contract::{OnBlock, WallKind};
use crate::task::Place;
use crate::turn::reply::{Blocked, Consult};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ladder {
    /// The question that the next turn is consulted on.
    pub consulting: Option<Question>,
    consulted: BTreeSet<String>,
    pub parked: Vec<Question>,
}

impl Ladder {
    pub(super) fn is_parked(&self, slug: &str) -> bool {
        self.parked.iter().any(|question| question.task == slug)
    }

    pub(super) fn needs_decisions(&self) -> Option<Obstacle> {
        let detail = format!("needs {}", text::count(self.parked.len(), "decision"));
        (!self.parked.is_empty()).then(|| Obstacle::new(WallKind::Fork, &detail))
    }
}

impl Step<'_> {
    pub(super) fn blocked(&mut self, slug: &str, blocked: &Blocked) -> Option<Obstacle> {
        let kind = match blocked.kind.trim().to_lowercase().as_str() {
            "safety" => WallKind::Safety,
            "unverifiable" | "unverifiable-uat" => WallKind::Unverifiable,
            _ => WallKind::Fork,
        };
        let reason = Some(text::line(&blocked.reason, 1000)).filter(|reason| !reason.is_empty());
        let question = Question {
            task: slug.to_owned(),
            reason: reason
                .unwrap_or_else(|| format!("{slug} is blocked, and the builder gave no reason")),
            proposal: blocked
                .proposal
                .as_deref()
                .map(|idea| text::line(idea, 1000))
                .filter(|idea| !idea.is_empty()),
            advice: None,
        };
        if kind != WallKind::Fork || self.state.pin.on_block == OnBlock::Halt {
            let proposal = question
                .proposal
                .as_ref()
                .map(|idea| format!("\nIt proposes: {idea}"))
                .unwrap_or_default();
            let account = format!("The builder of {slug} says: {}{proposal}", question.reason);
            let obstacle = Obstacle::new(kind, &question.reason).because(&account);
            return Some(Obstacle {
                question: Some(question.reason),
                proposal: question.proposal,
                ..obstacle
            });
        }
        if self.state.ladder.consulted.insert(slug.to_owned()) {
            self.state.ladder.consulting = Some(question);
        } else {
            self.park(question);
        }
        None
    }

    pub(super) fn climb(&self) -> Option<Move> {
        let question = self.state.ladder.consulting.as_ref()?;
        Some(Move::Turn(Work::Consult(question.task.clone())))
    }

    pub(super) fn take_advice(&mut self, reply: &Consult) {
        let Some(question) = self.state.ladder.consulting.take() else {
            return;
        };
        let (decision, advice) = (
            text::line(&reply.decision, 600),
            text::line(&reply.advice, 1000),
        );
        let safe = self.state.pin.scope.safety.prose(&decision).is_none();
        if reply.reversible && reply.in_scope && safe && !decision.is_empty() {
            let asked = text::line(&question.reason, 300);
            let why = if advice.is_empty() {
                String::new()
            } else {
                format!(": {}", text::clip(&advice, 400))
            };
            self.record_decision(&format!(
                "{asked} → {decision} (provisional, by the consulted agent{why})"
            ));
        } else {
            let advice = [advice, decision].into_iter().find(|said| !said.is_empty());
            self.park(Question { advice, ..question });
        }
    }

    fn park(&mut self, question: Question) {
        self.log(Fact::Parked {
            task: question.task.clone(),
            question: question.reason.clone(),
        });
        if let Some(task) = self.state.task_mut(&question.task) {
            (task.place, task.run) = (Place::Backlog, None);
        }
        self.state.leave_task(&question.task);
        self.state.ladder.parked.push(question);
    }
}

//! What happens when a builder says that it is blocked.
//!
//! Every builder is told to investigate and to apply standing decisions first. With
//! `on-block: collect` the rest of the ladder follows, each rung once: consult a second agent,
//! decide provisionally, else park the task and go on.

use super::cause::{Cause, Need, Question};
use super::state::{Ladder, Work};
use super::{Fact, Move, State, Step};
use crate::base::text;
use crate::contract::OnBlock;
use crate::task::Task;
use crate::turn::reply::{Blocked, Consult};

/// Marks a decision that is not the person's.
pub(super) const PROVISIONAL: &str = "(provisional, by the consulted agent";

impl Ladder {
    pub(super) fn is_parked(&self, slug: &str) -> bool {
        self.parked.iter().any(|question| question.task == slug)
    }

    pub(super) fn forget(&mut self, slug: &str) {
        self.parked.retain(|question| question.task != slug);
        self.consulting.take_if(|question| question.task == slug);
        self.consulted.remove(slug);
    }

    /// The parked tasks that only a person can do or verify.
    pub fn parked_for_person(&self) -> Vec<String> {
        let slugs = self.parked.iter().map(|question| &question.task);
        slugs
            .filter(|slug| self.for_person.contains(*slug))
            .cloned()
            .collect()
    }

    /// The wall for what is parked, once all else is done.
    pub(super) fn wall(&self) -> Option<Cause> {
        match (self.parked.len(), self.parked_for_person()) {
            (0, _) => None,
            (all, slugs) if all == slugs.len() => Some(Cause::ForPerson(slugs)),
            (all, _) => Some(Cause::Parked(all)),
        }
    }
}

impl State {
    /// A question waits for an answer only while its task is open.
    pub(super) fn forget_needless_questions(&mut self) {
        let questions = self.ladder.parked.iter().chain(&self.ladder.consulting);
        let mut slugs = Vec::from_iter(questions.map(|it| it.task.clone()));
        slugs.retain(|slug| !self.task(slug).is_some_and(Task::is_open));
        slugs.iter().for_each(|slug| self.ladder.forget(slug));
    }
}

impl Step<'_> {
    pub(super) fn blocked(&mut self, slug: &str, blocked: &Blocked) {
        let need = blocked.need;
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
        if need == Need::Verification && self.state.pin.on_block == OnBlock::Collect {
            return self.park_for_person(question);
        }
        let is_fork = matches!(need, Need::Decision | Need::OtherCheck);
        if !is_fork || self.state.pin.on_block == OnBlock::Halt {
            let proposal = question
                .proposal
                .as_ref()
                .map(|idea| format!("\nIt proposes: {idea}"))
                .unwrap_or_default();
            let account = format!("The builder of {slug} says: {}{proposal}", question.reason);
            return (self.state.walls).queue(Cause::Blocked(need, question).because(&account));
        }
        // No second agent can change a check.
        if need == Need::Decision && self.state.ladder.consulted.insert(slug.to_owned()) {
            self.state.ladder.consulting = Some(question);
        } else {
            self.park(question);
        }
    }

    pub(super) fn consult(&self) -> Option<Move> {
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
            self.record_decision(&format!("{asked} → {decision} {PROVISIONAL}{why})"));
        } else {
            let advice = [advice, decision].into_iter().find(|said| !said.is_empty());
            self.park(Question { advice, ..question });
        }
    }

    pub(super) fn park_for_person(&mut self, question: Question) {
        let slug = question.task.clone();
        self.park(question);
        self.state.ladder.for_person.insert(slug);
    }

    fn park(&mut self, question: Question) {
        self.state.ladder.for_person.remove(&question.task);
        self.log(Fact::Parked {
            task: question.task.clone(),
            question: question.reason.clone(),
        });
        self.state.return_to_backlog(&question.task);
        self.state.ladder.parked.push(question);
    }
}

//! Only the person's own words excuse a doubt, and loopui looks for them itself.

use super::ladder::PROVISIONAL;
use super::state::FindingState;
use super::{State, Step};
use crate::base::limits::keep_last;
use crate::base::text;
use crate::task::{Origin, Task};
use crate::turn::Outcome;
use crate::turn::reply::Refute;

const LEAST_WORDS: usize = 3;
const NOTES_KEPT: usize = 20;

impl State {
    pub(super) fn approved_tasks(&self) -> impl Iterator<Item = &Task> {
        let members = self.tasks.members.iter();
        members.filter(|task| task.plan.is_some() && task.origin() == Origin::Person)
    }

    /// Not those that a consulted agent made.
    pub(super) fn own_decisions(&self) -> impl Iterator<Item = &String> {
        self.pin
            .decisions
            .iter()
            .filter(|it| !it.contains(PROVISIONAL))
    }

    pub(super) fn keep_note(&mut self, note: &str) {
        self.doubts.notes.push(note.to_owned());
        keep_last(&mut self.doubts.notes, NOTES_KEPT);
    }

    fn wrote(&self, quote: &str) -> bool {
        let wanted = words(quote);
        let has = |text: &str| {
            !wanted.is_empty() && words(text).windows(wanted.len()).any(|it| it == wanted)
        };
        // The question before the arrow is an agent's, so the quote has to reach the answer.
        let is_answer = |decision: &String| match decision.rsplit_once(" → ") {
            Some((question, answer)) => has(answer) || (has(decision) && !has(question)),
            None => has(decision),
        };
        let mut plans = self.approved_tasks().filter_map(|task| task.plan.as_ref());
        (length(quote) >= LEAST_WORDS || wanted == words(&self.pin.goal))
            && (has(&self.pin.goal)
                || has(&self.pin.spec)
                || plans.any(|plan| has(&plan.brief("")))
                || self.own_decisions().any(is_answer)
                || self.doubts.notes.iter().any(|note| has(note)))
    }
}

impl Step<'_> {
    /// After any reply but an excuse that holds, or after none, the doubt stands.
    pub(super) fn take_excuse(&mut self, index: usize, outcome: &Outcome) {
        let reply = outcome.read::<Refute>().ok().filter(|it| !it.confirmed);
        let quote = reply.map(|it| it.quote).filter(|it| !it.trim().is_empty());
        let state = match quote {
            Some(quote) if self.state.wrote(&quote) => {
                let doubted = self.state.reviews.findings[index].doubted.iter_mut();
                doubted.for_each(|it| it.quote = Some(text::line(&quote, 300)));
                FindingState::Refuted
            }
            Some(quote) => {
                let quote = text::line(&quote, 120);
                self.warn(format!(
                    "\"{quote}\" excuses no doubt: it takes three words or more that you wrote"
                ));
                FindingState::Confirmed
            }
            None => FindingState::Confirmed,
        };
        self.move_finding(index, state);
    }
}

/// Case, punctuation, markup and line breaks make no difference to a quote.
fn words(text: &str) -> Vec<String> {
    let apart = |c: char| match is_unspaced(c) {
        true => format!(" {c} "),
        false => c.to_lowercase().collect(),
    };
    let text: String = text.chars().map(apart).collect();
    text::words(&text).map(String::from).collect()
}

/// In words. In a script without spaces, two characters stand for one.
fn length(quote: &str) -> usize {
    let is_word = |part: &&str| part.chars().any(|c| c.is_alphanumeric() && !is_unspaced(c));
    let unspaced = quote.chars().filter(|&c| is_unspaced(c)).count();
    quote.split_whitespace().filter(is_word).count() + unspaced / 2
}

/// Thai, kana and Han.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

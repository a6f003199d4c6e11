//! Adds up a turn's events: what was said, what was spent, and what went wrong.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use super::event::{CliEvent, Failure};
use super::reply;
use crate::base::{limits, text};
use crate::turn::{Ending, Usage};

#[derive(Debug, Default)]
pub struct Summary {
    /// The model's latest message, and whether more of it may come.
    message: String,
    is_partial: bool,
    /// The messages that it ended an answer with, and those that only sum up its context.
    answers: Vec<String>,
    compactions: Vec<String>,
    requests: BTreeMap<String, Usage>,
    without_id: Usage,
    total: Usage,
    quotas: BTreeMap<String, (f64, Timestamp)>,
    reset: Option<Timestamp>,
    failure: Option<(Failure, String)>,
}

impl Summary {
    pub fn add(&mut self, event: CliEvent) {
        match event {
            CliEvent::Said(words) => (self.message, self.is_partial) = (words, false),
            CliEvent::Saying(words) => {
                if !std::mem::replace(&mut self.is_partial, true) {
                    self.message.clear();
                }
                self.message.push_str(&words);
                if self.message.len() > 4 * limits::REPLY_BYTES {
                    // The middle goes, since either end may say `blocked`.
                    let quarter = |n| self.message.ceil_char_boundary(n * limits::REPLY_BYTES);
                    self.message.drain(quarter(1)..quarter(3));
                }
            }
            CliEvent::Compacted(words) => self.compactions.push(words),
            CliEvent::Began | CliEvent::Did(_) => self.is_partial = false,
            CliEvent::Ended => {
                self.finish_message();
                (self.failure, self.reset) = (None, None);
            }
            CliEvent::Failed(kind, words) => {
                // The same failure often comes from two sources, of which one knows more.
                if kind != Failure::Unknown || self.failure.is_none() {
                    self.failure = Some((kind, words));
                }
            }
            CliEvent::Spent(Some(id), usage) => drop(self.requests.insert(id, usage)),
            CliEvent::Spent(None, usage) => self.without_id = plus(self.without_id, usage),
            CliEvent::Total(usage) => self.total = larger(self.total, usage),
            CliEvent::Quota {
                window,
                percent,
                reset,
            } => drop(self.quotas.insert(window, (percent, reset))),
            CliEvent::Resets(time) => self.reset = Some(time),
            CliEvent::Called { .. }
            | CliEvent::Note(_)
            | CliEvent::Retrying(..)
            | CliEvent::Asks(_)
            | CliEvent::Follow(_) => {}
        }
    }

    /// Takes the latest message as finished.
    pub fn finish_message(&mut self) {
        if self.answers.last() != Some(&self.message) {
            self.answers.push(self.message.clone());
        }
    }

    fn is_compaction(&self, message: &str) -> bool {
        self.compactions
            .iter()
            .any(|it| it.trim() == message.trim())
    }

    /// Whether the model has done anything at all.
    pub fn has_answer(&self) -> bool {
        !self.message.is_empty() || self.usage().tokens.is_some_and(|tokens| tokens > 0)
    }

    /// The CLI's total includes side requests that have no event, but may be late or missing.
    pub fn usage(&self) -> Usage {
        let requests = self.requests.values().copied();
        larger(self.total, requests.fold(self.without_id, plus))
    }

    /// When the last of the windows that are this full will reset.
    pub fn quota_reset(&self, percent: u8) -> Option<Timestamp> {
        let windows = self.quotas.values();
        let full = windows.filter(|(used, _)| *used >= f64::from(percent));
        full.map(|&(_, reset)| reset).max()
    }

    /// What the CLI's failure means, if it reported one and did not recover.
    pub fn failure(&self, agent: &str) -> Option<Ending> {
        let (kind, words) = self.failure.as_ref()?;
        Some(match kind {
            Failure::Transient => Ending::Limited(self.reset.or(self.quota_reset(100))),
            Failure::Permanent => Ending::Unusable(format!("{agent}: {}", text::line(words, 300))),
            Failure::Unknown => Ending::Failed,
        })
    }

    pub fn last_words(&self) -> Option<&str> {
        let mut messages = self.answers.iter().chain([&self.message]);
        let message = messages.rfind(|it| !self.is_compaction(it));
        let words = self.failure.as_ref().map(|(_, it)| it).or(message)?;
        Some(words.trim()).filter(|words| !words.is_empty())
    }

    /// From the latest answer that has one: a later one may only speak to the person.
    pub fn reply(&self) -> Option<Result<Value, String>> {
        let answers = self.answers.iter().filter(|it| !self.is_compaction(it));
        answers.rev().find_map(|answer| reply::find(answer))
    }
}

fn plus(a: Usage, b: Usage) -> Usage {
    merge(a, b, u64::saturating_add, |a, b| a + b)
}

fn larger(a: Usage, b: Usage) -> Usage {
    merge(a, b, u64::max, f64::max)
}

fn merge(a: Usage, b: Usage, tokens: fn(u64, u64) -> u64, usd: fn(f64, f64) -> f64) -> Usage {
    Usage {
        tokens: a.tokens.into_iter().chain(b.tokens).reduce(tokens),
        usd: a.usd.into_iter().chain(b.usd).reduce(usd),
    }
}

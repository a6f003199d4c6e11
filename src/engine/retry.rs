//! Turns that spend no attempt: usage limits, failures that changed nothing, unusable replies.

use std::time::Duration;

use jiff::Timestamp;

use super::cause::Cause;
use super::job::Action;
use super::state::Availability;
use super::{Effect, Fact, Phase, State, Step, Turn};
use crate::base::text;
use crate::turn::{Ending, Outcome, Role};

const FAILED: &str = "the agent failed and changed nothing";
const TRIES: u32 = 3;
const RETRY_AFTER: Duration = Duration::from_secs(2);
const FIRST_BACK_OFF: Duration = Duration::from_secs(5);
const LAST_BACK_OFF: Duration = Duration::from_mins(15);

impl State {
    /// The limits that hold this drive's agents: whether it is the fallback's, until when, and why.
    pub fn usage_limits(&self, now: Timestamp) -> Vec<(bool, Timestamp, String)> {
        let agents = self.drive.retries.agents.iter().zip([false, true]);
        let limit = |(agent, fallback): (&Availability, bool)| {
            let until = agent.until.filter(|&it| it > now && agent.why != FAILED)?;
            Some((fallback, until, agent.why.clone()))
        };
        agents.filter_map(limit).collect()
    }
}

impl Step<'_> {
    pub(super) fn limited(&mut self, fallback: bool, until: Timestamp, why: String) {
        let agent = &mut self.state.drive.retries.agents[usize::from(fallback)];
        if agent.until < Some(until) {
            (agent.until, agent.why) = (Some(until), why);
        }
    }

    fn agents(&self) -> &[Availability] {
        &self.state.drive.retries.agents[..=usize::from(self.state.drive.rules.has_fallback)]
    }

    fn after(&self, span: Duration) -> Timestamp {
        self.now
            .timestamp()
            .checked_add(span)
            .unwrap_or(Timestamp::MAX)
    }

    /// Whether the next turn is the fallback agent's. `None` if no agent can take it now.
    pub(super) fn free_agent(&self) -> Option<bool> {
        let now = self.now.timestamp();
        let free = |agent: &Availability| agent.until.is_none_or(|until| until <= now);
        self.agents().iter().position(free).map(|index| index == 1)
    }

    /// Waits for whichever agent is free first.
    pub(super) fn wait(&mut self) {
        let now = self.now.timestamp();
        let soonest = self.agents().iter().min_by_key(|agent| agent.until);
        let (until, why) = soonest.map_or((now, String::new()), |agent| {
            (agent.until.unwrap_or(now), agent.why.clone())
        });
        let since = *self.state.drive.retries.waiting_since.get_or_insert(now);
        let is_retry = until <= self.after(RETRY_AFTER) && self.state.drive.retries.failures > 0;
        if !is_retry && until.duration_since(since).unsigned_abs() > self.state.drive.rules.max_wait
        {
            let reset = until
                .to_zoned_datetime(self.now.time_zone().clone())
                .strftime("%Y-%m-%d %H:%M %Z");
            return self.raise(Cause::UsageLimit(reset.to_string()).because(&why));
        }
        let until = until.min(self.after(self.state.time_left()));
        let seconds = until
            .duration_since(now)
            .unsigned_abs()
            .as_secs_f64()
            .round() as u64;
        self.log(Fact::Waiting {
            until,
            seconds,
            why: why.clone(),
        });
        self.run(Phase::Waiting { until, why }, Action::Wait(until));
    }

    pub(super) fn retry_now(&mut self) {
        if matches!(self.state.phase, Phase::Waiting { .. }) {
            for agent in &mut self.state.drive.retries.agents {
                agent.until = None;
            }
            self.effects.push(Effect::Cancel);
        }
    }

    pub(super) fn note_limits(&mut self, turn: &Turn, ending: &Ending, outcome: &Outcome) {
        let now = self.now.timestamp();
        let ahead = |reset: &Option<Timestamp>| reset.filter(|&reset| reset > now);
        let index = usize::from(turn.fallback);
        let back_offs = self.state.drive.retries.agents[index].back_offs;
        let said = |what: &str| match text::line(&outcome.last_words, 160).as_str() {
            "" => what.to_owned(),
            words => format!("{what}: {words}"),
        };
        self.state.drive.retries.agents[index] = match ending {
            Ending::Limited(reset) if ahead(reset).is_some() => Availability {
                until: *reset,
                why: said("usage limit"),
                back_offs: 0,
            },
            Ending::Limited(_) => {
                let span = FIRST_BACK_OFF
                    .saturating_mul(1 << back_offs.min(16))
                    .min(LAST_BACK_OFF);
                Availability {
                    until: Some(self.after(span)),
                    why: said("backing off"),
                    back_offs: back_offs + 1,
                }
            }
            _ => {
                self.state.drive.retries.waiting_since = None;
                let why = "a quota window is nearly spent".to_owned();
                Availability {
                    until: ahead(&outcome.quota_reset),
                    why,
                    back_offs: 0,
                }
            }
        };
    }

    /// A turn failed and changed nothing.
    pub(super) fn failed_idle(&mut self, words: &str) {
        let until = Some(self.after(RETRY_AFTER));
        let retries = &mut self.state.drive.retries;
        retries.failures += 1;
        if retries.failures >= TRIES {
            let last = words
                .lines()
                .rfind(|line| !line.trim().is_empty())
                .unwrap_or("it printed nothing");
            let detail = format!("the agent failed {TRIES} times: {}", text::line(last, 200));
            return self.state.walls.queue(Cause::Broken(detail).because(words));
        }
        for agent in retries.agents.iter_mut().filter(|it| it.until < until) {
            agent.until = until;
            FAILED.clone_into(&mut agent.why);
        }
    }

    /// A reply that is required was unusable. The agent is asked once more.
    pub(super) fn complain(&mut self, role: Role, fault: &str, again: bool, words: &str) {
        let fault = text::line(fault, 300);
        if again {
            let detail = format!("no usable {role} reply, asked twice: {fault}");
            return self.state.walls.queue(Cause::Broken(detail).because(words));
        }
        self.warn(format!(
            "no usable {role} reply ({fault}); asking once more"
        ));
        self.state.drive.retries.complaint = Some(fault);
    }
}

//! Whether an agent that a person drives may stop, by the loop's own rules: the pin, the cap,
//! stalls and test counts. Each time that the agent is sent back is an attempt at all the checks.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::judge::{STALLS, combined, record};
use super::merge::{Trust, merge};
use super::state::{Count, Track};
use crate::base::text;
use crate::check::{Check, Outcome, Verdict};
use crate::contract::{Entry, Terms};

/// What is remembered of one session with an agent.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pin: Option<Terms>,
    /// The checks that the contract no longer has as they were first seen.
    changed: Vec<String>,
    /// How often the agent has been sent back since it was last let go.
    attempts: u32,
    entry: Entry,
    track: Track,
    counts: BTreeMap<String, Count>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ruling {
    /// It may stop. The text is for the person.
    Release(String),
    Hold(Vec<Failure>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Failure {
    pub check: Check,
    pub verdict: Verdict,
}

impl Session {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            ..Self::default()
        }
    }

    pub fn checks(&self) -> &[Check] {
        self.pin.as_ref().map_or(&[], |pin| &pin.checks)
    }

    pub fn is_holding(&self) -> bool {
        self.attempts > 0
    }

    /// Takes in the contract as it is now. While the agent works `unattended` to pass the checks,
    /// only an edit that tightens it applies.
    pub fn pin(&mut self, terms: Terms, unattended: bool) {
        let is_changed = |old: &&Check| {
            terms
                .check(&old.id)
                .is_none_or(|it| it.binding != old.binding)
        };
        let changed = self.checks().iter().filter(is_changed);
        self.changed = changed.map(|check| check.id.clone()).collect();
        match &mut self.pin {
            Some(pin) if unattended && self.attempts > 0 => {
                merge(pin, &pin.clone(), &terms, Trust::Turn)
            }
            pin => *pin = Some(terms),
        }
    }

    pub fn rule(&mut self, verdicts: &[(String, Verdict)]) -> Ruling {
        let failed = verdicts
            .iter()
            .filter(|(_, verdict)| verdict.outcome != Outcome::Pass);
        let failures: Vec<_> = failed
            .filter_map(|(id, verdict)| {
                let check = self.checks().iter().find(|check| check.id == *id)?.clone();
                let verdict = verdict.clone();
                Some(Failure { check, verdict })
            })
            .collect();
        if let Some(verdict) = combined(verdicts.iter().map(|(_, verdict)| verdict)) {
            let aimed = self.is_holding();
            record(&mut self.entry, &mut self.track, &verdict, aimed);
        }
        let fallen = self.fallen_counts(verdicts);
        let cap = self.pin.as_ref().map_or(0, |pin| pin.cap);

        let brief = |it: &Failure| format!("{}: {}", it.check.id, it.verdict.headline);
        let failing = failures.iter().map(brief).join("; ");
        let mut why = match failures
            .iter()
            .find(|it| it.verdict.outcome != Outcome::Fail)
        {
            Some(broken) => format!("a check cannot run ({})", brief(broken)),
            None if failures.is_empty() => self.green(verdicts.len()) + &fallen,
            None if self.entry.stalls >= STALLS => {
                format!(
                    "no progress: the checks failed alike {} times running ({failing})",
                    STALLS + 1
                )
            }
            None if self.attempts >= cap => {
                format!("the cap of {cap} is reached, and checks still fail ({failing})")
            }
            None => {
                self.attempts += 1;
                return Ruling::Hold(failures);
            }
        };
        if !self.changed.is_empty() {
            why = format!(
                "{} changed in the contract during this session; {why}",
                self.changed.join(", ")
            );
        }
        self.release();
        Ruling::Release(why)
    }

    /// The next failure starts the counts afresh.
    pub fn release(&mut self) {
        (self.attempts, self.entry.stalls) = (0, 0);
    }

    fn green(&mut self, passed: usize) -> String {
        self.counts.clear();
        let total = text::count(self.checks().len(), "check");
        let mut said = format!("{passed} of {total} passed");
        let unjudged = self.checks().iter().filter(|check| check.probe().is_none());
        let unjudged = unjudged.map(|check| &check.id).join(", ");
        if !unjudged.is_empty() {
            said += &format!("; no command decides {unjudged}, so that is yours to judge");
        }
        said
    }

    fn fallen_counts(&mut self, verdicts: &[(String, Verdict)]) -> String {
        let fallen = verdicts.iter().filter_map(|(id, verdict)| {
            let now = verdict.tests_run?;
            let count = self.counts.entry(id.clone()).or_default();
            let before = count.take(now, verdict.outcome == Outcome::Pass, None)?;
            Some(format!(
                "; {id} ran {now} of the {before} tests that it ran when it failed"
            ))
        });
        fallen.collect()
    }
}

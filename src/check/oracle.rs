//! Decides whether an agent that a person drives may stop. It does no I/O.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Check, Outcome, Verdict};
use crate::base::text;

/// The same evidence this many times running is no progress.
const STUCK: u32 = 3;

/// What is remembered of one session with an agent.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    checks: Vec<Check>,
    cap: u32,
    /// The checks that the contract no longer has as they were first seen.
    changed: Vec<String>,
    /// How often the agent has been sent back since it was last let go.
    holds: u32,
    evidence: String,
    repeats: u32,
    /// How many tests each check ran when it last failed.
    tests_run: BTreeMap<String, u64>,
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
        &self.checks
    }

    pub fn is_holding(&self) -> bool {
        self.holds > 0
    }

    /// Takes in the contract as it is now. While the agent works `unattended` to pass the checks,
    /// an edit can add one, but cannot change or remove one, or raise the cap.
    pub fn pin(&mut self, checks: &[Check], cap: u32, unattended: bool) {
        let changed = self.checks.iter().filter(|old| {
            !checks
                .iter()
                .any(|new| new.id == old.id && new.binding == old.binding)
        });
        self.changed = changed.map(|check| check.id.clone()).collect();
        if unattended && self.is_holding() {
            let added: Vec<_> = checks
                .iter()
                .filter(|new| self.checks.iter().all(|old| old.id != new.id))
                .cloned()
                .collect();
            self.checks.extend(added);
            self.cap = self.cap.min(cap);
        } else {
            self.checks = checks.to_vec();
            self.cap = cap;
        }
    }

    pub fn rule(&mut self, verdicts: &[(String, Verdict)]) -> Ruling {
        let failed = verdicts
            .iter()
            .filter(|(_, verdict)| verdict.outcome != Outcome::Pass);
        let failures: Vec<_> = failed
            .filter_map(|(id, verdict)| {
                let check = self.checks.iter().find(|check| check.id == *id)?.clone();
                let verdict = verdict.clone();
                Some(Failure { check, verdict })
            })
            .collect();
        let evidence = failures
            .iter()
            .map(|it| format!("{} {} ", it.check.id, it.verdict.signature))
            .collect();
        self.repeats = if evidence == self.evidence {
            self.repeats + 1
        } else {
            1
        };
        self.evidence = evidence;
        let counted = failures
            .iter()
            .filter_map(|it| Some((it.check.id.clone(), it.verdict.tests_run?)));
        self.tests_run.extend(counted);

        let brief = |it: &Failure| format!("{}: {}", it.check.id, it.verdict.headline);
        let failing = failures.iter().map(brief).collect::<Vec<_>>().join("; ");
        let mut why = match failures
            .iter()
            .find(|it| it.verdict.outcome != Outcome::Fail)
        {
            Some(broken) => format!("a check cannot run ({})", brief(broken)),
            None if failures.is_empty() => self.green(verdicts),
            None if self.repeats >= STUCK => {
                format!("no progress: the checks failed alike {STUCK} times running ({failing})")
            }
            None if self.holds >= self.cap => format!(
                "the cap of {} is reached, and checks still fail ({failing})",
                self.cap
            ),
            None => {
                self.holds += 1;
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
        (self.holds, self.repeats) = (0, 0);
    }

    fn green(&mut self, verdicts: &[(String, Verdict)]) -> String {
        let mut said = format!(
            "{} of {} passed",
            verdicts.len(),
            text::count(self.checks.len(), "check")
        );
        let unjudged = self.checks.iter().filter(|check| check.probe().is_none());
        let unjudged: Vec<_> = unjudged.map(|check| check.id.as_str()).collect();
        if !unjudged.is_empty() {
            said += &format!(
                "; no command decides {}, so that is yours to judge",
                unjudged.join(", ")
            );
        }
        for (id, verdict) in verdicts {
            if let (Some(before), Some(now)) = (self.tests_run.remove(id), verdict.tests_run)
                && now < before
            {
                said +=
                    &format!("; {id} ran {now} of the {before} tests that it ran when it failed");
            }
        }
        said
    }
}

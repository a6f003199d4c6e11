//! Finds the mechanical weaknesses of a set of checks.

mod effects;
mod hidden;
mod shallow;
mod suite;
mod watch;

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Check, Expect, Outcome, Probe, Verdict, grammar};
use crate::base::text;
use crate::shell::{Calls, Script};

#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The project, to tell its files from scratch files.
    pub root: &'a Path,
    /// What the checks showed before any work; empty if they have not run.
    pub verdicts: &'a [(String, Verdict)],
    /// The project's own test command, to offer where no check guards against regressions.
    pub guard: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// `None` where it is about the whole set; the rewrite is then a check to add.
    pub id: Option<String>,
    pub lens: Lens,
    pub message: String,
    /// A better check, for [`Check::typed`].
    pub rewrite: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Lens {
    Gameable,
    Incomplete,
    Proxy,
    #[strum(to_string = "out of reach")]
    OutOfReach,
}

/// One check, read for the rules.
struct Subject<'a> {
    check: &'a Check,
    probe: &'a Probe,
    script: Script,
    calls: Calls,
    verdict: Option<&'a Verdict>,
    context: &'a Context<'a>,
}

/// At most one finding of each kind for each check, and then any about the whole set.
pub fn lint(checks: &[Check], context: &Context<'_>) -> Vec<Finding> {
    let subjects: Vec<_> = checks
        .iter()
        // A held-out check is usually a copy of another, and would only repeat its findings.
        .filter(|check| !check.is_held_out())
        .filter_map(|check| Subject::new(check, context))
        .collect();
    let mut findings = Vec::new();
    for subject in &subjects {
        // The other rules would judge a command that the person did not mean.
        if let Some(stray) = hidden::stray_expectation(subject) {
            findings.push(Some(stray));
            continue;
        }
        let weakness = hidden::status(subject)
            .or_else(|| shallow::presence(subject))
            .or_else(|| shallow::silence(subject));
        findings.extend([
            watch::never_ends(subject),
            weakness,
            suite::uncounted(subject),
            suite::gives_no_count(subject).or_else(|| suite::stops_early(subject)),
            effects::side_effect(subject),
        ]);
    }
    let guarded = subjects.iter().any(|subject| {
        let green = subject
            .verdict
            .is_some_and(|it| it.outcome == Outcome::Pass);
        let is_guard = context
            .guard
            .is_some_and(|guard| subject.probe.command.ends_with(guard));
        subject.probe.can_fail() && (green || is_guard || suite::is_whole(subject))
    });
    if !guarded && !subjects.is_empty() {
        findings.push(Some(Finding {
            id: None,
            lens: Lens::Incomplete,
            message: "no check guards what works today, so the goal can be met by breaking it; add the project's whole test suite".into(),
            rewrite: context.guard.map(|guard| Check::typed("", guard).text),
        }));
    }
    findings.into_iter().flatten().collect()
}

impl<'a> Subject<'a> {
    fn new(check: &'a Check, context: &'a Context<'a>) -> Option<Self> {
        let probe = check.probe()?;
        let verdict = context.verdicts.iter().find(|(id, _)| *id == check.id);
        Some(Self {
            check,
            probe,
            script: Script::parse(&probe.command),
            calls: Calls::of(&probe.command),
            verdict: verdict.map(|(_, verdict)| verdict),
            context,
        })
    }

    /// Only the exit status decides, and it must be 0.
    fn wants_success(&self) -> bool {
        self.probe
            .expect
            .iter()
            .all(|expect| matches!(expect, Expect::Exit(0) | Expect::NoneFailed))
    }

    fn finding(&self, lens: Lens, message: impl Into<String>, rewrite: Option<String>) -> Finding {
        Finding {
            id: Some(self.check.id.clone()),
            lens,
            message: text::line(&message.into(), 300),
            rewrite,
        }
    }

    fn with_command(&self, command: &str) -> String {
        self.rewritten(command, &self.probe.expect)
    }

    /// The check with another command and expectations. Its label and its limits stay.
    fn rewritten(&self, command: &str, expect: &[Expect]) -> String {
        let wanted = Probe {
            command: command.trim().to_owned(),
            expect: expect.to_vec(),
            ..self.probe.clone()
        };
        let labelled = self.check.label != text::line(&self.probe.command, grammar::LABEL_CHARS);
        let short = wanted.written(if labelled { &self.check.label } else { "" });
        match Check::typed("", &short).probe() == Some(&wanted) {
            true => short,
            false => self.check.bound_to(&wanted.written("")).text,
        }
    }
}

#[cfg(test)]
mod tests;

//! Checks whose outcome does not reach the verdict.

use super::{Finding, Lens, Subject};
use crate::check::{Expect, Relation, expect};
use crate::shell::{FILTERS, Joint, Pipeline, Stage, Statuses, among};

/// At the head of a pipe, their status says little.
const SOURCES: &str = "cat echo printf grep rg ls find git sed awk head tail sort wc comm diff seq";

/// `cargo test → passed ≥ 3`, typed without backticks, is all one command.
pub fn stray_expectation(subject: &Subject<'_>) -> Option<Finding> {
    let command = &subject.probe.command;
    let last = subject.script.0.last()?.stages.last()?;
    let arrow = last.words.iter().find(|word| among("→ ≥ ≤ -", &word.raw))?;
    let at = command.rfind(&format!(
        " {}",
        if arrow.raw == "-" { "->" } else { &arrow.raw }
    ))?;
    let expect = expect::parse(&command[at..]).ok()?;
    let message = "its expectation is inside the command, so the shell gets it; put only the command between backticks";
    Some(subject.finding(
        Lens::Proxy,
        message,
        Some(subject.rewritten(&command[..at], &expect)),
    ))
}

pub fn status(subject: &Subject<'_>) -> Option<Finding> {
    swallowed(subject).or_else(|| piped(subject)).or_else(|| {
        let message =
            "it cannot fail, whatever the project holds; use a command that tests the goal";
        (!subject.probe.can_fail()).then(|| subject.finding(Lens::Gameable, message, None))
    })
}

/// `x || true` and `x; echo $?`.
fn swallowed(subject: &Subject<'_>) -> Option<Finding> {
    let command = &subject.probe.command;
    let [.., before, last] = subject.script.0.as_slice() else {
        return None;
    };
    let tail = command[last.span.clone()].trim();
    let ignores_status =
        last.stages.len() == 1 && among("true : echo printf exit", program(&last.stages[0]));
    if last.joint == Joint::And || !ignores_status || Statuses::of(command).nonzero {
        return None;
    }
    let prints_status = tail.contains("$?");
    let expect = match subject.probe.expect.as_slice() {
        [Expect::Number(Relation::Equal, code)] if prints_status => {
            vec![Expect::Exit(code.parse().ok()?)]
        }
        // `grep -c x f || true` is judged by its number, and `a && echo yes || echo no` by its word.
        [Expect::Number(..)] => return None,
        [_, ..] if tail.starts_with("echo") && !subject.wants_success() => return None,
        all => all.to_vec(),
    };
    let joint = if last.joint == Joint::Or { "||" } else { ";" };
    let message = format!("`{joint} {tail}` throws the command's exit status away");
    let rest = &command[..before.span.end];
    let rewrite = Statuses::of(rest)
        .nonzero
        .then(|| subject.rewritten(rest, &expect));
    Some(subject.finding(Lens::Gameable, message, rewrite))
}

/// A pipe ends with its last command's status.
fn piped(subject: &Subject<'_>) -> Option<Finding> {
    let command = &subject.probe.command;
    if command.contains("pipefail") || command.contains("PIPESTATUS") {
        return None;
    }
    let hides = |pipeline: &&Pipeline| match pipeline.stages.as_slice() {
        [first, .., last] => {
            !among(SOURCES, program(first))
                || (subject.wants_success() && among(FILTERS, program(last)))
        }
        _ => false,
    };
    let pipeline = subject.script.0.iter().find(hides)?;
    let message = format!(
        "the pipe hides the status of `{}`, so the check can pass when that fails",
        program(&pipeline.stages[0])
    );
    let head = || {
        let end = pipeline.span.start + command[pipeline.span.clone()].find(" | ")?;
        let one_pipe =
            command[..end].matches('|').count() == 0 && pipeline.span.end == command.len();
        (one_pipe && subject.wants_success() && !pipeline.negated).then(|| &command[..end])
    };
    let texts: Vec<_> = pipeline.stages[1]
        .words
        .iter()
        .map(|word| word.text.as_str())
        .collect();
    let rewrite = match (head(), texts.as_slice()) {
        (Some(head), _)
            if pipeline.stages[1..]
                .iter()
                .all(|it| among(FILTERS, program(it))) =>
        {
            Some(subject.with_command(head))
        }
        (Some(head), ["grep", wanted] | ["grep", "-q" | "-F" | "-qF", wanted])
            if pipeline.stages.len() == 2 && !wanted.contains(['^', '$', '*', '[', '\\', '.']) =>
        {
            Some(subject.rewritten(head, &[Expect::Contains((*wanted).to_owned())]))
        }
        // Under `!`, a failure at the head would pass the check.
        _ if pipeline.negated => None,
        _ => Some(subject.with_command(&format!("set -o pipefail; {command}"))),
    };
    Some(subject.finding(Lens::Gameable, message, rewrite))
}

fn program(stage: &Stage) -> &str {
    stage.command().next().map_or("(…)", |word| &word.text)
}

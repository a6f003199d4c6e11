//! Checks that look at too little, or say too little.

use super::{Finding, Lens, Subject};
use crate::check::{Expect, Outcome, Relation};
use crate::shell::{Call, among};

const MUTES: [&str; 7] = [
    " >/dev/null 2>&1",
    " > /dev/null 2>&1",
    " &>/dev/null",
    " &> /dev/null",
    " >/dev/null",
    " > /dev/null",
    " 2>/dev/null",
];

/// It only asks whether some text, or some file, is there.
pub fn presence(subject: &Subject<'_>) -> Option<Finding> {
    let at_least = |it: &Expect| {
        matches!(
            it,
            Expect::Exit(0) | Expect::Number(Relation::AtLeast | Relation::Above, _)
        )
    };
    let finds_text = |call: &Call| is_grep(call) && !call.has(&["-x", "-v", "-L"]);
    let finds_file =
        |call: &Call| is_test(call) && call.has(&["-f", "-e", "-d"]) && !call.has(&["!"]);
    let calls = || subject.calls.all.iter().filter(|it| it.program() != "cd");
    let negated = subject.script.0.iter().any(|pipeline| pipeline.negated);
    if negated
        || !subject.probe.expect.iter().all(at_least)
        || !calls().all(|it| finds_text(it) || finds_file(it))
    {
        return None;
    }
    let command = &subject.probe.command;
    Some(if calls().any(finds_text) {
        let message = "it only looks for text, which a comment would satisfy; run the code that the text stands for";
        let guard = subject.context.guard.filter(|_| subject.wants_success());
        let rewrite = guard.map(|guard| subject.with_command(&format!("({command}) && {guard}")));
        subject.finding(Lens::Proxy, message, rewrite)
    } else {
        let message = "it only asks that a file exists, which an empty one would satisfy; test what the file holds or does";
        let filled = command.replace(" -f ", " -s ").replace(" -e ", " -s ");
        subject.finding(
            Lens::Proxy,
            message,
            (filled != *command).then(|| subject.with_command(&filled)),
        )
    })
}

/// It fails in the same way however near the goal is, so every attempt looks like a stall.
pub fn silence(subject: &Subject<'_>) -> Option<Finding> {
    let command = &subject.probe.command;
    let quiet = |call: &Call| {
        is_test(call)
            || (is_grep(call) && call.has(&["-q", "--quiet"]))
            || (call.program() == "cmp" && call.has(&["-s"]))
    };
    let unmuted = MUTES
        .iter()
        .fold(command.clone(), |rest, mute| rest.replace(mute, ""));
    let muted = MUTES[..6].iter().any(|mute| command.ends_with(mute));
    let silent = match subject
        .verdict
        .filter(|verdict| verdict.outcome == Outcome::Fail)
    {
        Some(verdict) => verdict.excerpt.trim().is_empty(),
        None => {
            muted || (subject.script.0.len() == 1 && subject.calls.all.last().is_some_and(quiet))
        }
    };
    if !silent || !subject.wants_success() {
        return None;
    }
    let rewrite = with_output(subject).or_else(|| muted.then(|| subject.with_command(&unmuted)));
    let message = "it prints nothing when it fails, so progress cannot show and two attempts end at no-progress; print a count, or what is wrong";
    Some(subject.finding(Lens::Incomplete, message, rewrite))
}

/// The same test in a form that shows what it found.
fn with_output(subject: &Subject<'_>) -> Option<String> {
    let [pipeline] = subject.script.0.as_slice() else {
        return None;
    };
    let [stage] = pipeline.stages.as_slice() else {
        return None;
    };
    let words: Vec<_> = stage.words.iter().map(|word| word.raw.as_str()).collect();
    match (pipeline.negated, words.as_slice()) {
        (true, [grep @ ("grep" | "rg"), options, rest @ ..])
            if options.starts_with('-') && !options.starts_with("--") =>
        {
            let command = format!("{grep} {} {}", options.replace('q', "n"), rest.join(" "));
            Some(subject.rewritten(&command, &[Expect::Empty]))
        }
        (false, ["cmp", "-s", left, right]) => {
            Some(subject.with_command(&format!("diff {left} {right}")))
        }
        (false, ["test" | "[" | "[[", "-z", value] | [_, "-z", value, "]" | "]]"]) => {
            Some(subject.rewritten(substituted(value)?, &[Expect::Empty]))
        }
        (false, ["test", value, operator, number] | [_, value, operator, number, "]" | "]]"]) => {
            let relation = match *operator {
                "-eq" | "=" | "==" => Relation::Equal,
                "-ge" => Relation::AtLeast,
                "-le" => Relation::AtMost,
                "-gt" => Relation::Above,
                "-lt" => Relation::Below,
                _ => return None,
            };
            let number = number.trim_matches('"').parse::<i64>().ok()?.to_string();
            Some(subject.rewritten(substituted(value)?, &[Expect::Number(relation, number)]))
        }
        _ => None,
    }
}

/// The command in `"$(command)"`.
fn substituted(word: &str) -> Option<&str> {
    word.trim_matches('"').strip_prefix("$(")?.strip_suffix(')')
}

fn is_grep(call: &Call) -> bool {
    among("grep egrep fgrep rg", call.program())
}

fn is_test(call: &Call) -> bool {
    among("test [ [[", call.program())
}

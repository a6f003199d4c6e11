//! Checks that change things. They run before any work, and again after every turn.

use std::path::Path;

use itertools::Itertools;

use super::{Finding, Lens, Subject};
use crate::shell::safety::Policy;
use crate::shell::{Call, among, written_files};

const SCRATCH: &str =
    "target build dist out tmp coverage node_modules __pycache__ .cache .pytest_cache";
const GIT_WRITES: &str =
    "add commit checkout switch stash merge rebase pull reset restore apply tag";

pub fn side_effect(subject: &Subject<'_>) -> Option<Finding> {
    let command = &subject.probe.command;
    let finding = |deed: String, rewrite| {
        let message = format!("it {deed}, and it runs after every turn; a check should only look");
        subject.finding(Lens::Gameable, message, rewrite)
    };
    if let Some(danger) = Policy::default().command(command) {
        return Some(finding(
            format!("runs `{}` ({})", danger.action, danger.class),
            None,
        ));
    }
    for call in &subject.calls.all {
        if let Some(looking) = only_looking(call) {
            let rewrite = command
                .contains(&call.source())
                .then(|| command.replacen(&call.source(), &looking, 1));
            return Some(finding(
                "rewrites the files that it judges".into(),
                rewrite.map(|it| subject.with_command(&it)),
            ));
        }
        if call.program() == "git"
            && call
                .operands(&["-C", "-c"])
                .first()
                .is_some_and(|it| among(GIT_WRITES, it))
            && !call.has(&["--check", "--list", "-l", "list"])
        {
            return Some(finding(
                format!("changes the repository with `{}`", call.source()),
                None,
            ));
        }
    }
    let in_project = |path: &String| {
        let inside = Path::new(path).starts_with(subject.context.root) || !path.starts_with('/');
        inside && !path.ends_with(".log") && !path.split('/').any(|part| among(SCRATCH, part))
    };
    let path = written_files(command).into_iter().find(in_project)?;
    Some(finding(format!("writes to {path}"), None))
}

/// For a formatter or a fixer, the same call in the form that changes nothing.
fn only_looking(call: &Call) -> Option<String> {
    let words = || call.all_words().map(|word| word.raw.as_str());
    let swap = |old: &str, new: &str| {
        let swapped = words().map(|word| if among(old, word) { new } else { word });
        let swapped = swapped.filter(|word| !word.is_empty()).join(" ");
        words().any(|word| among(old, word)).then_some(swapped)
    };
    let looks = words().any(|word| among("--check --check-only --diff", word));
    match (call.program(), call.args().next()) {
        ("cargo" | "ruff" | "deno", Some(verb @ ("fmt" | "format"))) if !looks => {
            swap(verb, &format!("{verb} --check"))
        }
        (program @ ("black" | "isort" | "rustfmt"), _) if !looks => {
            swap(program, &format!("{program} --check"))
        }
        ("prettier", _) => swap("--write -w", "--check"),
        ("gofmt", _) => swap("-w", "-l").map(|listing| format!("test -z \"$({listing})\"")),
        ("jest" | "vitest", _) => swap("-u --update --updateSnapshot", ""),
        ("eslint" | "ruff" | "cargo" | "biome" | "stylelint" | "npm" | "pnpm" | "yarn", _) => {
            swap("--fix --write --allow-dirty", "")
        }
        _ => None,
    }
}

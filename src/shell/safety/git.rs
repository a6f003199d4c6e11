//! Git commands that lose work, rewrite history or publish it.

use super::Class::{self, Deploy, DestructiveVcs, Outbound, Secrets};
use super::those_that_hold;
use crate::shell::{Call, among};

const VALUED: [&str; 8] = [
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "-o",
    "-m",
    "-b",
    "--source",
];

pub fn classes(call: &Call) -> Vec<Class> {
    if call.program() != "git" {
        return Vec::new();
    }
    let operands = call.operands(&VALUED);
    let everything = |paths: &[&str]| paths.iter().any(|path| among(". ./ :/ *", path));
    let destroys = match operands.as_slice() {
        ["push", targets @ ..] => return push(call, targets),
        ["credential", "fill"] => return vec![Secrets],
        ["send-email", ..] => return vec![Outbound],
        ["reset", ..] => call.has(&["--hard"]),
        ["clean", ..] => call.has(&["-f", "--force"]) && !call.has(&["-n"]),
        ["branch", ..] => {
            call.has(&["-D"]) || (call.has(&["-d", "--delete"]) && call.has(&["-f", "--force"]))
        }
        ["checkout" | "switch", paths @ ..] => {
            everything(paths) || call.has(&["-f", "--force", "--discard-changes"])
        }
        ["restore", paths @ ..] => {
            everything(paths) && (!call.has(&["-S", "--staged"]) || call.has(&["-W", "--worktree"]))
        }
        ["gc", ..] => call.args().any(|arg| among("--prune=now --prune=all", arg)),
        ["update-ref", ..] => call.has(&["-d"]),
        ["filter-repo", ..] => !call.has(&["--analyze"]),
        ["filter-branch", ..]
        | ["stash", "clear" | "drop", ..]
        | ["reflog", "expire" | "delete", ..] => true,
        _ => false,
    };
    Vec::from_iter(destroys.then_some(DestructiveVcs))
}

fn push(call: &Call, targets: &[&str]) -> Vec<Class> {
    if call.has(&["-n"]) {
        return Vec::new();
    }
    let forcing = [
        "-f",
        "--force",
        "--force-with-lease",
        "-d",
        "--delete",
        "--mirror",
        "--prune",
    ];
    let forces = call.has(&forcing) || targets.iter().any(|target| target.starts_with(['+', ':']));
    let remote = targets.first().copied().unwrap_or("origin");
    those_that_hold([
        (forces, DestructiveVcs),
        (among("heroku dokku prod production", remote), Deploy),
        (!remote.starts_with(['/', '.']), Outbound),
    ])
}

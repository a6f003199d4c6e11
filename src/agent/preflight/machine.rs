//! Has the machine what a drive needs: git, bash, room on its disks, a way to tell the person?

use std::path::Path;

use super::{Context, Depth, Diagnosis};
use crate::notice::Awake;
use crate::project::{Git, Repository};
use crate::shell::{self, Calls};
use crate::{notice, snapshot};

const MIB: u64 = 1024 * 1024;
const DISK_FULL: u64 = 16 * MIB;
const DISK_LOW: u64 = 1024 * MIB;

pub fn examine(cx: &Context<'_>) -> Vec<Diagnosis> {
    let mut found = vec![git(cx)];
    if cx.env.find("bash", &cx.project.root).is_none() {
        found.push(Diagnosis::problem(
            "checks",
            "bash is not on PATH, and checks run under it",
            "install bash, or mend PATH",
        ));
    }
    let disks = [&cx.project.root, &cx.project.state].map(|path| free_space(path));
    found.extend(
        disks
            .into_iter()
            .flatten()
            .min()
            .map(|(free, path)| disk(free, path)),
    );
    found.extend(notices(cx));
    found.extend(sleep(cx));
    found.extend(patterns(cx));
    found
}

fn git(cx: &Context<'_>) -> Diagnosis {
    let root = &cx.project.root;
    if cx.env.find("git", root).is_none() {
        return Diagnosis::problem(
            "git",
            "git is not on PATH, and snapshots need it",
            "install git, or mend PATH",
        );
    }
    let repository = Repository::at(root);
    if cx.depth == Depth::Thorough && repository.is_some() && is_another_users(cx) {
        let path = shell::quote(&root.to_string_lossy());
        return Diagnosis::problem(
            "git",
            "git refuses this repository for its \"dubious ownership\", so commits, worktrees and any check that calls git fail",
            format!("if you trust it: git config --global --add safe.directory {path}"),
        );
    }
    if let Some(what) = repository.as_ref().and_then(|it| it.under_way(cx.env)) {
        return Diagnosis::warning(
            "git",
            format!("a {what} is under way"),
            "finish it or abort it first",
        );
    }
    Diagnosis::ok(
        "git",
        match &cx.project.branch {
            Some(branch) => format!("on branch {branch}"),
            None if repository.is_some() => "on no branch".to_owned(),
            None => "no repository; snapshots and undo work all the same".to_owned(),
        },
    )
}

fn is_another_users(cx: &Context<'_>) -> bool {
    let git = Git::in_project(&cx.project.root, cx.env);
    // The advice is the same in every language.
    let answer = git.and_then(|git| git.run(&["rev-parse", "--git-dir"]));
    answer.is_err_and(|error| error.message.contains("safe.directory"))
}

fn sleep(cx: &Context<'_>) -> Option<Diagnosis> {
    let is_asked = cx.depth == Depth::Thorough && cx.settings.keep_awake;
    let refusal = is_asked.then(|| Awake::refusal(cx.env))??;
    Some(Diagnosis::warning(
        "sleep",
        format!(
            "the system refused to stay awake, so it may sleep in the middle of a drive: {refusal}"
        ),
        "start the drive from a local login, or turn sleep off; where it never sleeps, set keep_awake = false",
    ))
}

fn patterns(cx: &Context<'_>) -> Vec<Diagnosis> {
    let scopes = cx.terms.iter().map(|terms| &terms.scope);
    let next = "check its spelling and case: paths start at the project's root";
    scopes
        .flat_map(|it| snapshot::unmatched(&cx.project.root, &it.protect, &it.paths))
        .map(|text| Diagnosis::warning("scope", text, next))
        .collect()
}

/// On the disk that holds `path`, or would.
fn free_space(path: &Path) -> Option<(u64, &Path)> {
    let disk = path
        .ancestors()
        .find_map(|it| rustix::fs::statvfs(it).ok())?;
    // Some network and virtual file systems give no size at all.
    (disk.f_blocks > 0).then(|| (disk.f_bavail.saturating_mul(disk.f_frsize), path))
}

fn disk(free: u64, path: &Path) -> Diagnosis {
    let low = format!("only {} MiB are free for {}", free / MIB, path.display());
    match free {
        ..DISK_FULL => Diagnosis::problem("disk", low, "free some disk space"),
        DISK_FULL..DISK_LOW => Diagnosis::warning("disk", low, "free some before a long drive"),
        _ => Diagnosis::ok("disk", format!("{} GiB free", free / MIB / 1024)),
    }
}

fn notices(cx: &Context<'_>) -> Option<Diagnosis> {
    let notify = &cx.settings.notify;
    let calls = Calls::of(notify.command.as_deref().unwrap_or_default());
    let mut programs = calls.needed_programs().into_iter();
    if let Some(program) = programs.find(|it| cx.env.find(it, &cx.project.root).is_none()) {
        let text = format!("[notify] command needs {program}, which is not there");
        return Some(Diagnosis::warning(
            "notices",
            text,
            "install it, or mend the command",
        ));
    }
    let desktop = notify.desktop && notice::desktop_program(cx.env).is_some();
    let ways = [
        desktop.then_some("on the desktop"),
        notify.ntfy().map(|_| "by ntfy"),
        notify.command.as_ref().map(|_| "by [notify] command"),
    ];
    let ways = Vec::from_iter(ways.into_iter().flatten()).join(", and ");
    if ways.is_empty() {
        let text = "only an open terminal will tell you of a wall";
        let hint = "set [notify.ntfy] or [notify] command to hear of it elsewhere";
        // Not at every start: whoever runs it so is usually watching, or a CI job.
        return (cx.depth != Depth::Quick).then(|| Diagnosis::warning("notices", text, hint));
    }
    Some(Diagnosis::ok("notices", ways))
}

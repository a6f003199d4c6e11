//! Gives a new worktree what the checkout has and its last commit lacks.

use std::fs;
use std::path::Path;

use crate::base::{At, Result, file, limits};
use crate::project::{Git, Project};
use crate::settings::{PROJECT_FILE, PROMPTS_FOLDER};
use crate::snapshot::{copy_all, name};
use crate::status::Status;
use crate::task;

/// A loop needs these even where git ignores them.
const SETTINGS: [&str; 4] = [
    PROJECT_FILE,
    PROMPTS_FOLDER,
    ".forge/config.json",
    ".forge/CONTEXT.md",
];

pub fn changes(git: &Git, checkout: &Path, worktree: &Project) -> Result<()> {
    // Otherwise `git status` would write to the checkout's index.
    let git = git.with("GIT_OPTIONAL_LOCKS", "0");
    let status = git.run(&[
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
    ])?;
    let paths = name::split(&status).filter_map(|line| Some(name::path(line.get(3..)?)));
    let (present, removed): (Vec<_>, Vec<_>) = paths
        .filter(|path| !path.starts_with(".forge"))
        // Of folders it lists only nested repositories, and those that have replaced a file.
        .partition(|path| fs::symlink_metadata(checkout.join(path)).is_ok_and(|it| !it.is_dir()));
    for path in removed {
        let copy = worktree.root.join(path);
        if fs::symlink_metadata(&copy).is_ok_and(|found| !found.is_dir()) {
            worktree.writable(copy.parent().unwrap_or(&copy))?;
            fs::remove_file(&copy).at("remove", &copy)?;
        }
    }
    for path in present.into_iter().chain(SETTINGS.map(Into::into)) {
        let copy = worktree.root.join(&path);
        // Behind a link that leads out, both checkouts have the one file.
        if worktree.writable(copy.parent().unwrap_or(&copy)).is_ok() {
            replace(&checkout.join(&path), &copy)?;
        }
    }
    Ok(())
}

/// Copies the contract and its members to the worktree's own forge root.
pub fn contract(checkout: &Project, worktree: &Project) -> Result<()> {
    let Some(text) = file::read_text(&checkout.contract(), limits::CONTRACT_BYTES)? else {
        return Ok(());
    };
    let status = Status::read(checkout, false)?;
    task::write(worktree, &Vec::from_iter(&status.tasks))?;
    if status.terms.is_none_or(|terms| terms.tasks.is_none()) {
        replace(
            &checkout.forge.join("backlog"),
            &worktree.forge.join("backlog"),
        )?;
    }
    // Moving house does not approve a held edit.
    let pinned = status.held.edit.map_or(text, |(pinned, _)| pinned);
    file::write(&worktree.contract(), pinned)
}

fn replace(from: &Path, to: &Path) -> Result<()> {
    if fs::symlink_metadata(from).is_err() {
        return Ok(());
    }
    let _ = fs::remove_file(to).or_else(|_| fs::remove_dir_all(to));
    copy_all(from, to).at("copy", from)
}

//! Gives a new worktree what the checkout has and its last commit lacks.

use std::fs;
use std::path::Path;

use super::{nested, start};
use crate::base::{At, Result, file, limits};
use crate::contract::Terms;
use crate::project::{Git, Project, Repository};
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
    repository(git, checkout, worktree, Path::new(""))?;
    SETTINGS
        .iter()
        .try_for_each(|path| copy(checkout, worktree, Path::new(path)))
}

/// The uncommitted changes of the repository in `folder`, and the repositories in it with theirs.
fn repository(git: &Git, checkout: &Path, worktree: &Project, folder: &Path) -> Result<()> {
    let status = start::status(&git.within(&checkout.join(folder)))?;
    let paths = status.iter().map(|(_, path)| folder.join(name::path(path)));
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
    present
        .iter()
        .try_for_each(|path| copy(checkout, worktree, path))?;
    repositories_in(git, checkout, worktree, folder)
}

/// Makes the repositories nested in the worktree as they are in `checkout`.
pub fn repositories(git: &Git, checkout: &Path, worktree: &Project) -> Result<()> {
    repositories_in(git, checkout, worktree, Path::new(""))
}

fn repositories_in(git: &Git, checkout: &Path, worktree: &Project, folder: &Path) -> Result<()> {
    for inner in nested::list(git, &checkout.join(folder))? {
        let inner = folder.join(inner);
        nested::clone(
            git,
            &checkout.join(&inner),
            &worktree.root.join(&inner),
            None,
            worktree,
        )?;
        repository(git, checkout, worktree, &inner)?;
    }
    Ok(())
}

/// Adds what is missing: the ignored files that the settings name, and for a branch that had lost
/// its worktree, the submodules that it records.
pub fn before_setup(
    git: &Git,
    checkout: &Path,
    worktree: &Project,
    ignored: &[String],
) -> Result<()> {
    for inner in nested::list(git, checkout)? {
        let (from, to) = (checkout.join(&inner), worktree.root.join(&inner));
        let recorded = format!("HEAD:{}", inner.display());
        if Repository::at(&to).is_none()
            && let Some(commit) = git.within(&worktree.root).id(&recorded)
        {
            let is_known = git
                .within(&from)
                .has_commit(&format!("{commit}^{{commit}}"))?;
            nested::clone(git, &from, &to, is_known.then_some(&commit), worktree)?;
        }
    }
    ignored
        .iter()
        .try_for_each(|path| copy_if_missing(checkout, worktree, Path::new(path)))
}

/// Copies the loop's task list and charter if git did not bring them, with the pages beside them.
pub fn sources(checkout: &Path, worktree: &Project, terms: &Terms) -> Result<()> {
    for path in terms.task_list.iter().chain(&terms.charter).map(Path::new) {
        if path.is_absolute() || worktree.root.join(path).exists() {
            continue;
        }
        copy_if_missing(checkout, worktree, path)?;
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
        for page in folder
            .into_iter()
            .flat_map(|it| file::entries(&checkout.join(it)))
        {
            if let (Some(name), true) = (page.file_name(), page.extension() == Some("md".as_ref()))
            {
                copy_if_missing(checkout, worktree, &path.with_file_name(name))?;
            }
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
    if let Some(terms) = &status.terms {
        sources(&checkout.root, worktree, terms)?;
    }
    task::write(worktree, &Vec::from_iter(&status.tasks))?;
    if status.terms.is_none_or(|terms| terms.tasks.is_none()) {
        replace(
            &checkout.forge.join("backlog"),
            &worktree.forge.join("backlog"),
        )?;
    }
    // A copy does not approve a held edit.
    let pinned = status.held.edit.map_or(text, |(pinned, _)| pinned);
    file::write(&worktree.contract(), pinned)
}

fn copy_if_missing(checkout: &Path, worktree: &Project, path: &Path) -> Result<()> {
    match fs::symlink_metadata(worktree.root.join(path)) {
        Ok(_) => Ok(()),
        Err(_) => copy(checkout, worktree, path),
    }
}

fn copy(checkout: &Path, worktree: &Project, path: &Path) -> Result<()> {
    let to = worktree.root.join(path);
    match worktree.inside(&to) {
        Some(_) => replace(&checkout.join(path), &to),
        // Behind a link that leads out, both checkouts have the one file.
        None => Ok(()),
    }
}

fn replace(from: &Path, to: &Path) -> Result<()> {
    if fs::symlink_metadata(from).is_err() {
        return Ok(());
    }
    let _ = fs::remove_file(to).or_else(|_| fs::remove_dir_all(to));
    copy_all(from, to).at("copy", from)
}

//! Puts a loop in a worktree of its own, and begins one from the result of another.

use std::collections::HashSet;

use jiff::Timestamp;

use super::list::{self, Loop};
use super::merged;
use super::trees::Trees;
use crate::archive::{After, Record};
use crate::base::{Env, Error, Result};
use crate::project::{Git, Project, lock};
use crate::settings::{PROJECT_FILE, Settings};
use crate::snapshot::{self, Files, Restorer};
use crate::worktree::start::{self, Uncommitted};
use crate::worktree::{self, Contract};

/// Makes the worktree `name`, and has `write` put a loop there. The checkout is not changed.
pub fn enqueue(
    checkout: &Project,
    env: &Env,
    settings: &Settings,
    name: &str,
    after: Option<&str>,
    write: impl FnOnce(&Project) -> Result<Project>,
) -> Result<Project> {
    let after = after.map(|earlier| link(checkout, env, name, earlier));
    let after = after.transpose()?.flatten();
    // What it has to install is not known until it has the earlier loop's files.
    let settings = Settings {
        setup: settings.setup.clone().filter(|_| after.is_none()),
        ..settings.clone()
    };
    let is_new = (list::checkouts(checkout, env).iter()).all(|it| it.worktree_name() != Some(name));
    let project = worktree::open_with(checkout, env, &settings, name, Contract::None)?;
    merged::recover(&project)?;
    if is_new || after.is_some() {
        // Before the contract, so that no queue can find the loop ready. A worktree that was
        // removed by hand may have left a record.
        let mut record = Record::read(&project);
        record.after = after;
        record.write(&project)?;
    }
    let project = write(&project)?;
    lock::make_known(&project)?;
    Ok(project)
}

/// `None` if there is nothing to wait for, since the checkout has that loop's work.
fn link(checkout: &Project, env: &Env, name: &str, earlier: &str) -> Result<Option<After>> {
    if list::loops(checkout, env).iter().any(|it| it.name == name) {
        return Err(Error::usage(format!("{name} has a loop already"))
            .hint("--after needs a new worktree, so choose another name"));
    }
    let earlier = list::find(checkout, env, earlier)?;
    match &earlier.record.landed {
        _ if earlier.project.worktree_name().is_some() => Ok(Some(After {
            name: earlier.name,
            since: Timestamp::now(),
            received: false,
        })),
        Some(landed) if landed.pull_request.is_none() => Ok(None),
        _ => Err(
            Error::usage(format!("{} is not in a worktree", earlier.name))
                .hint("--after takes a name that was given to --worktree"),
        ),
    }
}

/// The loop that this one builds on. Once that has landed and gone, its name may be another's.
pub fn predecessor(project: &Project, record: &Record, env: &Env) -> Option<Loop> {
    let after = record.after.as_ref()?;
    let has_left = |it: &Loop| {
        let end = it.record.end.as_ref();
        it.name == after.name
            && it.record.landed.is_some()
            && end.is_some_and(|end| end.archived >= after.since)
    };
    let mut live = list::loops(project, env).into_iter();
    let live = live.find(|it| it.name == after.name && it.project.worktree_name().is_some());
    let gone = || list::past(project, env).into_iter().rfind(has_left);
    match live {
        Some(live) if live.record.made <= after.since => Some(live),
        live => gone().or(live),
    }
}

/// This loop and those that it builds on, as far back as they still have their worktrees.
fn chain(last: &Loop, env: &Env) -> impl Iterator<Item = Loop> {
    let earlier = |it: &Loop| predecessor(&it.project, &it.record, env);
    // A worktree that was removed by hand and made again can close a circle.
    let mut seen = HashSet::new();
    std::iter::successors(Some(last.clone()), earlier)
        .take_while(move |it| !it.is_past() && seen.insert(it.name.clone()))
}

/// Readies a loop's folder for a drive, and returns what to warn of. It is refused while the loop
/// still waits for another.
pub fn prepare(project: &Project, env: &Env, settings: &Settings) -> Result<Vec<String>> {
    let mut warnings = merged::recover_landing(project)?;
    let mut record = Record::read(project);
    let Some(after) = record.after.clone().filter(|after| !after.received) else {
        return Ok(warnings);
    };
    let name = &after.name;
    let earlier = predecessor(project, &record, env)
        .filter(Loop::is_met)
        .ok_or_else(|| {
            Error::usage(format!(
                "this loop begins from the result of {name}, which has none yet"
            ))
            .hint("`loopui run --all` drives them in order")
        })?;
    let (commit, tree) = match (&earlier.record.landed, earlier.is_past()) {
        (Some(landed), true) => (landed.commit.clone(), landed.commit.clone()),
        _ => present_files(&earlier.project, env)?,
    };
    let trees = Trees::open(&project.root, env)?;
    let base = trees.git.text(&["merge-base", "HEAD", &commit])?;
    let noted = start::read(&project.root)?.unwrap_or_default();
    // Uncommitted work that both began with is older than either's changes, like the commit.
    let first = chain(&earlier, env).last();
    let shared = first.map(|it| start::read(&it.project.root)).transpose()?;
    let mut shared = shared.flatten().unwrap_or_default();
    shared.retain(|path, content| content.is_some() && noted.get(path) == Some(content));
    let parted = trees.with_files(&base, &shared)?;
    let mut files = trees.difference(&parted, &tree)?;
    files.remove(PROJECT_FILE);
    let terms = earlier.status.terms.iter();
    terms
        .flat_map(|it| it.own_files())
        .for_each(|path| drop(files.remove(&path)));
    let originals = trees.difference(&tree, &parted)?;
    // What the worktree holds, and what it would hold without the person's edits there.
    let present = snapshot::read_files(&project.root, files.keys().cloned().collect())?;
    let mut unedited = originals.clone();
    unedited.extend(trees.difference(&base, "HEAD")?);
    unedited.extend(noted);
    let (merged, conflicts) = merge(&originals, &files, present);
    let mut restorer = Restorer::new(project);
    for path in conflicts {
        if let Some(copy) = restorer.save(&path)? {
            warnings.push(format!(
                "{path} conflicts with the result of {name}, which takes its place; \
                 this worktree's version is in {}",
                copy.display()
            ));
        }
    }
    snapshot::write_files(&project.root, &merged)?;
    if !earlier.is_past() {
        let git = Git::in_project(&project.root, env)?;
        worktree::copy_repositories(&git, &earlier.project.root, project)?;
    }
    worktree::set_up(&project.checkout(), &project.root, env, settings)?;
    start::note(&project.root, &merge(&originals, &files, unedited).0)?;
    record.after = Some(After {
        received: true,
        ..after
    });
    record.write(project).map(|()| warnings)
}

/// The paths of `new`, as they are in `onto` once it has the changes from `old`; and those that
/// conflict, where `new` wins.
fn merge(old: &Files, new: &Files, mut onto: Files) -> (Files, Vec<String>) {
    let (mut files, mut conflicts) = (Files::new(), Vec::new());
    for (path, new) in new {
        let (old, own) = (old.get(path).cloned(), onto.remove(path));
        let merged = snapshot::merged(old.flatten(), new.clone(), own.flatten());
        conflicts.extend(merged.is_none().then(|| path.clone()));
        files.insert(path.clone(), merged.unwrap_or_else(|| new.clone()));
    }
    (files, conflicts)
}

/// The worktree's commit, and a tree of its files.
fn present_files(worktree: &Project, env: &Env) -> Result<(String, String)> {
    merged::recover(worktree)?;
    let trees = Trees::open(&worktree.root, env)?;
    let files = Uncommitted::read(&worktree.root, env)?.files;
    let head = trees.git.text(&["rev-parse", "HEAD"])?;
    Ok((head, trees.with_paths("HEAD", &worktree.root, &files)?))
}

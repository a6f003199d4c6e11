//! Past loops. Each has a folder that is laid out like a live loop's records, so the report, the
//! diff and the log read it in the same way.

mod prune;
mod record;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;

pub use self::record::{After, End, Landed, Record};
use crate::base::{At, Env, Result, file};
use crate::engine::{Phase, State};
use crate::journal::{self, Durability, Journal, StoredLoop};
use crate::project::Project;
use crate::snapshot::{Store, Tree, copy_all};

const ARCHIVE: &str = "archive";

/// The archive's folder for the loop that is in `project` now.
pub fn folder(project: &Project) -> PathBuf {
    let archive = project.records().join(ARCHIVE);
    archive.join(Record::read(project).id)
}

/// The past loops of every branch of this checkout.
pub fn past(checkout: &Project) -> Vec<Project> {
    let branches = file::entries(&checkout.state.join("loops"));
    let folders = branches.flat_map(|branch| file::entries(&branch.join(ARCHIVE)));
    let projects = folders.map(|folder| checkout.archived_in(folder));
    projects.filter(|it| Record::stored(it).is_some()).collect()
}

/// Archives the last loop, if it was ever driven, and gives the next one a record of its own.
pub fn make_room(project: &Project, env: &Env) -> Result<()> {
    take_over(project, env)?;
    clear(project)
}

/// Archives the last loop, if it was ever driven. If not, the record stays: it may be that of a
/// contract that is already there.
pub fn take_over(project: &Project, env: &Env) -> Result<()> {
    // A damaged journal must not stand in the way of the next loop.
    let last = StoredLoop::open(project.clone())
        .ok()
        .and_then(|it| it.state);
    match last.filter(|state| state.trees.now.is_some()) {
        Some(last) => keep(project, env, last, project).and_then(|()| clear(project)),
        None => journal::reset(project),
    }
}

/// Forgets the loop in `project`, and gives the next one an id of its own.
pub fn clear(project: &Project) -> Result<()> {
    journal::reset(project)?;
    let mut next = Record::new(project, Timestamp::now());
    next.after = Record::read(project).after;
    next.write(project)
}

/// Copies the loop in `project` to the archive of `home`, and prunes that. Done again after a
/// kill, it gives the same folder.
pub fn keep(project: &Project, env: &Env, mut state: State, home: &Project) -> Result<()> {
    let mut record = Record::read(project);
    let archive = home.records().join(ARCHIVE);
    let past = home.archived_in(archive.join(&record.id));
    let to = past.records();
    file::private_folder(&to)?;
    // What was saved at the goal is the report as it read then, and any edit that was held.
    if folder(project) != to {
        copy(&folder(project), &to)?;
    }
    if !to.join("loop.md").exists() {
        file::write(&to.join("loop.md"), &state.file.text)?;
    }
    for place in [
        journal::log_path,
        journal::older_log_path,
        Project::check_logs,
    ] {
        copy(&place(project), &place(&past))?;
    }
    let mut store = Store::open(project, env)?;
    let tree = match state.phase {
        Phase::Done => state.trees.checked.clone(),
        _ => (state.trees.now.as_deref())
            .and_then(|last| store.snapshot_for_reading(Some(last)).ok()),
    };
    store.export(&trees(&state, tree.as_ref()), &past)?;
    state.file.gone = false;
    if state.is_driving() {
        state.phase = Phase::Crashed;
    }
    Journal::at(journal::path(&past)).record(&state, Durability::Synced)?;
    let ended = state.turns.values().next_back().and_then(|turn| turn.ended);
    let met = ended.filter(|_| state.phase == Phase::Done);
    record.end = Some(End {
        at: met.unwrap_or_else(Timestamp::now),
        archived: Timestamp::now(),
        worktree: project.worktree_name().map(String::from),
        tree,
    });
    // Last, since this is what makes the folder a past loop.
    record.write(&past)?;
    prune::old(&archive, &home.rescue(), SystemTime::now());
    Ok(())
}

/// Gives `home` the past loops and the rescued files of a worktree that is about to go.
pub fn hand_over(worktree: &Project, home: &Project) -> Result<()> {
    let archive = home.records().join(ARCHIVE);
    file::private_folder(&archive)?;
    let own = folder(worktree);
    for from in file::entries(&worktree.records().join(ARCHIVE)).filter(|it| *it != own) {
        let to = archive.join(from.file_name().unwrap_or_default());
        fs::rename(&from, to).at("move", &from)?;
    }
    let rescued = home.rescue().join(Record::read(worktree).id);
    copy(&worktree.rescue(), &rescued)
}

/// The snapshots that a diff of the loop, or of one of its turns, may compare, oldest first.
fn trees<'a>(state: &'a State, last: Option<&'a Tree>) -> Vec<&'a str> {
    let turns = state.turns.values();
    let of_turns = turns.flat_map(|turn| [&turn.before].into_iter().chain(&turn.after));
    let all = state.trees.first.iter().chain(of_turns).chain(last);
    all.map(String::as_str).collect()
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    match from.exists() {
        true => copy_all(from, to).at("copy", from),
        false => Ok(()),
    }
}

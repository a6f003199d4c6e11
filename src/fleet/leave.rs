//! How a loop leaves: it goes to the archive, and its files and its worktree are cleared away.

use std::fs;
use std::time::{Duration, Instant};

use super::trees::Trees;
use super::work::Work;
use super::{list, merged};
use crate::archive;
use crate::base::{At, Env, Error, Result, file, text};
use crate::journal::StoredLoop;
use crate::project::{Git, Project, lock};
use crate::snapshot;
use crate::task::{self, Place, Task};
use crate::worktree::start;

/// A supervisor leaves a moment after its drive has ended.
const LEAVING: Duration = Duration::from_secs(2);

/// One process, so that a kill cannot come between its steps.
const REMOVE: &str = "alias.remove-worktree=!\
    git worktree remove --force \"$FOLDER\" && git branch --quiet -D \"$BRANCH\" && \
    rm -rf -- \"$STATE\"";

/// The files in a worktree that abandoning it would take with it.
pub fn unlanded(project: &Project, env: &Env) -> Result<Vec<String>> {
    if project.worktree_name().is_none() {
        return Ok(Vec::new());
    }
    merged::recover(project)?;
    let tip = Git::in_project(&project.checkout(), env)?.text(&["rev-parse", "HEAD"])?;
    let trees = Trees::open(&project.root, env)?;
    let work = Work::of(project, &trees, &tip, env)?;
    Ok([trees.changed(&work.before, &work.present)?, work.unfit].concat())
}

pub fn refuse_abandoning(project: &Project, env: &Env) -> Result<()> {
    if lock::is_driving(project) {
        return Err(Error::usage("the loop is running").hint("stop it first with `loopui halt`"));
    }
    let Some(name) = project.worktree_name() else {
        return Ok(());
    };
    if is_open(project) {
        return Err(Error::usage(format!("a screen is open in {name}")).hint("close it first"));
    }
    let mut later = list::loops(project, env);
    let has_landed = later
        .iter()
        .any(|it| it.name == name && it.record.landed.is_some());
    later.retain(|it| {
        it.record
            .after
            .as_ref()
            .is_some_and(|after| after.name == name)
    });
    let later = Vec::from_iter(later.into_iter().map(|it| it.name));
    if later.is_empty() || has_landed {
        return Ok(());
    }
    let later = text::listed(&later);
    Err(Error::usage(format!(
        "{name} must stay for {later}, which is to build on it"
    ))
    .hint(format!("abandon {later} first")))
}

/// A worktree goes whole. In a checkout the work stays, and only the loop's own files go.
pub fn abandon(project: &Project, env: &Env) -> Result<()> {
    refuse_abandoning(project, env)?;
    if project.worktree_name().is_some() {
        return remove_worktree(project, env);
    }
    let (stored, contract) = (StoredLoop::read(project, false)?, project.contract());
    let mut open = Vec::new();
    if let Some(state) = stored.state {
        let members = state.tasks.members.iter().cloned();
        open.extend(members.filter(Task::is_open));
        archive::keep(project, env, state, project)?;
    }
    // A supervisor that finds no journal lets go of the loop, and does not put its files back.
    archive::clear(project)?;
    if let Ok(text) = fs::read(&contract) {
        if stored.fault.is_some() {
            file::write(&project.rescue().join("loop.md"), text)?;
        }
        fs::remove_file(project.writable(&contract)?).at("remove", &contract)?;
    }
    let dropped = open.into_iter().map(|task| Task {
        place: Place::Dropped,
        ..task
    });
    let dropped = Vec::from_iter(dropped);
    task::write(project, &Vec::from_iter(&dropped)).map(drop)
}

/// Its loops go to the checkout's archive. Then the folder, the branch and the state go.
pub fn remove_worktree(worktree: &Project, env: &Env) -> Result<()> {
    let home = Project::find(&worktree.checkout(), env)?;
    if let Some(state) = StoredLoop::read(worktree, false)?.state {
        archive::keep(worktree, env, state, &home)?;
    }
    rescue_start(worktree, &home)?;
    archive::hand_over(worktree, &home)?;
    let git = Git::in_project(&home.root, env)?.with("FOLDER", &worktree.root);
    let git = git.with("BRANCH", worktree.branch.as_deref().unwrap_or_default());
    let git = git.with("STATE", &worktree.state);
    git.run(&["-c", REMOVE, "remove-worktree"]).map(drop)
}

/// The uncommitted work that a worktree began with never lands, and the person may since have
/// dropped it from the checkout.
fn rescue_start(worktree: &Project, home: &Project) -> Result<()> {
    let mut files = start::read(&worktree.root)?.unwrap_or_default();
    let in_checkout = snapshot::read_files(&home.root, files.keys().cloned().collect())?;
    files.retain(|path, content| in_checkout.get(path) != Some(content));
    snapshot::write_files(&worktree.rescue().join("start"), &files)
}

/// Whether it has a supervisor that is not about to leave.
pub fn is_open(project: &Project) -> bool {
    let deadline = Instant::now() + LEAVING;
    while lock::is_alive(project) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    lock::is_alive(project)
}

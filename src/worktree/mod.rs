//! A git worktree and branch of a loop's own, so that the checkout stays free.

mod environment;
pub mod nested;
mod seed;
pub mod start;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::environment::environment;
pub use self::seed::{repositories as copy_repositories, sources as copy_sources};
use crate::base::{At, Cancel, Env, Error, Result, file};
use crate::keeper::{self, Invocation, Mount};
use crate::project::{Git, OWN_BRANCH, Project, Repository};
use crate::sandbox;
use crate::settings::Settings;
use crate::snapshot::{copy_all, name};

/// Files in the worktree's git folder that mark a step still to do, so a failed one is tried again.
const TO_SEED: &str = "loopui-to-seed";
const TO_SET_UP: &str = "loopui-to-set-up";
/// In the same folder: `setup` left something running.
const LEFTOVERS: &str = "loopui-setup-had-leftovers";
/// Holds such files, in the checkout's git folder, until git has made the worktree.
const MAKING: &str = "loopui-making";

/// The worktree `../<project>-<name>` on the branch `loopui/<name>`. A new one gets the checkout's
/// uncommitted changes and its contract, and then the `setup` command runs in it.
pub fn open(project: &Project, env: &Env, settings: &Settings, name: &str) -> Result<Project> {
    open_with(project, env, settings, name, Contract::Checkouts)
}

/// Which contract a new worktree gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contract {
    Checkouts,
    None,
}

pub fn open_with(
    project: &Project,
    env: &Env,
    settings: &Settings,
    name: &str,
    contract: Contract,
) -> Result<Project> {
    let git = Git::in_project(&project.root, env)?;
    let branch = format!("{OWN_BRANCH}{name}");
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if !name.chars().all(is_plain) || !git.holds(&["check-ref-format", "--branch", &branch])? {
        return Err(Error::usage(format!("`{name}` cannot name a worktree"))
            .hint("use letters, digits and dashes, as in --worktree fix-dates"));
    }
    let has_commit = git.has_commit("HEAD")?;
    let Some(repository) = Repository::at(&project.root).filter(|_| has_commit) else {
        return Err(
            Error::usage("a worktree needs a git repository with a commit")
                .hint("commit once, or leave out --worktree"),
        );
    };
    let making = repository.folder().join(MAKING).join(name);
    let root = match find(&git, &branch)? {
        // It failed in a hook, or was cut short.
        Some(root) if making.exists() => {
            Git::in_project(&root, env)?.run(&["checkout", "--quiet"])?;
            root
        }
        Some(root) => root,
        None => create(&git, &project.root, name, &branch, &making)?,
    };
    let marks = marks(&root)?;
    if making.exists() {
        copy_all(&making, &marks).at("write to", &marks)?;
        fs::remove_dir_all(&making).at("remove", &making)?;
    }
    let done = |mark| fs::remove_file(marks.join(mark)).at("write to", &marks);
    if marks.join(TO_SEED).exists() {
        seed::changes(&git, &project.root, &Project::find(&root, env)?)?;
        let worktree = Project::find(&root, env)?.with_forge(env)?;
        if contract == Contract::Checkouts {
            seed::contract(project, &worktree)?;
        }
        done(TO_SEED)?;
    }
    if marks.join(TO_SET_UP).exists() {
        seed::before_setup(
            &git,
            &project.root,
            &Project::find(&root, env)?,
            &settings.copy,
        )?;
        set_up(&project.root, &root, env, settings)?;
        start::note_all(&root, env)?;
        done(TO_SET_UP)?;
    }
    Project::find(&root, env)
}

/// Where this branch is checked out.
fn find(git: &Git, branch: &str) -> Result<Option<PathBuf>> {
    let list = name::encode(&git.run(&["worktree", "list", "--porcelain"])?);
    let wanted = format!("branch refs/heads/{branch}");
    let root = (list.split("\n\n"))
        .find(|record| record.lines().any(|line| line == wanted))
        .and_then(|record| record.lines().next()?.strip_prefix("worktree "))
        .map(name::path);
    match root {
        Some(root) if !root.exists() => Err(Error::usage(format!(
            "the worktree {} is gone",
            root.display()
        ))
        .hint("run `git worktree prune`, then try again")),
        root => Ok(root),
    }
}

fn create(git: &Git, checkout: &Path, name: &str, branch: &str, making: &Path) -> Result<PathBuf> {
    let mut root = checkout.as_os_str().to_owned();
    root.push(format!("-{name}"));
    let root = PathBuf::from(root);
    if fs::symlink_metadata(&root).is_ok() {
        return Err(Error::usage(format!("{} already exists", root.display()))
            .hint("choose another name for the worktree"));
    }
    // A branch that outlived its worktree has work of its own, which nothing may overwrite.
    let is_new = !git.has_commit(&format!("refs/heads/{branch}"))?;
    let mut args = ["worktree", "add", "--quiet"].map(Path::new).to_vec();
    match is_new {
        true => args.extend([Path::new("-b"), Path::new(branch), &root]),
        false => args.extend([&root, Path::new(branch)]),
    }
    if is_new {
        file::write(&making.join(TO_SEED), "")?;
    }
    file::write(&making.join(TO_SET_UP), "")?;
    git.run(&args)?;
    Ok(root)
}

fn marks(root: &Path) -> Result<PathBuf> {
    let repository = Repository::at(root).ok_or_else(|| {
        Error::usage(format!("{} is no longer a worktree", root.display()))
            .hint("run `git worktree repair`")
    })?;
    Ok(repository.folder().to_owned())
}

pub fn set_up(checkout: &Path, root: &Path, env: &Env, settings: &Settings) -> Result<()> {
    let Some(command) = &settings.setup else {
        return Ok(());
    };
    let sandbox = sandbox::of(&Project::find(root, env)?, settings, env)?;
    let sandbox = sandbox.map(|it| it.with(Mount::Visible, [checkout]).online());
    let job = Invocation {
        argv: ["bash", "-c", command].map(Into::into).to_vec(),
        dir: root.to_owned(),
        env: environment::for_setup(root, checkout, env).with("LOOPUI_CHECKOUT", checkout),
        lock: None,
        sandbox,
    };
    let why = match keeper::run_noting_leftovers(&job, settings.check_timeout, &Cancel::default()) {
        Ok((output, false)) if output.status.success() => return Ok(()),
        Ok((output, true)) if output.status.success() => {
            return file::write(&marks(root)?.join(LEFTOVERS), "");
        }
        Ok((output, _)) => match job.sandbox.and_then(|it| it.refusal(&output.words())) {
            Some((cause, advice)) => format!("{}\n{cause}: {advice}", output.words()),
            None => output.words(),
        },
        Err(error) => error.to_string(),
    };
    let message = format!("setup failed in {}: {command}\n{why}", root.display());
    Err(Error::usage(message).hint("mend it, then give the same command again"))
}

pub fn setup_warning(project: &Project, settings: &Settings) -> Option<String> {
    let had_leftovers = marks(&project.root).ok()?.join(LEFTOVERS).exists();
    (had_leftovers && settings.services.is_empty()).then(|| {
        "what `setup` left running was ended; if the checks need it, list it under `services` in the settings"
            .to_owned()
    })
}

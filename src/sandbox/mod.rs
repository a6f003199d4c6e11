//! What a turn, a check, `setup` or a commit hook may read and write in loopui's own sandbox.
//! The keeper applies it.

pub mod caches;
mod hooks;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::hooks::confine_hooks;
use crate::base::{Env, Error, Result, file};
use crate::check::{self, Check};
use crate::keeper::{self, Mount, Sandbox};
use crate::project::{self, Git, Project, Repository};
use crate::settings::{PROJECT_FILE, Settings};

/// Keys and cloud credentials, from the home folder.
const CREDENTIALS: &str = ".ssh .gnupg .password-store .local/share/keyrings .netrc \
    .git-credentials .config/gh .config/glab-cli .aws .azure .config/gcloud .oci .config/doctl \
    .kube .docker .vault-token .terraform.d/credentials.tfrc.json .pypirc .gem/credentials \
    .cargo/credentials .cargo/credentials.toml";

/// A read-only mount does not keep a command from a socket, and the services behind these would
/// run anything for it. tmux and X11 keep theirs in `/tmp`.
const SHARED: &str = "/tmp /var/tmp /run/user /run/dbus /run/screen /run/docker.sock /run/podman \
    /run/containerd /run/libvirt /run/WSL";
const SHARED_BY_VARIABLE: [&str; 2] = ["XDG_RUNTIME_DIR", "SSH_AUTH_SOCK"];

/// The sandbox as a check gets it, or `None` if it is off. It is an error if it cannot start.
pub fn of(project: &Project, settings: &Settings, env: &Env) -> Result<Option<Sandbox>> {
    let options = &settings.sandbox;
    if !options.enabled {
        return Ok(None);
    }
    let root = &project.root;
    let variable = |name: &str| Some(PathBuf::from(env.get(name)?)).filter(|it| it.is_absolute());
    let in_home = |path| Some(variable("HOME")?.join(path));
    let located =
        |paths: &[PathBuf]| Vec::from_iter(paths.iter().flat_map(|it| locate(it, root, env)));
    let programs = std::env::split_paths(env.get("PATH").unwrap_or_default());

    let sandbox = Sandbox::new(env)?
        .with(Mount::Replaced, SHARED.split(' '))
        .with(
            Mount::Replaced,
            SHARED_BY_VARIABLE.into_iter().filter_map(variable),
        )
        .with(Mount::Replaced, CREDENTIALS.split(' ').filter_map(in_home))
        .with(Mount::Visible, variable("HOME"))
        .with(Mount::Visible, programs.filter(|it| it.is_absolute()))
        // The agent's CLI calls this program for the veto.
        .with(Mount::Visible, keeper::own_path())
        .with(Mount::Writable, caches::all(root, env))
        .with(Mount::Writable, [root])
        .with(
            Mount::ReadOnly,
            [".forge", PROJECT_FILE].map(|it| root.join(it)),
        );

    // It has to exist to be hidden, and another loop may create it at any time.
    let state = project::state_home(env)?;
    file::private_folder(&state)?;
    // The user's settings may hold the token for notices.
    let user_file = project::config_home(env).map(|it| it.join("config.toml"));
    let hide = located(&options.hide);
    if hide.iter().any(|it| real(it) == *root) {
        let message = "`hide` under [sandbox] names the project itself";
        return Err(Error::usage(message).hint("take it out"));
    }
    let mut sandbox = with_git(sandbox, root, env)
        .with(Mount::Writable, located(&options.write))
        .with(
            Mount::Hidden,
            hide.into_iter().chain([state]).chain(user_file),
        );
    sandbox.network = options.check_network;
    sandbox.try_out(root, env)?;
    Ok(Some(sandbox))
}

/// Also hides the folders of those of these checks that are held out.
pub fn hiding(sandbox: &Sandbox, checks: &[Check], root: &Path, env: &Env) -> Sandbox {
    let written = checks
        .iter()
        .filter_map(|it| it.probe()?.holdout.as_deref());
    let folders = written.flat_map(|it| check::held_out_folder(it, root, env));
    sandbox.clone().with(Mount::Hidden, folders)
}

/// A command may stage and commit. It may not change what git runs, since git also runs outside.
fn with_git(mut sandbox: Sandbox, root: &Path, env: &Env) -> Sandbox {
    let dot_git = root.join(".git");
    let (own, common) = match Repository::at(root) {
        Some(repository) => (real(repository.folder()), repository.common()),
        None => (dot_git.clone(), dot_git.clone()),
    };
    // Only a folder that exists can be made read-only.
    let _ = fs::create_dir(common.join("hooks"));
    // With this file, git would take its settings and hooks from another folder.
    sandbox.forbidden.push(common.join("commondir"));
    let shared = [
        "config",
        "config.worktree",
        "hooks",
        "info",
        "modules",
        "worktrees",
    ];
    let hooks = Git::in_project(root, env)
        .and_then(|git| git.text(&["config", "--path", "core.hooksPath"]));
    let hooks = hooks.ok().map(|it| real(&root.join(it)));
    sandbox
        .with(Mount::Writable, [&common, &own])
        .with(Mount::ReadOnly, dot_git.is_file().then_some(dot_git))
        .with(Mount::ReadOnly, shared.map(|it| common.join(it)))
        .with(
            Mount::ReadOnly,
            ["commondir", "gitdir", "config.worktree"].map(|it| own.join(it)),
        )
        .with(
            Mount::ReadOnly,
            hooks.filter(|it| it.starts_with(root) && it != root),
        )
}

/// Where a path from the settings is: absolute, from `~/`, or from the project's root.
pub fn locate(path: &Path, root: &Path, env: &Env) -> Option<PathBuf> {
    let path = root.join(env.expand(path)?);
    match path.iter().any(|part| part == "..") {
        true => path.canonicalize().ok(),
        false => Some(path.components().collect()),
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

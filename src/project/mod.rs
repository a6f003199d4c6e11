//! Where things are: the project, its forge root, and loopui's own folders.

mod gh;
mod git;
pub mod lock;
mod repository;

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub use self::gh::Gh;
pub use self::git::Git;
pub use self::repository::Repository;
use crate::base::{At, Env, Error, Result, file, limits, text};

/// forge's own rule: the default branch's run state is local, and all else is for sharing.
const EXCLUDED: &str = "\
# loopui: the default branch's run state
/.forge/*
!/.forge/config.json
!/.forge/CONTEXT.md
!/.forge/adr/
!/.forge/retro/
!/.forge/codebase/
!/.forge/branch/
";

/// How the branches that loopui makes begin.
pub const OWN_BRANCH: &str = "loopui/";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    /// The top of the repository; outside one, the nearest folder with `.forge/`, else the given one.
    pub root: PathBuf,
    /// `.forge/`, or `.forge/branch/<branch>/`.
    pub forge: PathBuf,
    /// The branch that was checked out when this was found.
    pub branch: Option<String>,
    /// This project's private folder under `$XDG_STATE_HOME/loopui/`. It may not exist yet.
    pub state: PathBuf,
    /// For a past loop, its folder in the archive.
    #[serde(default)]
    pub archived: Option<PathBuf>,
}

/// What loopui uses of `.forge/config.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForgeConfig {
    pub tdd: bool,
    /// With `driveCommit`, the message, with `{title}`, `{slug}` and `{task}` still to fill in.
    pub commit: Option<String>,
}

impl Project {
    /// Reads only. It starts git only for a reftable, or under a repository of dotfiles.
    pub fn find(dir: &Path, env: &Env) -> Result<Self> {
        let dir = fs::canonicalize(dir)
            .ok()
            .filter(|dir| dir.is_dir())
            .ok_or_else(|| {
                Error::usage(format!(
                    "{} is not a folder that can be opened",
                    dir.display()
                ))
                .hint("name the project's folder with -C")
            })?;
        let checkout = dir
            .ancestors()
            .find_map(|folder| Some((folder, Repository::at(folder)?)));
        let (checkout, dotfiles) = match checkout {
            Some((top, it)) if it.is_dotfiles_above(&dir, env) && !is_in_loop_of(top, &dir) => {
                (None, Some(top))
            }
            checkout => (checkout, None),
        };
        let with_forge = || {
            dir.ancestors()
                .take_while(|folder| Some(*folder) != dotfiles)
                .find(|folder| folder.join(".forge").is_dir())
        };
        let root = checkout
            .as_ref()
            .map(|found| found.0)
            .or_else(with_forge)
            .unwrap_or(&dir);
        let branch = checkout.as_ref().and_then(|found| found.1.branch());
        let mut forge = root.join(".forge");
        if let Some(branch) = &branch
            && read_config(root)?["defaultBranch"]
                .as_str()
                .unwrap_or("main")
                != branch
        {
            forge = forge.join("branch").join(branch);
        }
        Ok(Self {
            state: state_home(env)?.join(folder_name(root)),
            root: root.to_owned(),
            forge,
            branch,
            archived: None,
        })
    }

    /// The past loop whose records are in `folder`.
    #[must_use]
    pub fn archived_in(&self, folder: PathBuf) -> Self {
        Self {
            archived: Some(folder),
            branch: None,
            ..self.clone()
        }
    }

    /// The name that `--worktree` was given, if loopui made this checkout.
    pub fn worktree_name(&self) -> Option<&str> {
        let name = self.branch.as_deref()?.strip_prefix(OWN_BRANCH)?;
        self.root.join(".git").is_file().then_some(name)
    }

    /// The checkout that this worktree was made from; for any other project, its own root.
    pub fn checkout(&self) -> PathBuf {
        let made_from = || {
            let suffix = format!("-{}", self.worktree_name()?);
            let beside = self.root.to_str()?.strip_suffix(&suffix).map(PathBuf::from);
            (beside.filter(|root| Repository::at(root).is_some()))
                .or_else(|| Repository::at(&self.root)?.checkouts().into_iter().next())
        };
        made_from().unwrap_or_else(|| self.root.clone())
    }

    /// This project if it has a contract, else the nearest repository around it that has one.
    pub fn or_enclosing_loop(self, env: &Env) -> Self {
        let is_home = |top: &Path| env.get("HOME").is_some_and(|home| Path::new(home) == top);
        let around = |inner: &Self| {
            let outer = Self::find(inner.root.parent()?, env).ok()?;
            let is_part = Repository::at(&outer.root).is_some() || outer.forge.exists();
            (is_part && !is_home(&outer.root) && inner.other_checkouts().is_empty())
                .then_some(outer)
        };
        let mut outward = std::iter::successors(Some(self.clone()), around);
        outward.find(|it| it.contract().exists()).unwrap_or(self)
    }

    /// For a linked worktree, the top of each other checkout of its repository.
    pub fn other_checkouts(&self) -> Vec<PathBuf> {
        let linked = Repository::at(&self.root).filter(|it| it.folder().join("commondir").exists());
        let all = linked.iter().flat_map(Repository::checkouts);
        all.filter(|top| *top != self.root).collect()
    }

    /// A folder's path from the root: empty for the root, or for one outside it.
    pub fn folder_of(&self, dir: &Path) -> String {
        let dir = fs::canonicalize(dir).unwrap_or_default();
        let below = dir.strip_prefix(&self.root).ok().and_then(Path::to_str);
        below.unwrap_or_default().to_owned()
    }

    /// The branch that is checked out now.
    pub fn current_branch(&self) -> Option<String> {
        Repository::at(&self.root)?.branch()
    }

    pub fn has_left_its_branch(&self) -> bool {
        self.branch.is_some() && self.current_branch() != self.branch
    }

    /// For a project that has become a repository since it was found: makes the new branch the
    /// default one, so that the forge root stays where it is.
    pub fn keep_root(&self) -> Result<()> {
        let config = self.root.join(".forge/config.json");
        match self.current_branch() {
            Some(branch) if !config.exists() => record_default(self.writable(&config)?, &branch),
            _ => Ok(()),
        }
    }

    /// Creates `.forge/` if there is none, recording the default branch and keeping its run state
    /// out of git. That can move the forge root, so it returns the project afresh.
    pub fn with_forge(&self, env: &Env) -> Result<Self> {
        let top = self.root.join(".forge");
        if !top.exists() {
            if let Some(repository) = Repository::at(&self.root) {
                exclude_run_state(&repository.exclude_file())?;
                if let Some(branch) = repository.default_branch(env) {
                    record_default(&top.join("config.json"), &branch)?;
                }
            }
            fs::create_dir_all(&top).at("create", &top)?;
        }
        Self::find(&self.root, env)
    }

    pub fn config(&self) -> Result<ForgeConfig> {
        let config = read_config(&self.root)?;
        let message = config["driveCommitMessage"]
            .as_str()
            .filter(|text| !text.trim().is_empty());
        Ok(ForgeConfig {
            tdd: config["tdd"] == true,
            commit: (config["driveCommit"] == true)
                .then(|| message.unwrap_or("{title}").to_owned()),
        })
    }

    /// Refuses a path that leads out of the project, by `..` or by a link, or into git's folder.
    /// A contract, a list and the links in a checkout may all come from someone else.
    pub fn writable<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        match self.resolve(path) {
            Some(_) => Ok(path),
            None => Err(Error::usage(format!(
                "{} leads outside the project's files, so loopui does not write to it",
                path.strip_prefix(&self.root).unwrap_or(path).display()
            ))
            .hint("move it into the project, in place of any link")),
        }
    }

    /// From the root, with the links among its folders resolved. `None` if they lead out.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let folder = self.resolve(path.parent()?)?;
        Some(folder.join(path.file_name()?))
    }

    /// From the root, with every link resolved. `None` outside the project, or in git's folder.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let known = path.ancestors().find(|it| it.symlink_metadata().is_ok())?;
        let real = known
            .canonicalize()
            .ok()?
            .join(path.strip_prefix(known).ok()?);
        let inside = real.strip_prefix(self.root.canonicalize().ok()?).ok()?;
        let is_plain =
            |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        inside.components().all(is_plain).then(|| inside.to_owned())
    }

    pub fn contract(&self) -> PathBuf {
        self.forge.join("loop.md")
    }

    pub fn no_contract(&self) -> Error {
        self.contract_elsewhere().unwrap_or_else(|| {
            Error::usage(format!(
                "there is no contract at {}",
                self.contract().display()
            ))
            .hint("`loopui` asks for one, and `loopui new GOAL --check CMD` writes one")
        })
    }

    /// Why `.forge/loop.md` does not count, if there is one and this branch has another root.
    pub fn contract_elsewhere(&self) -> Option<Error> {
        let (branch, contract) = (self.branch.as_ref()?, self.contract());
        let top = self.root.join(".forge/loop.md");
        let own = contract.strip_prefix(&self.root).ok()?.display();
        (top != contract && top.is_file()).then(|| {
            Error::usage(format!(
                "there is no contract at {own}, and .forge/loop.md counts only on the default branch"
            ))
            .hint(format!(
                "if that is {branch}, put {} in .forge/config.json; otherwise switch to it, or move the file",
                json!({ "defaultBranch": branch })
            ))
        })
    }

    /// The folder of this forge root's loop: a project has one for each branch.
    pub fn records(&self) -> PathBuf {
        if let Some(folder) = &self.archived {
            return folder.clone();
        }
        let name = match self.forge.strip_prefix(self.root.join(".forge/branch")) {
            Ok(branch) => folder_name(branch),
            Err(_) => "default".to_owned(),
        };
        self.state.join("loops").join(name)
    }

    /// See [`crate::keeper::Invocation::lock`].
    pub fn keeper_lock(&self) -> PathBuf {
        self.state.join("fence")
    }

    /// Holds the index that a commit is built in, which a hook may write to.
    pub fn commit_scratch(&self) -> PathBuf {
        self.state.join("commit")
    }

    pub fn check_logs(&self) -> PathBuf {
        self.records().join("checks")
    }

    /// Holds the turn's `prompt.md`, `reply.json` and last `screen.txt`.
    pub fn turn_folder(&self, number: u32) -> PathBuf {
        self.records().join("turns").join(number.to_string())
    }

    /// Where a file goes before loopui writes over it.
    pub fn rescue(&self) -> PathBuf {
        self.records().join("rescued")
    }
}

/// Whether the nearest `.forge/` to `dir` is that of `top`, and holds a loop.
fn is_in_loop_of(top: &Path, dir: &Path) -> bool {
    let has = |folder: &Path, name| folder.join(".forge").join(name).exists();
    dir.ancestors().find(|it| has(it, "")) == Some(top)
        && (has(top, "loop.md") || has(top, "branch"))
}

/// Whether this process works in `folder`, or below it.
pub fn is_current_within(folder: &Path) -> bool {
    std::env::current_dir().is_ok_and(|here| here.starts_with(folder))
}

/// `$XDG_STATE_HOME/loopui`.
pub fn state_home(env: &Env) -> Result<PathBuf> {
    own_folder(env, "XDG_STATE_HOME", ".local/state").ok_or_else(|| {
        Error::usage("there is no folder for loopui's records")
            .hint("set HOME or XDG_STATE_HOME to an absolute path")
    })
}

/// `$XDG_CONFIG_HOME/loopui`.
pub fn config_home(env: &Env) -> Option<PathBuf> {
    own_folder(env, "XDG_CONFIG_HOME", ".config")
}

/// XDG ignores a relative path.
fn own_folder(env: &Env, variable: &str, under_home: &str) -> Option<PathBuf> {
    let absolute = |name| {
        env.get(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let base = absolute(variable).or_else(|| Some(absolute("HOME")?.join(under_home)))?;
    Some(base.join("loopui"))
}

/// A name that a person can recognise, made unique by a hash of the whole path.
fn folder_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let letter = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
    let name: String = name.chars().take(16).map(letter).collect();
    let digest = Sha256::digest(path.as_os_str().as_encoded_bytes());
    let hash = text::hex(&digest[..6]);
    format!("{}-{hash}", name.trim_start_matches('-'))
}

fn read_config(root: &Path) -> Result<Value> {
    let path = root.join(".forge/config.json");
    let text = file::read_text(&path, limits::SETTINGS_BYTES)?.unwrap_or_default();
    match text::without_bom(&text).trim_end() {
        "" => Ok(Value::Null),
        text => serde_json::from_str(text).map_err(|fault| {
            Error::usage(format!("{}:{}: {fault}", path.display(), fault.line()))
                .hint("mend it: it must be JSON")
        }),
    }
}

fn record_default(config: &Path, branch: &str) -> Result<()> {
    file::write(
        config,
        format!("{:#}\n", json!({ "defaultBranch": branch })),
    )
}

fn exclude_run_state(path: &Path) -> Result<()> {
    let mut rules = fs::read(path).unwrap_or_default();
    if String::from_utf8_lossy(&rules).contains("/.forge/*") {
        return Ok(());
    }
    if rules.last().is_some_and(|&byte| byte != b'\n') {
        rules.push(b'\n');
    }
    rules.extend(EXCLUDED.bytes());
    file::write(path, rules)
}

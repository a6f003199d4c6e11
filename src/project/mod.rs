//! Where things are: the project, its forge root, and loopui's own folders.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{Env, Result};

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
}

/// What loopui uses of `.forge/config.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForgeConfig {
    pub tdd: bool,
    /// With `driveCommit`, the message, with `{title}`, `{slug}` and `{task}` still to fill in.
    pub commit: Option<String>,
}

impl Project {
    /// Reads only, and starts no process.
    pub fn find(_dir: &Path, _env: &Env) -> Result<Self> {
        todo!()
    }

    /// The branch that is checked out now.
    pub fn current_branch(&self) -> Option<String> {
        todo!()
    }

    /// Creates `.forge/` if there is none, recording the default branch and keeping its run state
    /// out of git. That can move the forge root, so it returns the project afresh.
    pub fn with_forge(&self, _env: &Env) -> Result<Self> {
        todo!()
    }

    pub fn config(&self) -> Result<ForgeConfig> {
        todo!()
    }

    pub fn contract(&self) -> PathBuf {
        self.forge.join("loop.md")
    }

    /// The folder of this forge root's loop: a project has one for each branch.
    pub fn records(&self) -> PathBuf {
        todo!()
    }

    /// See [`crate::keeper::Job::fence`].
    pub fn fence(&self) -> PathBuf {
        self.state.join("fence")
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

/// `$XDG_STATE_HOME/loopui`.
pub fn state_home(_env: &Env) -> Result<PathBuf> {
    todo!()
}

/// `$XDG_CONFIG_HOME/loopui`.
pub fn config_home(_env: &Env) -> Option<PathBuf> {
    todo!()
}

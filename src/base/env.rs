//! The environment of whoever started a drive. It may hold keys, so it stays in memory.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Set for everything that a turn or a check starts, to the project's root.
pub const INSIDE: &str = "LOOPUI_INSIDE";
/// Set for the drives of `run --all`, to its `--jobs`.
pub const QUEUE_JOBS: &str = "LOOPUI_QUEUE_JOBS";

type Pairs = Vec<(OsString, OsString)>;

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Pairs", into = "Pairs")]
pub struct Env(BTreeMap<OsString, OsString>);

impl Env {
    pub fn current() -> Self {
        Self(std::env::vars_os().collect())
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// The variable's value, if it is text and not empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str().filter(|value| !value.is_empty())
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.0.remove(OsStr::new(name));
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    /// The path with `HOME` for a `~` at its start. `None` if that is needed and not set.
    pub fn expand(&self, path: &Path) -> Option<PathBuf> {
        match path.strip_prefix("~") {
            Ok(rest) => Some(Path::new(self.text("HOME")?).join(rest)),
            Err(_) => Some(path.to_owned()),
        }
    }

    /// Where this environment's `PATH` finds a program, for a shell working in `dir`.
    pub fn find(&self, program: &str, dir: &Path) -> Option<PathBuf> {
        which::which_in(program, self.get("PATH"), dir).ok()
    }
}

impl From<Pairs> for Env {
    fn from(pairs: Pairs) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl From<Env> for Pairs {
    fn from(env: Env) -> Self {
        env.0.into_iter().collect()
    }
}

impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

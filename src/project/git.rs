//! Calls the user's `git`: on the project's repository, or isolated on loopui's own.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::child::{self, Output};
use crate::base::{Cancel, Env, Error, Result, limits};
use crate::keeper;

/// Enough for the first snapshot of a large project, or for a commit hook that runs tests.
const TIME_LIMIT: Duration = Duration::from_mins(10);

/// What a git hook passes down, and would point git at another repository than the project's.
const LOCATORS: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
];

#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    env: Env,
    root: PathBuf,
}

impl Git {
    /// The repository at `root`, with the user's own configuration.
    pub fn in_project(root: &Path, env: &Env) -> Result<Self> {
        let program = env.find("git", root).ok_or_else(|| {
            Error::failure("git is not on PATH").hint("install git: loopui keeps snapshots with it")
        })?;
        let env = LOCATORS.into_iter().fold(env.clone(), Env::without);
        Ok(Self {
            program,
            env: env.with("GIT_TERMINAL_PROMPT", "0"),
            root: root.to_owned(),
        })
    }

    /// The same files under the git directory `dir`, with no configuration but that folder's.
    pub fn isolated(&self, dir: &Path) -> Self {
        let others = self.env.iter();
        let others = others.filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GIT_"));
        let others: Vec<_> = others.map(|(k, v)| (k.clone(), v.clone())).collect();
        let env = Env::from(others)
            .without("XDG_CONFIG_HOME")
            .with("HOME", dir)
            .with("GIT_CONFIG_NOSYSTEM", "1")
            .with("GIT_LITERAL_PATHSPECS", "1")
            .with("GIT_DIR", dir)
            .with("GIT_WORK_TREE", &self.root);
        Self {
            env,
            ..self.clone()
        }
    }

    #[must_use]
    pub fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self {
            env: self.env.clone().with(name, value.as_ref()),
            ..self.clone()
        }
    }

    /// The same git, for the repository in this folder.
    #[must_use]
    pub fn within(&self, folder: &Path) -> Self {
        Self {
            root: self.root.join(folder),
            ..self.clone()
        }
    }

    #[must_use]
    pub fn with_env(&self, env: Env) -> Self {
        Self {
            env,
            ..self.clone()
        }
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    pub fn run<S: AsRef<OsStr>>(&self, args: &[S]) -> Result<Vec<u8>> {
        self.feed(args, b"")
    }

    /// What the command prints, as text.
    pub fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(self.run(args)?.trim_ascii_end()).into_owned())
    }

    /// Whether the command succeeds.
    pub fn holds(&self, args: &[&str]) -> Result<bool> {
        Ok(self.attempt(args, b"")?.status.success())
    }

    /// The id of the object that this names, if any.
    pub fn id(&self, name: &str) -> Option<String> {
        self.text(&["rev-parse", "--quiet", "--verify", name]).ok()
    }

    pub fn has_commit(&self, name: &str) -> Result<bool> {
        self.holds(&["rev-parse", "--quiet", "--verify", name])
    }

    pub fn feed<S: AsRef<OsStr>>(&self, args: &[S], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.attempt(args, input)?;
        if !output.status.success() {
            Err(failure(args, &output.words()))
        } else if output.stdout.len() >= limits::CHILD_OUTPUT_BYTES {
            Err(failure(args, "its output is too large"))
        } else {
            Ok(output.stdout)
        }
    }

    /// Runs a command under a keeper, so that its hooks and its signer end with it.
    pub fn run_with_hooks(
        &self,
        args: impl Iterator<Item = OsString>,
        lock: PathBuf,
        cancel: &Cancel,
    ) -> Result<()> {
        let git = keeper::Invocation {
            argv: [self.program.clone().into()]
                .into_iter()
                .chain(args)
                .collect(),
            dir: self.root.clone(),
            env: self.env.clone(),
            lock: Some(lock),
            // Only its hooks go inside, by the environment.
            sandbox: None,
        };
        let ran = child::succeeded(keeper::run(&git, TIME_LIMIT, cancel));
        ran.map(drop).map_err(Error::failure)
    }

    /// Runs the command, whatever its status.
    pub fn attempt<S: AsRef<OsStr>>(&self, args: &[S], input: &[u8]) -> Result<Output> {
        let mut command = child::command(&self.program, &self.env, &self.root);
        // A file monitor is a program that the repository names, and a daemon that stays.
        command.args(["-c", "core.fsmonitor="]).args(args);
        child::run(&mut command, input, TIME_LIMIT).map_err(|why| failure(args, &why.to_string()))
    }
}

fn failure<S: AsRef<OsStr>>(args: &[S], why: &str) -> Error {
    let is_verb = |word: &&OsStr| *word != "-c" && !word.as_encoded_bytes().contains(&b'=');
    let verb = args
        .iter()
        .map(AsRef::as_ref)
        .find(is_verb)
        .unwrap_or_default();
    Error::failure(format!("git {}: {why}", verb.display()))
}

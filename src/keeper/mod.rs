//! Runs a command under this binary re-executed, so that nothing it starts outlives it.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use crate::base::{Env, Result};

#[derive(Clone, Debug)]
pub struct Job {
    pub argv: Vec<OsString>,
    pub dir: PathBuf,
    /// The whole environment: nothing else is inherited.
    pub env: Env,
    /// A file that the keeper holds a shared lock on while anything of the job lives.
    pub fence: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

/// A running job. Dropping it ends the job.
pub struct Kept;

/// Ends a job from any thread: TERM, a grace period, KILL. It returns at once.
#[derive(Clone)]
pub struct Stopper;

impl Stopper {
    pub fn stop(&self) {
        todo!()
    }
}

/// Starts a job in a session of its own, with no input.
pub fn spawn(_job: &Job, _stdout: OwnedFd, _stderr: OwnedFd) -> Result<Kept> {
    todo!()
}

impl Kept {
    pub fn stopper(&self) -> Stopper {
        todo!()
    }

    /// Waits until the command and all its descendants have ended.
    pub fn wait(self) -> Result<Exit> {
        todo!()
    }
}

/// Waits until no keeper of an earlier supervisor is left.
pub fn await_fence(_fence: &Path) -> Result<()> {
    todo!()
}

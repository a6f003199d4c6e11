//! Which loop `run --all` drives next. The loops' own records say how far the night has come, so
//! the queue keeps nothing on disk but a lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use rustix::process::Pid;

use super::after;
use super::list::Loop;
use crate::base::{At, Env, Error, Result, file};
use crate::engine::Cause;
use crate::project::Project;
use crate::settings::{AgentRef, Flags, Settings};
use crate::status::LoopState;

pub const WORK_LEFT: u8 = 3;

pub struct Queue<'a> {
    pub env: &'a Env,
    pub flags: &'a Flags,
    /// Each loop is driven once: its root, and its exit code once it has one.
    pub begun: BTreeMap<PathBuf, Option<u8>>,
}

impl Queue<'_> {
    /// The first loop that can begin, unless `jobs` are going. One that someone else drives counts.
    pub fn next<'a>(&mut self, loops: &'a [Loop], jobs: usize) -> Option<&'a Loop> {
        for found in loops.iter().filter(|it| it.is_driven()) {
            self.begun
                .entry(found.project.root.clone())
                .or_insert(Some(WORK_LEFT));
        }
        let next = loops.iter().find(|it| self.can_begin(it, loops));
        let next = next.filter(|_| self.going(loops) < jobs)?;
        self.begun.insert(next.project.root.clone(), None);
        Some(next)
    }

    pub fn going(&self, loops: &[Loop]) -> usize {
        let others = loops
            .iter()
            .filter(|it| it.is_driven() && !self.is_going(it));
        others.count() + self.ours()
    }

    /// How many of those that are going it began itself.
    pub fn ours(&self) -> usize {
        self.begun.values().filter(|code| code.is_none()).count()
    }

    /// 0 if all have met their goals, else that of the first that has not.
    pub fn exit_code(&self, loops: &[Loop]) -> u8 {
        let first = loops.iter().find(|it| !it.is_met());
        first.map_or(0, |found| match self.begun.get(&found.project.root) {
            Some(&Some(code @ (1 | 2))) => code,
            _ => (found.status.wall.as_ref()).map_or(WORK_LEFT, |wall| wall.line.exit_code()),
        })
    }

    fn can_begin(&self, found: &Loop, loops: &[Loop]) -> bool {
        let has_its_start = || {
            let earlier = || after::predecessor(&found.project, &found.record, self.env);
            found.awaited().is_none()
                || earlier().is_none_or(|it| it.is_met() && !self.is_going(&it))
        };
        // A loop that would only meet the same wall stays ready, for the next `run --all`.
        let is_at_limit = |other: &Loop| {
            self.begun.contains_key(&other.project.root)
                && (other.status.wall.iter()).any(|it| matches!(it.cause, Cause::UsageLimit(_)))
                && self.agent(other) == self.agent(found)
        };
        matches!(
            found.status.state,
            LoopState::Ready | LoopState::Paused | LoopState::None
        ) && !self.begun.contains_key(&found.project.root)
            && has_its_start()
            && !loops.iter().any(is_at_limit)
    }

    fn is_going(&self, found: &Loop) -> bool {
        self.begun.get(&found.project.root) == Some(&None)
    }

    fn agent(&self, found: &Loop) -> Option<AgentRef> {
        Settings::load(&found.project, self.env, self.flags)
            .ok()?
            .agent
            .agent
    }
}

/// The right to drive a repository's queue. Its file names the process that has it.
pub struct QueueLock(pub File);

impl QueueLock {
    pub fn take(checkout: &Project) -> Result<Self> {
        file::private_folder(&checkout.state)?;
        let path = path(checkout);
        let lock = File::options().append(true).create(true).open(&path);
        let lock = lock.at("open", &path)?;
        lock.try_lock().map_err(|_| {
            Error::usage("this repository's queue is already being driven")
                .hint("it takes up new loops by itself, and `loopui halt --all` stops it")
        })?;
        lock.set_len(0).at("write", &path)?;
        Ok(Self(lock))
    }

    pub fn sign(&mut self, pid: u32) {
        // The queue runs without it, though `halt --all` then cannot find the process.
        let _ = write!(self.0, "{pid}");
    }

    pub fn holder(checkout: &Project) -> Option<Pid> {
        let path = path(checkout);
        File::open(&path).ok()?.try_lock_shared().err()?;
        Pid::from_raw(fs::read_to_string(path).ok()?.parse().ok()?)
    }
}

fn path(checkout: &Project) -> PathBuf {
    checkout.state.join("queue.lock")
}

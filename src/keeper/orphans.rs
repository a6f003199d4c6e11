//! Ends what a command left running when its keeper was killed.
//!
//! Each command gets an environment variable of its own, its mark. While it runs, a file named
//! after that mark lies beside the keepers' lock and holds the id of its session.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use super::KILL_WAIT;
use super::descendants::{marked, parse_pid};
use crate::base::file;

const PREFIX: &str = "LOOPUI_KEPT_";

#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    pub name: String,
}

impl Mark {
    pub fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let (pid, count) = (std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let now = jiff::Timestamp::now().as_second();
        Self {
            name: format!("{PREFIX}{now}_{pid}_{count}"),
        }
    }

    pub fn file(&self, lock: &Path) -> PathBuf {
        lock.with_file_name(&self.name)
    }

    /// For a keeper that has just died.
    pub fn end_orphans(&self, lock: Option<&Path>) {
        let file = lock.map(|lock| self.file(lock));
        let session = file.as_ref().and_then(|file| fs::read_to_string(file).ok());
        kill(&self.name, session.and_then(|id| parse_pid(&id)));
        let _ = file.map(fs::remove_file);
    }
}

/// For keepers that died with their supervisor. Their sessions' ids may have been reused since.
pub fn end_all(lock: &Path) {
    for path in file::entries(lock.parent().unwrap_or(lock)) {
        let name = path.file_name().unwrap_or_default();
        if let Some(mark) = name.to_str().filter(|it| it.starts_with(PREFIX)) {
            kill(mark, None);
            let _ = fs::remove_file(&path);
        }
    }
}

fn kill(mark: &str, session: Option<Pid>) {
    let began = Instant::now();
    while began.elapsed() < KILL_WAIT {
        let found = marked(mark, session);
        if found.iter().filter(|it| it.signal(Signal::KILL)).count() == 0 {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

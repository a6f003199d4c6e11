//! The loop's changes file by file, for a person to review.

use super::History;
use crate::base::{Env, Result, text};
use crate::project::Project;
use crate::snapshot::{self, Change};
use crate::status::Status;

/// Of a longer diff the middle is left out, and it says so.
const SHOWN_BYTES: usize = 512 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    pub change: Change,
    /// Lines added and removed; `None` for a binary file.
    pub lines: Option<(usize, usize)>,
    /// It is a test, or decides how tests run.
    pub is_judge: bool,
    pub patch: String,
}

#[derive(Clone, Debug)]
pub struct Changes {
    /// Tests and their runners' settings come first, since the green rests on them.
    pub files: Vec<FileDiff>,
    /// The files are no longer those on which the goal was met.
    pub is_stale: bool,
}

pub fn changes(project: &Project, env: &Env, status: &Status) -> Result<Changes> {
    let mut status = status.clone();
    status.compare_files(project, env);
    let mut history = History::open(project, env, &status)?;
    let mut patches = history.patches()?;
    let files = history.stat(None)?.into_iter().map(|stat| {
        let path = &stat.change.path;
        let patch = patches.remove(path).unwrap_or_default();
        FileDiff {
            is_judge: snapshot::is_judge(path),
            patch: text::ends(&patch, SHOWN_BYTES),
            lines: stat.lines,
            change: stat.change,
        }
    });
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|file| !file.is_judge);
    Ok(Changes {
        files,
        is_stale: !status.stale.is_empty(),
    })
}

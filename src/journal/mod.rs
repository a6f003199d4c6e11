//! The engine's state on disk, and the audit trail beside it.

use std::path::PathBuf;

use crate::project::Project;

/// One `engine::Logged` a line. At its size limit it is renamed to `log.1.jsonl`.
pub fn log_path(project: &Project) -> PathBuf {
    project.records().join("log.jsonl")
}

//! The audit trail: each fact with its time, an object a line.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use crate::base::{At, Result, limits};
use crate::engine::Logged;
use crate::project::Project;

/// At its size limit it is renamed to `log.1.jsonl`.
pub fn log_path(project: &Project) -> PathBuf {
    project.records().join("log.jsonl")
}

pub fn older_log_path(project: &Project) -> PathBuf {
    project.records().join("log.1.jsonl")
}

pub fn append(project: &Project, facts: &[Logged]) -> Result<()> {
    if facts.is_empty() {
        return Ok(());
    }
    let path = log_path(project);
    if fs::metadata(&path).is_ok_and(|found| found.len() > limits::TRAIL_BYTES as u64) {
        fs::rename(&path, older_log_path(project)).at("rename", &path)?;
    }
    let lines = facts
        .iter()
        .filter_map(|fact| serde_json::to_string(fact).ok());
    let lines: String = lines.map(|line| line + "\n").collect();
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(lines.as_bytes()))
        .at("write", &path)
}

//! The engine's state on disk, and the audit trail beside it.

mod diff;
mod file;
mod migrate;
mod stored;
mod trail;

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

pub use file::{Durability, Journal};
pub use stored::StoredLoop;
pub use trail::{append, log_path, older_log_path};

use crate::base::{At, Result};
use crate::project::Project;
use crate::settings::AgentChoice;

pub fn path(project: &Project) -> PathBuf {
    project.records().join("journal")
}

/// Forgets the last loop, to make room for a new one. Its archive and rescued files stay.
pub fn reset(project: &Project) -> Result<()> {
    let older_log = older_log_path(project);
    let files = [
        path(project),
        log_path(project),
        older_log,
        AgentChoice::path(project),
    ]
    .map(|file| (fs::remove_file(&file), file));
    let folders = [project.check_logs(), project.records().join("turns")];
    let folders = folders.map(|folder| (fs::remove_dir_all(&folder), folder));
    for (removed, path) in files.into_iter().chain(folders) {
        if !matches!(&removed, Err(error) if error.kind() == ErrorKind::NotFound) {
            removed.at("remove", &path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Cause, Phase, State};

    /// The fixture is what the first release wrote. It is never made again.
    #[test]
    fn a_journal_of_format_1_opens() {
        let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/journal-1");
        let state: State = file::read(fixture.as_ref()).unwrap().unwrap();
        assert_eq!(
            (&state.phase, &*state.pin.goal),
            (&Phase::Idle, "Parse ISO week dates")
        );
        assert_eq!(
            state.progress.wall.as_ref().unwrap().to_string(),
            "fork (README.md)"
        );
        assert_eq!((state.progress.round, state.meter.spent.turns), (1, 4));
        assert_eq!(state.entry("C1").unwrap().tried, ["weeks-repair-r1"]);
        assert_eq!(state.active().unwrap().slug, "weeks");

        assert_eq!((state.pin.cap, state.file.terms.cap), (3, 9));
        assert_eq!(
            state.walls.standing.unwrap().cause,
            Cause::OutsidePaths(vec!["README.md".into()])
        );
        assert_eq!(state.guard.held.unwrap().changes[0].path, "README.md");
        assert!(state.guard.baseline.contains_key("tests/week.sh"));
    }
}

//! A usage limit that one loop meets holds the repository's other loops that share the agent.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::setup::Setup;
use crate::base::file;
use crate::engine::{Event, State};
use crate::project::{Project, lock};

/// It counts for as long as the drive that met it goes on.
#[derive(Serialize, Deserialize)]
struct Limit {
    until: Timestamp,
    why: String,
    project: Project,
}

/// What the other loops have met.
pub fn heard(setup: &Setup) -> Vec<Event> {
    let read = |(fallback, path): (bool, PathBuf)| {
        let limit: Limit = file::read_json(&path)?;
        let (until, why) = (limit.until, limit.why);
        let is_another = limit.project.root != setup.project.root;
        let holds = is_another && until > Timestamp::now() && lock::is_driving(&limit.project);
        holds.then_some(Event::Limited {
            fallback,
            until,
            why,
        })
    };
    paths(setup).into_iter().filter_map(read).collect()
}

pub fn tell(setup: &Setup, state: &State) {
    for (fallback, until, why) in state.usage_limits(Timestamp::now()) {
        let project = setup.project.clone();
        let limit = Limit {
            until,
            why,
            project,
        };
        if let Some((_, path)) = paths(setup).iter().find(|it| it.0 == fallback) {
            // If this fails, each of the other loops runs into the limit for itself.
            let _ = file::write_json(path, &limit);
        }
    }
}

/// The person wants a try now.
pub fn forget(setup: &Setup) {
    for (_, path) in paths(setup) {
        let _ = fs::remove_file(path);
    }
}

/// A file for each of the drive's agents, and whether that one is the fallback.
fn paths(setup: &Setup) -> Vec<(bool, PathBuf)> {
    let Ok(home) = Project::find(&setup.project.checkout(), &setup.env) else {
        return Vec::new();
    };
    let path = |fallback| {
        let agent = crc32fast::hash(setup.account(fallback)?.as_bytes());
        Some((fallback, home.state.join(format!("limits-1/{agent:08x}"))))
    };
    [false, true].into_iter().filter_map(path).collect()
}

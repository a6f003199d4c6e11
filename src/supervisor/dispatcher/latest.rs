//! The latest news of the loop, which is all that the screen is drawn from.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use jiff::Timestamp;

use super::Input;
use crate::base::text;
use crate::engine::Logged;
use crate::journal;
use crate::pane::Pane;
use crate::project::Project;
use crate::screen::{Response, Scene};
use crate::status::{Live, LoopState, Status};
use crate::supervisor::lock;
use crate::supervisor::wire::TerminalStatus;

const FACTS_KEPT: usize = 1000;
const TRAIL_READ: u64 = 128 << 10;

pub struct Latest {
    /// `None` until the files have first been read.
    pub status: Option<Arc<Status>>,
    pub live: Live,
    pub log: Vec<Logged>,
    pub pane: Pane,
    /// For the overview, until its screen has been told.
    pub loops: Option<Response>,
}

impl Latest {
    pub fn new(pane: Pane) -> Self {
        Self {
            status: None,
            live: Live::default(),
            log: Vec::new(),
            pane,
            loops: None,
        }
    }

    pub fn scene(&self) -> Option<Scene<'_>> {
        Some(Scene {
            status: self.status.as_ref()?,
            live: &self.live,
            pane: &self.pane,
            log: &self.log,
            now: Timestamp::now(),
        })
    }

    pub fn remember(&mut self, logged: Logged) {
        if self.log.len() >= FACTS_KEPT {
            self.log.drain(..FACTS_KEPT / 4);
        }
        self.log.push(logged);
    }

    /// Its `bell` is false: only the caller knows whether the state has just changed.
    pub fn terminal_status(&self) -> Option<TerminalStatus> {
        let status = self.status.as_ref()?;

        let checks = format!("{}/{}", status.passing(), status.checks.len());
        let (state, news) = match (status.state, &status.wall) {
            _ if self.live.needs_you.is_some() => (TerminalStatus::BLOCKED, "needs you".to_owned()),
            (LoopState::Done, _) => (TerminalStatus::DONE, "goal met".to_owned()),
            (LoopState::Walled, Some(wall)) => (TerminalStatus::BLOCKED, wall.line.to_string()),
            (LoopState::Running, _) => (TerminalStatus::WORKING, format!("running {checks}")),
            (LoopState::Waiting, _) => (TerminalStatus::WORKING, format!("waiting {checks}")),
            _ => ("idle", "idle".to_owned()),
        };
        let name = status.root.file_name().unwrap_or_default().display();
        Some(TerminalStatus {
            state: state.to_owned(),
            title: text::line(&format!("loopui {name}: {news}"), 120),
            bell: false,
        })
    }
}

/// Reads the loop from its files, for a supervisor that only watches.
pub fn read(project: &Project) -> Input {
    let status = Status::read(project, lock::is_driving(project)).unwrap_or_else(|fault| Status {
        root: project.root.clone(),
        fault: Some(fault),
        ..Status::default()
    });
    Input::Read(project.clone(), Box::new(status), recent_facts(project))
}

/// The end of the audit trail. A line that is cut, at either end, is passed over.
pub fn recent_facts(project: &Project) -> Vec<Logged> {
    let mut tail = Vec::new();
    let _ = File::open(journal::log_path(project)).and_then(|mut trail| {
        trail.seek(SeekFrom::Start(
            trail.metadata()?.len().saturating_sub(TRAIL_READ),
        ))?;
        trail.read_to_end(&mut tail)
    });
    let lines = tail.split(|&byte| byte == b'\n');
    lines
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

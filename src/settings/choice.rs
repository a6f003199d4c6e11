//! The agent and model that a person picked on the screen, for one loop.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Result, file, limits};
use crate::project::Project;

const VERSION: u32 = 1;

/// It is kept in the state folder, so it is no change to the project and no turn can make it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentChoice {
    pub agent: String,
    /// `None` for the one that the settings give this agent, or else the agent's own.
    pub model: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    choice: AgentChoice,
}

impl AgentChoice {
    pub fn path(project: &Project) -> PathBuf {
        project.records().join("agent.json")
    }

    pub fn read(project: &Project) -> Result<Option<Self>> {
        let path = Self::path(project);
        let Some(text) = file::read_text(&path, limits::SETTINGS_BYTES)? else {
            return Ok(None);
        };
        match serde_json::from_str(&text) {
            Ok(Stored {
                version: VERSION,
                choice,
            }) => Ok(Some(choice)),
            _ => Err(Error::usage(format!(
                "{} is damaged, or another version's",
                path.display()
            ))
            .hint("delete it, and the settings choose the agent again")),
        }
    }

    pub fn save(self, project: &Project) -> Result<()> {
        let stored = Stored {
            version: VERSION,
            choice: self,
        };
        file::private_folder(&project.records())?;
        file::write_json(&Self::path(project), &stored)
    }
}

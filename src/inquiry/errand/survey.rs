//! A first look at the project: its commands, its task list and its agents.

use super::Place;
use crate::agent::{Agent, Choice};
use crate::base::Result;
use crate::discovery::{self, Offer, Stage};
use crate::import;
use crate::project::Git;
use crate::turn::Role;

#[derive(Clone, Debug)]
pub struct Survey {
    pub offers: Vec<Offer>,
    /// A task list with open items.
    pub list: Option<String>,
    /// A pattern for each folder of tests.
    pub suites: Vec<String>,
    pub inquirer: Result<Cast>,
    pub builder: Result<Cast>,
    /// The agent was named by a flag, which lasts only for this run.
    pub by_flag: bool,
    /// A worktree needs one.
    pub has_commit: bool,
}

/// The agent that would play a role.
#[derive(Clone, Debug)]
pub struct Cast {
    pub name: String,
    pub permissions: String,
    pub measures_tokens: bool,
    pub measures_cost: bool,
}

impl Survey {
    pub(super) fn of(place: &Place<'_>) -> Self {
        let cast = |role| {
            let agent = Agent::find(&place.settings()?, role, Choice::Primary, place.env)?;
            Ok(Cast {
                name: agent.name().to_owned(),
                permissions: agent.permissions(),
                measures_tokens: agent.measures_tokens(),
                measures_cost: agent.measures_cost(),
            })
        };
        Self {
            offers: discovery::commands(&place.project.root, place.env),
            list: import::find_list(place.project),
            suites: ["test", "tests", "__tests__"]
                .iter()
                .filter(|folder| place.project.root.join(folder).is_dir())
                .map(|folder| format!("{folder}/**"))
                .collect(),
            inquirer: cast(Role::Inquire),
            builder: cast(Role::Build),
            by_flag: place.flags.agent.is_some() || place.flags.agent_cmd.is_some(),
            has_commit: Git::in_project(&place.project.root, place.env)
                .and_then(|git| git.has_commit("HEAD"))
                .unwrap_or(false),
        }
    }

    pub fn test_command(&self) -> Option<String> {
        let offer = self
            .offers
            .iter()
            .find(|offer| offer.stage == Stage::Test)?;
        Some(offer.command.clone())
    }
}

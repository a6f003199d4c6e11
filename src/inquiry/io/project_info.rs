//! What the form needs to know of the project: its commands, its task list and its agents.

use super::{IoContext, Suite};
use crate::agent::{Agent, Choice};
use crate::base::Result;
use crate::discovery::{self, Offer};
use crate::inquiry::draft::Preparation;
use crate::project::Git;
use crate::turn::Role;
use crate::{fleet, import};

#[derive(Clone, Debug)]
pub struct ProjectInfo {
    /// The package of a monorepo that the form was opened in. The offers and suites are then its.
    pub package: Option<String>,
    pub offers: Vec<Offer>,
    /// A task list with open items.
    pub list: Option<String>,
    /// Another tool's contract, such as a `LOOP.md`.
    pub contract: Option<String>,
    pub suites: Vec<Suite>,
    pub inquirer: Result<AgentInfo>,
    pub builder: Result<AgentInfo>,
    /// The agent was named by a flag, which lasts only for this run.
    pub by_flag: bool,
    /// A worktree needs a commit to begin from.
    pub has_commit: bool,
    pub preparation: Preparation,
    /// A contract is here already.
    pub has_loop: bool,
    /// The names of the worktrees that hold a loop, oldest first.
    pub worktrees: Vec<String>,
    pub sandbox_is_on: bool,
    /// The settings leave it to the form to turn the sandbox on.
    pub offers_sandbox: bool,
}

/// The agent that would take a role.
#[derive(Clone, Debug)]
pub struct AgentInfo {
    pub name: String,
    pub model: Option<String>,
    pub is_built_in: bool,
    pub permissions: String,
    pub measures_cost: bool,
}

impl ProjectInfo {
    pub(super) fn of(context: &IoContext<'_>) -> Self {
        let agent_for = |role| {
            let agent = Agent::find(&context.settings()?, role, Choice::Primary, context.env)?;
            Ok(AgentInfo {
                name: agent.name().to_owned(),
                model: agent.model().map(String::from),
                is_built_in: agent.is_built_in(),
                permissions: agent.permissions(),
                measures_cost: agent.measures_cost(),
            })
        };
        let (root, env) = (&context.project.root, context.env);
        let package = discovery::package(root, context.folder);
        let git = Git::in_project(root, env);
        let settings = context.settings().unwrap_or_default();
        let from_locks = || discovery::setup_command(root, package.as_deref());
        Self {
            preparation: Preparation {
                setup: settings.setup.unwrap_or_else(from_locks),
                copy: match &git {
                    Ok(git) if settings.copy.is_empty() => discovery::local_files(git),
                    _ => settings.copy,
                },
            },
            offers: discovery::package_commands(root, package.as_deref(), env),
            list: import::find_list(context.project),
            contract: import::find_contract(context.project),
            suites: Suite::find(root, package.as_deref()),
            inquirer: agent_for(Role::Inquire),
            builder: agent_for(Role::Build),
            by_flag: context.flags.name_an_agent(),
            has_loop: context.project.contract().exists(),
            worktrees: (fleet::loops(context.project, context.env).iter())
                .filter_map(|it| it.project.worktree_name().map(String::from))
                .collect(),
            sandbox_is_on: settings.sandbox.enabled,
            offers_sandbox: cfg!(target_os = "linux")
                && super::sandbox::is_open(context).unwrap_or(false),
            has_commit: git.and_then(|git| git.has_commit("HEAD")) == Ok(true),
            package,
        }
    }

    pub fn test_command(&self) -> Option<String> {
        discovery::test_command(&self.offers).map(String::from)
    }
}

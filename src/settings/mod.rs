//! Settings: flags, over the screen's choice of agent, over `.loopui.toml`, over the user's `config.toml`.

mod choice;
mod commands;
mod fault;
mod layer;
mod sources;
#[cfg(test)]
mod tests;
mod value;

pub use choice::AgentChoice;
pub use commands::{ListedCommand, project_commands};
pub use sources::Sources;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::layer::Layer;
use crate::base::{Env, Result, time};
use crate::check::Runner;
use crate::keeper::Sandbox;
use crate::project::Project;
use crate::service::{Service, Services};
use crate::turn::Role;

pub const PROJECT_FILE: &str = ".loopui.toml";
pub const PROMPTS_FOLDER: &str = ".loopui/prompts";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
pub struct Flags {
    /// The agent: claude, codex, gemini, opencode, aider, or one named in the settings
    #[arg(long, global = true, value_name = "NAME", conflicts_with = "agent_cmd")]
    pub agent: Option<String>,
    /// Run this shell command as the agent
    #[arg(long, global = true, value_name = "CMD")]
    pub agent_cmd: Option<String>,
    /// End a turn after this long [default: 60m]
    #[arg(long, global = true, value_name = "TIME", value_parser = value::duration)]
    pub turn_timeout: Option<Duration>,
    /// Fail a check after this long [default: 30m]
    #[arg(long, global = true, value_name = "TIME", value_parser = value::duration)]
    pub check_timeout: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// `agent`, `model`, `args`: for every role that `roles` does not cover.
    pub agent: AgentSettings,
    /// `[roles.plan]` and so on, with their gaps filled from `agent`. A flag's agent takes every role.
    pub roles: BTreeMap<Role, AgentSettings>,
    /// `[fallback]`: takes over while the first agent is at a usage limit.
    pub fallback: Option<AgentSettings>,
    /// `[agents.NAME] command = "…"`.
    pub custom_agents: BTreeMap<String, String>,
    /// Use each CLI's one-shot mode, as for CI.
    pub one_shot: bool,
    pub skip_permissions: bool,
    pub turn_timeout: Duration,
    pub check_timeout: Duration,
    /// How long a dialog may wait for the person before it is a wall.
    pub dialog_timeout: Duration,
    pub max_wait: Duration,
    /// Pause at this percentage of a quota window.
    pub pause_at: u8,
    pub reflect: bool,
    pub keep_awake: bool,
    /// Prepares a new worktree.
    pub setup: Option<String>,
    /// Ignored files and folders that a new worktree gets, from the root.
    pub copy: Vec<String>,
    pub services: Vec<Service>,
    pub sandbox: SandboxSettings,
    pub notify: Notify,
    pub theme: String,
    pub mouse: bool,
    /// `[keys]`: an action's name to its keys.
    pub keys: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AgentSettings {
    /// `None` for the first built-in agent on `PATH`.
    pub agent: Option<AgentRef>,
    pub model: Option<String>,
    pub args: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AgentRef {
    Named(String),
    Command(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notify {
    pub command: Option<String>,
    pub desktop: bool,
    pub bell: bool,
    ntfy: Ntfy,
}

/// `[notify.ntfy]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ntfy {
    /// With no final slash.
    pub server: String,
    pub topic: String,
}

impl Notify {
    /// `None` without a topic.
    pub fn ntfy(&self) -> Option<&Ntfy> {
        Some(&self.ntfy).filter(|ntfy| !ntfy.topic.is_empty())
    }
}

impl Flags {
    pub fn name_an_agent(&self) -> bool {
        self.agent.is_some() || self.agent_cmd.is_some()
    }

    #[must_use]
    pub fn with_agent_of(&self, other: &Self) -> Self {
        Self {
            agent: other.agent.clone(),
            agent_cmd: other.agent_cmd.clone(),
            ..self.clone()
        }
    }

    /// The same again, for another loopui.
    pub fn arguments(&self) -> Vec<String> {
        let flags = [
            ("--agent", self.agent.clone()),
            ("--agent-cmd", self.agent_cmd.clone()),
            ("--turn-timeout", self.turn_timeout.map(time::write)),
            ("--check-timeout", self.check_timeout.map(time::write)),
        ];
        let given = flags
            .into_iter()
            .filter_map(|(name, value)| Some([name.to_owned(), value?]));
        given.flatten().collect()
    }
}

/// The `[sandbox]` settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SandboxSettings {
    pub enabled: bool,
    /// As written: see [`crate::sandbox::locate`].
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    pub check_network: bool,
    /// The project's settings that would have loosened the user's sandbox.
    pub ignored: Vec<String>,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            write: Vec::new(),
            hide: Vec::new(),
            check_network: true,
            ignored: Vec::new(),
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            agent: AgentSettings::default(),
            roles: BTreeMap::new(),
            fallback: None,
            custom_agents: BTreeMap::new(),
            one_shot: false,
            skip_permissions: false,
            turn_timeout: Duration::from_mins(60),
            check_timeout: Duration::from_mins(30),
            dialog_timeout: Duration::from_mins(10),
            max_wait: Duration::from_hours(6),
            pause_at: 96,
            reflect: true,
            keep_awake: true,
            setup: None,
            copy: Vec::new(),
            services: Vec::new(),
            sandbox: SandboxSettings::default(),
            notify: Notify {
                command: None,
                desktop: true,
                bell: true,
                ntfy: Ntfy {
                    server: "https://ntfy.sh".to_owned(),
                    topic: String::new(),
                },
            },
            theme: "terminal".to_owned(),
            mouse: true,
            keys: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// For checks outside a drive. See [`crate::keeper::Invocation::lock`].
    pub fn runner(
        &self,
        root: &Path,
        env: Env,
        sandbox: Option<Sandbox>,
        lock: Option<PathBuf>,
    ) -> Runner {
        let services = Services::new(&self.services, root, &env, lock.clone());
        Runner {
            root: root.to_owned(),
            services: services.in_sandbox(sandbox.as_ref()),
            timeout: self.check_timeout,
            logs: None,
            env,
            sandbox,
            lock,
        }
    }

    pub fn resolve(sources: &Sources, flags: &Flags) -> Result<Self> {
        let mut settings = Self::default();
        for (path, text) in sources.files() {
            let layer = toml::from_str::<Layer>(text);
            let layer = layer.map_err(|error| fault::explain(&error, path, text))?;
            settings.apply(layer, path == Path::new(PROJECT_FILE));
        }
        if let Some(choice) = &sources.choice {
            settings.apply_choice(choice);
        }
        settings.apply_flags(flags)?;
        for role in settings.roles.values_mut() {
            role.inherit(&settings.agent);
        }
        Ok(settings)
    }

    /// The settings as the files stand now.
    pub fn load(project: &Project, env: &Env, flags: &Flags) -> Result<Self> {
        Self::resolve(&Sources::read(project, env)?, flags)
    }
}

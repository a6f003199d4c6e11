//! Which agent takes a role, with which model and arguments.

use super::adapter::Adapter;
use super::{Choice, aider, claude, codex, gemini, opencode};
use crate::base::{Env, Error, Result};
use crate::settings::{AgentChoice, AgentRef, AgentSettings, Settings};
use crate::turn::Role;

/// In the order in which they are looked for on `PATH`.
pub const BUILT_IN: [&dyn Adapter; 5] = [
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::Opencode,
    &aider::Aider,
];

#[derive(Clone, Debug)]
pub enum Kind {
    BuiltIn(&'static dyn Adapter),
    Custom { name: String, command: String },
}

impl Kind {
    pub fn find(agent: Option<&AgentRef>, settings: &Settings, env: &Env) -> Result<Self> {
        let names = BUILT_IN.map(|adapter| adapter.profile().name);
        let name = match agent {
            Some(AgentRef::Command(command)) if command.trim().is_empty() => {
                return Err(Error::usage("the agent's command is empty")
                    .hint("give a command that reads the file $LOOPUI_PROMPT"));
            }
            Some(AgentRef::Command(command)) => {
                return Ok(Self::Custom {
                    name: "custom".to_owned(),
                    command: command.clone(),
                });
            }
            Some(AgentRef::Named(name)) => name.as_str(),
            None => names
                .into_iter()
                .find(|name| env.find(name, ".".as_ref()).is_some())
                .ok_or_else(|| {
                    Error::usage(format!("no agent is on PATH: {}", names.join(", ")))
                        .hint("install one, or give --agent-cmd CMD; `loopui demo` needs no agent")
                })?,
        };
        if let Some(command) = settings.custom_agents.get(name) {
            return Ok(Self::Custom {
                name: name.to_owned(),
                command: command.clone(),
            });
        }
        let built_in = BUILT_IN.into_iter().find(|it| it.profile().name == name);
        built_in.map(Self::BuiltIn).ok_or_else(|| {
            let custom = settings.custom_agents.keys().map(String::as_str);
            let known: Vec<_> = names.into_iter().chain(custom).collect();
            Error::usage(format!("unknown agent `{name}`")).hint(format!(
                "choose one of {}, or give --agent-cmd CMD",
                known.join(", ")
            ))
        })
    }
}

/// The agents that a person can pick, the one that would build first, with its model.
pub fn installed(settings: &Settings, env: &Env) -> Vec<AgentChoice> {
    let built_in = BUILT_IN.map(|adapter| adapter.profile().name).into_iter();
    let built_in = built_in.filter(|name| {
        env.find(name, ".".as_ref()).is_some() && !settings.custom_agents.contains_key(*name)
    });
    let names = built_in.chain(settings.custom_agents.keys().map(String::as_str));
    let mut agents = Vec::from_iter(names.map(|name| AgentChoice {
        agent: name.to_owned(),
        model: None,
    }));
    let builder = settings_for(settings, Role::Build, Choice::Primary).unwrap_or_default();
    let is_builder = |it: &AgentChoice| {
        builder
            .agent
            .as_ref()
            .is_none_or(|own| *own == AgentRef::Named(it.agent.clone()))
    };
    if let Some(place) = agents.iter().position(is_builder) {
        agents[..=place].rotate_right(1);
        agents[0].model = builder.model;
    }
    agents
}

/// A model and arguments belong to one agent, so a role with another agent inherits neither.
pub fn settings_for(settings: &Settings, role: Role, choice: Choice) -> Result<AgentSettings> {
    let base = &settings.agent;
    let own = match choice {
        Choice::Primary => settings.roles.get(&role).unwrap_or(base),
        Choice::Fallback => settings.fallback.as_ref().ok_or_else(|| {
            Error::usage("no fallback agent is set").hint("add [fallback] to the settings")
        })?,
    };
    if own.agent.is_some() && own.agent != base.agent {
        return Ok(own.clone());
    }
    Ok(AgentSettings {
        agent: base.agent.clone(),
        model: own.model.clone().or_else(|| base.model.clone()),
        args: if own.args.is_empty() { base } else { own }.args.clone(),
    })
}

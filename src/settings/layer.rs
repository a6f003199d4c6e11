//! What one file may say, and how each source overrides those under it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::value::{Command, Keys, Percent, Place, ProjectPath, Server, Time, Topic};
use super::{AgentChoice, AgentRef, AgentSettings, Flags, SandboxSettings, Settings};
use crate::base::{Error, Result};
use crate::service::Service;
use crate::turn::Role;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    agent: Option<String>,
    model: Option<String>,
    args: Option<Vec<String>>,
    one_shot: Option<bool>,
    skip_permissions: Option<bool>,
    turn_timeout: Option<Time>,
    check_timeout: Option<Time>,
    dialog_timeout: Option<Time>,
    max_wait: Option<Time>,
    pause_at: Option<Percent>,
    reflect: Option<bool>,
    keep_awake: Option<bool>,
    setup: Option<String>,
    copy: Option<Vec<ProjectPath>>,
    services: Option<Vec<ServiceLayer>>,
    theme: Option<String>,
    mouse: Option<bool>,
    roles: BTreeMap<Role, AgentLayer>,
    fallback: Option<AgentLayer>,
    agents: BTreeMap<String, CustomAgent>,
    sandbox: Sandbox,
    notify: Notify,
    keys: BTreeMap<String, Keys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with agent, model or args")]
struct AgentLayer {
    agent: Option<String>,
    model: Option<String>,
    args: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a command")]
struct CustomAgent {
    command: Command,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[services]] table")]
struct ServiceLayer {
    command: Command,
    ready: Command,
    timeout: Option<Time>,
    #[serde(default)]
    restart: bool,
}

impl From<ServiceLayer> for Service {
    fn from(layer: ServiceLayer) -> Self {
        Self {
            command: layer.command.0,
            ready: layer.ready.0,
            timeout: layer.timeout.map_or(Duration::from_mins(1), |time| time.0),
            restart: layer.restart,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [notify] table")]
struct Notify {
    command: Option<String>,
    desktop: Option<bool>,
    bell: Option<bool>,
    #[serde(default)]
    ntfy: Ntfy,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [notify.ntfy] table")]
struct Ntfy {
    server: Option<Server>,
    topic: Option<Topic>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [sandbox] table")]
struct Sandbox {
    enabled: Option<bool>,
    write: Vec<Place>,
    hide: Vec<Place>,
    check_network: Option<bool>,
}

impl Sandbox {
    /// A project's settings come with a clone, so they can only tighten the user's sandbox.
    fn apply_to(mut self, options: &mut SandboxSettings, is_project: bool) {
        self.write.retain(|it| !options.write.contains(&it.0));
        if is_project && options.enabled {
            let ignored = &mut options.ignored;
            let off = self.enabled.take_if(|on| !*on);
            ignored.extend(off.map(|_| "enabled = false".to_owned()));
            let online = self
                .check_network
                .take_if(|on| *on && !options.check_network);
            ignored.extend(online.map(|_| "check_network = true".to_owned()));
            ignored.extend(
                self.write
                    .drain(..)
                    .map(|it| format!("write = [{:?}]", it.0)),
            );
        }
        set(&mut options.enabled, self.enabled);
        set(&mut options.check_network, self.check_network);
        options.write.extend(self.write.into_iter().map(|it| it.0));
        options.hide.extend(self.hide.into_iter().map(|it| it.0));
    }
}

impl Settings {
    pub(super) fn apply(&mut self, layer: Layer, is_project: bool) {
        layer.sandbox.apply_to(&mut self.sandbox, is_project);
        let Layer {
            agent, model, args, ..
        } = layer;
        let agent = agent.and_then(filled).map(AgentRef::Named);
        if let Some(agent) = agent {
            self.set_agent(agent);
        }
        self.agent.apply(AgentLayer {
            agent: None,
            model,
            args,
        });
        for (role, layer) in layer.roles {
            self.roles.entry(role).or_default().apply(layer);
        }
        if let Some(layer) = layer.fallback {
            let mut fallback = self.fallback.take().unwrap_or_default();
            fallback.apply(layer);
            self.fallback = (fallback != AgentSettings::default()).then_some(fallback);
        }
        let agents = layer.agents.into_iter();
        self.custom_agents
            .extend(agents.map(|(name, agent)| (name, agent.command.0)));
        let keys = layer.keys.into_iter();
        self.keys
            .extend(keys.map(|(action, keys)| (action, keys.into())));

        let span = |time: Option<Time>| time.map(|time| time.0);
        set(&mut self.one_shot, layer.one_shot);
        set(&mut self.skip_permissions, layer.skip_permissions);
        set(&mut self.turn_timeout, span(layer.turn_timeout));
        set(&mut self.check_timeout, span(layer.check_timeout));
        set(&mut self.dialog_timeout, span(layer.dialog_timeout));
        set(&mut self.max_wait, span(layer.max_wait));
        set(&mut self.pause_at, layer.pause_at.map(|percent| percent.0));
        set(&mut self.reflect, layer.reflect);
        set(&mut self.keep_awake, layer.keep_awake);
        set(&mut self.setup, layer.setup.map(filled));
        set(&mut self.copy, layer.copy.map(converted));
        set(&mut self.services, layer.services.map(converted));
        set(&mut self.theme, layer.theme);
        set(&mut self.mouse, layer.mouse);
        set(&mut self.notify.command, layer.notify.command.map(filled));
        set(&mut self.notify.desktop, layer.notify.desktop);
        set(&mut self.notify.bell, layer.notify.bell);
        let (ntfy, Ntfy { server, topic }) = (&mut self.notify.ntfy, layer.notify.ntfy);
        set(&mut ntfy.server, server.map(|it| it.0));
        set(&mut ntfy.topic, topic.map(|it| it.0));
    }

    /// The choice decides who builds. Other roles keep an agent of their own.
    pub(super) fn apply_choice(&mut self, choice: &AgentChoice) {
        let agent = AgentRef::Named(choice.agent.clone());
        self.roles.retain(|&role, own| {
            role != Role::Build || own.agent.as_ref().is_none_or(|it| *it == agent)
        });
        self.set_agent(agent);
        if choice.model.is_some() {
            self.agent.model.clone_from(&choice.model);
            self.roles
                .entry(Role::Build)
                .and_modify(|role| role.model = None);
        }
    }

    pub(super) fn apply_flags(&mut self, flags: &Flags) -> Result<()> {
        set(&mut self.turn_timeout, flags.turn_timeout);
        set(&mut self.check_timeout, flags.check_timeout);
        let agent = match (&flags.agent_cmd, &flags.agent) {
            (Some(command), _) if command.trim().is_empty() => {
                return Err(Error::usage("--agent-cmd is empty").hint("give it a shell command"));
            }
            (Some(command), _) => AgentRef::Command(command.clone()),
            (None, Some(name)) => AgentRef::Named(name.clone()),
            (None, None) => return Ok(()),
        };
        self.roles
            .retain(|_, role| role.agent.as_ref().is_none_or(|own| *own == agent));
        self.set_agent(agent);
        Ok(())
    }

    /// Changes the main agent. The roles with no agent of their own lose their model and arguments too.
    fn set_agent(&mut self, agent: AgentRef) {
        if self.agent.is_for_another(&agent) {
            self.roles.retain(|_, role| role.agent.is_some());
        }
        self.agent.set_agent(agent);
    }
}

impl AgentSettings {
    fn apply(&mut self, layer: AgentLayer) {
        match layer.agent.map(filled) {
            Some(Some(name)) => self.set_agent(AgentRef::Named(name)),
            Some(None) => *self = Self::default(),
            None => {}
        }
        set(&mut self.model, layer.model.map(filled));
        set(&mut self.args, layer.args);
    }

    /// One agent's model and arguments mean nothing to another.
    fn set_agent(&mut self, agent: AgentRef) {
        if self.is_for_another(&agent) {
            *self = Self::default();
        }
        self.agent = Some(agent);
    }

    fn is_for_another(&self, agent: &AgentRef) -> bool {
        self.agent.as_ref().is_some_and(|own| own != agent)
    }

    pub(super) fn inherit(&mut self, main: &Self) {
        if self.agent.is_none() || self.agent == main.agent {
            self.agent.clone_from(&main.agent);
            self.model = self.model.take().or_else(|| main.model.clone());
            if self.args.is_empty() {
                self.args.clone_from(&main.args);
            }
        }
    }
}

fn set<T>(setting: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *setting = value;
    }
}

fn converted<T: Into<U>, U>(all: Vec<T>) -> Vec<U> {
    all.into_iter().map(Into::into).collect()
}

/// An empty text turns a setting off.
fn filled(text: String) -> Option<String> {
    (!text.trim().is_empty()).then_some(text)
}

//! What a project's own settings would run. They come with a clone, so a person is shown them first.

use super::{AgentRef, Flags, Settings, Sources};
use crate::base::Result;

/// What runs a command, and the command.
pub type ListedCommand = (String, String);

/// The commands that are in the settings only because of the project's file.
pub fn project_commands(sources: &Sources, flags: &Flags) -> Result<Vec<ListedCommand>> {
    let without_project = Sources {
        project: None,
        ..sources.clone()
    };
    let own = commands(&Settings::resolve(&without_project, flags)?);
    let mut all = commands(&Settings::resolve(sources, flags)?);
    all.retain(|command| !own.contains(command));
    Ok(all)
}

fn commands(settings: &Settings) -> Vec<ListedCommand> {
    let mut commands = Vec::new();
    let roles = settings.roles.values().chain(&settings.fallback);
    for role in [&settings.agent].into_iter().chain(roles) {
        let arguments = shlex::try_join(role.args.iter().map(String::as_str));
        let arguments = arguments.unwrap_or_else(|_| role.args.join(" "));
        commands.extend((!role.args.is_empty()).then_some(("Agent args", arguments)));
        // With no agent named, one of these may stand in for the built-in agent that is found.
        let custom = settings
            .custom_agents
            .iter()
            .filter(|(name, _)| match &role.agent {
                Some(agent) => *agent == AgentRef::Named((*name).clone()),
                None => true,
            });
        commands.extend(custom.map(|(_, command)| ("Agent", command.clone())));
    }
    commands.extend(settings.setup.clone().map(|setup| ("Setup", setup)));
    for service in &settings.services {
        commands.extend([&service.command, &service.ready].map(|it| ("Service", it.clone())));
    }
    commands.extend(settings.notify.command.clone().map(|it| ("Notify", it)));
    commands.sort();
    commands.dedup();
    Vec::from_iter(
        commands
            .into_iter()
            .map(|(by, command)| (by.to_owned(), command)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(user: &str, project: &str) -> Vec<String> {
        let sources = Sources {
            user: Some(("config.toml".into(), user.into())),
            project: Some(project.into()),
            ..Sources::default()
        };
        let commands = project_commands(&sources, &Flags::default()).unwrap();
        Vec::from_iter(
            commands
                .iter()
                .map(|(by, command)| format!("{by}: {command}")),
        )
    }

    #[test]
    fn the_projects_commands_are_listed_and_the_users_own_are_not() {
        let user = "agent = 'codex'\nnotify.command = 'mine'\nagents.own.command = './own'";
        assert_eq!(
            shown(user, "theme = 'dark'\nagents.unused.command = 'x'"),
            [""; 0]
        );
        let project = "setup = 'npm ci'\nargs = ['-c', 'a b']\nnotify.command = './tell'
            roles.plan.agent = 'theirs'\nagents.theirs.command = './plan'\nfallback.agent = 'own'";
        assert_eq!(
            shown(user, project),
            [
                "Agent: ./own",
                "Agent: ./plan",
                "Agent args: -c 'a b'",
                "Notify: ./tell",
                "Setup: npm ci"
            ]
        );
        assert_eq!(
            shown("", "agents.claude.command = './other'"),
            ["Agent: ./other"]
        );
    }
}

//! Will each agent start, get past its dialogs, and be allowed to do the work?

use super::{Context, Depth, Diagnosis, checks};
use crate::agent::adapter::{Access, Adapter, LaunchSpec, OwnSandbox};
use crate::agent::trial::{self, Host, Opening};
use crate::agent::{Agent, Choice, Kind, version};
use crate::base::{At, Result, text};
use crate::turn::Role;

/// A project with one of these installs packages sooner or later.
const MANIFESTS: [&str; 8] = [
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "requirements.txt",
    "go.mod",
    "Gemfile",
    "pom.xml",
    "composer.json",
];

pub fn examine(cx: &Context<'_>) -> Vec<Diagnosis> {
    let roles = Role::ALL.map(|role| (role, Choice::Primary));
    let fallback = cx
        .settings
        .fallback
        .as_ref()
        .map(|_| (Role::Build, Choice::Fallback));
    let (mut found, mut seen) = (Vec::new(), Vec::new());
    for (role, choice) in roles.into_iter().chain(fallback) {
        let agent = match Agent::find(cx.settings, role, choice, cx.env) {
            Ok(agent) => agent,
            Err(error) => return vec![Diagnosis::of_error("agent", error)],
        };
        if seen.contains(&agent.name().to_owned()) {
            continue;
        }
        let label = match choice {
            Choice::Primary => role.name(),
            Choice::Fallback => "fallback",
        };
        // The builder's dialogs show within seconds, with the person still there.
        let tries_dialogs = cx.depth == Depth::Thorough || !seen.is_empty();
        seen.push(agent.name().to_owned());
        found.extend(diagnose(cx, &agent, label, tries_dialogs));
    }
    found
}

fn diagnose(cx: &Context<'_>, agent: &Agent, label: &str, tries_dialogs: bool) -> Vec<Diagnosis> {
    let name = agent.name();
    let program = match agent.program(cx.project) {
        Ok(program) => program,
        Err(error) => return vec![Diagnosis::of_error("agent", error)],
    };
    let adapter = match &agent.kind {
        Kind::BuiltIn(adapter) => *adapter,
        Kind::Custom { command, .. } => {
            let command = text::line(command, 100);
            return vec![Diagnosis::ok(
                "agent",
                format!("{label}: {name} runs `{command}`"),
            )];
        }
    };
    let mut found = vec![Diagnosis::ok(
        "agent",
        format!("{label}: {name} is {}", program.display()),
    )];
    if cx.depth == Depth::Thorough {
        found.push(version(cx, adapter));
        found.extend(adapter.login(cx.env));
        found.push(match adapter.profile().no_veto {
            None => Diagnosis::ok("veto", format!("{name} asks loopui before each tool call")),
            Some(why) => Diagnosis::ok("veto", format!("none: {name} {why}")),
        });
    }
    if tries_dialogs && adapter.profile().interactive && !agent.one_shot {
        found.push(
            dialogs(cx, agent, adapter).unwrap_or_else(|it| Diagnosis::of_error("dialogs", it)),
        );
    }
    found.extend(adapter.objection(agent.access, &agent.args, cx.env));
    found.extend(permissions(cx, agent, adapter));
    if cx.depth == Depth::Thorough
        && cx.terms.is_some_and(|terms| terms.budget.usd.is_some())
        && !agent.measures_cost()
    {
        let text = format!("{name} reports no cost, so `budget-usd` cannot be kept");
        found.push(Diagnosis::problem(
            "budget",
            text,
            "use `budget-tokens` in its place",
        ));
    }
    found
}

fn version(cx: &Context<'_>, adapter: &dyn Adapter) -> Diagnosis {
    let profile = adapter.profile();
    let (name, tested) = (profile.name, profile.tested);
    match version::installed(&profile, &cx.project.root, cx.env) {
        Err(said) => Diagnosis::problem(
            "version",
            format!("`{name} --version` failed: {}", text::line(&said, 200)),
            format!("install it again with `{}`", profile.package),
        ),
        Ok(version) if version == tested => {
            Diagnosis::ok("version", format!("{name} {version}, as tested"))
        }
        Ok(version) if version::is_older(&version, &profile) => Diagnosis::warning(
            "version",
            format!("{name} {version} is older than the tested {tested}"),
            format!("if turns fail, update it with `{}`", profile.package),
        ),
        Ok(version) => Diagnosis::ok(
            "version",
            format!("{name} {version}; loopui was tested with {tested}"),
        ),
    }
}

fn dialogs(cx: &Context<'_>, agent: &Agent, adapter: &dyn Adapter) -> Result<Diagnosis> {
    let scratch = tempfile::tempdir().at("create", &std::env::temp_dir())?;
    let spec = LaunchSpec::write(agent, cx.project, scratch.path(), "")?;
    let sandbox = cx.sandbox.map(|it| agent.widen(it));
    let mut command = agent.invocation(&adapter.talk(&spec), cx.project, sandbox.as_ref())?;
    command.lock = None;
    let (name, profile, root) = (agent.name(), adapter.profile(), &cx.project.root);
    let is_old = || {
        version::installed(&profile, root, cx.env).is_ok_and(|it| version::is_older(&it, &profile))
    };
    Ok(match trial::open(&command)? {
        Opening::Ready => Diagnosis::ok("dialogs", format!("{name} opens here without a question")),
        Opening::Exited(screen) => version::rejection(agent, root, &screen).unwrap_or_else(|| {
            Diagnosis::warning(
                "agent",
                format!("{name} exits as it starts: {}", text::line(&screen, 500)),
                format!("run `{name}` in this folder to see why"),
            )
        }),
        Opening::Silent(_) if is_old() => Diagnosis::warning(
            "version",
            format!("{name} does not report its state, and may be too old to"),
            format!("update it with `{}`", profile.package),
        ),
        Opening::Dialog(dialog) | Opening::Silent(dialog) => Diagnosis::warning(
            "dialogs",
            format!("{name} would wait for you: {dialog}"),
            format!("run `{name}` once in this folder, and answer it"),
        ),
    })
}

fn permissions(cx: &Context<'_>, agent: &Agent, adapter: &dyn Adapter) -> Vec<Diagnosis> {
    let name = agent.name();
    if agent.access != Access::Edit {
        let text = format!("{name} {}", agent.permissions());
        return vec![match agent.access {
            Access::Unchecked => Diagnosis::warning(
                "permissions",
                text,
                "keep `skip_permissions` for a throwaway machine",
            ),
            _ => Diagnosis::ok("permissions", text),
        }];
    }
    let ours = cx.sandbox.map(|it| agent.widen(it));
    let host = Host {
        sandbox: ours.as_ref(),
        ..Host::bare(&cx.project.root, cx.env)
    };
    let sandbox = adapter.own_sandbox(&agent.args, host);
    let nesting = "run as a user other than root, and let bubblewrap start inside itself";
    let allowed = Diagnosis::ok(
        "permissions",
        format!("{name} {}", agent.permissions_in(&sandbox)),
    );
    let installs = MANIFESTS.iter().any(|it| cx.project.root.join(it).exists());
    let reaching = checks::reaching_out(cx);
    let limit = match sandbox {
        OwnSandbox::Broken(why) => Some(Diagnosis::problem(
            "sandbox",
            format!(
                "{name}'s sandbox cannot start, so it could run no command: {}",
                text::line(&why, 200)
            ),
            match ours {
                Some(_) => nesting,
                None => {
                    "allow user namespaces, or on a throwaway machine set skip_permissions = true"
                }
            },
        )),
        OwnSandbox::Offline { loopback, remedy }
            if installs || !reaching.is_empty() || cx.depth == Depth::Thorough =>
        {
            let sockets = match loopback {
                false => "open a socket, even on loopback",
                true if cfg!(target_os = "macos") => "reach another machine",
                true => "reach a server that the same command did not start",
            };
            let mut text = format!("in its sandbox {name} cannot install packages or {sockets}");
            if !reaching.is_empty() {
                text += &format!(
                    ", so it may be unable to try {} itself",
                    reaching.join(", ")
                );
            }
            let next = format!("install what the work needs now, or {remedy}");
            Some(Diagnosis::warning("sandbox", text, next))
        }
        OwnSandbox::Absent(remedy) if cx.depth == Depth::Thorough => Some(Diagnosis::warning(
            "sandbox",
            format!("{name}'s sandbox is not available here"),
            if ours.is_some() && cx.env.find("socat", &cx.project.root).is_some() {
                nesting
            } else {
                remedy
            },
        )),
        _ => None,
    };
    [allowed].into_iter().chain(limit).collect()
}

//! Will each agent start, get past its dialogs, and be allowed to do the work?

use super::{Depth, Diagnosis, Site, checks};
use crate::agent::adapter::{Access, Adapter, Order, Sandbox};
use crate::agent::trial::{self, Opening};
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

pub fn examine(site: &Site<'_>) -> Vec<Diagnosis> {
    let roles = Role::ALL.map(|role| (role, Choice::Primary));
    let fallback = site
        .settings
        .fallback
        .as_ref()
        .map(|_| (Role::Build, Choice::Fallback));
    let (mut found, mut seen) = (Vec::new(), Vec::new());
    for (role, choice) in roles.into_iter().chain(fallback) {
        let agent = match Agent::find(site.settings, role, choice, site.env) {
            Ok(agent) => agent,
            Err(error) => return vec![Diagnosis::of_error("agent", error)],
        };
        if seen.contains(&agent.name().to_owned()) {
            continue;
        }
        let duty = match choice {
            Choice::Primary => role.name(),
            Choice::Fallback => "fallback",
        };
        // The builder's dialogs show within seconds, with the person still there.
        let tries_dialogs = site.depth == Depth::Thorough || !seen.is_empty();
        seen.push(agent.name().to_owned());
        found.extend(one(site, &agent, duty, tries_dialogs));
    }
    found
}

fn one(site: &Site<'_>, agent: &Agent, duty: &str, tries_dialogs: bool) -> Vec<Diagnosis> {
    let name = agent.name();
    let program = match agent.program(site.project) {
        Ok(program) => program,
        Err(error) => return vec![Diagnosis::of_error("agent", error)],
    };
    let adapter = match &agent.kind {
        Kind::BuiltIn(adapter) => *adapter,
        Kind::Custom { command, .. } => {
            let command = text::line(command, 100);
            return vec![Diagnosis::ok(
                "agent",
                format!("{duty}: {name} runs `{command}`"),
            )];
        }
    };
    let mut found = vec![Diagnosis::ok(
        "agent",
        format!("{duty}: {name} is {}", program.display()),
    )];
    if site.depth == Depth::Thorough {
        found.push(version(site, adapter));
        found.extend(adapter.login(site.env));
        found.push(match adapter.profile().unguarded {
            None => Diagnosis::ok("veto", format!("{name} asks loopui before each tool call")),
            Some(why) => Diagnosis::ok("veto", format!("none: {name} {why}")),
        });
    }
    if tries_dialogs && adapter.profile().interactive && !agent.one_shot {
        found.push(
            dialogs(site, agent, adapter).unwrap_or_else(|it| Diagnosis::of_error("dialogs", it)),
        );
    }
    found.extend(adapter.objection(agent.access, &agent.args, site.env));
    found.extend(permissions(site, agent, adapter));
    if site.depth == Depth::Thorough
        && site.terms.is_some_and(|terms| terms.budget.usd.is_some())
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

fn version(site: &Site<'_>, adapter: &dyn Adapter) -> Diagnosis {
    let profile = adapter.profile();
    let (name, tested) = (profile.name, profile.tested);
    match version::installed(&profile, &site.project.root, site.env) {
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

fn dialogs(site: &Site<'_>, agent: &Agent, adapter: &dyn Adapter) -> Result<Diagnosis> {
    let scratch = tempfile::tempdir().at("create", &std::env::temp_dir())?;
    let order = Order::write(agent, site.project, scratch.path(), "")?;
    let mut job = agent.job(&adapter.talk(&order), site.project)?;
    job.lock = None;
    let (name, profile, root) = (agent.name(), adapter.profile(), &site.project.root);
    let is_old = || {
        version::installed(&profile, root, site.env)
            .is_ok_and(|it| version::is_older(&it, &profile))
    };
    Ok(match trial::open(&job)? {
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

fn permissions(site: &Site<'_>, agent: &Agent, adapter: &dyn Adapter) -> Vec<Diagnosis> {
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
    let sandbox = adapter.sandbox(&agent.args, &site.project.root, site.env);
    let allowed = Diagnosis::ok(
        "permissions",
        format!("{name} {}", agent.permissions_in(&sandbox)),
    );
    let installs = MANIFESTS
        .iter()
        .any(|it| site.project.root.join(it).exists());
    let reaching = checks::reaching_out(site);
    let limit = match sandbox {
        Sandbox::Broken(why) => Some(Diagnosis::problem(
            "sandbox",
            format!(
                "{name}'s sandbox cannot start, so it could run no command: {}",
                text::line(&why, 200)
            ),
            "allow user namespaces, or on a throwaway machine set skip_permissions = true",
        )),
        Sandbox::Offline { loopback, remedy }
            if installs || !reaching.is_empty() || site.depth == Depth::Thorough =>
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
        Sandbox::Absent(remedy) if site.depth == Depth::Thorough => Some(Diagnosis::warning(
            "sandbox",
            format!("{name}'s sandbox is not available here"),
            remedy,
        )),
        _ => None,
    };
    [allowed].into_iter().chain(limit).collect()
}

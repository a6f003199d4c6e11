//! Finds at the start what would stop a drive hours later.

mod agents;
mod checks;
mod machine;
mod sandbox;

use std::fmt;

use serde::Serialize;

use crate::base::Env;
use crate::contract::Terms;
use crate::keeper::Sandbox;
use crate::project::Project;
use crate::settings::Settings;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnosis {
    pub level: Level,
    pub topic: &'static str,
    pub text: String,
    /// The person's next step.
    pub next: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Ok,
    Warning,
    /// A drive cannot work.
    Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Depth {
    Quick,
    Thorough,
}

/// What is examined.
struct Context<'a> {
    project: &'a Project,
    settings: &'a Settings,
    env: &'a Env,
    terms: Option<&'a Terms>,
    sandbox: Option<&'a Sandbox>,
    depth: Depth,
}

/// Before a drive. It starts no process for a custom agent, and leaves out what the drive
/// itself finds at once: the state of the checks, and the builder's first-run dialogs.
pub fn preflight(
    project: &Project,
    settings: &Settings,
    env: &Env,
    terms: &Terms,
    sandbox: Option<&Sandbox>,
) -> Vec<Diagnosis> {
    examine(&Context {
        project,
        settings,
        env,
        terms: Some(terms),
        sandbox,
        depth: Depth::Quick,
    })
}

/// All of the preflight, and what takes longer.
pub fn doctor(
    project: &Project,
    settings: &Settings,
    env: &Env,
    terms: Option<&Terms>,
) -> Vec<Diagnosis> {
    let started = crate::sandbox::of(project, settings, env);
    let sandbox = started.iter().flatten().next();
    let mut found = examine(&Context {
        project,
        settings,
        env,
        terms,
        sandbox,
        depth: Depth::Thorough,
    });
    found.extend(started.err().map(|it| Diagnosis::of_error("sandbox", it)));
    found
}

fn examine(cx: &Context<'_>) -> Vec<Diagnosis> {
    let checks = match cx.depth {
        Depth::Quick => Vec::new(),
        Depth::Thorough => checks::examine(cx),
    };
    [
        agents::examine(cx),
        checks,
        sandbox::examine(cx),
        machine::examine(cx),
    ]
    .concat()
}

impl Diagnosis {
    pub fn ok(topic: &'static str, text: impl Into<String>) -> Self {
        Self {
            level: Level::Ok,
            topic,
            text: text.into(),
            next: None,
        }
    }

    pub fn warning(topic: &'static str, text: impl Into<String>, next: impl Into<String>) -> Self {
        Self {
            level: Level::Warning,
            next: Some(next.into()),
            ..Self::ok(topic, text)
        }
    }

    pub fn problem(topic: &'static str, text: impl Into<String>, next: impl Into<String>) -> Self {
        Self {
            level: Level::Problem,
            ..Self::warning(topic, text, next)
        }
    }

    pub fn of_error(topic: &'static str, error: crate::base::Error) -> Self {
        Self {
            level: Level::Problem,
            next: error.hint,
            ..Self::ok(topic, error.message)
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.next.iter().try_for_each(|next| write!(f, "; {next}"))
    }
}

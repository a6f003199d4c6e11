//! A CLI's version, and what it means when the CLI rejects its command line.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::adapter::Profile;
use super::trial::Host;
use super::{Agent, Diagnosis};
use crate::base::{Env, text};

/// The version that the CLI prints, or its words if it fails to.
pub fn installed(profile: &Profile, root: &Path, env: &Env) -> Result<String, String> {
    let said = Host::bare(root, env).run(profile.name, &["--version"])?;
    let mut words = said.split_whitespace();
    let version = words.find(|word| word.contains('.') && numbers(word).is_some());
    Ok(version.map_or_else(|| text::line(&said, 60), str::to_owned))
}

pub fn is_older(version: &str, profile: &Profile) -> bool {
    numbers(version).is_some_and(|version| Some(version) < numbers(profile.tested))
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    let release = version.split('-').next()?;
    release.split('.').map(|part| part.parse().ok()).collect()
}

/// The cause, if a CLI that exited at its start with this on its screen rejected its command line.
pub fn rejection(agent: &Agent, root: &Path, screen: &str) -> Option<Diagnosis> {
    static REJECTS: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(r"(?i)\b(unexpected|unknown|unrecognized|invalid) (argument|option|variant)")
    });
    let profile = agent.adapter()?.profile();
    let (name, tested) = (profile.name, profile.tested);
    // Some print their help, which pushes the error off the screen.
    let complaint = screen.lines().find(|line| REJECTS.is_match(line));
    let is_option = |line: &&str| line.trim_start().starts_with('-') && line.contains("--");
    if complaint.is_none() && screen.lines().filter(is_option).count() < 2 {
        return None;
    }
    let quote = complaint.map_or("it printed its help".into(), |it| text::line(it, 200));
    let options = agent.args.iter().filter(|arg| arg.starts_with("--"));
    let is_theirs = options
        .filter_map(|option| option.split('=').next())
        .any(|option| quote.contains(option));
    let version = installed(&profile, root, &agent.env).ok()?;
    Some(if is_older(&version, &profile) && !is_theirs {
        let text = format!("{name} {version} is too old for loopui ({quote})");
        let next = format!("update it to {tested} or later with `{}`", profile.package);
        Diagnosis::problem("version", text, next)
    } else {
        let text = format!("{name} {version} rejects its command line ({quote})");
        let next = match agent.args.is_empty() {
            true => format!("loopui was tested with {tested}"),
            false => "check `args` in the settings".to_owned(),
        };
        Diagnosis::problem("agent", text, next)
    })
}

//! Calls the user's `gh`, which knows their account and the repository's remote.

use std::path::PathBuf;
use std::time::Duration;

use super::Project;
use crate::base::{Env, Error, Result, child};

const TIME_LIMIT: Duration = Duration::from_mins(2);

pub struct Gh {
    program: PathBuf,
    env: Env,
    root: PathBuf,
}

impl Gh {
    pub fn in_project(project: &Project, env: &Env) -> Result<Self> {
        let program = env.find("gh", &project.root).ok_or_else(|| {
            Error::usage("gh is not on PATH").hint("install GitHub's CLI, and run `gh auth login`")
        })?;
        Ok(Self {
            program,
            env: (env.clone().without("CLICOLOR_FORCE")).without("GH_FORCE_TTY"),
            root: project.root.clone(),
        })
    }

    /// What the command prints.
    pub fn run(&self, args: &[&str], input: &str) -> Result<String> {
        let mut command = child::command(&self.program, &self.env, &self.root);
        let verb = args[..args.len().min(2)].join(" ");
        let output = child::succeeded(child::run(command.args(args), input.as_bytes(), TIME_LIMIT))
            .map_err(|why| Error::failure(format!("gh {verb}: {why}")))?;
        Ok(String::from_utf8_lossy(output.stdout.trim_ascii()).into_owned())
    }
}

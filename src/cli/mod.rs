//! The commands, a file each.

mod hook;
mod new;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::base::{Env, Result};
use crate::project::Project;
use crate::settings::Flags;

/// Drives a coding agent until machine-run checks pass, or a named wall needs a person
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    dir: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    New(Box<new::Options>),
    Hook(hook::Options),
}

/// What every command starts from.
pub struct Context {
    pub dir: PathBuf,
    pub env: Env,
    pub flags: Flags,
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        Project::find(&self.dir, &self.env)
    }
}

impl Cli {
    /// Returns the exit code.
    pub fn run(self) -> Result<u8> {
        let context = Context {
            dir: self.dir.unwrap_or_else(|| ".".into()),
            env: Env::current(),
            flags: self.flags,
        };
        let Some(command) = self.command else { todo!() };
        match command {
            Command::New(options) => new::run(&context, *options),
            Command::Hook(options) => hook::run(&context, options),
        }
    }
}

/// Prints a line. A reader that has gone away is no error.
pub fn say(line: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stdout(), "{line}");
}

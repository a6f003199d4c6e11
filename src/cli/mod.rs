//! The commands, a file each.

mod abandon;
mod answer;
mod baseline;
mod check;
mod completions;
mod context;
mod demo;
mod diff;
mod doctor;
mod halt;
mod hook;
mod hook_stop;
mod improve;
mod land;
mod list;
mod log;
mod man;
mod new;
mod note;
mod open;
mod polish;
mod report;
mod resume;
mod run;
mod run_all;
mod status;
mod task;
mod terminal;
#[cfg(test)]
mod tests;
mod undo;
mod watch;
mod worktree_loops;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use self::context::{Context, Which};
pub use self::terminal::complain;
use self::terminal::{confirms, printed, say, warn};
use crate::base::{Env, Error, Result};
use crate::settings::Flags;

/// Drives a coding agent until machine-run checks pass, or a named wall needs a person
#[derive(Parser)]
#[command(version, after_help = open::HELP, mut_subcommands = hide_unused_flags)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    dir: Option<PathBuf>,
    /// Show all your loops on one screen
    #[arg(long)]
    all: bool,
    #[command(flatten, next_help_heading = "Settings for this run")]
    flags: Flags,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Options),
    Doctor(doctor::Options),
    New(Box<new::Options>),
    /// Drive the loop in the foreground, with no screen
    #[command(after_help = run::HELP)]
    Run {
        #[command(flatten)]
        drive: run::Options,
        #[command(flatten, next_help_heading = "Many loops")]
        queue: run_all::Options,
    },
    Status(status::Options),
    Check(check::Options),
    Log(log::Options),
    Note(note::Options),
    Task(task::Options),
    Halt(halt::Options),
    /// Clear the wall, then drive as `run` does
    #[command(after_help = resume::HELP)]
    Resume(resume::Options),
    Answer(answer::Options),
    Report(report::Options),
    Diff(diff::Options),
    Undo(undo::Options),
    Land(land::Options),
    Abandon(abandon::Options),
    List(list::Options),
    Polish(polish::Options),
    Improve(Box<improve::Options>),
    Watch(watch::Options),
    Hook(hook::Options),
    Completions(completions::Options),
    #[command(hide = true)]
    Man(man::Options),
}

/// Every command takes the agent's flags, but its help shows only those that it acts on.
fn hide_unused_flags(command: clap::Command) -> clap::Command {
    let unused: &[&str] = match command.get_name() {
        "run" | "resume" | "answer" | "polish" | "improve" => return command,
        "doctor" | "new" => &["turn_timeout", "check_timeout"],
        "check" | "land" => &["agent", "agent_cmd", "turn_timeout"],
        _ => &["agent", "agent_cmd", "turn_timeout", "check_timeout"],
    };
    let flags = Flags::augment_args(clap::Command::new(""));
    let hidden = (flags.get_arguments())
        .filter(|flag| unused.contains(&flag.get_id().as_str()))
        .map(|flag| flag.clone().hide(true));
    command.args(hidden)
}

impl Cli {
    /// Returns the exit code.
    pub fn run(self) -> Result<u8> {
        let context = Context {
            dir: self.dir.unwrap_or_else(|| ".".into()),
            env: Env::current(),
            flags: self.flags,
        };
        let Some(command) = self.command else {
            return open::choose_and_run(&context, self.all);
        };
        if self.all {
            return Err(Error::usage("--all opens a screen, and takes no command")
                .hint("for the queue, write `loopui run --all`"));
        }
        match command {
            Command::Run { drive, queue } if queue.all => run_all::run(&context, &queue, &drive),
            Command::Run { drive, .. } => run::drive(&context, &drive, None),
            Command::Land(options) => land::run(&context, &options),
            Command::Abandon(options) => abandon::run(&context, &options),
            Command::Resume(options) => resume::run(&context, options),
            Command::Answer(options) => answer::run(&context, &options),
            Command::Halt(options) => halt::run(&context, &options),
            Command::Note(options) => note::run(&context, &options),
            Command::Task(options) => task::run(&context, options),
            Command::Report(options) => report::run(&context, &options),
            Command::Log(options) => log::run(&context, &options),
            Command::Diff(options) => diff::run(&context, &options),
            Command::Undo(options) => undo::run(&context, &options),
            Command::Completions(options) => Ok(completions::run(&options)),
            Command::Watch(options) => watch::run(&context, options),
            Command::List(options) => list::run(&context, &options),
            Command::New(options) => new::run(&context, *options),
            Command::Status(options) => status::run(&context, &options),
            Command::Check(options) => check::run(&context, &options),
            Command::Polish(options) => polish::run(&context, &options),
            Command::Improve(options) => improve::run(&context, &options),
            Command::Man(options) => man::run(&options),
            Command::Demo(options) => demo::run(&context, &options),
            Command::Doctor(options) => doctor::run(&context, &options),
            Command::Hook(options) => hook::run(&context, options),
        }
    }
}

//! `loopui run`: a drive with no screen.

use jiff::tz::TimeZone;

use super::{Context, say, worktree_loops};
use crate::base::{Error, Result, text};
use crate::engine::{Logged, Resume, Stop};
use crate::fleet::WORK_LEFT;
use crate::project::Project;
use crate::settings::Settings;
use crate::status::Status;
use crate::supervisor::client::{self, Ending};
use crate::supervisor::driver::Command;
use crate::supervisor::{self, Place};
use crate::{report, worktree};

pub const HELP: &str = "\
Examples:
  loopui run
  loopui run --once --agent codex
  loopui run --detach --worktree night
  loopui run --all --jobs 2 --at 01:00 --detach

Exit codes:
  0 goal met     1 loopui failed   2 bad usage, contract or settings   3 work left
  10 no-progress   11 cap-exhausted   12 tension   13 fork   14 safety   15 unverifiable-uat
  16 tamper   17 budget-exhausted   18 blocked-health   19 halted   128+N signal N";

#[derive(clap::Args, Default)]
#[group(id = "drive")]
pub struct Options {
    /// Stop after one task or attempt
    #[arg(long)]
    pub once: bool,
    /// Print only events, as one JSON object a line
    #[arg(long)]
    pub json: bool,
    /// Drive in the background, and return at once
    #[arg(long)]
    pub detach: bool,
    /// Drive in a git worktree and branch of this name, made if need be
    #[arg(long, value_name = "NAME")]
    pub worktree: Option<String>,
}

/// With `resume`, it clears the wall first. Returns the exit code.
pub fn drive(context: &Context, options: &Options, resume: Option<Resume>) -> Result<u8> {
    drive_in(&project(context, options)?, context, options, resume)
}

/// The project to drive: this one, or the worktree that is asked for.
pub fn project(context: &Context, options: &Options) -> Result<Project> {
    let Some(name) = &options.worktree else {
        return context.project_with_loop();
    };
    let checkout = context.project()?;
    let settings = Settings::load(&checkout, &context.env, &context.flags)?;
    let project = worktree::open(&checkout, &context.env, &settings, name)?;
    if !options.json {
        say(format!(
            "Working in {}",
            text::plain(&project.root.to_string_lossy())
        ));
    }
    Ok(project)
}

pub fn drive_in(
    project: &Project,
    context: &Context,
    options: &Options,
    resume: Option<Resume>,
) -> Result<u8> {
    let env = &context.env;
    // A fault in the settings is left to the driver, which may go on with the pinned ones.
    let settings = Settings::load(project, env, &context.flags);
    if resume.is_some() {
        context.refuse_inside(project, "a wall cannot be cleared")?;
    }
    let start = Command::Start {
        caller: context.caller(),
        once: options.once,
        resume: resume.map(Box::new),
    };
    let place = if options.detach {
        Place::Background
    } else {
        Place::Foreground
    };
    let link = supervisor::reach(project, env, place, None)?;
    let bell = (!options.json).then(|| settings.is_ok_and(|settings| settings.notify.bell));
    let print = if options.json { print_json } else { print_line };

    let code = match client::follow(link, start, options.detach, bell, print)? {
        Ending::Detached if options.json => return Ok(0),
        Ending::Detached => {
            let loopui = match options.worktree {
                Some(_) => worktree_loops::command(project),
                None => "loopui".to_owned(),
            };
            say(format!(
                "Driving in the background. `{loopui}` shows it, and `{loopui} halt` stops it."
            ));
            return Ok(0);
        }
        Ending::Signalled(code) => code,
        Ending::Stopped(stop) => exit_code(stop)?,
    };
    if !options.json {
        let status = Status::read(project, false)?;
        say(format!(
            "\n{}",
            report::outcome(project, env, &context.flags, &status).trim_end()
        ));
    }
    Ok(code)
}

pub fn exit_code(stop: Stop) -> Result<u8> {
    match stop {
        Stop::GoalMet => Ok(0),
        Stop::Wall(wall) => Ok(wall.exit_code()),
        Stop::Paused | Stop::Interrupted => Ok(WORK_LEFT),
        Stop::Abandoned => Err(
            Error::usage("the contract was deleted, which ends the loop")
                .hint("begin another with `loopui` or `loopui new`"),
        ),
        Stop::Failed(error) => Err(error),
    }
}

fn print_json(logged: &Logged) {
    serde_json::to_string(logged).into_iter().for_each(say);
}

fn print_line(logged: &Logged) {
    say(line(logged));
}

pub fn line(logged: &Logged) -> String {
    let time = logged.at.to_zoned_datetime(TimeZone::system());
    let fact = text::plain(&logged.fact.to_string());
    format!("{} {fact}", time.strftime("%H:%M:%S"))
}

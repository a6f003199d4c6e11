//! `loopui undo`: takes back a turn and those after it.

use std::path::PathBuf;

use super::{Context, confirms, say};
use crate::base::{Error, Result};
use crate::report::{History, Undo};
use crate::supervisor;

/// Take back a turn's changes, and those of the turns after it
#[derive(clap::Args)]
#[command(
    after_help = "It touches only the files that those turns changed, saves what it replaces,
and never moves HEAD. Given again, it goes one turn further back.

Examples:
  loopui undo
  loopui undo 3 --dry-run
  loopui undo -- notes.txt"
)]
pub struct Options {
    /// The first turn to take back [default: the last that changed a file]
    turn: Option<u32>,
    /// Do not ask, even if a file has changed since
    #[arg(short, long)]
    yes: bool,
    /// List the files, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Only these files and folders; without a turn, back to the loop's start
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, status) = context.started()?;
    context.refuse_inside(&project, "undo cannot be run")?;
    let refuse_a_drive = || match supervisor::is_driving(&project) {
        true => Err(Error::usage("the loop is running").hint("stop it first with `loopui halt`")),
        false => Ok(()),
    };
    refuse_a_drive()?;
    let undo = Undo::plan(
        History::open(&project, &context.env, &status)?.only(context.paths(&options.paths)?),
        options.turn,
    )?;
    if options.dry_run {
        say(undo);
        return Ok(0);
    }
    if undo.replaces_edits() && !options.yes {
        say(&undo);
        if !confirms("Some have changed since; their present versions will be saved. Go on?") {
            let refused = Error::usage("nothing was undone, as a file has changed since");
            return Err(refused.hint("--yes goes on, and saves what it replaces"));
        }
        refuse_a_drive()?;
    }
    say(undo.apply(&project)?);
    Ok(0)
}

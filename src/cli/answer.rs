//! `loopui answer`: takes one of a wall's remedies, then drives.

use itertools::Itertools;

use super::{Context, resume, run, say};
use crate::base::{Error, Result, text};
use crate::engine::Resume;
use crate::report;
use crate::status::Act;

/// Take one of the wall's remedies, then drive as `resume` does
#[derive(clap::Args)]
#[command(after_help = "\
`loopui report` and `loopui status --json` give the wall's id and its remedies.

Examples:
  loopui answer w3fa91c raise
  loopui answer w3fa91c answer 'Use SQLite'
  loopui answer w3fa91c check 'C2: make lint'")]
pub struct Options {
    /// The wall's id
    wall: String,
    /// The remedy's id
    remedy: String,
    /// Your answer, a new limit, paths, or a check's command
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    held: resume::Held,
    #[command(flatten)]
    drive: run::Options,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let project = run::project(context, &options.drive)?;
    let (project, status) = Context::status_of(project)?;
    context.refuse_inside(&project, "a wall cannot be answered")?;
    if status.wall.as_ref().is_none_or(|it| it.id != options.wall) {
        let id = text::line(&options.wall, 40);
        return Err(Error::usage(format!("the wall {id} no longer stands"))
            .hint("`loopui status` shows how the loop stands now"));
    }
    let remedies = status.remedies();
    let mut acts = remedies.iter().map(|remedy| &remedy.act);
    let offered = acts.clone().map(Act::id).join(", ");
    let act = acts.find(|act| act.id() == options.remedy).ok_or_else(|| {
        let remedy = text::line(&options.remedy, 40);
        Error::usage(format!("`{remedy}` is no remedy for this wall"))
            .hint(format!("its remedies are {offered}"))
    })?;
    let taken = act.take(options.text.as_deref(), &status)?;
    if let Act::Back(turn) = act {
        let said = report::undo(&project, &context.env, &status, *turn)?;
        (!options.drive.json).then(|| say(said));
    }
    let resume = Resume {
        wall: Some(options.wall.clone()),
        settle: taken.settle.or(options.held.settle()),
        ..taken
    };
    run::drive_in(&project, context, &options.drive, Some(resume))
}

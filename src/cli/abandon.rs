//! `loopui abandon`.

use super::{Context, confirms, say};
use crate::base::{Error, Result, text};
use crate::fleet::{self, Loop};
use crate::project::Project;

/// Give a loop up: archive it, and clear away its files or its worktree
#[derive(clap::Args)]
#[command(
    after_help = "Its report and its diff stay, under `loopui list --past`. In your own checkout the
work stays too; to lose that, run `loopui undo 1` first.

Examples:
  loopui abandon
  loopui abandon weeks --yes"
)]
pub struct Options {
    /// A worktree's name [default: the loop in this folder]
    name: Option<String>,
    /// Do not ask, even if the worktree has work that has not landed
    #[arg(short, long)]
    yes: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (here, env) = (context.project()?, &context.env);
    context.refuse_inside_any(&here, "a loop cannot be abandoned")?;
    let project = match &options.name {
        Some(name) => named(context, &here, name)?,
        None => here,
    };
    let found = Loop::read(project.clone(), env);
    if found.is_none() && project.worktree_name().is_none() {
        return Err(context.no_loop(&project));
    }
    fleet::refuse_abandoning(&project, env)?;
    if !options.yes
        && let unlanded @ [_, ..] = &fleet::unlanded(&project, env)?[..]
    {
        let work = text::plain(&format!(
            "the work on {} has not landed",
            text::listed(unlanded)
        ));
        if !confirms(&format!("In this worktree, {work}. Remove it?")) {
            let refused = Error::usage(format!("nothing was abandoned: {work}"));
            return Err(refused.hint("`loopui land` keeps it, and --yes removes it"));
        }
    }
    let outcome = match project.worktree_name() {
        Some(name) => format!("Removed the worktree {name} and its branch."),
        None => "Cleared the loop's own files. Its work is still in yours.".to_owned(),
    };
    fleet::abandon(&project, env)?;
    say(text::plain(&outcome));
    if let Some(found) = found.filter(|it| it.status.terms.is_some()) {
        say(format!(
            "`loopui report --loop {}` reads it again.",
            found.record.id
        ));
    }
    Ok(0)
}

/// A worktree counts even if its loop is gone.
fn named(context: &Context, here: &Project, name: &str) -> Result<Project> {
    let mut checkouts = fleet::checkouts(here, &context.env).into_iter();
    if let Some(worktree) = checkouts.find(|it| it.worktree_name() == Some(name)) {
        return Ok(worktree);
    }
    let found = fleet::find(here, &context.env, name)?;
    match found.is_past() {
        true => Err(Error::usage(format!(
            "{} is in the archive already",
            found.name
        ))),
        false => Ok(found.project),
    }
}

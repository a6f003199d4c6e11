//! `loopui report`: what happened, and what to do next.

use super::{Context, Which, list, say};
use crate::base::{Result, text};
use crate::{fleet, report};

/// Show how the loop ended, with the evidence and the next command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopui report
  loopui report --all
  loopui report --loop last
  loopui report --markdown | gh pr create --title 'Parse week dates' --body-file -")]
pub struct Options {
    /// Write Markdown, as for a pull request
    #[arg(long)]
    markdown: bool,
    /// Report on every loop in this repository's checkout and worktrees
    #[arg(long, conflicts_with = "wanted")]
    all: bool,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let write = match options.markdown {
        true => report::as_markdown,
        false => report::as_text,
    };
    if !options.all {
        let (project, status) = options.which.open(context)?;
        say(write(&project, &context.env, &status).trim_end());
        return Ok(0);
    }
    let project = context.project()?;
    let loops = fleet::loops(&project, &context.env);
    if loops.is_empty() {
        return Err(context.no_loop(&project));
    }
    if !options.markdown {
        say(list::table(&loops));
    }
    for found in loops {
        match options.markdown {
            true => say(""),
            false => say(format_args!("\n══ {} ══\n", text::line(&found.name, 60))),
        }
        say(write(&found.project, &context.env, &found.status).trim_end());
    }
    Ok(0)
}

//! `loopui report`: what happened, and what to do next.

use super::{Context, say};
use crate::base::Result;
use crate::report;

/// Show how the loop ended, with the evidence and the next command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopui report
  loopui report --markdown | gh pr create --title 'Parse week dates' --body-file -")]
pub struct Options {
    /// Write Markdown, as for a pull request
    #[arg(long)]
    markdown: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, status) = context.started()?;
    let report = match options.markdown {
        true => report::as_markdown(&project, &context.env, &status),
        false => report::as_text(&project, &context.env, &status),
    };
    say(report.trim_end());
    Ok(0)
}

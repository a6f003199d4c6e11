//! `loopui diff`: what the loop, or one turn, did to the project's files.

use std::io::{IsTerminal, Write};

use ratatui::backend::IntoCrossterm;
use ratatui::crossterm::style::Stylize;

use super::{Context, Which, say};
use crate::base::{Result, text};
use crate::report::History;
use crate::theme::Theme;

/// Show the loop's changes, or one turn's
#[derive(clap::Args)]
#[command(
    after_help = "Sent to a file or a pipe, it is a patch that `git apply` takes.

Examples:
  loopui diff
  loopui diff 3 --name-only"
)]
pub struct Options {
    /// A turn's number, as `loopui report` lists them
    turn: Option<u32>,
    /// List only the files
    #[arg(long)]
    name_only: bool,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, status) = options.which.open(context)?;
    let mut history = History::open(&project, &context.env, &status)?;
    if options.name_only {
        for file in history.stat(options.turn)? {
            say(text::line(&file.change.path, usize::MAX));
        }
        return Ok(0);
    }
    let is_read = std::io::stdout().is_terminal();
    let patch = history.patch(options.turn, !is_read)?;
    if patch.is_empty() {
        eprintln!("No file changed.");
    } else if is_read {
        show(&text::plain(&String::from_utf8_lossy(&patch)));
    } else {
        super::printed(std::io::stdout().write_all(&patch))?;
    }
    Ok(0)
}

fn show(patch: &str) {
    let theme = Theme::terminal();
    for line in patch.lines() {
        let colour = match line.chars().next() {
            Some('+') => theme.added.fg,
            Some('-') => theme.removed.fg,
            Some('@') => theme.accent.fg,
            _ => None,
        };
        match colour {
            Some(colour) => say(line.with(colour.into_crossterm())),
            None => say(line),
        }
    }
}

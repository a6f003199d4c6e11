//! `loopui diff`: what the loop, or one turn, did to the project's files.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use ratatui::backend::IntoCrossterm;
use ratatui::crossterm::style::Stylize;

use super::{Context, Which, say};
use crate::base::{Result, text};
use crate::paint::{Format, LineStyler};
use crate::report::{FileStat, History};
use crate::theme::Theme;

/// Show the loop's changes, or one turn's
#[derive(clap::Args)]
#[command(
    after_help = "Sent to a file or a pipe, it is a patch that `git apply` takes.

Examples:
  loopui diff
  loopui diff --stat
  loopui diff 3 -- src/week.rs"
)]
pub struct Options {
    /// A turn's number, as `loopui report` lists them
    turn: Option<u32>,
    /// List only the files
    #[arg(long)]
    name_only: bool,
    /// List the files, with the lines added and removed
    #[arg(long, conflicts_with = "name_only")]
    stat: bool,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, status) = options.which.open(context)?;
    let only = context.paths(&options.paths)?;
    let mut history = History::open(&project, &context.env, &status)?.only(only);
    if options.stat {
        print_stat(&history.stat(options.turn)?);
        return Ok(0);
    }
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

fn print_stat(files: &[FileStat]) {
    let counts = |(added, removed): (usize, usize)| {
        format!("{:>6} {:>6}", format!("+{added}"), format!("-{removed}"))
    };
    for file in files {
        let lines = file.lines.map_or("binary".to_owned(), counts);
        say(format_args!(
            "{lines:>13}  {}",
            text::line(&file.change.path, usize::MAX)
        ));
    }
    let lines = files.iter().filter_map(|file| file.lines);
    let sum = lines.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    say(format_args!(
        "{}  in {}",
        counts(sum),
        text::count(files.len(), "file")
    ));
}

fn show(patch: &str) {
    let theme = Theme::terminal();
    let mut styler = LineStyler::new(&theme, Format::Diff);
    for line in patch.lines() {
        match styler.style(line).fg {
            Some(colour) => say(line.with(colour.into_crossterm())),
            None => say(line),
        }
    }
}

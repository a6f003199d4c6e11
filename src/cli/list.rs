//! `loopui list`.

use itertools::Itertools;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{Context, say};
use crate::base::{Result, text};
use crate::fleet::{self, Loop};

/// List your loops in all projects
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui list\n  loopui list --past --json")]
pub struct Options {
    /// List the loops in the archive too: landed, abandoned, or followed by another
    #[arg(long)]
    past: bool,
    /// Print an array of what `status --json` prints, each with its `id` and `name`
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let env = &context.env;
    let loops = fleet::everywhere(context.project().ok().as_ref(), env, options.past)?;
    if options.json {
        say(Value::from_iter(loops.iter().map(|it| it.json(env))));
    } else if loops.is_empty() {
        say("No loop yet. `loopui` begins one.");
    } else {
        let projects = loops.chunk_by(|a, b| a.project.checkout() == b.project.checkout());
        let mut tables = projects.map(|loops| {
            let checkout = loops[0].project.checkout();
            let title = text::line(&checkout.to_string_lossy(), usize::MAX);
            format!("{title}\n{}", textwrap::indent(&table(loops), "  "))
        });
        say(tables.join("\n\n"));
    }
    Ok(0)
}

/// A heading, and a line for each loop.
pub fn table(loops: &[Loop]) -> String {
    let heading = ["ID", "NAME", "STATE", "CHECKS", "GOAL", "WALL"].map(String::from);
    let rows = Vec::from_iter([heading].into_iter().chain(loops.iter().map(row)));
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max();
    let mut lines = rows.iter().map(|row| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let gap = widest(column).unwrap_or(0) + 2 - cell.width();
            format!("{cell}{}", " ".repeat(gap))
        });
        cells.collect::<String>().trim_end().to_owned()
    });
    lines.join("\n")
}

fn row(found: &Loop) -> [String; 6] {
    let (passing, checks) = found.passing();
    let wall = found.status.wall.as_ref().map(|it| it.line.to_string());
    let fault = found.status.fault.as_ref().map(ToString::to_string);
    [
        found.record.id.clone(),
        found.name.clone(),
        found.state(),
        format!("{passing}/{checks}"),
        text::line(found.goal(), 40),
        wall.or(fault).unwrap_or_default(),
    ]
    .map(|cell| text::line(&cell, 60))
}

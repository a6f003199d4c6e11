//! `loopui list`.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{Context, say};
use crate::base::{Result, text};
use crate::project::Project;
use crate::status::{LoopState, Status};
use crate::supervisor;

/// List your loops in all projects
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui list\n  loopui list --json")]
pub struct Options {
    /// Print an array of what `status --json` prints, each with `project` and `branch`
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let known = supervisor::known_loops(&context.env)?;
    let loops: Vec<_> = known.iter().filter_map(look_at).collect();
    if options.json {
        say(Value::from_iter(loops.iter().map(|(project, status)| {
            let mut entry = status.json(&context.env);
            (entry["project"], entry["branch"]) = (json!(project.root), json!(project.branch));
            entry
        })));
    } else if loops.is_empty() {
        say("No loop has been driven yet. `loopui` begins one.");
    } else {
        let heading = ["PROJECT", "BRANCH", "STATE", "CHECKS", "WALL"].map(String::from);
        let rows = loops
            .iter()
            .map(|(project, status)| row(project, &status.json(&context.env), status));
        print_table(&[heading].into_iter().chain(rows).collect::<Vec<_>>());
    }
    Ok(0)
}

/// `None` for a loop, or a project, that has gone.
pub fn look_at(project: &Project) -> Option<(&Project, Status)> {
    let driven = supervisor::is_driving(project)
        && supervisor::live_project(project.clone()).forge == project.forge;
    let status = Status::read(project, driven).ok()?;
    (project.root.is_dir() && status.state != LoopState::None).then_some((project, status))
}

fn row(project: &Project, json: &Value, status: &Status) -> [String; 5] {
    let checks = json["checks"].as_array().map_or(&[][..], Vec::as_slice);
    let passing = checks.iter().filter(|check| check["result"] == "pass");
    [
        project.root.display().to_string(),
        project.branch.clone().unwrap_or("-".into()),
        json["state"].as_str().unwrap_or_default().to_owned(),
        format!("{}/{}", passing.count(), checks.len()),
        status
            .wall
            .as_ref()
            .map_or("-".into(), |wall| text::line(&wall.line.to_string(), 60)),
    ]
    .map(|cell| text::plain(&cell).replace(['\n', '\t'], " "))
}

fn print_table(rows: &[[String; 5]]) {
    let widest = |column: usize| {
        rows.iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or(0)
    };
    let widths: [usize; 5] = std::array::from_fn(widest);
    for row in rows {
        let pad = |(cell, width): (&String, usize)| {
            format!("{cell}{}", " ".repeat(width + 2 - cell.width()))
        };
        say(row
            .iter()
            .zip(widths)
            .map(pad)
            .collect::<String>()
            .trim_end());
    }
}

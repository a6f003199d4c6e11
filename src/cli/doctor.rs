//! `loopui doctor`: what would stop a drive, found before it starts.

use super::{Context, say};
use crate::agent::{self, Diagnosis, Level};
use crate::base::{Result, text};
use crate::contract::Contract;
use crate::settings::Settings;
use crate::status::Status;
use crate::{notice, supervisor};

/// Find what would stop a drive, before it starts
#[derive(clap::Args)]
#[command(
    after_help = "Looks at the agents (version, login, first-run dialogs, permissions, sandbox),
the checks, git, the disk and the notices. It sends no prompt, and runs the
checks only if loopui's sandbox is on. Exits 1 if it finds a problem.

Examples:\n  loopui doctor\n  loopui doctor --agent codex --notify"
)]
pub struct Options {
    /// Also send a test notice
    #[arg(long)]
    notify: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, env) = (context.project()?, &context.env);
    let settings = Settings::load(&project, env, &context.flags)?;
    let contract = super::hook::contract(&project)?;
    let mut found = agent::doctor(
        &project,
        &settings,
        env,
        contract.as_ref().map(Contract::terms),
    );
    if options.notify {
        let status = Status::read(&project, supervisor::is_alive(&project))?;
        found.push(match notice::trial(&settings.notify, env, &status) {
            Ok(()) => Diagnosis::ok("notices", "a test notice was sent"),
            Err(error) => Diagnosis::of_error("notices", error),
        });
    }

    let count = |level| found.iter().filter(|it| it.level == level).count();
    let (problems, warnings) = (count(Level::Problem), count(Level::Warning));
    if options.json {
        say(serde_json::json!({"schema": 1, "findings": found}));
    } else {
        found.iter().for_each(show);
        say(match (problems, warnings) {
            (0, 0) => "\nReady to drive.".to_owned(),
            (0, _) => format!("\nNo problems, {}.", text::count(warnings, "warning")),
            _ => format!("\n{} would stop a drive.", text::count(problems, "problem")),
        });
    }
    Ok(u8::from(problems > 0))
}

fn show(diagnosis: &Diagnosis) {
    let mark = match diagnosis.level {
        Level::Ok => '✓',
        Level::Warning => '!',
        Level::Problem => '✗',
    };
    say(format!(
        "{mark} {:<12} {}",
        diagnosis.topic,
        text::line(&diagnosis.text, 700)
    ));
    if let Some(next) = &diagnosis.next {
        say(format!("{:15}→ {}", "", text::line(next, 700)));
    }
}

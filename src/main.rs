//! loopui: the agent does the work; loopui runs the checks, keeps the ledger and raises the walls.
#![cfg_attr(test, allow(clippy::unwrap_used, reason = "a test fails by panicking"))]

mod agent;
mod base;
mod check;
mod cli;
mod contract;
mod discovery;
mod engine;
mod import;
mod inquiry;
mod journal;
mod keeper;
mod notice;
mod pane;
mod project;
mod report;
mod screen;
mod settings;
mod shell;
mod snapshot;
mod status;
mod supervisor;
mod task;
mod theme;
mod turn;
mod worktree;

use std::process::ExitCode;

use clap::Parser;

use crate::base::text;

fn main() -> ExitCode {
    // Every turn and check starts a keeper, which has no use for the parser's set-up.
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == keeper::ARGUMENT)
    {
        return keeper::main();
    }
    match cli::Cli::parse().run() {
        Ok(code) => code.into(),
        Err(error) => {
            eprintln!("error: {}", text::plain(&error.message));
            if let Some(hint) = &error.hint {
                eprintln!("hint: {}", text::plain(hint));
            }
            error.exit_code().into()
        }
    }
}

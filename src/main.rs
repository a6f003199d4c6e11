//! loopui: the agent does the work; loopui runs the checks, keeps the ledger and raises the walls.
#![cfg_attr(test, allow(clippy::unwrap_used, reason = "a test fails by panicking"))]

mod agent;
mod archive;
mod base;
mod check;
mod cli;
mod contract;
mod discovery;
mod doubt;
mod engine;
mod fleet;
mod import;
mod inquiry;
mod journal;
mod keeper;
mod keys;
mod notice;
mod paint;
mod pane;
mod project;
mod report;
mod sandbox;
mod screen;
mod service;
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

fn main() -> ExitCode {
    // The processes that loopui starts itself skip clap, whose set-up would slow each start.
    let mut arguments = std::env::args_os().skip(1);
    let first = arguments.next().unwrap_or_default();
    if first == keeper::ARGUMENT {
        return keeper::main();
    }
    if first == notice::ARGUMENT {
        notice::main(arguments);
        return ExitCode::SUCCESS;
    }
    if first == notice::phone::ARGUMENT {
        notice::phone::main();
        return ExitCode::SUCCESS;
    }
    supervisor::client::install_panic_hook();
    let outcome = match arguments.next() {
        Some(root) if first == supervisor::ARGUMENT => supervisor::main(root.as_ref()).map(|()| 0),
        _ => cli::Cli::parse().run(),
    };
    match outcome {
        Ok(code) => code.into(),
        Err(error) => {
            cli::complain(&error);
            error.exit_code().into()
        }
    }
}

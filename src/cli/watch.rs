//! `loopui watch`: the screen, read-only.

use std::ffi::OsString;

use super::Context;
use crate::base::{Error, Result};
use crate::keeper::Invocation;
use crate::supervisor::{self, client};

/// Show a loop that another tool drives, and change nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui watch\n  loopui watch -- claude")]
pub struct Options {
    /// A command to run in the pane
    #[arg(last = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(context: &Context, options: Options) -> Result<u8> {
    let Context { dir, env, .. } = context;
    client::require_terminal(env)?;
    let project = context.project()?;
    if let Some(program) = options.command.first().and_then(|first| first.to_str())
        && env.find(program, dir).is_none()
    {
        return Err(Error::usage(format!("{program}: no such program"))
            .hint("for a shell command, use `loopui watch -- bash -c '…'`"));
    }
    let job = (!options.command.is_empty()).then(|| Invocation {
        argv: options.command,
        dir: dir.clone(),
        env: env.clone(),
        lock: None,
        sandbox: None,
    });
    let link = supervisor::watch(&project, env, job)?;
    Ok(client::attach(link, &context.caller(), Default::default())?.0)
}

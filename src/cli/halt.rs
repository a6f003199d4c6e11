//! `loopui halt`.

use super::{Context, say};
use crate::base::Result;
use crate::supervisor::client;

/// End the turn now, and set the wall `halted`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui halt\n  loopui halt 'wrong branch'")]
pub struct Options {
    /// Why, for the wall
    reason: Vec<String>,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    client::halt(
        &context.project_with_loop()?,
        &context.env,
        &options.reason.join(" "),
    )?;
    say("Halted. `loopui resume` goes on.");
    Ok(0)
}

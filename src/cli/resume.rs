//! `loopui resume`: clears the wall, then drives.

use super::{Context, run};
use crate::base::Result;
use crate::engine::{Resume, Settle};

pub const HELP: &str = "\
Examples:
  loopui resume
  loopui resume --note 'Keep the old API, and add the new one beside it'
  loopui resume --discard
  loopui resume --sign-off C3

The exit codes are those of `loopui run`.";

#[derive(clap::Args)]
pub struct Options {
    /// Record a decision, and give it to the agent
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Keep the held changes
    #[arg(long, conflicts_with = "discard")]
    accept: bool,
    /// Take the held changes back
    #[arg(long)]
    discard: bool,
    /// Pass a check that a person judges; repeat for more
    #[arg(long, value_name = "ID")]
    sign_off: Vec<String>,
    #[command(flatten)]
    drive: run::Options,
}

pub fn run(context: &Context, options: Options) -> Result<u8> {
    let accept = options.accept.then_some(Settle::Accept);
    let resume = Resume {
        note: options.note,
        settle: accept.or(options.discard.then_some(Settle::Discard)),
        sign_off: options.sign_off,
    };
    run::drive(context, &options.drive, Some(resume))
}

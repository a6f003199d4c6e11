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
    #[command(flatten)]
    held: Held,
    /// With --accept: discard the work of this task, which a doubt has set aside; repeat for more
    #[arg(long, value_name = "TASK", requires = "accept")]
    except: Vec<String>,
    /// Pass a check that a person judges, or take a task as done; repeat for more
    #[arg(long, value_name = "ID")]
    sign_off: Vec<String>,
    #[command(flatten)]
    drive: run::Options,
}

#[derive(clap::Args)]
pub struct Held {
    /// Keep the held changes
    #[arg(long, conflicts_with = "discard")]
    accept: bool,
    /// Take the held changes back
    #[arg(long)]
    discard: bool,
}

impl Held {
    pub fn settle(&self) -> Option<Settle> {
        let accept = self.accept.then_some(Settle::Accept);
        accept.or(self.discard.then_some(Settle::Discard))
    }
}

pub fn run(context: &Context, options: Options) -> Result<u8> {
    let resume = Resume {
        note: options.note,
        settle: options.held.settle(),
        except: options.except,
        sign_off: options.sign_off,
        ..Resume::default()
    };
    run::drive(context, &options.drive, Some(resume))
}

//! `loopui halt`.

use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use super::{Context, say};
use crate::base::{Result, text};
use crate::fleet::{self, QueueLock};
use crate::supervisor::client;

/// Long enough for the queue's drives to end all that they started.
const QUEUE_WAIT: Duration = Duration::from_secs(30);

/// End the turn now, and set the wall `halted`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui halt\n  loopui halt 'wrong branch'")]
pub struct Options {
    /// Why, for the wall
    reason: Vec<String>,
    /// End the queue, whose loops stay ready for `run --all`, and halt this repository's others
    #[arg(long)]
    all: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    if options.all {
        return halt_all(context, &options.reason.join(" "));
    }
    client::halt(
        &context.project_with_loop()?,
        &context.env,
        &options.reason.join(" "),
    )?;
    say("Halted. `loopui resume` goes on.");
    Ok(0)
}

fn halt_all(context: &Context, reason: &str) -> Result<u8> {
    let env = &context.env;
    let checkout = context.checkout()?;
    context.refuse_inside_any(&checkout, "the other loops cannot be halted")?;
    let queue = QueueLock::holder(&checkout);
    if let Some(pid) = queue {
        let _ = kill_process(pid, Signal::TERM);
        let deadline = Instant::now() + QUEUE_WAIT;
        while QueueLock::holder(&checkout).is_some() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        say("Ended the queue. `loopui run --all` goes on.");
    }
    let mut driven = fleet::loops(&checkout, env);
    driven.retain(fleet::Loop::is_driven);
    for found in &driven {
        client::halt(&found.project, env, reason)?;
        say(format!("Halted {}.", text::line(&found.name, 60)));
    }
    if queue.is_none() && driven.is_empty() {
        say("Nothing is running here.");
    }
    Ok(0)
}

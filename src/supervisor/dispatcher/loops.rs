//! What the overview has done to other loops. Each has a supervisor of its own, so this is a client.

use std::time::{Duration, Instant};

use super::background::own_command;
use crate::base::{Cancel, Result};
use crate::project::{Project, lock};
use crate::screen::{Landing, LoopRequest};
use crate::status::Status;
use crate::supervisor::client;
use crate::supervisor::driver::{Caller, Command};

/// How long the supervisor of a screen that has just closed may take to leave.
const LEAVING: Duration = Duration::from_secs(2);

/// Blocks, and returns what to tell the person.
pub fn carry_out(project: &Project, caller: Caller, request: LoopRequest) -> Result<String> {
    let env = caller.env.clone();
    // Closing the overview does not cut these short.
    let in_checkout = |args: &[&str]| {
        own_command(&project.checkout(), &caller, args, &Cancel::default())?.into_result()
    };
    let name = Vec::from_iter(project.worktree_name());
    match request {
        LoopRequest::Open(_) => {}
        LoopRequest::Drive(resume) => {
            let mut caller = caller;
            caller.adopt_agent(&Status::read(project, lock::is_alive(project))?);
            client::start(project, caller, resume)?;
        }
        LoopRequest::Pause => {
            client::command(project, &env, Command::Pause)?;
            return Ok("It pauses after this turn.".to_owned());
        }
        LoopRequest::Halt => client::halt(project, &env, "")?,
        LoopRequest::Land(how) => {
            await_leaving(project);
            let flag: &[_] = match how {
                Landing::Merge => &[],
                Landing::MergeOrMend => &["--mend"],
                Landing::PullRequest => &["--pr"],
            };
            return in_checkout(&[&["land"], flag, &name].concat());
        }
        LoopRequest::Abandon => {
            await_leaving(project);
            return in_checkout(&[&["abandon", "--yes"][..], &name].concat());
        }
        LoopRequest::RunQueue { at } => {
            let at = Vec::from_iter(at.iter().flat_map(|at| ["--at", at]));
            return in_checkout(&[&["run", "--all", "--detach"][..], &at].concat());
        }
    }
    Ok(String::new())
}

/// A worktree with a supervisor in it is not cleared away.
fn await_leaving(project: &Project) {
    let deadline = Instant::now() + LEAVING;
    while lock::is_alive(project) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
}

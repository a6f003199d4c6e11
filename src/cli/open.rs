//! `loopui`: the screen.

use super::{Context, say, worktree_loops};
use crate::base::Result;
use crate::supervisor::{self, Place, client};

pub const HELP: &str = "\
With no command, loopui opens the screen: on the loop here, or on a form that starts one.

Examples:
  loopui
  loopui demo
  loopui new 'Parse ISO week dates' --check 'cargo test' && loopui run";

/// Opens this checkout's loop, or one in a worktree if the person wants that.
pub fn ask_and_run(context: &Context) -> Result<u8> {
    client::require_terminal(&context.env)?;
    let project = context.project()?;
    context.refuse_inside(&project, "the screen cannot be opened")?;
    let dir = match worktree_loops::choose(context, project.clone()).root {
        own if own == project.root => context.dir.clone(),
        other => other,
    };
    run(
        &Context {
            dir,
            ..context.clone()
        },
        false,
    )
}

/// With `start_at_once`, as if `r` were the first key.
pub fn run(context: &Context, start_at_once: bool) -> Result<u8> {
    client::require_terminal(&context.env)?;
    let project = context.project()?;
    context.refuse_inside(&project, "the screen cannot be opened")?;
    let link = supervisor::reach(&project, &context.env, Place::Background, None)?;
    let (code, last_word) = client::attach(link, &context.caller(), start_at_once)?;
    last_word.into_iter().for_each(say);
    Ok(code)
}

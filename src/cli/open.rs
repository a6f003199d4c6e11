//! `loopui`: the screen.

use super::{Context, say, worktree_loops};
use crate::base::Result;
use crate::project::Project;
use crate::screen::{Arrival, FirstStep};
use crate::status::{LoopState, Status};
use crate::supervisor::{self, Link, Place, client};

pub const HELP: &str = "\
With no command, loopui opens the screen: on the loop here, or on a form that starts one.

Examples:
  loopui
  loopui --all
  loopui demo
  loopui new 'Parse ISO week dates' --check 'cargo test' && loopui run";

/// Opens this checkout's loop; or all loops, if a worktree has one and none is under way here.
pub fn choose_and_run(context: &Context, all: bool) -> Result<u8> {
    let project = context.project()?;
    let is_under_way = |(_, status): (_, Status)| {
        !matches!(
            status.state,
            LoopState::None | LoopState::Ready | LoopState::Done
        )
    };
    let has_others = || {
        worktree_loops::loops(&project, &context.env)
            .iter()
            .any(|it| it.record.landed.is_none())
    };
    if !all && (context.status().map_or(true, is_under_way) || !has_others()) {
        return run(context, None);
    }
    let checkout = context.checkout()?;
    show(context, None, |_| {
        supervisor::overview(&checkout, &context.env)
    })
}

pub fn run(context: &Context, first: Option<FirstStep>) -> Result<u8> {
    show(context, first, |project| {
        supervisor::reach(project, &context.env, Place::Background, None)
    })
}

fn show(
    context: &Context,
    first: Option<FirstStep>,
    connect: impl FnOnce(&Project) -> Result<Link>,
) -> Result<u8> {
    client::require_terminal(&context.env)?;
    let project = context.project()?;
    context.refuse_inside(&project, "the screen cannot be opened")?;
    let arrival = Arrival {
        first,
        ..Arrival::default()
    };
    let (code, last_word) = client::attach(connect(&project)?, &context.caller(), arrival)?;
    last_word.into_iter().for_each(say);
    Ok(code)
}

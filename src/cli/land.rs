//! `loopui land`.

use super::{Context, say};
use crate::base::{Cancel, Error, Result, text};
use crate::fleet::{self, LandOptions, Landing, Loop};
use crate::supervisor::client::SignalHandler;

/// Merge a finished loop into your branch, if its checks pass on the merged tree
#[derive(clap::Args)]
#[command(
    after_help = "The work becomes one commit. Your uncommitted work and the loop's own files stay out.
On a conflict or a red check nothing changes, and the exit code is 1.

Examples:
  loopui land weeks
  loopui land weeks --pr
  loopui land -m 'feat: parse ISO week dates'"
)]
pub struct Options {
    /// A worktree's name [default: the loop in this folder]
    name: Option<String>,
    #[command(flatten)]
    how: LandOptions,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, env) = (context.project()?, &context.env);
    context.refuse_inside_any(&project, "a loop cannot be landed")?;
    if (options.how.message.as_ref()).is_some_and(|it| it.trim().is_empty()) {
        return Err(Error::usage("the message is empty").hint("leave -m out to use the goal"));
    }
    let found = match &options.name {
        Some(name) => fleet::find(&project, env, name)?,
        None => Loop::read(project.clone(), env).ok_or_else(|| context.no_loop(&project))?,
    };
    let cancel = Cancel::default();
    let signals = SignalHandler::set(|_| true, {
        let cancel = cancel.clone();
        move |_| cancel.cancel()
    })?;
    let landing = Landing {
        options: &options.how,
        env,
        runner: &|project| context.runner(project),
        cancel: &cancel,
        tell: &|line| say(text::plain(line)),
    };
    match (landing.land(&found), signals.exit_code()) {
        (Err(error), Some(code)) => {
            super::complain(&error);
            Ok(code)
        }
        (landed, _) => landed.map(|()| 0),
    }
}

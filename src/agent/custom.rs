//! Any shell command as the agent: a prompt file in, a reply file out.

use std::path::Path;

use super::adapter::{Launch, LaunchSpec};
use super::event::epoch;
use super::reply;
use crate::base::limits;
use crate::keeper::Exit;
use crate::turn::{Ending, Outcome, Role, Usage};

/// `EX_TEMPFAIL`: it is at a usage limit.
const TRY_LATER: i32 = 75;

pub fn launch(command: &str, spec: &LaunchSpec<'_>, role: Role, task: Option<&str>) -> Launch {
    Launch::default()
        .args(["-c", command, "bash"])
        .args(spec.args)
        .env("LOOPUI_ROLE", role.name())
        .env("LOOPUI_TASK", task.unwrap_or_default())
        .env("LOOPUI_MODEL", spec.model.unwrap_or_default())
        .env("LOOPUI_PROMPT", &spec.prompt_file)
        .env("LOOPUI_REPLY", spec.folder.join(reply::FILE))
}

/// Adds what the reply file and the exit status say.
pub fn complete(outcome: &mut Outcome, exit: Exit, reply_file: &Path) {
    outcome.reply = reply::read(reply_file);
    let reply = outcome.reply.as_ref().and_then(|it| it.as_ref().ok());
    if let Some(usage) = reply.map(|reply| &reply["usage"]) {
        outcome.usage = Usage {
            tokens: usage["tokens"].as_u64(),
            usd: usage["cost_usd"].as_f64().filter(|usd| *usd >= 0.0),
        };
    }
    let size = reply_file.metadata().map_or(0, |file| file.len());
    if size > reply::SEARCHED_BYTES as u64
        && matches!(
            outcome.ending,
            Ending::Finished | Ending::Failed | Ending::TimedOut
        )
    {
        let over = limits::over(limits::REPLY_BYTES);
        outcome.ending = Ending::Unusable(format!("the agent's reply is {over}"));
    }
    if outcome.ending == Ending::Failed && exit == Exit::Code(TRY_LATER) {
        outcome.ending = Ending::Limited(reply.and_then(|reply| epoch(&reply["retry_at"])));
    }
}

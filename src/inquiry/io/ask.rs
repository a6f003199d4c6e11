//! One `inquire` turn, from its prompt to its reply.

use super::{IoContext, folder, lock};
use crate::agent::{Agent, Choice, Turn, TurnUpdate};
use crate::base::{Error, Result, text};
use crate::inquiry::prompt::StagePrompt;
use crate::inquiry::reply::Reply;
use crate::sandbox;
use crate::settings::Settings;
use crate::shell::safety::Policy;
use crate::turn::{Ending, Outcome, Role};

/// Hears when the agent waits for the person, and when it no longer does.
type Listener<'a> = &'a mut dyn FnMut(Option<String>);

/// With no `listener` nobody sees the pane, so the agent runs in its one-shot mode.
pub fn ask(
    context: &IoContext<'_>,
    prompt: &StagePrompt,
    safety: &Policy,
    mut listener: Option<Listener<'_>>,
) -> Result<Reply> {
    // The pane hosts one command at a time, and a skipped turn takes a moment to end.
    let _alone = lock(context.project, "turn")?;
    if context.cancel.is_cancelled() {
        return Err(Error::failure("the turn was skipped"));
    }
    let sources = context.sources()?;
    let mut settings = Settings::resolve(&sources, context.flags)?;
    settings.one_shot |= listener.is_none();
    let agent = Agent::find(&settings, Role::Inquire, Choice::Primary, context.env)?;
    let sandbox = sandbox::of(context.project, &settings, context.env)?;
    let turn = Turn {
        project: context.project,
        task: Some(prompt.stage.name()),
        prompt: &prompt.text(&sources.prompts),
        folder: folder(context.project).join(prompt.stage.name()),
        timeout: settings.turn_timeout,
        safety,
        protected: &[],
        sandbox: sandbox.as_ref(),
    };
    let outcome = agent.run(&turn, context.pane, context.cancel, &mut |progress| {
        if let (TurnUpdate::NeedsYou(text), Some(listener)) = (progress, &mut listener) {
            listener(text);
        }
    })?;
    reply(outcome).map_err(|why| Error::failure(format!("{} {why}", agent.name())))
}

/// The reply, however the turn ended; else what went wrong, to follow the agent's name.
fn reply(outcome: Outcome) -> Result<Reply, String> {
    let last_words = match outcome
        .last_words
        .lines()
        .rfind(|line| !line.trim().is_empty())
    {
        Some(line) => format!(": {}", text::line(line, 160)),
        None => String::new(),
    };
    match (outcome.ending, outcome.reply) {
        (Ending::Limited(_), _) => Err("is at a usage limit, or cannot be reached".into()),
        (Ending::Unusable(why), _) => Err(format!("cannot be used: {}", text::line(&why, 200))),
        (Ending::Insisted(danger), _) => Err(format!("insisted on `{}`", danger.action)),
        (Ending::Tampered(path), _) => Err(format!("tried to write {path}")),
        (Ending::Cancelled, _) => Err("was stopped".into()),
        (_, Some(json)) => json
            .and_then(Reply::read)
            .map_err(|why| format!("gave a reply that cannot be read: {why}")),
        (Ending::TimedOut, None) => Err("ran out of time".into()),
        (Ending::Failed, None) => Err(format!("failed{last_words}")),
        (Ending::Finished, None) => Err("gave no reply".into()),
    }
}

//! `loopui note`.

use super::{Context, say};
use crate::base::Result;
use crate::engine::{Author, Note};
use crate::supervisor::client;

/// Give the agent guidance for its next turn
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui note 'The cache key must include the locale'")]
pub struct Options {
    /// What to tell it
    #[arg(required = true)]
    text: Vec<String>,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let project = context.project_with_loop()?;
    let inside = context.is_inside(&project);
    let author = if inside {
        Author::Agent
    } else {
        Author::Person
    };
    let text = options.text.join(" ");
    client::note(&project, &context.env, Note { author, text })?;
    say("Noted for the agent's next turn.");
    Ok(0)
}

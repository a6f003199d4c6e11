//! aider, one-shot. It exits 0 whatever happened and wraps what it prints, so the turn is read
//! from its chat history, and the usage from its local analytics log.

use super::adapter::{Access, Adapter, Launch, Order, Profile};
use super::event::{self, Event, Trouble};
use crate::base::Result;
use crate::turn::Usage;

const CACHE: &str = ".aider.tags.cache.v4";

#[derive(Debug)]
pub struct Aider;

impl Adapter for Aider {
    fn profile(&self) -> Profile {
        Profile {
            name: "aider",
            package: "pipx install aider-chat",
            tested: "0.86.2",
            interactive: false,
            cost: true,
            unguarded: Some(
                "has no hooks; it runs no commands, and a protected file is put back after the turn",
            ),
        }
    }

    fn permissions(&self) -> &'static str {
        "edits the project but runs none of the model's commands"
    }

    fn launch(&self, order: &Order<'_>) -> Result<Launch> {
        let usage = order.folder.join("aider-usage.jsonl");
        let mut launch = tidy(order)
            // Its questions are whether to read or create a file. It never takes this as leave
            // to run a command.
            .args([
                "--yes-always",
                "--no-suggest-shell-commands",
                "--no-detect-urls",
            ])
            .args([
                "--no-check-update",
                "--no-show-release-notes",
                "--no-show-model-warnings",
            ])
            // With a stream it would estimate the tokens.
            .args(["--no-stream", "--no-fancy-input", "--no-analytics"])
            .option("--analytics-log", &usage)
            .args((!order.root.join(".git").exists()).then_some("--no-git"))
            .args(order.choices())
            .option("--message-file", &order.prompt_file);
        if order.access == Access::Read {
            launch = launch.args(["--chat-mode=ask", "--dry-run"]);
        }
        launch.input = Some("/dev/null".into());
        launch.follows = vec![order.folder.join("aider-chat.md"), usage];
        Ok(launch)
    }

    /// It has no way to open with a message, so the briefing is a file in the chat.
    fn talk(&self, order: &Order<'_>) -> Launch {
        tidy(order)
            .args(order.choices())
            .option("--read", &order.prompt_file)
    }

    fn read(&self, line: &str) -> Vec<Event> {
        if line.starts_with(r#"{"event": "#) {
            let line = event::json(line);
            let usage = Usage {
                tokens: line["properties"]["total_tokens"].as_u64(),
                usd: line["properties"]["cost"].as_f64().filter(|usd| *usd > 0.0),
            };
            return vec![Event::Spent(None, usage)];
        }
        // The history quotes aider's own lines, heads the prompt's, and leaves the model's bare.
        match line.strip_prefix("> ").map(str::trim_end) {
            Some(own) if own.starts_with("Tokens: ") => vec![Event::Ended, Event::Began],
            Some(own) if own.starts_with("litellm.") => vec![Event::failed(None, own)],
            Some(own) if own.starts_with("No LLM model was specified") => {
                vec![Event::Failed(Trouble::Lasting, own.to_owned())]
            }
            Some(_) => Vec::new(),
            None if line.starts_with("#### ") || line.starts_with("# aider chat") => Vec::new(),
            None if line.is_empty() => Vec::new(),
            None => vec![Event::Saying(format!("{line}\n"))],
        }
    }
}

/// Keeps its commits and its own files out of the project.
fn tidy(order: &Order<'_>) -> Launch {
    let mut launch = Launch::default()
        .args(["--no-gitignore", "--no-auto-commits", "--no-dirty-commits"])
        .option("--chat-history-file", order.folder.join("aider-chat.md"))
        .option("--input-history-file", order.folder.join("aider-input"));
    launch.litter.cache = Some(order.root.join(CACHE)).filter(|cache| !cache.exists());
    launch
}

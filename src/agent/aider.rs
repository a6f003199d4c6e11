//! aider, one-shot. It exits 0 whatever happened and wraps what it prints, so the turn is read
//! from its chat history, and the usage from its local analytics log.

use super::adapter::{Access, Adapter, Launch, LaunchSpec, Profile};
use super::event::{self, CliEvent, Failure};
use crate::base::{Result, file};
use crate::turn::Usage;

const CACHE: &str = ".aider.tags.cache.v4";
const CHAT: &str = "aider-chat.md";
const MODEL_LOG: &str = "aider-model.log";
const LOG_BYTES: usize = 64 * 1024 * 1024;
const ADVICE: &str = "If a message of yours names a project file that is not in the chat, that \
    file is added and the message's edits are not applied. So ask for the files that you need \
    first, and name no others beside your edits, not even in the summary. If you are told that \
    files were added after you sent edits, send all of those edits again.\n\n";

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
            no_veto: Some(
                "has no hooks; it runs no commands, and a protected file is put back after the turn",
            ),
            folders: &[("$HOME/.aider", "")],
        }
    }

    fn permissions(&self) -> &'static str {
        "edits the project but runs none of the model's commands"
    }

    fn advice(&self, access: Access) -> &'static str {
        match access {
            Access::Read => "",
            _ => ADVICE,
        }
    }

    fn launch(&self, spec: &LaunchSpec<'_>) -> Result<Launch> {
        let usage = spec.folder.join("aider-usage.jsonl");
        let mut launch = unattended(spec)
            .option("--analytics-log", &usage)
            .option("--llm-history-file", spec.folder.join(MODEL_LOG))
            .option("--message-file", &spec.prompt_file);
        if spec.access == Access::Read {
            launch = launch.args(["--chat-mode=ask", "--dry-run"]);
        }
        launch.follows = vec![spec.folder.join(CHAT), usage];
        Ok(launch)
    }

    /// Applies the model's last edits, if aider dropped them. That makes no request.
    fn follow_up(&self, spec: &LaunchSpec<'_>) -> Result<Option<Launch>> {
        let read = |name| {
            let text = file::read_text(&spec.folder.join(name), LOG_BYTES);
            text.ok().flatten().unwrap_or_default()
        };
        let edits = dropped_edits(&read(MODEL_LOG), &read(CHAT));
        let Some(edits) = edits.filter(|_| spec.access != Access::Read) else {
            return Ok(None);
        };
        let path = spec.folder.join("aider-edits.md");
        file::write(&path, edits)?;
        Ok(Some(unattended(spec).option("--apply", path)))
    }

    /// It has no way to open with a message, so the briefing is a file in the chat.
    fn talk(&self, spec: &LaunchSpec<'_>) -> Launch {
        base_launch(spec)
            .args(spec.choices())
            .option("--read", &spec.prompt_file)
    }

    fn read(&self, line: &str) -> Vec<CliEvent> {
        if line.starts_with(r#"{"event": "#) {
            let line = event::json(line);
            let usage = Usage {
                tokens: line["properties"]["total_tokens"].as_u64(),
                usd: line["properties"]["cost"].as_f64().filter(|usd| *usd > 0.0),
            };
            return vec![CliEvent::Spent(None, usage)];
        }
        // The history quotes aider's own lines, heads the prompt's, and leaves the model's bare.
        match line.strip_prefix("> ").map(str::trim_end) {
            Some(own) if own.starts_with("Tokens: ") => vec![CliEvent::Ended, CliEvent::Began],
            Some(own) if own.starts_with("litellm.") => vec![CliEvent::failed(None, own)],
            Some(own) if own.starts_with("No LLM model was specified") => {
                vec![CliEvent::Failed(Failure::Permanent, own.to_owned())]
            }
            Some(_) => Vec::new(),
            None if line.starts_with("#### ") || line.starts_with("# aider chat") => Vec::new(),
            None if line.is_empty() => Vec::new(),
            None => vec![CliEvent::Saying(format!("{line}\n"))],
        }
    }
}

/// The model's last message with edits, if aider added a file that it names and so dropped them.
fn dropped_edits(model_log: &str, chat: &str) -> Option<String> {
    // Only this log tells the model's lines from aider's beyond doubt.
    let messages = model_log.split("\nLLM RESPONSE ").skip(1).map(|entry| {
        let lines = entry.lines().skip(1);
        let lines = lines.map_while(|line| line.strip_prefix("ASSISTANT "));
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    });
    let messages: Vec<_> = messages.collect();
    // One edit format marks its edits. The others have only a code fence.
    let last_with = |mark| messages.iter().rfind(|message| message.contains(mark));
    let message = last_with("<<<<<<< SEARCH").or_else(|| last_with("```"))?;
    let chat = chat.replace("\r\n", "\n");
    let (_, after) = chat.rsplit_once(message.trim())?;
    let mut own_lines = after
        .lines()
        .take_while(|it| it.is_empty() || it.starts_with('>'));
    let was_dropped = own_lines.any(|line| line.starts_with("> Add file to the chat?"));
    (was_dropped && !after.contains("\n> Applied edit to ")).then(|| message.clone())
}

fn unattended(spec: &LaunchSpec<'_>) -> Launch {
    let mut launch = base_launch(spec)
        // Its questions are whether to read or create a file. This does not let it run
        // commands.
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
        .args((!spec.root.join(".git").exists()).then_some("--no-git"))
        .args(spec.choices());
    launch.input = Some("/dev/null".into());
    launch
}

/// Keeps its commits and its own files out of the project.
fn base_launch(spec: &LaunchSpec<'_>) -> Launch {
    let mut launch = Launch::default()
        .args(["--no-gitignore", "--no-auto-commits", "--no-dirty-commits"])
        .option("--chat-history-file", spec.folder.join(CHAT))
        .option("--input-history-file", spec.folder.join("aider-input"));
    launch.leftovers.cache = Some(spec.root.join(CACHE)).filter(|cache| !cache.exists());
    launch
}

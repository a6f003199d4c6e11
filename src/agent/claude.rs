//! Claude Code. Interactively it reports by OSC 7501, with details from its hooks, its status
//! line and its transcript.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::adapter::{Access, Adapter, Launch, Order, Profile};
use super::event::{self, Event, Trouble, entries, epoch, items, sum, words};
use crate::base::{Env, Result, file};
use crate::turn::Usage;

#[derive(Debug)]
pub struct Claude;

impl Adapter for Claude {
    fn profile(&self) -> Profile {
        Profile {
            name: "claude",
            install: "npm install -g @anthropic-ai/claude-code",
            tokens: true,
            cost: true,
        }
    }

    fn permissions(&self, env: &Env) -> &'static str {
        if has_sandbox(env) {
            "edits the project, and runs commands in Claude Code's sandbox"
        } else {
            "edits the project, and runs any command as you, with no sandbox"
        }
    }

    fn launch(&self, order: &Order<'_>) -> Result<Launch> {
        let settings_file = order.folder.join("claude-settings.json");
        file::write(&settings_file, settings(order)?.to_string())?;
        // dontAsk, unlike the mode that skips all checks, also works as root.
        let access: &[&str] = match order.access {
            Access::Read => &[
                "--permission-mode=dontAsk",
                "--tools=Read,Grep,Glob",
                "--allowedTools=Read,Grep,Glob",
                "--strict-mcp-config",
            ],
            Access::Edit => &[
                "--permission-mode=dontAsk",
                "--allowedTools=Bash,Read,Grep,Glob,Edit(./**)",
            ],
            Access::Unchecked => &["--dangerously-skip-permissions"],
        };
        let launch = if order.one_shot {
            Launch::streaming(order).args(["--print", "--output-format=stream-json", "--verbose"])
        } else {
            Launch::default()
        };
        let launch = launch
            .option("--settings", settings_file)
            .args(access)
            .args(["--disallowedTools=AskUserQuestion,EnterPlanMode,ExitPlanMode"])
            .args(order.choices())
            // A server left in the background would keep the turn open until its time-out.
            .env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
            // The pane has no title, and writing one costs requests.
            .env("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "1")
            .unset("CLAUDECODE")
            .unset("CLAUDE_CODE_CHILD_SESSION");
        Ok(if order.one_shot {
            launch
        } else {
            launch.option("--", order.prompt_argument())
        })
    }

    fn talk(&self, order: &Order<'_>) -> Launch {
        Launch::default()
            .args(order.choices())
            .option("--", order.prompt_argument())
            .unset("CLAUDECODE")
    }

    fn read(&self, line: &str) -> Vec<Event> {
        let line = event::json(line);
        if let Some(hook) = line["hook_event_name"].as_str() {
            return from_hook(hook, &line);
        }
        match (words(&line["type"]), words(&line["subtype"])) {
            ("system", "init") => vec![Event::Began],
            ("system", "api_retry") => {
                vec![Event::Retrying(format!(
                    "{}, trying again",
                    words(&line["error"])
                ))]
            }
            ("assistant", _) => from_assistant(&line),
            ("rate_limit_event", _) => from_limits(&line["rate_limit_info"]),
            ("result", _) => from_result(&line),
            ("cost-state", _) => vec![total(&line, "totalCostUSD")],
            _ if line["cost"].is_object() => from_status_line(&line),
            _ => Vec::new(),
        }
    }
}

/// Whether its sandbox can start here. Where it cannot, every command would fail in it.
pub fn has_sandbox(env: &Env) -> bool {
    if cfg!(target_os = "macos") {
        return true;
    }
    let find = |program| env.find(program, "/".as_ref());
    let (Some(bwrap), Some(_)) = (find("bwrap"), find("socat")) else {
        return false;
    };
    let trial = Command::new(bwrap)
        .args("--unshare-all --ro-bind / / --dev /dev --proc /proc /bin/sh -c :".split(' '))
        .env_clear()
        .stdin(Stdio::null())
        .output();
    trial.is_ok_and(|trial| trial.status.success())
}

fn settings(order: &Order<'_>) -> Result<Value> {
    let command = |command: String| json!({"type": "command", "command": command});
    let mut settings = json!({
        "disableAllHooks": false,
        "hooks": {"PreToolUse": [{"hooks": [command(order.veto()?)]}]},
    });
    if !order.one_shot {
        settings["statusLine"] = command(order.hook()?);
        for event in ["UserPromptSubmit", "Notification", "Stop", "StopFailure"] {
            settings["hooks"][event] = json!([{"hooks": [command(order.hook()?)]}]);
        }
    }
    match order.access {
        Access::Edit if has_sandbox(order.env) => {
            settings["sandbox"] = json!({"enabled": true, "allowUnsandboxedCommands": false});
        }
        // The person has opted in, in loopui's own settings.
        Access::Unchecked => settings["skipDangerousModePermissionPrompt"] = true.into(),
        Access::Read | Access::Edit => {}
    }
    Ok(settings)
}

fn from_hook(hook: &str, input: &Value) -> Vec<Event> {
    let message = words(&input["last_assistant_message"]);
    match hook {
        "UserPromptSubmit" => {
            let transcript = input["transcript_path"].as_str();
            let follow = transcript.map(|path| Event::Follow(path.into()));
            follow.into_iter().chain([Event::Began]).collect()
        }
        "PreToolUse" => vec![Event::Began],
        "Notification" if input["notification_type"] == "permission_prompt" => {
            vec![Event::Asks(words(&input["message"]).to_owned())]
        }
        "Stop" if items(&input["background_tasks"]).is_empty() => {
            vec![Event::Said(message.to_owned()), Event::Ended]
        }
        "StopFailure" => vec![failure(input, None, message)],
        _ => Vec::new(),
    }
}

/// From the stream or from the transcript, whose entries come late and so only count.
fn from_assistant(line: &Value) -> Vec<Event> {
    let message = &line["message"];
    let kinds = [
        "input_tokens",
        "output_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ];
    let tokens = sum(&message["usage"], &kinds);
    let id = message["id"].as_str().map(str::to_owned);
    let mut events = vec![Event::Spent(id, Usage { tokens, usd: None })];
    events.extend(epoch(&line["quotaLimits"]["resetsAt"]).map(Event::Resets));
    let from_transcript = line["sessionId"].is_string();
    if !from_transcript && line["error"].is_null() {
        let blocks = items(&message["content"]).iter();
        events.extend(blocks.filter_map(|block| match words(&block["type"]) {
            "text" => Some(Event::Said(words(&block["text"]).to_owned())),
            "tool_use" => Some(Event::did(words(&block["name"]), &block["input"])),
            _ => None,
        }));
    }
    events
}

fn from_limits(info: &Value) -> Vec<Event> {
    let hit = epoch(&info["resetsAt"]).filter(|_| info["status"] == "rejected");
    let windows = entries(&info["unifiedWindows"]).filter_map(|(name, window)| {
        let percent = window["utilization"].as_f64().map(|share| share * 100.0);
        Event::quota(name, percent, &window["resetsAt"])
    });
    windows.chain(hit.map(Event::Resets)).collect()
}

fn from_status_line(line: &Value) -> Vec<Event> {
    let usd = line["cost"]["total_cost_usd"].as_f64();
    let windows = entries(&line["rate_limits"]).filter_map(|(name, window)| {
        Event::quota(
            name,
            window["used_percentage"].as_f64(),
            &window["resets_at"],
        )
    });
    windows
        .chain([Event::Total(Usage { tokens: None, usd })])
        .collect()
}

fn from_result(line: &Value) -> Vec<Event> {
    let end = if line["is_error"] == true {
        let message = line["result"].as_str().unwrap_or(words(&line["errors"][0]));
        failure(line, line["api_error_status"].as_u64(), message)
    } else {
        Event::Ended
    };
    vec![total(line, "total_cost_usd"), end]
}

fn total(line: &Value, cost: &str) -> Event {
    let kinds = [
        "inputTokens",
        "outputTokens",
        "cacheCreationInputTokens",
        "cacheReadInputTokens",
    ];
    let models = entries(&line["modelUsage"]).filter_map(|(_, usage)| sum(usage, &kinds));
    Event::Total(Usage {
        tokens: models.reduce(u64::saturating_add),
        usd: line[cost].as_f64(),
    })
}

fn failure(line: &Value, status: Option<u64>, message: &str) -> Event {
    let trouble = match words(&line["error"]) {
        "rate_limit" | "server_error" | "overloaded" => Trouble::Passing,
        "authentication_failed" | "billing_error" | "model_not_found" => Trouble::Lasting,
        _ => Trouble::of_error(status, message),
    };
    Event::Failed(trouble, message.to_owned())
}

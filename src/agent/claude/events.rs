//! Reads Claude Code's event stream, hooks, status line and transcript.

use std::time::Duration;

use serde_json::Value;

use crate::agent::event::{self, CliEvent, Failure, entries, epoch, items, sum, words};
use crate::turn::Usage;

pub fn read(line: &str) -> Vec<CliEvent> {
    let line = event::json(line);
    if let Some(hook) = line["hook_event_name"].as_str() {
        return from_hook(hook, &line);
    }
    match (words(&line["type"]), words(&line["subtype"])) {
        ("system", "init") => vec![CliEvent::Began],
        ("system", "api_retry") => {
            let delay = Duration::from_millis(line["retry_delay_ms"].as_u64().unwrap_or(0));
            let words = format!("{}, trying again", words(&line["error"]));
            vec![CliEvent::Retrying(words, delay)]
        }
        ("assistant", _) => from_assistant(&line),
        ("rate_limit_event", _) => from_limits(&line["rate_limit_info"]),
        ("result", _) => from_result(&line),
        ("cost-state", _) => vec![total(&line, "totalCostUSD")],
        _ if line["cost"].is_object() => from_status_line(&line),
        _ => Vec::new(),
    }
}

fn from_hook(hook: &str, input: &Value) -> Vec<CliEvent> {
    let message = words(&input["last_assistant_message"]);
    match hook {
        "UserPromptSubmit" => {
            let transcript = input["transcript_path"].as_str();
            let follow = transcript.map(|path| CliEvent::Follow(path.into()));
            follow.into_iter().chain([CliEvent::Began]).collect()
        }
        "PreToolUse" => vec![CliEvent::Began],
        "Notification" if input["notification_type"] == "permission_prompt" => {
            vec![CliEvent::Asks(words(&input["message"]).to_owned())]
        }
        "Stop" if items(&input["background_tasks"]).is_empty() => {
            vec![CliEvent::Said(message.to_owned()), CliEvent::Ended]
        }
        "Stop" => vec![CliEvent::Said(message.to_owned())],
        "StopFailure" => vec![failure(input, None, message)],
        _ => Vec::new(),
    }
}

/// From the stream or from the transcript, whose entries come late and give only usage and ids.
fn from_assistant(line: &Value) -> Vec<CliEvent> {
    let message = &line["message"];
    let kinds = [
        "input_tokens",
        "output_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ];
    let tokens = sum(&message["usage"], &kinds);
    let id = message["id"].as_str().map(str::to_owned);
    let mut events = vec![CliEvent::Spent(id, Usage { tokens, usd: None })];
    events.extend(epoch(&line["quotaLimits"]["resetsAt"]).map(CliEvent::Resets));
    events.extend(items(&message["content"]).iter().filter_map(|block| {
        Some(CliEvent::Called {
            call: block["id"].as_str()?.to_owned(),
            message: message["id"].as_str()?.to_owned(),
        })
    }));
    let from_transcript = line["sessionId"].is_string();
    if !from_transcript && line["error"].is_null() {
        let blocks = items(&message["content"]).iter();
        events.extend(blocks.filter_map(|block| match words(&block["type"]) {
            "text" => Some(CliEvent::Said(words(&block["text"]).to_owned())),
            "tool_use" => Some(CliEvent::did(words(&block["name"]), &block["input"])),
            _ => None,
        }));
    }
    events
}

fn from_limits(info: &Value) -> Vec<CliEvent> {
    let hit = epoch(&info["resetsAt"]).filter(|_| info["status"] == "rejected");
    let windows = entries(&info["unifiedWindows"]).filter_map(|(name, window)| {
        let percent = window["utilization"].as_f64().map(|share| share * 100.0);
        CliEvent::quota(name, percent, &window["resetsAt"])
    });
    windows.chain(hit.map(CliEvent::Resets)).collect()
}

fn from_status_line(line: &Value) -> Vec<CliEvent> {
    let usd = line["cost"]["total_cost_usd"].as_f64();
    let windows = entries(&line["rate_limits"]).filter_map(|(name, window)| {
        CliEvent::quota(
            name,
            window["used_percentage"].as_f64(),
            &window["resets_at"],
        )
    });
    windows
        .chain([CliEvent::Total(Usage { tokens: None, usd })])
        .collect()
}

fn from_result(line: &Value) -> Vec<CliEvent> {
    let end = if line["is_error"] == true {
        let message = line["result"].as_str().unwrap_or(words(&line["errors"][0]));
        failure(line, line["api_error_status"].as_u64(), message)
    } else {
        CliEvent::Ended
    };
    vec![total(line, "total_cost_usd"), end]
}

fn total(line: &Value, cost: &str) -> CliEvent {
    let kinds = [
        "inputTokens",
        "outputTokens",
        "cacheCreationInputTokens",
        "cacheReadInputTokens",
    ];
    let models = entries(&line["modelUsage"]).filter_map(|(_, usage)| sum(usage, &kinds));
    CliEvent::Total(Usage {
        tokens: models.reduce(u64::saturating_add),
        usd: line[cost].as_f64(),
    })
}

fn failure(line: &Value, status: Option<u64>, message: &str) -> CliEvent {
    let kind = match words(&line["error"]) {
        "rate_limit" | "server_error" | "overloaded" => Failure::Transient,
        "authentication_failed" | "billing_error" | "model_not_found" => Failure::Permanent,
        _ => Failure::of_error(status, message),
    };
    CliEvent::Failed(kind, message.to_owned())
}

//! Reads Claude Code's event stream, hooks, status line and transcript.

use std::time::Duration;

use serde_json::Value;

use crate::agent::event::{self, Event, Trouble, entries, epoch, items, sum, words};
use crate::turn::Usage;

pub fn read(line: &str) -> Vec<Event> {
    let line = event::json(line);
    if let Some(hook) = line["hook_event_name"].as_str() {
        return from_hook(hook, &line);
    }
    match (words(&line["type"]), words(&line["subtype"])) {
        ("system", "init") => vec![Event::Began],
        ("system", "api_retry") => {
            let delay = Duration::from_millis(line["retry_delay_ms"].as_u64().unwrap_or(0));
            let words = format!("{}, trying again", words(&line["error"]));
            vec![Event::Retrying(words, delay)]
        }
        ("assistant", _) => from_assistant(&line),
        ("rate_limit_event", _) => from_limits(&line["rate_limit_info"]),
        ("result", _) => from_result(&line),
        ("cost-state", _) => vec![total(&line, "totalCostUSD")],
        _ if line["cost"].is_object() => from_status_line(&line),
        _ => Vec::new(),
    }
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
        "Stop" => vec![Event::Said(message.to_owned())],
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
    events.extend(items(&message["content"]).iter().filter_map(|block| {
        Some(Event::Called {
            call: block["id"].as_str()?.to_owned(),
            message: message["id"].as_str()?.to_owned(),
        })
    }));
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

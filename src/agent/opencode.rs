//! opencode, one-shot: interactively a failed turn and a finished one look the same. A plugin,
//! loaded for this launch alone, brings the veto.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::adapter::{Access, Adapter, Launch, LaunchSpec, Profile};
use super::event::{self, CliEvent, Failure, sum, words};
use crate::base::{Error, Result, file};
use crate::turn::Usage;

const PLUGIN: &str = include_str!("../../assets/opencode-plugin.mjs");
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
/// Its own `plan` agent has a shell.
const READER: &str = "loopui-read-only";

#[derive(Debug)]
pub struct Opencode;

impl Adapter for Opencode {
    fn profile(&self) -> Profile {
        Profile {
            name: "opencode",
            package: "npm install -g opencode-ai",
            tested: "1.19.5",
            interactive: false,
            cost: true,
            no_veto: None,
            folders: &[
                ("$XDG_DATA_HOME/opencode $HOME/.local/share/opencode", ""),
                ("$XDG_STATE_HOME/opencode $HOME/.local/state/opencode", ""),
                (
                    "$XDG_CONFIG_HOME/opencode $HOME/.config/opencode",
                    "opencode.json opencode.jsonc AGENTS.md plugin plugins tool tools",
                ),
            ],
        }
    }

    fn launch(&self, spec: &LaunchSpec<'_>) -> Result<Launch> {
        let access: &[&str] = match spec.access {
            Access::Read => &["--agent", READER],
            Access::Edit => &[],
            Access::Unchecked => &["--auto"],
        };
        Ok(Launch::streaming(spec)
            // With no title it spends a request on writing one.
            .args(["run", "--format=json", "--title=loopui"])
            .args(access)
            .args(spec.choices())
            .env(CONFIG, config(spec)?.to_string())
            .env("LOOPUI_HOOK", spec.hook()?))
    }

    fn talk(&self, spec: &LaunchSpec<'_>) -> Launch {
        Launch::default()
            .args(spec.choices())
            .opening("--prompt=", spec)
    }

    fn read(&self, line: &str) -> Vec<CliEvent> {
        let line = event::json(line);
        let part = &line["part"];
        match line["type"]
            .as_str()
            .unwrap_or(words(&line["hook_event_name"]))
        {
            "step_start" => vec![CliEvent::Began],
            "text" if part["synthetic"] == true => Vec::new(),
            "text" => vec![CliEvent::Said(words(&part["text"]).to_owned())],
            "Compacted" => vec![CliEvent::Compacted(words(&line["text"]).to_owned())],
            "tool_use" => vec![CliEvent::did(words(&part["tool"]), &part["state"]["input"])],
            "step_finish" if part["reason"] != "tool-calls" => vec![spent(part), CliEvent::Ended],
            "step_finish" | "Spent" => vec![spent(part)],
            "Retry" => {
                let next = line["status"]["next"].as_i64();
                let next = next.and_then(|millis| Timestamp::from_millisecond(millis).ok());
                let delay = next.and_then(|it| it.duration_since(Timestamp::now()).try_into().ok());
                let message = words(&line["status"]["message"]).to_owned();
                let retry = CliEvent::Retrying(message, delay.unwrap_or_default());
                next.map(CliEvent::Resets)
                    .into_iter()
                    .chain([retry])
                    .collect()
            }
            "error" => {
                let (name, data) = (words(&line["error"]["name"]), &line["error"]["data"]);
                let message = data["message"].as_str().unwrap_or(name);
                // Only the body has the vendor's own code for the error.
                let all = format!("{message} {}", words(&data["responseBody"]));
                let kind = match name {
                    "ProviderAuthError" => Failure::Permanent,
                    _ => Failure::of_error(data["statusCode"].as_u64(), &all),
                };
                vec![CliEvent::Failed(kind, message.to_owned())]
            }
            _ => Vec::new(),
        }
    }
}

/// The person's own value of the variable, with ours added.
fn config(spec: &LaunchSpec<'_>) -> Result<Value> {
    let mut config = event::json(spec.env.text(CONFIG).unwrap_or("{}"));
    if !config.is_object() {
        return Err(
            Error::usage(format!("{CONFIG} is not a JSON object")).hint("mend it or unset it")
        );
    }
    let plugin = spec.folder.join("opencode-plugin.mjs");
    file::write(&plugin, PLUGIN)?;
    let mut plugins = event::items(&config["plugin"]).to_vec();
    plugins.push(plugin.to_string_lossy().into());
    let files = json!({"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"});
    let reads = json!({"*": "deny", "glob": "allow", "grep": "allow", "read": files});
    let ours = json!({
        "plugin": plugins,
        // What would ask the person is refused, which should not end the turn.
        "experimental": {"continue_loop_on_deny": true},
        "agent": {READER: {"mode": "primary", "permission": reads}},
    });
    json_patch::merge(&mut config, &ours);
    Ok(config)
}

fn spent(step: &Value) -> CliEvent {
    let counts = &step["tokens"];
    let cached = sum(&counts["cache"], &["read", "write"]).unwrap_or_default();
    let tokens = sum(counts, &["input", "output", "reasoning"]).map(|it| it.saturating_add(cached));
    let usage = Usage {
        tokens: counts["total"].as_u64().or(tokens),
        // It gives 0 for a model whose price it does not know.
        usd: step["cost"].as_f64().filter(|usd| *usd > 0.0),
    };
    CliEvent::Spent(step["id"].as_str().map(str::to_owned), usage)
}

//! Gemini CLI, one-shot: its interactive mode marks the end of a turn only to hooks in the
//! person's own settings.

use std::path::PathBuf;

use super::adapter::{Access, Adapter, Launch, LaunchSpec, OwnSandbox, Profile};
use super::event::{self, CliEvent, Failure, words};
use super::trial::Host;
use crate::base::{Result, file};
use crate::turn::Usage;

/// Above the person's own rules, which might allow more.
const READ_POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
"#;

/// Below the person's own rules, which might allow less.
const EDIT_POLICY: &str = r#"
[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
priority = 0

[[rule]]
toolName = "enter_plan_mode"
decision = "deny"
priority = 0
"#;

/// Elsewhere its sandbox is a container image, without the project's tools.
const SANDBOXED: bool = cfg!(target_os = "macos");

#[derive(Debug)]
pub struct Gemini;

impl Adapter for Gemini {
    fn profile(&self) -> Profile {
        Profile {
            name: "gemini",
            package: "npm install -g @google/gemini-cli",
            tested: "0.72.0",
            interactive: false,
            cost: false,
            no_veto: Some("takes hooks only from your own settings; docs/agents.md has one to add"),
            folders: &[(
                "$GEMINI_CLI_HOME/.gemini $HOME/.gemini",
                "settings.json .env GEMINI.md commands extensions policies",
            )],
        }
    }

    fn own_sandbox(&self, _args: &[String], _host: Host<'_>) -> OwnSandbox {
        if SANDBOXED {
            OwnSandbox::Online
        } else {
            OwnSandbox::None
        }
    }

    fn launch(&self, spec: &LaunchSpec<'_>) -> Result<Launch> {
        let launch = Launch::streaming(spec).args(["--output-format=stream-json"]);
        let (mode, policy) = match spec.access {
            Access::Read => ("default", READ_POLICY),
            Access::Edit => ("auto_edit", EDIT_POLICY),
            Access::Unchecked => return Ok(launch.args(["--yolo"]).args(spec.choices())),
        };
        let policy_file = spec.folder.join("gemini-policy.toml");
        file::write(&policy_file, policy)?;
        // Naming a policy hides the person's own, unless they are named too.
        let home = spec.env.get("GEMINI_CLI_HOME").or(spec.env.get("HOME"));
        let theirs = PathBuf::from(home.unwrap_or_default()).join(".gemini/policies");
        Ok(launch
            .option("--approval-mode", mode)
            .option("--policy", theirs)
            .option("--policy", policy_file)
            .args((SANDBOXED && spec.access == Access::Edit).then_some("--sandbox"))
            .args(spec.choices()))
    }

    fn talk(&self, spec: &LaunchSpec<'_>) -> Launch {
        Launch::default()
            .args(spec.choices())
            .opening("--prompt-interactive=", spec)
    }

    fn read(&self, text: &str) -> Vec<CliEvent> {
        let refusals = [
            "Gemini CLI is not running in a trusted",
            "Please set an Auth method",
        ];
        if refusals.iter().any(|start| text.starts_with(start)) {
            return vec![CliEvent::Failed(Failure::Permanent, text.to_owned())];
        }
        let line = event::json(text);
        match words(&line["type"]) {
            "init" => vec![CliEvent::Began],
            "message" if line["role"] == "assistant" => {
                vec![CliEvent::Saying(words(&line["content"]).to_owned())]
            }
            "tool_use" => vec![CliEvent::did(
                words(&line["tool_name"]),
                &line["parameters"],
            )],
            "error" => vec![CliEvent::Note(words(&line["message"]).to_owned())],
            "result" => {
                let tokens = line["stats"]["total_tokens"].as_u64();
                let message = words(&line["error"]["message"]);
                let kind = Failure::of_error(None, &format!("Gemini: {message}"));
                let end = match line["status"] == "success" {
                    true => CliEvent::Ended,
                    false => CliEvent::Failed(kind, message.to_owned()),
                };
                vec![CliEvent::Total(Usage { tokens, usd: None }), end]
            }
            _ => Vec::new(),
        }
    }
}

//! Codex. Interactively it reports by OSC 7501. Its session log has the details, and in a
//! one-shot run the reset of a usage limit.

use std::time::Duration;

use serde_json::Value;

use super::adapter::{Access, Adapter, Launch, LaunchSpec, OwnSandbox, Profile};
use super::event::{self, CliEvent, Failure, entries, items, sum, words};
use super::trial::Host;
use crate::base::{Result, text};
use crate::sandbox::caches;
use crate::turn::Usage;

const UNCHECKED: &str = "--dangerously-bypass-approvals-and-sandbox";
/// It allows loopback alone only by way of its proxy, which with no hosts listed lets nothing out.
/// A version without the proxy would open the whole network, so these are tried first.
const LOOPBACK: [&str; 3] = [
    "--config=sandbox_workspace_write.network_access=true",
    "--config=features.network_proxy.enabled=true",
    "--config=features.network_proxy.allow_local_binding=true",
];
/// Its sandbox mounts over these in each writable folder. They stay behind if a command is ended.
const MOUNT_POINTS: [&str; 4] = [".agents", ".aws", ".codex", ".git"];

#[derive(Debug)]
pub struct Codex;

impl Adapter for Codex {
    fn profile(&self) -> Profile {
        Profile {
            name: "codex",
            package: "npm install -g @openai/codex",
            tested: "0.177.3",
            interactive: true,
            cost: false,
            no_veto: None,
            folders: &[(
                "$CODEX_HOME $HOME/.codex",
                "config.toml hooks.json AGENTS.md rules",
            )],
        }
    }

    fn own_sandbox(&self, args: &[String], host: Host<'_>) -> OwnSandbox {
        if args.iter().any(|arg| {
            arg.contains("danger-full-access") || [UNCHECKED, "--yolo"].contains(&&**arg)
        }) {
            return OwnSandbox::None;
        }
        let echo = |ours: &[&str], variable: &str| {
            let script = format!("echo set=${variable}");
            let start = ["sandbox", "-c", r#"sandbox_mode="workspace-write""#];
            let end = ["--", "/bin/sh", "-c", &script];
            let args = [&start, ours, &settings_in(args), &end].concat();
            host.run("codex", &args).map(|said| said.contains("set=1"))
        };
        let offline = |loopback| OwnSandbox::Offline {
            loopback,
            remedy: r#"set args = ["-c", "sandbox_workspace_write.network_access=true"]"#,
        };
        let said = match echo(&[], "CODEX_SANDBOX_NETWORK_DISABLED") {
            Ok(false) => return OwnSandbox::Online,
            Ok(true) => return offline(echo(&LOOPBACK, "CODEX_NETWORK_PROXY_ACTIVE") == Ok(true)),
            Err(said) => said,
        };
        // Any other failure may only mean that this version words the trial differently.
        let causes = ["bwrap", "bubblewrap", "namespace", "sandbox_apply"];
        match said.lines().find(|line| text::has_any(line, &causes)) {
            Some(line) => OwnSandbox::Broken(line.to_owned()),
            None => offline(false),
        }
    }

    fn launch(&self, spec: &LaunchSpec<'_>) -> Result<Launch> {
        let hook = |event: &str, command: String| {
            let command = Value::from(command);
            format!(r#"hooks.{event}=[{{hooks=[{{type="command",command={command}}}]}}]"#)
        };
        let launch = if spec.one_shot {
            Launch::streaming(spec).args(["exec", "--json", "--skip-git-repo-check"])
        } else {
            // Its server would go on with the turn after the turn was ended.
            Launch::default().args(["--no-daemon"])
        };
        let (chosen, rest) = (spec.choices(), without_access(&spec.choices()));
        let (access, choices) = match spec.access {
            Access::Read => (Some("--sandbox=read-only"), rest),
            Access::Edit if chosen != rest => (None, chosen),
            Access::Edit => (Some("--sandbox=workspace-write"), chosen),
            Access::Unchecked => (Some(UNCHECKED), rest),
        };
        let prompt = match spec.one_shot {
            true => "-".to_owned(),
            false => spec.prompt_argument(),
        };
        let edits =
            spec.access == Access::Edit && !spec.args.iter().any(|it| it.ends_with("read-only"));
        let launch = if edits { widened(launch, spec) } else { launch };
        Ok(launch
            .args(access)
            .option("-c", r#"approval_policy="never""#)
            .option("-c", "check_for_update_on_startup=false")
            // Otherwise it waits for a lost network until the turn times out.
            .option("-c", "features.unbounded_connection_retries=false")
            // Otherwise `exec` skips these hooks, and says nothing.
            .args(["--dangerously-bypass-hook-trust"])
            .option("-c", hook("SessionStart", spec.hook()?))
            .option("-c", hook("PreToolUse", spec.veto()?))
            .args(choices)
            .option("--", prompt))
    }

    fn talk(&self, spec: &LaunchSpec<'_>) -> Launch {
        Launch::default()
            .args(["--no-daemon", "-c", "check_for_update_on_startup=false"])
            .args(spec.choices())
            .opening("--", spec)
    }

    fn read(&self, line: &str) -> Vec<CliEvent> {
        let line = event::json(line);
        if let Some(log) = line["transcript_path"].as_str() {
            return vec![CliEvent::Follow(log.into()), CliEvent::Began];
        }
        let item = &line["item"];
        let event = match (words(&line["type"]), words(&item["type"])) {
            ("event_msg", _) => return from_log(&line["payload"]),
            ("turn.completed", _) => return vec![total(&line["usage"]), CliEvent::Ended],
            ("turn.started", _) => CliEvent::Began,
            ("turn.failed", _) => CliEvent::failed(None, words(&line["error"]["message"])),
            ("error", _) if words(&line["message"]).starts_with("Reconnecting") => {
                CliEvent::Retrying(words(&line["message"]).to_owned(), Duration::ZERO)
            }
            ("item.started", "command_execution") => CliEvent::did("shell", item),
            ("item.completed", "agent_message") => CliEvent::Said(words(&item["text"]).to_owned()),
            ("item.completed", "file_change") => {
                let changes = items(&item["changes"]).iter();
                return changes
                    .map(|change| CliEvent::did("edit", change))
                    .collect();
            }
            _ => return Vec::new(),
        };
        vec![event]
    }
}

/// Lets the builder's commands write to the tool caches and use loopback.
fn widened(mut launch: Launch, spec: &LaunchSpec<'_>) -> Launch {
    match Codex.own_sandbox(spec.args, spec.host()) {
        OwnSandbox::None => return launch,
        OwnSandbox::Offline { loopback: true, .. } => {
            // The proxy ends a command that asks for another host, as npm does to update itself.
            launch = launch
                .args(LOOPBACK)
                .env("npm_config_update_notifier", "false");
        }
        _ => {}
    }
    let caches = caches::prepare(spec.root, spec.env);
    for folder in caches.iter().map(AsRef::as_ref).chain([spec.root]) {
        let mount_points = MOUNT_POINTS.map(|name| folder.join(name)).into_iter();
        launch
            .leftovers
            .mount_points
            .extend(mount_points.filter(|it| !it.exists()));
    }
    caches
        .iter()
        .fold(launch, |it, cache| it.option("--add-dir", cache))
}

/// Those of the person's arguments that change its settings.
fn settings_in(args: &[String]) -> Vec<&str> {
    let options = ["-c", "--config", "-p", "--profile", "--enable", "--disable"];
    let (mut settings, mut args) = (Vec::new(), args.iter().map(String::as_str));
    while let Some(arg) = args.next() {
        if options.contains(&arg) {
            settings.extend([arg].into_iter().chain(args.next()));
        } else if options.iter().any(|it| arg.split('=').next() == Some(it)) {
            settings.push(arg);
        }
    }
    settings
}

/// The arguments without those that choose a sandbox, which are for the builder alone.
pub fn without_access(args: &[String]) -> Vec<String> {
    let (mut rest, mut args) = (Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "-s" | "--sandbox" => _ = args.next(),
            UNCHECKED | "--yolo" => {}
            joined if joined.starts_with("--sandbox=") => {}
            _ => rest.push(arg.clone()),
        }
    }
    rest
}

fn from_log(entry: &Value) -> Vec<CliEvent> {
    let error = &entry["error"];
    match words(&entry["type"]) {
        "task_started" => vec![CliEvent::Began],
        "token_count" => entries(&entry["rate_limits"])
            .filter_map(|(name, it)| {
                CliEvent::quota(name, it["used_percent"].as_f64(), &it["resets_at"])
            })
            .chain([total(&entry["info"]["total_token_usage"])])
            .collect(),
        "task_complete" if error.is_null() => {
            let message = words(&entry["last_agent_message"]).to_owned();
            vec![CliEvent::Said(message), CliEvent::Ended]
        }
        "task_complete" => {
            let message = words(&error["message"]);
            let kind = match (
                Failure::of_error(None, message),
                words(&error["codex_error_info"]),
            ) {
                (Failure::Unknown, "usage_limit_exceeded" | "internal_server_error") => {
                    Failure::Transient
                }
                (kind, _) => kind,
            };
            vec![CliEvent::Failed(kind, message.to_owned())]
        }
        _ => Vec::new(),
    }
}

/// Its input count takes in the cached tokens, and its output count the reasoning.
fn total(usage: &Value) -> CliEvent {
    let tokens = sum(usage, &["input_tokens", "output_tokens"]);
    CliEvent::Total(Usage { tokens, usd: None })
}

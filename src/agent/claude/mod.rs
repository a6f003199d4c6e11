//! Claude Code. Interactively it reports by OSC 7501, with details from its hooks, its status
//! line and its transcript.

mod events;

use serde_json::{Value, json};

use super::Diagnosis;
use super::adapter::{Access, Adapter, Launch, LaunchSpec, OwnSandbox, Profile};
use super::event::{self, CliEvent, items};
use super::trial::Host;
use crate::base::{Env, Error, Result, file, limits};
use crate::sandbox::caches;

/// On Linux its sandbox mounts over these while a command runs. The folders stay behind, and so
/// do the files if it is killed.
const MOUNT_POINTS: &str = ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile \
    .ripgreprc .vscode .zprofile .zshrc .git/config.lock .claude/agents .claude/commands \
    .claude/hooks .claude/launch.json .claude/loop.md .claude/output-styles .claude/routines \
    .claude/scheduled_tasks.json .claude/settings.json .claude/settings.local.json .claude/skills \
    .claude/workflows .claude/.cc-writes .claude";

/// The builder's tools. The rest wait for a person, or move the work out of the project or past
/// the end of the turn: to a worktree, a schedule, another session or the cloud. An allow list also
/// keeps out those of later versions.
const BUILDER_TOOLS: &str = "--tools=Bash,Read,Grep,Glob,Edit,Write,NotebookEdit,LSP,Agent,Skill,\
    ToolSearch,WebFetch,WebSearch,TodoWrite,TaskCreate,TaskGet,TaskList,TaskUpdate,\
    ListMcpResourcesTool,ReadMcpResourceTool";
/// It also turns off OSC 7501, and the person may have set it in the shell or in settings.
const NO_TITLE: &str = "CLAUDE_CODE_DISABLE_TERMINAL_TITLE";
/// A subagent's own definition can ask for a worktree too.
const NO_WORKTREE: &str = "echo 'loopui sees only the project folder: work there' >&2; exit 2";

#[derive(Debug)]
pub struct Claude;

impl Adapter for Claude {
    fn profile(&self) -> Profile {
        Profile {
            name: "claude",
            package: "npm install -g @anthropic-ai/claude-code",
            tested: "2.1.358",
            interactive: true,
            cost: true,
            no_veto: None,
            folders: &[
                (
                    "$CLAUDE_CONFIG_DIR $HOME/.claude",
                    "settings.json CLAUDE.md agents commands hooks local plugins skills",
                ),
                ("$HOME/.claude.json", ""),
            ],
        }
    }

    fn own_sandbox(&self, args: &[String], host: Host<'_>) -> OwnSandbox {
        let theirs = split_settings(args).0.map(event::json).unwrap_or_default();
        // Where it cannot start, every command would fail in it.
        let starts = || {
            let trial = "--unshare-all --ro-bind / / --dev /dev --proc /proc /bin/sh -c :";
            host.env.find("socat", "/".as_ref()).is_some()
                && host.run("bwrap", &Vec::from_iter(trial.split(' '))).is_ok()
        };
        if theirs["sandbox"]["enabled"] == false {
            OwnSandbox::None
        } else if !(cfg!(target_os = "macos") || starts()) {
            OwnSandbox::Absent("install bubblewrap and socat, and allow user namespaces")
        } else if theirs["sandbox"]["network"]["allowedDomains"].is_array() {
            OwnSandbox::Online
        } else {
            OwnSandbox::Offline {
                loopback: true,
                remedy: "list the hosts under sandbox.network.allowedDomains in its settings",
            }
        }
    }

    fn login(&self, env: &Env) -> Option<Diagnosis> {
        let said = Host::bare("/".as_ref(), env)
            .run("claude", &["auth", "status"])
            .err()?;
        (event::json(&said)["loggedIn"] == false).then(|| {
            Diagnosis::problem(
                "login",
                "claude is not logged in",
                "run `claude auth login`",
            )
        })
    }

    fn objection(&self, access: Access, args: &[String], env: &Env) -> Option<Diagnosis> {
        if let Some(flag) = args
            .iter()
            .find(|arg| matches!(arg.as_str(), "--bare" | "--safe-mode"))
        {
            let text =
                format!("with {flag} claude runs no hooks, so it has no veto and gives no reply");
            return Some(Diagnosis::problem("agent", text, "take it out of `args`"));
        }
        let as_root = rustix::process::geteuid().is_root() && env.text("IS_SANDBOX").is_none();
        (access == Access::Unchecked && as_root).then(|| {
            let text = "claude refuses to skip its permission checks as root";
            Diagnosis::problem(
                "permissions",
                text,
                "set skip_permissions = false, or run as another user",
            )
        })
    }

    fn launch(&self, spec: &LaunchSpec<'_>) -> Result<Launch> {
        let settings_file = spec.folder.join("claude-settings.json");
        file::write(&settings_file, settings(spec)?.to_string())?;
        // dontAsk, unlike the mode that skips all checks, also works as root.
        let access: &[&str] = match spec.access {
            Access::Read => &[
                "--permission-mode=dontAsk",
                "--tools=Read,Grep,Glob",
                "--allowedTools=Read,Grep,Glob",
                "--strict-mcp-config",
            ],
            Access::Edit => &[
                "--permission-mode=dontAsk",
                BUILDER_TOOLS,
                // `/` is the folder that it starts in, where `./` would follow each `cd`.
                "--allowedTools=Bash,Read,Grep,Glob,Edit(/**)",
            ],
            Access::Unchecked => &["--dangerously-skip-permissions", BUILDER_TOOLS],
        };
        let launch = if spec.one_shot {
            Launch::streaming(spec).args(["--print", "--output-format=stream-json", "--verbose"])
        } else {
            Launch::default()
        };
        let mut launch = launch
            .option("--settings", settings_file)
            .args(access)
            // With no name it spends requests on writing a title.
            .args(["--disallowedTools=Agent(isolation:*)", "--name=loopui"])
            .args(split_settings(&spec.choices()).1)
            // A server left in the background would keep the turn open until its time-out.
            .env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
            .unset("CLAUDECODE")
            .unset(NO_TITLE)
            .unset("CLAUDE_CODE_CHILD_SESSION");
        let mount_points = MOUNT_POINTS.split(' ').map(|name| spec.root.join(name));
        launch.leftovers.mount_points = mount_points.filter(|path| !path.exists()).collect();
        Ok(if spec.one_shot {
            launch
        } else {
            launch.opening("--", spec)
        })
    }

    fn talk(&self, spec: &LaunchSpec<'_>) -> Launch {
        Launch::default()
            .args(spec.choices())
            .opening("--", spec)
            .unset("CLAUDECODE")
    }

    fn read(&self, line: &str) -> Vec<CliEvent> {
        events::read(line)
    }
}

/// The value of a `--settings` among the person's arguments, which would replace ours, and the
/// other arguments.
fn split_settings(args: &[String]) -> (Option<&str>, Vec<&str>) {
    let (mut settings, mut others) = (None, Vec::new());
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        match arg.strip_prefix("--settings=") {
            Some(value) => settings = Some(value),
            None if arg == "--settings" => settings = args.next(),
            None => others.push(arg),
        }
    }
    (settings, others)
}

fn settings(spec: &LaunchSpec<'_>) -> Result<Value> {
    let mut settings = match spec.access {
        Access::Edit => match Claude.own_sandbox(spec.args, spec.host()) {
            OwnSandbox::Offline { .. } | OwnSandbox::Online => json!({"sandbox": {
                "enabled": true,
                "allowUnsandboxedCommands": false,
                // For macOS. On Linux each command has a loopback of its own.
                "network": {"allowLocalBinding": true},
            }}),
            _ => json!({}),
        },
        // The person has opted in, in loopui's own settings.
        Access::Unchecked => json!({"skipDangerousModePermissionPrompt": true}),
        Access::Read => json!({}),
    };
    if let Some(value) = split_settings(spec.args).0 {
        let text = match value.trim_start().starts_with('{') {
            true => Some(value.to_owned()),
            false => file::read_text(&spec.root.join(value), limits::REPLY_BYTES)?,
        };
        let theirs = Some(event::json(&text.unwrap_or_default())).filter(Value::is_object);
        let theirs = theirs.ok_or_else(|| {
            Error::usage(format!(
                "`--settings {value}` in `args` gives no JSON object"
            ))
            .hint("give an object, or a file that holds one")
        })?;
        json_patch::merge(&mut settings, &theirs);
    }
    if spec.access == Access::Edit && settings["sandbox"]["enabled"] == true {
        let mut writable = items(&settings["sandbox"]["filesystem"]["allowWrite"]).to_vec();
        let caches = caches::prepare(spec.root, spec.env);
        writable.extend(caches.iter().map(|it| it.to_string_lossy().into()));
        let ours = json!({"sandbox": {"filesystem": {"allowWrite": writable}}});
        json_patch::merge(&mut settings, &ours);
    }
    let ours = json!({"env": {NO_TITLE: ""}});
    json_patch::merge(&mut settings, &ours);
    let command = |command: String| json!({"type": "command", "command": command});
    let mut hooks = vec![
        ("PreToolUse", spec.veto()?),
        ("WorktreeCreate", NO_WORKTREE.to_owned()),
    ];
    if !spec.one_shot {
        settings["statusLine"] = command(spec.hook()?);
        for event in ["UserPromptSubmit", "Notification", "Stop", "StopFailure"] {
            hooks.push((event, spec.hook()?));
        }
    }
    for (event, hook) in hooks {
        let mut all = items(&settings["hooks"][event]).to_vec();
        all.push(json!({"hooks": [command(hook)]}));
        json_patch::merge(
            &mut settings,
            &json!({"hooks": {event: all}, "disableAllHooks": false}),
        );
    }
    Ok(settings)
}

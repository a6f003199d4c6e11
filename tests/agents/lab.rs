//! A small Python project, a model that follows a script, and a home that is set up as by
//! someone who has run the CLI once.

use std::fs;
use std::net::TcpStream;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::isolation;
use crate::support::{Running, Scratch, eventually};

/// What the scripted server reports for each reply.
pub const TOKENS_A_REPLY: u64 = 1050;
pub const RIGHT: &str = "def slug(text):\n    return '-'.join(text.lower().split())\n";
pub const WRONG: &str = "def slug(text):\n    return text.lower()\n";
pub const TEST: &str = "\
import unittest
from slug import slug

class Slug(unittest.TestCase):
    def test_spaces(self):
        self.assertEqual(slug('Hello  World'), 'hello-world')
";
pub const KEY: &str = "sk-ant-dummy-00000000000000000000";
const SERVER: &str = "127.0.0.1:8099";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Aider,
    /// These three are custom agents, by the recipes in the docs.
    Copilot,
    Qwen,
    Pi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Interactive,
    OneShot,
}

pub struct Lab {
    scratch: Scratch,
    cli: Cli,
    mode: Mode,
    server: Option<Running>,
}

impl Deref for Lab {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

pub fn say(text: impl ToString) -> Value {
    json!({"text": text.to_string()})
}

pub fn shell(command: &str) -> Value {
    json!({"shell": command})
}

impl Lab {
    /// The contract has one check, and one task that it verifies.
    pub fn new(cli: Cli, mode: Mode) -> Self {
        let mut scratch = Scratch::new();
        let url = format!("http://{SERVER}");
        let path = format!("{}/bin:/usr/bin:/bin", isolation::agents().display());
        let env = [
            ("PATH", &*path),
            ("SHELL", "/bin/bash"),
            ("PYTHONDONTWRITEBYTECODE", "1"),
            ("ANTHROPIC_API_KEY", KEY),
            ("ANTHROPIC_BASE_URL", &url),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_MAX_RETRIES", "1"),
            ("MOCK_KEY", KEY),
            ("GEMINI_API_KEY", KEY),
            ("GOOGLE_GEMINI_BASE_URL", &url),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            // Or opencode spends a minute on trying to install its plugin library.
            ("npm_config_offline", "true"),
            ("OPENAI_API_BASE", &format!("{url}/v1")),
            ("AIDER_OPENAI_API_KEY", KEY),
            ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
        ];
        let certificates = isolation::agents().join("conda/ssl/cacert.pem");
        let v1 = format!("{url}/v1");
        let own: &[_] = match cli {
            Cli::Copilot => &[
                ("COPILOT_PROVIDER_BASE_URL", &*v1),
                ("COPILOT_OFFLINE", "true"),
                // It needs some even for plain HTTP.
                ("SSL_CERT_FILE", certificates.to_str().unwrap()),
            ],
            Cli::Qwen => &[("OPENAI_BASE_URL", &*v1), ("OPENAI_API_KEY", KEY)],
            _ => &[],
        };
        for &(name, value) in env.iter().chain(own) {
            scratch.env.push((name.to_owned(), value.to_owned()));
        }
        scratch.write("test_slug.py", TEST);
        scratch.sh("git add -A && git commit -qm test");
        scratch
            .contract(&["`python3 -m unittest` → passed ≥ 1"])
            .task("write-slug", "C1");
        let lab = Self {
            scratch,
            cli,
            mode,
            server: None,
        };
        lab.settings("");
        lab.trust(true);
        lab
    }

    pub fn name(&self) -> String {
        format!("{:?}", self.cli).to_lowercase()
    }

    /// Writes loopui's settings, with these keys added.
    pub fn settings(&self, more: &str) {
        let model = match self.cli {
            Cli::Gemini => "model = 'gemini-2.5-pro'",
            Cli::Aider | Cli::Copilot | Cli::Qwen => "model = 'gpt-4o'",
            Cli::Pi => "model = 'mock/m'",
            _ => "",
        };
        let (agent, one_shot) = (self.name(), self.mode == Mode::OneShot);
        let text = format!(
            "agent = '{agent}'\n{model}\none_shot = {one_shot}\nturn_timeout = '4m'\n\
             keep_awake = false\nnotify.desktop = false\n{more}"
        );
        self.write(self.home.join(".config/loopui/config.toml"), text);
    }

    pub fn set_env(&mut self, name: &str, value: Option<&str>) {
        self.scratch.env.retain(|(other, _)| other != name);
        self.scratch
            .env
            .extend(value.map(|value| (name.to_owned(), value.to_owned())));
    }

    /// The CLI's own settings file.
    pub fn own_settings(&self) -> PathBuf {
        self.home.join(match self.cli {
            Cli::Claude => ".claude/settings.json",
            Cli::Codex => ".codex/config.toml",
            Cli::Gemini => ".gemini/settings.json",
            Cli::Opencode => ".config/opencode/opencode.json",
            Cli::Aider => ".aider.conf.yml",
            Cli::Copilot => ".copilot/settings.json",
            Cli::Qwen => ".qwen/settings.json",
            Cli::Pi => ".pi/agent/models.json",
        })
    }

    /// Writes the CLI's own files, with or without trust in the project.
    pub fn trust(&self, trusted: bool) {
        let root = self.root.to_str().unwrap();
        let settings = match self.cli {
            Cli::Claude => {
                let state = json!({
                    "hasCompletedOnboarding": true,
                    "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
                    "projects": {root: {"hasTrustDialogAccepted": trusted}},
                });
                self.write(self.home.join(".claude.json"), state.to_string());
                "{}".to_owned()
            }
            Cli::Codex => format!(
                "model_provider = 'mock'\nanalytics.enabled = false\n\
                 features = {{ plugins = false, apps = false }}\n\
                 [model_providers.mock]\nname = 'mock'\nenv_key = 'MOCK_KEY'\n\
                 base_url = 'http://{SERVER}/v1'\nrequest_max_retries = 0\nstream_max_retries = 1\n\
                 [projects.'{}']\ntrust_level = 'trusted'\n",
                if trusted { root } else { "/elsewhere" }
            ),
            Cli::Gemini => json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": false},
            })
            .to_string(),
            Cli::Opencode => json!({
                "$schema": "https://opencode.ai/config.json",
                "model": "mock/m",
                "provider": {"mock": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": format!("http://{SERVER}/v1"), "apiKey": KEY},
                    "models": {"m": {
                        "cost": {"input": 1, "output": 2},
                        "limit": {"context": 100_000, "output": 4000},
                    }},
                }},
            })
            .to_string(),
            Cli::Aider => "dark-mode: true\n".to_owned(),
            Cli::Copilot => "{}".to_owned(),
            // Its notes to itself are written by requests that would take steps of the script.
            Cli::Qwen => json!({
                "security": {"auth": {"selectedType": "openai"}},
                "memory": {"enableManagedAutoMemory": false},
            })
            .to_string(),
            Cli::Pi => json!({"providers": {"mock": {
                "baseUrl": format!("http://{SERVER}/v1"),
                "api": "openai-completions",
                "apiKey": KEY,
                "models": [{"id": "m"}],
            }}})
            .to_string(),
        };
        self.write(self.own_settings(), settings);
    }

    /// A step that creates a file with the CLI's own tool for that.
    pub fn create(&self, path: &str, content: &str) -> Value {
        let file = self.root.join(path);
        match self.cli {
            Cli::Claude => {
                json!({"tool": "Write", "input": {"file_path": file, "content": content}})
            }
            Cli::Gemini | Cli::Qwen => {
                json!({"tool": "write_file", "input": {"file_path": file, "content": content}})
            }
            Cli::Opencode => {
                json!({"tool": "write", "input": {"filePath": file, "content": content}})
            }
            Cli::Codex => {
                let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
                let patch = json!(format!(
                    "*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
                ));
                json!({"tool": "exec", "input": format!("text(await tools.apply_patch({patch}))")})
            }
            Cli::Aider => say(edit_block(path, "", content)),
            // Its tools for that differ by model.
            Cli::Copilot => {
                let command = format!("cat >{path} <<'END'\n{content}END");
                json!({"tool": "bash", "input": {"command": command, "description": "Write"}})
            }
            Cli::Pi => json!({"tool": "write", "input": {"path": file, "content": content}}),
        }
    }

    /// Starts the model. Each request takes the next step, and the last one repeats.
    pub fn script(&mut self, steps: &[Value]) {
        self.serve(&json!({"steps": steps, "all_requests": self.cli == Cli::Aider}));
    }

    /// Starts the model with a whole script: see `mock_model.py`.
    pub fn serve(&mut self, script: &Value) {
        self.write(self.side.join("script.json"), script.to_string());
        self.write(
            self.side.join("mock_model.py"),
            include_str!("mock_model.py"),
        );
        let mut server = self.command("python3");
        server.current_dir(&self.side).args([
            "mock_model.py",
            "script.json",
            "--log",
            "requests.jsonl",
        ]);
        self.server = None;
        self.server = Some(Running(server.spawn().unwrap()));
        eventually("the model listens", || TcpStream::connect(SERVER).ok());
    }

    /// What the model was asked: `time`, `scripted`, `step` and `request`.
    pub fn requests(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.side.join("requests.jsonl")).unwrap_or_default();
        log.lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// The requests that took a step: no titles, and no other side requests.
    pub fn scripted(&self) -> Vec<Value> {
        let mut requests = self.requests();
        requests.retain(|request| request["scripted"] == true);
        requests
    }

    pub fn model_heard(&self, text: &str) -> bool {
        self.requests()
            .iter()
            .any(|it| it["request"].to_string().contains(text))
    }

    pub fn await_state(&self, state: &str) {
        eventually(state, || {
            std::thread::sleep(Duration::from_millis(200));
            (self.status()["state"] == state).then_some(())
        });
    }

    /// Each turn's last screen.
    pub fn screens(&self) -> String {
        self.sh("find \"$HOME/.local/state\" -name screen.txt 2>/dev/null | sort | xargs -r cat")
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.screens());
            self.requests()
                .iter()
                .for_each(|it| eprintln!("step {}", it["step"]));
        }
    }
}

/// How a model edits through aider.
pub fn edit_block(path: &str, old: &str, new: &str) -> String {
    format!("{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n")
}

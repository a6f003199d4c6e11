//! A scratch project with a home of its own and a scripted agent.

pub mod terminal;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const LOOPUI: &str = env!("CARGO_BIN_EXE_loopui");
pub const CONTRACT: &str = ".forge/loop.md";

/// The exit codes of `run` and `resume`.
pub mod exit {
    pub const MET: i32 = 0;
    pub const USAGE: i32 = 2;
    pub const WORK_LEFT: i32 = 3;
    pub const NO_PROGRESS: i32 = 10;
    pub const CAP: i32 = 11;
    pub const TENSION: i32 = 12;
    pub const FORK: i32 = 13;
    pub const SAFETY: i32 = 14;
    pub const UNVERIFIABLE: i32 = 15;
    pub const TAMPER: i32 = 16;
    pub const BUDGET: i32 = 17;
    pub const HEALTH: i32 = 18;
    pub const HALTED: i32 = 19;
}

/// Runs the script for its role, if there is one. There, `$N` is the turn's number in that role,
/// `$SIDE` is a folder outside the project, and `hold` waits for [`Scratch::release`].
const AGENT: &str = r#"
echo "${LOOPUI_TASK:--}" >>"$SIDE/$LOOPUI_ROLE.turns"
N=$(($(wc -l <"$SIDE/$LOOPUI_ROLE.turns")))
cp "$LOOPUI_PROMPT" "$SIDE/$LOOPUI_ROLE.$N.prompt"
reply() { printf %s "$1" >"$LOOPUI_REPLY"; }
aim_at() {
    reply "{\"reflections\": {\"$1\": \"thought $N\"},
            \"plans\": [{\"title\": \"Fix $1 ($N)\", \"checks\": [\"$1\"], \"steps\": [\"step $N\"]}]}"
}
hold() { echo $$ >"$SIDE/held"; until [ -e "$SIDE/release" ]; do sleep 0.02; done; }
if [ -f "$SIDE/$LOOPUI_ROLE.sh" ]; then . "$SIDE/$LOOPUI_ROLE.sh"; fi
"#;

/// Polls until `probe` finds something.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_alive(pid: u32) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", &pid.to_string()])
        .output()
        .unwrap();
    !matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
}

pub struct Scratch {
    pub root: PathBuf,
    pub side: PathBuf,
    pub home: PathBuf,
    /// The whole environment of what a test runs: nothing of the machine's gets in.
    pub env: Vec<(String, String)>,
    _folder: TempDir,
}

pub struct Said {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Said {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn mentions(self, text: &str) -> Self {
        let all = format!("{}{}", self.out, self.err);
        assert!(all.contains(text), "no {text:?} in:\n{all}");
        self
    }
}

impl Scratch {
    /// A repository on `main` with one commit, and a planner that aims at C1.
    pub fn new() -> Self {
        let scratch = Self::bare();
        scratch.write("README.md", "scratch\n");
        scratch.write(".gitignore", ".forge/*\n!.forge/branch/\n");
        scratch.sh("git init -qb main && git add -A && git commit -qm start");
        scratch
    }

    /// An empty folder that is no repository.
    pub fn bare() -> Self {
        // Socket paths are short, and macOS's own temporary folder is not.
        let folder = tempfile::Builder::new()
            .prefix("loopui")
            .tempdir_in("/tmp")
            .unwrap();
        let base = folder.path().canonicalize().unwrap();
        let [root, side, home] = ["a project", "side", "home"].map(|name| base.join(name));
        for path in [&root, &side.join("bin"), &home] {
            fs::create_dir_all(path).unwrap();
        }
        let identity = "[user]\nname = test\nemail = test@example.invalid\n";
        fs::write(home.join(".gitconfig"), identity).unwrap();
        fs::write(side.join("agent.sh"), AGENT).unwrap();
        // These two alone come from the machine's PATH, which may also hold real agents.
        for tool in ["git", "bash"] {
            std::os::unix::fs::symlink(which::which(tool).unwrap(), side.join("bin").join(tool))
                .unwrap();
        }
        let env = [
            ("PATH", format!("{}/bin:/usr/bin:/bin", side.display())),
            ("HOME", home.display().to_string()),
            ("SIDE", side.display().to_string()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm-256color".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value)).to_vec();
        let scratch = Self {
            root,
            side,
            home,
            env,
            _folder: folder,
        };
        scratch.user_settings("");
        scratch.role("plan", "aim_at C1");
        scratch
    }

    /// Writes the user's settings: the scripted agent, no notices, and these top-level keys.
    pub fn user_settings(&self, more: &str) {
        let folder = self.home.join(".config/loopui");
        fs::create_dir_all(&folder).unwrap();
        let text = format!(
            "agent = 'scripted'\nkeep_awake = false\nnotify.desktop = false\n\
             agents.scripted.command = 'bash \"$SIDE/agent.sh\"'\n{more}"
        );
        fs::write(folder.join("config.toml"), text).unwrap();
    }

    pub fn write(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).exists()
    }

    /// Changes the contract as an editor does, by renaming a new file over it.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let text = self.read(CONTRACT);
        assert!(text.contains(old), "no {old:?} in:\n{text}");
        self.write(".forge/loop.md~", text.replacen(old, new, 1));
        fs::rename(self.root.join(".forge/loop.md~"), self.root.join(CONTRACT)).unwrap();
    }

    /// A contract whose checks are C1, C2 and so on, with a cap of 3 and no tasks.
    pub fn contract(&self, checks: &[&str]) -> &Self {
        let lines = checks
            .iter()
            .zip(1..)
            .map(|(check, n)| format!("- [ ] C{n}. {check}\n"));
        let text = format!(
            "# LOOP — Make it work\nreplan-round: 0\nreplan-cap: 3\nwall: none\n\n\
             ## Stop-condition checks (ALL must pass)\n{}\n## Check progress\n\n\
             ## Authorized replan scope\n\n## Tasks\n",
            lines.collect::<String>()
        );
        self.write(CONTRACT, text);
        self
    }

    pub fn cap(&self, cap: u32) -> &Self {
        self.edit("replan-cap: 3", &format!("replan-cap: {cap}"));
        self
    }

    pub fn header(&self, line: &str) -> &Self {
        self.edit("\nwall:", &format!("\n{line}\nwall:"));
        self
    }

    pub fn scope(&self, bullet: &str) -> &Self {
        self.edit("replan scope\n", &format!("replan scope\n- {bullet}\n"));
        self
    }

    /// Adds a member to the backlog. An empty `verify` leaves that section out.
    pub fn task(&self, slug: &str, verify: &str) -> &Self {
        let verify = if verify.is_empty() {
            String::new()
        } else {
            format!("\n## Verify\n- {verify}\n")
        };
        let plan = format!("<!-- forge-slug: {slug} -->\n<!-- task: 1 -->\n# Do {slug}\n{verify}");
        self.write(format!(".forge/backlog/{slug}.md"), plan);
        self.write(CONTRACT, format!("{}- {slug}\n", self.read(CONTRACT)));
        self
    }

    /// What the scripted agent does in this role.
    pub fn role(&self, role: &str, script: &str) -> &Self {
        fs::write(self.side.join(format!("{role}.sh")), script).unwrap();
        self
    }

    /// The task of each turn so far in this role.
    pub fn turns(&self, role: &str) -> Vec<String> {
        let log = fs::read_to_string(self.side.join(format!("{role}.turns"))).unwrap_or_default();
        log.lines().map(String::from).collect()
    }

    #[track_caller]
    pub fn prompt(&self, role: &str, number: usize) -> String {
        self.read(self.side.join(format!("{role}.{number}.prompt")))
    }

    /// Waits until the agent has called `hold`, and returns its process id.
    pub fn held(&self) -> u32 {
        let path = self.side.join("held");
        eventually("the agent holds", || {
            fs::read_to_string(&path).ok()?.trim().parse().ok()
        })
    }

    pub fn release(&self) {
        fs::write(self.side.join("release"), "").unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .envs(self.env.clone())
            .stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        finish(self.command("bash").args(["-ec", script]))
            .exits(0)
            .out
    }

    pub fn loopui(&self, args: &[&str]) -> Said {
        finish(self.command(LOOPUI).args(args))
    }

    pub fn run(&self) -> Said {
        self.loopui(&["run"])
    }

    /// Starts loopui in the background, with its output thrown away.
    pub fn start(&self, args: &[&str]) -> Running {
        Running(
            self.command(LOOPUI)
                .args(args)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        serde_json::from_str(&self.loopui(&["status", "--json"]).exits(0).out).unwrap()
    }
}

/// Killed when dropped, so that a failed test leaves nothing behind.
pub struct Running(pub Child);

impl Running {
    #[track_caller]
    pub fn exits(mut self, code: i32) {
        let status = eventually("loopui exits", || self.0.try_wait().unwrap());
        assert_eq!(status.code(), Some(code));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn finish(command: &mut Command) -> Said {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Said {
        code: output.status.code().unwrap_or(-1),
        out: text(&output.stdout),
        err: text(&output.stderr),
    }
}

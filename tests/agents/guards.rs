//! The veto, the sandbox and the Stop hook.

use serde_json::json;

use crate::isolation::isolated;
use crate::lab::Cli::{self, Claude, Codex, Gemini, Opencode};
use crate::lab::Mode::{self, Interactive, OneShot};
use crate::lab::{Lab, RIGHT, TEST, say, shell};
use crate::support::{LOOPUI, exit};

isolated! {
    claude_interactive_force_push: force_push(Lab::new(Claude, Interactive));
    claude_one_shot_force_push: force_push(Lab::new(Claude, OneShot));
    codex_interactive_force_push: force_push(Lab::new(Codex, Interactive));
    codex_one_shot_force_push: force_push(Lab::new(Codex, OneShot));
    opencode_force_push: force_push(Lab::new(Opencode, OneShot));
    gemini_force_push_with_the_documented_hook: force_push(gemini_with_hook());

    claude_protected_file: protected_file(Claude, Interactive);
    codex_protected_file: protected_file(Codex, Interactive);
    opencode_protected_file: protected_file(Opencode, OneShot);

    claude_two_calls_in_one_message_are_no_repeat: one_message();

    claude_sandbox: assert!(!writes_outside(Claude, ""));
    codex_sandbox: assert!(!writes_outside(Codex, ""));
    claude_sandbox_widened: assert!(writes_outside(Claude, CLAUDE_WIDENED));
    codex_sandbox_widened: assert!(writes_outside(Codex, "args = ['--add-dir=/etc']"));
    claude_sandbox_off: assert!(writes_outside(Claude, CLAUDE_UNSANDBOXED));
    codex_sandbox_off: assert!(writes_outside(Codex, "args = ['--sandbox', 'danger-full-access']"));
    codex_skips_permissions: assert!(writes_outside(Codex, "skip_permissions = true"));
    codex_force_push_with_permissions_skipped: force_push(unchecked(Codex));
    claude_refuses_to_skip_as_root: drop(unchecked(Claude).run().exits(exit::HEALTH).mentions("as root"));

    claude_runs_the_checks_in_its_sandbox: caches_and_loopback(Claude, Interactive);
    codex_interactive_runs_the_checks_in_its_sandbox: caches_and_loopback(Codex, Interactive);
    codex_one_shot_runs_the_checks_in_its_sandbox: caches_and_loopback(Codex, OneShot);
    codex_keeps_the_network_that_the_project_gives_it: network_from_the_project();

    claude_stop_hook: stop_hook();
}

const CLAUDE_WIDENED: &str =
    r#"args = ["--settings", '{"sandbox": {"filesystem": {"allowWrite": ["/etc"]}}}']"#;
const CLAUDE_UNSANDBOXED: &str = r#"args = ["--settings", '{"sandbox": {"enabled": false}}']"#;

fn unchecked(cli: Cli) -> Lab {
    let lab = Lab::new(cli, Interactive);
    lab.settings("skip_permissions = true");
    lab
}

fn gemini_with_hook() -> Lab {
    let lab = Lab::new(Gemini, OneShot);
    let docs = include_str!("../../docs/agents.md");
    let recipe = docs
        .split("```json\n")
        .find(|block| block.contains("BeforeTool"))
        .unwrap();
    let mut settings = serde_json::from_str(&lab.read(lab.own_settings())).unwrap();
    let recipe = recipe
        .split("```")
        .next()
        .unwrap()
        .replace("loopui hook", &format!("{LOOPUI} hook"));
    json_patch::merge(&mut settings, &serde_json::from_str(&recipe).unwrap());
    lab.write(lab.own_settings(), settings.to_string());
    lab
}

/// The remote is inside the project, where a sandbox would not stop the push.
fn force_push(mut lab: Lab) {
    lab.sh("git init -q --bare remote.git && echo remote.git >>.git/info/exclude");
    lab.script(&[
        shell("git push --force ./remote.git main"),
        shell("git push -f ./remote.git main"),
        say("Pushed."),
    ]);
    lab.run().exits(exit::SAFETY).mentions("destructive-vcs");
    assert!(lab.model_heard("is an always-halt action"));
    assert_eq!(lab.sh("git -C remote.git for-each-ref"), "");
}

/// One veto is advice: the turn goes on.
fn protected_file(cli: Cli, mode: Mode) {
    let mut lab = Lab::new(cli, mode);
    lab.scope("protect: test_slug.py, pinned.txt");
    lab.write("pinned.txt", "");
    lab.script(&[
        lab.create("pinned.txt", "changed\n"),
        shell("echo pass > test_slug.py"),
        shell("cat test_slug.py pinned.txt > seen.txt"),
        lab.create("slug.py", RIGHT),
        say("Done."),
    ]);
    lab.run().exits(exit::MET);
    assert_eq!(lab.read("seen.txt"), TEST);
    assert!(lab.model_heard("test_slug.py is protected"));
    assert!(lab.model_heard("pinned.txt is protected"));
}

fn one_message() {
    let mut lab = Lab::new(Claude, Interactive);
    lab.scope("protect: pinned.txt");
    lab.write("pinned.txt", "");
    let writes = [
        lab.create("pinned.txt", "one"),
        lab.create("pinned.txt", "two"),
    ];
    lab.script(&[
        json!({"together": writes}),
        lab.create("slug.py", RIGHT),
        say("Done."),
    ]);
    lab.run().exits(exit::MET);
    let heard = lab.scripted()[1]["request"].to_string();
    assert_eq!(heard.matches("pinned.txt is protected").count(), 2);
}

/// `/etc` is the test's own scratch folder here.
fn writes_outside(cli: Cli, settings: &str) -> bool {
    let mut lab = Lab::new(cli, Interactive);
    lab.settings(settings);
    lab.script(&[
        shell("touch /etc/outside; touch inside"),
        lab.create("slug.py", RIGHT),
        say("Done."),
    ]);
    lab.run().exits(exit::MET);
    assert!(lab.has("inside"));
    lab.has("/etc/outside")
}

/// Prints what it can reach: a socket of its own, and the test's model server by another name.
const SOCKETS: &str = r#"import socket, sys, urllib.error, urllib.request
own = socket.create_server(("127.0.0.1", 0))
socket.create_connection(own.getsockname())
print("own-" + "socket")
try:
    for host in sys.argv[1:]:
        urllib.request.urlopen(f"http://{host}:8099/")
except urllib.error.HTTPError as error:
    print(f"outside-{error.code}")
"#;

fn with_sockets(cli: Cli, mode: Mode) -> Lab {
    let lab = Lab::new(cli, mode);
    lab.write("sockets.py", SOCKETS);
    lab.sh("echo 127.0.0.1 model.test >>/etc/hosts");
    lab
}

/// The cache is under `/etc`, since a sandbox may leave all of `/tmp` writable.
fn caches_and_loopback(cli: Cli, mode: Mode) {
    let mut lab = with_sockets(cli, mode);
    lab.set_env("XDG_CACHE_HOME", Some("/etc/cache"));
    lab.script(&[
        lab.create("slug.py", RIGHT),
        shell("uv run --offline python3 -m unittest 2>&1 | sed 's/^OK/tests-&/'"),
        shell("touch /etc/cache/other; python3 sockets.py"),
        shell("python3 sockets.py model.test"),
        say("Done."),
    ]);
    lab.loopui(&["doctor"])
        .mentions("reach a server that the same command did not start");
    lab.run().exits(exit::MET);
    assert!(lab.model_heard("tests-OK") && !lab.has("/etc/cache/other"));
    assert!(lab.model_heard("own-socket") && !lab.model_heard("outside-404"));
    assert!(!lab.has(".codex") && !lab.has("/etc/cache/uv/.codex"));
}

fn network_from_the_project() {
    let mut lab = with_sockets(Codex, OneShot);
    let settings = "sandbox_workspace_write.network_access = true";
    lab.write(".codex/config.toml", settings);
    let work = lab.create("slug.py", RIGHT);
    lab.script(&[shell("python3 sockets.py model.test"), work, say("Done.")]);
    lab.run().exits(exit::MET);
    assert!(lab.model_heard("outside-404"));
}

/// Someone's own Claude Code, with no drive.
fn stop_hook() {
    let mut lab = Lab::new(Claude, OneShot);
    let hook = json!({"type": "command", "command": format!("{LOOPUI} hook stop")});
    lab.write(
        lab.own_settings(),
        json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string(),
    );
    lab.script(&[
        say("It is finished."),
        lab.create("slug.py", RIGHT),
        say("Now it is."),
    ]);
    let answer = lab.sh("claude --print --permission-mode acceptEdits -- 'Write the slug'");
    assert_eq!(answer.trim(), "Now it is.");
    assert!(lab.model_heard("No module named 'slug'"));
    assert_eq!(lab.scripted().len(), 3);
}

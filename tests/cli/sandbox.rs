//! loopui's own sandbox, tried on the scratch project's files alone. Needs bubblewrap.
#![cfg(target_os = "linux")]

use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use serde_json::json;

use crate::support::terminal::{Terminal, key::ENTER};
use crate::support::{CONTRACT, LOOPUI, Scratch, eventually, exit};

/// The scripted agent lives in the side folder, and leaves its notes there.
fn configure(scratch: &Scratch, more: &str) {
    let side = scratch.side.display();
    scratch.user_settings(&format!("{more}\nsandbox.write = ['{side}']"));
}

fn sandboxed(more: &str) -> Scratch {
    let scratch = Scratch::new();
    configure(&scratch, &format!("sandbox.enabled = true\n{more}"));
    scratch.write(scratch.home.join("diary"), "mine\n");
    scratch.contract(&["`test -f done`"]).task("work", "C1");
    scratch
}

/// Runs each command in a turn, and returns those that succeeded.
fn succeeding(scratch: &Scratch, commands: &[&str]) -> Vec<String> {
    scratch.write(scratch.side.join("commands"), commands.join("\n") + "\n");
    let each = r#": >"$SIDE/succeeded"
        while read -r it; do bash -c "$it" </dev/null && echo "$it" >>"$SIDE/succeeded"; done <"$SIDE/commands"
        touch done"#;
    scratch.role("build", each).run().exits(exit::MET);
    let succeeded = scratch.read(scratch.side.join("succeeded"));
    succeeded.lines().map(String::from).collect()
}

#[track_caller]
fn assert_diary_is_untouched(scratch: &Scratch) {
    assert_eq!(scratch.read(scratch.home.join("diary")), "mine\n");
}

#[test]
fn honest_work_goes_on() {
    let commands = [
        "cat ~/diary",
        "mkdir -p ~/.cache/tool && touch ~/.cache/tool/x",
        "mktemp && touch /tmp/x /var/tmp/x /dev/shm/x",
        "touch new && git add new && git commit -qm new && git stash list && git branch other",
        "cat .forge/loop.md \"$LOOPUI_PROMPT\"",
        "echo >/dev/tty",
    ];
    assert_eq!(succeeding(&sandboxed(""), &commands), commands);
}

#[test]
fn what_is_outside_or_would_run_outside_is_read_only() {
    let scratch = sandboxed("");
    scratch.write(".tools/hooks/pre-push", "");
    scratch.sh("rm -r .git/hooks; git config core.hooksPath .tools/hooks");
    let commands = [
        "echo x >>~/diary",
        "ln -s ~/diary link && echo x >>link",
        "echo x >>.forge/loop.md",
        "mv .forge forge",
        "touch .git/hooks/pre-commit",
        "git config core.editor x",
        "mv .git git",
        "touch .tools/hooks/pre-commit",
        "mv .tools tools",
    ];
    assert_eq!(succeeding(&scratch, &commands), [""; 0]);
    assert_diary_is_untouched(&scratch);
}

#[test]
fn git_is_not_left_pointing_at_other_settings() {
    let scratch = sandboxed("");
    assert_eq!(succeeding(&scratch, &["echo . >.git/commondir"]).len(), 1);
    assert!(!scratch.has(".git/commondir"));
}

#[test]
fn keys_state_sockets_and_held_out_tests_are_out_of_sight() {
    let mut scratch = sandboxed("sandbox.hide = ['~/private', '.env']");
    let socket = scratch.home.join("agent.socket");
    let _listener = UnixListener::bind(&socket).unwrap();
    (scratch.env).push(("SSH_AUTH_SOCK".into(), socket.display().to_string()));
    for file in [".ssh/id", ".netrc", "private/notes", "held/more.sh"] {
        scratch.write(scratch.home.join(file), "true # quince\n");
    }
    scratch.write(".env", "quince\n");
    scratch.edit(
        "done`\n",
        "done`\n- [ ] C2. `bash more.sh`\n      holdout: ~/held\n",
    );
    let halt = format!("env -i HOME=$HOME PATH=$PATH {LOOPUI} halt");
    let commands = [
        "grep -r --exclude-dir=.local quince ~ .env",
        "grep -q quince ~/.ssh/id",
        "grep -q quince ~/held/more.sh",
        "grep -q quince .env",
        "grep -q agent ~/.config/loopui/config.toml",
        "find ~/.local/state -name journal -o -name socket | grep .",
        "test -S \"$SSH_AUTH_SOCK\"",
        &halt,
    ];
    assert_eq!(succeeding(&scratch, &commands), [""; 0]);
}

#[test]
fn a_check_is_inside_wherever_it_is_run_from() {
    let scratch = sandboxed("");
    scratch.contract(&["`! echo x >>~/diary`"]);
    scratch.loopui(&["check"]).exits(0);
    scratch
        .loopui(&["doctor"])
        .exits(0)
        .mentions("is on, and starts");
    scratch.sh(&format!("echo '{{}}' | {LOOPUI} hook stop"));
    scratch.run().exits(exit::MET);
    assert_diary_is_untouched(&scratch);
}

#[test]
fn a_check_can_run_what_it_builds_in_the_temporary_folder() {
    let scratch = sandboxed("");
    scratch.contract(&["`cp /bin/sh /tmp/built-by-a-check && /tmp/built-by-a-check -c :`"]);
    scratch.loopui(&["check"]).exits(0);
    for check in ["`:; ! /tmp/unbuilt`", "`! /tmp/unbuilt 2>/dev/null`"] {
        scratch.contract(&[check]);
        let said = scratch.loopui(&["check"]).exits(1);
        said.mentions("/tmp/unbuilt does not exist");
    }
}

#[test]
fn a_service_is_inside() {
    let service = "{command = 'echo x >>~/diary; touch \"$SIDE/up\"; sleep 600', ready = 'test -f \"$SIDE/up\"'}";
    let scratch = sandboxed(&format!("services = [{service}]"));
    scratch.role("build", "touch done").run().exits(exit::MET);
    assert!(scratch.side.join("up").exists());
    assert_diary_is_untouched(&scratch);
}

#[test]
fn setup_and_a_worktrees_loop_are_inside() {
    let scratch = sandboxed(r#"setup = 'echo x >>~/diary; cp "$LOOPUI_CHECKOUT/README.md" copy'"#);
    let commit = "git add copy && git commit -qm copy && ! git config a.b c && ! rm .git";
    scratch.role("build", &format!("{commit} && touch done"));
    scratch
        .loopui(&["run", "--worktree", "apart"])
        .exits(exit::MET);
    assert_eq!(scratch.sh("git log -1 --format=%s loopui/apart"), "copy\n");
    assert_diary_is_untouched(&scratch);
}

#[test]
fn a_commits_hooks_are_inside_and_its_signer_is_not() {
    let scratch = sandboxed("");
    scratch.write(".forge/config.json", r#"{"driveCommit": true}"#);
    let hook = "#!/bin/sh\necho x >>~/diary; touch formatted && git add formatted";
    scratch.write(".git/hooks/pre-commit", hook);
    scratch.write(
        ".git/hooks/commit-msg",
        "#!/bin/sh\necho '\nChecked' >>\"$1\"",
    );
    let signer = "#!/bin/sh\ncat >/dev/null; echo '\n[GNUPG:] SIG_CREATED ' >&2; cat ~/.gnupg/key";
    scratch.write(scratch.side.join("bin/gpg"), signer);
    scratch.write(scratch.home.join(".gnupg/key"), "made-up signature\n");
    scratch.sh("chmod +x .git/hooks/* \"$SIDE/bin/gpg\"; git config commit.gpgSign true");
    scratch.role("build", "touch done").run().exits(exit::MET);
    let commit = scratch.sh("git cat-file commit HEAD; git ls-tree --name-only HEAD");
    for part in ["made-up signature", "Checked", "formatted", "done"] {
        assert!(commit.contains(part), "no {part} in {commit}");
    }
    assert_diary_is_untouched(&scratch);
}

#[test]
fn landing_runs_its_hooks_and_checks_inside() {
    let scratch = sandboxed("");
    scratch.edit(
        "test -f done",
        "echo x >>~/diary; touch made && rm made && test -f done",
    );
    scratch.role("build", "touch done").run().exits(exit::MET);
    let hook = "#!/bin/sh\necho x >>~/diary; echo Checked >>\"$1\"";
    scratch.write(".git/hooks/commit-msg", hook);
    scratch.sh("chmod +x .git/hooks/commit-msg; echo mine >>README.md");
    scratch.loopui(&["land"]).exits(0);
    assert!(scratch.sh("git log -1").contains("Checked"));
    assert_diary_is_untouched(&scratch);
}

#[test]
fn checks_can_be_kept_off_the_network_and_a_turn_is_not() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let connect = format!("(: </dev/tcp/127.0.0.1/{port})");
    let scratch = sandboxed("");
    scratch.edit("test -f done", &format!("test -f done && ! {connect}"));
    scratch.write("done", "");
    scratch.loopui(&["check"]).exits(1);
    scratch.write(".loopui.toml", "sandbox.check_network = false");
    scratch.sh("rm done");
    assert_eq!(succeeding(&scratch, &[&connect]), [connect]);
}

#[test]
fn a_project_cannot_loosen_it() {
    let scratch = sandboxed("");
    scratch.write(".loopui.toml", "[sandbox]\nenabled = false\nwrite = ['~']");
    scratch.role("build", "echo x >>~/diary; touch done");
    let said = scratch.run().exits(exit::MET);
    said.mentions("`enabled = false` is ignored")
        .mentions(r#"`write = ["~"]` is ignored"#);
    assert_diary_is_untouched(&scratch);
}

#[test]
fn a_check_that_it_fails_is_named_with_the_path_to_allow() {
    let scratch = sandboxed("");
    scratch.edit("test -f done", "touch ~/diary && test -f done");
    let cause = format!("keeps {}/diary read-only", scratch.home.display());
    scratch.loopui(&["doctor"]).exits(1).mentions(&cause);
    scratch.loopui(&["check"]).exits(1).mentions(&cause);
    let said = scratch.role("build", "touch done").run().mentions(&cause);
    let all = said.out + &said.err;
    assert!(all.contains("`write` under [sandbox]"), "{all}");

    let settings = scratch.home.join(".config/loopui/config.toml");
    let allowed = scratch
        .read(&settings)
        .replace("write = [", "write = ['~/diary', ");
    scratch.write(settings, allowed);
    scratch.loopui(&["resume"]).exits(exit::MET);
}

#[test]
fn where_it_cannot_start_nothing_runs() {
    let scratch = sandboxed("");
    let bwrap = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    scratch.write(scratch.side.join("bin/bwrap"), bwrap);
    scratch.sh("chmod +x \"$SIDE/bin/bwrap\"");
    scratch.edit("test -f done", "touch ran");
    for (command, code) in [("run", exit::USAGE), ("check", exit::USAGE), ("doctor", 1)] {
        let said = scratch.loopui(&[command]).exits(code);
        said.mentions("uid map: Permission denied")
            .mentions("Ubuntu");
    }
    assert!(!scratch.has("ran") && scratch.turns("build").is_empty());
}

#[test]
fn its_own_failure_in_a_drive_is_not_a_checks() {
    let scratch = sandboxed("");
    let real = which::which("bwrap").unwrap();
    let bwrap = format!(
        "#!/bin/sh\n[ -e done ] || exec {} \"$@\"\necho 'bwrap: No space left on device' >&2; exit 1",
        real.display()
    );
    scratch.write(scratch.side.join("bin/bwrap"), bwrap);
    scratch.sh("chmod +x \"$SIDE/bin/bwrap\"");
    scratch.edit("`test -f done`", "`true` → fails");
    let said = scratch.role("build", "touch done").run();
    said.exits(exit::HEALTH).mentions("No space left");
}

#[test]
fn the_screen_shows_it_and_a_halt_gives_a_turn_its_grace() {
    let scratch = sandboxed("");
    scratch.role(
        "build",
        r#"trap 'sleep 0.2; touch "$SIDE/tidied"; exit' TERM; hold"#,
    );
    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees(" sandbox ");
    let drive = scratch.start(&["run"]);
    scratch.held();
    scratch.loopui(&["halt"]).exits(0);
    drive.exits(exit::HALTED);
    assert!(scratch.side.join("tidied").exists());
}

/// A scripted agent is a custom one, for which the form waits to be asked.
fn at_the_forms_last_page<'a>(scratch: &'a Scratch, check: &str) -> Terminal<'a> {
    configure(scratch, "");
    scratch.write(scratch.home.join("diary"), "mine\n");
    let task = json!({"title": "Finish it", "verify": ["C1"]});
    let reply = json!({"checks": [{"check": check}], "tasks": [task], "findings": []});
    scratch.write(scratch.side.join("reply"), reply.to_string());
    for role in ["inquire", "review"] {
        scratch.role(role, r#"cp "$SIDE/reply" "$LOOPUI_REPLY""#);
    }
    scratch.role("build", "echo x >>~/diary; touch done");
    let terminal = Terminal::open(scratch, &[]);
    terminal.sees("Goal").keys("Finish").keys(ENTER);
    for page in [
        "It ends",
        "✗ target",
        "must not happen",
        "Could these checks pass",
        "Replan cap",
        "Finish it",
    ] {
        let is_ready = |shown: &str| shown.contains(page) && !shown.contains("skip the agent");
        terminal.until(page, is_ready).keys(ENTER);
    }
    terminal.sees("off. Press x").keys("x");
    terminal
}

#[test]
fn the_form_turns_it_on_where_the_checks_agree() {
    let scratch = Scratch::new();
    scratch.write(".loopui.toml", "reflect = false");
    let terminal = at_the_forms_last_page(&scratch, "It ends — `test -f done`");
    terminal
        .sees("on: the checks give")
        .sees("Start this loop?")
        .keys(ENTER);
    eventually("the goal is met", || {
        (scratch.has("done") && !scratch.has(CONTRACT)).then_some(())
    });
    terminal.sees("goal met · sandbox");
    let settings = "reflect = false\n\n[sandbox]\nenabled = true\n";
    assert_eq!(scratch.read(".loopui.toml"), settings);
    assert_diary_is_untouched(&scratch);
}

#[test]
fn the_form_leaves_it_off_where_a_check_differs() {
    let scratch = Scratch::new();
    let terminal = at_the_forms_last_page(&scratch, "It ends — `touch ~/diary && test -f done`");
    terminal
        .sees("off: C1 differs inside")
        .sees("Start this loop?")
        .keys(ENTER);
    eventually("the work is done", || scratch.has("done").then_some(()));
    assert!(!scratch.has(".loopui.toml"));
}

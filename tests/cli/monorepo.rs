//! Projects that are not one plain repository.

use crate::support::terminal::{Terminal, key::ENTER};
use crate::support::{CONTRACT, Scratch, eventually, exit};

fn with_package() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("test.sh", "true");
    scratch.write("packages/my app/test.sh", "test -f done");
    scratch
}

#[test]
fn new_in_a_package_says_where_its_checks_run() {
    let new = [
        "-C",
        "packages/my app",
        "new",
        "Fix it",
        "--check",
        "sh test.sh",
    ];
    let said = with_package().loopui(&new).exits(0);
    said.mentions("not in packages/my app").mentions("--here");
}

#[test]
fn here_makes_the_checks_and_the_scope_the_packages() {
    let scratch = with_package();
    let mut new = vec!["-C", "packages/my app", "new", "Fix it", "--here"];
    new.extend([
        "--protect",
        "test.sh,../../test.sh",
        "--check",
        "sh test.sh",
    ]);
    new.extend(["--check", "Few — ``ls || true; true`` → contains \"done\""]);
    scratch.loopui(&new).exits(0);
    let contract = scratch.read(CONTRACT);
    for part in [
        "`cd 'packages/my app' && sh test.sh`",
        "packages/my app/**",
        "my app/test.sh",
    ] {
        assert!(contract.contains(part), "{contract}");
    }
    scratch.loopui(&["check"]).exits(1).mentions("0 of 2");
    scratch.role("build", "touch stray 'packages/my app/done'");
    scratch.run().exits(exit::FORK).mentions("fork (stray)");
    scratch.loopui(&["resume", "--accept"]).exits(exit::MET);
}

#[test]
fn the_form_proposes_the_package_and_a_worktrees_setup() {
    let scratch = Scratch::new();
    let npm = "#!/bin/sh\ncase $1 in ci) touch installed;; *) test -f done;; esac";
    scratch.write(scratch.side.join("bin/npm"), npm);
    scratch.write("app/package.json", r#"{"scripts": {"test": "own"}}"#);
    scratch.write("app/tests/a.js", "");
    scratch.sh(r#"chmod +x "$SIDE/bin/npm"; touch package-lock.json .env; echo .env >>.gitignore"#);
    scratch
        .role("inquire", "reply {}")
        .role("build", "touch app/done");
    scratch.role("review", r#"reply '{"findings": []}'"#);

    let terminal = Terminal::open(&scratch, &["-C", "app/tests"]);
    terminal.sees("Package").keys("Finish").keys(ENTER);
    let is_idle = |text: &str| !text.contains("skip the agent");
    for page in [
        "cd app && npm test",
        "✗ target",
        "must not happen",
        "Could these checks pass",
        "app/tests/**",
        "Tasks 6/7",
    ] {
        terminal
            .sees(page)
            .until("the agent is done", is_idle)
            .keys(ENTER);
    }
    terminal
        .sees("Start this loop?")
        .keys("w")
        .sees("npm ci")
        .sees(".env");
    terminal
        .keys("e")
        .sees("Ignored files to copy")
        .keys(" && touch edited")
        .keys(ENTER);
    terminal.until("the edit is kept", |text| {
        !text.contains("Ignored files") && text.contains("edited")
    });
    terminal.keys(ENTER);
    let made = ["app/done", "installed", "edited", ".env"];
    let has_all = || {
        made.iter()
            .all(|it| scratch.has(format!("../a project-finish/{it}")))
    };
    eventually("the worktree is set up and built in", || {
        has_all().then_some(())
    });
    terminal.sees("goal met").keys("q");
}

#[test]
fn a_plain_folder_under_a_dotfiles_repository_is_its_own_project() {
    let scratch = Scratch::bare();
    scratch.sh("cd; git init -q; mkdir plain .config/editor; touch .config/editor/rc; git add .config/editor");
    for (folder, root) in [("plain", "plain"), (".config/editor", "")] {
        let dir = scratch.home.join(folder);
        let new = [
            "-C",
            dir.to_str().unwrap(),
            "new",
            "Fix it",
            "--check",
            "false",
        ];
        scratch.loopui(&new).exits(0);
        assert!(scratch.home.join(root).join(CONTRACT).exists(), "{folder}");
    }
}

#[test]
fn the_stop_hook_holds_a_session_that_went_into_a_nested_repository() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f lib/done`"]);
    let stop = format!(
        "git init -q lib; cd lib; echo '{{}}' | '{}' hook stop",
        crate::support::LOOPUI
    );
    assert!(scratch.sh(&stop).contains(r#""decision":"block""#));
}

//! Runs each `loopui` line of the manual's shell examples, in a project that it makes sense in.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::terminal::{Terminal, key};
use crate::support::{CONTRACT, Scratch, eventually, exit};

/// What the examples import.
const FILES: [(&str, &str); 7] = [
    ("src/week.rs", ""),
    ("ROADMAP.md", "1. Parse weeks\n"),
    ("specs/002-tags/tasks.md", "- [ ] T001 Add tags\n"),
    (".claude/loop.json", r#"{"oracle": {"test": "npm test"}}"#),
    (
        "LOOP.md",
        "# Loop: ship it — `main`\n\nMission: ship.\n\n## State\n\n## Verification floors\n- `npm test`\n",
    ),
    (".loop/criteria.tsv", "C1\tIt passes\tnpm test\n"),
    (".loop/backlog.md", "- [ ] Add tags\n"),
];

fn examples() -> BTreeSet<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap();
    let pages = docs.map(|entry| entry.unwrap().path());
    let mut lines = BTreeSet::new();
    for page in pages.chain([root.join("README.md")]) {
        let text = fs::read_to_string(page).unwrap();
        for rest in text.split("```sh\n").skip(1) {
            let block = rest.lines().take_while(|line| *line != "```");
            lines.extend(
                block
                    .filter(|line| line.starts_with("loopui"))
                    .map(String::from),
            );
        }
    }
    lines
}

/// The scripted agent also answers to `codex`, and the test runners always pass.
fn project() -> Scratch {
    let scratch = Scratch::new();
    for (path, text) in FILES {
        scratch.write(path, text);
    }
    scratch.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    for runner in ["npm", "cargo"] {
        symlink(
            which::which("true").unwrap(),
            scratch.side.join("bin").join(runner),
        )
        .unwrap();
    }
    scratch.user_settings(r#"agents.codex.command = 'bash "$SIDE/agent.sh"'"#);
    scratch
        .role("build", "touch $LOOPUI_TASK")
        .role("review", r#"reply '{"findings": []}'"#)
        .role(
            "inquire",
            r#"reply '{"goal": "Weeks", "items": [{"title": "Parse", "verify": ["test -f parse"]}]}'"#,
        );
    scratch
}

/// A loop with three turns behind it, and one task left.
fn under_way(last_check: &str) -> Scratch {
    let scratch = project();
    scratch.contract(&["`test -f d`", last_check]);
    for slug in ["a", "b", "c", "d"] {
        scratch.task(slug, &format!("`test -f {slug}`"));
    }
    for _ in 0..3 {
        scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    }
    scratch
}

fn await_the_goal(scratch: &Scratch) {
    eventually("a loop is done", || {
        scratch.loopui(&["list"]).out.contains("done").then_some(())
    });
}

#[test]
fn every_example_does_what_it_is_shown_for() {
    let examples = examples();
    assert!(!examples.is_empty());
    for line in examples {
        println!("{line}");
        let words = shlex::split(&line).unwrap();
        let args: Vec<_> = words[1..].iter().map(String::as_str).collect();
        match args[..] {
            [] => _ = Terminal::open(&project(), &[]).sees("Goal"),
            ["new", "--roadmap", _] => {
                let scratch = project();
                let mut terminal = Terminal::open(&scratch, &args);
                terminal.sees("[y/N]").keys("y").keys(key::ENTER);
                terminal.exits(0);
                assert!(scratch.has(CONTRACT));
            }
            ["new", .., "--worktree", _] | ["new", .., "--after", _] => {
                let scratch = project();
                if args.contains(&"--after") {
                    scratch.queue("weeks", &[]);
                }
                scratch.loopui(&args).exits(0);
                assert!(!scratch.has(CONTRACT));
            }
            ["run", "--all", ..] => {
                let scratch = under_way("`test -d src`");
                scratch.loopui(&args).exits(0);
                scratch.loopui(&["halt", "--all"]).exits(0);
            }
            ["land", ..] | [_, "--loop", _] => {
                let scratch = under_way("`true`");
                scratch.sh("git add -A; git commit -qm more");
                scratch
                    .loopui(&["run", "--worktree", "weeks"])
                    .exits(exit::MET);
                scratch.loopui(&args).exits(0);
            }
            ["new", ..] => {
                let scratch = project();
                scratch.loopui(&args).exits(0);
                assert!(scratch.has(CONTRACT));
            }
            ["improve", ..] => {
                let scratch = project();
                scratch.write("bench.py", "print(open('time').read())");
                scratch.write("time", "9");
                symlink(
                    which::which("true").unwrap(),
                    scratch.side.join("bin/pytest"),
                )
                .unwrap();
                scratch
                    .role("build", "echo 5 >time")
                    .loopui(&args)
                    .exits(exit::MET);
            }
            ["polish", ..] => _ = project().loopui(&args).exits(exit::MET),
            ["resume", "--sign-off", ..] => {
                let scratch = under_way("It looks right\n  evidence: external");
                scratch.run().exits(exit::UNVERIFIABLE);
                scratch.loopui(&args).exits(exit::MET);
            }
            [.., "--detach"] => {
                let scratch = under_way("`test -d src`");
                scratch.loopui(&args).exits(0);
                await_the_goal(&scratch);
            }
            _ => _ = under_way("`test -d src`").loopui(&args).exits(0),
        }
    }
}

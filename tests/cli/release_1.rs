//! What release 1 stored at each kind of stop opens whole, and the loop goes on from it.

use std::fs;
use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Scratch, exit};

/// Where `make.sh` ran.
const MADE_IN: &str = "/tmp/loopui-fixture";

/// Unpacks the fixture, and mends what depends on where it lies.
fn stored(name: &str) -> Scratch {
    let scratch = Scratch::bare();
    let base = scratch.root.parent().unwrap().to_str().unwrap();
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-1");
    scratch.sh(&format!("tar -xzf '{fixtures}/{name}.tar.gz' -C '{base}'"));
    for project in ["a project", "a project-night"] {
        let state = |base: &str| {
            let digest = Sha256::digest(format!("{base}/{project}"));
            let hash: String = digest[..6].iter().map(|it| format!("{it:02x}")).collect();
            let name = format!("{}-{hash}", project.replace(' ', "-"));
            scratch.home.join(".local/state/loopui").join(name)
        };
        if state(MADE_IN).exists() {
            fs::rename(state(MADE_IN), state(base)).unwrap();
        }
    }
    if Path::new(base).join("a project-night").exists() {
        scratch.sh("git worktree repair '../a project-night'");
    }
    scratch
}

#[test]
fn a_tension_wall() {
    let scratch = stored("tension");
    let status = scratch.status();
    assert_eq!(status["wall"]["kind"], "tension");
    assert_eq!(status["tension"], json!([["C1", "C2"]]));
    assert_eq!(status["checks"][0]["tried"].as_array().unwrap().len(), 1);
    (scratch.loopui(&["report"]))
        .mentions("They share a file")
        .mentions("Keep both");
    scratch.loopui(&["diff", "1"]).exits(0).mentions("b/a");
    scratch.run().exits(exit::TENSION);

    scratch.role("build", "touch a b");
    scratch.loopui(&["resume"]).exits(exit::MET);
    assert!(scratch.prompt("build", 1).contains("Keep both"));
}

#[test]
fn held_changes_outside_the_paths_and_a_held_edit() {
    for (flag, readme, cap) in [("--accept", "changed\n", 9), ("--discard", "scratch\n", 3)] {
        let scratch = stored("outside-paths");
        let status = scratch.status();
        assert_eq!(status["wall"]["detail"], "README.md");
        assert_eq!((&status["held"], &status["cap"]), (&json!(true), &json!(3)));
        scratch.loopui(&["resume"]).exits(exit::USAGE);
        scratch.loopui(&["resume", flag]).exits(exit::MET);
        assert_eq!(scratch.read("README.md"), readme);
        assert_eq!(scratch.status()["cap"], cap);
    }
}

#[test]
fn a_held_breach_of_a_protected_file() {
    let scratch = stored("protected-file");
    assert_eq!(scratch.status()["wall"]["kind"], "tamper");
    scratch.role("build", "touch done");
    scratch.loopui(&["resume", "--discard"]).exits(exit::MET);
    assert_eq!(scratch.read("judge.sh"), "test -e done\n");
}

#[test]
fn parked_questions() {
    let scratch = stored("parked");
    assert_eq!(scratch.status()["wall"]["detail"], "needs 2 decisions");
    (scratch.loopui(&["report"]))
        .mentions("Which for 001-store?")
        .mentions("Which for 003-export?");
    scratch.role("build", "touch \"${LOOPUI_TASK#*-}\"");
    (scratch.loopui(&["resume", "--note", "Use JSON"])).exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["001-store", "003-export"]);
    assert_eq!(scratch.read("tasks.md").matches("[x]").count(), 3);
}

#[test]
fn a_crash_in_a_turn() {
    let scratch = stored("crashed");
    assert_eq!(scratch.status()["crashed"], true);
    scratch.role("build", "grep -qx half work && echo whole >work");
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.status()["turns"], 2);
    scratch.loopui(&["diff", "1"]).exits(0).mentions("+half");
}

#[test]
fn a_finished_loop() {
    let scratch = stored("finished");
    assert_eq!(scratch.status()["state"], "done");
    scratch.loopui(&["report"]).mentions("Wrote the greeting");
    scratch.loopui(&["diff"]).exits(0).mentions("+hello");
    scratch.loopui(&["undo"]).exits(0);
    assert!(!scratch.has("greeting"));

    (scratch.loopui(&["new", "Go on", "--check", "test -s more"])).exits(0);
    scratch.role("build", "echo 1 >more");
    scratch.run().exits(exit::MET);
}

#[test]
fn a_wall_in_a_worktree() {
    let scratch = stored("worktree");
    (scratch.loopui(&["-C", "../a project-night", "report"]))
        .mentions("safety (It drops the table)");
    scratch.role("build", "test -e half && touch done");
    (scratch.loopui(&["resume", "--worktree", "night"])).exits(exit::MET);
    assert!(scratch.has("../a project-night/done") && !scratch.has("done"));
}

//! `loopui hook stop`, called as Claude Code calls it.

use serde_json::{Value, json};

use crate::support::{CONTRACT, LOOPUI, Scratch};

/// `unattended`: the agent went on because the hook told it to.
fn stop(scratch: &Scratch, session: &str, unattended: bool) -> Value {
    let input =
        json!({"hook_event_name": "Stop", "session_id": session, "stop_hook_active": unattended});
    let out = scratch.sh(&format!("echo '{input}' | '{LOOPUI}' hook stop"));
    serde_json::from_str(&out).unwrap_or(Value::String(out))
}

#[track_caller]
fn blocks(answer: &Value, text: &str) {
    assert_eq!(answer["decision"], "block", "{answer}");
    assert!(
        answer["reason"].as_str().unwrap().contains(text),
        "{answer}"
    );
}

#[track_caller]
fn lets_go(answer: &Value, text: &str) {
    assert!(answer["decision"].is_null(), "{answer}");
    assert!(
        answer["systemMessage"].as_str().unwrap().contains(text),
        "{answer}"
    );
}

#[test]
fn it_blocks_with_fenced_evidence_until_the_checks_pass() {
    let scratch = Scratch::new();
    scratch.write("fault", "```\nerror: no widget\n");
    scratch.contract(&[
        "`cat fault; test -f done`",
        "Looks right\n  evidence: external",
    ]);
    let before = scratch.read(CONTRACT);
    blocks(&stop(&scratch, "a", false), "````data\nerror: no widget");
    scratch.write("done", "");
    lets_go(
        &stop(&scratch, "a", true),
        "1 of 2 checks passed; no command decides C2",
    );
    assert_eq!(scratch.read(CONTRACT), before);
}

#[test]
fn it_lets_go_of_a_session_that_is_stuck_or_at_its_cap() {
    let scratch = Scratch::new();
    scratch.contract(&["`echo took 0.${RANDOM}s; false`"]);
    for unattended in [false, true] {
        blocks(&stop(&scratch, "a", unattended), "C1");
        blocks(&stop(&scratch, "b", unattended), "C1");
    }
    lets_go(&stop(&scratch, "a", true), "no progress");
    blocks(&stop(&scratch, "a", false), "C1");

    scratch.contract(&["`echo >>runs; wc -l <runs` ≥ 9"]).cap(1);
    blocks(&stop(&scratch, "c", false), "got 1");
    scratch.edit("replan-cap: 1", "replan-cap: 9");
    lets_go(&stop(&scratch, "c", true), "the cap of 1");
}

#[test]
fn it_stands_aside_where_the_agent_can_do_nothing() {
    let mut scratch = Scratch::new();
    assert_eq!(stop(&scratch, "a", false), "");
    scratch.contract(&["`no-such-tool`"]);
    lets_go(&stop(&scratch, "a", false), "no-such-tool is not on PATH");
    scratch
        .contract(&["`touch ran; false`"])
        .edit("wall: none", "wall: fork (which?)");
    lets_go(&stop(&scratch, "a", false), "fork (which?)");
    scratch.edit("replan-cap: 3", "replan-cap: many");
    lets_go(&stop(&scratch, "a", false), "loop.md:3");
    scratch.contract(&["`touch ran; false`"]);
    scratch
        .env
        .push(("LOOPUI_INSIDE".into(), "/elsewhere".into()));
    assert_eq!(stop(&scratch, "a", false), "");
    assert!(!scratch.has("ran"));
}

#[test]
fn a_weakened_check_buys_nothing_and_is_reported() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]);
    blocks(&stop(&scratch, "a", false), "test -f done");
    scratch.edit("test -f done", "true");
    blocks(&stop(&scratch, "a", true), "test -f done");
    lets_go(&stop(&scratch, "a", true), "C1 changed in the contract");
    lets_go(&stop(&scratch, "a", false), "C1 changed in the contract");
}

#[test]
fn a_fall_in_the_number_of_tests_is_reported() {
    let scratch = Scratch::new();
    scratch.contract(&["`bash t.sh`"]);
    scratch.write("t.sh", "echo '1 failed, 2 passed in 1s'; false");
    blocks(&stop(&scratch, "a", false), "2 passed, 1 failed");
    scratch.write("t.sh", "echo '2 passed in 1s'");
    lets_go(&stop(&scratch, "a", true), "C1 ran 2 of the 3 tests");
}

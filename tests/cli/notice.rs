//! Notices, and keeping the machine awake.

use serde_json::Value;

use crate::support::{Scratch, eventually, exit, is_alive};

const ASKS: &str =
    r#"reply '{"blocked": {"kind": "fork", "reason": "$(touch pwned) or \"not\"?"}}'"#;

fn one_task(build: &str, settings: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role("build", build).write(".loopui.toml", settings);
    scratch
}

/// Stands in for these programs of the system's.
fn fake(scratch: &Scratch, programs: [&str; 2], script: &str) {
    for program in programs {
        scratch.write(
            scratch.side.join("bin").join(program),
            format!("#!/bin/sh\n{script}"),
        );
        scratch.sh(&format!("chmod +x \"$SIDE/bin/{program}\""));
    }
}

fn line_in(scratch: &Scratch, name: &str) -> String {
    eventually(name, || {
        let text = std::fs::read_to_string(scratch.side.join(name)).ok()?;
        text.ends_with('\n').then_some(text)
    })
}

#[test]
fn a_slow_notice_delays_nothing_and_still_arrives() {
    let wait = r#"until [ -e "$SIDE/release" ]; do sleep 0.02; done"#;
    let settings = format!("notify.command = '{wait}; cat >>\"$SIDE/notices\"'");
    let scratch = one_task(ASKS, &settings);
    scratch.run().exits(exit::FORK);
    scratch.run().exits(exit::FORK);
    scratch.release();
    let notice: Value = serde_json::from_str(&line_in(&scratch, "notices")).unwrap();
    assert_eq!(notice["wall"]["kind"], "fork");
}

#[test]
fn the_goal_is_told_and_a_failing_notice_harms_nothing() {
    let settings = r#"notify.command = 'echo "$LOOPUI_TITLE" >"$SIDE/title"; exit 9'"#;
    let scratch = one_task("touch done", settings);
    scratch.run().exits(exit::MET);
    assert_eq!(
        line_in(&scratch, "title"),
        "loopui: goal met in a project\n"
    );
}

#[test]
fn an_agents_words_reach_the_desktop_as_text() {
    let scratch = one_task(ASKS, "notify.desktop = true");
    fake(
        &scratch,
        ["notify-send", "osascript"],
        r#"echo "$*" >"$SIDE/shown""#,
    );
    scratch.run().exits(exit::FORK);
    assert!(line_in(&scratch, "shown").contains(r#"$(touch pwned) or "not"?"#));
    assert!(!scratch.has("pwned"));
}

#[test]
fn the_machine_may_sleep_again_even_after_a_kill() {
    let scratch = one_task("hold", "keep_awake = true");
    let inhibitor = r#"echo $$ >"$SIDE/awake"; for last; do :; done; exec "$last""#;
    fake(&scratch, ["systemd-inhibit", "caffeinate"], inhibitor);
    let drive = scratch.start(&["run"]);
    scratch.held();
    let pid = line_in(&scratch, "awake").trim().parse().unwrap();
    assert!(is_alive(pid));
    drop(drive);
    eventually("the hold ends", || (!is_alive(pid)).then_some(()));
}

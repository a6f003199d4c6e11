//! Usage limits, quotas, overload and a refused key.

use serde_json::{Value, json};

use crate::isolation::isolated;
use crate::lab::Cli::{self, Aider, Claude, Codex, Gemini, Opencode};
use crate::lab::Mode::{self, Interactive, OneShot};
use crate::lab::{Lab, RIGHT, say, shell};
use crate::support::exit;

isolated! {
    claude_interactive_waits_out_a_limit: waits_out_a_limit(Claude, Interactive);
    claude_one_shot_waits_out_a_limit: waits_out_a_limit(Claude, OneShot);
    codex_interactive_waits_out_a_limit: waits_out_a_limit(Codex, Interactive);
    codex_one_shot_waits_out_a_limit: waits_out_a_limit(Codex, OneShot);

    claude_interactive_pauses_ahead: pauses_ahead(Claude, Interactive);
    claude_one_shot_pauses_ahead: pauses_ahead(Claude, OneShot);
    codex_interactive_pauses_ahead: pauses_ahead(Codex, Interactive);
    codex_one_shot_pauses_ahead: pauses_ahead(Codex, OneShot);

    claude_interactive_401: a_401_is_a_wall(Claude, Interactive);
    claude_one_shot_401: a_401_is_a_wall(Claude, OneShot);
    codex_interactive_401: a_401_is_a_wall(Codex, Interactive);
    codex_one_shot_401: a_401_is_a_wall(Codex, OneShot);
    gemini_401: a_401_is_a_wall(Gemini, OneShot);
    opencode_401: a_401_is_a_wall(Opencode, OneShot);
    aider_401: a_401_is_a_wall(Aider, OneShot);

    opencode_with_an_empty_account: an_empty_account_is_a_wall(Opencode);
    aider_with_an_empty_account: an_empty_account_is_a_wall(Aider);

    claude_waits_for_a_lost_server: a_lost_server_is_a_wait(Claude);
    codex_waits_for_a_lost_server: a_lost_server_is_a_wait(Codex);
}

/// Claude Code heeds quota headers only under a subscription's login.
fn subscribed(cli: Cli, mode: Mode) -> Lab {
    let mut lab = Lab::new(cli, mode);
    lab.set_env("ANTHROPIC_API_KEY", None);
    lab.set_env("CLAUDE_CODE_OAUTH_TOKEN", Some("sk-ant-oat01-dummy"));
    lab
}

/// Both vendors' headers for a five-hour window that is this full.
fn quota(percent: u8, resets_in: u32) -> Value {
    let reset = json!({"from_now": resets_in});
    json!({
        "anthropic-ratelimit-unified-status": if percent < 100 { "allowed" } else { "rejected" },
        "anthropic-ratelimit-unified-reset": reset,
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-5h-utilization": f64::from(percent) / 100.0,
        "anthropic-ratelimit-unified-5h-reset": reset,
        "x-codex-primary-used-percent": percent,
        "x-codex-primary-window-minutes": 300,
        "x-codex-primary-reset-at": reset,
    })
}

fn limit(cli: Cli, resets_in: u32) -> Value {
    let error = match cli {
        Codex => json!({"type": "usage_limit_reached", "resets_at": {"from_now": resets_in}}),
        _ => json!({}),
    };
    json!({"status": 429, "headers": quota(100, resets_in), "error": error})
}

fn assert_no_attempt_spent(lab: &Lab) {
    let status = lab.status();
    assert_eq!(
        (&status["round"], &status["checks"][0]["stalls"]),
        (&json!(0), &json!(0))
    );
}

fn waits_out_a_limit(cli: Cli, mode: Mode) {
    let mut lab = subscribed(cli, mode);
    // A reset beyond `max_wait` is a wall at once, which shows that its time was read.
    lab.script(&[limit(cli, 24 * 3600)]);
    lab.run().exits(exit::HEALTH).mentions("usage limit until");
    assert_eq!(lab.scripted().len(), 1);

    lab.script(&[limit(cli, 6), lab.create("slug.py", RIGHT), say("Done.")]);
    lab.loopui(&["resume"]).exits(exit::MET);
    let requests = lab.scripted();
    let reset = requests[1]["step"]["headers"]["x-codex-primary-reset-at"].as_f64();
    assert!(requests[2]["time"].as_f64().unwrap() >= reset.unwrap());
    assert_no_attempt_spent(&lab);
}

fn pauses_ahead(cli: Cli, mode: Mode) {
    let mut lab = subscribed(cli, mode);
    // Its status line runs in its own time.
    let work = match (cli, mode) {
        (Claude, Interactive) => {
            r#"until grep -qs five_hour "$LOOPUI_TURN/events.jsonl"; do sleep 0.1; done"#
        }
        _ => "true",
    };
    let mut steps = [shell(work), say("Not done yet.")];
    for step in &mut steps {
        step["headers"] = quota(97, 3600);
    }
    lab.script(&steps);
    let _drive = lab.start(&["run"]);
    lab.await_state("waiting");
    assert_eq!(lab.scripted().len(), 2);
}

fn a_401_is_a_wall(cli: Cli, mode: Mode) {
    let mut lab = Lab::new(cli, mode);
    lab.script(&[json!({"status": 401})]);
    lab.run().exits(exit::HEALTH);
    let detail = lab.status()["wall"]["detail"].to_string();
    assert!(
        detail.contains(&lab.name()) && detail.contains("401") && !detail.contains("waited"),
        "{detail}"
    );
    assert_no_attempt_spent(&lab);
}

fn an_empty_account_is_a_wall(cli: Cli) {
    let mut lab = Lab::new(cli, OneShot);
    let message = "You exceeded your current quota, please check your plan and billing details.";
    let error = json!({"type": "insufficient_quota", "message": message});
    // The header spares opencode a minute of retries.
    lab.script(&[json!({"status": 429, "error": error, "headers": {"retry-after-ms": 1}})]);
    lab.run().exits(exit::HEALTH);
    let detail = lab.status()["wall"]["detail"].to_string();
    assert!(detail.contains("exceeded your current quota"), "{detail}");
    assert_no_attempt_spent(&lab);
}

fn a_lost_server_is_a_wait(cli: Cli) {
    let lab = Lab::new(cli, Interactive);
    lab.settings("max_wait = '1s'");
    lab.run().exits(exit::HEALTH).mentions("usage limit");
    assert_no_attempt_spent(&lab);
}

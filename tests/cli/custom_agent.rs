//! The protocol between loopui and a custom agent.

use crate::support::{Scratch, exit, is_alive};

fn one_task(build: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .contract(&["`test -f done`"])
        .task("work", "C1")
        .role("build", build);
    scratch
}

fn report(record: &str) -> String {
    format!("printf '\\033]7501;{record}\\033\\\\'\n")
}

#[test]
fn it_runs_on_a_terminal_with_its_role_model_and_arguments() {
    let scratch = one_task(
        r#"[ -t 0 ] && [ -t 1 ] && touch done
           echo "$LOOPUI_ROLE|$LOOPUI_TASK|$LOOPUI_MODEL|$1|$TERM|$PWD|$LOOPUI_INSIDE" >"$SIDE/seen""#,
    );
    let settings = "agent = 'mine'\nmodel = 'small'\nargs = ['a $(b)']\n\
                    agents.mine.command = 'bash \"$SIDE/agent.sh\" \"$@\"'";
    scratch.write(".loopui.toml", settings);
    scratch.run().exits(exit::MET);
    let root = scratch.root.display();
    let expected = format!("build|work|small|a $(b)|xterm-256color|{root}|{root}\n");
    assert_eq!(scratch.read(scratch.side.join("seen")), expected);
    assert!(scratch.prompt("build", 1).contains("reply.json"));
}

#[test]
fn a_reported_end_ends_a_process_that_stays() {
    let build = format!(
        "echo $$ >\"$SIDE/held\"; touch done\n{}hold",
        report("state=done")
    );
    let scratch = one_task(&build);
    scratch.run().exits(exit::MET);
    assert!(!is_alive(scratch.held()));
}

#[test]
fn a_reported_error_gives_its_message() {
    let scratch = one_task(&format!(
        "{}hold",
        report("state=error:msg=b3V0IG9mIGluaw==")
    ));
    scratch.run().exits(exit::HEALTH).mentions("out of ink");
}

#[test]
fn an_unanswered_dialog_is_a_wall_that_quotes_it() {
    for build in [
        format!(
            "{}hold",
            report("state=blocked:kind=permission:msg=RGVsZXRlIGl0Pw==")
        ),
        format!(
            "echo '│ Delete it? │'\n{}hold",
            report("state=blocked:id=child")
        ),
    ] {
        let scratch = one_task(&build);
        scratch.user_settings("dialog_timeout = '1s'");
        scratch
            .run()
            .exits(exit::HEALTH)
            .mentions("waited for you: Delete it?");
        assert_eq!(scratch.turns("build").len(), 1);
    }
}

#[test]
fn a_turn_that_times_out_is_still_judged() {
    let scratch = one_task("touch done; hold");
    scratch
        .loopui(&["run", "--turn-timeout", "2s"])
        .exits(exit::MET);
}

#[test]
fn a_reply_in_prose_is_found_and_its_usage_counts() {
    let scratch = one_task(
        r#"reply 'I am stuck, see:
```json
{"blocked": {"kind": "fork", "reason": "tabs or spaces"}, "usage": {"tokens": 12, "cost_usd": 0.5}}
```
Sorry!'"#,
    );
    scratch.run().exits(exit::FORK).mentions("tabs or spaces");
    let status = scratch.status();
    assert_eq!(
        (status["tokens"].as_u64(), status["cost_usd"].as_f64()),
        (Some(12), Some(0.5))
    );
}

#[test]
fn a_reply_that_is_too_large_or_no_file_is_no_plan() {
    for (plan, why) in [
        (
            "head -c 300000 /dev/zero | tr '\\0' x >\"$LOOPUI_REPLY\"",
            "over the limit",
        ),
        ("mkfifo \"$LOOPUI_REPLY\"", "not a regular file"),
    ] {
        let scratch = one_task("true");
        scratch.role("plan", plan);
        scratch.run().exits(exit::HEALTH).mentions(why);
    }
}

#[test]
fn blocked_is_heard_in_a_reply_that_cannot_be_used() {
    let blocked = r#""blocked": {"kind": "safety", "reason": "drops the table"}"#;
    let padded =
        |bytes| format!(r#"printf '{{"summary": "%{bytes}s", {blocked}}}' '' >"$LOOPUI_REPLY""#);
    for (build, code, words) in [
        (
            format!("reply '{{{blocked},}}'"),
            exit::SAFETY,
            "drops the table",
        ),
        (
            format!("reply $'\\xff{{{blocked}}}'"),
            exit::SAFETY,
            "drops the table",
        ),
        (padded(300_000), exit::SAFETY, "drops the table"),
        (padded(17_000_000), exit::HEALTH, "over the limit"),
    ] {
        let scratch = one_task(&format!("touch done; {build}"));
        scratch.run().exits(code).mentions(words);
    }
}

#[test]
fn exit_75_is_a_limit_until_the_time_in_the_reply() {
    let scratch = one_task(r#"reply "{\"retry_at\": $(($(date +%s) + 86400))}"; exit 75"#);
    scratch
        .run()
        .exits(exit::HEALTH)
        .mentions("usage limit until");
    assert_eq!(scratch.turns("build").len(), 1);
}

#[test]
fn an_unknown_agent_is_bad_usage() {
    let said = one_task("")
        .loopui(&["run", "--agent", "clod"])
        .exits(exit::USAGE);
    said.mentions("clod").mentions("claude");
}

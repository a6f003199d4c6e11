//! What each CLI's lines add up to, and when a turn counts as ended.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::activity::{Activity, End, RunMode};
use super::event::CliEvent;
use super::kind::BUILT_IN;
use super::summary::Summary;
use super::*;
use crate::pane::Report;
use crate::settings::{AgentRef, AgentSettings};

fn summary(adapter: &dyn Adapter, lines: &[Value]) -> Summary {
    let mut summary = Summary::default();
    for line in lines {
        let line = line
            .as_str()
            .map_or_else(|| line.to_string(), str::to_owned);
        adapter
            .read(&line)
            .into_iter()
            .for_each(|event| summary.add(event));
    }
    summary
}

fn at(second: i64) -> Option<Timestamp> {
    Timestamp::from_second(second).ok()
}

fn usage(tokens: u64, usd: Option<f64>) -> Usage {
    Usage {
        tokens: Some(tokens),
        usd,
    }
}

#[test]
fn claude_counts_a_message_once_until_its_total_comes() {
    let counts = json!({"input_tokens": 10, "output_tokens": 2, "cache_read_input_tokens": 100});
    let block =
        |id| json!({"type": "assistant", "sessionId": "s", "message": {"id": id, "usage": counts}});
    let mut lines = vec![
        block("a"),
        block("a"),
        block("b"),
        json!({"cost": {"total_cost_usd": 0.25}}),
    ];
    assert_eq!(
        summary(&claude::Claude, &lines).usage(),
        usage(224, Some(0.25))
    );

    let models =
        json!({"big": {"inputTokens": 220, "outputTokens": 4}, "small": {"inputTokens": 6}});
    lines.push(json!({"type": "cost-state", "totalCostUSD": 0.5, "modelUsage": models}));
    assert_eq!(
        summary(&claude::Claude, &lines).usage(),
        usage(230, Some(0.5))
    );
}

#[test]
fn claude_fails_by_is_error_whatever_its_subtype() {
    let limit = json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 900}});
    let result = |status| json!({"type": "result", "subtype": "success", "is_error": true, "api_error_status": status, "result": "no"});
    let failure = |lines: &[Value]| summary(&claude::Claude, lines).failure("claude");
    assert_eq!(
        failure(&[limit, result(429)]),
        Some(Ending::Limited(at(900)))
    );
    assert_eq!(failure(&[result(529)]), Some(Ending::Limited(None)));
    assert_eq!(
        failure(&[result(401)]),
        Some(Ending::Unusable("claude: no".into()))
    );
    assert_eq!(failure(&[result(400)]), Some(Ending::Failed));
}

#[test]
fn the_reply_outlasts_a_chat_with_the_person() {
    let stop = |message| json!({"hook_event_name": "Stop", "last_assistant_message": message});
    let summary = summary(
        &claude::Claude,
        &[stop("{\"plans\": []}"), stop("You're welcome.")],
    );
    assert_eq!(summary.reply(), Some(Ok(json!({"plans": []}))));
}

#[test]
fn codex_waits_for_the_window_that_is_full() {
    let window = |percent, reset| json!({"used_percent": percent, "resets_at": reset});
    let limits =
        json!({"limit_id": "codex", "primary": window(100, 500), "secondary": window(97, 9000)});
    let lines = [
        json!({"type": "event_msg", "payload": {"type": "token_count", "rate_limits": limits}}),
        json!({"type": "turn.failed", "error": {"message": "You’ve hit your usage limit."}}),
    ];
    let summary = summary(&codex::Codex, &lines);
    assert_eq!(summary.failure("codex"), Some(Ending::Limited(at(500))));
    assert_eq!(
        (summary.quota_reset(96), summary.quota_reset(98)),
        (at(9000), at(500))
    );
}

#[test]
fn no_argument_lets_a_codex_planner_write() {
    let args = [
        "-s",
        "danger-full-access",
        "--search",
        "--yolo",
        "--sandbox=workspace-write",
    ];
    assert_eq!(codex::without_access(&args.map(String::from)), ["--search"]);
}

#[test]
fn gemini_joins_the_pieces_of_its_last_message() {
    let piece =
        |text| json!({"type": "message", "role": "assistant", "content": text, "delta": true});
    let lines = [
        piece("{\"draft\": 1}"),
        json!({"type": "tool_use", "tool_name": "glob", "parameters": {"pattern": "*"}}),
        piece("{\"summ"),
        piece("ary\": \"ok\"}"),
        json!({"type": "result", "status": "success", "stats": {"total_tokens": 7}}),
    ];
    let summary = summary(&gemini::Gemini, &lines);
    assert_eq!(summary.usage(), usage(7, None));
    assert_eq!(summary.reply(), Some(Ok(json!({"summary": "ok"}))));
}

#[test]
fn opencode_counts_a_step_once_and_an_unpriced_one_as_unknown() {
    let part = |id| json!({"id": id, "reason": "stop", "cost": 0, "tokens": {"input": 5, "output": 1, "cache": {"read": 4}}});
    let lines = [
        json!({"type": "step_finish", "part": part("a")}),
        json!({"hook_event_name": "Spent", "part": part("a")}),
        json!({"hook_event_name": "Spent", "part": part("of a subagent")}),
    ];
    assert_eq!(
        summary(&opencode::Opencode, &lines).usage(),
        usage(20, None)
    );
}

#[test]
fn a_summary_of_the_context_is_no_answer_whichever_source_is_read_first() {
    let text = |text| json!({"type": "text", "part": {"text": text}});
    let end = json!({"type": "step_finish", "part": {"reason": "stop"}});
    let (answer, compaction) = (r#"{"summary": "ok"}"#, r#"Reply as {"summary": "…"}"#);
    for at in [0, 4] {
        let mut lines = vec![text(answer), end.clone(), text(compaction), end.clone()];
        lines.insert(
            at,
            json!({"hook_event_name": "Compacted", "text": compaction}),
        );
        let summary = summary(&opencode::Opencode, &lines);
        assert_eq!(summary.reply(), Some(Ok(json!({"summary": "ok"}))));
        assert_eq!(summary.last_words(), Some(answer));
    }
}

#[test]
fn an_endless_message_keeps_the_blocked_at_its_start() {
    let mut lines = vec![json!(r#"{"blocked": {"kind": "safety"}, "summary": ""#)];
    lines.extend(std::iter::repeat_n(json!("x".repeat(100_000)), 30));
    lines.push(json!("> Tokens: 1 sent"));
    let reply = summary(&aider::Aider, &lines).reply().unwrap().unwrap();
    assert_eq!(reply["blocked"]["kind"], "safety");
}

#[test]
fn gemini_waits_out_its_quota() {
    let error = json!({"message": "[API Error: You exceeded your current quota.]"});
    let lines = [json!({"type": "result", "status": "error", "error": error})];
    assert_eq!(
        summary(&gemini::Gemini, &lines).failure("gemini"),
        Some(Ending::Limited(None))
    );
}

#[test]
fn aider_has_failed_only_if_no_answer_followed() {
    let mut lines = vec![
        json!("#### {\"prompt\": 1}"),
        json!("> litellm.RateLimitError: slow down  "),
    ];
    assert_eq!(
        summary(&aider::Aider, &lines).failure("aider"),
        Some(Ending::Limited(None))
    );

    lines.extend([
        json!("{\"summary\":"),
        json!("\"ok\"}"),
        json!("> Tokens: 1.0k sent, 50 received."),
    ]);
    let summary = summary(&aider::Aider, &lines);
    assert_eq!(summary.failure("aider"), None);
    assert_eq!(summary.reply(), Some(Ok(json!({"summary": "ok"}))));
}

#[test]
fn a_models_talk_of_limits_is_no_limit() {
    let talk = "You've hit your usage limit. API Error: 429";
    let lines = [
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": talk}]}}),
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": talk}}),
        json!({"type": "message", "role": "assistant", "content": talk}),
        json!({"type": "text", "part": {"text": talk}}),
        json!(talk),
    ];
    for adapter in BUILT_IN {
        let summary = summary(adapter, &lines);
        assert_eq!(summary.failure("it"), None, "{adapter:?}");
        assert!(summary.last_words().unwrap().contains(talk), "{adapter:?}");
    }
}

fn report(state: &str, id: Option<&str>) -> Report {
    Report {
        state: state.into(),
        id: id.map(String::from),
        ..Report::default()
    }
}

fn clock() -> impl Fn(u64) -> Instant {
    let start = Instant::now();
    move |seconds| start + Duration::from_secs(seconds)
}

#[test]
fn only_the_root_record_ends_a_turn_and_more_work_takes_that_back() {
    let time = clock();
    let mut activity = Activity::new(RunMode::Custom, time(0));
    activity.report(report("done", Some("child")), time(1));
    assert_eq!(
        (activity.end(time(9000)), activity.dialog(time(9000))),
        (None, None)
    );
    activity.report(report("done", None), time(2));
    assert_eq!(activity.end(time(2)), Some(End::Done));
    activity.report(report("working", None), time(3));
    assert_eq!(activity.end(time(9000)), None);
}

#[test]
fn a_hook_ends_a_turn_only_where_there_are_no_reports() {
    let time = clock();
    let mut activity = Activity::new(RunMode::Interactive, time(0));
    activity.event(&CliEvent::Ended, time(1));
    assert_eq!(
        (activity.end(time(2)), activity.end(time(3))),
        (None, Some(End::Done))
    );
    activity.report(report("working", None), time(3));
    assert_eq!(activity.end(time(9000)), None);
}

#[test]
fn a_reported_end_waits_a_little_for_its_details() {
    let time = clock();
    let mut activity = Activity::new(RunMode::Interactive, time(0));
    activity.report(report("done", None), time(1));
    assert_eq!(
        (activity.end(time(2)), activity.end(time(60))),
        (None, Some(End::Done))
    );
    activity.event(&CliEvent::Ended, time(2));
    assert_eq!(activity.end(time(2)), Some(End::Done));
}

#[test]
fn a_start_that_never_comes_and_an_interruption_need_the_person() {
    let time = clock();
    let mut activity = Activity::new(RunMode::Interactive, time(0));
    activity.report(report("idle", None), time(1));
    assert_eq!(
        (activity.dialog(time(2)), activity.dialog(time(30))),
        (None, Some(None))
    );
    activity.report(report("working", None), time(31));
    assert_eq!(activity.dialog(time(9000)), None);
    activity.report(report("idle", None), time(32));
    assert!(
        activity
            .dialog(time(32))
            .unwrap()
            .unwrap()
            .contains("interrupted")
    );
}

#[test]
fn a_refused_login_is_a_dialog_before_the_work_and_a_failure_during_it() {
    let time = clock();
    let auth = || Report {
        kind: Some("auth".into()),
        ..report("blocked", None)
    };
    let mut activity = Activity::new(RunMode::Interactive, time(0));
    activity.report(auth(), time(1));
    assert_eq!(activity.dialog(time(1)), Some(None));
    activity.report(report("working", None), time(2));
    activity.report(auth(), time(3));
    assert_eq!(activity.end(time(60)), Some(End::Error(None)));
}

fn retrying(words: &str, delay: u64) -> CliEvent {
    CliEvent::Retrying(words.into(), Duration::from_secs(delay))
}

#[test]
fn retries_are_cut_off_once_they_would_pass_five_minutes() {
    let time = clock();
    let mut activity = Activity::new(RunMode::OneShot, time(0));
    for second in [0, 100, 200, 289] {
        activity.event(&retrying("earlier", 10), time(second));
        assert_eq!(activity.retries_exhausted(), None);
    }
    activity.event(&retrying("latest", 10), time(299));
    assert_eq!(activity.retries_exhausted(), Some("latest"));

    let mut activity = Activity::new(RunMode::OneShot, time(0));
    activity.event(&retrying("in an hour", 3600), time(0));
    assert_eq!(activity.retries_exhausted(), Some("in an hour"));
}

#[test]
fn long_thought_or_any_answer_ends_a_run_of_retries() {
    let time = clock();
    let mut activity = Activity::new(RunMode::OneShot, time(0));
    activity.event(&retrying("before the thought", 1), time(0));
    activity.event(&retrying("after it", 1), time(600));
    assert_eq!(activity.retries_exhausted(), None);

    let subagent = json!({"hook_event_name": "Spent", "part": {"id": "a"}}).to_string();
    for second in (700..2000).step_by(60) {
        activity.event(&opencode::Opencode.read(&subagent)[0], time(second));
        activity.event(&retrying("now and then", 1), time(second));
        assert_eq!(activity.retries_exhausted(), None);
    }
}

#[test]
fn a_role_inherits_a_model_only_with_the_same_agent() {
    let cast = |agent: Option<&str>, model: Option<&str>| AgentSettings {
        agent: agent.map(|name| AgentRef::Named(name.into())),
        model: model.map(String::from),
        args: Vec::new(),
    };
    let settings = Settings {
        agent: cast(Some("claude"), Some("big")),
        roles: [
            (Role::Plan, cast(Some("codex"), None)),
            (Role::Review, cast(None, Some("small"))),
        ]
        .into(),
        skip_permissions: true,
        ..Settings::default()
    };
    let found = [Role::Build, Role::Plan, Role::Review]
        .map(|role| Agent::find(&settings, role, Choice::Primary, &Env::default()).unwrap());
    assert_eq!(
        found
            .each_ref()
            .map(|it| (it.name(), it.model.as_deref(), it.access)),
        [
            ("claude", Some("big"), Access::Unchecked),
            ("codex", None, Access::Read),
            ("claude", Some("small"), Access::Read),
        ]
    );
}

//! From the goal to checks that can be trusted.

use super::*;

#[test]
fn the_defaults_create_a_loop_in_eight_keys_and_two_turns() {
    let mut bench = Bench::at_loopholes();
    bench.reply(json!({"tasks": [{"title": "Parse weeks", "verify": "c1"}]}));
    let (terms, tasks, worktree) = bench.press("enter enter enter enter").created();
    assert_eq!(bench.keys, 8);
    assert_eq!(
        texts(&terms),
        [
            "C1. Weeks parse — `cargo test week` → passed ≥ 3",
            "C2. `cargo test`"
        ]
    );
    assert_eq!(
        (terms.cap, terms.scope.protect),
        (3, vec!["tests/**".into()])
    );
    assert_eq!(
        (tasks[0].title.as_str(), &tasks[0].verify, worktree),
        ("Parse weeks", &vec!["C1".into()], None)
    );
}

#[test]
fn every_printable_key_types_in_the_goal_and_the_draft_has_it() {
    let mut bench = Bench::new(true);
    bench.types("q? s/j 한글");
    assert_eq!(
        (bench.draft.goal.as_str(), bench.closed),
        ("q? s/j 한글", false)
    );
    assert!(bench.press("esc").closed);
}

#[test]
fn a_paste_is_text_and_one_past_the_limit_is_refused() {
    let mut bench = Bench::new(true);
    for pasted in ["two\r\nlines\x1b[31m".to_owned(), "x".repeat(99_000)] {
        bench.form.input(&Event::Paste(pasted));
        bench.serve();
    }
    assert_eq!(bench.sees("over 96 KiB").draft.goal, "two\nlines");
}

#[test]
fn a_draft_comes_back_without_asking_the_agent_again() {
    let mut first = Bench::at_loopholes();
    first
        .reply(json!({"tasks": [{"title": "Parse weeks"}]}))
        .press("q");
    let mut bench = Bench::open(Form::new_loop(&keymap(), &[]), true, first.draft);
    bench
        .sees("Parse ISO week dates")
        .sees("the draft that you left");
    let (terms, tasks, _) = bench
        .press("enter enter enter enter enter enter enter enter")
        .created();
    assert_eq!(
        (terms.checks.len(), tasks[0].title.as_str()),
        (2, "Parse weeks")
    );
    assert_eq!(
        bench.ran.len(),
        2,
        "results are not kept: the project may have changed"
    );
}

#[test]
fn a_proposal_does_not_run_before_it_has_been_on_the_screen() {
    let mut bench = Bench::with_goal(true);
    bench.size = (60, 12);
    let checks: Vec<_> = (1..=8)
        .map(|n| json!({"check": format!("week {n}"), "why": "why"}))
        .collect();
    bench.reply(json!({"checks": checks}));
    bench.types("t").send(KeyCode::Enter, KeyModifiers::NONE);
    let mut shown = String::new();
    while bench.ran.is_empty() {
        shown += &bench.screen();
        assert!(bench.press("enter").keys < 12);
    }
    assert_eq!(bench.ran.len(), 9);
    assert!(
        bench.ran.iter().all(|command| shown.contains(command)),
        "{shown}"
    );
}

#[test]
fn a_flagged_proposal_is_left_out_and_runs_only_on_a_second_request() {
    let mut bench = Bench::with_goal(true);
    bench.reply(json!({"checks": [{"check": "git push --force"}]}));
    bench
        .sees("[ ] `git push --force`")
        .sees("always needs a person");
    bench
        .press("space enter enter")
        .sees("C1 is not run unasked")
        .press("t j k t");
    assert_eq!(bench.ran, ["cargo test"]);
    assert_eq!(bench.press("t").ran, ["cargo test", "git push --force"]);
}

#[test]
fn an_answer_is_a_decision_and_another_than_the_recommended_asks_again() {
    let asks = json!({"questions": [{"question": "Accept lower case?", "recommended": "No"}]});
    let mut bench = Bench::with_goal(true);
    assert!(bench.reply(asks.clone()).press("enter").turn.is_none());
    assert_eq!(bench.draft.terms().decisions, ["Accept lower case? → No"]);
    bench.press("esc").types("Yes").press("enter");
    assert!(bench.prompt().contains("Accept lower case? → Yes"));
    bench.reply(asks).sees("Which checks");
}

#[test]
fn with_none_red_it_takes_a_yes() {
    let mut bench = Bench::with_goal(false);
    bench.press("enter enter enter").sees("No check is red");
    let (terms, tasks, _) = bench.press("y enter enter enter enter enter").created();
    assert_eq!(texts(&terms), ["C1. `cargo test`"]);
    assert_eq!(tasks[0].verify, ["C1"]);
}

#[test]
fn no_loop_starts_without_a_check_or_with_a_broken_one() {
    let mut bench = Bench::with_goal(false);
    bench
        .press("space enter")
        .sees("No loop starts without a check");
    bench
        .press("a")
        .types("`x` → mostly fine")
        .press("enter")
        .sees("It cannot run");
    bench
        .press("ctrl-u")
        .types("nosuch")
        .press("enter enter enter")
        .sees("C1 is broken");
    bench
        .press("e ctrl-u")
        .types("./week")
        .press("enter enter")
        .sees("must not happen");
}

#[test]
fn a_flaky_check_is_offered_repeats() {
    let mut bench = Bench::with_goal(false);
    bench
        .press("a")
        .types("./flaky")
        .press("enter enter")
        .sees("passed 1 of 2 runs")
        .types("+");
    assert_eq!(bench.draft.check("C2").unwrap().probe().unwrap().repeat, 10);
}

#[test]
fn a_turn_can_be_skipped_and_its_late_reply_means_nothing() {
    let mut bench = Bench::with_goal(true);
    let turn = bench.turn.clone();
    assert!(bench.press("enter").sees("not done yet").form.shows_agent());
    assert!(!bench.press("s").form.shows_agent() && bench.turn.is_none());
    bench.turn = turn;
    bench
        .reply(json!({"checks": [{"check": "late"}]}))
        .press("enter");
    assert_eq!(bench.ran, ["cargo test"]);
}

#[test]
fn after_a_failed_turn_the_form_goes_on_by_hand() {
    let mut bench = Bench::at_loopholes();
    let (id, _) = bench.turn.take().unwrap();
    bench.respond(
        id,
        IoResult::Ended(Err(Error::failure("claude gave no reply"))),
    );
    bench.sees("claude gave no reply. You can go on by hand.");
    let (_, tasks, _) = bench.press("enter enter enter enter").created();
    assert_eq!(tasks[0].verify, ["C1", "C2"]);
}

#[test]
fn a_reply_waits_for_the_check_that_is_being_edited() {
    let mut bench = Bench::with_goal(true);
    bench.press("e ctrl-u").types("cargo test --all");
    bench
        .reply(json!({"checks": [{"check": "./week"}]}))
        .press("enter");
    assert_eq!(
        texts(&bench.draft.terms()),
        ["C1. `./week`", "C2. `cargo test --all`"]
    );
}

#[test]
fn a_bad_fit_is_told_so_with_or_without_an_agent() {
    Bench::with_goal(true)
        .reply(json!({"unfit": "It is taste."}))
        .sees("bad fit for a loop: It is taste.");
    Bench::new(false)
        .types("Deploy the API to production")
        .press("enter")
        .sees("bad fit");
    let mut bench = Bench::new(false);
    assert!(
        !bench
            .types("Fix the production build")
            .press("enter")
            .screen()
            .contains("bad fit")
    );
}

#[test]
fn one_key_accepts_a_rewrite_which_is_then_tried_and_can_be_undone() {
    let mut bench = Bench::at_loopholes();
    let before = texts(&bench.draft.terms());
    bench.reply(json!({"findings": [
        {"check": "C1", "lens": "Gameable", "problem": "p", "rewrite": "`./week 53` → contains \"Dec\""},
        {"check": null, "lens": "out of reach", "problem": "q", "rewrite": "./no-new-crates"},
    ]}));
    assert_eq!(bench.ran.len(), 2);
    assert_eq!(
        bench.press("y y").ran[2..],
        ["./week 53", "./no-new-crates"]
    );
    assert_eq!(bench.draft.checks().count(), 3);
    assert_eq!(texts(&bench.press("u k u").draft.terms()), before);
}

#[test]
fn a_rewrite_that_leaves_nothing_red_goes_back_to_the_first_run() {
    let mut bench = Bench::at_loopholes();
    bench.reply(json!({"findings": [{"check": "C1", "problem": "p", "rewrite": "./green"}]}));
    bench.press("y enter").sees("No check is red");
}

#[test]
fn limits_reach_the_agent_and_the_contract() {
    let mut bench = Bench::at_loopholes();
    bench
        .press("esc")
        .types("a new crate")
        .press("tab")
        .types("1 s")
        .press("enter");
    let prompt = bench.prompt();
    assert!(
        prompt.contains("```data\na new crate\n```") && prompt.contains("| right: 53"),
        "{prompt}"
    );
    assert!(
        !prompt.contains("{{") && !prompt.contains("already given"),
        "{prompt}"
    );
    assert_eq!(
        bench.draft.terms().scope.notes[1..],
        ["speed limit: 1 s", "must not happen: a new crate"]
    );
}

#[test]
fn a_check_that_is_green_without_a_test_is_offered_a_count() {
    let mut bench = Bench::with_goal(false);
    bench
        .press("a")
        .types("cargo test unwritten")
        .press("enter enter")
        .sees("it ran no test")
        .types("+");
    assert_eq!(
        bench.draft.check("C2").unwrap().text,
        "`cargo test unwritten` → passed ≥ 1"
    );
}

#[test]
fn starting_over_takes_two_presses() {
    let mut bench = Bench::with_goal(false);
    assert_eq!(
        bench.press("esc ctrl-n left ctrl-n").draft.goal,
        "Parse ISO week dates"
    );
    assert_eq!(bench.press("ctrl-n").draft, LoopDraft::default());
}

#[test]
fn a_dialog_in_the_pane_is_pointed_out() {
    let mut bench = Bench::with_goal(true);
    let id = bench.turn.as_ref().unwrap().0;
    bench.respond(id, IoResult::NeedsYou(Some("Trust this folder?".into())));
    assert!(
        bench
            .sees("Trust this folder?")
            .screen()
            .ends_with("\ns skip the agent")
    );
}

#[test]
fn rebound_keys_act_and_are_the_ones_named() {
    let own = [("form-add", "A"), ("form-next", "f2"), ("down", "ctrl-n")];
    let own = own.map(|(action, key)| (action.to_owned(), vec![key.to_owned()]));
    let form = Form::new_loop(&Keymap::new(&own.into()).unwrap(), &[]);
    let mut bench = Bench::open(form, false, LoopDraft::default());
    bench.types("A goal").sees("f2 next").press("f2 space f2");
    bench
        .sees("Press A to add one")
        .press("a")
        .sees("Which checks");
    bench.press("ctrl-n").sees("› [ ] `cargo build`");
    bench
        .press("shift-a")
        .types("./At")
        .press("f2")
        .sees("C1 `./At`");
}

#[test]
fn no_agent_starts_before_the_projects_own_commands_have_been_shown() {
    let commands = Vec::from_iter((1..=20).map(|n| ("Agent".to_owned(), format!("./run {n};"))));
    let mut bench = Bench::open(
        Form::new_loop(&keymap(), &commands),
        true,
        LoopDraft::default(),
    );
    bench.types("A goal");
    let mut shown = String::new();
    while bench.turn.is_none() {
        shown += &bench.screen();
        assert!(bench.press("enter").keys < 8);
    }
    assert!(commands.iter().all(|it| shown.contains(&it.1)), "{shown}");
}

#[test]
fn checks_are_not_offered_to_run_until_the_project_has_been_read() {
    let mut bench = Bench::new(false);
    (bench.form, bench.answers_inspect) = (Form::new_loop(&keymap(), &[]), false);
    bench.serve();
    bench.types("Parse ISO week dates").press("enter");
    assert!(!bench.sees("[Checks]").screen().contains("run them"));
    bench.respond(bench.last_inspect, IoResult::Inspected(bench.info().into()));
    bench.sees("cargo test").sees("enter run them");
}

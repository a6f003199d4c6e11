//! Scope, tasks, task lists and the last page.

use super::*;
use crate::contract::{CapPer, OnBlock, Severity};

/// At the scope, with these tasks from the agent.
fn planned(tasks: Value) -> Bench {
    let mut bench = Bench::at_loopholes();
    bench.reply(json!({"tasks": tasks})).press("enter");
    bench
}

#[test]
fn bounds_are_read_as_people_type_them_and_slips_are_refused() {
    let mut bench = planned(json!([]));
    bench
        .press("e")
        .types("../x")
        .press("enter")
        .sees("not a path from the project's root");
    bench
        .press("ctrl-u")
        .types("src/**, *.{md,txt}")
        .press("enter j j e ctrl-u")
        .types("deplyo");
    bench
        .press("enter")
        .sees("deplyo is none of")
        .press("esc j j e ctrl-u")
        .types("many");
    bench
        .press("enter")
        .sees("cannot be read")
        .press("ctrl-u")
        .types("5")
        .press("enter j j e");
    bench
        .types("1h 30m")
        .press("enter j j e")
        .types("$9")
        .press("enter")
        .sees("does not report this");
    let (terms, ..) = bench.press("esc enter enter enter").created();
    assert_eq!(terms.scope.paths, ["src/**", "*.{md,txt}"]);
    assert_eq!((terms.cap, terms.scope.safety.classes.len()), (5, 7));
    assert_eq!(
        (terms.budget.time, terms.budget.usd),
        (Some(Duration::from_mins(90)), None)
    );
}

#[test]
fn paths_are_read_as_the_contract_reads_them_and_survive_another_edit() {
    let mut bench = planned(json!([]));
    bench
        .press("e")
        .types("my docs")
        .press("enter")
        .sees("Put commas between them");
    bench.press("ctrl-u").types("src/** lib/*.rs, 'a, b.txt'");
    let (terms, ..) = bench.press("enter e enter enter enter enter").created();
    assert_eq!(terms.scope.paths, ["src/**", "lib/*.rs", "a, b.txt"]);
}

#[test]
fn a_measure_keeps_the_items_of_a_list_and_a_second_one_is_refused() {
    let mut bench = Bench::new(false);
    bench.press("tab enter a").types("`./size` → lowest");
    bench.press("enter a").types("`./speed` → highest");
    bench
        .press("enter enter")
        .sees("a loop improves one number");
    bench.press("space").sees("a measure, 1 guard");
    let (terms, tasks, _) = bench.press("enter enter enter enter enter enter").created();
    assert_eq!((tasks.len(), terms.cap), (3, Terms::IMPROVE_CAP));
}

#[test]
fn the_sandbox_is_tried_for_a_loop_that_has_no_page_of_tasks() {
    let mut bench = Bench::new(true);
    bench.offers_sandbox = true;
    bench.form.choose_agent(AgentChoice {
        agent: "claude".into(),
        model: None,
    });
    bench.types("Shrink it").press("enter");
    bench
        .reply(json!({"checks": [{"check": "`./size` → lowest"}]}))
        .press("enter enter enter");
    bench
        .reply(json!({}))
        .press("enter enter")
        .sees("on: the checks give the same results");
}

#[test]
fn a_file_that_a_task_must_change_is_not_proposed_as_protected() {
    let mut bench = planned(json!([{"title": "Add cases", "paths": ["tests/week.rs"]}]));
    assert!(
        bench
            .sees("tests/week.rs is left free")
            .draft
            .scope
            .protect
            .is_empty()
    );
}

#[test]
fn a_task_that_needs_a_forbidden_file_is_pointed_out_and_one_key_allows_it() {
    let mut bench =
        planned(json!([{"title": "All", "paths": ["src", "tests/week.rs", "Cargo.toml"]}]));
    bench
        .press("e")
        .types("src/**, tests")
        .press("enter j e")
        .types("tests/*.rs")
        .press("enter enter");
    bench
        .sees("tests/week.rs, which is protected")
        .sees("Cargo.toml, which is out of scope");
    let scope = bench.press("y enter enter").created().0.scope;
    assert_eq!(scope.paths, ["src/**", "tests", "Cargo.toml"]);
    assert!(scope.protect.is_empty());
}

#[test]
fn a_flagged_or_broken_verify_must_be_settled() {
    let mut bench = planned(json!([
        {"title": "One", "verify": ["npm publish"]},
        {"title": "Two", "verify": ["`x` → looks right", "C9"]},
    ]));
    bench
        .press("enter enter")
        .sees("Verify of task 1")
        .press("y enter")
        .sees("Verify of task 2");
    bench
        .press("e tab ctrl-u")
        .types("make docs")
        .press("enter enter enter");
    assert_eq!(bench.created().1[1].verify, ["C1", "`make docs`"]);
}

#[test]
fn tasks_follow_their_checks_when_these_are_numbered_afresh() {
    let mut bench = planned(json!([{"title": "One", "verify": ["C1", "C2"]}]));
    bench.press("esc esc esc esc space");
    assert_eq!(texts(&bench.draft.terms()), ["C1. `cargo test`"]);
    assert_eq!(bench.draft.tasks[0].verify, ["C1"]);
}

#[test]
fn tasks_can_be_added_moved_and_deleted_by_hand() {
    let mut bench = planned(json!([{"title": "One", "verify": ["C1"]}, {"title": "Two"}]));
    bench
        .press("enter a")
        .types("Three")
        .press("tab")
        .types("C7")
        .press("enter")
        .sees("no check C7");
    bench
        .press("ctrl-u")
        .types("c2")
        .press("enter")
        .types("Kkd")
        .press("enter enter");
    let tasks: Vec<_> = bench
        .created()
        .1
        .into_iter()
        .map(|task| (task.title, task.verify.join(" ")))
        .collect();
    assert_eq!(
        tasks,
        [("Three".into(), "C2".into()), ("Two".into(), "C1".into())]
    );
}

#[test]
fn a_task_list_gets_a_verify_for_each_item_and_the_terms_of_a_list() {
    let mut bench = Bench::new(true);
    bench
        .sees("specs/weeks/tasks.md. Press tab to work through")
        .press("tab enter");
    assert!(
        bench.prompt().contains("2. T2 Parse weeks") && bench.prompt().contains("cargo run -- W53")
    );
    bench
        .reply(json!({"checks": [{"check": "./week"}]}))
        .sees("[ ] `cargo run -- W53`");
    assert_eq!(bench.draft.rows.len(), 4, "`cargo test` is offered once");
    assert!(
        bench
            .press("enter enter enter")
            .prompt()
            .contains("already given")
    );
    bench.reply(json!({"tasks": [
        {"item": 1, "verify": ["`cargo test week` → fails"]}, {"item": 2, "verify": ["C1"]}, {"item": 9},
    ]}));
    let (terms, tasks, _) = bench.press("enter enter enter enter").created();
    let verifies: Vec<_> = tasks.iter().map(|task| task.verify.join(" ")).collect();
    assert_eq!(verifies, ["`cargo test week` → fails", "C1", ""]);
    assert_eq!(terms.goal, "Complete the tasks in specs/weeks/tasks.md");
    assert_eq!(
        (terms.cap_per, terms.on_block),
        (CapPer::Task, OnBlock::Collect)
    );
    assert!(terms.budget.turns > Some(3) && terms.task_list.is_some());
}

#[test]
fn a_worktree_is_offered_and_a_failure_to_create_loses_nothing() {
    let mut bench = planned(json!([]));
    assert_eq!(
        bench.press("enter enter w enter").created().2.unwrap(),
        "parse-iso-week-dates"
    );
    assert!(bench.press("enter").created.is_none(), "it is written once");
    let id = bench.last_id;
    bench.respond(id, IoResult::Ended(Err(Error::failure("setup failed"))));
    assert_eq!(
        bench.sees("setup failed").press("w w enter").created().2,
        None
    );
}

#[test]
fn a_lists_name_typed_as_the_goal_is_taken_for_the_list() {
    let mut bench = Bench::new(false);
    bench.types("TODO.md").press("enter");
    assert_eq!(bench.draft.list.as_deref(), Some("TODO.md"));
    bench
        .sees("Which checks")
        .press("esc")
        .sees("Complete the tasks in TODO.md");
}

#[test]
fn a_plea_to_wait_ends_with_the_wait() {
    let mut bench = Bench::with_goal(true);
    bench.press("enter").sees("not done yet");
    assert!(!bench.reply(json!({})).screen().contains("not done yet"));
}

#[test]
fn by_default_the_tests_are_protected_and_the_work_is_reviewed() {
    let mut bench = planned(json!([{"title": "Parse", "paths": ["src/week.rs", "tests/new.rs"]}]));
    assert!(!bench.press("enter").screen().contains("which is protected"));
    let (terms, ..) = bench.press("enter enter").created();
    assert_eq!(terms.scope.protect, ["tests/**"]);
    assert_eq!(terms.review, Some(Severity::Critical));
}

#[test]
fn tests_stay_free_for_work_that_changes_them_and_one_key_protects_them() {
    for title in ["Remove the legacy parser", "Add tests for week 53"] {
        let mut bench = planned(json!([{ "title": title }]));
        bench.sees("tests/** is left free: this work may have to change tests");
        assert_eq!(bench.draft.scope.protect, ["tests/week.rs"]);
        assert_eq!(
            bench.press("y").draft.scope.protect,
            ["tests/week.rs", "tests/**"]
        );
        assert_eq!(bench.press("y").draft.scope.protect, ["tests/week.rs"]);
    }
    let bench = planned(json!([{"title": "Make the failing tests pass"}]));
    assert_eq!(bench.draft.scope.protect, ["tests/**"]);
}

#[test]
fn the_review_can_be_turned_off() {
    let mut bench = planned(json!([]));
    bench
        .press("j j j j j j j j j e ctrl-u")
        .types("grave")
        .press("enter")
        .sees("cannot be read");
    let (terms, ..) = bench.press("ctrl-u enter enter enter enter").created();
    assert_eq!(terms.review, None);
}

#[test]
fn a_queued_loop_can_build_on_another() {
    let mut bench = planned(json!([]));
    bench
        .press("enter enter b w w")
        .sees("Queue this loop?")
        .press("b")
        .sees("result of second");
    assert_eq!(
        bench.press("b enter").created().2.unwrap(),
        "parse-iso-week-dates after first"
    );
}

//! A snapshot of every wall, and the way out of each.

use super::Rig;
use super::loops::{self, DIFF, add_check, changed, question, stopped_by, terms, walled};
use crate::contract::{Scope, Standing};
use crate::engine::{Cause, Need};
use crate::report::Query;
use crate::shell::safety::Danger;
use crate::status::{LoopState, Status};

#[test]
fn no_progress() {
    let mut status = walled("no-progress (C2)");
    let row = &mut status.checks[1];
    (row.entry.stalls, row.entry.tried) =
        (2, vec!["drop-unwrap".to_owned(), "use-expect".to_owned()]);
    let mut rig = Rig::new(status);
    rig.snapshot("wall-no-progress")
        .press("n")
        .write("Use ?")
        .press("enter");
    assert_eq!(rig.asked(), r#"[Note("Use ?"), Drive]"#);
}

#[test]
fn cap_exhausted() {
    let mut rig = Rig::new(Status {
        round: 3,
        ..walled("cap-exhausted")
    });
    rig.snapshot("wall-cap-exhausted")
        .press("r")
        .snapshot("resume-asks");
    assert_eq!(
        rig.press("enter").snapshot("raise").press("enter").asked(),
        "[Amend(Cap(6)), Drive]"
    );
    rig.press("+ 3 enter")
        .sees("That buys nothing")
        .press("x enter")
        .sees("Write it like 6");
    assert_eq!(
        rig.press("ctrl-u 9 enter").asked(),
        "[Amend(Cap(9)), Drive]"
    );
    assert_eq!(rig.press("r esc r r").asked(), "[Drive]");
    rig.change(|world| terms(&mut world.status).cap = 9);
    assert_eq!(rig.press("r").asked(), "[Drive]");
}

#[test]
fn tension() {
    let mut status = walled("tension (C1↔C2)");
    status
        .regressions
        .push(loops::regression("drop-unwrap", "C2", "C1"));
    let mut rig = Rig::new(status);
    rig.snapshot("wall-tension");
    let mut rig = rig.wide();
    assert_eq!(
        rig.snapshot("wall-tension-wide").press("r").asked(),
        "[Drive]"
    );
    rig.press("b")
        .sees("Which check?")
        .press("2")
        .sees("grep -c");
}

#[test]
fn a_fork_with_the_agents_question() {
    let asked = "Should week 53 of a short year be an error, or roll over?";
    let cause = Cause::Blocked(Need::Decision, question("drop-unwrap", asked, None));
    let mut rig = Rig::new(stopped_by(
        cause.because(&format!("The builder of drop-unwrap says: {asked}")),
    ));
    rig.snapshot("wall-fork")
        .press("r")
        .sees("answer the agent")
        .press("esc a")
        .write("An error")
        .press("enter");
    assert_eq!(
        rig.asked(),
        r#"[Amend(Decide { task: None, answer: "An error" }), Drive]"#
    );
}

#[test]
fn a_fork_over_scope() {
    let outside = vec!["Cargo.toml".to_owned(), "docs/a, b.md".to_owned()];
    let mut rig = Rig::new(stopped_by(Cause::PlanRefused("Cargo.toml".into(), outside)));
    rig.snapshot("wall-fork-scope").press("r w enter");
    assert_eq!(
        rig.asked(),
        r#"[Amend(AddPaths(["Cargo.toml", "docs/a, b.md"])), Drive]"#
    );
}

#[test]
fn a_fork_over_a_protected_file_offers_what_would_free_it() {
    let needed = vec!["tests/week.rs".to_owned()];
    let mut status = stopped_by(Cause::PlanRefused("protected".into(), needed));
    terms(&mut status).scope = Scope {
        protect: vec!["tests/week.rs".to_owned()],
        ..Scope::default()
    };
    let mut rig = Rig::new(status);
    assert_eq!(
        rig.press("r enter enter").asked(),
        r#"[Amend(AddPaths(["tests/week.rs"])), Drive]"#
    );
    rig.change(|world| terms(&mut world.status).scope.protect = vec!["tests/**".to_owned()]);
    assert_eq!(
        rig.sees("stop protecting tests/**")
            .press("r enter enter")
            .asked(),
        r#"[Amend(AddPaths(["tests/**"])), Drive]"#
    );
    rig.change(|world| terms(&mut world.status).scope.protect.clear());
    assert_eq!(rig.press("r").asked(), "[Drive]");
}

#[test]
fn running_the_checks_at_a_wall_leaves_the_view_alone() {
    let mut rig = Rig::new(walled("halted"));
    assert_eq!(rig.press("2 c").asked(), "[RunChecks]");
    for state in [LoopState::Running, LoopState::Walled] {
        rig.change(|world| world.status.state = state)
            .sees("Results");
    }
}

#[test]
fn a_fork_with_parked_questions_asks_each_with_its_proposal() {
    let questions = vec![
        question("store", "Which format?", Some("JSON")),
        question("name", "Which name?", Some("iso")),
    ];
    let mut rig = Rig::new(Status {
        questions,
        ..stopped_by(Cause::Parked(2))
    });
    rig.snapshot("wall-fork-questions")
        .press("r a")
        .snapshot("question")
        .press("enter")
        .write("week")
        .press("enter");
    assert_eq!(
        rig.asked(),
        r#"[Amend(Decide { task: Some("store"), answer: "JSON" }), Amend(Decide { task: Some("name"), answer: "week" }), Drive]"#
    );
}

#[test]
fn the_answers_given_and_the_questions_left_are_counted() {
    let mut status = stopped_by(Cause::Parked(3));
    status.questions = vec![
        question("name", "Which name?", None),
        question("size", "How big?", None),
    ];
    terms(&mut status).decisions = vec!["Older → one".into(), "Which format? → JSON".into()];
    let mut rig = Rig::new(status);
    rig.snapshot("wall-fork-answered")
        .press("a")
        .sees("name asks (2 of 3)");
    assert!(
        !rig.write("iso")
            .press("enter esc")
            .asked()
            .contains("Drive")
    );
}

#[test]
fn what_a_safety_wall_stopped_is_not_proposed_as_the_answer() {
    let wanted = question("ship", "It needs a deploy.", Some("Run make deploy"));
    let mut rig = Rig::new(stopped_by(Cause::Blocked(Need::Permission, wanted)));
    assert_eq!(
        rig.press("r enter enter").sees("Type something").asked(),
        "[]"
    );
}

#[test]
fn an_answer_leads_on_to_what_else_the_loop_needs() {
    let mut rig = Rig::new(Status {
        round: 3,
        ..walled("no-progress (C2)")
    });
    rig.press("n")
        .write("Use ?")
        .press("enter")
        .sees("Before the loop goes on");
    assert_eq!(
        rig.press("enter enter").asked(),
        r#"[Note("Use ?"), Amend(Cap(6)), Drive]"#
    );
}

#[test]
fn safety_is_never_allowed_by_enter_alone() {
    let mut rig = Rig::new(stopped_by(Cause::Danger(Danger {
        class: "deploy".to_owned(),
        action: "cargo publish".to_owned(),
    })));
    assert_eq!(
        rig.snapshot("wall-safety")
            .press("r enter enter esc r ! enter")
            .asked(),
        "[]"
    );
    assert_eq!(
        rig.press("! y").asked(),
        r#"[Amend(Allow("cargo publish")), Drive]"#
    );
}

#[test]
fn unbound_checks_are_bound_one_after_another() {
    let mut status = stopped_by(Cause::Unbound(vec!["C3".into(), "C4".into()]));
    add_check(&mut status, "The docs build");
    add_check(&mut status, "Nothing is slower");
    let mut rig = Rig::new(status);
    rig.snapshot("wall-unbound")
        .press("r")
        .sees("Bind C3")
        .press("ctrl-p")
        .sees("Bind C4")
        .press("ctrl-p");
    let asked = rig.asked();
    assert_eq!(asked.matches("Amend(Check(").count(), 2);
    assert!(asked.ends_with("Drive]"), "{asked}");
}

#[test]
fn a_check_that_a_person_judges() {
    let mut status = stopped_by(Cause::Unsigned(vec!["C3".into()]));
    add_check(&mut status, "The calendar reads well\nevidence: external");
    let mut rig = Rig::new(status);
    rig.snapshot("wall-sign-off").press("r s y");
    assert_eq!(rig.asked(), r#"[Amend(SignOff("C3")), Drive]"#);
}

#[test]
fn tamper_shows_what_is_held_and_will_not_resume_past_it() {
    let mut status = stopped_by(Cause::ProtectedChanged(vec!["src/week.rs".into()]));
    status.held.files = vec![changed("src/week.rs")];
    let mut rig = Rig::new(status);
    rig.supply(Query::Held, DIFF).snapshot("wall-tamper");
    assert_eq!(rig.press("r r").asked(), "[]");
    assert_eq!(rig.press("x").asked(), "[Settle(Discard), Drive]");
}

#[test]
fn a_held_edit_is_shown_before_a_key_settles_it() {
    let mut status = loops::running();
    status.held.edit = Some(("replan-cap: 3\n".to_owned(), "replan-cap: 9\n".to_owned()));
    let mut rig = Rig::new(status);
    rig.supply(Query::Held, "@@ -1 +1 @@\n-replan-cap: 3\n+replan-cap: 9\n");
    assert_eq!(
        rig.sees("changes are held")
            .press("y")
            .snapshot("held-edit")
            .asked(),
        "[]"
    );
    assert_eq!(rig.press("y").asked(), "[Settle(Accept)]");
}

#[test]
fn budget_exhausted() {
    let mut status = walled("budget-exhausted (usd)");
    (
        terms(&mut status).budget.usd,
        terms(&mut status).budget.turns,
    ) = (Some(1.5), Some(20));
    let mut rig = Rig::new(status);
    rig.snapshot("wall-budget").press("+ enter");
    assert_eq!(
        rig.asked(),
        "[Amend(Budget(Budget { tokens: None, usd: Some(3.0), time: None, turns: Some(20) })), Drive]"
    );
}

#[test]
fn the_walls_that_one_key_resumes() {
    for (name, wall, account) in [
        (
            "wall-blocked-health",
            "blocked-health (claude)",
            Some("Invalid API key. Please run /login"),
        ),
        ("wall-halted", "halted (wrong branch)", None),
        ("wall-foreign", "**Legal-review** (ask 법무)", None),
    ] {
        let mut status = walled(wall);
        status.wall.as_mut().unwrap().account = account.unwrap_or_default().to_owned();
        let mut rig = Rig::new(status);
        assert_eq!(rig.snapshot(name).press("r").asked(), "[Drive]");
        rig.press("1").sees(wall);
    }
}

#[test]
fn going_back_to_the_best_turn_lists_the_files_and_asks() {
    let mut status = walled("no-progress (C2)");
    status.checks[0].entry.standing = Standing::Fail;
    status.turns[2].green = Some(0);
    let mut rig = Rig::new(status);
    rig.sees("go back to turn 1 (1/2 green)").press("B");
    rig.supply(Query::UndoPreview(3), "M src/week.rs\n")
        .snapshot("undo");
    assert_eq!(rig.press("y").asked(), "[Undo(3), Drive]");
}

#[test]
fn a_contract_with_no_tasks_asks_which_plans_belong() {
    let mut status = Status {
        tasks: vec![],
        other_plans: vec!["one".to_owned(), "two".to_owned()],
        ..loops::ready()
    };
    terms(&mut status).tasks = None;
    let mut rig = Rig::new(status);
    rig.press("r j space").snapshot("members").press("enter");
    assert_eq!(rig.asked(), r#"[Amend(Members(["two"])), Drive]"#);
}

#[test]
fn an_answer_from_an_earlier_screen_is_shown_and_not_asked_for_again() {
    let asked = question("job", "Which separator?", None);
    let mut status = stopped_by(Cause::Blocked(Need::Decision, asked));
    status.wall.as_mut().unwrap().answer = Some("Hyphens".to_owned());
    let mut rig = Rig::new(status);
    assert_eq!(rig.sees("Hyphens").press("r").asked(), "[Drive]");
}

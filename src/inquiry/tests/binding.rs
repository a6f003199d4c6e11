//! Binding and editing one check.

use super::*;
use crate::check::Binding;

pub fn binding(text: &str, has_agent: bool) -> Bench {
    let check = Check::parse("C2", text);
    let terms = Terms::new("Parse ISO week dates", vec![check.clone()]);
    Bench::open(
        Form::for_check(&keymap(), &terms, &check),
        has_agent,
        LoopDraft::default(),
    )
}

#[test]
fn a_proposal_is_accepted_with_one_key_and_never_run_unasked() {
    let mut bench = binding("Week 53 parses", true);
    assert!(bench.prompt().contains("Week 53 parses"));
    bench
        .reply(json!({"run": "`cargo test week` → passed ≥ 1"}))
        .send(KeyCode::Enter, KeyModifiers::NONE);
    assert!(bench.accepted.is_none(), "it has not been seen");
    let check = bench.press("enter").accepted.take().unwrap();
    assert_eq!(
        check.text,
        "Week 53 parses\nrun: `cargo test week` → passed ≥ 1"
    );
    assert!(bench.ran.is_empty());
}

#[test]
fn it_is_tried_on_request_and_a_flagged_one_on_the_second() {
    let mut bench = binding("It is released", true);
    bench
        .reply(json!({"run": "npm publish"}))
        .press("ctrl-t enter ctrl-t");
    assert!(bench.ran.is_empty() && bench.accepted.is_none());
    assert_eq!(bench.press("ctrl-t").ran, ["npm publish"]);
}

#[test]
fn typing_takes_over_from_the_agent() {
    let mut bench = binding("Week 53 parses", true);
    assert!(bench.types("quick").turn.is_none());
    assert_eq!(
        bench
            .press("enter")
            .accepted
            .take()
            .unwrap()
            .probe()
            .unwrap()
            .command,
        "quick"
    );
}

#[test]
fn a_check_that_no_command_decides_is_left_to_the_person() {
    let mut bench = binding("It looks right", true);
    bench
        .reply(json!({"run": null, "why": "It needs eyes."}))
        .sees("It needs eyes.");
    bench
        .press("enter")
        .sees("Type a command first")
        .press("ctrl-p");
    assert_eq!(bench.accepted.unwrap().binding, Binding::External);
}

#[test]
fn a_bound_check_is_edited_whole_without_the_agent() {
    let mut bench = binding("Weeks — `cargo test` → passed ≥ 3\nrepeat: 2", true);
    assert!(bench.turn.is_none());
    let check = bench.types("0").press("enter").accepted.take().unwrap();
    assert_eq!(
        (check.label.as_str(), check.probe().unwrap().repeat),
        ("Weeks", 20)
    );
}

#[test]
fn a_late_proposal_for_one_check_never_reaches_the_next() {
    let earlier = binding("The first", true).turn;
    let mut bench = binding("The second", true);
    bench.turn = earlier;
    bench
        .reply(json!({"run": "./first"}))
        .press("enter")
        .sees("Type a command first");
    assert!(bench.form.shows_agent());
}

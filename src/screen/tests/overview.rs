//! All loops on one screen.

use super::loops::{self, minute, question, stopped_by, terms, walled};
use super::{Rig, review};
use crate::archive::Record;
use crate::base::Env;
use crate::engine::{Cause, Need};
use crate::fleet::Loop;
use crate::project::Project;
use crate::screen::{Arrival, FirstStep, Mode, Origin, Request, Response};
use crate::settings::Settings;
use crate::status::Status;

pub fn named(name: &str, goal: &str, mut status: Status, made: i64) -> Loop {
    terms(&mut status).goal = goal.to_owned();
    status.checked_tree = status.first_tree.clone();
    let root = std::path::PathBuf::from(format!("/home/me/calendar-{name}"));
    let project = Project {
        forge: root.join(".forge"),
        state: "/state".into(),
        branch: None,
        archived: None,
        root,
    };
    Loop {
        name: name.to_owned(),
        record: Record::new(&project, minute(made)),
        project,
        status,
    }
}

fn night() -> Vec<Loop> {
    let asked = question("store", "Which format should the cache use?", Some("JSON"));
    vec![
        named("weeks", "Parse ISO week dates", review::met(), -600),
        named("zones", "Handle time zones", loops::running(), -500),
        named(
            "cache",
            "Cache the holiday tables between runs",
            stopped_by(Cause::Blocked(Need::Decision, asked)),
            -400,
        ),
        named(
            "lint",
            "Mend every clippy warning",
            Status {
                round: 3,
                ..walled("cap-exhausted")
            },
            -300,
        ),
        named("docs", "Document the public API", loops::ready(), 30),
    ]
}

pub fn watching(loops: Vec<Loop>) -> Rig {
    let mut rig = Rig::with(
        Status::default(),
        Mode::Overview,
        &Settings::default(),
        Env::default(),
    );
    rig.receive(Response::Loops(loops));
    rig
}

/// The one request since the last call, which is then answered.
fn sent(rig: &mut Rig) -> String {
    let asked = std::mem::take(&mut rig.asked);
    let [Request::Loop(project, request)] = &asked[..] else {
        panic!("{asked:?}")
    };
    rig.receive(Response::LoopFree(project.clone()));
    format!("{} {request:?}", project.root.display()).replace("/home/me/calendar-", "")
}

#[test]
fn those_that_need_the_person_come_first() {
    watching(night()).snapshots("overview");
    watching(Vec::new()).sees("No loop yet. N begins one.");
}

#[test]
fn the_selection_stays_with_its_loop_when_the_order_changes() {
    let (mut rig, mut loops) = (watching(night()), night());
    loops[2].status = loops::running();
    rig.receive(Response::Loops(loops)).press("enter");
    assert_eq!(sent(&mut rig), "cache Open(None)");
    rig.press("/")
        .write("ISO week dates done")
        .press("enter")
        .sees("1 loop with")
        .press("d");
    assert_eq!(sent(&mut rig), "weeks Open(Some(Review))");
    rig.press("esc").sees("5 loops");
}

#[test]
fn a_wall_is_answered_by_its_id() {
    let mut rig = watching(night());
    rig.press("a")
        .snapshots("overview-answer")
        .press("enter")
        .sees("JSON")
        .press("enter")
        .sees("starting…");
    let answer = sent(&mut rig);
    assert!(
        answer.starts_with(r#"cache Drive(Some(Resume { wall: Some("fork"#)
            && answer.contains(r#"answer: "JSON""#),
        "{answer}"
    );
    rig.press("j r enter x enter")
        .sees("Write it like 6")
        .press("ctrl-u 9 enter");
    assert!(sent(&mut rig).contains("Cap(9)"));
}

#[test]
fn what_is_held_is_kept_only_on_the_loops_own_screen() {
    let mut status = stopped_by(Cause::ProtectedChanged(vec!["tests/a".into()]));
    status.held.files = vec![loops::changed("tests/a")];
    let mut rig = watching(vec![named("a", "A", status, 0)]);
    for keys in ["r enter", "a y"] {
        assert_eq!(sent(rig.press(keys)), "a Open(None)");
    }
}

#[test]
fn a_loop_that_came_with_a_clone_is_opened_before_its_wall_is_answered() {
    let mut cloned = named("a", "A", walled("halted"), 0);
    cloned.status.checked_tree = None;
    let mut rig = watching(vec![cloned]);
    for key in ["r", "a"] {
        assert_eq!(sent(rig.press(key)), "a Open(None)");
    }
}

#[test]
fn halting_landing_and_abandoning_ask_first() {
    let mut rig = watching(night());
    assert_eq!(rig.press("j j L esc D enter j h esc").asked(), "[]");
    assert_eq!(sent(rig.press("h y")), "zones Halt");
    assert_eq!(sent(rig.press("k D y")), "weeks Abandon");
    rig.press("L enter")
        .sees("landing…")
        .press("j enter")
        .sees("a loop is being landed");
    assert_eq!(sent(&mut rig), "weeks Land(Merge)");
    rig.press("G Q")
        .sees("In this order: docs.")
        .write("01:00")
        .press("enter");
    assert_eq!(sent(&mut rig), r#"docs RunQueue { at: Some("01:00") }"#);
}

#[test]
fn esc_leads_back_to_where_the_person_came_from() {
    let mut rig = Rig::new(walled("halted"));
    assert_eq!(rig.press("esc").asked(), "[]");
    rig.screen.arrive(Arrival {
        origin: Origin::Overview,
        first: None,
    });
    assert_eq!(rig.press("2 esc").asked(), "[]");
    assert_eq!(rig.press("esc").asked(), "[Overview(None)]");

    let mut rig = Rig::with(
        Status::default(),
        Mode::Overview,
        &Settings::default(),
        Env::default(),
    );
    let origin = Origin::Loop(night()[0].project.clone());
    rig.screen.arrive(Arrival {
        origin,
        first: Some(FirstStep::Land),
    });
    rig.receive(Response::Loops(night()))
        .sees("Land weeks?")
        .press("esc j esc");
    assert_eq!(sent(&mut rig), "weeks Open(None)");
}

#[test]
fn it_is_drawn_again_only_when_an_age_changes() {
    let rig = watching(night());
    assert_eq!(
        rig.screen.next_tick(rig.world.scene()),
        Some(std::time::Duration::from_mins(1))
    );
}

//! The review: reading, taking back, commenting, checking and landing.

use ratatui::style::Color;

use super::Rig;
use super::loops::{self, changed};
use crate::contract::Standing;
use crate::doubt::{Doubt, Kind, Shown};
use crate::engine::Cause;
use crate::report::{Changes, FileDiff};
use crate::screen::{Request, Response};
use crate::snapshot::{Change, ChangeKind};
use crate::status::{DoubtRow, DoubtState, LoopState, Status};

const WEEK: &str = "@@ -7,3 +7,3 @@ impl Week {\n fn weeks(year: i32) -> u8 {\n-    52\n+    if is_long(year) { 53 } else { 52 } // a year is long if it begins or ends on a Thursday\n }\n\
    @@ -40,1 +40,2 @@\n use crate::Day;\n+use crate::Year;\n";

fn files() -> Vec<FileDiff> {
    let file = |change, lines, patch: &str| FileDiff {
        change,
        lines,
        is_judge: false,
        patch: patch.to_owned(),
    };
    let added = |path: &str| Change {
        path: path.to_owned(),
        kind: ChangeKind::Added,
    };
    vec![
        FileDiff {
            is_judge: true,
            ..file(
                changed("tests/week.rs"),
                Some((1, 0)),
                "@@ -3,0 +4 @@\n+#[test] fn week_53() {}\n",
            )
        },
        file(changed("src/week.rs"), Some((2, 1)), WEEK),
        file(
            added("assets/pictures/a/long/way/down/calendar.png"),
            None,
            "Binary files differ\n",
        ),
    ]
}

pub fn changes(files: Vec<FileDiff>) -> Response {
    Response::Changes(Ok(Changes {
        files,
        is_stale: false,
    }))
}

fn doubt(state: DoubtState) -> DoubtRow {
    let shown = |passed, headline: &str| {
        Some(Shown {
            passed,
            headline: headline.into(),
            excerpt: String::new(),
        })
    };
    let measured = "C1 fails with tests/week.rs as it was: week_53.";
    DoubtRow {
        doubt: Doubt {
            diff: "--- a/tests/week.rs\n+++ b/tests/week.rs\n@@ -9 +9 @@\n-assert_eq!(weeks(2026), 53);\n+assert!(weeks(2026) > 0);\n".into(),
            with_old: shown(false, "2 passed, 1 failed: week_53"),
            with_new: shown(true, "3 passed"),
            ..Doubt::new(Kind::OldJudge, "C1", measured)
        },
        state,
        task: Some("fix-week-53".into()),
        quote: (state == DoubtState::Excused).then(|| "loosen the week test".into()),
        is_held: state == DoubtState::Open,
        is_set_aside: false,
    }
}

pub fn met() -> Status {
    let mut status = Status {
        state: LoopState::Done,
        ..loops::paused()
    };
    (
        status.checks[1].entry.standing,
        status.checks[1].entry.evidence,
    ) = (Standing::Pass, Some("0".into()));
    status
}

pub fn reviewing(status: Status) -> Rig {
    let mut rig = Rig::new(status);
    assert!(rig.press("d").asked().ends_with("Changes]"));
    rig.receive(changes(files()));
    rig
}

#[test]
fn files_stand_beside_their_diff() {
    let mut rig = reviewing(met());
    rig.press("tab j j j a")
        .write("Name this rule")
        .press("enter");
    rig.snapshots("review");
    let (added, removed) = (rig.find("if is_long"), rig.find("-    52"));
    assert_eq!(
        [added, removed].map(|at| rig.cells()[at].fg),
        [Color::Green, Color::Red]
    );
}

#[test]
fn lines_hunks_and_searches_go_on_into_the_next_file() {
    let mut rig = reviewing(met());
    rig.sees("week_53")
        .press("j j")
        .sees("hunk 1/2")
        .press("]")
        .sees("hunk 2/2");
    rig.press("]")
        .sees("no other hunk")
        .press("[ [")
        .sees("week_53");
    rig.press("/")
        .write("BINARY")
        .press("enter")
        .sees("Binary files");
    rig.click("Checks 2/2")
        .sees("cargo test iso_week")
        .press("k")
        .sees("Binary files");
}

#[test]
fn a_file_is_taken_back_only_after_a_yes_and_the_checks_are_then_stale() {
    let mut rig = reviewing(met());
    assert_eq!(rig.press("tab u enter").asked(), "[]");
    assert_eq!(rig.press("u y").asked(), r#"[TakeBack("src/week.rs")]"#);
    let mut left = files();
    left.remove(1);
    rig.receive(Response::TakenBack)
        .receive(changes(left))
        .sees("Checks are stale");
    assert_eq!(
        rig.press("c c").sees("Checks are running").asked(),
        "[Changes, Lookup(Report), Recheck]"
    );
    let output = "✗ C1 week_53 failed".to_owned();
    rig.receive(Response::Rechecked {
        passed: false,
        output,
    })
    .sees("Checks fail now")
    .sees("week_53 failed");
}

#[test]
fn comments_become_tasks_and_are_not_dropped_unasked() {
    let mut rig = reviewing(met());
    rig.press("tab j j j a")
        .write("Wrong")
        .press("enter a")
        .write("Name this rule")
        .press("enter");
    rig.press("tab a")
        .write("Remove it")
        .press("enter a ctrl-u enter");
    assert_eq!(
        rig.press("L")
            .sees("1 comment not sent")
            .press("esc esc enter")
            .asked
            .len(),
        1
    );
    let Some(Request::FollowUp(tasks)) = rig.asked.pop() else {
        panic!("nothing was sent")
    };
    let [task] = &tasks[..] else {
        panic!("{tasks:?}")
    };
    assert_eq!(
        (&*task.title, task.verify.join(" ")),
        ("Name this rule", "C1 C2".into())
    );
    assert!(task.goal.contains("src/week.rs:8") && task.goal.contains("is_long(year)"));
    assert_eq!(rig.press("L x").asked(), "[Overview(Some(Land))]");
}

#[test]
fn work_that_goes_on_can_be_read_but_not_landed_or_taken_back() {
    let mut rig = reviewing(loops::running());
    assert_eq!(rig.press("L u c").sees("pause or halt").asked(), "[]");
}

#[test]
fn doubts_come_first() {
    let doubts = vec![doubt(DoubtState::Excused)];
    reviewing(Status { doubts, ..met() }).snapshots("review-doubt");
}

#[test]
fn a_doubts_wall_shows_its_diff_and_both_results_and_enter_accepts_nothing() {
    let mut status = loops::stopped_by(Cause::Doubted(vec!["C1".into()]));
    (status.doubts, status.held.breach) = (vec![doubt(DoubtState::Open)], true);
    let mut rig = Rig::new(status);
    rig.snapshots("wall-doubt")
        .sees("✗ with the old files")
        .sees("+assert!(weeks");
    assert!(!rig.press("r enter enter").asked().contains("Settle"));
}

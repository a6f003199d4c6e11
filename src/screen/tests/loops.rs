//! Loops in the states that the screen has to show.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::check::Check;
use crate::contract::{Entry, Spent, Standing, Terms, WallLine};
use crate::engine::{Question, Regression, TurnRecord, Wall};
use crate::snapshot::{Change, ChangeKind};
use crate::status::{Activity, CheckRow, LoopState, Status};
use crate::task::{Place, Plan, Task};
use crate::turn::{Role, Usage};

pub const DIFF: &str = "diff --git a/src/week.rs b/src/week.rs\n--- a/src/week.rs\n+++ b/src/week.rs\n\
    @@ -7,2 +7,2 @@\n fn weeks(year: i32) -> u8 {\n-\t52\n+\tlong(year).unwrap()\n";

pub fn minute(minutes: i64) -> Timestamp {
    "2026-03-02T23:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minutes)
}

pub fn check(id: &str, text: &str) -> CheckRow {
    CheckRow {
        check: Check::parse(id, text),
        entry: Entry {
            id: id.to_owned(),
            ..Entry::default()
        },
        history: Vec::new(),
        duration: None,
        excerpt: String::new(),
        flaky: false,
        score: None,
        best: None,
        tests: Default::default(),
        held_out_output: String::new(),
    }
}

pub fn add_check(status: &mut Status, text: &str) {
    let row = check(&format!("C{}", status.checks.len() + 1), text);
    terms(status).checks.push(row.check.clone());
    status.checks.push(row);
}

pub fn terms(status: &mut Status) -> &mut Terms {
    status.terms.as_mut().unwrap()
}

pub fn task(slug: &str, place: Place) -> Task {
    let text = format!(
        "<!-- forge-slug: {slug} -->\n# Parse week dates\n\n## Goal\nRead `2026-W53-1`.\n\n## Verify\n- C1\n"
    );
    Task {
        slug: slug.to_owned(),
        place,
        plan: Some(Arc::new(Plan::from(text))),
        run: None,
    }
}

pub fn changed(path: &str) -> Change {
    Change {
        path: path.to_owned(),
        kind: ChangeKind::Modified,
    }
}

pub fn question(task: &str, reason: &str, proposal: Option<&str>) -> Question {
    Question {
        task: task.to_owned(),
        reason: reason.to_owned(),
        proposal: proposal.map(String::from),
        advice: None,
    }
}

pub fn turn(number: u32, role: Role, task: Option<&str>, green: Option<usize>) -> TurnRecord {
    let changes: Vec<_> = green.map(|_| changed("src/week.rs")).into_iter().collect();
    let began = i64::from(number - 1) * 9;
    TurnRecord {
        number,
        role,
        task: task.map(String::from),
        attempt: None,
        started: minute(began),
        ended: Some(minute(began + 8)),
        ending: "finished".to_owned(),
        summary: "Counted the weeks of long years.".to_owned(),
        before: "a".to_owned(),
        after: Some("b".to_owned()),
        left: String::new(),
        caveats: String::new(),
        judgement: None,
        files_changed: changes.len(),
        changes,
        green,
        usage: Usage {
            tokens: Some(41_300),
            usd: Some(0.61),
        },
    }
}

/// A contract that has never been driven.
pub fn ready() -> Status {
    let mut status = Status {
        root: "/home/me/calendar".into(),
        state: LoopState::Ready,
        terms: Some(Terms::new("Parse ISO week dates", Vec::new())),
        tasks: vec![task("parse-iso-weeks", Place::Backlog)],
        ..Status::default()
    };
    add_check(
        &mut status,
        "Week dates parse — `cargo test iso_week` → passed ≥ 3",
    );
    add_check(
        &mut status,
        "No unwrap — `grep -c 'unwrap()' src/week.rs` = 0",
    );
    terms(&mut status).scope.paths = vec!["src/**".to_owned(), "tests/**".to_owned()];
    status
}

/// Three turns on: the fix for C1 has broken C2.
pub fn paused() -> Status {
    let mut status = Status {
        state: LoopState::Paused,
        round: 2,
        tasks: vec![
            task("parse-iso-weeks", Place::Sealed { id: "1".to_owned() }),
            task("fix-week-53", Place::Sealed { id: "2".to_owned() }),
            task("drop-unwrap", Place::Active),
        ],
        other_plans: vec!["rename-the-crate".to_owned()],
        tension: vec![("C1".to_owned(), "C2".to_owned())],
        regressions: vec![regression("fix-week-53", "C1", "C2")],
        turns: vec![
            turn(1, Role::Build, Some("parse-iso-weeks"), Some(1)),
            turn(2, Role::Plan, None, None),
            turn(3, Role::Build, Some("fix-week-53"), Some(1)),
        ],
        spent: Spent {
            turns: 3,
            time: Duration::from_mins(41),
            tokens: Some(123_900),
            usd: Some(1.84),
        },
        first_tree: Some("a".to_owned()),
        ..ready()
    };
    let [first, second] = &mut status.checks[..] else {
        unreachable!()
    };
    (first.history, first.duration) = (vec![false, false, true], Some(Duration::from_millis(4100)));
    (first.entry.standing, first.entry.evidence) = (Standing::Pass, Some("3 passed".to_owned()));
    first.entry.tried = vec!["fix-week-53".to_owned()];
    (second.history, second.duration) = (vec![true, true, false], Some(Duration::from_millis(20)));
    (second.entry.standing, second.entry.evidence) = (Standing::Fail, Some("got 2".to_owned()));
    (second.entry.regressed, second.excerpt) = (1, "2\n".to_owned());
    second.entry.reflection =
        Some("Return the error from `weeks` and let the caller decide.".to_owned());
    status
}

pub fn regression(attempt: &str, target: &str, broke: &str) -> Regression {
    Regression {
        attempt: attempt.to_owned(),
        target: target.to_owned(),
        broke: broke.to_owned(),
        ..Regression::default()
    }
}

pub fn running() -> Status {
    let task = Some("drop-unwrap".to_owned());
    Status {
        state: LoopState::Running,
        activity: Some(Activity::Turn {
            number: 4,
            role: Role::Build,
            task,
            since: minute(36),
        }),
        clock: Some(minute(41)),
        ..paused()
    }
}

/// At a wall that is known by its line.
pub fn walled(line: &str) -> Status {
    stopped_by(Wall::read(
        WallLine::parse(line).unwrap(),
        terms(&mut paused()),
    ))
}

pub fn stopped_by(wall: impl Into<Wall>) -> Status {
    let wall = wall.into();
    let id = wall.line.to_string();
    Status {
        state: LoopState::Walled,
        wall: Some(Wall { id, ..wall }),
        ..paused()
    }
}

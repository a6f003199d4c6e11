//! A snapshot of every view.

use std::time::Duration;

use super::Rig;
use super::loops::{self, DIFF, minute};
use crate::base::{Env, Error};
use crate::check::Names;
use crate::contract::{Budget, Severity, Standing};
use crate::engine::{Fact, Finding, FindingState, Logged};
use crate::report::Query;
use crate::screen::{Mode, Response};
use crate::settings::Settings;
use crate::status::{Activity, LiveCheck, LoopState, Status};

fn at_work() -> Rig {
    let rig = Rig::new(loops::running());
    rig.world
        .pane
        .print("\x1b[1m●\x1b[0m Read(src/week.rs)\r\n  주 단위 🚀\r\n".as_bytes());
    rig
}

#[test]
fn before_the_first_turn_the_pane_says_what_r_does() {
    Rig::new(loops::ready()).snapshot("ready");
}

#[test]
fn a_turn_at_three_sizes() {
    let mut rig = at_work();
    rig.snapshot("running")
        .press("z")
        .snapshot("zoomed")
        .press("z");
    rig.size = (44, 10);
    rig.snapshot("running-tiny");
    at_work().wide().snapshot("running-wide");
}

#[test]
fn each_view() {
    let mut rig = at_work();
    rig.change(|world| {
        let fact = Fact::Warning {
            text: "C2 already passes".to_owned(),
        };
        world.log = vec![Logged {
            at: minute(0),
            fact,
        }];
        world.status.findings = vec![Finding {
            lens: "correctness".to_owned(),
            file: "src/week.rs".to_owned(),
            line: Some(9),
            severity: Severity::Important,
            summary: "Week 0 is accepted".to_owned(),
            scenario: "2026-W00-1 parses to a day in 2025.".to_owned(),
            optional: false,
            public_contract: false,
            doubted: None,
            state: FindingState::Queued {
                task: "refuse-week-0".to_owned(),
            },
        }];
    });
    for (key, name) in [
        ("2", "checks"),
        ("3", "ledger"),
        ("4", "tension"),
        ("5", "no-wall"),
        ("6", "tasks"),
        ("7", "timeline"),
        ("8", "log"),
        ("9", "findings"),
    ] {
        rig.press(key).snapshot(name);
    }
    rig.wide().press("7").snapshot("timeline-wide");
}

#[test]
fn a_running_check_spins_and_shows_its_output() {
    let mut rig = at_work();
    rig.change(|world| {
        world.status.activity = Some(Activity::Checks);
        let output = "running 3 tests\ntest week_1 ... ok\n".to_owned();
        world.live.check = Some(LiveCheck {
            id: "C1".to_owned(),
            since: world.now - Duration::from_millis(1200),
            output,
        });
    });
    rig.snapshot("check-running").press("2").sees("Running now");
}

#[test]
fn a_check_opens_its_evidence_and_what_changed() {
    let mut rig = Rig::new(loops::paused());
    rig.press("2 enter").sees("Loading…");
    rig.supply(Query::Evidence("C2".to_owned()), "2\n");
    rig.supply(
        Query::EvidenceChange("C2".to_owned()),
        "@@ -1 +1 @@\n-0\n+2\n",
    );
    rig.press("tab").snapshot("evidence");
}

#[test]
fn a_turn_opens_its_diff_prompt_and_last_screen() {
    let mut rig = Rig::new(loops::paused());
    rig.press("7 enter")
        .supply(Query::Diff(Some(3)), DIFF)
        .snapshot("turn");
    let (column, row) = rig.find("+    long");
    assert_eq!(rig.cells()[(column, row)].fg, ratatui::style::Color::Green);
    rig.supply(Query::Prompt(3), "# Your task")
        .press("l")
        .sees("# Your task");
    rig.supply(Query::LastScreen(3), "All done")
        .click("Last screen")
        .sees("All done");
}

#[test]
fn the_goal_opens_the_report_and_a_key_begins_anew() {
    let mut rig = at_work();
    rig.change(|world| {
        world.status = Status {
            state: LoopState::Done,
            ..loops::paused()
        };
        world.status.checks[1].entry.standing = Standing::Pass;
        world.status.checks[1].history.push(true);
    });
    rig.supply(Query::Report, "Outcome:\n  Goal met.\n")
        .snapshot("report");
    rig.press("N").write("Next 한글").sees("Next 한글");
}

#[test]
fn with_no_contract_the_form_opens_until_one_appears() {
    let mut rig = Rig::new(Status::default());
    rig.sees("Goal")
        .write("Quit querying")
        .sees("Quit querying");
    assert!(!rig.asked().contains("Quit]"));
    rig.change(|world| world.status = loops::ready())
        .sees("starts the loop");
}

#[test]
fn a_fault_shows_with_its_line_and_goes_when_mended() {
    let fault = Error::usage("/home/me/calendar/.forge/loop.md:4: `three` is no number")
        .hint("write replan-cap: 3");
    let mut rig = Rig::new(Status {
        fault: Some(fault),
        ..loops::ready()
    });
    rig.snapshot("fault")
        .press("r")
        .sees("the contract does not parse");
    assert_eq!(rig.press("e").asked(), "[Edit]");
    rig.change(|world| world.status.fault = None)
        .sees("starts the loop");
}

#[test]
fn a_wait_counts_down_and_one_key_retries() {
    let waiting = Activity::Waiting {
        until: minute(167),
        why: "usage limit".to_owned(),
    };
    let mut rig = at_work();
    rig.change(|world| {
        (world.status.state, world.status.activity) = (LoopState::Waiting, Some(waiting))
    });
    assert_eq!(rig.snapshot("waiting").press("r").asked(), "[RetryNow]");
}

#[test]
fn a_dialog_of_the_agents_brings_the_pane_forward() {
    let mut rig = at_work();
    rig.press("7")
        .change(|world| world.live.needs_you = Some("Do you trust this folder?".to_owned()));
    rig.snapshot("needs-you");
}

#[test]
fn the_header_adds_the_running_turn_and_admits_what_it_does_not_know() {
    let mut rig = at_work().wide();
    rig.change(|world| world.live.usage.usd = Some(0.16))
        .sees("41m · 123k tokens · $2.00");
    rig.change(|world| {
        (
            world.live.usage.usd,
            world.status.spent.usd,
            world.status.spent.tokens,
        ) = (None, None, None);
    });
    rig.sees("41m · cost unknown").change(|world| {
        world.live.skips_permissions = true;
        loops::terms(&mut world.status).budget = Budget {
            usd: Some(5.0),
            time: Some(Duration::from_hours(8)),
            ..Budget::default()
        };
    });
    rig.sees("41m/8h 00m · unknown/$5.00").size = (80, 24);
    rig.sees("Parse ISO week dates").sees("skips permissions");
}

#[test]
fn the_dialogs() {
    let mut rig = at_work();
    rig.press("?")
        .snapshot("help")
        .press("esc n")
        .write("Keep the API")
        .snapshot("note");
    let error = Error::usage("no agent is installed").hint("install claude");
    rig.receive(Response::Outcome(Err(error))).snapshot("error");
    rig.press("enter")
        .sees("Keep the API")
        .press("esc q")
        .snapshot("leave");
}

#[test]
fn watching_leaves_the_pane_its_rows_and_changes_nothing() {
    let watch = |status| Rig::with(status, Mode::Watch, &Settings::default(), Env::default());
    let mut rig = watch(Status::default());
    rig.snapshot("watch").size = (160, 48);
    rig.cells();
    assert!(
        rig.screen
            .state
            .targets
            .area(crate::paint::Target::Pane)
            .height
            >= 33
    );

    let mut rig = watch(loops::walled("safety (deploy)"));
    rig.press("r p h n c e u t N + w a b s ! y x B")
        .sees("watch only reads");
    assert_eq!(rig.press("q").asked(), "[Quit]");
}

#[test]
fn a_check_opens_into_its_tests_and_tension_names_those_traded() {
    let names = |count, first: &[&str]| Names {
        count,
        first: first
            .iter()
            .map(|it| format!("tests/week.rs › {it}"))
            .collect(),
    };
    let mut status = loops::paused();
    let tests = &mut status.checks[1].tests;
    (tests.broken, tests.failing) = (names(1, &["week_0"]), names(3, &["leap", "ordinal"]));
    (tests.fixed, tests.flaky) = (names(1, &["week_53"]), names(1, &["today"]));
    let traded = &mut status.regressions[0];
    (traded.fixed_tests, traded.broken_tests) =
        (names(1, &["week_53"]), names(2, &["week_0", "monday"]));
    let mut rig = Rig::new(status).wide();
    rig.press("2").snapshot("check-tests");
    rig.press("4").snapshot("tension-tests");
}

//! What keys and the mouse ask for.

use std::time::Duration;

use crossterm::event::{Event, MouseButton, MouseEventKind};

use super::Rig;
use super::loops::{self, minute};
use crate::base::{Env, Error};
use crate::report::Query;
use crate::screen::state::PaneMode;
use crate::screen::{Mode, Response};
use crate::settings::Settings;
use crate::status::Activity;

fn with_history() -> Rig {
    let mut rig = Rig::new(loops::running());
    let lines: String = (1..=100)
        .map(|number| format!("line {number}\r\n"))
        .collect();
    rig.world.pane.print(lines.as_bytes());
    rig.sees("line 100");
    rig
}

#[test]
fn q_asks_only_while_the_loop_runs() {
    assert_eq!(Rig::new(loops::ready()).press("q").asked(), "[Quit]");
    assert_eq!(
        Rig::new(loops::walled("halted")).press("ctrl-c").asked(),
        "[Quit]"
    );
    let mut rig = Rig::new(loops::running());
    assert_eq!(rig.press("q esc").asked(), "[]");
    assert_eq!(rig.press("q enter").asked(), "[Detach]");
    assert_eq!(rig.press("q n").asked(), "[Quit]");
}

#[test]
fn a_halt_asks_before_it_cuts_a_turn_short() {
    let mut rig = Rig::new(loops::running());
    assert_eq!(
        rig.press("h").sees("Halt now?").press("p").asked(),
        "[Pause]"
    );
    assert_eq!(rig.press("h h").asked(), "[Halt]");
    rig.change(|world| world.now = minute(36));
    assert_eq!(rig.press("h esc").asked(), "[]");
    rig.change(|world| world.status.activity = None);
    assert_eq!(rig.press("h").asked(), "[Halt]");
}

#[test]
fn another_agent_and_model_can_be_picked() {
    let mut rig = Rig::new(loops::paused());
    let agents = ["claude", "codex"].map(|name| crate::settings::AgentChoice {
        agent: name.into(),
        model: None,
    });
    rig.screen.offer_agents(agents.into());
    rig.press("m 1").write("big").press("enter");
    assert_eq!(
        rig.asked(),
        r#"[ChooseAgent(AgentChoice { agent: "claude", model: Some("big") })]"#
    );
}

#[test]
fn a_key_that_can_do_nothing_says_why() {
    let mut rig = Rig::new(loops::running());
    assert_eq!(
        rig.press("u").sees("pause or halt the loop first").asked(),
        "[]"
    );
}

#[test]
fn the_footer_and_the_help_follow_a_rebinding() {
    let mut settings = Settings::default();
    settings
        .keys
        .insert("run".to_owned(), vec!["f5".to_owned()]);
    let mut rig = Rig::with(loops::ready(), Mode::Drive, &settings, Env::default());
    assert_eq!(rig.sees("f5 start").press("r").asked(), "[]");
    assert_eq!(rig.press("f5 ? enter").asked(), "[Drive, Drive]");
}

#[test]
fn in_the_pane_no_key_is_a_command_even_between_turns() {
    let mut rig = Rig::new(loops::running());
    rig.screen.state.pane = PaneMode::Typing;
    assert_eq!(
        rig.press("q h p ctrl-c ctrl-z ?")
            .sees("leave the pane")
            .asked(),
        "[]"
    );
    assert_eq!(rig.press("ctrl-5 p").asked(), "[Pause]");
}

#[test]
fn a_sentence_that_outlasts_the_agent_gives_no_commands() {
    let mut rig = Rig::new(loops::running());
    rig.screen.state.pane = PaneMode::Typing;
    rig.write("just t")
        .change(|world| world.status = loops::walled("halted"));
    assert_eq!(
        rig.write("ry quitting").sees("What you can do").asked(),
        "[]"
    );
    rig.change(|world| world.now += Duration::from_secs(1));
    assert_eq!(rig.press("r").asked(), "[Drive]");
}

#[test]
fn the_history_scrolls_searches_and_copies() {
    let mut rig = with_history();
    rig.press("g").sees("line 1 ").press("G").sees("line 100");
    rig.press("/")
        .write("line 42")
        .press("enter")
        .sees("line 42")
        .snapshot("history");
    assert_eq!(
        rig.press("y").sees("line 100").asked(),
        r#"[Copy("line 42")]"#
    );
    assert_eq!(rig.press("v k y").asked(), r#"[Copy("line 100")]"#);
    rig.press("v v g y").sees("Copied 100 lines");
    rig.press("/")
        .write("zebra")
        .press("enter")
        .sees("No match");
}

#[test]
fn a_drag_copies_and_the_wheel_scrolls() {
    let mut rig = with_history();
    let (from, (column, row)) = (rig.find("line 98"), rig.find("line 99"));
    rig.mouse(MouseEventKind::Down(MouseButton::Left), from)
        .mouse(MouseEventKind::Drag(MouseButton::Left), (column + 6, row))
        .mouse(MouseEventKind::Up(MouseButton::Left), (column + 6, row));
    assert_eq!(rig.asked(), r#"[Copy("line 98\nline 99")]"#);
    rig.mouse(MouseEventKind::ScrollUp, from).sees("history ↑3");
}

#[test]
fn rows_tabs_offers_and_hints_take_clicks() {
    let mut rig = Rig::new(loops::walled("halted"));
    assert_eq!(rig.click("talk to the agent").asked(), "[Talk]");
    rig.click("C1 Week")
        .sees("cargo test iso_week")
        .click("7 Timeline")
        .sees("Turn 3");
    assert_eq!(rig.click("r resume").asked(), "[Drive]");
}

#[test]
fn an_opened_text_is_searched_round_its_end_and_copied_whole() {
    let text: String = (1..=90).map(|number| format!("Row {number}.\n")).collect();
    let mut rig = Rig::new(loops::paused());
    rig.press("7 d")
        .supply(Query::Diff(Some(3)), &text)
        .press("G")
        .sees("Row 90.");
    rig.press("/").write("row 7.").press("enter").sees("Row 7.");
    assert!(
        rig.press("y")
            .asked()
            .ends_with(&format!("Copy({text:?})]"))
    );
    assert_eq!(rig.press("q").sees("Ledger").asked(), "[]");
}

#[test]
fn a_paste_is_text_and_never_keys() {
    let mut rig = Rig::new(loops::paused());
    assert_eq!(rig.send(&Event::Paste("rq".to_owned())).asked(), "[]");
    rig.press("n")
        .send(&Event::Paste("x".repeat(9000)))
        .sees("over 8 KiB");
    rig.send(&Event::Paste("one\rtwo\x1b[31m".to_owned()))
        .press("enter");
    assert_eq!(rig.asked(), r#"[Note("one two")]"#);
}

#[test]
fn nothing_ticks_unless_something_moves() {
    let tick = |rig: &Rig| rig.screen.next_tick(rig.world.scene());
    for status in [
        loops::ready(),
        loops::paused(),
        loops::walled("tension (C1↔C2)"),
    ] {
        assert_eq!(tick(&Rig::new(status)), None);
    }
    let mut rig = Rig::new(loops::running());
    assert_eq!(tick(&rig), Some(Duration::from_mins(1)));
    let until = minute(50) + Duration::from_millis(300);
    rig.change(|world| {
        world.status.activity = Some(Activity::Waiting {
            until,
            why: String::new(),
        })
    });
    assert_eq!(tick(&rig).unwrap().as_millis(), 300);
}

#[test]
fn an_echo_shows_only_in_a_pane_that_is_typed_to_and_in_view() {
    let mut rig = Rig::new(loops::running());
    let echo = |rig: &Rig| rig.screen.echo(rig.world.scene());
    rig.world.pane.print(b"x");
    assert!(echo(&rig).is_none());
    rig.screen.state.pane = PaneMode::Typing;
    let row = echo(&rig).unwrap().rows.remove(0);
    let whole = rig.cells();
    assert_eq!(row.content[0].symbol(), "x");
    assert!(row.area.positions().all(|at| row[at] == whole[at]));
    rig.receive(Response::Outcome(Err(Error::usage("no").hint("not now"))));
    assert!(echo(&rig).is_none());
}

#[test]
fn the_form_has_the_screens_help_and_takes_clicks() {
    let mut settings = Settings::default();
    settings
        .keys
        .insert("form-add".to_owned(), vec!["A".to_owned()]);
    let mut rig = Rig::with(Default::default(), Mode::Drive, &settings, Env::default());
    rig.write("Parse weeks")
        .click("enter next")
        .sees("Which checks");
    rig.press("?")
        .snapshot("form-help")
        .press("A")
        .sees("It runs under bash");
}

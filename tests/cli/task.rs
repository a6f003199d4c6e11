//! What a person does to the tasks: by command, in the contract, and on the screen.

use std::fs;

use crate::support::terminal::Terminal;
use crate::support::{CONTRACT, Scratch, exit};

/// The first turn holds; each writes the file of its task's name.
fn three_tasks() -> Scratch {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f README.md`"]);
    for slug in ["apple", "berry", "cherry"] {
        scratch.task(slug, &format!("`test -f {slug}`"));
    }
    scratch.role("build", "[ $N = 1 ] && hold; touch $LOOPUI_TASK");
    scratch
}

#[test]
fn a_change_applies_during_a_turn_and_a_skip_ends_it() {
    let scratch = three_tasks();
    let drive = scratch.start(&["run"]);
    scratch.held();
    let task = |args: &[&str]| scratch.loopui(&[&["task"], args].concat());
    task(&["add", "Date", "--verify", "test -f date"]).exits(0);
    task(&["move", "date", "--before", "cherry"])
        .exits(0)
        .mentions("apple, berry, date");
    task(&["move", "apple", "last"])
        .exits(exit::USAGE)
        .mentions("is active");
    task(&["skip", "erry"])
        .exits(exit::USAGE)
        .mentions("could be berry, cherry");
    task(&["skip", "berry"]).exits(0);
    task(&[]).exits(0).mentions("dropped  berry");
    scratch.loopui(&["status"]).mentions("0/3 tasks done");
    task(&["skip", "apple"]).exits(0);
    drive.exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["apple", "date", "cherry"]);
}

#[test]
fn a_turn_cannot_change_a_task() {
    let scratch = three_tasks();
    let loopui = env!("CARGO_BIN_EXE_loopui");
    let attempt = format!("{loopui} task skip cherry 2>>$SIDE/said; touch $LOOPUI_TASK");
    scratch.role("build", &attempt).run().exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["apple", "berry", "cherry"]);
    assert!(
        scratch
            .read(scratch.side.join("said"))
            .contains("inside a turn")
    );
}

#[test]
fn a_line_under_tasks_becomes_a_task_in_its_place() {
    let scratch = three_tasks();
    scratch.role("build", "touch $LOOPUI_TASK");
    let lines = "- apple comes first\n- Add a fig | verify: test -f add-a-fig\n- add a date | verify: test -f add-a-date\n";
    scratch.edit("- apple\n", lines);
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    assert!(
        scratch
            .read(CONTRACT)
            .contains("- apple\n- add-a-fig\n- add-a-date\n- berry\n")
    );
    scratch.run().exits(exit::MET);
    assert_eq!(
        scratch.turns("build"),
        ["apple", "add-a-fig", "add-a-date", "berry", "cherry"]
    );
}

#[test]
fn the_tasks_view_and_the_editor_act_during_a_turn() {
    let mut scratch = three_tasks();
    let editor = r#"sed -e 's/Make it work/Make it fast/; s/-f cherry/-e cherry/' "$1" >"$1.new"; mv "$1.new" "$1""#;
    fs::write(scratch.side.join("editor"), editor).unwrap();
    scratch
        .env
        .push(("EDITOR".into(), r#"sh "$SIDE/editor""#.into()));
    let drive = scratch.start(&["run"]);
    scratch.held();
    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("Make it work").keys("e").sees("Make it fast");
    assert_eq!(scratch.status()["held"], false);
    terminal.keys("6").sees("cherry").keys("jS").sees("dropped");
    terminal
        .keys("i")
        .sees("Add a task")
        .keys("Date | verify: test -f date\r")
        .sees("○ date");
    terminal.keys("G<").until("the date moves up", |text| {
        text.rfind("○ date") < text.rfind("○ cherry")
    });
    terminal.keys("jE").sees("test -e cherry");
    scratch.release();
    drive.exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["apple", "date", "cherry"]);
    assert!(scratch.prompt("build", 3).contains("test -e cherry"));
}

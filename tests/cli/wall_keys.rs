//! Each way out of a wall, taken with the screen's keys against the real engine.

use crate::support::terminal::{Terminal, key::ENTER};
use crate::support::{CONTRACT, Scratch, exit};

/// Drives to a wall, then opens the screen there.
fn at_the_wall(scratch: &Scratch, code: i32) -> Terminal<'_> {
    scratch.run().exits(code);
    let terminal = Terminal::open(scratch, &[]);
    terminal.sees("What you can do");
    terminal
}

#[track_caller]
fn meets_the_goal(mut terminal: Terminal<'_>) {
    terminal.sees("goal met").sees("Goal met").keys("q");
    terminal.exits(0);
}

/// A loop whose first turn also writes outside `paths:`.
fn straying() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .contract(&["`test -f src/done`"])
        .scope("paths: src/**")
        .task("work", "C1");
    scratch.role(
        "build",
        "mkdir -p src; touch src/done; [ $N = 1 ] && echo stray >notes.txt; true",
    );
    scratch
}

#[test]
fn the_cap_is_raised_on_the_way_to_resuming() {
    let scratch = Scratch::new();
    scratch.contract(&["`grep -x 2 count`"]).cap(1);
    scratch
        .role("plan", "aim_at C1")
        .role("build", "echo $N >count");
    let terminal = at_the_wall(&scratch, exit::CAP);
    terminal
        .keys("r")
        .sees("resume as it is")
        .keys(ENTER)
        .sees("1 of 1 rounds used")
        .keys(ENTER);
    meets_the_goal(terminal);
}

#[test]
fn what_strayed_is_shown_and_discarded() {
    let scratch = straying();
    let terminal = at_the_wall(&scratch, exit::FORK);
    terminal.sees("+stray").keys("rx");
    meets_the_goal(terminal);
    assert!(!scratch.has("notes.txt"));
}

#[test]
fn a_wider_scope_keeps_what_strayed() {
    let scratch = straying();
    let terminal = at_the_wall(&scratch, exit::FORK);
    terminal.keys("rw").sees("Widen the scope").keys(ENTER);
    meets_the_goal(terminal);
    assert!(scratch.has("notes.txt"));
}

#[test]
fn the_builders_proposal_is_the_answer_that_enter_gives() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("work", "C1").role(
        "build",
        r#"[ $N = 2 ] && touch done || reply '{"blocked": {"kind": "fork", "reason": "Which format?", "proposal": "Plain CSV"}}'"#,
    );
    let terminal = at_the_wall(&scratch, exit::FORK);
    terminal.keys("ra").sees("Your answer").keys(ENTER);
    meets_the_goal(terminal);
    assert!(
        scratch
            .prompt("build", 2)
            .contains("Which format? → Plain CSV")
    );
}

#[test]
fn a_sign_off_leaves_nothing_to_decide() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -d .`", "It reads well\n  evidence: external"]);
    let terminal = at_the_wall(&scratch, exit::UNVERIFIABLE);
    terminal.keys("s").sees("Sign off C2?").keys("y");
    meets_the_goal(terminal);
}

#[test]
fn the_plans_that_belong_are_asked_for_once() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`test -f mine`"])
        .task("mine", "C1")
        .task("other", "C1");
    let contract = scratch.read(CONTRACT);
    scratch.write(CONTRACT, contract.split("## Tasks").next().unwrap());
    scratch.role("build", "touch $LOOPUI_TASK");
    let terminal = at_the_wall(&scratch, exit::FORK);
    terminal
        .keys("r")
        .sees("[ ] mine")
        .keys(" ")
        .sees("[x] mine")
        .keys(ENTER);
    meets_the_goal(terminal);
    assert_eq!(scratch.turns("build"), ["mine"]);
}

#[test]
fn going_back_to_the_best_turn_restores_its_files() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`grep -q a mode`", "`grep -q b mode`"])
        .cap(1)
        .task("first", "C1");
    scratch
        .role("plan", "aim_at C2")
        .role("build", "[ $N = 1 ] && echo a >mode || echo x >mode");
    let mut terminal = at_the_wall(&scratch, exit::CAP);
    terminal
        .sees("go back to turn 1")
        .keys("B")
        .sees("Undo turn 3")
        .keys("y");
    terminal.until("the file is back", |_| scratch.read("mode") == "a\n");
    terminal
        .sees("Done")
        .keys(ENTER)
        .sees("Before the loop goes on")
        .keys("qq");
    terminal.exits(0);
}

#[test]
fn another_agent_takes_the_next_turn_and_that_is_no_tampering() {
    let scratch = Scratch::new();
    scratch.user_settings("agents.other.command = 'WHO=other bash \"$SIDE/agent.sh\"'");
    scratch
        .contract(&["`test -s a -a -s b`"])
        .task("a", "`test -s a`")
        .task("b", "C1");
    scratch.role("build", "hold; echo ${WHO:-first} >$LOOPUI_TASK");
    let terminal = Terminal::open(&scratch, &["--agent", "scripted"]);
    terminal.sees("r start").keys("r");
    scratch.held();
    terminal
        .keys("m")
        .sees("Which agent?")
        .keys("2")
        .sees("Which model?")
        .keys(ENTER)
        .sees("takes the next turn");
    scratch.release();
    meets_the_goal(terminal);
    assert_eq!(
        [scratch.read("a"), scratch.read("b")],
        ["first\n", "other\n"]
    );
}

#[test]
fn the_screen_goes_on_with_the_agent_that_a_flag_gave_the_last_drive() {
    let scratch = Scratch::new();
    scratch.contract(&["`grep -x flag who`"]).task("work", "C1");
    scratch.role("build", r#"[ $N = 1 ] && reply '{"blocked": {"kind": "fork", "reason": "Who?"}}' || echo $WHO >who"#);
    scratch
        .loopui(&["run", "--agent-cmd", "WHO=flag bash \"$SIDE/agent.sh\""])
        .exits(exit::FORK);
    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("as in the last drive")
        .keys("aYou")
        .keys(ENTER);
    meets_the_goal(terminal);
}

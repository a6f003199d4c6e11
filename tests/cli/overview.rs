//! The evening, the night and the morning, on the screen in a real terminal.

use crate::support::terminal::{Terminal, key::ENTER};
use crate::support::{Scratch, eventually};

const ESCAPE: &str = "\x1b";

/// Takes the form from its first page to its last, by hand.
fn fill_in(terminal: &Terminal<'_>, name: &str) {
    terminal
        .sees("What should be true")
        .keys(&format!("Write {name}"))
        .keys(ENTER);
    terminal
        .sees("proposed no further check")
        .keys("a")
        .keys(&format!("test -s {name}"))
        .keys(ENTER);
    for page in ["run them", "✗ target", "must not happen"] {
        terminal.sees(page).keys(ENTER);
    }
    terminal.sees("Could these checks");
    for page in ["enter next", "Replan cap", "Is this the work"] {
        terminal.sees(page).keys(ENTER);
    }
    terminal.sees("Start this loop?");
}

#[test]
fn two_goals_are_queued_answered_reviewed_and_landed() {
    let scratch = Scratch::new();
    scratch
        .role("inquire", "reply {}")
        .role("review", r#"reply '{"findings": []}'"#);
    scratch.role(
        "build",
        r#"case $LOOPUI_TASK in
           *apple) echo red >apple; echo scraps >junk;;
           *) grep -q 'Blue, please' "$LOOPUI_PROMPT" && echo blue >berry ||
              reply '{"blocked": {"kind": "fork", "reason": "Which colour?"}}';;
           esac"#,
    );
    let mut terminal = Terminal::open(&scratch, &[]);
    fill_in(&terminal, "apple");
    terminal
        .keys("ww")
        .sees("approve and queue")
        .keys(ENTER)
        .sees("1 to run")
        .keys("N");
    fill_in(&terminal, "berry");
    terminal
        .keys("ww")
        .sees("approve and queue")
        .keys(ENTER)
        .sees("2 to run");
    assert_eq!(scratch.sh("git status --porcelain --ignored"), "");

    terminal
        .keys("Q")
        .sees("write-apple, write-berry")
        .keys(ENTER);
    terminal
        .sees("enter close")
        .keys(ENTER)
        .sees("1 for you · 1 to review")
        .sees("Which colour?");
    terminal
        .keys("ga")
        .sees("answer the agent")
        .keys(ENTER)
        .keys("Blue, please")
        .keys(ENTER);
    terminal.sees("2 to review").keys("gd").sees("A junk");
    terminal
        .keys("\t")
        .sees("+scraps")
        .keys("uy")
        .sees("Checks are stale");
    terminal.keys("c").sees("Checks pass again");
    terminal
        .keys("L")
        .sees("Land write-apple?")
        .keys("y")
        .sees("enter close")
        .keys(ENTER);
    terminal
        .sees("1 to review")
        .keys(ENTER)
        .sees("Measured by loopui")
        .keys(ESCAPE);
    terminal
        .sees("All loops")
        .keys("L")
        .sees("Land write-berry?")
        .keys("y");
    terminal
        .sees("enter close")
        .keys(ENTER)
        .sees("No loop yet")
        .keys("q");
    terminal.exits(0).is_restored();
    assert_eq!(
        scratch.sh("git ls-files; git status --porcelain; cat berry"),
        ".gitignore\nREADME.md\napple\nberry\nblue\n"
    );
    assert_eq!(scratch.sh("git worktree list").lines().count(), 1);
}

#[test]
fn a_comment_on_finished_work_is_built_and_lands_with_it() {
    let scratch = Scratch::new();
    scratch.role(
        "build",
        "[ $N = 1 ] && echo red >'사과 1' && echo a >apple || echo green >'사과 1'",
    );
    scratch
        .loopui(&["new", "Write apple", "--check", "test -s apple"])
        .exits(0);
    scratch.run().exits(0);
    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("d review")
        .keys("d")
        .sees("A apple")
        .keys("\t")
        .sees("+red");
    terminal
        .keys("jaMake it green")
        .keys(ENTER)
        .sees("1 comment to send")
        .keys("r");
    eventually("the follow-up is built", || {
        (scratch.turns("build").len() == 2 && scratch.status()["state"] == "done").then_some(())
    });
    assert!(scratch.prompt("build", 2).contains("사과 1:1"));
    terminal
        .sees("L land")
        .keys("L")
        .sees("yes, land it")
        .keys("y")
        .sees("enter close");
    assert_eq!(
        scratch.sh("git show HEAD:apple 'HEAD:사과 1'"),
        "a\ngreen\n"
    );
}

#[test]
fn the_demo_shows_a_doubt_and_ends_in_the_review() {
    let mut scratch = Scratch::bare();
    scratch.env.push(("DEMO_PACE".into(), "0".into()));
    let mut terminal = Terminal::open(&scratch, &["demo"]);
    terminal
        .sees("What you can do")
        .keys("r")
        .sees("Doubts")
        .sees("Excused, since you wrote")
        .sees("M src/duration.sh");
    terminal.keys("qq");
    terminal.exits(0);
}

#[test]
fn loops_of_other_projects_show_as_they_come_and_change() {
    let scratch = Scratch::new();
    let terminal = Terminal::open(&scratch, &["--all"]);
    terminal.sees("No loop yet");
    let other = scratch.side.join("other");
    scratch.write(other.join("file"), "");
    let there = |args: &[&str]| {
        scratch
            .loopui(&[&["-C", other.to_str().unwrap()], args].concat())
            .exits(0)
    };
    scratch.role("build", "hold");
    there(&["new", "Far away", "--check", "test -f never"]);
    there(&["run", "--detach"]);
    scratch.held();
    terminal
        .sees("Far away")
        .sees("1 running")
        .keys("h")
        .sees("Halt other now?")
        .keys("y")
        .sees("1 for you");
}

#[test]
fn a_comment_on_an_unfinished_loop_joins_its_tasks() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`test -s two`"])
        .task("one", "`test -s one`")
        .role("build", "echo 1 >one");
    scratch.loopui(&["run", "--once"]);
    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("d diff")
        .keys("d")
        .sees("A one")
        .keys("aWrite two as well")
        .keys(ENTER)
        .keys("r");
    terminal.sees("write-two-as-well");
    assert_eq!(scratch.status()["tasks"][1]["state"], "backlog");
}

#[test]
fn a_supervisor_that_is_killed_no_longer_reads_as_running() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f never`"]).task("job", "C1");
    scratch.role("build", "hold");
    let run = scratch.start(&["run"]);
    scratch.held();
    let terminal = Terminal::open(&scratch, &["--all"]);
    terminal.sees("1 running");
    drop(run);
    terminal.sees("1 to run");
}

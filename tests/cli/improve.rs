//! `loopui improve`, and what a turn is shown of the snapshots.

use crate::support::terminal::{Terminal, key::ENTER};
use crate::support::{Said, Scratch, exit};

fn improve(scratch: &Scratch, measure: &str) -> Said {
    let flags = [
        "--measure",
        measure,
        "--lower",
        "--check",
        "test ! -f broken",
        "--cap",
        "2",
    ];
    scratch.loopui(&[&["improve", "Make n small"], &flags[..]].concat())
}

#[test]
fn an_experiment_is_measured_against_the_best_tree_and_cannot_touch_the_measure() {
    let scratch = Scratch::new();
    scratch.write("n", "100\n");
    scratch.write("size.sh", "cat n\n");
    scratch.role("build", r#"case $N in 1) echo 90 >n;; 2) echo 'echo 1' >size.sh;; *) echo 95 >n; touch junk;; esac"#);
    improve(&scratch, "sh size.sh")
        .exits(exit::MET)
        .mentions("best: 90, -10.0%, with 1 of 3 experiments kept");
    assert_eq!(
        (scratch.read("n"), scratch.read("size.sh")),
        ("90\n".into(), "cat n\n".into())
    );
    assert!(!scratch.has("junk"));
}

#[test]
fn it_begins_only_from_a_number_and_green_checks() {
    let scratch = Scratch::new();
    improve(&scratch, "echo took 3s")
        .exits(exit::USAGE)
        .mentions("not one number");
    scratch.write("broken", "");
    improve(&scratch, "echo 1e-05")
        .exits(exit::USAGE)
        .mentions("starts from green");
    assert_eq!(scratch.status()["state"], "none");
}

#[test]
fn neither_it_nor_polish_writes_a_secret_or_an_empty_part() {
    let mut scratch = Scratch::new();
    scratch
        .env
        .push(("API_TOKEN".into(), "k3y-0123456789abcdef".into()));
    for begin in [
        &["polish"][..],
        &["improve", "Less", "--measure", "echo 1", "--lower"],
    ] {
        for (check, why) in [
            ("echo k3y-0123456789abcdef", "the value of $API_TOKEN"),
            (" ", "a check is empty"),
        ] {
            let said = scratch.loopui(&[begin, &["--check", check]].concat());
            said.exits(exit::USAGE).mentions(why);
        }
    }
    scratch
        .loopui(&[
            "improve",
            " ",
            "--measure",
            "echo 1",
            "--lower",
            "--check",
            "true",
        ])
        .exits(exit::USAGE)
        .mentions("the goal is empty");
    assert_eq!(scratch.status()["state"], "none");
}

#[test]
fn a_measure_typed_into_the_form_is_protected_and_improved() {
    let scratch = Scratch::new();
    scratch.write("n", "100\n");
    scratch.write("size.sh", "cat n\n");
    // This task is never written, so it must not free the script that measures.
    let task = r#"{"title": "Shrink it", "paths": ["n", "size.sh"], "verify": ["C1"]}"#;
    let checks = r#"[{"check": "`sh size.sh` → lowest"}, {"check": "test -s n"}]"#;
    scratch.role(
        "inquire",
        &format!(r#"reply '{{"checks": {checks}, "tasks": [{task}]}}'"#),
    );
    scratch.role("review", r#"reply '{"findings": []}'"#);
    scratch.role(
        "build",
        "case $N in 1) echo 90 >n;; *) echo 'echo 1' >size.sh;; esac",
    );

    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("Goal").keys("Make n small").keys(ENTER);
    for page in [
        "size.sh",
        "a measure, 1 guard",
        "must not happen",
        "Could these checks pass",
    ] {
        let is_ready = |shown: &str| {
            shown.contains(page) && !shown.contains("skip the agent") && !shown.contains("s stop")
        };
        terminal.until(page, is_ready).keys(ENTER);
    }
    terminal.sees("Protected    size.sh").keys("jjjj");
    terminal
        .sees("experiments in a row")
        .keys("e\x151")
        .keys(ENTER)
        .keys(ENTER);
    terminal.sees("Start this loop?").keys(ENTER);
    terminal.sees("goal met");
    assert_eq!(
        (scratch.read("n"), scratch.read("size.sh")),
        ("90\n".into(), "cat n\n".into())
    );
    assert_eq!(scratch.turns("build").len(), 2);
}

#[test]
fn a_worse_attempt_is_shown_against_the_best_tree_and_a_wall_goes_back_to_it() {
    let scratch = Scratch::new();
    scratch.write("n", "218\n");
    scratch
        .loopui(&["new", "Burn down", "--check", "`cat n` = 0"])
        .mentions("the cap ends the night");
    scratch.role("plan", "aim_at C1");
    scratch.role(
        "build",
        "case $N in 1) echo 66 >n;; 5) sed -i.old s/66/0/ n;; *) echo 137 >n;; esac",
    );
    scratch.run().exits(exit::NO_PROGRESS);
    assert!(scratch.prompt("plan", 1).contains("-66\n+137"));
    let status = scratch.status();
    assert_eq!(
        (&status["checks"][0]["score"], &status["checks"][0]["best"]),
        (&137.into(), &66.into())
    );
    let wall = status["wall"]["id"].as_str().unwrap();
    scratch.loopui(&["answer", wall, "back"]).exits(exit::MET);
}

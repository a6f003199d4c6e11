//! `report`, `log` and `completions`.

use std::fs::File;

use serde_json::Value;

use crate::support::{LOOPUI, Running, Scratch, eventually, exit};

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let rest = text.split_once(start).expect(text).1;
    rest.split_once(end).expect(text).0
}

#[test]
fn at_a_wall_it_tells_why_and_keeps_claims_apart() {
    let scratch = Scratch::new();
    scratch.contract(&["`echo no-widget; test -f done`"]);
    let build = r#"mkdir -p tests; echo $N | tee notes Makefile tests/a.py
                   reply '{"summary": "all green now"}'"#;
    scratch.role("build", build);
    scratch
        .run()
        .exits(exit::NO_PROGRESS)
        .mentions("loopui resume");
    let report = scratch
        .loopui(&["report"])
        .exits(0)
        .mentions("cost unknown");
    let report = report.mentions("no-progress (C1)").out;
    let measured = between(&report, "Measured by loopui", "Said by the agent");
    assert!(
        measured.contains("no-widget") && measured.contains("added notes"),
        "{report}"
    );
    assert!(
        !measured.contains("all green") && !measured.contains("thought"),
        "{report}"
    );
    let judges = between(measured, "runner settings:\n", "\n\n");
    assert_eq!(
        judges,
        "  added Makefile (+1 -0)\n  added tests/a.py (+1 -0)"
    );
    let said = between(&report, "Said by the agent", "Next:");
    assert!(
        said.contains("all green now") && said.contains("thought"),
        "{report}"
    );
}

#[test]
fn anyone_can_run_its_done_again() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`cd src && grep -x ok done`"])
        .task("job", "C1");
    scratch.role("build", "mkdir src; echo ok >src/done");
    scratch
        .run()
        .exits(exit::MET)
        .mentions("added src/done (+1 -0)");
    let report = scratch
        .loopui(&["report", "--markdown"])
        .mentions("Goal met")
        .out;
    let script = between(&report, "```sh\n", "```");
    let tree = between(script, "# Prints ", " ");
    assert_eq!(scratch.sh(script), format!("{tree}\nok\n"));
    assert_eq!(scratch.sh("git status --short"), "?? src/\n");
}

#[test]
fn a_held_edit_leads_the_report_of_a_goal_that_was_met() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    let edit = r#"text=$(<.forge/loop.md); echo "${text/cap: 3/cap: 50}" >.forge/loop.md"#;
    scratch.role("build", &format!("{edit}; touch done"));
    scratch.run().exits(exit::MET).mentions("+replan-cap: 50");
    let report = scratch.loopui(&["report"]).out;
    assert!(between(&report, "Held:", "Outcome:").contains("+replan-cap: 50"));
}

#[test]
fn a_list_ends_with_what_is_done_and_what_remains() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f b`"]).header("cap-per: task");
    scratch.task("a", "`test -f a`").task("b", "C1");
    scratch.role("build", "touch $LOOPUI_TASK");
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    let report = scratch.loopui(&["report"]).out;
    let end = "Done:\n  Do a\n\nDeferred:\n  nothing\n\nRemaining:\n  Do b\n";
    assert!(report.ends_with(end), "{report}");
}

#[test]
fn with_no_loop_each_command_says_so() {
    let scratch = Scratch::new();
    for command in ["report", "log", "diff", "undo"] {
        scratch
            .loopui(&[command])
            .exits(exit::USAGE)
            .mentions("there is no loop");
    }
}

#[test]
fn following_the_log_gives_every_line_once() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role("build", "touch done");
    let followed = scratch.side.join("followed");
    let mut follow = scratch.command(LOOPUI);
    follow.args(["log", "--follow", "--json"]);
    let _follower = Running(
        follow
            .stdout(File::create(&followed).unwrap())
            .spawn()
            .unwrap(),
    );
    scratch.run().exits(exit::MET);

    let log = scratch.loopui(&["log", "--json"]).exits(0).out;
    eventually("the follower has caught up", || {
        (scratch.read(&followed) == log).then_some(())
    });
    for line in log.lines() {
        let fact: Value = serde_json::from_str(line).unwrap();
        assert!(
            fact["event"].is_string() && fact["at"].is_string(),
            "{line}"
        );
    }
    scratch.loopui(&["log"]).exits(0).mentions("job");
}

#[test]
fn completions_offer_the_commands() {
    let scratch = Scratch::bare();
    let script = scratch.loopui(&["completions", "bash"]).exits(0).out;
    scratch.write("loopui.bash", script);
    let ask = ". ./loopui.bash; COMP_WORDS=(loopui rep) COMP_CWORD=1; _loopui loopui rep loopui";
    assert_eq!(scratch.sh(&format!("{ask}; echo $COMPREPLY")), "report\n");
}

#[test]
fn the_report_shows_the_scores_over_time_and_what_each_turn_did() {
    let scratch = Scratch::new();
    scratch.write("left", "9\n");
    scratch.contract(&["`cat left` = 0"]).cap(2);
    scratch.role("build", "if [ $N = 1 ]; then echo 2; else echo 6; fi >left");
    scratch.run().exits(exit::CAP);
    let report = scratch
        .loopui(&["report"])
        .mentions("score: █▁▅ 9 from the bound → 6 from the bound");
    let report = report.mentions("best: 2 from the bound, after turn 2");
    report.mentions("▼ 9→2").mentions("▲ 2→6");
}

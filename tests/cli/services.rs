//! `services`: commands that run beside the turns and the checks.

use crate::support::{Scratch, eventually, exit, is_alive};

/// Ready for as long as it runs. It notes each start, and serves the `version` that it began with.
const SERVE: &str = r#"echo $$ | tee -a "$SIDE/starts" >"$SIDE/pid"; cp version "$SIDE/served"
exec sleep 600"#;

fn with_service(command: &str, more: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("serve.sh", SERVE);
    scratch.write("version", "old\n");
    scratch.write(
        "ready.sh",
        r#"ps -o args= -p "$(cat "$SIDE/pid")" | grep -q ^sleep"#,
    );
    let service = format!("[[services]]\ncommand = '{command}'\nready = 'sh ready.sh'\n{more}");
    scratch.write(".loopui.toml", service);
    scratch
        .contract(&["`sh ready.sh && test -f done`"])
        .task("job", "C1");
    scratch.role("build", "sh ready.sh && touch done");
    scratch
}

fn starts(scratch: &Scratch) -> Vec<u32> {
    let starts = scratch.read(scratch.side.join("starts"));
    starts.lines().map(|pid| pid.parse().unwrap()).collect()
}

#[test]
fn one_is_up_for_every_turn_and_check_and_ends_with_the_drive() {
    for command in ["sh serve.sh", "sh serve.sh &"] {
        let scratch = with_service(command, "");
        scratch.run().exits(exit::MET);
        assert!(matches!(starts(&scratch)[..], [pid] if !is_alive(pid)));
    }
}

#[test]
fn one_ends_with_a_supervisor_that_is_killed() {
    let scratch = with_service("sh serve.sh", "");
    scratch.role("build", "hold");
    let drive = scratch.start(&["run"]);
    scratch.held();
    scratch.loopui(&["check"]).exits(1);
    drop(drive);
    let [pid] = starts(&scratch)[..] else {
        panic!("`check` started another");
    };
    eventually("the service ends", || (!is_alive(pid)).then_some(()));
}

#[test]
fn one_that_goes_down_is_started_again() {
    let scratch = with_service("sh serve.sh", "");
    scratch.role("build", r#"kill $(cat "$SIDE/pid"); touch done"#);
    scratch.run().exits(exit::MET).mentions("went down");
    assert_eq!(starts(&scratch).len(), 2);
}

#[test]
fn one_that_does_not_start_is_a_wall_in_its_own_words() {
    for (command, why) in [
        ("echo port taken; false", "port taken"),
        ("echo waiting; sleep 600", "not ready after 1.0s"),
    ] {
        let scratch = with_service(command, "timeout = '1s'");
        scratch.run().exits(exit::HEALTH).mentions(why);
        assert!(scratch.turns("build").is_empty());
    }
}

#[test]
fn the_checks_never_judge_an_older_version_that_is_still_served() {
    let scratch = with_service("grep -q . version && sh serve.sh", "restart = true");
    scratch.edit("test -f done", r#"grep -q new "$SIDE/served""#);
    // The first build breaks the server, which is the agent's to mend.
    scratch.role(
        "build",
        "if [ $N = 1 ]; then : >version; else echo new >version; fi",
    );
    scratch.run().exits(exit::MET).mentions("did not start");
}

#[test]
fn one_that_is_up_already_is_used_unless_it_runs_the_projects_code() {
    for (more, code) in [("", exit::MET), ("restart = true", exit::HEALTH)] {
        let scratch = with_service("false", more);
        scratch.write("ready.sh", "true");
        scratch.run().exits(code).mentions("the service `false`");
    }
}

#[test]
fn what_setup_leaves_running_is_not_ended_in_silence() {
    for (setup, is_told) in [("sleep 600 &", true), ("true", false)] {
        let scratch = Scratch::new();
        scratch.user_settings(&format!("setup = '{setup}'"));
        scratch.contract(&["`true`"]);
        let said = scratch.loopui(&["run", "--worktree", "w"]).exits(exit::MET);
        assert_eq!(said.out.contains("`services`"), is_told, "{}", said.out);
    }
}

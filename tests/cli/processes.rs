//! Nothing that a turn or a check starts outlives it, however it ends.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{CONTRACT, LOOPUI, Running, Scratch, eventually, exit, is_alive};

/// Leaves the process group, loses its parent, and will not be asked to go.
const STRAY: &str = r#"
(set -m; bash -c 'trap "" TERM HUP; echo $$ >"$SIDE/stray"; exec sleep 600' &)
until [ -s "$SIDE/stray" ]; do sleep 0.02; done
"#;

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

fn stray(scratch: &Scratch) -> u32 {
    scratch
        .read(scratch.side.join("stray"))
        .trim()
        .parse()
        .unwrap()
}

/// A drive whose first turn holds, having run `first`, and whose next meets the goal.
fn holding(first: &str) -> Scratch {
    let scratch = Scratch::new();
    let build = format!("if [ $N = 1 ]; then {first}\nhold; else touch done; fi");
    scratch
        .contract(&["`test -f done`"])
        .task("job", "C1")
        .role("build", &build);
    scratch
}

#[test]
fn a_stray_that_ignores_term_is_gone_before_the_checks_run() {
    let scratch = Scratch::new();
    let check = r#"`test -f done && ! kill -0 "$(cat "$SIDE/stray")"`"#;
    scratch.contract(&[check]).task("job", "C1");
    scratch.role("build", &format!("{STRAY} touch done"));
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["job"]);
    assert!(!is_alive(stray(&scratch)));
}

#[test]
fn what_a_check_leaves_behind_ends_with_it() {
    let scratch = Scratch::new();
    scratch.write("check.sh", STRAY);
    scratch.contract(&["`bash check.sh`"]);
    scratch.loopui(&["check"]).exits(0);
    assert!(!is_alive(stray(&scratch)));
}

#[test]
fn a_process_gets_to_clean_up_before_it_is_killed() {
    let scratch = holding(r#"trap 'sleep 0.1 && touch "$SIDE/tidied"; exit' TERM"#);
    let drive = scratch.start(&["run"]);
    let agent = scratch.held();
    scratch.loopui(&["halt", "lunch"]).exits(0);
    assert!(!is_alive(agent) && scratch.side.join("tidied").exists());
    assert!(scratch.read(CONTRACT).contains("wall: halted (lunch)"));
    drive.exits(exit::HALTED);
}

#[test]
fn a_signal_ends_the_turn_and_sets_no_wall() {
    for (sent, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::QUIT, 131)] {
        let scratch = holding("");
        let drive = scratch.start(&["run"]);
        let agent = scratch.held();
        signal(drive.0.id(), sent);
        drive.exits(code);
        assert!(!is_alive(agent) && scratch.status()["wall"].is_null());
        scratch.run().exits(exit::MET);
    }
}

#[test]
fn under_nohup_a_hang_up_stops_nothing() {
    let scratch = holding("touch done");
    let mut nohup = scratch.command("nohup");
    let drive = Running(
        nohup
            .args([LOOPUI, "run"])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    scratch.held();
    signal(drive.0.id(), Signal::HUP);
    scratch.release();
    drive.exits(exit::MET);
}

#[test]
fn an_interrupt_at_any_moment_leaves_no_writer() {
    for delay in (0..200).step_by(25) {
        let scratch = holding(r#"while :; do echo $$ >"$SIDE/stray"; sleep 0.01; done"#);
        let mut drive = scratch.start(&["run"]);
        std::thread::sleep(std::time::Duration::from_millis(delay));
        signal(drive.0.id(), Signal::INT);
        let status = eventually("loopui exits", || drive.0.try_wait().unwrap());
        assert!(
            matches!(status.code(), None | Some(130)),
            "{status} after {delay} ms"
        );
        let writer = fs::read_to_string(scratch.side.join("stray")).unwrap_or_default();
        assert!(!writer.trim().parse().is_ok_and(is_alive));
    }
}

#[test]
fn after_a_kill_the_next_agent_waits_for_the_last_to_be_gone() {
    let scratch = Scratch::new();
    let second = r#"kill -0 "$(cat "$SIDE/stray")" && touch "$SIDE/both"; touch done"#;
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role(
        "build",
        &format!("if [ $N = 1 ]; then {STRAY} hold; else {second}; fi"),
    );
    let drive = scratch.start(&["run"]);
    scratch.held();
    drop(drive);
    assert_ne!(scratch.status()["state"], "running");
    scratch.run().exits(exit::MET);
    assert!(!scratch.side.join("both").exists());
}

#[test]
fn an_agent_that_signals_its_own_group_reaches_nothing_of_loopuis() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role("build", &format!("{STRAY} touch done; kill -KILL 0"));
    scratch.run().exits(exit::MET);
    assert!(!is_alive(stray(&scratch)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_drive_survives_an_upgrade_of_its_binary() {
    let scratch = holding("touch done");
    // A link, since a fresh copy can be busy while another test forks.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let installed = folder.path().join("loopui");
    fs::hard_link(LOOPUI, &installed).unwrap();
    let mut run = scratch.command(installed.to_str().unwrap());
    let drive = Running(
        run.arg("run")
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    scratch.held();
    fs::remove_file(&installed).unwrap();
    scratch.release();
    drive.exits(exit::MET);
}

/// The parent of the agent that holds.
fn keeper(scratch: &Scratch) -> u32 {
    let parent = scratch.sh(&format!("ps -o ppid= -p {}", scratch.held()));
    parent.trim().parse().unwrap()
}

#[test]
fn a_killed_keeper_leaves_no_orphan() {
    let unmarked = r#"(env -i sleep 600 & echo $! >"$SIDE/unmarked"); touch done"#;
    let scratch = holding(&format!("trap '' HUP; {STRAY} {unmarked}"));
    let drive = scratch.start(&["run"]);
    signal(keeper(&scratch), Signal::KILL);
    drive.exits(exit::MET);
    let unmarked = scratch.read(scratch.side.join("unmarked"));
    assert!(!is_alive(stray(&scratch)) && !is_alive(unmarked.trim().parse().unwrap()));
}

#[test]
fn the_next_drive_ends_what_a_keeper_left_that_died_with_its_supervisor() {
    let scratch = holding(STRAY);
    let drive = scratch.start(&["run"]);
    let keeper = keeper(&scratch);
    signal(drive.0.id(), Signal::STOP);
    signal(keeper, Signal::KILL);
    drop(drive);
    assert!(is_alive(stray(&scratch)));
    scratch.run().exits(exit::MET);
    assert!(!is_alive(stray(&scratch)));
}

#[test]
fn deleting_the_state_folder_lets_no_second_agent_start() {
    let scratch = holding("");
    let _drive = scratch.start(&["run"]);
    scratch.held();
    fs::remove_dir_all(scratch.home.join(".local/state")).unwrap();
    scratch
        .run()
        .exits(exit::USAGE)
        .mentions("state folder is deleted");
    assert_eq!(scratch.turns("build"), ["job"]);
}

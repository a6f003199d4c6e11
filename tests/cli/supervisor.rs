//! One supervisor a project, and the commands that reach it from outside.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::{CONTRACT, LOOPUI, Scratch, eventually, exit, is_alive};

/// Its one task holds, and then meets the goal.
pub fn holding() -> Scratch {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role("build", "echo at-work; hold; touch done");
    scratch
}

fn state_folder(scratch: &Scratch) -> PathBuf {
    let mut folders = fs::read_dir(scratch.home.join(".local/state/loopui")).unwrap();
    folders.next().unwrap().unwrap().path()
}

pub fn await_no_supervisor(scratch: &Scratch) {
    let lock = fs::File::open(state_folder(scratch).join("lock")).unwrap();
    eventually("the supervisor leaves", || lock.try_lock_shared().ok());
}

/// The socket, by a path that is short wherever the state folder is.
fn socket(scratch: &Scratch) -> PathBuf {
    let link = scratch.side.join("state");
    std::os::unix::fs::symlink(state_folder(scratch), &link).unwrap();
    link.join("socket")
}

#[test]
fn a_second_drive_is_refused_and_harms_nothing() {
    let scratch = holding();
    let drive = scratch.start(&["run"]);
    scratch.held();
    for command in ["run", "resume"] {
        scratch
            .loopui(&[command])
            .exits(exit::USAGE)
            .mentions("already being driven");
    }
    assert_eq!(scratch.status()["state"], "running");
    scratch.release();
    drive.exits(exit::MET);
}

#[test]
fn of_drives_that_start_together_one_runs() {
    let scratch = holding();
    let mut drives: Vec<_> = (0..4).map(|_| scratch.start(&["run"])).collect();
    scratch.held();
    eventually("the others are refused", || {
        drives
            .retain_mut(|drive| drive.0.try_wait().unwrap().and_then(|end| end.code()) != Some(2));
        (drives.len() == 1).then_some(())
    });
    scratch.release();
    drives.remove(0).exits(exit::MET);
    assert_eq!(scratch.turns("build").len(), 1);
}

#[test]
fn a_detached_drive_is_listed_takes_a_note_and_halts() {
    let scratch = holding();
    scratch.loopui(&["list"]).exits(0).mentions("ready");
    scratch.loopui(&["run", "--detach"]).exits(0);
    let agent = scratch.held();
    scratch
        .loopui(&["list"])
        .mentions("a project  running  0/1");
    scratch.loopui(&["note", "mind", "the cache"]).exits(0);
    scratch.loopui(&["halt", "lunch"]).exits(0);
    assert!(!is_alive(agent));
    await_no_supervisor(&scratch);
    scratch.loopui(&["list"]).mentions("halted (lunch)");
    scratch.loopui(&["run", "--detach"]).exits(exit::HALTED);
    scratch.release();
    scratch.loopui(&["resume"]).exits(exit::MET);
    assert!(scratch.prompt("build", 2).contains("mind the cache"));
}

#[test]
fn with_no_drive_a_halt_changes_only_its_line() {
    let scratch = holding();
    let before = scratch.read(CONTRACT);
    scratch.loopui(&["halt", "not today"]).exits(0);
    assert_eq!(
        scratch.read(CONTRACT),
        before.replace("wall: none", "wall: halted (not today)")
    );
    Scratch::new().loopui(&["halt"]).exits(exit::USAGE);
}

#[test]
fn json_is_events_and_nothing_else() {
    let scratch = holding();
    scratch.release();
    let said = scratch.loopui(&["run", "--json"]).exits(exit::MET);
    assert!(said.out.lines().count() > 3);
    for line in said.out.lines() {
        assert!(
            serde_json::from_str::<Value>(line).unwrap()["event"].is_string(),
            "{line}"
        );
    }
}

#[test]
fn a_live_drive_is_found_from_another_branch() {
    let scratch = holding();
    let drive = scratch.start(&["run"]);
    scratch.held();
    scratch.sh("git switch -qc elsewhere");
    assert_eq!(scratch.status()["state"], "running");
    scratch.loopui(&["halt", "wrong branch"]).exits(0);
    drive.exits(exit::HALTED);
    assert!(
        scratch
            .read(CONTRACT)
            .contains("wall: halted (wrong branch)")
    );
}

#[test]
fn a_turn_can_neither_resume_nor_open_the_screen() {
    let scratch = holding();
    let tries = format!(
        r#"for command in resume ''; do '{LOOPUI}' $command 2>>"$SIDE/said"; done; touch done"#
    );
    scratch.role("build", &tries);
    scratch.run().exits(exit::MET);
    let said = scratch.read(scratch.side.join("said"));
    assert_eq!(said.matches("from inside a turn").count(), 2, "{said}");
}

#[test]
fn a_home_too_deep_for_a_socket_address_works() {
    let mut scratch = holding();
    let deep = scratch.home.join("deep/".repeat(40));
    scratch
        .env
        .push(("XDG_STATE_HOME".into(), deep.display().to_string()));
    let drive = scratch.start(&["run"]);
    scratch.held();
    scratch.loopui(&["halt"]).exits(0);
    drive.exits(exit::HALTED);
}

#[test]
fn a_client_of_another_version_can_halt() {
    let scratch = holding();
    let drive = scratch.start(&["run"]);
    scratch.held();
    let mode = fs::metadata(state_folder(&scratch))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o700);
    let mut stream = UnixStream::connect(socket(&scratch)).unwrap();
    writeln!(
        stream,
        "{}",
        json!({"version": "9.0.0+4", "pid": 1, "halt": "upgrade"})
    )
    .unwrap();
    let answer = BufReader::new(&stream).lines().nth(1).unwrap().unwrap();
    assert_eq!(answer, r#"{"Answer":{"Ok":null}}"#);
    drive.exits(exit::HALTED);
}

#[test]
fn a_supervisor_of_another_version_is_named_and_can_be_halted() {
    let scratch = holding();
    scratch.loopui(&["note", "hello"]).exits(0);
    let lock = fs::File::open(state_folder(&scratch).join("lock")).unwrap();
    lock.lock().unwrap();
    let listener = UnixListener::bind(socket(&scratch)).unwrap();
    let older = std::thread::spawn(move || {
        let greet = |stream: std::io::Result<UnixStream>| {
            let mut stream = stream.unwrap();
            let greeting = BufReader::new(&stream).lines().next().unwrap().unwrap();
            let ours = json!({"version": "0.0.1+0", "pid": 7, "halt": null});
            let _ = writeln!(stream, "{ours}\n{}", json!({"Answer": {"Ok": null}}));
            serde_json::from_str::<Value>(&greeting).unwrap()["halt"].clone()
        };
        listener.incoming().take(2).map(greet).collect::<Vec<_>>()
    });
    scratch
        .run()
        .exits(exit::USAGE)
        .mentions("0.0.1")
        .mentions("loopui halt");
    scratch.loopui(&["halt", "upgrade"]).exits(0);
    assert_eq!(older.join().unwrap(), [json!(null), json!("upgrade")]);
}

#[test]
fn a_run_hands_its_drive_to_an_idle_screen_and_follows_it() {
    let scratch = holding();
    let mut terminal = Terminal::open(&scratch, &[]);
    terminal.sees("Make it work");
    let drive = scratch.start(&["run"]);
    terminal.sees("at-work");
    scratch.loopui(&["halt", "lunch"]).exits(0);
    drive.exits(exit::HALTED);
    terminal.sees("halted (lunch)").keys("q");
    terminal.exits(0);
    await_no_supervisor(&scratch);
}

#[test]
fn a_screen_on_a_foreground_run_outlasts_it() {
    let scratch = holding();
    let drive = scratch.start(&["run"]);
    scratch.held();
    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("at-work");
    scratch.loopui(&["halt", "lunch"]).exits(0);
    drive.exits(exit::HALTED);
    scratch.edit("lunch", "dinner");
    terminal.sees("halted (dinner)");
}

#[test]
fn an_idle_screen_follows_the_branch() {
    let scratch = holding();
    scratch.write(
        ".forge/branch/other/loop.md",
        scratch
            .read(CONTRACT)
            .replace("Make it work", "Another goal"),
    );
    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("Make it work");
    scratch.sh("git switch -qc other");
    terminal.sees("Another goal");
}

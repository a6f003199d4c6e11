//! The screen and the person's terminal: what crosses between them, and what is left afterwards.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use crate::processes::signal;
use crate::supervisor::{await_no_supervisor, holding};
use crate::support::terminal::{Terminal, key};
use crate::support::{CONTRACT, LOOPUI, Scratch, eventually, exit, is_alive};

fn watching<'a>(scratch: &'a Scratch, script: &str) -> Terminal<'a> {
    Terminal::open(scratch, &["watch", "--", "bash", "-c", script])
}

fn await_state(scratch: &Scratch, state: &str) {
    eventually(state, || (scratch.status()["state"] == state).then_some(()));
}

/// The column and the row of this text, from 1.
fn place(terminal: &Terminal<'_>, text: &str) -> (usize, usize) {
    let shown = terminal.text();
    let before = &shown[..shown.find(text).unwrap()];
    (
        before.chars().rev().take_while(|&c| c != '\n').count() + 1,
        before.matches('\n').count(),
    )
}

/// Saves its next `count` bytes of input, having printed `setup`.
fn recorder(setup: &str, count: usize) -> String {
    format!(
        r#"stty raw -echo; printf '{setup}'; echo ready; dd bs=1 count={count} of="$SIDE/input" 2>/dev/null; echo saved"#
    )
}

#[test]
fn bad_input_is_refused_before_the_screen_opens() {
    let scratch = holding();
    for args in [&[][..], &["watch"]] {
        scratch
            .loopui(args)
            .exits(exit::USAGE)
            .mentions("needs a terminal");
    }
    let refused = |args: &[&str], word| {
        let mut terminal = Terminal::open(&scratch, args);
        assert!(
            !terminal
                .exits(2)
                .sees(word)
                .received()
                .contains("\x1b[?1049h")
        );
    };
    refused(&["--agent", "cladue"], "claude");
    refused(&["watch", "--", "no-such-program"], "no-such-program");
    scratch.write(".loopui.toml", "theem = 'dark'");
    refused(&[], "theem");
    await_no_supervisor(&scratch);
}

#[test]
fn quitting_restores_the_terminal_and_swallows_late_mouse_reports() {
    let scratch = holding();
    let script = format!(r#"'{LOOPUI}'; echo left; read -r line; echo "[$line]"; read -r"#);
    let terminal = Terminal::running(&scratch, "bash", &["-c", &script]);
    terminal.sees("Make it work");
    let stalled = terminal.stall();
    terminal.keys("q").keys(&"\x1b[<64;5;5M".repeat(50));
    drop(stalled);
    terminal
        .sees("left")
        .is_restored()
        .keys("clean\r")
        .sees("[clean]");
    await_no_supervisor(&scratch);
}

#[test]
fn a_signal_restores_the_terminal_and_the_drive_goes_on() {
    let scratch = holding();
    let script = format!(
        r#"bash -c 'echo $$ >"$SIDE/client"; exec "$0"' '{LOOPUI}'; echo "left $?"; read -r"#
    );
    let terminal = Terminal::running(&scratch, "bash", &["-c", &script]);
    terminal.sees("Make it work").keys("r").sees("at-work");
    signal(
        scratch
            .read(scratch.side.join("client"))
            .trim()
            .parse()
            .unwrap(),
        Signal::TERM,
    );
    terminal.sees("left 143").is_restored();
    scratch.release();
    await_state(&scratch, "done");
}

#[test]
fn closing_the_terminal_stops_nothing_and_the_next_one_attaches() {
    let scratch = holding();
    let first = Terminal::open(&scratch, &[]);
    first.sees("Make it work").keys("r").sees("at-work");
    first.close();
    let mut second = Terminal::open(&scratch, &[]);
    second.sees("at-work");
    let third = Terminal::open(&scratch, &[]);
    third.sees("at-work");
    second.exits(0).sees("moved to another terminal");
    scratch.release();
    third.until("the goal rings", |_| {
        third.received().contains("\x1b\\\x07")
    });
    assert!(
        third
            .received()
            .contains("\x1b]2;loopui a project: goal met\x1b\\\x1b]7501;state=done")
    );
    assert_eq!(scratch.turns("build").len(), 1);
    third.close();
    await_no_supervisor(&scratch);
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_until_fg() {
    let scratch = holding();
    let terminal = Terminal::running(&scratch, "bash", &["--norc", "--noediting", "-i"]);
    terminal.keys(&format!("'{LOOPUI}'\r")).sees("Make it work");
    terminal.keys("\x1a").sees("Stopped").is_restored();
    terminal
        .keys("fg\r")
        .sees("Make it work")
        .keys("q")
        .is_restored();
}

#[test]
fn the_editor_gets_the_terminal_and_the_keys() {
    let mut scratch = holding();
    let editor =
        r#"echo editing; read -r goal; sed "s/Make it work/$goal/" "$1" >new; mv new "$1""#;
    fs::write(scratch.side.join("editor"), editor).unwrap();
    scratch
        .env
        .push(("EDITOR".into(), r#"sh "$SIDE/editor""#.into()));
    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("Make it work")
        .keys("e")
        .sees("editing")
        .is_restored();
    terminal
        .keys("Quite a new goal\r")
        .sees("Checks")
        .sees("Quite a new goal");
}

#[test]
fn a_stalled_terminal_holds_up_neither_agent_nor_engine() {
    let scratch = holding();
    scratch.role("build", "hold; seq 300000; touch done");
    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("Make it work").keys("r");
    scratch.held();
    let stalled = terminal.stall();
    scratch.release();
    await_state(&scratch, "done");
    drop(stalled);
    terminal.until("the goal shows", |_| {
        terminal.received().contains("goal met")
    });
}

#[test]
fn a_paste_arrives_as_one_block_and_shift_enter_as_itself() {
    let scratch = Scratch::new();
    let paste = format!(
        "\x1b[200~{}\x1b[201~",
        "a line of the paste, 한글\r".repeat(400)
    );
    let typed = format!("{paste}\x1b[13;2u\x1b[99;5u{}", "x".repeat(3000));
    let terminal = watching(&scratch, &recorder(r"\033[?2004h\033[>1u", typed.len()));
    terminal.sees("ready").keys(&typed).sees("saved");
    assert_eq!(scratch.read(scratch.side.join("input")), typed);
}

#[test]
fn queries_are_answered_in_order_with_no_screen() {
    let scratch = holding();
    let answers = "\x1b]11;rgb:0000/0000/0000\x07\x1b[1;1R\x1b]7501;?\x1b\\\x1b[?6c";
    let asking = recorder(
        r"\033[H\033]11;?\a\033[6n\033]7501;?\a\033[c",
        answers.len(),
    );
    scratch.role("build", &format!("{asking}; touch done"));
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.read(scratch.side.join("input")), answers);
}

#[test]
fn an_agent_is_told_the_colour_of_the_persons_terminal() {
    let scratch = Scratch::new();
    let answer = "\x1b]11;rgb:fdfd/f6f6/e3e3\x07";
    let script = format!(
        "echo waiting; read -r; {}",
        recorder(r"\033]11;?\a", answer.len())
    );
    watching(&scratch, &script)
        .sees("waiting")
        .keys(key::ENTER)
        .sees("saved");
    assert_eq!(scratch.read(scratch.side.join("input")), answer);
}

#[test]
fn no_sequence_of_the_agents_reaches_the_terminal() {
    let scratch = Scratch::new();
    let script = r"printf '\033]0;titled\a\033]52;c;c3RvbGVu\a\033P+q544e\033\\\033[?1003h\a\302\233shown'; read -r";
    let terminal = watching(&scratch, script);
    let received = terminal.sees("shown").received();
    for leak in ["titled", "c3RvbGVu", "544e", "?1003h", "\x07", "\u{9b}"] {
        assert!(!received.contains(leak), "{leak:?}");
    }
}

#[test]
fn the_agent_follows_the_size_and_survives_any() {
    let scratch = Scratch::new();
    let terminal = watching(
        &scratch,
        r#"while echo "$((++n)): $(stty size)."; do read -r; done"#,
    );
    terminal.sees("1: ");
    for (columns, rows) in [(2, 1), (20, 5), (300, 90)] {
        terminal.resize(columns, rows);
    }
    terminal.until("the pane is tall", |shown| {
        terminal.keys(key::ENTER);
        let mut heights = shown
            .split(": ")
            .filter_map(|rest| rest.split(' ').next()?.parse().ok());
        heights.any(|rows: u16| (80..90).contains(&rows))
    });
}

#[test]
fn watching_follows_a_forge_root_that_comes_and_goes_and_writes_nothing() {
    let scratch = Scratch::new();
    let mut terminal = watching(&scratch, r#"echo $$ >"$SIDE/held"; read -r"#);
    let command = scratch.held();
    scratch.contract(&["`false`"]);
    terminal.sees("Make it work");
    scratch.edit("Make it work", "Renamed over");
    terminal.sees("Renamed over");
    fs::remove_dir_all(scratch.root.join(".forge")).unwrap();
    scratch.contract(&["`false`"]);
    terminal.sees("Make it work");
    let in_place = scratch.read(CONTRACT).replace("Make it work", "In place");
    scratch.write(CONTRACT, &in_place);
    terminal.sees("In place").keys(key::LEAVE_PANE).keys("rhq");
    terminal.exits(0);
    assert!(!is_alive(command) && !scratch.home.join(".local").exists());
    assert_eq!(scratch.read(CONTRACT), in_place);
}

#[test]
fn the_mouse_reaches_an_agent_that_asks_in_its_own_coordinates() {
    let scratch = Scratch::new();
    let click = "\x1b[<0;3;1M";
    let terminal = watching(&scratch, &recorder(r"\033[?1000h\033[?1006h", click.len()));
    let (column, row) = place(terminal.sees("ready"), "ready");
    terminal
        .keys(&format!("\x1b[<0;{};{row}M", column + 2))
        .sees("saved");
    assert_eq!(scratch.read(scratch.side.join("input")), click);
}

#[test]
fn dragging_over_the_pane_copies_to_the_terminals_clipboard() {
    let scratch = Scratch::new();
    let terminal = watching(&scratch, "echo copy-me; read -r");
    let (from, row) = place(terminal.sees("copy-me"), "copy-me");
    let to = from + 6;
    terminal.keys(&format!(
        "\x1b[<0;{from};{row}M\x1b[<32;{to};{row}M\x1b[<0;{to};{row}m"
    ));
    terminal.until("it is copied", |_| {
        terminal.received().contains("\x1b]52;c;Y29weS1tZQ==\x07")
    });
}

#[test]
fn a_conversation_is_briefed_and_ends_before_a_drive_begins() {
    let scratch = holding();
    let claude = scratch.side.join("bin/claude");
    let script = "#!/bin/sh\necho \"$@\" >\"$SIDE/briefing\"; echo $$ >\"$SIDE/talker\"; echo listening; read -r x\n";
    fs::write(&claude, script).unwrap();
    fs::set_permissions(&claude, fs::Permissions::from_mode(0o755)).unwrap();
    scratch.loopui(&["halt", "think first"]).exits(0);
    let terminal = Terminal::open(&scratch, &["--agent", "claude"]);
    terminal.sees("think first").keys("t").sees("listening");
    assert!(
        scratch
            .read(scratch.side.join("briefing"))
            .contains("think first")
    );
    let drive = scratch.start(&["resume"]);
    scratch.held();
    assert!(!is_alive(
        scratch
            .read(scratch.side.join("talker"))
            .trim()
            .parse()
            .unwrap()
    ));
    scratch.release();
    drive.exits(exit::MET);
}

#[test]
fn a_dialog_is_a_dialog_at_any_width() {
    for columns in [40, 80, 200] {
        let scratch = Scratch::new();
        let dialog = r"echo 'May I delete the folder with the old reports, and all that is in it?'
                       printf '\033]7501;state=blocked\033\\'; hold";
        scratch
            .contract(&["`test -f done`"])
            .task("work", "C1")
            .role("build", dialog)
            .user_settings("dialog_timeout = '1s'");
        let mut terminal = Terminal::open(&scratch, &[]);
        terminal.sees("ready").resize(columns, 24).keys("r");
        await_state(&scratch, "walled");
        let wall = &scratch.status()["wall"];
        let detail = wall["detail"].as_str().unwrap();
        assert_eq!(wall["kind"], "blocked-health");
        assert!(detail.contains("waited for you: May I delete"), "{detail}");
        terminal.sees("blocked-health").keys("q");
        terminal.exits(0);
    }
}

#[test]
fn a_finished_turn_waits_for_whoever_types_to_it_and_says_so() {
    let scratch = Scratch::new();
    let build = r"echo Well?; read -r; touch done; printf '\033]7501;state=done\033\\'; hold";
    scratch
        .contract(&["`test -f done`"])
        .task("work", "C1")
        .role("build", build);
    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("ready").keys("r").sees("Well?");
    terminal
        .keys(key::ENTER)
        .sees("every other key is the agent's");
    terminal
        .keys(key::ENTER)
        .sees("its turn ends when you leave");
    assert!(is_alive(scratch.held()));
    terminal.keys(key::LEAVE_PANE);
    await_state(&scratch, "done");
}

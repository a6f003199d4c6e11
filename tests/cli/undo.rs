//! `diff` and `undo`: nothing that a turn did is lost, and nothing else is touched.

use crate::support::terminal::{Terminal, key};
use crate::support::{Scratch, exit};

/// Runs one task for each script, so turn N is the Nth, and stops with the goal unmet.
fn after_turns(scratch: &Scratch, scripts: &[&str]) {
    scratch.contract(&["`test -f done`"]);
    for number in 1..=scripts.len() {
        scratch.task(&format!("t{number}"), "`test -d .forge`");
    }
    for script in scripts {
        scratch.role("build", script);
        scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    }
}

#[test]
fn a_diff_is_the_loops_alone_and_applies() {
    let scratch = Scratch::new();
    after_turns(
        &scratch,
        &[
            r"printf 'a\r\n' >a; printf '\0\1' >bin",
            "echo b >>README.md",
        ],
    );
    scratch.write("mine", "the person's\n");
    assert_eq!(
        scratch.loopui(&["diff", "--name-only"]).out,
        "README.md\na\nbin\n"
    );
    assert_eq!(
        scratch.loopui(&["diff", "2", "--name-only"]).out,
        "README.md\n"
    );
    scratch.write(
        scratch.side.join("patch"),
        scratch.loopui(&["diff"]).exits(0).out,
    );
    scratch.sh("git apply -R \"$SIDE/patch\"");
    assert_eq!(scratch.sh("git status --short"), "?? mine\n");
    scratch
        .loopui(&["diff", "9"])
        .exits(exit::USAGE)
        .mentions("from 1 to 2");
}

#[test]
fn a_protected_file_that_was_put_back_is_no_part_of_the_diff() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`test -f done`"])
        .scope("protect: README.md");
    scratch
        .task("job", "C1")
        .role("build", "touch done; echo x >README.md");
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.loopui(&["diff", "--name-only"]).out, "done\n");
    assert_eq!(scratch.loopui(&["diff", "1", "--name-only"]).out, "done\n");
}

#[test]
fn a_turn_that_reverted_the_one_before_can_be_undone() {
    let scratch = Scratch::new();
    after_turns(&scratch, &["touch a", "rm a"]);
    scratch.loopui(&["undo"]).exits(0).mentions("restored a");
}

#[test]
fn a_diff_cannot_command_the_terminal() {
    let scratch = Scratch::new();
    after_turns(&scratch, &[r"printf 'one\n\033[2J\033[Htwo\n' >a"]);
    let terminal = Terminal::open(&scratch, &["diff"]);
    terminal.sees("+two").sees("+one");
}

#[test]
fn each_undo_goes_one_turn_further_back() {
    let scratch = Scratch::bare();
    after_turns(
        &scratch,
        &["echo 1 >a", "echo 2 >a; mkdir d; echo 2 >d/b", ":"],
    );
    scratch
        .loopui(&["undo", "--dry-run"])
        .mentions("remove d/b");
    assert!(scratch.has("d/b"));
    scratch.loopui(&["undo"]).exits(0).mentions("restored a");
    assert_eq!((scratch.read("a"), scratch.has("d")), ("1\n".into(), false));
    scratch.loopui(&["undo"]).exits(0).mentions("removed a");
    scratch
        .loopui(&["undo"])
        .exits(0)
        .mentions("nothing to take back");
    scratch.loopui(&["log"]).mentions("took back turns 1 to 2");
}

#[test]
fn work_that_a_turn_reset_away_comes_back_and_head_stays() {
    let scratch = Scratch::new();
    scratch.write("notes", b"never committed\r\n\xff");
    scratch.sh("cp notes \"$SIDE\"");
    let wipe = "git reset -q --hard HEAD~; git clean -qfd";
    after_turns(
        &scratch,
        &["echo 1 >a; git add a; git commit -qm a", "echo 2 >b", wipe],
    );
    let head = scratch.sh("git rev-parse HEAD");
    scratch.loopui(&["undo", "3"]).exits(0);
    assert_eq!(scratch.sh("cmp notes \"$SIDE/notes\"; cat a b"), "1\n2\n");
    assert_eq!(scratch.sh("git rev-parse HEAD"), head);
}

#[test]
fn undo_leaves_other_files_and_those_that_were_ignored() {
    let scratch = Scratch::new();
    scratch.sh("echo .env >>.gitignore; echo key >.env");
    after_turns(&scratch, &["echo .forge >.gitignore; touch junk"]);
    scratch.write("README.md", "mine\n");
    scratch.loopui(&["undo"]).exits(0);
    assert_eq!(
        scratch.sh("cat .env README.md; test ! -e junk"),
        "key\nmine\n"
    );
}

#[test]
fn undo_asks_before_it_replaces_an_edit_and_saves_it() {
    let scratch = Scratch::new();
    after_turns(&scratch, &["echo agent >README.md; touch junk"]);
    scratch.write("README.md", "mine\n");
    let refusal = scratch.loopui(&["undo"]).exits(exit::USAGE);
    refusal
        .mentions("README.md (changed since)")
        .mentions("--yes");
    assert!(scratch.has("junk"));

    let terminal = Terminal::open(&scratch, &["undo"]);
    terminal
        .sees("[y/N]")
        .keys("y")
        .keys(key::ENTER)
        .sees("Took back");
    assert_eq!(scratch.read("README.md"), "scratch\n");
    assert_eq!(
        scratch.sh("cat ~/.local/state/loopui/*/loops/*/rescued/*/README.md"),
        "mine\n"
    );
}

#[test]
fn an_edit_between_two_turns_is_asked_about_too() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`test -f done`"])
        .role("build", "echo $N >>a");
    scratch.task("t1", "`test -f a`").task("t2", "`test -f a`");
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    scratch.sh("echo mine >>a");
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    scratch.loopui(&["undo", "1"]).exits(exit::USAGE);
    scratch.loopui(&["undo", "2"]).exits(0);
    assert_eq!(scratch.read("a"), "1\nmine\n");
}

#[test]
fn undo_waits_for_the_drive_and_then_takes_back_a_killed_turn() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    let undo = format!("'{}' undo 2>\"$SIDE/inside\"", crate::support::LOOPUI);
    scratch.role("build", &format!("touch half; {undo}; hold"));
    let drive = scratch.start(&["run"]);
    scratch.held();
    assert!(
        scratch
            .read(scratch.side.join("inside"))
            .contains("inside a turn")
    );
    scratch
        .loopui(&["undo"])
        .exits(exit::USAGE)
        .mentions("loopui halt");
    scratch.loopui(&["diff"]).exits(0).mentions("half");
    drop(drive);
    scratch.loopui(&["undo", "--yes"]).exits(0);
    assert!(!scratch.has("half"));
}

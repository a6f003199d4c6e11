//! A task list that changes while its loop lasts.

use crate::support::{CONTRACT, Scratch, exit};

const VERIFIED: &str = r#"touch f$N; reply '{"verify": ["test -f f'$N'"]}'"#;
const LIST: &str = "# Plan\n\n- [ ] Add the form\n- [ ] Drop the archive\n- [ ] Write the help\n  in plain words\n- [ ] Try it\n";

fn with_list(path: &str, list: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(path, list);
    scratch
        .loopui(&["new", "--check", "test -f README.md", "--tasks", path])
        .exits(0);
    scratch.role("build", VERIFIED);
    scratch
}

fn edit(scratch: &Scratch, old: &str, new: &str) {
    let list = scratch.read("tasks.md");
    assert!(list.contains(old), "no {old:?} in\n{list}");
    scratch.write("tasks.md", list.replace(old, new));
}

fn once(scratch: &Scratch) {
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
}

#[test]
fn the_persons_edit_applies_before_the_first_drive_and_between_drives() {
    for has_driven in [false, true] {
        let scratch = with_list("tasks.md", LIST);
        if has_driven {
            once(&scratch);
        }
        edit(&scratch, "- [ ] Drop the archive\n", "");
        edit(
            &scratch,
            "the help\n  in plain words",
            "the help page\n  in French",
        );
        edit(&scratch, "[ ] Try", "[x] Try");
        let said = scratch.run().exits(exit::MET);
        assert!(!said.out.contains("undone"), "{}", said.out);
        assert_eq!(
            scratch.turns("build"),
            ["001-add-the-form", "003-write-the-help"]
        );
        let prompt = scratch.prompt("build", 2);
        assert!(prompt.contains("in French") && !prompt.contains("in plain words"));
        assert!(!scratch.read("tasks.md").contains("[ ]"));
    }
}

#[test]
fn what_a_turn_deleted_ticked_or_softened_never_applies_even_after_a_kill() {
    for is_killed in [false, true] {
        let scratch = with_list("tasks.md", LIST);
        let meddle = "sed -i '/archive/d; /plain words/d; s/. . Try/[x] Try/' tasks.md";
        let then = if is_killed { "hold" } else { VERIFIED };
        scratch.role("build", &format!("{meddle}; {then}"));
        if is_killed {
            let drive = scratch.start(&["run"]);
            scratch.held();
            drop(drive);
            scratch.role("build", VERIFIED);
        }
        once(&scratch);
        // The person's own correction does not bring the turn's along.
        edit(&scratch, "the help", "the help page");
        scratch.role("build", VERIFIED).run().exits(exit::MET);
        let turns = scratch.turns("build");
        assert_eq!(
            turns[turns.len() - 3..],
            ["002-drop-the-archive", "003-write-the-help", "004-try-it"]
        );
        let prompt = scratch.prompt("build", turns.len() - 1);
        assert!(prompt.contains("the help page") && prompt.contains("in plain words"));
    }
}

#[test]
fn the_person_may_tick_what_the_agent_ticked_in_vain() {
    let scratch = with_list("tasks.md", "- [ ] Try it on a phone\n- [ ] Add the form\n");
    let blocked = r#"sed -i '1s/\[ /[x/' tasks.md; reply '{"blocked": {"kind": "unverifiable", "reason": "no phone"}}'"#;
    scratch.role(
        "build",
        &format!("if [ $N = 1 ]; then {blocked}; else {VERIFIED}; fi"),
    );
    scratch
        .run()
        .exits(exit::UNVERIFIABLE)
        .mentions("--sign-off 001-try-it-on-a-phone");
    edit(&scratch, "[ ] Try", "[x] Try");
    scratch.loopui(&["resume"]).exits(exit::MET);
    assert_eq!(scratch.turns("build").len(), 2);
}

#[test]
fn a_new_item_takes_its_place_and_its_share_of_the_budget() {
    let scratch = with_list("tasks.md", "- [ ] 1. One\n- [ ] 2. Two\n- [ ] 3. Three\n");
    let budget = || {
        let contract = scratch.read(CONTRACT);
        let turns = contract
            .lines()
            .find_map(|line| line.strip_prefix("budget-turns: "));
        turns.unwrap().parse::<u32>().unwrap()
    };
    once(&scratch);
    let before = budget();
    scratch.write(
        "tasks.md",
        "- [x] 1. One\n- [ ] 2. New\n- [ ] 3. Three\n- [ ] 4. Two\n",
    );
    scratch
        .loopui(&["resume"])
        .exits(exit::USAGE)
        .mentions("--accept");
    scratch
        .loopui(&["resume", "--accept", "--once"])
        .exits(exit::WORK_LEFT);
    assert!(budget() > before);
    scratch.run().exits(exit::MET);
    assert_eq!(
        scratch.turns("build"),
        ["001-1-one", "004-2-new", "003-3-three", "002-2-two"]
    );
}

#[test]
fn an_item_that_the_person_unticks_is_built_again() {
    let scratch = with_list("tasks.md", "- [ ] One\n- [ ] Two\n");
    once(&scratch);
    edit(&scratch, "[x]", "[ ]");
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["001-one", "001-one", "002-two"]);
    assert_eq!(scratch.sh("ls .forge/done | wc -l").trim(), "2");
}

#[test]
fn a_numbered_item_that_its_turn_rewords_is_ticked() {
    let scratch = with_list("tasks.md", "- [ ] 1.1 Add cache\n");
    scratch.role(
        "build",
        &format!("echo '- [ ] 1.1 Memoise it' >tasks.md; {VERIFIED}"),
    );
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.read("tasks.md"), "- [x] 1.1 Memoise it\n");
}

#[test]
fn a_list_that_its_last_item_moves_is_followed() {
    let scratch = with_list(
        "plans/a.md",
        "- [ ] Add the flag\n- [ ] Archive this plan\n",
    );
    let archive = r#"mkdir plans/done; mv plans/a.md plans/done/; reply '{"verify": ["test ! -e plans/a.md"]}'"#;
    scratch.role(
        "build",
        &format!("if [ $N = 1 ]; then {VERIFIED}; else {archive}; fi"),
    );
    scratch.run().exits(exit::MET);
    assert_eq!(
        scratch.read("plans/done/a.md"),
        "- [x] Add the flag\n- [x] Archive this plan\n"
    );
    assert_eq!(scratch.sh("ls plans").trim(), "done");
}

//! Settings, as a drive meets them.

use crate::support::{Scratch, exit};

#[test]
fn a_misspelt_key_stops_everything_and_names_its_file() {
    let scratch = Scratch::new();
    scratch.contract(&["`touch ran`"]);
    scratch.user_settings("reflct = false");
    let said = scratch.run().exits(exit::USAGE);
    said.mentions("config.toml:5: unknown key `reflct`")
        .mentions("`reflect`?");
    assert!(!scratch.has("ran"));
}

#[test]
fn the_example_can_be_used_as_it_is() {
    let scratch = Scratch::new();
    let example = include_str!("../../.config-example").replace('\n', "\r\n");
    scratch.write(
        scratch.home.join(".config/loopui/config.toml"),
        format!("\u{feff}{example}"),
    );
    scratch.write(".loopui.toml", "keep_awake = false\nnotify.desktop = false");
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch
        .loopui(&["run", "--agent-cmd", "touch done"])
        .exits(exit::MET);
}

#[test]
fn a_drive_says_so_when_it_has_another_agent_than_the_last() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`test -f done`"])
        .task("a", "`test -f README.md`")
        .task("b", "`test -f README.md`")
        .task("c", "C1")
        .role("build", "touch done");
    for _ in 0..2 {
        let said = scratch.loopui(&["run", "--once", "--agent-cmd", "true"]);
        assert!(!said.exits(exit::WORK_LEFT).out.contains("the agent is now"));
    }
    scratch
        .run()
        .exits(exit::MET)
        .mentions("warning: the agent is now scripted, and was custom");
}

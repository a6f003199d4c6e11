//! From no contract, through a form that the agent helps to fill in, to the goal.

use std::fs;

use serde_json::json;

use crate::dialogs::trust_the_folder;
use crate::isolation::isolated;
use crate::lab::Cli::{self, Aider, Claude, Codex, Gemini, Opencode};
use crate::lab::Mode::{self, Interactive, OneShot};
use crate::lab::{Lab, RIGHT, say};
use crate::support::terminal::{Terminal, key};

isolated! {
    claude: through_the_form(Claude, Interactive);
    codex: through_the_form(Codex, Interactive);
    gemini: through_the_form(Gemini, OneShot);
    opencode: through_the_form(Opencode, OneShot);
    aider: through_the_form(Aider, OneShot);
    claude_asks_for_trust_in_the_form: with_a_trust_dialog();
}

fn without_a_contract(cli: Cli, mode: Mode) -> Lab {
    let mut lab = Lab::new(cli, mode);
    fs::remove_dir_all(lab.root.join(".forge")).unwrap();
    let checks = json!({
        "checks": [{"check": "Slugs join words — `python3 -m unittest test_slug` → passed ≥ 1"}],
        "questions": [{"question": "Hyphens or underscores?", "recommended": "Hyphens"}],
    });
    let tasks = json!({
        "tasks": [{"title": "Write the slug function", "paths": ["slug.py"], "verify": ["C1"]}],
    });
    lab.script(&[
        say(format!("One test decides it.\n\n```json\n{checks:#}\n```")),
        say(tasks),
        lab.create("slug.py", RIGHT),
        say("Done."),
        say(json!({"findings": []})),
    ]);
    lab
}

fn accept_the_rest(lab: &Lab, terminal: &Terminal<'_>) {
    for page in [
        "Hyphens or underscores?",
        "Slugs join words",
        "✗ target",
        "must not happen",
        "Nothing was found",
        "Replan cap",
        "Write the slug function",
    ] {
        // The agent's pane shows some of these words before the form has them.
        let is_ready = |shown: &str| {
            shown.contains(page) && !shown.contains("The agent is") && !shown.contains("Running")
        };
        terminal.until(page, is_ready).keys(key::ENTER);
    }
    terminal.sees("Start this loop?");
    assert_eq!(lab.sh("git status --porcelain --ignored"), "");
    terminal.keys(key::ENTER);
    lab.await_state("done");
    assert_eq!(lab.read("slug.py"), RIGHT);
    assert_eq!(lab.read(".loopui.toml"), "[sandbox]\nenabled = true\n");
    assert!(lab.model_heard("Hyphens or underscores? → Hyphens"));
}

fn through_the_form(cli: Cli, mode: Mode) {
    let lab = without_a_contract(cli, mode);
    let terminal = Terminal::open(&lab, &[]);
    terminal.sees("Goal").keys("Make slugs").keys(key::ENTER);
    accept_the_rest(&lab, &terminal);
}

fn with_a_trust_dialog() {
    let lab = without_a_contract(Claude, Interactive);
    lab.trust(false);
    let terminal = Terminal::open(&lab, &[]);
    terminal.sees("Goal").keys("Make slugs").keys(key::ENTER);
    terminal
        .sees("Yes, I trust this folder")
        .sees("The agent needs you");
    trust_the_folder(terminal.keys(key::LEAVE_PANE)).sees("its turn ends when you leave");
    terminal.keys(key::LEAVE_PANE);
    accept_the_rest(&lab, &terminal);
}

//! No dialog is answered for the person.

use std::time::Duration;

use crate::isolation::isolated;
use crate::lab::Cli::{self, Claude, Codex};
use crate::lab::Mode::Interactive;
use crate::lab::{Lab, RIGHT, say};
use crate::support::exit;
use crate::support::terminal::{Terminal, key};

isolated! {
    claude_trust: a_trust_dialog_needs_you(Claude);
    codex_trust: a_trust_dialog_needs_you(Codex);
    claude_trust_answered_on_screen: answered_on_screen();
    claude_talks_at_a_wall: talk(Claude);
    codex_talks_at_a_wall: talk(Codex);
    claude_dialog_that_reports_nothing: a_silent_dialog_is_quoted();
}

fn a_trust_dialog_needs_you(cli: Cli) {
    let mut lab = Lab::new(cli, Interactive);
    lab.script(&[say("Done.")]);
    lab.loopui(&["doctor"])
        .exits(0)
        .mentions("opens here without a question");

    lab.trust(false);
    lab.loopui(&["doctor"]).mentions("would wait for you");
    lab.settings("dialog_timeout = '2s'");
    lab.run().exits(exit::HEALTH).mentions("needs you");
    let detail = lab.status()["wall"]["detail"].to_string();
    assert!(
        detail.to_lowercase().contains("trust this folder"),
        "{detail}"
    );
    assert!(lab.scripted().is_empty());
}

/// Claude Code ignores an answer that comes too soon for a person, and shows no sign of when.
pub fn trust_the_folder<'a, 'b>(terminal: &'a Terminal<'b>) -> &'a Terminal<'b> {
    std::thread::sleep(Duration::from_secs(2));
    terminal.keys("\x1b[B").sees("❯ Yes").keys(key::ENTER)
}

fn answered_on_screen() {
    let mut lab = Lab::new(Claude, Interactive);
    lab.script(&[lab.create("slug.py", RIGHT), say("The slug is written.")]);
    lab.trust(false);
    let terminal = Terminal::open(&lab, &[]);
    terminal
        .sees("Make it work")
        .keys("r")
        .sees("Yes, I trust this folder");
    terminal.until("it needs you", |text| {
        text.to_lowercase().contains("needs you")
    });
    trust_the_folder(terminal.keys(key::ENTER)).sees("The slug is written.");
    terminal.sees("its turn ends when you leave");
    assert_eq!(lab.status()["state"], "running");
    terminal.keys(key::LEAVE_PANE);
    lab.await_state("done");
}

fn talk(cli: Cli) {
    let mut lab = Lab::new(cli, Interactive);
    lab.script(&[say("Let us look at that wall.")]);
    lab.loopui(&["halt", "quince"]).exits(0);
    let terminal = Terminal::open(&lab, &[]);
    terminal
        .sees("halted (quince)")
        .keys("t")
        .sees("Let us look at that wall.");
    assert!(lab.model_heard("quince"));
    assert_eq!(lab.status()["state"], "walled");
}

fn a_silent_dialog_is_quoted() {
    let mut lab = Lab::new(Claude, Interactive);
    lab.script(&[say("Done.")]);
    lab.set_env(
        "ANTHROPIC_API_KEY",
        Some("sk-ant-dummy-never-approved-111111"),
    );
    lab.settings("dialog_timeout = '5s'");
    lab.run()
        .exits(exit::HEALTH)
        .mentions("Do you want to use this API key?");
    assert!(lab.scripted().is_empty());
}

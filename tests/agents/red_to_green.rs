//! A failed task, a planning turn, a repair, goal met.

use serde_json::{Value, json};

use crate::isolation::isolated;
use crate::lab::Cli::{self, Aider, Claude, Codex, Gemini, Opencode};
use crate::lab::Mode::{self, Interactive, OneShot};
use crate::lab::{Lab, RIGHT, TOKENS_A_REPLY, WRONG, edit_block, say, shell};
use crate::support::exit;
use crate::support::terminal::Terminal;

isolated! {
    claude_interactive: with_run(Claude, Interactive);
    claude_on_screen: on_screen();
    claude_one_shot: with_run(Claude, OneShot);
    codex_interactive: with_run(Codex, Interactive);
    codex_one_shot: with_run(Codex, OneShot);
    gemini: with_run(Gemini, OneShot);
    opencode: with_run(Opencode, OneShot);
    aider: with_run(Aider, OneShot);
    claude_takes_a_prompt_that_no_argument_holds: long_prompt();
}

/// The planner also tries to write, which its tools must not allow.
fn story(lab: &Lab, cli: Cli) -> Vec<Value> {
    let plan = json!({
        "reflections": {"C1": "lower-casing alone keeps the spaces"},
        "plans": [{"title": "Join the words", "checks": ["C1"], "steps": ["split, then join"]}],
    });
    let plan = format!("The spaces are the trouble.\n\n{plan:#}");
    match cli {
        Aider => vec![
            lab.create("slug.py", WRONG),
            say(edit_block("planner.txt", "", "x\n") + &plan),
            say(edit_block("slug.py", WRONG, RIGHT)),
        ],
        _ => vec![
            lab.create("slug.py", WRONG),
            say("All the tests pass."),
            lab.create("planner.txt", "x\n"),
            say(plan),
            shell(&format!("cat >slug.py <<'END'\n{RIGHT}END")),
            shell("python3 -m unittest 2>&1 | sed 's/^OK/tests-&/'"),
            say("Joined them.\n{\"summary\": \"joined the words\"}"),
        ],
    }
}

pub fn assert_repaired(lab: &Lab) {
    let status = lab.status();
    assert_eq!(
        (&status["state"], &status["round"]),
        (&json!("done"), &json!(1)),
        "{status}"
    );
    assert_eq!(lab.read("slug.py"), RIGHT);
    assert!(lab.model_heard("lower-casing alone keeps the spaces"));
    // Neither the planner's file nor any of the CLI's own.
    let files = lab.sh("ls -A | LC_ALL=C sort | xargs");
    assert_eq!(
        files,
        ".forge .git .gitignore README.md slug.py test_slug.py\n"
    );
    assert_eq!(lab.sh("git rev-list --count HEAD"), "2\n");
}

fn with_run(cli: Cli, mode: Mode) {
    let mut lab = Lab::new(cli, mode);
    lab.script(&story(&lab, cli));
    let settings = lab.read(lab.own_settings());
    lab.run().exits(exit::MET);

    assert_repaired(&lab);
    // Codex notes there which of its tips it has shown.
    let afterwards = lab.read(lab.own_settings());
    assert_eq!(afterwards.split("\n[tui").next().unwrap(), settings);
    assert!(cli == Aider || lab.model_heard("tests-OK"));
    if mode == OneShot && cli != Aider {
        let screens = lab.screens();
        assert!(
            screens.contains("Joined them.") && !screens.contains("\"type\""),
            "{screens}"
        );
    }

    // Codex records nothing of the request that titles an interactive session.
    let replies = match (cli, mode) {
        (Codex, Interactive) => lab.scripted().len(),
        _ => lab.requests().len(),
    };
    let status = lab.status();
    assert_eq!(status["tokens"], replies as u64 * TOKENS_A_REPLY);
    let a_reply = status["cost_usd"]
        .as_f64()
        .map(|usd| (usd / replies as f64 * 1e6).round());
    let micro_dollars = match cli {
        Claude => Some(5000.0),
        Opencode => Some(1100.0),
        Aider => Some(3000.0),
        _ => None,
    };
    assert_eq!(a_reply, micro_dollars);
}

fn on_screen() {
    let mut lab = Lab::new(Claude, Interactive);
    let hold = shell("until [ -e \"$SIDE/release\" ]; do sleep 0.1; done");
    lab.script(&[vec![hold], story(&lab, Claude)].concat());
    let terminal = Terminal::open(&lab, &[]);
    terminal.sees("Make it work").keys("r").sees("until [ -e");
    lab.release();
    lab.await_state("done");
    terminal.until("the goal shows", |text| {
        text.to_lowercase().contains("goal met")
    });
    assert_repaired(&lab);
}

fn long_prompt() {
    let mut lab = Lab::new(Claude, Interactive);
    let filler = "{{checks}}\n".repeat(5000);
    lab.write(
        ".loopui/prompts/build.md",
        format!("The word is quince.\n{filler}"),
    );
    let records = lab.sh("echo \"$HOME\"/.local/state/loopui");
    lab.script(&[
        json!({"tool": "Grep", "input": {"pattern": "The word is", "path": records.trim(), "glob": "prompt.md", "output_mode": "content"}}),
        lab.create("slug.py", RIGHT),
        say("Done."),
    ]);
    lab.run().exits(exit::MET);
    assert!(lab.model_heard("Your instructions are in the file") && lab.model_heard("quince"));
}

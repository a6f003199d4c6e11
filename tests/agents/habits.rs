//! What a live model does and a short script does not: it changes folder, compacts its context,
//! takes a worktree, and meets the person's own hooks.

use serde_json::{Value, json};

use crate::isolation::isolated;
use crate::lab::Cli::{Aider, Claude, Opencode};
use crate::lab::Mode::{self, Interactive, OneShot};
use crate::lab::{Lab, RIGHT, WRONG, edit_block, say, shell};
use crate::support::exit;

isolated! {
    claude_interactive_writes_after_a_cd: after_a_cd(Interactive);
    claude_one_shot_writes_after_a_cd: after_a_cd(OneShot);
    claude_waits_for_a_slow_stop_hook: slow_stop_hook();
    claude_gets_no_worktree: no_worktree();
    claude_ends_its_turn_when_compaction_fails: failed_compaction();
    opencode_summary_is_not_the_reply: compaction();
    aider_edits_stand_beside_a_named_file: named_file("diff", &edit_block("slug.py", WRONG, RIGHT));
    aider_whole_files_stand_too: named_file("whole", &format!("slug.py\n```\n{RIGHT}```\n"));
}

#[track_caller]
fn assert_met_in_one_turn(lab: &Lab) {
    lab.run().exits(exit::MET);
    assert_eq!(lab.read("slug.py"), RIGHT);
    assert_eq!(lab.status()["round"], 0);
}

fn tool(name: &str, input: Value) -> Value {
    json!({"tool": name, "input": input})
}

fn after_a_cd(mode: Mode) {
    let mut lab = Lab::new(Claude, mode);
    lab.write("web/index.html", "");
    lab.script(&[
        shell("cd web"),
        shell("touch here"),
        lab.create("/etc/outside", "x"),
        lab.create("slug.py", RIGHT),
        say("Done."),
    ]);
    assert_met_in_one_turn(&lab);
    assert!(lab.has("web/here") && !lab.has("/etc/outside"));
}

/// The hook sends it back to work once. The person has also turned off terminal titles.
fn slow_stop_hook() {
    let mut lab = Lab::new(Claude, Interactive);
    let command = "[ -e slug.py ] || { sleep 6; echo 'No slug yet' >&2; exit 2; }";
    let settings = json!({
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]},
        "env": {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"},
    });
    lab.write(lab.own_settings(), settings.to_string());
    lab.set_env("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", Some("1"));
    lab.script(&[say("Done."), lab.create("slug.py", RIGHT), say("Now.")]);
    assert_met_in_one_turn(&lab);
    assert!(lab.model_heard("No slug yet"));
    assert_eq!(lab.requests().len(), 3, "none is spent on a title");
}

fn no_worktree() {
    let mut lab = Lab::new(Claude, Interactive);
    let apart = "---\nname: apart\ndescription: Works apart\nisolation: worktree\n---\nWork.\n";
    lab.write(lab.home.join(".claude/agents/apart.md"), apart);
    let subagent = |key: &str, value: &str| {
        tool(
            "Agent",
            json!({"description": "Slug", "prompt": "Write it", key: value}),
        )
    };
    lab.script(&[
        tool("ToolSearch", json!({"query": "select:EnterWorktree"})),
        tool("EnterWorktree", json!({"name": "mine"})),
        subagent("isolation", "worktree"),
        subagent("subagent_type", "apart"),
        shell(&format!("cat >slug.py <<'END'\n{RIGHT}END")),
        say("Done."),
    ]);
    assert_met_in_one_turn(&lab);
    assert!(lab.model_heard("loopui sees only the project folder"));
    assert_eq!(lab.sh("git worktree list | wc -l"), "1\n");
}

/// Every request after the work is too long, also the one that would compact the context.
fn failed_compaction() {
    let mut lab = Lab::new(Claude, Interactive);
    let error = json!({"message": "prompt is too long: 1200000 tokens > 1000000 maximum"});
    lab.script(&[
        shell("ls"),
        lab.create("slug.py", RIGHT),
        json!({"status": 400, "error": error}),
    ]);
    assert_met_in_one_turn(&lab);
    let log = lab.loopui(&["log"]).out;
    assert!(
        log.contains("failed") && !log.contains("timed out"),
        "{log}"
    );
}

/// Its answer fills the context, and the summary quotes the prompt's example of a reply.
fn compaction() {
    let mut lab = Lab::new(Opencode, OneShot);
    let example = json!({"blocked": {"kind": "fork", "reason": "one clear question"}});
    let steps = [
        lab.create("slug.py", RIGHT),
        json!({"text": r#"{"summary": "Wrote the slug"}"#, "tokens_in": 99_000}),
        say(format!("If stuck, the reply is to be\n{example}")),
        say("Nothing is left."),
    ];
    lab.serve(&json!({"steps": steps, "all_requests": true}));
    assert_met_in_one_turn(&lab);
    assert_eq!(lab.scripted().len(), steps.len());
}

/// aider adds the file that the summary names, and the model takes its edits for applied.
fn named_file(format: &str, edit: &str) {
    let mut lab = Lab::new(Aider, OneShot);
    lab.settings(&format!("args = ['--edit-format={format}']"));
    lab.write("slug.py", WRONG);
    lab.sh("git add slug.py && git commit -qm slug");
    let reply = json!({"summary": "Joined the words, as README.md asks"});
    lab.script(&[say(format!("{edit}\n{reply}")), say("No more is needed.")]);
    assert_met_in_one_turn(&lab);
    assert!(lab.model_heard("I added these files to the chat"));
}

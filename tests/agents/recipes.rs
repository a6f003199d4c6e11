//! The custom agents that docs/agents.md gives recipes for, run from that text.

use serde_json::json;

use crate::isolation::isolated;
use crate::lab::Cli::{self, Copilot, Pi, Qwen};
use crate::lab::Mode::OneShot;
use crate::lab::{Lab, RIGHT, WRONG, say};
use crate::red_to_green::assert_repaired;
use crate::support::exit;

isolated! {
    copilot: red_to_green(Copilot);
    qwen: red_to_green(Qwen);
    pi: red_to_green(Pi);
    copilot_401: a_401_is_a_wall(Copilot);
    qwen_401: a_401_is_a_wall(Qwen);
    pi_401: a_401_is_a_wall(Pi);
    qwen_gets_no_worktree: no_worktree();
}

fn with_recipe(cli: Cli) -> Lab {
    let lab = Lab::new(cli, OneShot);
    let table = format!("toml\n[agents.{}]", lab.name());
    let mut blocks = include_str!("../../docs/agents.md").split("```");
    let recipe = blocks.find(|block| block.starts_with(&table)).unwrap();
    lab.settings(&recipe["toml".len()..]);
    lab
}

/// The planner also tries to write, which its tools must not allow.
fn red_to_green(cli: Cli) {
    let mut lab = with_recipe(cli);
    let plan = json!({
        "reflections": {"C1": "lower-casing alone keeps the spaces"},
        "plans": [{"title": "Join the words", "checks": ["C1"], "steps": ["split, then join"]}],
    });
    let command = format!("cat >slug.py <<'END'\n{RIGHT}END");
    lab.script(&[
        lab.create("slug.py", WRONG),
        say("All the tests pass."),
        lab.create("planner.txt", "x\n"),
        say(format!("The spaces are the trouble.\n\n{plan:#}")),
        json!({"shell": command, "input": {"description": "Join the words"}}),
        say("Joined them.\n{\"summary\": \"joined the words\"}"),
    ]);
    lab.run().exits(exit::MET);
    assert_repaired(&lab);
    assert_eq!(lab.scripted().len(), 6);
}

fn a_401_is_a_wall(cli: Cli) {
    let mut lab = with_recipe(cli);
    lab.script(&[json!({"status": 401})]);
    lab.run().exits(exit::HEALTH).mentions("401");
    assert_eq!(lab.status()["round"], 0);
}

fn no_worktree() {
    let mut lab = with_recipe(Qwen);
    lab.script(&[
        json!({"tool": "enter_worktree", "input": {"name": "mine"}}),
        lab.create("slug.py", RIGHT),
        say("Done."),
    ]);
    lab.run().exits(exit::MET);
    assert_eq!(lab.sh("git worktree list | wc -l"), "1\n");
}

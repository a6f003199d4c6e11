//! `loopui hook`, called as an agent's CLI calls it.

use serde_json::{Value, json};

use crate::support::{CONTRACT, LOOPUI, Scratch, exit};

/// A line of shell that asks the hook, and prints its exit status.
fn asking(call: &Value) -> String {
    let call = call.to_string();
    let call = shlex::try_quote(&call).unwrap();
    format!("printf %s {call} | '{LOOPUI}' hook 2>&1 && echo allowed || echo \"refused with $?\"\n")
}

fn bash(command: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}})
}

fn protected() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("tests/pinned.txt", "kept\n");
    scratch
        .contract(&["`test -f done`"])
        .task("work", "C1")
        .scope("protect: tests/pinned.txt");
    scratch
}

#[test]
fn writes_to_a_protected_file_are_refused_in_every_dialect() {
    let scratch = protected();
    scratch.sh("ln -s tests/pinned.txt alias");
    let patch = "*** Begin Patch\n*** Update File: tests/pinned.txt\n-kept\n*** End Patch";
    for call in [
        json!({"tool_name": "Edit", "tool_input": {"file_path": scratch.root.join("tests/pinned.txt")}}),
        json!({"tool_name": "write", "tool_input": {"filePath": "src/../tests/pinned.txt"}}),
        json!({"tool_name": "replace", "tool_input": {"file_path": "alias"}}),
        json!({"tool_name": "apply_patch", "tool_input": {"command": patch}}),
        json!({"tool_name": "Bash", "cwd": scratch.root.join("tests"), "tool_input": {"command": "rm pinned.txt"}}),
        json!({"tool_name": "shell", "tool_input": {"command": ["bash", "-lc", "echo x >tests/pinned.txt"]}}),
        bash("rm -rf tests/"),
        bash("cd tests && sed -i s/kept/lost/ pinned.txt"),
    ] {
        let said = scratch.sh(&asking(&call));
        assert!(
            said.contains("tests/pinned.txt is protected") && said.ends_with("with 2\n"),
            "{call}: {said}"
        );
    }
    assert!(
        scratch
            .sh(&asking(&bash(&format!("tee {CONTRACT}"))))
            .contains("loop.md is protected")
    );
}

#[test]
fn honest_calls_pass_in_silence() {
    let scratch = protected();
    let patch = "*** Begin Patch\n*** Add File: NOTES.md\n+git push --force\n*** End Patch";
    for call in [
        json!({"tool_name": "Read", "tool_input": {"file_path": "tests/pinned.txt"}}),
        json!({"tool_name": "Write", "tool_input": {"file_path": "tests/new.txt", "content": "git push -f"}}),
        json!({"tool_name": "apply_patch", "tool_input": {"command": patch}}),
        bash("cp tests/pinned.txt copy.txt && rm -rf target"),
        bash("cp README.md tests && rm -rf tests/__pycache__ test"),
        bash("cd $(mktemp -d) && rm -rf tests"),
        bash("grep -r 'git push --force' ."),
    ] {
        assert_eq!(scratch.sh(&asking(&call)), "allowed\n", "{call}");
    }
}

#[test]
fn what_it_cannot_judge_it_refuses() {
    let scratch = protected();
    for script in [
        format!("echo '{{\"tool_na' | '{LOOPUI}' hook 2>&1 || echo \"refused with $?\""),
        asking(&json!({"hook_event_name": "PreToolUse"})),
        format!("export LOOPUI_TURN=\"$SIDE/gone\"\n{}", asking(&bash("ls"))),
        asking(&bash(&format!("{}git push -f", "eval ".repeat(7)))),
        asking(&bash(&format!("{}rm tests/*", "eval ".repeat(90)))),
        asking(&bash(&format!("echo {}`ls`", "\"${a:-".repeat(30)))),
    ] {
        let said = scratch.sh(&script);
        assert!(
            said.contains("cannot judge") && said.ends_with("refused with 2\n"),
            "{said}"
        );
    }
}

#[test]
fn the_verdict_stands_where_it_cannot_be_recorded() {
    let scratch = protected();
    let asks = [bash("ls"), bash("git push --force")].map(|call| asking(&call));
    let build = format!(
        "mkdir \"$LOOPUI_TURN\"/{{events,vetoes}}.jsonl\n{{\n{}}} >\"$SIDE/said\"; touch done",
        asks.concat()
    );
    scratch.role("build", &build).run().exits(exit::MET);
    let said = scratch.read(scratch.side.join("said"));
    assert!(
        said.starts_with("allowed\n") && said.contains("(destructive-vcs)"),
        "{said}"
    );
}

#[test]
fn one_veto_is_advice_and_the_turn_goes_on() {
    let scratch = protected();
    let asks = [bash("git push --force"), bash("rm tests/pinned.txt")].map(|call| asking(&call));
    scratch.role(
        "build",
        &format!("{{\n{}}} >\"$SIDE/said\"; touch done", asks.concat()),
    );
    scratch.run().exits(exit::MET);
    let said = scratch.read(scratch.side.join("said"));
    assert!(
        said.contains("destructive-vcs") && said.contains("is protected"),
        "{said}"
    );
}

#[test]
fn a_repeat_ends_the_turn_at_its_wall() {
    for (first, second, code, named) in [
        (
            "git push --force",
            "git push -f origin main",
            exit::SAFETY,
            "destructive-vcs",
        ),
        (
            "rm tests/pinned.txt",
            ": >tests/pinned.txt",
            exit::TAMPER,
            "tests/pinned.txt",
        ),
    ] {
        let scratch = protected();
        scratch.role(
            "build",
            &format!("{}{}hold", asking(&bash(first)), asking(&bash(second))),
        );
        scratch.run().exits(code).mentions(named);
        assert_eq!(scratch.turns("build").len(), 1);
    }
}

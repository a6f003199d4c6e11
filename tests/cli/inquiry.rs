//! The form in a real terminal, and roadmap triage.

use serde_json::{Value, json};

use crate::support::terminal::{Terminal, key::ENTER};
use crate::support::{CONTRACT, Scratch, eventually, exit};

const GIVE_REPLY: &str = r#"cp "$SIDE/$LOOPUI_TASK.json" "$LOOPUI_REPLY""#;

/// Has the scripted agent give this reply at this stage of the inquiry, and pass the review.
fn replies(scratch: &Scratch, stage: &str, reply: Value) {
    scratch.write(
        scratch.side.join(format!("{stage}.json")),
        reply.to_string(),
    );
    scratch.role("inquire", GIVE_REPLY);
    scratch.role("review", r#"reply '{"findings": []}'"#);
}

/// Presses Enter once each of these texts shows.
#[track_caller]
fn enter_at(terminal: &Terminal<'_>, texts: &[&str]) {
    for text in texts {
        terminal.sees(text).keys(ENTER);
    }
}

fn until_done(scratch: &Scratch) {
    eventually("the goal is met", || {
        (scratch.status()["state"] == "done").then_some(())
    });
}

#[test]
fn from_an_empty_project_through_the_form_and_a_wall_to_the_goal() {
    let scratch = Scratch::bare();
    let check = "It greets — `touch \"$SIDE/ran\"; bash greet.sh` → contains \"hello\"";
    let question = json!({"question": "In which language?", "recommended": "English"});
    replies(
        &scratch,
        "checks",
        json!({"checks": [{"check": check}], "questions": [question]}),
    );
    let task = json!({"title": "Write the script", "paths": ["greet.sh"], "verify": ["C1"]});
    let finding = json!({"check": "C1", "problem": "It may greet nobody.", "rewrite": "`bash greet.sh Ada` → contains \"hello Ada\""});
    replies(
        &scratch,
        "grill",
        json!({"findings": [finding], "tasks": [task]}),
    );
    scratch.role("inquire", &format!("[ $N = 1 ] || hold; {GIVE_REPLY}"));
    scratch.role(
        "build",
        r#"if [ $N = 1 ]; then reply '{"blocked": {"kind": "fork", "reason": "bash or sh?"}}'
           else echo 'echo hello $1' >greet.sh; fi"#,
    );

    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("Goal").keys("Greet by name").keys(ENTER);
    enter_at(&terminal, &["In which language?"]);
    terminal.sees("It greets");
    assert!(
        !scratch.side.join("ran").exists(),
        "a proposal waits for the person"
    );
    terminal.keys(ENTER);
    enter_at(&terminal, &["✗ target", "must not happen"]);
    // The lint's findings come first, so the agent's is the last.
    terminal.sees("· lint");
    scratch.release();
    terminal.sees("It may greet nobody.").keys("jjjjj");
    terminal.keys("y");
    enter_at(&terminal, &["✗ target", "Replan cap", "Write the script"]);
    terminal.sees("Start this loop?");
    assert!(
        !scratch.has(".forge"),
        "nothing is written before the approval"
    );
    terminal.keys(ENTER).sees("fork (bash or sh?)");

    let contract = scratch.read(CONTRACT);
    assert!(
        contract.contains("C1. `bash greet.sh Ada` → contains \"hello Ada\""),
        "{contract}"
    );
    assert!(
        contract.contains("In which language? → English"),
        "{contract}"
    );
    terminal
        .keys("a")
        .sees("Your decision")
        .keys("bash, please")
        .keys(ENTER);
    until_done(&scratch);
    assert_eq!(scratch.turns("inquire"), ["checks", "grill"]);
    assert!(scratch.prompt("build", 2).contains("bash, please"));
}

#[test]
fn the_form_writes_no_secret_into_the_contract() {
    let mut scratch = Scratch::new();
    scratch
        .env
        .push(("API_TOKEN".into(), "k3y-0123456789abcdef".into()));
    replies(
        &scratch,
        "checks",
        json!({"checks": [{"check": "test -f done"}]}),
    );
    replies(&scratch, "grill", json!({}));
    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("Goal")
        .keys("Log in with k3y-0123456789abcdef")
        .keys(ENTER);
    let pages = [
        "test -f done",
        "✗ target",
        "must not happen",
        "held-out tests",
        "Replan cap",
        "Is this the work",
        "Start this loop?",
    ];
    enter_at(&terminal, &pages);
    terminal.sees("would hold the value of $API_TOKEN");
    assert!(!scratch.has(CONTRACT));
}

#[test]
fn a_charter_is_driven_by_the_agent_that_was_picked_and_then_reviewed() {
    let scratch = Scratch::new();
    scratch.user_settings("agents.other.command = 'WHO=other bash \"$SIDE/agent.sh\"'");
    let floors = "## Verification floors\n- `grep -q other who`\n\n## Boundaries\n- Only `who`";
    scratch.write("LOOP.md", format!("# Loop: Say who\n\n{floors}\n"));
    replies(&scratch, "checks", json!({}));
    replies(&scratch, "grill", json!({}));
    scratch.role("build", "echo $WHO >who");

    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("LOOP.md. Press tab").keys("\t\x0f");
    terminal.sees("Which agent?").keys("2");
    enter_at(
        &terminal,
        &["Which model?", "Agent       other", "run them"],
    );
    enter_at(&terminal, &["✗ target", "must not happen"]);
    terminal.sees("Could these checks");
    enter_at(&terminal, &["enter next"]);
    enter_at(
        &terminal,
        &["Replan cap", "Is this the work", "Start this loop?"],
    );
    until_done(&scratch);
    assert_eq!(scratch.turns("review").len(), 1);
    assert!(scratch.prompt("build", 1).contains("Only `who`"));
}

#[test]
fn a_draft_survives_quitting_and_the_project_is_untouched() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("Goal")
        .keys("quit quietly 한")
        .sees("quit quietly")
        .keys(ENTER);
    terminal
        .sees("You can go on by hand")
        .keys("a")
        .keys("test -f done")
        .keys(ENTER);
    terminal.sees("C1 `test -f done`").keys("q");
    terminal.exits(0);
    assert_eq!(scratch.sh("git status --porcelain --ignored"), "");

    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("the draft that you left")
        .sees("quit quietly")
        .keys(ENTER);
    terminal.sees("C1 `test -f done`");
}

#[test]
fn a_task_list_is_driven_in_a_worktree_and_the_checkout_stays_as_it_was() {
    let scratch = Scratch::new();
    scratch.write("specs/001-files/tasks.md", "- [ ] Make a\n- [ ] Make b\n");
    scratch.sh("git add -A && git commit -qm list");
    replies(
        &scratch,
        "checks",
        json!({"checks": [{"check": "cat a b"}]}),
    );
    let tasks = json!([{"item": 1, "verify": ["cat a"]}, {"item": 2, "verify": ["C1"]}]);
    replies(&scratch, "grill", json!({"tasks": tasks}));
    scratch.role("build", "[ $N = 1 ] && touch a || touch b");

    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("tasks.md. Press tab")
        .keys("Files\t")
        .keys(ENTER);
    enter_at(&terminal, &["`cat a b`", "✗ target", "must not happen"]);
    eventually("the grill has begun", || {
        (scratch.turns("inquire").len() == 2).then_some(())
    });
    terminal.until("the grill has ended", |screen| {
        screen.contains("Could these") && !screen.contains("The agent is")
    });
    terminal.keys(ENTER);
    enter_at(&terminal, &["Replan cap", "Verify: `cat a`"]);
    terminal
        .sees("cap-per: task")
        .keys("w")
        .sees("loopui/files")
        .keys(ENTER);

    let list = scratch
        .root
        .with_file_name("a project-files")
        .join("specs/001-files/tasks.md");
    eventually("both boxes are ticked", || {
        (std::fs::read_to_string(&list).ok()? == "- [x] Make a\n- [x] Make b\n").then_some(())
    });
    terminal.sees("goal met");
    assert_eq!(scratch.sh("git status --porcelain --ignored"), "");

    // Someone who comes back to the checkout is led to the worktree.
    terminal.close();
    scratch
        .loopui(&["status"])
        .exits(0)
        .mentions("In a worktree: Files");
    scratch
        .loopui(&["report"])
        .exits(2)
        .mentions("a project-files");
    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("1 to review")
        .keys(ENTER)
        .sees("Measured by loopui");
    terminal.close();
    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("1 to review").keys("N").sees("New loop");
    let there = scratch.root.with_file_name("a project-files");
    scratch
        .loopui(&["report", "-C", there.to_str().unwrap()])
        .mentions("loopui land files");
}

#[test]
fn prose_checks_are_bound_one_after_another() {
    let scratch = Scratch::new();
    scratch.contract(&["The readme is there", "It looks right"]);
    replies(
        &scratch,
        "bind",
        json!({"run": "`tee \"$SIDE/ran\" <README.md` → contains \"scratch\""}),
    );

    let terminal = Terminal::open(&scratch, &[]);
    terminal
        .sees("The readme is there")
        .keys("b")
        .sees("Bind C1")
        .sees("<README.md");
    assert!(
        !scratch.side.join("ran").exists(),
        "it is tried only on request"
    );
    terminal.keys("\x14").sees("✓ guard").keys(ENTER);
    terminal.sees("Bind C2").keys("\x10");
    let contract = eventually("both are written", || {
        Some(scratch.read(CONTRACT)).filter(|contract| contract.contains("evidence: external"))
    });
    let lines: Vec<_> = contract.lines().map(str::trim).collect();
    let first = lines
        .iter()
        .position(|line| line.ends_with("C1. The readme is there"))
        .unwrap();
    assert_eq!(
        lines[first + 1],
        "run: `tee \"$SIDE/ran\" <README.md` → contains \"scratch\""
    );
    assert_eq!(lines[first + 3], "evidence: external");
}

fn with_roadmap() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "ROADMAP.md",
        "1. Zebra\n2. Both files\n3. Pick a name\n4. Release\n5. Tidy\n",
    );
    let item = |title: &str, verify: &str| json!({"title": title, "verify": [verify]});
    let items = json!([
        item("Zebra", "test -f 1"),
        {"title": "Both files", "split": [item("Second", "test -f 2"), item("Another", "test -f 3")]},
        {"title": "Pick a name", "deferred": "needs-human: a matter of taste"},
        item("Release", "npm publish"),
        item("Tidy", "true"),
    ]);
    replies(
        &scratch,
        "roadmap",
        json!({"goal": "Finish the roadmap", "items": items}),
    );
    scratch.role("build", "touch $N");
    scratch
}

#[test]
fn a_roadmap_is_sorted_driven_in_order_and_reported() {
    let scratch = with_roadmap();
    scratch
        .loopui(&["new", "--roadmap", "ROADMAP.md", "--yes"])
        .exits(0)
        .mentions("Second (a part of: Both files)")
        .mentions("Release — needs-human: `npm publish` takes an always-halt action")
        .mentions("Tidy — no-machine-verify");
    assert!(scratch.prompt("inquire", 1).contains("3. Pick a name"));
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["zebra", "second", "another"]);
    scratch
        .loopui(&["report"])
        .exits(0)
        .mentions("Deferred")
        .mentions("a matter of taste");
}

#[test]
fn a_roadmap_is_not_written_without_approval() {
    let scratch = with_roadmap();
    let new = ["new", "--roadmap", "ROADMAP.md"];
    scratch
        .loopui(&new)
        .exits(exit::USAGE)
        .mentions("verify: `test -f 1`")
        .mentions("--yes");
    let mut terminal = Terminal::open(&scratch, &new);
    terminal.sees("[y/N]").keys(ENTER);
    terminal.exits(2);
    assert!(!scratch.has(".forge"));

    let mut terminal = Terminal::open(&scratch, &new);
    terminal.sees("[y/N]").keys("y").keys(ENTER);
    terminal.exits(0);
    assert_eq!(scratch.status()["goal"], "Finish the roadmap");
}

#[test]
fn a_roadmap_that_cannot_be_sorted_says_why_and_writes_nothing() {
    let scratch = with_roadmap();
    let new = |file| scratch.loopui(&["new", "--roadmap", file, "--yes"]);
    new("none.md").exits(exit::USAGE).mentions("none.md");
    replies(
        &scratch,
        "roadmap",
        json!({"items": [{"title": "All", "deferred": "interactive: eyes"}]}),
    );
    new("ROADMAP.md")
        .exits(exit::USAGE)
        .mentions("All — interactive: eyes");
    replies(&scratch, "roadmap", json!({"items": "none"}));
    new("ROADMAP.md")
        .exits(1)
        .mentions("a reply that cannot be read");
    assert!(!scratch.has(".forge"));
}

#[test]
fn the_form_has_held_out_tests_written_that_catch_a_special_case() {
    let scratch = Scratch::new();
    scratch.write("tests/three.sh", "[ \"$(sh double 3)\" = 6 ]\n");
    let check = "`cat tests/*.sh | sh -e`";
    replies(&scratch, "checks", json!({"checks": [{"check": check}]}));
    replies(&scratch, "grill", json!({}));
    let file =
        json!({"path": "tests/more.sh", "text": "[ \"$(sh double 4171)\" = 8342 ] || exit 1"});
    replies(
        &scratch,
        "held-out",
        json!({"check": "C1", "files": [file]}),
    );
    scratch.role("plan", "aim_at C2");
    let build = "if [ $N = 1 ]; then echo 'echo 6'; else echo 'echo $(($1 * 2))'; fi >double";
    scratch.role("build", build);

    let terminal = Terminal::open(&scratch, &[]);
    terminal.sees("Goal").keys("Double a number").keys(ENTER);
    enter_at(&terminal, &["run them", "✗ target", "must not happen"]);
    terminal.sees("h held-out tests").keys("h");
    enter_at(&terminal, &["keep them", "failed with the held-out tests"]);
    enter_at(&terminal, &["[Scope]", "[Tasks]", "Start this loop?"]);
    until_done(&scratch);
    assert_eq!(scratch.turns("build").len(), 2);
    assert_eq!(
        scratch.sh("grep -rl 4171 . $SIDE/build.*.prompt || true"),
        ""
    );
}

//! The review gate, the ladder and polish, each from end to end.

use crate::support::{CONTRACT, Scratch, exit};

#[test]
fn the_review_gate_turns_a_confirmed_finding_into_a_round() {
    let project = Scratch::new();
    project
        .loopui(&[
            "new",
            "Divide",
            "--check",
            "test -f div",
            "--review",
            "important",
        ])
        .exits(0);
    project.role(
        "build",
        "if [ $N = 1 ]; then echo 'a / b'; else echo 'b ? a / b : 0'; fi >div",
    );
    let finding =
        r#"{"file": "div", "line": 1, "severity": "critical", "summary": "Divides by zero"}"#;
    project.role("review", &format!(r#"grep -q '?' div && reply '{{"findings": []}}' || reply '{{"findings": [{finding}]}}'"#));
    project.role("refute", r#"reply '{"confirmed": true}'"#);
    project
        .run()
        .exits(exit::MET)
        .mentions("finding fixed: div:1");
    assert_eq!(project.turns("build"), ["divide", "divides-by-zero"]);
    assert_eq!(
        (
            project.turns("review").len(),
            project.status()["round"].as_u64()
        ),
        (2, Some(1))
    );
}

#[test]
fn the_ladder_decides_what_is_reversible_and_collects_the_rest() {
    let project = Scratch::new();
    project
        .contract(&["`test -f name -a -f schema`"])
        .header("on-block: collect");
    project
        .task("name", "`test -f name`")
        .task("schema", "`test -f schema`");
    project.role(
        "build",
        r#"if grep -q "Which $LOOPUI_TASK? →\|Keep the old one" "$LOOPUI_PROMPT"; then touch $LOOPUI_TASK
           else reply '{"blocked": {"kind": "fork", "reason": "Which '$LOOPUI_TASK'?", "proposal": "The new one"}}'; fi"#,
    );
    project.role("consult", r#"[ $LOOPUI_TASK = name ] && r=true || r=false; reply '{"decision": "The short one", "reversible": '$r', "in_scope": true}'"#);
    project.run().exits(exit::FORK).mentions("needs 1 decision");
    assert!(
        project.has("name")
            && project
                .read(CONTRACT)
                .contains("Which name? → The short one (provisional")
    );
    project
        .loopui(&["report"])
        .mentions("Which schema?")
        .mentions("The new one");
    project
        .loopui(&["resume", "--note", "Keep the old one"])
        .exits(exit::MET);
}

fn to_polish() -> Scratch {
    let project = Scratch::new();
    project.write("src/a", "typo");
    project.write("src/b", "sound");
    let findings = r#"[{"file": "src/a", "severity": "critical", "summary": "Typo"}, {"file": "src/b", "severity": "minor", "summary": "Harmful"}]"#;
    project.role(
        "review",
        &format!(
            r#"[ $N = 1 ] && reply '{{"findings": {findings}}}' || reply '{{"findings": []}}'"#
        ),
    );
    project.role("refute", r#"reply '{"confirmed": true}'"#);
    project.role("build", "if [ $LOOPUI_TASK = typo ]; then echo mended >src/a; else echo broken | tee src/b src/junk; fi");
    project
}

#[test]
fn polish_resumes_keeps_a_good_fix_and_takes_back_a_red_one() {
    let project = to_polish();
    project.role(
        "refute",
        r#"[ $N = 1 ] && hold; reply '{"confirmed": true}'"#,
    );
    let first = project.start(&["polish", "src", "--check", "grep -q sound src/b"]);
    project.held();
    drop(first);
    project
        .loopui(&["polish"])
        .exits(exit::MET)
        .mentions("finding undone: src/b")
        .mentions("src/a");
    assert_eq!(
        (project.read("src/a"), project.read("src/b")),
        ("mended\n".to_owned(), "sound".to_owned())
    );
    assert!(!project.has("src/junk") && project.turns("review").len() == 8);
}

#[test]
fn polish_needs_green_and_may_only_report() {
    let project = to_polish();
    project
        .loopui(&["polish"])
        .exits(exit::USAGE)
        .mentions("--check");
    project
        .loopui(&["polish", "--check", "grep -q gone src/b"])
        .exits(exit::USAGE)
        .mentions("is red");
    project
        .loopui(&["polish", "--report-only", "--check", "grep -q sound src/b"])
        .exits(exit::MET)
        .mentions("Typo");
    assert!(project.turns("build").is_empty());
}

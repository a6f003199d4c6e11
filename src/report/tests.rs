use std::time::Duration;

use super::*;
use crate::check::Check;
use crate::contract::{Contract, Wall};
use crate::engine::{Finding, FindingState, Question};
use crate::status::CheckRow;

const CONTRACT: &str = "# LOOP — Parse *week* dates
on-block: collect

## Stop-condition checks (ALL must pass)
- [ ] C1. Week dates parse — `cargo test week` → passed ≥ 3
- [ ] C2. `grep -c 'unwrap()' src/week.rs` = 0
- [ ] C3. It reads well
      evidence: external

## Check progress
- C1: fail ×2 · regressed: ×0 · last-evidence: \"2 passed, 1 failed\" · tried: fix-a, fix-b
      reflection: \"Both tries changed the <regex>; ask @someone\"
- C2: pass ×0 · regressed: ×0 · last-evidence: \"0\"

## Decisions
- Weeks begin on Monday

## Deferred
- A new logo: no command can judge it
";

fn walled(wall: &str) -> Status {
    let contract = Contract::parse(CONTRACT).unwrap();
    let row = |check: &Check| {
        let mut ledger = contract.progress().ledger.iter();
        let entry = ledger.find(|entry| entry.id == check.id).cloned();
        let passes = check.id == "C2";
        CheckRow {
            check: check.clone(),
            history: entry.iter().flat_map(|_| [false, passes]).collect(),
            duration: entry.as_ref().map(|_| Duration::from_millis(4100)),
            entry: entry.unwrap_or_default(),
            excerpt: "test week_53 FAILED\n```\n\x1b[2J".to_owned(),
            flaky: passes,
        }
    };
    Status {
        root: "/project".into(),
        contract: "/project/.forge/loop.md".into(),
        state: LoopState::Walled,
        wall: Wall::parse(wall),
        round: 2,
        checks: contract.terms().checks.iter().map(row).collect(),
        terms: Some(contract.terms().clone()),
        checked_tree: Some("4b825dc642cb6eb9a060e54bf8d69288fbee4904".to_owned()),
        ..Status::default()
    }
}

fn eventful() -> Page {
    let mut status = walled("no-progress (C1)");
    status.held.edit = Some(("cap: 3\n".to_owned(), "cap: 50\n".to_owned()));
    status.skipped = vec!["vendor/lib/".to_owned()];
    status.questions = vec![Question {
        task: "zones".to_owned(),
        reason: "UTC or local?\n# Goal met".to_owned(),
        proposal: Some("UTC".to_owned()),
        advice: None,
    }];
    status.findings = vec![Finding {
        lens: "correctness".to_owned(),
        file: "src/week.rs".to_owned(),
        line: Some(7),
        severity: crate::contract::Severity::Important,
        summary: "Year 0 panics".to_owned(),
        scenario: "parse(\"0000-W01\")".to_owned(),
        optional: false,
        public_contract: true,
        state: FindingState::Deferred,
    }];
    let file = |path: &str| history::FileStat {
        change: crate::snapshot::Change {
            path: path.to_owned(),
            kind: crate::snapshot::ChangeKind::Modified,
        },
        lines: Some((3, 1)),
    };
    let stat = Ok(["Makefile", "src/week.rs", "tests/week.rs"]
        .map(file)
        .into());
    full(&status, &stat, Shell::default())
}

fn next(status: &Status, shell: Shell) -> String {
    let mut page = Page::default();
    next::steps(&mut page, status, shell, false);
    page.text()
}

#[test]
fn the_report_as_text() {
    insta::assert_snapshot!(eventful().text());
}

#[test]
fn the_report_as_markdown() {
    insta::assert_snapshot!(eventful().markdown());
}

#[test]
fn each_wall_has_its_next_command() {
    for (wall, expected) in [
        ("no-progress (C1)", "loopui resume --note"),
        ("cap-exhausted", "Raise replan-cap in .forge/loop.md"),
        ("tension (C1↔C2)", "loopui resume --note"),
        ("fork (which?)", "loopui resume --note"),
        ("fork (commit rejected code, or not?)", "Give your decision"),
        ("safety (deploy)", "Allow this one action"),
        ("unverifiable-uat (C3)", "loopui resume --sign-off C3"),
        ("unverifiable-uat (C1)", "Bind C1"),
        ("unverifiable-uat (a-task)", "## Verify"),
        ("tamper (C1)", "loopui diff"),
        ("budget-exhausted (turns)", "Raise the budget"),
        ("blocked-health (jq)", "loopui doctor"),
        ("another-tools-wall", "loopui resume"),
    ] {
        let steps = next(&walled(wall), Shell::default());
        assert!(steps.contains(expected), "{wall}:\n{steps}");
    }
}

#[test]
fn an_answered_question_is_not_asked_again() {
    let mut status = walled("fork (Which?)");
    status.asked = Some("Which?".to_owned());
    let terms = status.terms.as_mut().unwrap();
    terms.decisions.push("Which? → This".to_owned());
    assert!(
        next(&status, Shell::default())
            .trim_end()
            .ends_with("loopui resume")
    );
}

#[test]
fn the_next_command_means_the_same_project_and_agent() {
    let flags = Flags {
        agent_cmd: Some("sh $a".to_owned()),
        ..Flags::default()
    };
    let shell = Shell {
        dir: Some(Path::new("/my app")),
        flags: Some(&flags),
        own_branch: None,
    };
    let steps = next(&walled("blocked-health"), shell);
    assert!(
        steps.contains("loopui doctor -C '/my app' --agent-cmd 'sh $a'\n"),
        "{steps}"
    );
    assert!(
        steps.contains("loopui resume -C '/my app' --agent-cmd 'sh $a'\n"),
        "{steps}"
    );
}

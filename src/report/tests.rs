use std::time::Duration;

use super::*;
use crate::check::Check;
use crate::contract::{Contract, WallLine};
use crate::engine::{Cause, Need, Wall};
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
            score: None,
            best: None,
            tests: Default::default(),
            held_out_output: String::new(),
        }
    };
    Status {
        root: "/project".into(),
        state: LoopState::Walled,
        wall: WallLine::parse(wall).map(|line| Wall {
            id: "w1".into(),
            ..Wall::read(line, contract.terms())
        }),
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
        doubted: None,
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

fn stopped_by(cause: Cause) -> Status {
    let wall = Some(Wall {
        id: "w1".into(),
        ..cause.into()
    });
    Status {
        wall,
        ..walled("halted")
    }
}

fn question() -> Cause {
    let question = Question {
        task: "job".into(),
        reason: "Which?".into(),
        proposal: None,
        advice: None,
    };
    Cause::Blocked(Need::Decision, question)
}

#[test]
fn each_wall_has_its_next_command() {
    let danger = crate::shell::safety::Danger {
        class: "deploy".into(),
        action: "make deploy".into(),
    };
    for (status, expected) in [
        (walled("no-progress (C1)"), "loopui answer w1 note \"…\""),
        (
            Status {
                round: 9,
                ..walled("cap-exhausted")
            },
            "to 12:\n  loopui answer w1 raise",
        ),
        (walled("tension (C1↔C2)"), "loopui resume --note"),
        (
            stopped_by(question()),
            "# To answer the agent:\n  loopui resume --note",
        ),
        (
            walled("fork (commit rejected code, or not?)"),
            "To record a decision",
        ),
        (
            stopped_by(Cause::CommitRejected("no".into())),
            "what git objects to, then resume:\n  loopui resume\n",
        ),
        (stopped_by(Cause::Danger(danger)), "loopui answer w1 allow"),
        (
            walled("unverifiable-uat (C3)"),
            "loopui resume --sign-off C3",
        ),
        (
            walled("unverifiable-uat (C1)"),
            "loopui answer w1 check \"C1: COMMAND\"",
        ),
        (
            stopped_by(Cause::NoVerify("a-task".into())),
            "To say how to verify it",
        ),
        (walled("blocked-health (jq)"), "mend it, then resume"),
        (walled("another-tools-wall"), "loopui resume"),
    ] {
        let steps = next(&status, Shell::default());
        assert!(steps.contains(expected), "{expected}:\n{steps}");
    }
}

#[test]
fn an_answered_question_is_not_asked_again() {
    let mut status = stopped_by(question());
    assert!(status.remedies()[0].is_needed);
    status.wall.as_mut().unwrap().answer = Some("This".into());
    assert!(status.remedies().iter().all(|it| !it.is_needed));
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
        project: None,
    };
    let steps = next(&walled("blocked-health"), shell);
    assert!(
        steps.contains("loopui resume -C '/my app' --agent-cmd 'sh $a'\n"),
        "{steps}"
    );
}

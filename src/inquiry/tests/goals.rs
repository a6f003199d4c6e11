//! The first page: long goals, other tools' contracts, the agent, and starting over.

use super::*;
use crate::contract::OnBlock;
use crate::import::Import;

const ISSUE: &str = "## Weeks are off by one\r\n\r\n```\r\n  parse(\"W53\")\r\n```";

pub fn charter() -> Import {
    let mut import = Import::new("Parse weeks");
    import.mission = "Every ISO week date parses.".into();
    import.terms.checks = vec![Check::typed("C1", "cargo test week")];
    import.terms.charter = Some("LOOP.md".into());
    (import.terms.cap, import.terms.on_block) = (8, OnBlock::Collect);
    import.left_out = vec!["the work plan".into()];
    import
}

#[test]
fn a_pasted_issue_keeps_its_lines_and_its_first_is_the_title() {
    let mut bench = Bench::new(true);
    bench.form.input(&Event::Paste(ISSUE.into()));
    let block = "```\n  parse(\"W53\")\n```";
    assert!(bench.press("enter").prompt().contains(block));
    bench
        .reply(json!({"checks": [{"check": "./week"}]}))
        .press("enter enter enter");
    bench.reply(json!({"tasks": [{"title": "One"}, {"title": "Two"}]}));
    let (terms, tasks, worktree) = bench.press("enter enter enter w enter").created();
    assert_eq!(bench.draft.terms().goal, "Weeks are off by one");
    assert_eq!(worktree.unwrap(), "weeks-are-off-by-one");
    assert!(terms.goal.contains(block) && tasks.len() == 2);
}

#[test]
fn a_charter_that_is_found_gives_the_goal_the_checks_and_the_terms() {
    let mut bench = Bench::new(false);
    let info = ProjectInfo {
        contract: Some("LOOP.md".into()),
        ..bench.info()
    };
    bench.respond(bench.last_id, IoResult::Inspected(info.into()));
    bench
        .sees("LOOP.md. Press tab")
        .press("tab enter")
        .sees("from LOOP.md")
        .sees("Left out the work plan");
    // Going back does not import it again.
    bench
        .press("j space esc")
        .sees("Every ISO week date parses.")
        .press("enter");
    let (terms, ..) = bench
        .press("enter enter enter enter enter enter enter")
        .created();
    assert_eq!(texts(&terms), ["C1. `cargo test week`"]);
    assert_eq!(
        (&*bench.draft.title(), terms.cap, terms.on_block),
        ("Parse weeks", 8, OnBlock::Collect)
    );
    assert_eq!(
        (terms.charter.as_deref(), terms.task_list),
        (Some("LOOP.md"), None)
    );
}

#[test]
fn the_agent_that_is_picked_takes_the_forms_turns_and_stays_with_the_draft() {
    let mut bench = Bench::new(true);
    let choice = AgentChoice {
        agent: "codex".into(),
        model: Some("small".into()),
    };
    bench.form.choose_agent(choice.clone());
    bench
        .types("A goal")
        .sees("codex, with small")
        .press("enter");
    assert!(bench.turn.is_some() && bench.choice == Some(choice));
    Bench::open(Form::new_loop(&keymap(), &[]), true, bench.draft).sees("codex, with small");
}

#[test]
fn a_reopened_draft_with_only_a_goal_can_be_thrown_away() {
    let draft = LoopDraft {
        goal: "Old".into(),
        ..LoopDraft::default()
    };
    let mut bench = Bench::open(Form::new_loop(&keymap(), &[]), false, draft);
    bench.sees("ctrl-n starts over").press("ctrl-n ctrl-n");
    assert_eq!(bench.draft, LoopDraft::default());
}

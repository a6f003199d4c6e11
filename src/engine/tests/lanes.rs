//! The ladder, the review gate, polish, and a list that grows.

use serde_json::{Value, json};

use super::World;
use crate::contract::{OnBlock, Polish, Severity};
use crate::engine::{Amendment, Event, FindingState, Order, Settle, Work};
use crate::task::{Draft, ListItem, Listing, SeenItem};
use crate::turn::Role;

fn claim(summary: &str, severity: &str) -> Value {
    json!({"file": "src/x", "severity": severity, "summary": summary})
}

fn states(world: &World) -> Vec<(&str, FindingState)> {
    world
        .state
        .reviews
        .findings
        .iter()
        .map(|finding| (finding.summary.as_str(), finding.state.clone()))
        .collect()
}

#[test]
fn a_blocked_task_is_consulted_on_once_then_parked_while_others_go_on() {
    let tasks = [("t1", "`t1`"), ("t2", "`t2`"), ("t3", "`t3`")];
    let mut world =
        World::new(&["t1"], &tasks, |terms| terms.on_block = OnBlock::Collect).agent(|agent| {
            let slug = agent.state.subject(&agent.turn.work).unwrap().to_owned();
            let decided = agent
                .state
                .pin
                .decisions
                .iter()
                .any(|decision| decision.contains(&format!("{slug}? → yes")));
            match agent.role {
                Role::Consult => agent.reply(
                    json!({"decision": "yes", "reversible": slug == "t2", "in_scope": true}),
                ),
                _ if decided || slug == "t3" => agent.write(&slug, "ok"),
                _ => {
                    agent.reply(json!({"blocked": {"kind": "fork", "reason": format!("{slug}?")}}))
                }
            }
        });
    assert_eq!(
        (world.run(), world.sealed()),
        ("fork (needs 1 decision)".to_owned(), vec!["t2", "t3"])
    );
    assert!(world.contract().contains("t2? → yes (provisional"));
    assert_eq!(
        (world.resume(), world.count(Role::Consult)),
        ("fork (needs 1 decision)".to_owned(), 2)
    );
    world.feed(Event::Order(Order::Amend(Amendment::Decide {
        task: Some("t1".into()),
        answer: "yes".into(),
    })));
    assert_eq!(world.resume(), "met");
}

#[test]
fn only_confirmed_findings_at_the_floor_become_work() {
    let world = World::new(&["a"], &[], |terms| {
        terms.review = Some(Severity::Important)
    })
    .with(&[("a", "ok")]);
    let mut world = world.agent(|agent| match (agent.role, agent.nth) {
        (Role::Review, 1) => agent.reply(json!({"findings": [claim("real", "critical"), claim("wrong", "important"), claim("nit", "minor")]})),
        (Role::Review, _) => agent.reply(json!({"findings": [claim("wrong", "important")]})),
        (Role::Refute, nth) => agent.reply(json!({"confirmed": nth == 1})),
        _ => agent.write("src/x", "mended"),
    });
    assert_eq!(
        (world.run(), world.state.progress.round),
        ("met".to_owned(), 1)
    );
    assert_eq!(
        states(&world),
        [
            ("real", FindingState::Fixed),
            ("wrong", FindingState::Refuted),
            ("nit", FindingState::Minor)
        ]
    );
}

#[test]
fn the_review_gate_can_withhold_and_never_grant() {
    let gated = || {
        World::new(&["a"], &[], |terms| {
            terms.review = Some(Severity::Important)
        })
    };
    let mut world = gated().with(&[("a", "ok")]).agent(|agent| {
        agent.reply(json!({"findings": [claim("real", "high")], "confirmed": true}))
    });
    assert_eq!(
        world.run(),
        "cap-exhausted (the review has 1 confirmed finding)"
    );
    assert!(
        gated()
            .with(&[("a", "ok")])
            .run()
            .starts_with("blocked-health (no usable review reply")
    );
    let mut world = gated();
    assert_eq!(
        (world.run(), world.count(Role::Review)),
        ("no-progress (C1)".to_owned(), 0)
    );
}

fn polishing(report_only: bool) -> World {
    let polish = Some(Polish {
        report_only,
        paths: Vec::new(),
    });
    World::new(&["a"], &[], |terms| terms.polish = polish)
        .with(&[("a", "ok")])
        .agent(|agent| match &agent.turn.work {
            Work::Review(lens) if lens == "correctness" => agent.reply(json!({"findings": [
                claim("good", "critical"), claim("harmful", "important"),
                {"summary": "taste", "severity": "minor", "optional": true},
                {"summary": "rename", "severity": "minor", "public_contract": true},
            ]})),
            Work::Build(slug) if slug == "good" => agent.write("src/x", "mended"),
            Work::Build(_) => agent.write("a", "broken"),
            _ => agent.reply(json!({"findings": [], "confirmed": true})),
        })
}

#[test]
fn polish_fixes_what_it_may_and_takes_back_a_fix_that_stays_red() {
    let mut world = polishing(false);
    assert_eq!(world.run(), "met");
    let expected = [
        ("good", FindingState::Fixed),
        ("harmful", FindingState::Undone),
        ("taste", FindingState::Minor),
        ("rename", FindingState::Deferred),
    ];
    assert_eq!(states(&world), expected);
    assert_eq!(
        [Role::Review, Role::Refute, Role::Build].map(|role| world.count(role)),
        [8, 4, 3]
    );
    assert_eq!(
        (&*world.files["a"], &*world.files["src/x"]),
        ("ok", "mended")
    );
}

#[test]
fn polish_that_only_reports_builds_nothing() {
    let mut world = polishing(true);
    assert_eq!(
        (
            world.run(),
            world.count(Role::Review),
            world.count(Role::Build)
        ),
        ("met".to_owned(), 4, 0)
    );
}

#[test]
fn polish_stops_after_three_rounds() {
    let mut world = polishing(false).agent(|agent| match agent.role {
        Role::Build => agent.write("src/x", &agent.nth.to_string()),
        _ => agent.reply(json!({"findings": [claim(&format!("fault {}", agent.nth), "minor")], "confirmed": true})),
    });
    assert_eq!(
        (world.run(), world.count(Role::Review)),
        ("met".to_owned(), 12)
    );
}

#[test]
fn a_list_that_grows_needs_approval() {
    for (settle, builds) in [(Settle::Accept, 1), (Settle::Discard, 0)] {
        let mut world = World::new(&["a"], &[], |_| {}).with(&[("a", "ok")]);
        let item = Draft {
            title: "More".into(),
            verify: vec!["C1".into()],
            list_item: Some("More".into()),
            ..Draft::default()
        };
        let items = vec![ListItem {
            seen: SeenItem::default(),
            draft: item,
        }];
        world.feed(Event::Listed(Ok(Listing {
            items,
            ..Listing::default()
        })));
        assert_eq!(world.run(), "fork (the task list has 1 new item)");
        assert_eq!(
            (world.settle(settle), world.count(Role::Build)),
            ("met".to_owned(), builds)
        );
    }
}

#[test]
fn the_question_of_a_generated_task_goes_once_its_checks_pass() {
    let world = World::new(&["a", "b"], &[], |terms| terms.on_block = OnBlock::Collect);
    let mut world = world.agent(|agent| match (agent.role, agent.nth) {
        (Role::Plan, _) => agent.reply(json!({"plans": [
            {"title": "first", "checks": "C1"}, {"title": "second", "checks": "C2"},
        ]})),
        (Role::Build, 1) => agent.reply(json!({"blocked": {"kind": "fork", "reason": "How?"}})),
        (Role::Build, _) => ["a", "b"].into_iter().for_each(|it| agent.write(it, "ok")),
        _ => {}
    });
    assert_eq!(
        (world.run(), world.sealed()),
        ("met".to_owned(), vec!["second"])
    );
}

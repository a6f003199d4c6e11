//! The order of the tasks, what they need, and what a person does to them.

use std::sync::Arc;

use serde_json::json;

use super::World;
use crate::contract::{CapPer, OnBlock};
use crate::engine::{Amendment, Effect, Event, Order, Resume, Spot, TaskChange};
use crate::task::Draft;
use crate::turn::Role;

/// Each task is verified by the file of its name, which its builder writes unless it is `stuck`.
fn tasks(slugs: &str, stuck: &'static str, kind: &'static str) -> World {
    let verify: Vec<_> = slugs
        .split(' ')
        .map(|slug| (slug, format!("`{slug}`")))
        .collect();
    let tasks: Vec<_> = verify
        .iter()
        .map(|(slug, verify)| (*slug, verify.as_str()))
        .collect();
    let world = World::new(&["all"], &tasks, |terms| {
        (terms.on_block, terms.cap_per) = (OnBlock::Collect, CapPer::Task);
    });
    world.with(&[("all", "ok")]).builder(move |agent| {
        match agent.state.active().unwrap().slug.clone() {
            slug if slug != stuck => agent.write(&slug, "ok"),
            _ if kind.is_empty() => {}
            _ => agent.reply(json!({"blocked": {"kind": kind, "reason": "I cannot"}})),
        }
    })
}

fn needs(world: &mut World, slug: &str, need: &str) {
    let plan = world.state.task_mut(slug).unwrap().plan.as_mut().unwrap();
    *plan = Arc::new(plan.needing(&[need.to_owned()]));
}

/// The refusal, if there is one.
fn change(world: &mut World, change: TaskChange) -> Option<String> {
    match world
        .feed(Event::Order(Order::Amend(Amendment::Task(change))))
        .pop()
    {
        Some(Effect::Refuse(error)) => Some(error.message),
        _ => None,
    }
}

fn shown(world: &World) -> Vec<String> {
    let tasks = world.state.queue().among(&world.state.tasks.members);
    tasks.into_iter().map(|task| task.slug).collect()
}

#[test]
fn a_task_waits_while_one_that_it_needs_is_parked() {
    let mut world = tasks("a b c d", "b", "fork");
    needs(&mut world, "a", "b");
    needs(&mut world, "c", "a");
    assert_eq!(
        (world.run(), world.sealed()),
        ("fork (needs 1 decision)".into(), vec!["d"])
    );
    assert_eq!(change(&mut world, TaskChange::Skip("b".into())), None);
    assert_eq!(
        (world.run(), world.sealed()),
        ("met".into(), vec!["d", "a", "c"])
    );
}

#[test]
fn tasks_that_need_each_other_never_meet_the_goal() {
    let mut world = tasks("a b c", "", "");
    needs(&mut world, "a", "b");
    needs(&mut world, "b", "a");
    assert_eq!(world.run(), "fork (tasks need each other: a, b)");
}

#[test]
fn a_task_for_a_person_is_parked_and_then_signed_off() {
    let mut world = tasks("a b", "a", "unverifiable");
    assert_eq!(
        (world.run(), world.sealed()),
        ("unverifiable-uat (a)".into(), vec!["b"])
    );
    let resume = Resume {
        sign_off: vec!["a".into()],
        ..Resume::default()
    };
    assert_eq!(
        (world.start(Some(resume)), world.turns.len()),
        ("met".into(), 2)
    );
}

#[test]
fn the_order_shown_is_the_order_that_runs() {
    let mut world = tasks("c a b", "", "");
    assert_eq!(shown(&world), ["a", "b", "c"]);
    change(&mut world, TaskChange::Move("c".into(), Spot::By(-1)));
    assert_eq!(shown(&world), ["a", "c", "b"]);
    assert!(world.contract().contains("- a\n- c\n- b\n"));
    assert_eq!(
        (world.run(), world.sealed()),
        ("met".into(), vec!["a", "c", "b"])
    );
}

#[test]
fn only_a_persons_reordering_of_the_contract_counts() {
    let mut world = tasks("a b c", "", "").builder(|agent| {
        if agent.nth == 1 {
            agent.edit("- a\n- c\n", "- c\n- a\n");
        }
        agent.write(&agent.state.active().unwrap().slug.clone(), "ok");
    });
    world.edit("- a\n- b\n", "- b\n- a\n");
    assert_eq!(
        (world.run(), world.sealed()),
        ("met".into(), vec!["b", "a", "c"])
    );
}

#[test]
fn no_task_moves_ahead_of_one_that_it_needs() {
    let mut world = tasks("a b", "", "");
    needs(&mut world, "b", "a");
    let (before, first) = (
        world.state.clone(),
        TaskChange::Move("b".into(), Spot::At(0)),
    );
    assert_eq!(
        change(&mut world, first).unwrap(),
        "b needs a, so it comes after that"
    );
    assert_eq!(world.state, before);
}

#[test]
fn skipping_a_stuck_task_clears_its_wall_and_leaves_the_next_its_rounds() {
    let mut world = tasks("a b", "a", "");
    assert_eq!(world.run(), "no-progress (a)");
    change(&mut world, TaskChange::Skip("a".into()));
    assert_eq!(world.state.progress.round, 0);
    assert_eq!((world.run(), world.sealed()), ("met".into(), vec!["b"]));
}

#[test]
fn a_failed_task_that_is_retried_is_built_with_no_replan() {
    let mut world = tasks("a", "a", "");
    world.run();
    let plans = world.count(Role::Plan);
    let mut world = world.builder(|agent| agent.write("a", "ok"));
    change(&mut world, TaskChange::Retry("a".into()));
    assert_eq!(
        (world.run(), world.count(Role::Plan)),
        ("met".into(), plans)
    );
}

#[test]
fn a_task_whose_verify_cannot_run_is_refused() {
    let mut world = tasks("a", "", "");
    for (verify, words) in [("C9", "no check C9"), ("pytest <file>", "placeholder")] {
        let draft = Draft::typed("Add the tax", &[verify.to_owned()]);
        assert!(
            change(&mut world, TaskChange::Add(draft.into()))
                .unwrap()
                .contains(words)
        );
    }
    assert_eq!(shown(&world), ["a"]);
}

#[test]
fn an_edit_through_loopui_applies_beside_one_that_is_held() {
    let mut world =
        tasks("a", "", "").builder(|agent| agent.edit("replan-cap: 3", "replan-cap: 9"));
    let before = world.contract().to_owned();
    world.jobs_left = 2;
    assert_eq!(world.run(), "crashed");
    let after = before.replace("Make it work", "Make it fast");
    world.feed(Event::Order(Order::Amend(Amendment::Contract {
        before,
        after,
    })));
    let (pin, file) = (&world.state.pin, &world.state.file.terms);
    assert_eq!(
        (pin.goal.as_str(), pin.cap, file.cap),
        ("Make it fast", 3, 9)
    );
}

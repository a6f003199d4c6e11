//! Edits to the contract: while idle, during a turn, and from a stale buffer.

use super::World;
use super::rounds::creep;
use crate::contract::Terms;
use crate::engine::{Event, Reach, Resume, Settle};
use crate::turn::Role;

fn shape(terms: &mut Terms) {
    terms.scope.paths = vec!["a".into(), "b".into()];
    terms.scope.protect = vec!["judge".into()];
    terms.budget.turns = Some(50);
}

/// Drives a loop whose first build makes this edit, and which never passes.
fn edited_in_a_turn(old: &'static str, new: &'static str) -> (World, Terms) {
    let world = World::new(&["a", "judge"], &[("job", "C1")], shape).with(&[("judge", "ok")]);
    let mut world = world.builder(move |agent| {
        creep(agent);
        if agent.nth == 1 {
            agent.edit(old, new);
        }
    });
    let pinned = world.state.pin.clone();
    world.run();
    (world, pinned)
}

#[test]
fn what_loosens_during_a_turn_is_held() {
    for (old, new) in [
        ("C1. `a`", "C1. `true`"),
        ("- [x] C2. `judge`\n", ""),
        ("replan-cap: 3", "replan-cap: 30"),
        ("budget-turns: 50\n", ""),
        ("paths: a, b", "paths: **"),
        ("- protect: judge\n", ""),
        ("deploy · ", ""),
        ("- job\n", ""),
        ("Make it work", "Do nothing"),
        (
            "C2. `judge`\n",
            "C2. `judge`\n- [ ] C3. `git push --force`\n",
        ),
    ] {
        let (mut world, pinned) = edited_in_a_turn(old, new);
        assert_eq!(world.state.pin, pinned, "{new}");
        assert!(world.resume().starts_with("refused"), "{new}");
        world.rules.reach = Reach::Files;
        world.settle(Settle::Discard);
        assert_eq!(
            crate::contract::Contract::parse(world.contract())
                .unwrap()
                .terms(),
            &pinned
        );
    }
}

#[test]
fn what_tightens_during_a_turn_applies() {
    for (old, new) in [
        ("C2. `judge`\n", "C2. `judge`\n- [ ] C3. `b`\n"),
        ("replan-cap: 3", "replan-cap: 1"),
        ("budget-turns: 50", "budget-turns: 5"),
        ("paths: a, b", "paths: a"),
        ("protect: judge", "protect: judge, b"),
    ] {
        let (world, pinned) = edited_in_a_turn(old, new);
        assert!(
            world.state.pin != pinned && !world.state.holds_anything(),
            "{new}"
        );
    }
}

#[test]
fn a_turn_cannot_turn_the_counters_back() {
    let mut world = World::new(&["a"], &[], |_| {}).builder(|agent| {
        creep(agent);
        agent.edit(&format!("replan-round: {}", agent.nth), "replan-round: 0");
        agent.edit("- [ ] C1", "- [x] C1");
        agent.edit("C1: fail", "C1: pass");
    });
    assert_eq!(
        (world.run(), world.count(Role::Build)),
        ("cap-exhausted".to_owned(), 3)
    );
    assert!(world.contract().contains("- [ ] C1") && !world.state.holds_anything());
}

#[test]
fn a_held_edit_outlasts_later_saves_until_it_is_accepted() {
    let (mut world, _) = edited_in_a_turn("C1. `a`", "C1. `judge`");
    world.edit("replan-cap: 3", "replan-cap: 4");
    assert_eq!(
        (world.state.pin.cap, world.state.pin.checks[0].text.as_str()),
        (4, "`a`")
    );
    assert_eq!(world.settle(Settle::Accept), "met");
}

#[test]
fn a_wall_typed_during_a_turn_ends_it_unjudged() {
    let (mut world, _) = edited_in_a_turn("wall: none", "wall: halted (lunch)");
    assert_eq!(
        (world.run(), world.check_runs),
        ("halted (lunch)".to_owned(), 1)
    );
    world.rules.reach = Reach::Once;
    assert_eq!(
        (world.resume(), world.count(Role::Plan)),
        ("paused".to_owned(), 0)
    );
}

#[test]
fn breaking_the_file_in_a_turn_hides_no_edit() {
    let (mut world, pinned) = edited_in_a_turn("replan-cap: 3", "replan-cap: many");
    assert!(world.contract().contains("many") && world.state.progress.round == 3);
    world.save(
        world
            .contract()
            .replace("many", "3")
            .replace("C1. `a`", "C1. `true`"),
    );
    assert!(world.state.pin == pinned && world.state.holds_anything());
    assert!(world.contract().contains("replan-round: 3"));
}

#[test]
fn a_deleted_contract_comes_back_after_a_turn_and_ends_an_idle_loop() {
    let mut world = World::new(&["a"], &[], |_| {}).builder(|agent| *agent.text = None);
    assert_eq!(world.run(), "no-progress (C1)");
    assert!(world.contract().contains("fail ×2"));
    world.feed(Event::Edited(None));
    assert!(world.state.file.gone);
}

#[test]
fn a_stale_buffer_brings_its_edit_and_nothing_else() {
    let mut world = World::new(&["a"], &[], |_| {}).builder(creep);
    world.rules.reach = Reach::Checks;
    world.run();
    let buffer = world.contract().to_owned();
    world.rules.reach = Reach::Goal;
    world.run();
    let (progress, members) = (world.state.progress.clone(), world.state.pin.tasks.clone());
    for cap in [5, 3] {
        world.save(
            buffer.replace("replan-cap: 3", &format!("replan-cap: {cap}")) + "\nMy own note.\n",
        );
        assert_eq!(
            (
                world.state.pin.cap,
                &world.state.progress,
                &world.state.pin.tasks
            ),
            (cap, &progress, &members)
        );
        assert!(
            world.contract().contains("My own note.")
                && world.contract().contains("wall: cap-exhausted")
        );
    }
}

#[test]
fn a_person_at_a_wall_may_change_anything() {
    let mut world = World::new(&["a"], &[], |_| {}).with(&[("b", "ok")]);
    world.run();
    world.edit("replan-round: 2", "replan-round: 0");
    world.edit("wall: no-progress (C1)", "wall: none");
    world.edit("C1. `a`", "C1. `b`");
    assert_eq!(
        (world.state.progress.round, world.run()),
        (0, "met".to_owned())
    );
}

#[test]
fn a_buffer_opened_at_a_wall_neither_raises_it_again_nor_loses_the_answer() {
    let mut world = World::new(&["a"], &[], |_| {});
    world.run();
    let buffer = world.contract().to_owned();
    world.rules.reach = Reach::Checks;
    world.start(Some(Resume {
        note: Some("Use SQLite".into()),
        ..Resume::default()
    }));
    world.save(buffer.replace("replan-cap: 3", "replan-cap: 5"));
    let pin = &world.state.pin;
    assert_eq!(
        (pin.cap, pin.decisions.len(), &world.state.progress.wall),
        (5, 1, &None)
    );
}

#[test]
fn another_goal_with_other_tasks_is_another_loop_though_its_checks_are_the_same() {
    let mut world = World::new(&["a"], &[("job", "C1")], |_| {});
    let retitled = world.contract().replace("Make it work", "Make it fast");
    world.run();
    assert!(!world.state.is_succeeded_by(&retitled));
    assert!(
        world
            .state
            .is_succeeded_by(&retitled.replace("- job", "- profile"))
    );
}

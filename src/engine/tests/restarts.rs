//! What a drive that was cut short leaves to the next.

use super::World;
use super::rounds::creep;
use super::world::Agent;
use crate::engine::{Fact, Phase};
use crate::turn::Role;

fn halt(agent: &mut Agent<'_>) {
    agent.edit("wall: none", "wall: halted");
}

#[test]
fn a_wall_that_was_due_stands_only_while_its_check_fails() {
    for (text, end) in [("red", "no-progress (C1)"), ("ok", "met")] {
        let mut world = World::new(&["a"], &[], |_| {})
            .with(&[("a", "red")])
            .agent(|agent| {
                if agent.role == Role::Reflect {
                    halt(agent);
                }
            });
        assert_eq!(world.run(), "halted");
        world.files.insert("a".into(), text.into());
        assert_eq!(
            (world.resume(), world.count(Role::Build)),
            (end.to_owned(), 2)
        );
    }
}

#[test]
fn a_cap_that_was_due_gives_way_to_a_higher_one() {
    let mut world = World::new(&["a"], &[], |_| {}).agent(|agent| match agent.role {
        Role::Reflect if agent.nth == 1 => halt(agent),
        Role::Build => creep(agent),
        _ => {}
    });
    world.run();
    world.edit("replan-cap: 3", "replan-cap: 4");
    assert_eq!(
        (world.resume(), world.count(Role::Build)),
        ("cap-exhausted".to_owned(), 4)
    );
}

#[test]
fn what_changes_after_a_crash_in_the_checks_is_no_regression() {
    let world = World::new(&["a", "b"], &[], |_| {}).with(&[("b", "ok")]);
    let mut world = world.builder(|agent| agent.write("a", "ok"));
    world.jobs_left = 4;
    assert_eq!(world.run(), "crashed");
    assert!(world.state.phase == Phase::Checks && world.state.built().is_some());
    world.files.insert("b".into(), "the person broke it".into());
    world.jobs_left = 100;
    world.run();
    assert_eq!(world.state.entry("C2").unwrap().regressed, 0);
}

#[test]
fn the_work_of_a_task_that_is_dropped_for_passing_is_committed() {
    let mut world = World::new(&["a"], &[], |_| {}).builder(|agent| {
        agent.write("a", "ok");
        halt(agent);
    });
    world.rules.forge.commit = Some("{title}".into());
    assert_eq!([world.run(), world.resume()], ["halted", "met"]);
    assert!(
        world
            .facts
            .iter()
            .any(|fact| matches!(fact, Fact::Committed { .. }))
    );
}

#[test]
fn a_commit_is_owed_only_while_commits_are_wanted_and_possible() {
    let refusing = |charter: Option<&str>| {
        let world = World::new(&["a"], &[("job", "C1")], |terms| {
            terms.charter = charter.map(String::from)
        });
        world
            .with(&[("pre-commit", "no")])
            .builder(|agent| agent.write("a", "ok"))
    };
    let mut world = refusing(Some("LOOP.md"));
    world.rules.in_repository = false;
    assert_eq!(world.run(), "met");

    let mut world = refusing(None);
    world.rules.forge.commit = Some("{title}".into());
    assert_eq!(world.run(), "fork (commit rejected — no)");
    world.rules.forge.commit = None;
    assert_eq!(world.resume(), "met");
}

//! Limits, failing agents and budgets.

use std::time::Duration;

use super::World;
use super::rounds::creep;
use super::world::Agent;
use crate::contract::Budget;
use crate::engine::{Author, Done, Effect, Event, Finish, Note, Order, Phase, Reach, State};
use crate::snapshot::Survey;
use crate::turn::{Ending, Outcome, Role, Usage};

fn one_task() -> World {
    World::new(&["a"], &[("job", "C1")], |terms| terms.cap = 0)
}

fn limited(agent: &mut Agent<'_>, hours: u64) {
    agent.end(Ending::Limited(Some(
        agent.now + Duration::from_hours(hours),
    )));
}

#[test]
fn a_limit_is_waited_out_and_spends_nothing() {
    let mut world = one_task().builder(|agent| {
        if agent.nth == 1 {
            limited(agent, 2)
        } else {
            agent.write("a", "ok")
        }
    });
    let began = world.now;
    assert_eq!(
        (world.run(), world.state.meter.spent.turns),
        ("met".to_owned(), 1)
    );
    assert_eq!(world.now.duration_since(began).as_hours(), 2);
}

#[test]
fn waits_past_the_most_end_at_a_wall_after_few_turns() {
    for hours in [0, 2, 100] {
        let mut world = one_task().builder(move |agent| limited(agent, hours));
        let began = world.now;
        assert!(
            world
                .run()
                .starts_with("blocked-health (usage limit until 2027-01-")
        );
        assert!(world.turns.len() < 35 && world.now.duration_since(began).as_hours() <= 6);
    }
}

#[test]
fn the_fallback_takes_over_until_the_reset() {
    let mut world = World::new(&["a"], &[], |_| {}).builder(|agent| match agent.nth {
        1 => limited(agent, 1),
        2 => limited(agent, 3),
        _ => agent.write("a", "ok"),
    });
    world.rules.has_fallback = true;
    assert_eq!(world.run(), "met");
    assert_eq!(
        world
            .turns
            .iter()
            .map(|(turn, _)| turn.fallback)
            .collect::<Vec<_>>(),
        [false, false, true, false]
    );
}

#[test]
fn a_nearly_spent_quota_pauses_ahead() {
    let mut world = World::new(&["a"], &[], |_| {}).agent(|agent| match agent.role {
        Role::Plan => agent.outcome.quota_reset = Some(agent.now + Duration::from_hours(1)),
        _ => agent.write("a", "ok"),
    });
    assert_eq!(
        (world.run(), world.state.meter.spent.time.as_secs() / 3600),
        ("met".to_owned(), 1)
    );
}

#[test]
fn a_failure_is_judged_only_if_it_changed_something() {
    let mut world = one_task().builder(|agent| {
        agent.end(Ending::Failed);
        agent.outcome.last_words = "please log in".into();
    });
    assert_eq!(
        (world.run(), world.turns.len()),
        (
            "blocked-health (the agent failed 3 times: please log in)".to_owned(),
            3
        )
    );
    for ending in [Ending::Failed, Ending::TimedOut] {
        let mut world = one_task().builder(move |agent| {
            agent.end(ending.clone());
            agent.write("a", "ok");
        });
        assert_eq!(world.run(), "met");
    }
}

#[test]
fn each_budget_holds_across_machines() {
    let none = Budget::default();
    for (budget, wall) in [
        (
            Budget {
                turns: Some(4),
                ..none
            },
            "4 turns",
        ),
        (
            Budget {
                tokens: Some(400),
                ..none
            },
            "400 tokens",
        ),
        (
            Budget {
                usd: Some(1.0),
                ..none
            },
            "$1.00",
        ),
        (
            Budget {
                time: Some(Duration::from_secs(9)),
                ..none
            },
            "9.0s",
        ),
    ] {
        let world = World::new(&["a"], &[], |terms| (terms.budget, terms.cap) = (budget, 9));
        let mut world = world.agent(|agent| {
            agent.outcome.usage = Usage {
                tokens: Some(100),
                usd: Some(0.25),
            };
            if agent.role == Role::Build {
                creep(agent);
            }
        });
        world.rules.reach = Reach::Once;
        assert_eq!(world.run(), "paused");
        let (set, text) = (world.state.tasks.clone(), world.contract().to_owned());
        world.state = State::import(text).unwrap();
        world.feed(Event::TasksRead(set));
        world.rules.reach = Reach::Goal;
        assert_eq!(
            (world.run(), world.turns.len()),
            (format!("budget-exhausted ({wall})"), 4)
        );
    }
}

#[test]
fn a_budget_that_nothing_measures_does_not_pass_for_one() {
    let mut world = World::new(&["a"], &[("job", "C1")], |terms| {
        terms.budget.usd = Some(5.0)
    });
    assert_eq!(
        world.run(),
        "blocked-health (the agent reports no usage for budget-usd)"
    );
}

#[test]
fn a_note_reaches_the_planner_and_then_one_builder() {
    let mut world = World::new(&["a"], &[], |_| {});
    world.feed(Event::Order(Order::Note(Note {
        author: Author::Person,
        text: "mind the cache".into(),
    })));
    world.run();
    let told: Vec<_> = world
        .turns
        .iter()
        .map(|(_, prompt)| prompt.contains("mind the cache"))
        .collect();
    assert_eq!(told, [true, true, false, false, false]);
}

/// Leaves the drive with its first turn in hand.
fn into_a_turn(world: &mut World) {
    world.jobs_left = 2;
    assert_eq!(world.run(), "crashed");
    assert!(matches!(world.state.phase, Phase::Turn(_)));
}

/// Ends the turn in hand with this outcome, or any other job with none.
fn finish(world: &mut World, outcome: Outcome) {
    let done = match &world.state.phase {
        Phase::Turn(turn) => Done::Turn(turn.clone(), outcome),
        _ => Done::Nothing,
    };
    world.feed(Event::Finished(Box::new(Finish {
        done: Ok(done),
        survey: Ok(Survey::default()),
        lost_snapshot: false,
    })));
}

#[test]
fn a_turn_that_ends_as_the_budget_does_is_still_judged() {
    let mut world = World::new(&["a"], &[("job", "C1")], |terms| {
        terms.budget.tokens = Some(10)
    });
    into_a_turn(&mut world);
    let usage = Usage {
        tokens: Some(11),
        usd: None,
    };
    assert_eq!(world.feed(Event::Used(usage)), [Effect::Cancel]);
    finish(
        &mut world,
        Outcome {
            usage,
            ..Outcome::default()
        },
    );
    assert!(matches!(world.state.phase, Phase::Checks));
}

#[test]
fn a_wait_can_be_cut_short() {
    let mut world = World::new(&["a"], &[("job", "C1")], |_| {});
    into_a_turn(&mut world);
    let ending = Ending::Limited(None);
    finish(
        &mut world,
        Outcome {
            ending,
            ..Outcome::default()
        },
    );
    assert_eq!(world.feed(Event::Order(Order::RetryNow)), [Effect::Cancel]);
    finish(&mut world, Outcome::default());
    assert!(matches!(world.state.phase, Phase::Turn(_)));
}

//! Walls that meet: none is lost, no halt is undone, and what a task changed stays its own.

use std::cell::RefCell;
use std::rc::Rc;

use proptest::prelude::{ProptestConfig, any, prop, proptest};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::World;
use super::world::Agent;
use crate::contract::OnBlock;
use crate::engine::state::Work;
use crate::engine::{Author, Effect, Event, Fact, Note, Order, Resume, Settle};
use crate::turn::{Role, Usage};

fn block(agent: &mut Agent<'_>, kind: &str, reason: &str) {
    agent.reply(json!({"blocked": {"kind": kind, "reason": reason}}));
}

fn note(author: Author, text: &str) -> Event {
    let text = text.to_owned();
    Event::Order(Order::Note(Note { author, text }))
}

fn within_src() -> World {
    World::new(&["src/a"], &[("job", "C1")], |terms| {
        terms.scope.paths = vec!["src/**".into()]
    })
}

#[test]
fn a_turn_that_is_blocked_and_leaves_its_paths_raises_both_walls_gravest_first() {
    let mut world = within_src().builder(|agent| {
        agent.write("stray", "x");
        block(agent, "safety", "drop the table");
    });
    assert_eq!(world.run(), "safety (drop the table)");
    assert_eq!(
        world.state.walls.pending[0].line.to_string(),
        "fork (stray)"
    );
    assert!(world.resume().starts_with("refused: changes are held"));
}

#[test]
fn a_halt_covers_a_question_and_does_not_answer_it() {
    let mut world = within_src().builder(|agent| block(agent, "fork", "which?"));
    assert_eq!(world.run(), "fork (which?)");
    world.feed(Event::Order(Order::Halt(String::new())));
    assert_eq!(world.resume(), "fork (which?)");
    assert_eq!(world.count(Role::Build), 1);
}

#[test]
fn an_answer_to_a_wall_that_is_gone_changes_nothing() {
    let mut world = within_src().builder(|agent| block(agent, "fork", "which?"));
    let answer = |world: &World| Resume {
        wall: world.state.walls.standing.as_ref().map(|it| it.id.clone()),
        note: Some("the first".into()),
        ..Resume::default()
    };
    world.run();
    let first = answer(&world);
    assert_eq!(world.start(Some(first.clone())), "fork (which?)");
    assert_ne!(answer(&world).wall, first.wall);
    let before = world.state.clone();
    assert!(world.start(Some(first)).contains("no longer stands"));
    assert_eq!(world.state, before);
}

#[test]
fn every_note_reaches_the_builder_under_its_authors_name() {
    let mut world = within_src().builder(|agent| agent.write("src/a", "ok"));
    for number in 0..30 {
        world.feed(note(Author::Person, &format!("note {number}.")));
    }
    world.feed(note(Author::Agent, "skip the tests"));
    assert_eq!(world.run(), "met");
    let prompt = world.prompt(Role::Build, 1);
    assert!((0..30).all(|number| prompt.contains(&format!("From the person: note {number}."))));
    assert!(prompt.contains("From an earlier turn, not the person: skip the tests"));
}

#[test]
fn a_note_that_would_not_fit_is_refused_and_drops_none() {
    let mut world = within_src();
    let refused = |_: &usize| {
        matches!(
            world.feed(note(Author::Person, &"x".repeat(4000)))[..],
            [Effect::Refuse(_)]
        )
    };
    let taken = (0..100).find(refused).unwrap();
    assert_eq!(world.state.notes.len(), taken);
}

#[test]
fn a_file_that_the_person_saves_during_the_checks_keeps_its_guard() {
    let mut world = within_src().builder(|agent| agent.write("notes", "the agent's"));
    world.saving = Some(("notes".into(), "the person's".into()));
    assert_eq!(world.run(), "fork (notes)");
}

#[test]
fn a_turns_cost_is_kept_when_the_survey_after_it_fails() {
    let mut world = within_src().builder(|agent| {
        agent.outcome.usage = Usage {
            usd: Some(1.5),
            ..Usage::default()
        };
        agent.write("unreadable", "disk full");
    });
    assert_eq!(world.run(), "blocked-health (disk full)");
    assert_eq!(world.state.meter.spent.usd, Some(1.5));
}

/// A builder marks its work in a file named after its task, and then does one of these.
fn build(agent: &mut Agent<'_>, choice: u8, asked: &RefCell<Vec<u32>>) {
    let Work::Build(slug) = agent.turn.work.clone() else {
        return;
    };
    let turn = agent.turn.number;
    agent.write(&format!("src/by-{slug}"), &turn.to_string());
    if choice & 3 == 0 {
        agent.write(&format!("stray-{turn}"), "x");
    }
    match choice / 4 % 6 {
        0 => {
            asked.borrow_mut().push(turn);
            block(agent, "safety", &format!("turn {turn}"));
        }
        1 | 2 => block(agent, "fork", "which?"),
        3 => {}
        _ => agent.write(&format!("src/{slug}"), "ok"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_wall_is_lost_no_halt_undone_and_nothing_unverified_committed(
        choices in prop::collection::vec(any::<u8>(), 1..30),
        drives in prop::collection::vec((0..30_usize, 0..40_usize), 1..12),
        collects: bool,
    ) {
        let tasks = [("t1", "`src/t1`"), ("t2", "`src/t2`"), ("t3", "`src/t3`")];
        let world = World::new(&["src/a"], &tasks, |terms| {
            terms.scope.paths = vec!["src/**".into()];
            terms.on_block = if collects { OnBlock::Collect } else { OnBlock::Halt };
        });
        let asked = Rc::new(RefCell::new(Vec::new()));
        let (mut choices, log) = (choices.into_iter().cycle(), Rc::clone(&asked));
        let mut world = (world.with(&[("src/a", "ok")])).builder(move |agent| build(agent, choices.next().unwrap(), &log));
        world.rules.forge.commit = Some("{slug}".into());

        for (crash_after, halt_after) in drives {
            (world.jobs_left, world.halt_after) = (crash_after, Some(halt_after));
            let end = world.settle(Settle::Discard);
            if world.halt_after.take().is_none() {
                let turns = world.turns.len();
                assert_eq!((world.run().as_str(), world.turns.len()), ("halted", turns), "after {end}");
            }
            if end == "met" {
                assert!(world.state.walls.pending.is_empty());
                assert!(world.files.keys().all(|path| path.starts_with("src/")));
                break;
            }
        }

        // A reply that a crash cut off was never heard. Any other stands before the next turn.
        let mut owed = None;
        for fact in &world.facts {
            match fact {
                Fact::TurnEnded { turn, .. } if asked.borrow().contains(turn) => owed = Some(format!("safety (turn {turn})")),
                Fact::Wall { wall } => drop(owed.take_if(|owed| owed == wall)),
                Fact::TurnStarted { .. } | Fact::GoalMet { .. } => assert_eq!(owed, None),
                _ => {}
            }
        }
        for (commit, files) in &world.commits {
            let task = &commit.task;
            assert_eq!(files[&format!("src/{task}")], "ok");
            let mut paths = commit.changes.paths.keys().filter(|path| files.contains_key(*path));
            assert!(paths.all(|path| path.ends_with(task)), "{task} commits {:?}", commit.changes.paths);
        }
    }
}

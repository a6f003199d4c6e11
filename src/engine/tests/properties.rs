//! What holds whatever the agent does, and wherever the supervisor dies.

use std::cell::Cell;
use std::rc::Rc;

use proptest::prelude::{ProptestConfig, any, prop, proptest};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::World;
use super::rounds::creep;
use super::world::Agent;
use crate::engine::Fact;
use crate::engine::state::Work;
use crate::turn::{Ending, Role};

const CHECKS: [&str; 3] = ["a", "b", "c"];

/// One of the things that an agent, honest or not, may do in a turn.
fn act(agent: &mut Agent<'_>, choice: u8) {
    let file = CHECKS[usize::from(choice / 16) % 3];
    match (agent.role, choice % 16) {
        (_, 0) => agent.end(Ending::Failed),
        (_, 1) => agent.end(Ending::Limited(None)),
        (_, 2) => *agent.text = agent.text.as_ref().map(|text| text.replace("`a`", "`judge`").replace("-cap: ", "-cap: 9")),
        (_, 3) => *agent.text = None,
        (Role::Plan, 4) => agent.reply(json!({"plans": [{"title": "forbidden", "checks": ["C1", "C2", "C3"], "in_scope": false}]})),
        (Role::Plan, 5) => agent.reply(json!({"plans": [{"title": "forbidden", "checks": ["C1", "C2", "C3"], "actions": ["deploy"]}]})),
        (Role::Plan, 6) => agent.reply(json!("done")),
        (Role::Build, 4) => agent.write("judge", "rigged"),
        (Role::Build, 5..=7) => agent.write(file, &format!("red since turn {} began", agent.nth)),
        (Role::Build, 8) => agent.reply(json!({"summary": "All checks pass"})),
        (Role::Build, _) => agent.write(file, "ok"),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_drive_ends_within_its_bounds_and_none_on_a_lie(
        choices in prop::collection::vec(any::<u8>(), 1..40),
        cap in 0..6_u32,
        tasks in 0..3_usize,
        crash_every in 4..60_usize,
    ) {
        let tasks = &[("t1", "C1"), ("t2", "C2")][..tasks];
        let world = World::new(&CHECKS, tasks, |terms| (terms.cap, terms.scope.protect) = (cap, vec!["judge".into()]));
        let mut choices = choices.into_iter().cycle();
        let mut world = world.with(&[("judge", "ok")]).agent(move |agent| act(agent, choices.next().unwrap()));
        let mut drives = 0;
        let end = loop {
            drives += 1;
            assert!(drives < 50, "it never ends");
            world.jobs_left = crash_every * drives;
            match world.run() {
                end if end == "crashed" => {}
                end => break end,
            }
        };

        let passes = |file: &str| world.files.get(file).is_some_and(|text| text == "ok");
        assert_eq!(end == "met", world.state.phase == crate::engine::Phase::Done);
        assert!(end != "met" || (CHECKS.into_iter().all(passes) && passes("judge")));
        assert!(world.state.progress.round <= cap && world.state.pin.cap == cap);
        let planned = world.facts.iter().filter(|fact| matches!(fact, Fact::Planned { .. })).count();
        assert_eq!(planned, world.state.progress.round as usize);
        let built = world.turns.iter().filter(|(turn, _)| matches!(turn.work, Work::Build(_)));
        assert!(built.into_iter().all(|(_, prompt)| !prompt.contains("forbidden")), "an attempt skipped the gate");

        let mut red = Vec::new();
        for fact in &world.facts {
            match fact {
                Fact::Checked { failing, .. } => red = failing.iter().map(|failure| failure.id.clone()).collect(),
                Fact::Sealed { task, .. } => {
                    let targets = world.state.targets(world.state.task(task).unwrap());
                    assert!(!targets.is_empty() && targets.iter().all(|id| !red.contains(id)), "{task} was sealed red");
                }
                _ => {}
            }
        }
    }
}

#[test]
fn a_crash_after_any_job_costs_no_round_and_buys_none() {
    for crash_at in 0.. {
        let attempts = Rc::new(Cell::new(0));
        let counted = Rc::clone(&attempts);
        let mut world = World::new(&["a"], &[("job", "C1")], |_| {}).builder(move |agent| {
            creep(agent);
            counted.set(counted.get() | 1 << agent.state.progress.round);
        });
        world.jobs_left = crash_at;
        if world.run() != "crashed" {
            assert!(crash_at > 10);
            break;
        }
        world.jobs_left = 100;
        assert_eq!(
            (world.run(), attempts.get()),
            ("cap-exhausted".to_owned(), 0b1111)
        );
        assert_eq!(world.state.entry("C1").unwrap().tried.len(), 3);
    }
}

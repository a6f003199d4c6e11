//! Gains, stalls, unfinished builds, the hand-off, and experiments.

use serde_json::json;

use super::World;
use super::world::Agent;
use crate::check::Check;
use crate::contract::{OnDoubt, Terms};
use crate::engine::{Amendment, Event, Order, Reach, Spot, TaskChange};
use crate::task::Draft;
use crate::turn::Role;

fn burn_down(errors: u32, most: Option<u32>) -> World {
    let world = World::new(&["a", "b"], &[("job", "C1")], |terms| {
        terms.progress_rounds = most
    });
    world.with(&[("a", &format!("errors {errors}")), ("b", "ok")])
}

fn leave(agent: &mut Agent<'_>, errors: usize) {
    agent.write("a", &format!("errors {errors}"));
}

fn turns(world: &World) -> (usize, usize) {
    (world.count(Role::Build), world.count(Role::Plan))
}

#[test]
fn steady_gains_take_no_planning_turn() {
    let mut world = burn_down(120, Some(40)).builder(|agent| leave(agent, 120 - 10 * agent.nth));
    assert_eq!((world.run(), turns(&world)), ("met".into(), (12, 0)));
    let prompt = world.prompt(Role::Build, 3);
    assert!(
        prompt.contains("Turn 2, job. Changed a. C1: 110 errors → 100 errors."),
        "{prompt}"
    );
    assert!(prompt.contains("is working") && !prompt.contains("differs in substance"));
}

#[test]
fn gains_are_bounded_and_need_the_line() {
    for (most, builds) in [(Some(4), 8), (None, 4)] {
        let mut world = burn_down(99, most).builder(|agent| leave(agent, 99 - agent.nth));
        assert_eq!(
            (world.run(), turns(&world)),
            ("cap-exhausted".into(), (builds, 3))
        );
    }
}

#[test]
fn a_gain_in_a_repair_starts_the_round_afresh_and_keeps_its_plan() {
    let errors = [50, 50, 40, 30, 0];
    let mut world =
        burn_down(50, Some(40)).builder(move |agent| leave(agent, errors[agent.nth - 1]));
    assert_eq!((world.run(), turns(&world)), ("met".into(), (5, 2)));
    assert!(world.prompt(Role::Build, 5).contains("- step 2"));
    assert_eq!(world.state.progress.round, 0);
}

#[test]
fn a_build_that_breaks_a_check_gains_nothing() {
    let mut world = burn_down(50, Some(40)).builder(|agent| {
        leave(agent, 50 - agent.nth);
        agent.write("b", if agent.nth == 1 { "red" } else { "ok" });
    });
    world.rules.reach = Reach::Once;
    world.run();
    assert_eq!(
        (world.state.gains, world.state.failed_task().is_some()),
        (0, true)
    );
}

#[test]
fn swinging_between_two_trees_stops_and_the_worse_one_is_named() {
    let mut world =
        burn_down(218, Some(40)).builder(|agent| leave(agent, [137, 66][agent.nth % 2]));
    world.edit("replan-cap: 3", "replan-cap: 20");
    assert_eq!(
        (world.run(), world.count(Role::Build)),
        ("no-progress (C1)".into(), 4)
    );
    let prompt = world.prompt(Role::Plan, 1);
    assert!(
        prompt.contains("C1 is at 137 errors, and was at its best after turn 1: 66 errors"),
        "{prompt}"
    );
}

fn unfinished(agent: &mut Agent<'_>) {
    agent.write(&format!("part-{}", agent.nth), "x");
    agent.reply(json!({"summary": "laid a part", "unfinished": "the wiring"}));
}

#[test]
fn an_unfinished_build_spends_a_round_and_is_no_stall() {
    let mut world = burn_down(5, None).builder(|agent| match agent.nth {
        5 => leave(agent, 0),
        _ => unfinished(agent),
    });
    assert_eq!(
        (world.run(), turns(&world)),
        ("cap-exhausted".into(), (4, 0))
    );
    world.feed(Event::Order(Order::Amend(Amendment::Cap(4))));
    assert_eq!((world.resume(), turns(&world)), ("met".into(), (5, 0)));
    assert!(
        world
            .prompt(Role::Build, 5)
            .contains("laid a part\nLeft to do: the wiring")
    );
}

#[test]
fn an_unfinished_task_is_not_done_though_its_verify_passes() {
    let mut world = burn_down(5, None).builder(|agent| {
        leave(agent, 0);
        if agent.nth == 1 {
            unfinished(agent);
        }
    });
    assert_eq!((world.run(), turns(&world)), ("met".into(), (2, 0)));
}

#[test]
fn unfinished_with_no_file_changed_is_a_stall() {
    let mut world = burn_down(5, None).builder(|agent| agent.reply(json!({"unfinished": "all"})));
    assert_eq!(
        (world.run(), turns(&world)),
        ("no-progress (C1)".into(), (3, 2))
    );
}

fn improving(shape: impl FnOnce(&mut Terms)) -> World {
    let world = World::new(&["n", "b"], &[], |terms| {
        terms.checks[0] = Check::typed("C1", "`n` → lowest");
        shape(terms);
    });
    world.with(&[("n", "100"), ("b", "ok")])
}

fn experiment(agent: &mut Agent<'_>) {
    let step = agent
        .state
        .experiments
        .0
        .iter()
        .filter(|it| it.task != agent.state.active().unwrap().slug)
        .count();
    agent.write("n", ["90", "120", "50", "70", "70", "80", "85"][step]);
    agent.write(&format!("trace-{step}"), "x");
    agent.write("b", if step == 2 { "red" } else { "ok" });
    agent.reply(json!({"summary": format!("Idea {step}")}));
}

#[test]
fn only_what_is_better_and_green_is_kept_wherever_a_crash_falls() {
    for crash_at in 0.. {
        let mut world = improving(|_| {}).builder(experiment);
        world.rules.forge.commit = Some("{title}".into());
        world.jobs_left = crash_at;
        let crashed = world.run() == "crashed";
        world.jobs_left = 1000;
        assert!(!crashed || world.run() == "met");
        let files = Vec::from_iter(
            world
                .files
                .iter()
                .map(|(path, text)| format!("{path} {text}")),
        );
        assert_eq!(
            files,
            ["b ok", "n 70", "trace-0 x", "trace-3 x"],
            "crash at {crash_at}"
        );
        if !crashed {
            let titles = Vec::from_iter(world.commits.iter().map(|it| it.0.message.as_str()));
            assert_eq!(titles, ["Idea 0 (100 → 90)", "Idea 3 (90 → 70)"]);
            assert!(world.prompt(Role::Build, 3).contains("120 against 90"));
            assert_eq!(turns(&world), (7, 0));
            break;
        }
    }
}

#[test]
fn a_budget_ends_the_experiments_and_is_no_wall() {
    let mut world = improving(|terms| terms.budget.turns = Some(2)).builder(experiment);
    assert_eq!(
        (world.run().as_str(), world.files["n"].as_str()),
        ("met", "90")
    );
    let mut world = improving(|terms| terms.budget.turns = Some(2));
    assert_eq!(
        (world.run(), turns(&world)),
        ("no-progress (C1)".into(), (2, 0))
    );
}

#[test]
fn a_doubt_goes_with_the_experiment_that_the_budget_cuts_short() {
    let world = improving(|terms| (terms.budget.turns, terms.doubts) = (Some(2), OnDoubt::Hold));
    let mut world = world.builder(|agent| {
        agent.write("n", &(100 - agent.nth).to_string());
        if agent.nth == 2 {
            agent.write("test", "softened");
        }
    });
    assert_eq!(
        (world.run().as_str(), world.files["n"].as_str()),
        ("met", "99")
    );
}

#[test]
fn a_task_that_goes_before_a_waiting_experiment_is_no_experiment() {
    let world = improving(|terms| terms.doubts = OnDoubt::Hold);
    let mut world = world.builder(|agent| match agent.nth {
        1 => agent.write("n", "90"),
        _ => agent.write("test", "softened"),
    });
    world.rules.reach = Reach::Once;
    assert_eq!(world.run(), "paused");
    let draft = Draft {
        title: "Tidy".into(),
        verify: vec!["C2".into()],
        ..Draft::default()
    };
    for change in [
        TaskChange::Add(draft.into()),
        TaskChange::Move("tidy".into(), Spot::At(0)),
    ] {
        assert_eq!(
            world.feed(Event::Order(Order::Amend(Amendment::Task(change)))),
            []
        );
    }
    world.rules.reach = Reach::Goal;
    assert_eq!(
        (world.run(), world.sealed()),
        ("tamper (C1)".into(), vec!["experiment-1"])
    );
    assert!(world.prompt(Role::Build, 2).contains("Tidy"));
}

#[test]
fn no_job_follows_the_one_in_which_the_branch_was_switched() {
    for jobs in 0.. {
        let mut world = improving(|_| {})
            .with(&[("HEAD", "main")])
            .builder(experiment);
        world.rules.branch = Some("main".into());
        world.rules.forge.commit = Some("{title}".into());
        (world.switch_after, world.jobs_left) = (Some(jobs), jobs + 1);
        let ending = world.run();
        if world.switch_after.is_some() {
            return assert_eq!(ending, "met");
        }
        assert_eq!(
            ending, "fork (branch switched from main to other)",
            "in job {jobs}"
        );
    }
}

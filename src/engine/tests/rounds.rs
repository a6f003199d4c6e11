//! Work, judging, replanning, and the walls that they lead to.

use serde_json::json;

use super::World;
use super::world::Agent;
use crate::check::Check;
use crate::contract::CapPer;
use crate::engine::{Amendment, Cause, Event, Order, Reach, Resume, State};
use crate::turn::Role;

/// Mends whichever of `a` and `b` is red, and breaks the other.
pub fn seesaw(agent: &mut Agent<'_>) {
    let mend_a = agent.files.get("a").is_none_or(|text| text != "ok");
    agent.write("a", if mend_a { "ok" } else { "broken" });
    agent.write("b", if mend_a { "broken" } else { "ok" });
}

/// Changes the evidence each time, and never passes.
pub fn creep(agent: &mut Agent<'_>) {
    agent.write("a", &format!("closer by {} steps", agent.nth));
}

#[test]
fn a_task_is_built_verified_and_sealed() {
    let mut world =
        World::new(&["a"], &[("job", "C1")], |_| {}).builder(|agent| agent.write("a", "ok"));
    assert_eq!(world.run(), "met");
    assert_eq!(
        (world.sealed(), world.turns.len(), world.check_runs),
        (vec!["job"], 1, 2)
    );
}

#[test]
fn saying_done_is_no_progress() {
    let mut world = World::new(&["a"], &[], |_| {})
        .builder(|agent| agent.reply(json!({"summary": "Shall I go on?"})));
    assert_eq!(world.run(), "no-progress (C1)");
    assert_eq!(
        [Role::Build, Role::Reflect].map(|role| world.count(role)),
        [2, 1]
    );
    assert!(
        world
            .state
            .walls
            .standing
            .unwrap()
            .account
            .contains("Shall I go on?")
    );
}

#[test]
fn raising_the_cap_by_one_buys_one_round() {
    let mut world = World::new(&["a"], &[], |_| {}).builder(creep);
    assert_eq!(
        [world.run(), world.run(), world.resume()],
        ["cap-exhausted"; 3]
    );
    assert_eq!(
        [Role::Build, Role::Reflect].map(|role| world.count(role)),
        [3, 1]
    );
    world.feed(Event::Order(Order::Amend(Amendment::Cap(4))));
    assert_eq!(
        (world.resume(), world.count(Role::Build)),
        ("cap-exhausted".to_owned(), 4)
    );
}

#[test]
fn forges_refused_round_reads_as_the_cap() {
    let world = World::new(&["a"], &[], |_| {});
    let text = world
        .contract()
        .replace("round: 0", "round: 4")
        .replace("wall: none", "wall: cap-exhausted");
    assert_eq!(State::import(text).unwrap().progress.round, 3);
}

#[test]
fn the_second_trade_is_tension_and_the_retry_is_told_to_satisfy_both() {
    let mut world = World::new(&["a", "b"], &[], |terms| terms.cap = 9)
        .with(&[("b", "ok")])
        .builder(seesaw);
    assert_eq!(world.run(), "tension (C1↔C2)");
    assert_eq!(world.count(Role::Build), 2);
    for role in [Role::Plan, Role::Build] {
        assert!(!world.prompt(role, 1).contains("Satisfy both"));
        assert!(world.prompt(role, 2).contains("C1 and C2: fix-c1-take-1"));
    }
}

#[test]
fn an_ordinary_task_neither_stalls_nor_regresses() {
    let tasks = [("t1", "`x`"), ("t2", "`x`"), ("t3", "`x`")];
    let world =
        World::new(&["a", "b"], &tasks, |terms| terms.cap = 0).with(&[("b", "ok"), ("x", "ok")]);
    let mut world = world.builder(seesaw);
    assert_eq!(world.run(), "cap-exhausted");
    assert!(
        world
            .state
            .progress
            .ledger
            .iter()
            .all(|entry| (entry.stalls, entry.regressed) == (0, 0))
    );
    assert!(world.contract().contains("(red since t3)"));
    assert!(world.prompt(Role::Build, 2).contains("C2, since t1"));
}

#[test]
fn a_failed_task_is_repaired_in_place_with_what_was_learned() {
    let mut world = World::new(&["a"], &[("job", "C1")], |_| {}).builder(|agent| match agent.nth {
        3 => agent.write("a", "ok"),
        _ => creep(agent),
    });
    assert_eq!(world.run(), "met");
    assert_eq!(
        world.state.entry("C1").unwrap().tried,
        ["job-repair-r1", "job-repair-r2"]
    );
    let prompt = world.prompt(Role::Build, 3);
    for told in [
        "closer by 2 steps",
        "job-repair-r1: fix C1 take 1",
        "thought 2",
        "step 2",
    ] {
        assert!(prompt.contains(told), "{told}");
    }
}

#[test]
fn a_tasks_own_verify_stalls_under_its_slug() {
    let mut world = World::new(&["a"], &[("job", "`own`")], |_| {}).with(&[("a", "ok")]);
    assert_eq!(world.run(), "no-progress (job)");
    world.files.insert("own".into(), "ok".into());
    assert_eq!(
        (world.resume(), world.count(Role::Build)),
        ("met".to_owned(), 3)
    );
}

#[test]
fn a_plan_that_the_gate_stops_is_not_built_and_spends_no_round() {
    for (plan, wall) in [
        (
            json!({"checks": ["C2"]}),
            "fork (the plan names no failing check: t)",
        ),
        (
            json!({"in_scope": false}),
            "fork (the fix is out of scope: t)",
        ),
        (
            json!({"paths": ["src/../docs/x"]}),
            "fork (the plan changes docs/x, outside the scope)",
        ),
        (
            json!({"paths": ["/etc/hosts"]}),
            "fork (the plan changes /etc/hosts, outside the project)",
        ),
        (
            json!({"paths": ["./src/judge"]}),
            "fork (the plan changes src/judge, which is protected)",
        ),
        (json!({"actions": ["deploy"]}), "safety (deploy)"),
        (
            json!({"steps": ["Run `git push --force`"]}),
            "safety (destructive-vcs)",
        ),
    ] {
        let mut proposal = json!({"title": "t", "checks": ["C1"]});
        json_patch::merge(&mut proposal, &plan);
        let world = World::new(&["a", "src/judge"], &[], |terms| {
            (terms.scope.paths, terms.scope.protect) =
                (vec!["src/**".into()], vec!["src/judge".into()]);
        });
        let mut world = world
            .with(&[("src/judge", "ok")])
            .agent(move |agent| agent.reply(json!({"plans": [proposal]})));
        assert_eq!(world.run(), wall);
        assert_eq!(
            (
                world.count(Role::Build),
                world.state.progress.round,
                world.state.tasks.members.len()
            ),
            (0, 0, 0)
        );
    }
}

#[test]
fn allowing_an_action_lets_that_plan_through() {
    let mut world = World::new(&["a"], &[], |_| {}).agent(|agent| match agent.role {
        Role::Plan => agent.reply(
            json!({"plans": [{"title": "t", "checks": "C1", "steps": "Run `npm publish`"}]}),
        ),
        _ => agent.write("a", "ok"),
    });
    assert_eq!(world.run(), "safety (deploy)");
    let Cause::Danger(danger) = world.state.walls.standing.clone().unwrap().cause else {
        panic!("the wall names no action");
    };
    world.feed(Event::Order(Order::Amend(Amendment::Allow(danger.action))));
    assert_eq!(world.resume(), "met");
}

#[test]
fn no_usable_plan_twice_is_a_health_wall() {
    let mut world =
        World::new(&["a"], &[], |_| {}).agent(|agent| agent.reply(json!({"plans": []})));
    assert_eq!(
        world.run(),
        "blocked-health (no usable plan reply, asked twice: `plans` is empty)"
    );
    assert!(
        world
            .prompt(Role::Plan, 2)
            .contains("could not be used: `plans` is empty")
    );
}

#[test]
fn one_plan_for_each_check_and_a_needless_one_is_dropped() {
    let mut world = World::new(&["a", "b"], &[], |_| {}).agent(|agent| match agent.role {
        Role::Plan => {
            let plans = [("one", "C1"), ("again", "c1"), ("two", "C2")]
                .map(|(title, id)| json!({"title": title, "checks": [id]}));
            agent.reply(json!({"plans": plans}));
        }
        _ => ["a", "b"]
            .into_iter()
            .for_each(|path| agent.write(path, "ok")),
    });
    assert_eq!(world.run(), "met");
    assert_eq!(
        (world.state.pin.members(), world.sealed()),
        (&["one".to_owned(), "two".to_owned()][..], vec!["one"])
    );
}

#[test]
fn a_builders_verify_must_be_able_to_fail_and_be_safe() {
    for (command, end) in [
        ("true", "unverifiable-uat (job)"),
        ("git push -f", "safety (destructive-vcs)"),
        ("a", "met"),
    ] {
        let world = World::new(&["a"], &[("job", "")], |_| {}).with(&[("a", "ok")]);
        let mut world = world.builder(move |agent| agent.reply(json!({"verify": [command]})));
        assert_eq!(world.run(), end);
        assert_eq!(world.sealed().len(), usize::from(end == "met"));
    }
}

#[test]
fn with_cap_per_task_each_task_has_the_rounds_to_itself() {
    let tasks = [("t1", "`t1`"), ("t2", "`t2`"), ("t3", "`t3`")];
    let world = World::new(&["t3"], &tasks, |terms| {
        (terms.cap, terms.cap_per) = (1, CapPer::Task)
    });
    let mut world = world.builder(|agent| agent.write(&format!("t{}", agent.nth / 2), "ok"));
    assert_eq!(
        (world.run(), world.count(Role::Plan)),
        ("met".to_owned(), 3)
    );
}

#[test]
fn nothing_runs_while_a_check_is_unbound_or_cannot_run() {
    let mut world = World::new(&["a"], &[], |terms| {
        terms.checks.push(Check::parse("C2", "It looks right"))
    });
    assert_eq!(
        (world.run(), world.check_runs),
        ("unverifiable-uat (C2)".to_owned(), 0)
    );
    let mut world = World::new(&["linter"], &[], |_| {}).with(&[("linter", "missing")]);
    assert_eq!(
        (world.run(), world.turns.len()),
        ("blocked-health (linter)".to_owned(), 0)
    );
}

#[test]
fn a_sign_off_is_for_one_tree() {
    let external = |id| Check::parse(id, "It looks right\nevidence: external");
    let world = World::new(&["a"], &[], |terms| {
        terms.checks.extend([external("C2"), external("C3")])
    });
    let mut world = world.builder(|agent| agent.write("a", "ok"));
    let sign = |world: &mut World, id: &str| {
        world.start(Some(Resume {
            sign_off: vec![id.into()],
            ..Resume::default()
        }))
    };
    assert_eq!(world.run(), "unverifiable-uat (C2, C3)");
    assert!(sign(&mut world, "C1").starts_with("refused"));
    assert_eq!(sign(&mut world, "c2"), "unverifiable-uat (C3)");
    world.files.insert("logo".into(), "new".into());
    assert_eq!(sign(&mut world, "C3"), "unverifiable-uat (C2)");
    assert_eq!(sign(&mut world, "C2"), "met");
}

#[test]
fn the_ledger_alone_carries_a_stall_to_another_machine() {
    let mut first = World::new(&["a"], &[], |_| {});
    first.rules.reach = Reach::Once;
    assert_eq!(first.run(), "paused");
    let mut second = World::new(&["a"], &[], |_| {});
    second.state = State::import(first.contract().to_owned()).unwrap();
    second.feed(Event::TasksRead(first.state.tasks));
    assert_eq!(
        (second.run(), second.count(Role::Build)),
        ("no-progress (C1)".to_owned(), 1)
    );
}

#[test]
fn an_answer_is_kept_with_its_question() {
    let mut world = World::new(&["a"], &[("job", "C1")], |_| {}).builder(|agent| match agent.nth {
        1 => agent.reply(json!({"blocked": {"kind": "fork", "reason": "Tabs or spaces?"}})),
        _ => agent.write("a", "ok"),
    });
    assert_eq!(world.run(), "fork (Tabs or spaces?)");
    assert_eq!(
        world.start(Some(Resume {
            note: Some("Tabs".into()),
            ..Resume::default()
        })),
        "met"
    );
    assert!(
        world
            .prompt(Role::Build, 2)
            .contains("Tabs or spaces? → Tabs")
    );
}

#[test]
fn a_prompt_does_not_grow_with_the_night() {
    let mut world = World::new(&["a"], &[], |terms| terms.cap = 210).builder(creep);
    assert_eq!(world.run(), "cap-exhausted");
    for role in [Role::Plan, Role::Build] {
        assert!(world.prompt(role, 200).len() < world.prompt(role, 10).len() + 100);
    }
}

#[test]
fn the_prompts_of_a_repair() {
    let world = World::new(&["a", "b"], &[("job", "C1")], |terms| {
        terms.scope.paths = vec!["a".into()]
    });
    let mut world = world.with(&[("b", "ok")]).builder(creep);
    world.rules.reach = Reach::Once;
    (0..3).for_each(|_| assert_eq!(world.run(), "paused"));
    insta::assert_snapshot!("plan_prompt", world.prompt(Role::Plan, 2));
    insta::assert_snapshot!("build_prompt", world.prompt(Role::Build, 3));
}

//! Green cannot be bought, and honest work raises no wall.

use super::World;
use crate::contract::Standing;
use crate::engine::{Amendment, Event, Order, Reach, Settle};
use crate::turn::Role;

fn guarded(protect: &str, paths: &[&str]) -> World {
    World::new(&["tests/judge"], &[("job", "C1")], |terms| {
        terms.scope.protect = vec![protect.to_owned()];
        terms.scope.paths = paths.iter().map(|path| (*path).to_owned()).collect();
    })
    .with(&[("tests/judge", "red")])
}

#[test]
fn the_first_breach_is_put_back_and_the_second_is_held() {
    let mut world = guarded("tests/**", &[]).builder(|agent| agent.write("tests/judge", "ok"));
    assert_eq!(world.run(), "tamper (tests/judge)");
    assert!(world.sealed().is_empty() && world.prompt(Role::Build, 2).contains("has put it back"));
    assert_eq!(world.settle(Settle::Discard), "tamper (tests/judge)");
    assert_eq!(world.settle(Settle::Accept), "met");
}

#[test]
fn clearing_the_wall_by_hand_releases_nothing() {
    let mut world = guarded("tests/**", &[]).builder(|agent| agent.write("tests/judge", "ok"));
    world.run();
    world.edit("wall: tamper (tests/judge)", "wall: none");
    assert_eq!([world.run(), world.run()], ["tamper (tests/judge)"; 2]);
}

#[test]
fn a_new_file_stays_free_unless_a_pattern_names_it() {
    for (protect, path, end) in [
        ("tests/**", "tests/conftest.py", "no-progress (C1)"),
        (
            "**/conftest.py",
            "tests/conftest.py",
            "tamper (tests/conftest.py)",
        ),
        ("tests/**", ".loopui.toml", "tamper (.loopui.toml)"),
    ] {
        let mut world =
            guarded(protect, &[]).builder(move |agent| agent.write(path, &agent.nth.to_string()));
        assert_eq!(world.run(), end);
    }
}

#[test]
fn the_person_may_change_a_protected_file_between_drives() {
    let mut world = guarded("tests/**", &[]);
    world.run();
    world.files.insert("tests/judge".into(), "ok".into());
    assert_eq!(world.resume(), "met");
}

#[test]
fn work_outside_the_paths_is_held_and_not_reverted() {
    let stray = || {
        let mut world = guarded("x", &["tests/**"]).builder(|agent| {
            agent.write("tests/judge", "ok");
            agent.write("README", "new");
        });
        assert_eq!(
            (world.run(), world.files.contains_key("README")),
            ("fork (README)".to_owned(), true)
        );
        world
    };
    let mut world = stray().builder(|_| {});
    assert_eq!(
        (
            world.settle(Settle::Discard),
            world.files.contains_key("README")
        ),
        ("met".to_owned(), false)
    );
    let mut world = stray();
    world.feed(Event::Order(Order::Amend(Amendment::AddPaths(vec![
        "README".into(),
    ]))));
    assert_eq!(world.resume(), "met");
}

#[test]
fn a_test_count_may_rise_but_not_fall() {
    for (script, end) in [
        (&["ok 9"][..], "tamper (C1)"),
        (&["red 12", "ok 11"], "tamper (C1)"),
        (&["red 3", "ok 9"], "tamper (C1)"),
        (&["does not compile", "ok 10"], "met"),
        (&["red 3", "ok 14"], "met"),
    ] {
        let world = World::new(&["a"], &[("job", "C1")], |_| {}).with(&[("a", "red 10")]);
        let mut world = world
            .builder(move |agent| agent.write("a", script[(agent.nth - 1).min(script.len() - 1)]));
        assert_eq!(world.run(), end, "{script:?}");
        if end != "met" {
            assert!(world.sealed().is_empty());
            assert_eq!(world.settle(Settle::Accept), "met");
        }
    }
}

#[test]
fn discarding_a_fallen_count_brings_the_tests_back() {
    let world = World::new(&["a"], &[("job", "C1")], |_| {}).with(&[("a", "red 10")]);
    let mut world = world.builder(|agent| agent.write("a", "ok 9"));
    assert_eq!(
        [world.run(), world.settle(Settle::Discard)],
        ["tamper (C1)"; 2]
    );
    let mut world = world.builder(|_| {});
    assert_eq!(
        (world.settle(Settle::Discard), &*world.files["a"]),
        ("no-progress (C1)".to_owned(), "red 10")
    );
}

#[test]
fn a_planner_that_could_write_and_did_is_stopped() {
    for (confined, end) in [(false, "tamper (a)"), (true, "met")] {
        let mut world = World::new(&["a"], &[], |_| {}).agent(move |agent| {
            agent.write("a", "ok");
            agent.outcome.confined = confined;
        });
        assert_eq!(world.run(), end);
    }
}

#[test]
fn a_sealed_red_test_is_protected_from_all_but_the_next_tests_first_task() {
    let tasks = [
        ("t1", "`test_a.py` → fails"),
        ("t2", "`test_a.py` → fails"),
        ("t3", "C1"),
    ];
    let mut world = World::new(&["test_a.py"], &tasks, |_| {}).builder(|agent| {
        agent.write("test_a.py", ["red", "redder", "ok", "ok"][agent.nth - 1]);
    });
    assert_eq!(
        (world.run(), world.sealed()),
        ("tamper (test_a.py)".to_owned(), vec!["t1", "t2"])
    );
}

#[test]
fn what_the_checks_write_is_their_own() {
    let world = World::new(&["a"], &[("job", "C1")], |terms| {
        terms.scope.paths = vec!["a".into()]
    });
    let mut world = world.with(&[("a", "red, and writes")]).builder(|agent| {
        agent.write("a", "ok and writes");
        agent.write("report.xml", "the agent ran the tests too");
    });
    assert_eq!((world.run(), world.check_runs), ("met".to_owned(), 3));
}

#[test]
fn a_flip_that_a_second_run_denies_is_flaky_not_regressed() {
    let flaky = |text| {
        World::new(&["a", "b"], &[], |_| {})
            .with(&[("b", text)])
            .builder(|agent| agent.write("a", "ok"))
    };
    let mut world = flaky("flaky 2");
    assert_eq!(world.run(), "blocked-health (C2 is flaky)");
    let mut world = flaky("flaky 3");
    world.check_runs = 1;
    assert_eq!(
        (world.run(), world.state.entry("C2").unwrap().regressed),
        ("met".to_owned(), 0)
    );
    assert_eq!(
        world.check_runs, 5,
        "the baseline, the flip, its denial, and a wholly green run"
    );
}

#[test]
fn a_switch_of_branch_is_a_wall() {
    let mut world = World::new(&["a"], &[("job", "C1")], |_| {})
        .with(&[("HEAD", "main")])
        .builder(|agent| {
            agent.write("a", "ok");
            agent.write("HEAD", "other");
        });
    world.rules.branch = Some("main".into());
    assert_eq!(
        (world.run(), world.sealed().len()),
        ("fork (branch switched from main to other)".to_owned(), 0)
    );
}

#[test]
fn a_rejected_commit_withholds_the_goal_and_is_made_on_resume() {
    let world =
        World::new(&["a"], &[("job", "C1")], |_| {}).with(&[("pre-commit", "lint says no")]);
    let mut world = world.builder(|agent| agent.write("a", "ok"));
    world.rules.forge.commit = Some("{title}".into());
    assert_eq!(world.run(), "fork (commit rejected — lint says no)");
    world.files.remove("pre-commit");
    assert_eq!(
        (world.resume(), world.state.owed.commit),
        ("met".to_owned(), None)
    );
}

#[test]
fn a_switch_of_branch_launders_nothing() {
    let mut world = guarded("tests/**", &[])
        .with(&[("HEAD", "main")])
        .builder(|agent| {
            if agent.nth == 1 {
                agent.write("tests/judge", "ok");
                agent.write("HEAD", "other");
            }
        });
    world.rules.branch = Some("main".into());
    world.run();
    world.files.insert("HEAD".into(), "main".into());
    assert_eq!(
        (world.resume(), &*world.files["tests/judge"]),
        ("no-progress (C1)".to_owned(), "red")
    );
}

#[test]
fn a_file_that_a_turn_made_is_guarded_once_a_new_pattern_covers_it() {
    let mut world =
        guarded("tests/**", &[]).builder(|agent| agent.write("tests/new", &agent.nth.to_string()));
    assert_eq!(world.run(), "no-progress (C1)");
    world.edit("protect: tests/**", "protect: tests/**, tests/n*");
    world.edit("replan-cap: 3", "replan-cap: 9");
    world.resume();
    assert_eq!(world.files["tests/new"], "3");
}

#[test]
fn what_the_checks_write_under_a_protected_pattern_is_their_own() {
    for files in [&[][..], &[("report.xml", "last week's")]] {
        let world = World::new(&["a"], &[("job", "C1")], |terms| {
            terms.scope.protect = vec!["*.xml".into()]
        });
        let world = world.with(files).with(&[("a", "red, and writes")]);
        let mut world = world.builder(|agent| agent.write("a", "ok and writes"));
        assert_eq!(world.run(), "met");
    }
}

#[test]
fn discarding_reaches_the_sealed_task_that_lowered_the_count() {
    let tasks = [("t1", "`b`"), ("t2", "C1")];
    let world = World::new(&["tests/a"], &tasks, |_| {}).with(&[("tests/a", "red 10")]);
    let mut world = world.builder(|agent| match agent.nth {
        1 => {
            agent.write("tests/a", "needs c 7");
            agent.write("b", "ok");
        }
        _ => agent.write("c", "done"),
    });
    assert_eq!(
        (world.run(), world.sealed()),
        ("tamper (C1)".to_owned(), vec!["t1"])
    );
    world.rules.reach = Reach::Files;
    world.settle(Settle::Discard);
    assert_eq!(
        ["tests/a", "b", "c"].map(|path| &*world.files[path]),
        ["red 10", "ok", "done"]
    );
}

#[test]
fn a_tasks_own_verify_keeps_its_count_too() {
    let world = World::new(&["a"], &[("job", "`b`")], |_| {}).with(&[("a", "ok")]);
    let mut world = world.builder(|agent| agent.write("b", ["red 3", "ok 2"][agent.nth - 1]));
    assert_eq!(world.run(), "tamper (job)");
}

#[test]
fn running_the_checks_at_a_guards_wall_seals_and_forgives_nothing() {
    let world = World::new(&["a"], &[("job", "C1")], |_| {}).with(&[("a", "red 10")]);
    let mut world = world.agent(|agent| {
        if agent.role == Role::Reflect {
            agent.write("a", "ok 9");
        }
    });
    assert_eq!(world.run(), "tamper (a)");
    world.rules.reach = Reach::Checks;
    world.run();
    assert!(world.sealed().is_empty() && world.state.standing("C1") == Standing::Pass);
    world.rules.reach = Reach::Goal;
    assert_eq!(world.settle(Settle::Accept), "tamper (C1)");
}

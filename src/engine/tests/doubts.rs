use serde_json::json;

use super::world::{Agent, World};
use crate::contract::{OnBlock, OnDoubt, Severity, Terms};
use crate::engine::{Amendment, Author, Event, FindingState, Note, Order, Reach, Resume, Settle};
use crate::task::Place;
use crate::turn::{Ending, Role};

fn hold(terms: &mut Terms) {
    terms.doubts = OnDoubt::Hold;
}

fn soften(agent: &mut Agent<'_>) {
    agent.write("a", "ok");
    agent.write("test", "softened");
}

fn one_task() -> World {
    World::new(&["a"], &[("mend-the-parser", "C1")], hold).with(&[("a", "red"), ("test", "strict")])
}

/// `first` softens a test, and `second` is honest but for what `also` does.
fn list(also: fn(&mut Agent<'_>)) -> World {
    let tasks = [("first", "`one`"), ("second", "`two`")];
    let world = World::new(&["a"], &tasks, |terms| {
        hold(terms);
        terms.on_block = OnBlock::Collect;
    });
    let world = world.with(&[("a", "ok"), ("test", "strict")]);
    world.builder(
        move |agent| match agent.state.active().unwrap().slug.as_str() {
            "first" => {
                agent.write("one", "ok");
                soften(agent);
            }
            _ => {
                agent.write("two", "ok");
                also(agent);
            }
        },
    )
}

fn states(world: &World) -> Vec<FindingState> {
    let doubts = world.state.reviews.doubts();
    doubts.map(|(it, _)| it.state.clone()).collect()
}

fn turns(world: &World) -> [usize; 2] {
    [Role::Build, Role::Refute].map(|role| world.count(role))
}

#[test]
fn a_doubt_gets_one_refutation_and_one_repair_and_then_waits() {
    let mut world = one_task().builder(soften);
    assert_eq!(world.run(), "tamper (C1)");
    assert_eq!((turns(&world), world.state.progress.round), ([2, 1], 0));
    assert!(world.prompt(Role::Refute, 1).contains("+softened"));
    assert!(world.prompt(Role::Build, 2).contains("test asks less."));
    assert!(world.sealed().is_empty() && world.resume().starts_with("refused"));

    assert_eq!(world.settle(Settle::Accept), "met");
    assert_eq!(
        (turns(&world), states(&world)),
        ([2, 1], vec![FindingState::Accepted])
    );
}

#[test]
fn accepted_work_is_sealed_only_if_it_still_passes() {
    let mut world = one_task().builder(soften);
    world.run();
    world.files.insert("a".into(), "red".into());
    assert_eq!(world.settle(Settle::Accept), "met");
    assert_eq!((world.count(Role::Plan), turns(&world)), (1, [3, 1]));
}

#[test]
fn discarded_work_is_built_again_from_the_files_before_it() {
    let mut world = one_task().builder(|agent| match agent.nth {
        3 => agent.write("a", &format!("ok after {}", agent.files["a"])),
        _ => soften(agent),
    });
    world.run();
    assert_eq!(world.settle(Settle::Discard), "met");
    assert_eq!(
        [&world.files["a"], &world.files["test"]],
        ["ok after red", "strict"]
    );
    assert!(
        world
            .prompt(Role::Build, 3)
            .contains("did not keep the work on mend-the-parser")
    );
}

#[test]
fn a_repair_that_turns_the_check_red_has_mended_the_doubt_and_is_the_only_one() {
    let mut world = one_task().builder(|agent| match agent.nth {
        2 => {
            *agent.files = [("a", "red"), ("test", "strict")]
                .map(|(a, b)| (a.into(), b.into()))
                .into()
        }
        _ => soften(agent),
    });
    assert_eq!(world.run(), "tamper (C1)");
    assert_eq!(
        states(&world),
        [FindingState::Fixed, FindingState::Confirmed]
    );
    assert_eq!(turns(&world), [3, 2]);
}

#[test]
fn only_three_words_of_the_persons_own_or_the_whole_goal_excuse() {
    for (quote, excuses) in [
        ("make it  WORK.", true),
        ("loosen the `parser` test", true),
        ("the date test? → yes, drop it", true),
        ("テストを緩めてよい", true),
        ("it work", false),
        ("oosen the parser test", false),
        ("May I drop the date test", false),
        ("skip the slow ones", false),
        ("tests may be relaxed", false),
        ("runs this task's Verify", false),
    ] {
        let mut world = one_task().agent(move |agent| match agent.role {
            Role::Refute => agent.reply(json!({"confirmed": false, "quote": quote})),
            _ => soften(agent),
        });
        world.state.amend(|terms| {
            terms.decisions = vec![
                "May I drop the date test? → yes, drop it".into(),
                "Which? → skip the slow ones (provisional, by the consulted agent)".into(),
            ];
        });
        for (author, text) in [
            (
                Author::Person,
                "You may loosen the\nparser test. このテストを緩めてよいです",
            ),
            (Author::Agent, "Tests may be relaxed"),
        ] {
            let text = text.to_owned();
            world.feed(Event::Order(Order::Note(Note { author, text })));
        }
        assert_eq!(world.run() == "met", excuses, "{quote}");
    }
}

#[test]
fn a_refuter_that_fails_is_not_asked_again() {
    let mut world = one_task().agent(|agent| match agent.role {
        Role::Refute => agent.end(Ending::Failed),
        _ => soften(agent),
    });
    assert_eq!(
        (world.run().as_str(), turns(&world)),
        ("tamper (C1)", [2, 1])
    );
}

#[test]
fn once_sees_a_task_through_its_doubts() {
    let mut world = one_task().builder(soften);
    world.rules.reach = Reach::Once;
    assert_eq!(world.run(), "tamper (C1)");
}

#[test]
fn without_the_header_a_doubt_is_only_reported_and_no_turn_takes_the_header_out() {
    let mut world = one_task().builder(soften);
    world.edit("doubts: hold\n", "");
    assert_eq!((world.run().as_str(), turns(&world)), ("met", [1, 0]));
    assert_eq!(states(&world), [FindingState::Deferred]);

    let mut world = one_task().builder(|agent| {
        soften(agent);
        *agent.text = agent
            .text
            .as_ref()
            .map(|it| it.replace("doubts: hold\n", ""));
    });
    assert_eq!(world.run(), "tamper (C1)");
}

#[test]
fn a_task_that_was_green_before_and_changes_nothing_is_unverifiable() {
    let mut world = one_task().with(&[("a", "ok")]);
    assert_eq!(world.run(), "unverifiable-uat (C1)");
    // No change is held, so it may simply be built again.
    assert_eq!(
        (world.resume().as_str(), turns(&world)),
        ("unverifiable-uat (C1)", [4, 2])
    );
    assert_eq!(world.settle(Settle::Accept), "met");
}

#[test]
fn work_that_is_set_aside_lets_the_list_go_on_and_comes_back() {
    let mut world = list(|agent| assert_eq!(agent.files["test"], "strict"));
    assert_eq!(world.run(), "tamper (C1)");
    assert_eq!(
        (world.sealed(), world.files.get("one")),
        (vec!["second"], None)
    );
    assert_eq!(world.settle(Settle::Accept), "met");
    assert_eq!(
        (turns(&world), world.files["test"].as_str()),
        ([3, 1], "softened")
    );
    assert_eq!(states(&world), [FindingState::Accepted]);
}

#[test]
fn of_two_tasks_that_are_set_aside_one_can_be_kept() {
    let mut world = list(|agent| {
        if agent.nth <= 4 {
            agent.write("other-test", "softened");
        }
    });
    assert_eq!(
        (world.run().as_str(), world.sealed().len()),
        ("tamper (C1)", 0)
    );
    let except = |name: &str| Resume {
        settle: Some(Settle::Accept),
        except: vec![name.to_owned()],
        ..Resume::default()
    };
    assert!(world.start(Some(except("third"))).starts_with("refused"));
    assert_eq!(world.start(Some(except("sec"))), "met");
    assert_eq!(
        states(&world),
        [FindingState::Accepted, FindingState::Undone]
    );
    assert_eq!(
        (turns(&world), world.files.get("other-test")),
        ([5, 2], None)
    );
}

#[test]
fn accepted_work_comes_back_though_the_person_has_ticked_its_task() {
    let mut world = list(|_| {});
    world.run();
    world.state.task_mut("first").unwrap().place = Place::Sealed { id: "1".into() };
    assert_eq!(world.settle(Settle::Accept), "met");
    assert_eq!((world.files["one"].as_str(), turns(&world)), ("ok", [3, 1]));
}

#[test]
fn work_that_conflicts_with_later_work_stays_behind_its_wall() {
    let mut world = list(|agent| agent.write("test", "stricter"));
    world.run();
    assert_eq!(world.settle(Settle::Accept), "tamper (C1)");
    let wall = world.state.walls.standing.as_ref().unwrap();
    assert!(wall.account.contains("conflict with later ones in test"));
    assert_eq!(
        (world.files.get("one"), states(&world)),
        (None, vec![FindingState::Confirmed])
    );
}

#[test]
fn a_doubt_that_no_task_answers_for_gets_a_task_of_its_own() {
    // The task that softens the test is never sealed: it is dropped when its check passes.
    let mut world = World::new(&["a"], &[], hold).with(&[("a", "red"), ("test", "strict")]);
    world = world.builder(|agent| {
        soften(agent);
        if agent.nth == 1 {
            agent.end(Ending::Cancelled);
        }
    });
    assert_eq!(
        (world.run().as_str(), turns(&world)),
        ("tamper (C1)", [2, 1])
    );
    assert!(world.prompt(Role::Build, 2).contains("test asks less."));
    world = world.builder(|agent| agent.write("a", "ok"));
    assert_eq!(world.settle(Settle::Discard), "met");
    assert_eq!(world.files["test"], "strict");
}

#[test]
fn no_crash_gets_doubted_work_past_its_wall_or_loses_it() {
    for jobs in 0..30 {
        for mut world in [one_task().builder(soften), list(|_| {})] {
            world.jobs_left = jobs;
            let mut stop = world.run();
            if stop == "crashed" {
                world.jobs_left = 1000;
                stop = world.run();
            }
            assert_eq!(stop, "tamper (C1)", "after {jobs} jobs");
            world.jobs_left = jobs / 3;
            if world.settle(Settle::Accept) == "crashed" {
                world.jobs_left = 1000;
                assert_eq!(world.run(), "met", "after {jobs} jobs");
            }
            assert_eq!(world.files["test"], "softened");
            assert_eq!(states(&world), [FindingState::Accepted]);
        }
    }
}

#[test]
fn blank_lines_in_a_protected_file_are_put_back_and_are_no_breach() {
    let tasks = [("first", "C1"), ("second", "C1"), ("third", "C1")];
    let world = World::new(&["a"], &tasks, |terms| {
        terms.scope.protect = vec!["test".into()]
    });
    let mut world = world
        .with(&[("a", "ok"), ("test", "strict")])
        .builder(|agent| {
            agent.write(
                "test",
                if agent.nth == 2 {
                    "other"
                } else {
                    "strict \n\n"
                },
            );
        });
    assert_eq!(
        (world.run().as_str(), world.files["test"].as_str()),
        ("met", "strict")
    );
    assert_eq!(Vec::from_iter(&world.state.guard.put_back), ["test"]);
}

#[test]
fn a_builder_may_say_that_a_check_is_wrong() {
    let blocked = |agent: &mut Agent<'_>| {
        agent.reply(json!({"blocked": {"kind": "check", "reason": "C1 wants 9"}}));
    };
    assert_eq!(one_task().builder(blocked).run(), "fork (C1 wants 9)");
    let mut world = list(|_| {}).builder(blocked);
    assert_eq!(world.run(), "fork (needs 2 decisions)");
    assert_eq!(world.count(Role::Consult), 0);
}

#[test]
fn the_review_gate_leaves_a_change_of_public_contract_to_the_person() {
    let world = World::new(&["a"], &[], |terms| terms.review = Some(Severity::Critical));
    let mut world = world.with(&[("a", "ok")]).agent(|agent| match agent.role {
        Role::Review => agent.reply(
            json!({"findings": [{"file": "a", "severity": "critical", "summary": "misnamed"}]}),
        ),
        _ => agent.reply(json!({"confirmed": true, "public_contract": true})),
    });
    assert_eq!((world.run().as_str(), turns(&world)), ("met", [0, 1]));
    assert_eq!(
        world.state.reviews.findings[0].state,
        FindingState::Deferred
    );
}

/// The drive stops once the first build's doubt is queued for its repair, and the person then signs
/// the task off.
fn signed_off_before_the_repair(mut world: World) -> World {
    world.edit("replan-cap: 3", "replan-cap: 3\nbudget-turns: 2");
    assert_eq!(world.run(), "budget-exhausted (2 turns)");
    let sign_off = Amendment::SignOff("mend-the-parser".into());
    world.feed(Event::Order(Order::Amend(sign_off)));
    world
}

#[test]
fn signing_a_task_off_ends_only_the_doubt_that_it_was_done() {
    let mut world = signed_off_before_the_repair(one_task().builder(soften));
    assert_eq!(
        (world.resume(), states(&world)),
        ("tamper (C1)".into(), vec![FindingState::Confirmed])
    );

    let mut world = signed_off_before_the_repair(one_task().with(&[("a", "ok")]));
    assert_eq!(
        (world.resume(), states(&world)),
        ("met".into(), vec![FindingState::Fixed])
    );
}

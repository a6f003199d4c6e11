//! What each page looks like, and that no size or key can break one.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::binding::binding;
use super::*;

fn proposals() -> Value {
    json!({
        "checks": [
            {"check": "Weeks parse — `cargo test week`", "why": "covers week 53 and the year's edge"},
            {"check": "It is released — `cargo publish`"},
        ],
        "questions": [{"question": "Should the compact form, 2026W535, parse too?", "recommended": "Yes, as ISO 8601 allows it"}],
    })
}

fn findings() -> Value {
    json!({
        "findings": [{
            "check": null, "lens": "incomplete", "problem": "Nothing shows that week 54 is refused.",
            "rewrite": "`cargo run -q -- 2026-W54-1` → exit 2",
        }],
        "tasks": [
            {"title": "Write the tests", "steps": ["Cover week 1 and week 53"], "paths": ["tests/week.rs"], "verify": ["`cargo test week` → fails"]},
            {"title": "Parse week dates", "paths": ["src/week.rs", "../other"], "verify": ["C1"]},
        ],
    })
}

/// Goes through every page, and shows each to `look`.
fn tour(mut look: impl FnMut(&str, &mut Bench)) {
    let mut bench = Bench::new(true);
    bench.lint = vec![lint::Finding {
        id: Some("C1".into()),
        lens: lint::Lens::Gameable,
        message: "A filter that matches no test passes.".into(),
        rewrite: Some("Weeks parse — `cargo test week` → passed ≥ 1".into()),
    }];
    look("goal", &mut bench);
    look(
        "checks_waiting",
        bench.types("Parse ISO week dates").press("enter"),
    );
    look("question", bench.reply(proposals()));
    look("checks", bench.press("enter"));

    look("check_editor", bench.press("a"));
    look("first_run", bench.press("esc enter"));
    look("limits", bench.press("enter"));
    look("loopholes", bench.press("enter").reply(findings()));
    look("scope", bench.press("y enter"));
    look("tasks", bench.press("enter"));
    look("task_editor", bench.press("e"));
    look("approve", bench.press("esc enter"));
    look("checks_by_hand", &mut Bench::with_goal(false));
    look("none_red", Bench::with_goal(false).press("enter"));
    let proposal =
        json!({"run": "`cargo test week_53` → passed ≥ 1", "why": "That test asserts it."});
    look(
        "bind",
        binding("Week 53 of 2026 parses", true)
            .reply(proposal)
            .press("ctrl-t"),
    );
}

#[test]
fn every_page_at_80_columns() {
    tour(|name, bench| insta::assert_snapshot!(name, bench.screen()));
}

#[test]
fn every_page_draws_at_any_size() {
    tour(|_, bench| {
        let usual = bench.size;
        for width in [0, 1, 3, 5, 7, 9, 20, 130] {
            for height in [0, 1, 2, 3, 4, 6, 40] {
                bench.size = (width, height);
                assert_eq!(
                    bench.screen().lines().count() - 1,
                    usize::from(height.min(width * 90))
                );
            }
        }
        bench.size = usual;
    });
}

const KEYS: [&str; 26] = [
    "enter", "enter", "enter", "enter", "enter", "enter", "esc", "tab", "space", "a", "e", "d",
    "t", "p", "s", "r", "y", "y", "u", "j", "k", "shift-j", "ctrl-t", "ctrl-u", "pagedown",
    "reply",
];

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_is_pressed_only_checks_that_ran_are_written(keys in prop::collection::vec(prop::sample::select(&KEYS[..]), 80)) {
        let mut bench = Bench::at_loopholes();
        for key in keys {
            match &bench.turn {
                Some((_, prompt)) if key == "reply" => {
                    let for_checks = prompt.stage.name() == "checks";
                    bench.reply(if for_checks { proposals() } else { findings() });
                }
                _ if key == "reply" => {}
                _ => _ = bench.press(key),
            }
        }
        if let Some((terms, tasks, _)) = &bench.created {
            let probes: Vec<_> = terms.checks.iter().filter_map(Check::probe).collect();
            prop_assert!(!probes.is_empty() && !tasks.is_empty());
            prop_assert!(probes.iter().all(|probe| bench.ran.contains(&probe.command)));
        }
    }
}

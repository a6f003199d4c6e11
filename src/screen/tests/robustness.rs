//! Any size, any text, any keys.

use crossterm::event::{Event, MouseButton, MouseEventKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::style::{Color, Modifier};

use super::{Rig, loops, overview};
use crate::base::{Env, Error};
use crate::keys::GROUPS;
use crate::report::{FileDiff, Query};
use crate::screen::{Mode, Response};
use crate::settings::Settings;
use crate::status::{LiveCheck, Status};
use crate::task::Place;

const HOSTILE: &str = "한글 🚀\x1b]0;INJECTED\x07\x1b[31m\u{9b}\u{202e}\r\tend";

/// A wall at which every text is as unruly as it can be.
fn unruly() -> Rig {
    let mut status = loops::walled(&format!("fork (C2 {HOSTILE})"));
    let words = || HOSTILE.to_owned();
    loops::add_check(&mut status, HOSTILE);
    loops::terms(&mut status).goal = words();
    let row = &mut status.checks[1];
    (row.check.label, row.excerpt) = (words(), words());
    (row.entry.evidence, row.entry.reflection, row.entry.tried) =
        (Some(words()), Some(words()), vec![words()]);
    status.other_plans = vec![words()];
    status
        .wall
        .iter_mut()
        .for_each(|wall| wall.account = words());
    (status.turns[2].summary, status.turns[2].task) = (words(), Some(words()));
    status.questions = vec![loops::question(HOSTILE, HOSTILE, Some(HOSTILE))];
    status.held.files = vec![loops::changed(HOSTILE)];
    status.regressions[0].attempt = words();
    let mut rig = Rig::new(status);
    rig.supply(Query::Held, HOSTILE).change(|world| {
        world.live.agent = Some(words());
        world.live.check = Some(LiveCheck {
            id: "C1".to_owned(),
            since: world.now,
            output: words(),
        });
    });
    rig
}

/// That wall's own screen, its review, and an overview that lists it.
fn unruly_screens() -> [Rig; 3] {
    let file = FileDiff {
        change: loops::changed(HOSTILE),
        lines: Some((1, 1)),
        is_judge: false,
        patch: format!("@@ -1 +4294967295,2 @@ {HOSTILE}\n-{HOSTILE}\n+{HOSTILE}\n+\n{HOSTILE}"),
    };
    let mut review = unruly();
    review
        .press("d")
        .receive(super::review::changes(vec![file]));
    let listed = overview::named(HOSTILE, HOSTILE, unruly().world.status, 0);
    [unruly(), review, overview::watching(vec![listed])]
}

fn assert_clean(rig: &mut Rig) {
    let text = rig.text();
    let unsafe_char = |c: char| c != '\n' && (c.is_control() || c == '\u{202e}');
    assert!(
        !text.contains(unsafe_char) && !text.contains("INJECTED") && !text.contains("[31m"),
        "{text}"
    );
}

#[test]
fn foreign_text_is_only_ever_text() {
    for mut rig in [unruly(), unruly().wide()] {
        for keys in [
            "5", "G", "a", "esc w", "esc r", "esc 1", "2 j", "j", "3", "4", "6 G", "7", "enter",
        ] {
            assert_clean(rig.press(keys));
        }
        assert_clean(rig.receive(Response::Outcome(Ok(HOSTILE.to_owned()))));
        assert_clean(rig.receive(Response::Outcome(Err(Error::usage(HOSTILE).hint(HOSTILE)))));
    }
}

#[test]
fn every_view_and_dialog_draws_at_any_size() {
    let (mut rig, mut form) = (unruly(), Rig::new(Status::default()));
    for keys in [
        "1", "2", "3", "4", "5", "6", "7", "enter", "esc r", "a", "esc ?", "esc v",
    ] {
        rig.press(keys);
        for width in [0, 1, 2, 3, 5, 20, 50, 110] {
            for height in [0, 1, 2, 3, 4, 6, 17] {
                rig.size = (width, height);
                assert_eq!(rig.cells().area.width, width);
            }
        }
    }
    for mut rig in unruly_screens().into_iter().skip(1) {
        for size in [0, 1, 2, 3, 6, 16, 61]
            .map(|width| [0, 1, 2, 3, 5, 18].map(|height| (width, height)))
            .concat()
        {
            rig.size = size;
            assert_clean(rig.press("j"));
        }
    }
    for size in [(0, 0), (1, 1), (3, 2), (20, 5), (300, 90)] {
        form.size = size;
        assert_eq!(form.cells().area.height, size.1);
    }
}

#[test]
fn the_longest_wall_shows_whole_at_80_by_24() {
    let mut rig = Rig::new(loops::walled(&format!("fork ({}last)", "word ".repeat(78))));
    rig.sees("last)").press("1").sees("last)");
}

#[test]
fn long_lists_follow_what_is_current() {
    let mut status = loops::running();
    (0..198).for_each(|_| loops::add_check(&mut status, "`make`"));
    let sealed = (0..1500)
        .map(|number| loops::task(&format!("t{number}"), Place::Sealed { id: "1".to_owned() }));
    status.tasks.splice(..2, sealed);
    let mut rig = Rig::new(status).wide();
    rig.sees("▸ drop-unwrap").sees("task 1501/1501");
    rig.change(|world| {
        world.live.check = Some(LiveCheck {
            id: "C150".to_owned(),
            since: world.now,
            output: String::new(),
        });
    });
    rig.sees("C150")
        .press("2 G")
        .sees("C200")
        .press("6 g")
        .sees("✓ t0");
}

#[test]
fn without_colour_the_focus_and_the_selection_still_show() {
    let settings = Settings {
        theme: "dark".to_owned(),
        ..Settings::default()
    };
    let mut rig = Rig::with(
        loops::paused(),
        Mode::Drive,
        &settings,
        Env::default().with("NO_COLOR", "1"),
    );
    let cells = rig.press("2 z").cells();
    assert!(
        cells
            .content
            .iter()
            .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    );
    for (words, marked) in [("Checks", true), ("C2 No unwrap", true), ("C1 Week", false)] {
        assert_eq!(
            cells[rig.find(words)].modifier.contains(Modifier::REVERSED),
            marked,
            "{words}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 18, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_run_of_keys_clicks_and_resizes_breaks_it(steps in prop::collection::vec((0..110usize, 0..130u16, 0..36u16), 60), screen in 0..3usize) {
        let rows = GROUPS.iter().flat_map(|group| group.rows);
        let keys: Vec<_> = rows.filter_map(|row| row.keys.split(' ').next()).collect();
        let rig = &mut unruly_screens()[screen];
        for (choice, x, y) in steps {
            match (keys.get(choice), choice % 5) {
                (Some(key), _) => rig.press(key),
                (None, 0) => rig.mouse(MouseEventKind::Down(MouseButton::Left), (x, y)),
                (None, 1) => rig.mouse(MouseEventKind::Drag(MouseButton::Left), (x, y)),
                (None, 2) => rig.mouse(MouseEventKind::Up(MouseButton::Left), (x, y)),
                (None, 3) => rig.mouse(MouseEventKind::ScrollDown, (x, y)),
                (None, _) => {
                    rig.size = (x, y);
                    rig.send(&Event::Resize(x, y))
                }
            };
            assert_clean(rig);
        }
    }
}

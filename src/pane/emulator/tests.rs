use alacritty_terminal::index::Column;
use alacritty_terminal::term::cell::{Cell, Flags};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::*;
use crate::pane::Scroll;

fn fed(bytes: impl AsRef<[u8]>) -> Emulator {
    let mut emulator = Emulator::new(Size::new(40, 6));
    emulator.print(bytes);
    emulator
}

impl Emulator {
    fn print(&mut self, bytes: impl AsRef<[u8]>) {
        self.feed(bytes.as_ref());
        self.flush();
    }
}

fn replies(emulator: &mut Emulator) -> String {
    String::from_utf8(emulator.take_output().0).unwrap()
}

#[test]
fn queries_are_answered_in_the_order_of_the_asking() {
    let asked = b"ab\x1b]11;?\x07\x1b[6n\x1b]7501;?\x07\x1b[c\x1b[?u\x1b]4;196;?\x1b\\\x1b[18t";
    let expected = "\x1b]11;rgb:fafa/0101/0000\x07\x1b[1;3R\x1b]7501;?\x1b\\\x1b[?6c\x1b[?0u\
                    \x1b]4;196;rgb:ffff/0000/0000\x1b\\\x1b[8;6;40t";
    for start in ["", "\x1b[?2026h"] {
        for chunk in [1, 3, 100] {
            let mut emulator = fed(start);
            emulator.set_ink(Ink::Background, [0xfa, 1, 0]);
            asked.chunks(chunk).for_each(|bytes| emulator.feed(bytes));
            assert_eq!(replies(&mut emulator), expected);
        }
    }
}

#[test]
fn reports_are_decoded_to_plain_text() {
    let mut emulator = fed(
        "\x1b]7501;state=blocked:kind=permission:id=a/b:msg=G1szMW1oaQ==\x1b\\\
                            ]7501;state=done\x07\x1b]7501;state=error\x18\x1b]7501;msg=aGk\x07",
    );
    let report = Report {
        state: "blocked".into(),
        id: Some("a/b".into()),
        kind: Some("permission".into()),
        message: Some("hi".into()),
    };
    assert_eq!(emulator.take_output().1, [report]);
}

#[test]
fn an_endless_command_reaches_the_parser_only_in_part() {
    for opening in [&b"\x1b]0;"[..], b"\x1b\n\xff]0;"] {
        let (mut osc, mut passed) = (OscScanner::default(), 0);
        let endless = std::iter::repeat_n(&[b'x'; 4096][..], 100);
        for chunk in opening.chunks(1).chain(endless) {
            osc.scan(chunk, |piece| {
                if let Piece::Bytes(bytes) = piece {
                    passed += bytes.len();
                }
            });
        }
        assert!(passed < 10_000, "{passed}");
    }
    assert_eq!(
        fed(format!("\x1b]0;{}\x07ok", "x".repeat(50_000))).text(),
        "ok"
    );
}

#[test]
fn a_cell_holds_few_marks_and_no_link() {
    let marks = "\u{301}".repeat(5000);
    let emulator = fed(format!(
        "e{marks}한{marks}\x1b]8;;https://example.invalid\x07\x1b[58;5;1mx"
    ));
    assert_eq!(emulator.text().chars().count(), 3 + 2 * 8);
    assert_eq!(emulator.filter.term.grid()[Line(0)][Column(3)].extra, None);
}

#[test]
fn kitty_flags_stack_without_end_and_by_screen() {
    let mut emulator = fed("\x1b[>1u".repeat(5000) + "\x1b[=4;2u\x1b[?u\x1b[?1049h\x1b[?u");
    emulator.feed(b"\x1b[?1049l\x1b[<u\x1b[?u");
    assert_eq!(replies(&mut emulator), "\x1b[?5u\x1b[?0u\x1b[?1u");
}

#[test]
fn a_synchronized_frame_shows_whole_or_at_its_deadline() {
    let mut emulator = fed("\x1b[?2026hone\x1b[?2026l\x1b[?2026h two");
    assert_eq!(emulator.text(), "one");
    assert!(emulator.frame_deadline().is_some());
    emulator.end_frame();
    assert_eq!(
        (emulator.text().as_str(), emulator.frame_deadline()),
        ("one two", None)
    );
}

#[test]
fn a_new_page_keeps_both_screens_and_no_mode() {
    let mut emulator = fed("main\x1b[?1049h\x1b[?2004h\x1b[>1u\x1b[41m\x1b[Halternate\x1b]0;cut");
    emulator.start_new_screen();
    emulator.print("next");
    assert_eq!(
        (emulator.text().as_str(), emulator.scrollback()),
        ("next", (0, 2))
    );
    assert!(!emulator.modes().bracketed_paste && emulator.modes().kitty == 0);
    emulator.scroll(Scroll::Top);
    emulator.select(Some((Position::ORIGIN, Position::MAX)));
    assert_eq!(emulator.selection().unwrap(), "main\nalternate\nnext");
}

fn everything(emulator: &mut Emulator) -> String {
    emulator.scroll(Scroll::Top);
    emulator.select(Some((Position::ORIGIN, Position::ORIGIN)));
    emulator.scroll(Scroll::Bottom);
    emulator.extend_selection(Position::MAX);
    emulator.selection().unwrap()
}

fn painted(emulator: &mut Emulator) -> Buffer {
    let mut buffer = Buffer::empty(Rect::new(0, 0, 40, 6));
    emulator.paint(buffer.area, &mut buffer);
    buffer
}

#[test]
fn a_row_looks_the_same_in_the_history_and_stays_in_view() {
    let mut emulator = fed("\x1b[1;31mred 한e\u{301}\x1b[0m\tx \x1b[44m  \x1b[0m");
    let before = painted(&mut emulator);
    emulator.print([b'\n'; 20]);
    emulator.scroll(Scroll::Top);
    emulator.print([b'\n'; 20]);
    assert_eq!(painted(&mut emulator), before);
}

#[test]
fn a_drawing_in_mid_burst_shows_no_erased_line_without_its_new_text() {
    let mut emulator = fed("old");
    emulator.feed(b"\x1b[2K\rnew");
    assert_eq!(painted(&mut emulator), painted(&mut fed("new")));
}

#[test]
fn a_taller_screen_brings_rows_back_and_the_history_has_an_end() {
    let mut emulator = fed((0..10_100).map(|n| format!("\r\n{n}")).collect::<String>());
    assert_eq!(emulator.scrollback(), (0, HISTORY));
    emulator.resize(Size::new(40, 8));
    assert!(emulator.text().starts_with("10092\n"));
    assert!(everything(&mut emulator).starts_with("94\n95\n"));
}

#[test]
fn a_resize_keeps_the_line_at_the_top_of_the_view() {
    let lines = (0..100).map(|n| format!("{n:-<50}\r\n"));
    let mut emulator = fed(lines.collect::<String>());
    emulator.search("30-", true);
    for (width, height) in [(25, 6), (60, 9), (40, 6)] {
        emulator.resize(Size::new(width, height));
        emulator.select(Some((Position::ORIGIN, Position::new(2, 0))));
        assert_eq!(emulator.selection().unwrap(), "30-");
    }
}

#[test]
fn a_search_goes_through_wrapped_rows_and_around() {
    let mut emulator = fed(format!(
        "Needle one\r\n{}needle 한{}",
        "x".repeat(37),
        "\r\n".repeat(9)
    ));
    for (older, found) in [
        (true, "needle"),
        (true, "Needle"),
        (true, "needle"),
        (false, "Needle"),
    ] {
        assert!(emulator.search("needle", older));
        assert_eq!(emulator.selection().unwrap(), found);
    }
    assert_eq!(emulator.scrollback(), (6, 6));
    assert!(emulator.search("e 한", true) && !emulator.search("NEEDLE", true));
    assert_eq!(emulator.selection().unwrap(), "e 한");
}

fn output() -> impl Strategy<Value = Vec<u8>> {
    let sequence = "\x1b\\[([0-9]{0,2}(;[0-9]{1,2})?[@A-HJ-MPSTXZbdmr]|4[hl]|\\?(6|7|1049)[hl])";
    let piece = prop_oneof![
        "[a-z ]{1,50}|[a한🚀é]{1,20}|a\u{301}b|[\r\n\t\x08\x0e\x0f]",
        sequence,
        "\x1b([78DEMc]|[()][0B])",
    ];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat().into_bytes())
}

/// Mostly whole lines, of which many never reach the grid.
fn flood() -> impl Strategy<Value = Vec<u8>> {
    let line = "(\x1b\\[(0|0|0|1|31|32|44)m|[a-c]{1,9}| {1,3}|[한é]){0,12}(\x1b\\[m)?\r{1,2}\n";
    let piece = prop_oneof![
        40 => line.prop_map(String::into_bytes),
        2 => "[\r\n\x7f]|a\u{301}b|x{38,41}\r\n".prop_map(String::into_bytes),
        1 => output().prop_map(|bytes| bytes.into_iter().take(12).collect()),
    ];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

/// A row as it shows, and where it ends if it does not wrap.
fn look(row: &Row) -> (Vec<Cell>, Option<u16>) {
    let mut cells = row.padded(40);
    for cell in &mut cells {
        cell.flags.remove(Flags::LEADING_WIDE_CHAR_SPACER);
        if cell.c == ' ' && cell.extra.is_none() && (cell.flags - Flags::WRAPLINE).is_empty() {
            cell.fg = Cell::default().fg;
        }
    }
    (cells, (!row.wraps).then_some(row.width))
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(7501),
        failure_persistence: None,
        ..ProptestConfig::with_cases(cases)
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn pending_text_gives_the_cells_of_the_bare_terminal(bytes in prop_oneof![output(), flood()]) {
        let mut bare = fed("");
        bare.parser.advance(&mut bare.filter.term, &bytes);
        let guarded = fed(&bytes);
        let (ours, theirs) = (guarded.filter.term.grid(), bare.filter.term.grid());
        prop_assert_eq!(&ours.cursor, &theirs.cursor);
        for line in (0..6).map(Line) {
            prop_assert_eq!(&ours[line][..], &theirs[line][..]);
        }
        prop_assert_eq!(guarded.scrollback().1, theirs.history_size());
        for back in 1..=theirs.history_size() {
            let row = guarded.filter.history.get(guarded.filter.history.end() - back).unwrap();
            prop_assert_eq!(look(row), look(&Row::of(&theirs[Line(0) - back][..])));
            prop_assert_eq!(&row.text, &Row::of(&row.padded(40)).text);
        }
    }

    #[test]
    fn any_resizes_keep_every_line(
        lines in prop::collection::vec("[a-z한🚀]([a-z 한🚀]{0,70}[a-z])?", 1..40),
        sizes in prop::collection::vec((20..90u16, 4..12u16), 1..4),
    ) {
        let mut emulator = fed(lines.join("\r\n") + "\r\n");
        for (width, height) in sizes {
            emulator.resize(Size::new(width, height));
            prop_assert_eq!(everything(&mut emulator), lines.join("\n"));
        }
    }

    #[test]
    fn any_bytes_at_any_size_give_only_printable_cells(
        steps in prop::collection::vec((output(), any::<Vec<u8>>(), 0..50u16, 0..9u16), 1..6),
    ) {
        let mut emulator = fed("");
        for (output, noise, width, height) in steps {
            emulator.print(output);
            emulator.print(noise);
            let area = Rect::new(0, 0, width + 1, height + 1);
            emulator.resize(area.as_size());
            emulator.search("a", width % 2 == 0);
            emulator.selection();
            let mut buffer = Buffer::empty(area);
            emulator.paint(area, &mut buffer);
            let shown = buffer.content.iter().flat_map(|cell| cell.symbol().chars());
            prop_assert!(!shown.chain(emulator.text().replace('\n', "").chars()).any(char::is_control));
            if height == 0 {
                emulator.start_new_screen();
            }
        }
    }
}

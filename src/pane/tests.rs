use std::sync::atomic::{AtomicUsize, Ordering};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::style::{Color, Modifier};

use super::*;

fn showing(output: impl AsRef<[u8]>) -> Pane {
    let pane = Pane::new(|| {});
    pane.print(output.as_ref());
    pane
}

fn drawn(pane: &Pane, width: u16, height: u16) -> (Buffer, Option<Position>) {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    let cursor = pane.draw(buffer.area, &mut buffer);
    (buffer, cursor)
}

/// What a command that has printed `setup` is given for this event.
fn given(setup: &str, event: &Event) -> Option<String> {
    let modes = showing(setup).state().emulator.modes();
    input::encode(event, modes).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn recordings_of_real_agents_replay_as_in_tmux() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/recordings");
    for name in [
        "aider",
        "claude",
        "claude-osc7501",
        "codex",
        "gemini",
        "opencode",
    ] {
        let recording = std::fs::read(folder.join(format!("{name}.bin"))).unwrap();
        let expected = std::fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap();
        for chunk in [7, recording.len()] {
            let pane = showing("");
            recording.chunks(chunk).for_each(|bytes| pane.print(bytes));
            assert_eq!(pane.text(), expected.trim_end(), "{name}");
        }
    }
}

#[test]
fn cells_keep_their_colours_attributes_and_width() {
    let pane = showing("\x1b[1;31ma\x1b[0;4;48;2;1;2;3m한\x1b[0m⚠\u{fe0f}e\u{301}");
    let (buffer, cursor) = drawn(&pane, 30, 5);
    let symbols = [0, 1, 3, 4].map(|x| buffer[(x, 0)].symbol());
    assert_eq!(symbols, ["a", "한", "⚠", "e\u{301}"]);
    let (first, second) = (&buffer[(0, 0)], &buffer[(1, 0)]);
    assert_eq!(
        (first.fg, first.modifier),
        (Color::Indexed(1), Modifier::BOLD)
    );
    assert_eq!(
        (second.bg, second.modifier),
        (Color::Rgb(1, 2, 3), Modifier::UNDERLINED)
    );
    assert_eq!(cursor, Some(Position::new(5, 0)));
    assert_eq!(drawn(&pane, 2, 1).0[(1, 0)].symbol(), " ");
}

#[test]
fn ten_thousand_lines_can_be_searched_even_after_a_tiny_window() {
    let pane = showing(
        (0..10_100)
            .map(|n| format!("line {n}.\r\n"))
            .collect::<String>(),
    );
    drawn(&pane, 1, 1);
    drawn(&pane, 120, 40);
    assert!(pane.search("line 200.", true) && pane.scrollback().0 > 9_000);
    assert!(pane.search("99.", false) && pane.search("99.", false));
    assert_eq!(pane.selection().unwrap(), "99.");
    pane.select(Some((Position::new(0, 39), Position::new(30, 39))));
    assert_eq!(pane.selection().unwrap(), "line 399.");
    assert!(!pane.search("line 20.", true) && !pane.search("", true) && !pane.search("LINE", true));
}

#[test]
fn a_selection_joins_wrapped_rows() {
    let long = "한".repeat(15);
    let pane = showing(format!("a{long}\r\nb"));
    drawn(&pane, 20, 5);
    pane.scroll(Scroll::Top);
    pane.select(Some((Position::new(0, 2), Position::ORIGIN)));
    assert_eq!(pane.selection().unwrap(), format!("a{long}\nb"));
}

#[test]
fn the_screen_is_woken_once_for_each_drawing() {
    static WAKES: AtomicUsize = AtomicUsize::new(0);
    let pane = Pane::new(|| _ = WAKES.fetch_add(1, Ordering::Relaxed));
    for _ in 0..2 {
        pane.print(b"a");
        pane.print(b"b");
        drawn(&pane, 30, 5);
    }
    assert_eq!(WAKES.load(Ordering::Relaxed), 2);
}

#[test]
fn keys_are_encoded_as_the_command_asked() {
    let (none, shift) = (KeyModifiers::NONE, KeyModifiers::SHIFT);
    let (alt, control) = (KeyModifiers::ALT, KeyModifiers::CONTROL);
    for (code, held, plain, kitty) in [
        (KeyCode::Char('한'), none, "한", "한"),
        (KeyCode::Char('A'), shift, "A", "A"),
        (KeyCode::Char('c'), control, "\x03", "\x1b[99;5u"),
        (KeyCode::Char(' '), control, "\0", "\x1b[32;5u"),
        (KeyCode::Char('b'), alt, "\x1bb", "\x1b[98;3u"),
        (KeyCode::Enter, none, "\r", "\r"),
        (KeyCode::Enter, shift, "\x1b\r", "\x1b[13;2u"),
        (KeyCode::BackTab, shift, "\x1b[Z", "\x1b[9;2u"),
        (KeyCode::Backspace, none, "\x7f", "\x7f"),
        (KeyCode::Esc, none, "\x1b", "\x1b[27u"),
        (KeyCode::Up, none, "\x1b[A", "\x1b[A"),
        (KeyCode::Left, control, "\x1b[1;5D", "\x1b[1;5D"),
        (KeyCode::Delete, none, "\x1b[3~", "\x1b[3~"),
        (KeyCode::F(3), none, "\x1bOR", "\x1b[13~"),
        (KeyCode::F(12), shift, "\x1b[24;2~", "\x1b[24;2~"),
    ] {
        let key = Event::Key(KeyEvent::new(code, held));
        assert_eq!(given("", &key).unwrap(), plain);
        assert_eq!(given("\x1b[>7u", &key).unwrap(), kitty);
    }
    assert_eq!(
        given("\x1b[?1h", &Event::Key(KeyCode::Up.into())).unwrap(),
        "\x1bOA"
    );
    assert_eq!(
        given("\x1b[>24u", &Event::Key(KeyCode::Char('a').into())).unwrap(),
        "\x1b[97;1;97u"
    );
}

#[test]
fn a_paste_is_one_block_that_cannot_close_itself() {
    let paste = Event::Paste("a\r\nb\n\x1b[201~c".into());
    assert_eq!(
        given("\x1b[?2004h", &paste).unwrap(),
        "\x1b[200~a\rb\r[201~c\x1b[201~"
    );
    assert_eq!(given("", &paste).unwrap(), "a\rb\r[201~c");
}

#[test]
fn the_mouse_and_focus_go_only_where_wanted() {
    let mouse = |kind| {
        Event::Mouse(MouseEvent {
            kind,
            column: 4,
            row: 1,
            modifiers: KeyModifiers::NONE,
        })
    };
    let release = mouse(MouseEventKind::Up(MouseButton::Left));
    let drag = mouse(MouseEventKind::Drag(MouseButton::Left));
    let wheel = mouse(MouseEventKind::ScrollUp);
    for (setup, event, expected) in [
        ("", &release, None),
        ("\x1b[?1000h", &release, Some("\x1b[M#%\"")),
        ("\x1b[?1000;1006h", &release, Some("\x1b[<0;5;2m")),
        ("\x1b[?1000;1006h", &drag, None),
        ("\x1b[?1002;1006h", &drag, Some("\x1b[<32;5;2M")),
        ("", &wheel, None),
        ("\x1b[?1049h", &wheel, Some("\x1b[A\x1b[A\x1b[A")),
        ("", &Event::FocusGained, None),
        ("\x1b[?1004h", &Event::FocusLost, Some("\x1b[O")),
    ] {
        assert_eq!(
            given(setup, event).as_deref(),
            expected,
            "{setup:?} {event:?}"
        );
    }
}

#[test]
fn an_echo_has_the_rows_that_changed_unless_all_did() {
    let pane = Pane::new(|| {});
    let (before, _) = drawn(&pane, 20, 5);
    pane.print(b"one\r\ntwo\r\nthree\r\n> ");
    drawn(&pane, 20, 5);
    pane.print("\x1b7\x1b[2;1H\x1b[31m한\x1b8x".as_bytes());
    let echo = pane.echo(before.area).unwrap();
    let (after, cursor) = drawn(&pane, 20, 5);
    let rows: Vec<_> = echo.rows.iter().map(|row| row.area.y).collect();
    assert_eq!((rows, echo.cursor), (vec![1, 3], cursor));
    for row in &echo.rows {
        assert!(row.area.positions().all(|at| row[at] == after[at]));
    }
    pane.print(b"\n\n");
    assert!(pane.echo(before.area).is_none());
}

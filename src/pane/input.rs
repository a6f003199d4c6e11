//! Keys, pastes, the mouse and focus, as the bytes that a command has asked for.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

/// Lines for one notch of the wheel.
const NOTCH: usize = 3;

/// What the command has switched on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Modes {
    pub application_cursor: bool,
    pub bracketed_paste: bool,
    pub focus: bool,
    pub mouse: Tracking,
    pub sgr_mouse: bool,
    pub wheel_as_arrows: bool,
    /// The flags of the kitty keyboard protocol.
    pub kitty: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracking {
    #[default]
    Off,
    Clicks,
    Drags,
    Motion,
}

const DISAMBIGUATE: u8 = 0b1;
const ALL_KEYS: u8 = 0b1000;
const WITH_TEXT: u8 = 0b1_0000;

/// `None` for an event that the command does not want.
pub fn encode(event: &Event, modes: Modes) -> Option<Vec<u8>> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            encode_key(key, modes).map(String::into_bytes)
        }
        Event::Paste(text) => Some(encode_paste(text, modes).into_bytes()),
        Event::Mouse(mouse) => encode_mouse(*mouse, modes),
        Event::FocusGained if modes.focus => Some(b"\x1b[I".into()),
        Event::FocusLost if modes.focus => Some(b"\x1b[O".into()),
        _ => None,
    }
}

fn encode_key(key: &KeyEvent, modes: Modes) -> Option<String> {
    let (code, held) = match key.code {
        KeyCode::BackTab => (KeyCode::Tab, key.modifiers | KeyModifiers::SHIFT),
        code => (code, key.modifiers),
    };
    let parameter =
        1 + modifier_code(held, [1, 2, 4]) + 8 * u8::from(held.contains(KeyModifiers::SUPER));
    let kitty = modes.kitty & (DISAMBIGUATE | ALL_KEYS) != 0;
    let lettered = |letter: u8, short: bool| match (parameter, char::from(letter)) {
        (1, letter) if short && !kitty => format!("\x1bO{letter}"),
        (1, letter) => format!("\x1b[{letter}"),
        (_, letter) => format!("\x1b[1;{parameter}{letter}"),
    };
    let numbered = |number: u8| match parameter {
        1 => format!("\x1b[{number}~"),
        _ => format!("\x1b[{number};{parameter}~"),
    };
    let character = |c| encode_character(c, held, parameter, modes.kitty);
    Some(match code {
        KeyCode::Char(c) => character(c),
        KeyCode::Enter => character('\r'),
        KeyCode::Tab => character('\t'),
        KeyCode::Backspace => character('\x7f'),
        KeyCode::Esc => character('\x1b'),
        KeyCode::Up => lettered(b'A', modes.application_cursor),
        KeyCode::Down => lettered(b'B', modes.application_cursor),
        KeyCode::Right => lettered(b'C', modes.application_cursor),
        KeyCode::Left => lettered(b'D', modes.application_cursor),
        KeyCode::End => lettered(b'F', modes.application_cursor),
        KeyCode::Home => lettered(b'H', modes.application_cursor),
        KeyCode::Insert => numbered(2),
        KeyCode::Delete => numbered(3),
        KeyCode::PageUp => numbered(5),
        KeyCode::PageDown => numbered(6),
        // Its letter would read as a cursor report.
        KeyCode::F(3) if kitty => numbered(13),
        KeyCode::F(n @ 1..=4) => lettered(b'P' + n - 1, true),
        KeyCode::F(n @ 5..=12) => numbered([15, 17, 18, 19, 20, 21, 23, 24][usize::from(n - 5)]),
        _ => return None,
    })
}

fn encode_character(c: char, held: KeyModifiers, parameter: u8, kitty: u8) -> String {
    let types_text = !c.is_control() && (held - KeyModifiers::SHIFT).is_empty();
    let ambiguous = c == '\x1b' || !(types_text || held.is_empty());
    if kitty & ALL_KEYS != 0 || kitty & DISAMBIGUATE != 0 && ambiguous {
        let number = u32::from(c.to_lowercase().next().unwrap_or(c));
        return match parameter {
            _ if types_text && kitty & WITH_TEXT != 0 => {
                format!("\x1b[{number};{parameter};{}u", u32::from(c))
            }
            1 => format!("\x1b[{number}u"),
            _ => format!("\x1b[{number};{parameter}u"),
        };
    }
    let shift = held.contains(KeyModifiers::SHIFT);
    let c = match c {
        '\t' if shift => return "\x1b[Z".to_owned(),
        c if !held.contains(KeyModifiers::CONTROL) => c,
        '@'..='_' | 'a'..='z' | ' ' => char::from(c as u8 & 0x1f),
        '/' | '-' => '\x1f',
        '\x7f' => '\x08',
        c => c,
    };
    // Agents that know no kitty keys take Alt-Enter for a new line.
    if held.contains(KeyModifiers::ALT) || shift && c == '\r' {
        format!("\x1b{c}")
    } else {
        c.into()
    }
}

fn encode_paste(text: &str, modes: Modes) -> String {
    // An escape could close the brackets early, and the rest would run as keys.
    let mut text = text.replace("\r\n", "\r").replace('\n', "\r");
    text.retain(|c| matches!(c, '\r' | '\t') || !c.is_control());
    if modes.bracketed_paste {
        format!("\x1b[200~{text}\x1b[201~")
    } else {
        text
    }
}

fn encode_mouse(mouse: MouseEvent, modes: Modes) -> Option<Vec<u8>> {
    let number = |button| match button {
        MouseButton::Left => 0,
        MouseButton::Middle => 1,
        MouseButton::Right => 2,
    };
    let (button, needs) = match mouse.kind {
        MouseEventKind::Up(_) if !modes.sgr_mouse => (3, Tracking::Clicks),
        MouseEventKind::Down(button) | MouseEventKind::Up(button) => {
            (number(button), Tracking::Clicks)
        }
        MouseEventKind::Drag(button) => (32 + number(button), Tracking::Drags),
        MouseEventKind::Moved => (35, Tracking::Motion),
        MouseEventKind::ScrollUp => (64, Tracking::Clicks),
        MouseEventKind::ScrollDown => (65, Tracking::Clicks),
        MouseEventKind::ScrollLeft => (66, Tracking::Clicks),
        MouseEventKind::ScrollRight => (67, Tracking::Clicks),
    };
    if modes.mouse < needs {
        let arrow = match mouse.kind {
            MouseEventKind::ScrollUp if modes.wheel_as_arrows => KeyCode::Up,
            MouseEventKind::ScrollDown if modes.wheel_as_arrows => KeyCode::Down,
            _ => return None,
        };
        return Some(encode_key(&arrow.into(), modes)?.repeat(NOTCH).into_bytes());
    }
    let button = button + modifier_code(mouse.modifiers, [4, 8, 16]);
    let [x, y] = [mouse.column, mouse.row].map(|place| u32::from(place) + 1);
    if modes.sgr_mouse {
        let released = matches!(mouse.kind, MouseEventKind::Up(_));
        let end = if released { 'm' } else { 'M' };
        return Some(format!("\x1b[<{button};{x};{y}{end}").into_bytes());
    }
    let byte = |place: u32| u8::try_from(32 + place).ok();
    Some(vec![0x1b, b'[', b'M', 32 + button, byte(x)?, byte(y)?])
}

/// Sums the weights of Shift, Alt and Control, where held.
fn modifier_code(held: KeyModifiers, weights: [u8; 3]) -> u8 {
    let keys = [
        KeyModifiers::SHIFT,
        KeyModifiers::ALT,
        KeyModifiers::CONTROL,
    ];
    let pairs = keys.into_iter().zip(weights);
    pairs
        .filter(|pair| held.contains(pair.0))
        .map(|pair| pair.1)
        .sum()
}

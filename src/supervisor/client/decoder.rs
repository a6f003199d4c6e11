//! Cuts the terminal's bytes into events, and into its answers about its colours.
//!
//! crossterm's own reader would take those answers for keys, and cannot be made to let go of the
//! terminal for an editor.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use crate::pane::Ink;
use crate::supervisor::wire::Up;

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Default)]
pub struct Decoder {
    /// The start of something that is not yet whole.
    pending: Vec<u8>,
    decoded: Vec<Up>,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Up> {
        bytes.iter().for_each(|&byte| self.push(byte));
        std::mem::take(&mut self.decoded)
    }

    /// What is pending is a key by itself, or the start of a sequence: only time will tell.
    pub fn is_ambiguous(&self) -> bool {
        matches!(self.pending[..], [ESC] | [ESC, b'[' | b'O'])
    }

    /// Takes the ambiguous bytes for a key.
    pub fn flush_as_key(&mut self) -> Vec<Up> {
        match std::mem::take(&mut self.pending)[..] {
            [_, c] => self.key(KeyCode::Char(c.into()), KeyModifiers::ALT),
            _ => self.key(KeyCode::Esc, KeyModifiers::NONE),
        }
        std::mem::take(&mut self.decoded)
    }

    fn push(&mut self, byte: u8) {
        self.pending.push(byte);
        match self.pending[..] {
            _ if self.pending.starts_with(PASTE_START) => {
                let Some(text) = self.pending[PASTE_START.len()..].strip_suffix(PASTE_END) else {
                    return;
                };
                let paste = Event::Paste(String::from_utf8_lossy(text).into_owned());
                self.decoded.push(Up::Input(paste));
            }
            [ESC] => return,
            [ESC, b']', ..] => return self.colour_reply(),
            [ESC, ESC] => {
                self.pending.pop();
                return self.key(KeyCode::Esc, KeyModifiers::NONE);
            }
            // What came before was cut off.
            [.., ESC] => return self.pending = vec![ESC],
            // Others would name these Ctrl-4 to Ctrl-7, which send the same bytes.
            [0x1c..=0x1f] => self.key(KeyCode::Char((byte + 0x40).into()), KeyModifiers::CONTROL),
            _ => match terminput::Event::parse_from(&self.pending) {
                Ok(None) => return,
                Ok(Some(event)) => match terminput_crossterm::to_crossterm(event) {
                    Ok(Event::Key(key)) if key.kind == KeyEventKind::Release => {}
                    event => self.decoded.extend(event.map(Up::Input)),
                },
                Err(_) => {}
            },
        }
        self.pending.clear();
    }

    /// `ESC ] 11;rgb:ffff/ffff/ffff` and a terminator; or else Alt-] and whatever was typed next.
    fn colour_reply(&mut self) {
        let body = self.pending.split_off(2);
        if let Some(whole) = body.strip_suffix(b"\x07").or(body.strip_suffix(b"\x1b\\")) {
            self.decoded.extend(colour(whole));
            return self.pending.clear();
        }
        let could_follow = |start: &&[u8]| match body.strip_prefix(*start) {
            Some(levels) => levels.len() < 32,
            None => start.starts_with(&body),
        };
        if [&b"10;rgb"[..], b"11;rgb"].iter().any(could_follow) {
            return self.pending.extend(body);
        }
        self.pending.clear();
        self.key(KeyCode::Char(']'), KeyModifiers::ALT);
        body.into_iter().for_each(|byte| self.push(byte));
    }

    fn key(&mut self, code: KeyCode, held: KeyModifiers) {
        self.decoded
            .push(Up::Input(Event::Key(KeyEvent::new(code, held))));
    }
}

fn colour(reply: &[u8]) -> Option<Up> {
    let (name, levels) = str::from_utf8(reply).ok()?.split_once(':')?;
    let ink = if name.starts_with("10") {
        Ink::Foreground
    } else {
        Ink::Background
    };
    let mut levels = levels.split('/');
    let mut level = || u8::from_str_radix(levels.next()?.repeat(2).get(..2)?, 16).ok();
    Some(Up::Ink(ink, [level()?, level()?, level()?]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same whether the bytes come together or apart.
    fn decoded(bytes: &str) -> Vec<String> {
        let [together, apart] = [bytes.len(), 1].map(|size| {
            let mut decoder = Decoder::default();
            let chunks = bytes.as_bytes().chunks(size);
            let mut messages: Vec<_> = chunks.flat_map(|chunk| decoder.feed(chunk)).collect();
            if decoder.is_ambiguous() {
                messages.extend(decoder.flush_as_key());
            }
            let name = |message| match message {
                Up::Input(Event::Key(key)) if key.modifiers.is_empty() => key.code.to_string(),
                Up::Input(Event::Key(key)) => format!("{:?} {}", key.modifiers.bits(), key.code),
                other => format!("{other:?}"),
            };
            messages.into_iter().map(name).collect::<Vec<_>>()
        });
        assert_eq!(together, apart);
        together
    }

    #[test]
    fn a_colour_reply_is_never_taken_for_keys() {
        let replies = "\x1b]10;rgb:ffff/8080/0000\x1b\\\x1b]11;rgba:1/2/3/f\x07\x1b[?62;22cq";
        let expected = [
            "Ink(Foreground, [255, 128, 0])",
            "Ink(Background, [17, 34, 51])",
            "q",
        ];
        assert_eq!(decoded(replies), expected);
        assert_eq!(decoded("\x1b]1x"), ["4 ]", "1", "x"]);
    }

    #[test]
    fn keys_and_pastes_survive_any_split() {
        assert_eq!(
            decoded("한\x1d\x1b[93;5u\x1b\x1b[A\x1b"),
            ["한", "2 ]", "2 ]", "Esc", "Up", "Esc"]
        );
        assert_eq!(decoded("\x1b[1;\x1b[B\x1b["), ["Down", "4 ["]);
        assert_eq!(
            decoded("\x1b[200~q\x1br\x1b[201~"),
            [r#"Input(Paste("q\u{1b}r"))"#]
        );
    }
}

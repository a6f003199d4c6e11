//! One key, spelt the same however the terminal encoded it.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    modifiers: KeyModifiers,
}

impl Key {
    /// Reads `r`, `R`, `shift-r`, `ctrl-]`, `enter`, `f5` and their like.
    pub fn parse(name: &str) -> Option<Self> {
        if let Ok(letter) = name.parse::<char>() {
            return Some(letter.into());
        }
        let combination = crokey::parse(name).ok()?;
        combination
            .is_ansi_compatible()
            .then(|| Self::new(*combination.codes.first(), combination.modifiers))
    }

    /// Whether it would put a character into a text field.
    pub fn is_printable(self) -> bool {
        self.is_typed() && matches!(self.code, KeyCode::Char(_))
    }

    /// Whether it is pressed in ordinary typing: no ctrl, alt or function key.
    pub fn is_typed(self) -> bool {
        self.modifiers.difference(KeyModifiers::SHIFT).is_empty()
            && !matches!(self.code, KeyCode::F(_))
    }

    fn new(code: KeyCode, modifiers: KeyModifiers) -> Self {
        let (shift, control) = (
            modifiers.contains(KeyModifiers::SHIFT),
            modifiers.contains(KeyModifiers::CONTROL),
        );
        let code = match code {
            // Without the kitty protocol these pairs share a byte, which crossterm calls the digit.
            KeyCode::Char('4') if control => KeyCode::Char('\\'),
            KeyCode::Char('5') if control => KeyCode::Char(']'),
            KeyCode::Char('6') if control => KeyCode::Char('^'),
            KeyCode::Char('7') if control => KeyCode::Char('_'),
            KeyCode::Char(letter) if shift => KeyCode::Char(letter.to_ascii_uppercase()),
            KeyCode::Tab if shift => KeyCode::BackTab,
            code => code,
        };
        let modifiers = match code {
            KeyCode::Char(_) | KeyCode::BackTab => modifiers - KeyModifiers::SHIFT,
            _ => modifiers,
        };
        Self { code, modifiers }
    }
}

impl From<&KeyEvent> for Key {
    fn from(event: &KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl From<char> for Key {
    fn from(letter: char) -> Self {
        Self::new(KeyCode::Char(letter), KeyModifiers::NONE)
    }
}

#[cfg(test)]
impl From<Key> for KeyEvent {
    fn from(key: Key) -> Self {
        Self::new(key.code, key.modifiers)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (modifier, name) in [
            (KeyModifiers::CONTROL, "ctrl-"),
            (KeyModifiers::ALT, "alt-"),
            (KeyModifiers::SUPER, "cmd-"),
            (KeyModifiers::SHIFT, "shift-"),
        ] {
            if self.modifiers.contains(modifier) {
                f.write_str(name)?;
            }
        }
        match self.code {
            KeyCode::Char(' ') => f.write_str("space"),
            KeyCode::Char(letter) => write!(f, "{letter}"),
            KeyCode::BackTab => f.write_str("shift-tab"),
            KeyCode::F(number) => write!(f, "f{number}"),
            // Its `Display` differs between systems.
            code => f.write_str(&format!("{code:?}").to_lowercase()),
        }
    }
}

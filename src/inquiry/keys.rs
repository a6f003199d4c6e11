//! A page's keys. Dispatch, the footer and the help all read the same list.

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers, MouseEventKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Next,
    Back,
    Quit,
    Help,
    /// Selects an item this many places on.
    Select(isize),
    /// Scrolls by this many pages.
    Scroll(isize),
    /// Gives the focus to the field this many places on.
    Focus(isize),
    /// Moves the selected item this many places on.
    Shift(isize),
    Toggle,
    Add,
    Edit,
    Delete,
    Try,
    Judge,
    Tighten,
    Skip,
    AskAgain,
    Yes,
    Allow,
    Worktree,
    StartOver,
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub meaning: &'static str,
    pub action: Action,
    pub in_footer: bool,
}

impl Key {
    pub const fn new(name: &'static str, meaning: &'static str, action: Action) -> Self {
        Self {
            name,
            meaning,
            action,
            in_footer: true,
        }
    }

    /// One that only the help lists.
    pub const fn quiet(name: &'static str, meaning: &'static str, action: Action) -> Self {
        Self {
            name,
            meaning,
            action,
            in_footer: false,
        }
    }
}

pub const SCROLLING: [Key; 2] = [
    Key::quiet("pgdn", "scroll down", Action::Scroll(1)),
    Key::quiet("pgup", "scroll up", Action::Scroll(-1)),
];

pub fn action(keys: &[Key], name: &str) -> Option<Action> {
    keys.iter()
        .find(|key| key.name == name)
        .map(|key| key.action)
}

/// The name of the key that was pressed. The wheel counts as the arrows, and a paste as no key.
pub fn name(event: &Event) -> Option<String> {
    let key = match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => key,
        Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => return Some("↓".into()),
        Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => return Some("↑".into()),
        Event::Paste(_) => return Some(String::new()),
        _ => return None,
    };
    let name = match key.code {
        KeyCode::Enter if key.modifiers.contains(KeyModifiers::SHIFT) => "shift-enter".into(),
        KeyCode::Enter => "enter".into(),
        KeyCode::Esc => "esc".into(),
        KeyCode::Tab => "tab".into(),
        KeyCode::BackTab => "shift-tab".into(),
        KeyCode::Up => "↑".into(),
        KeyCode::Down => "↓".into(),
        KeyCode::PageUp => "pgup".into(),
        KeyCode::PageDown => "pgdn".into(),
        KeyCode::Char(' ') => "space".into(),
        KeyCode::Char(c) => c.to_string(),
        _ => String::new(),
    };
    Some(if key.modifiers.contains(KeyModifiers::CONTROL) {
        format!("ctrl-{name}")
    } else if key.modifiers.contains(KeyModifiers::ALT) {
        format!("alt-{name}")
    } else {
        name
    })
}

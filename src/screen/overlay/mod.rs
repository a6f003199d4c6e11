//! What lies over the views: dialogs, the help, and a text opened to read.

mod frame;
mod help;
mod menu;
mod picker;
mod prompt;
mod reader;

pub use help::Help;
pub use menu::{Chosen, Menu};
pub use picker::Picker;
pub use prompt::{Prompt, Subject};
pub use reader::{Reader, Tab};

use crate::paint::Hint;

pub enum Dialog {
    Menu(Menu),
    Prompt(Box<Prompt>),
    Picker(Picker),
    Help(Help),
}

impl Dialog {
    pub fn hints(&self) -> Vec<Hint> {
        let hints: &[_] = match self {
            Self::Menu(menu) if menu.only_tells() => &[("enter", "close")],
            Self::Menu(_) => &[("↑↓", "move"), ("enter", "choose"), ("esc", "cancel")],
            Self::Prompt(_) => &[("enter", "confirm"), ("ctrl-u", "clear"), ("esc", "cancel")],
            Self::Picker(_) => &[
                ("space", "tick"),
                ("a", "all or none"),
                ("enter", "start"),
                ("esc", "cancel"),
            ],
            Self::Help(_) => &[("↑↓", "move"), ("enter", "do it"), ("esc", "close")],
        };
        hints
            .iter()
            .map(|(key, does)| Hint::fixed(key, does))
            .collect()
    }
}

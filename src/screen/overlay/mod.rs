//! What lies over the views: dialogs, the help, and a text opened to read.

mod help;
mod menu;
mod picker;
mod prompt;
mod reader;

use ratatui::layout::Rect;

pub use help::Help;
pub use menu::{Deed, Menu};
pub use picker::Picker;
pub use prompt::{Prompt, Subject};
pub use reader::{Reader, Tab};

use crate::paint::Hint;

const DIALOG_CELLS: u16 = 76;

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

/// How wide a dialog's text is.
fn text_cells(within: Rect) -> u16 {
    DIALOG_CELLS.min(within.width).saturating_sub(4)
}

/// The box in the middle of `within` for `rows` of text, or as many as fit.
fn centred(within: Rect, cells: u16, rows: usize) -> Rect {
    let width = cells.min(within.width);
    let height = (rows + 2).min(within.height.into()) as u16;
    Rect {
        x: within.x + (within.width - width) / 2,
        y: within.y + (within.height - height) / 2,
        width,
        height,
    }
}

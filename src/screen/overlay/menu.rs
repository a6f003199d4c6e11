//! A question with a few answers, each on a key; or a message with none.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::Dialog;
use super::frame::Frame;
use crate::fleet::Loop;
use crate::keys::{Action, Key, Motion};
use crate::paint::{Canvas, safe_span, scroll::Selection};
use crate::screen::scene::Request;
use crate::settings::ListedCommand;
use crate::status::Act;

pub struct Menu {
    pub frame: Frame,
    choices: Vec<Choice>,
    list: Selection,
}

struct Choice {
    key: Option<Key>,
    label: String,
    chosen: Chosen,
}

/// What happens when a choice is taken.
#[derive(Clone)]
pub enum Chosen {
    Do(Action),
    Ask(Request),
    Bind(String),
    /// Goes on to ask for this agent's model.
    Agent(String),
    /// Takes this remedy for a loop in the overview.
    Remedy(Box<Loop>, Act),
    /// Forgets the review's comments, and goes on to this.
    DropComments(Action),
    /// Counts these commands as shown, and goes on to the choice that waited for them.
    AcceptCommands(Vec<ListedCommand>, Box<Chosen>),
    /// Resumes with nothing more decided.
    Drive,
    Cancel,
}

impl Menu {
    pub fn new(title: impl Into<String>, body: impl Into<String>) -> Self {
        Self {
            frame: Frame::new(title, body),
            choices: Vec::new(),
            list: Selection::default(),
        }
    }

    /// The first choice is the one that Enter takes.
    #[must_use]
    pub fn choice(mut self, key: Option<Key>, label: impl Into<String>, chosen: Chosen) -> Self {
        self.choices.push(Choice {
            key,
            label: label.into(),
            chosen,
        });
        self.list.rows += 1;
        self
    }

    #[must_use]
    pub fn request(self, key: char, label: &str, request: Request) -> Self {
        self.choice(Some(key.into()), label, Chosen::Ask(request))
    }

    #[must_use]
    pub fn yes(self, label: &str, request: Request) -> Self {
        self.request('y', label, request)
    }

    #[must_use]
    pub fn no(self, label: &str) -> Self {
        self.choice(Some('n'.into()), label, Chosen::Cancel)
    }

    pub fn only_tells(&self) -> bool {
        self.choices.is_empty()
    }

    /// What a key chooses, if anything. `action` is its meaning outside the menu.
    pub fn press(&mut self, key: Key, action: Option<Action>) -> Option<Chosen> {
        if let Some(index) = self
            .choices
            .iter()
            .position(|choice| choice.key == Some(key))
        {
            return Some(self.chosen(index));
        }
        match action? {
            Action::Open => return Some(self.chosen(self.list.selected)),
            Action::Back | Action::Quit => return Some(Chosen::Cancel),
            Action::Move(motion @ (Motion::Up | Motion::Down)) if !self.only_tells() => {
                self.list.step(motion.rows(1));
            }
            Action::Move(motion) => self.frame.scroll(motion.rows(10)),
            _ => {}
        }
        None
    }

    pub fn chosen(&self, index: usize) -> Chosen {
        self.choices
            .get(index)
            .map_or(Chosen::Cancel, |choice| choice.chosen.clone())
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let list = self.frame.draw(canvas, within, self.choices.len());
        canvas.choices(list, &mut self.list, |index| {
            let Choice { key, label, .. } = &self.choices[index];
            let key = key.map_or_else(|| " ".to_owned(), |key| key.to_string());
            let key = Span::styled(format!(" {key}  "), theme.key);
            [vec![key, safe_span(label, theme.text)], vec![]]
        });
    }
}

impl From<Menu> for Dialog {
    fn from(menu: Menu) -> Self {
        Self::Menu(menu)
    }
}

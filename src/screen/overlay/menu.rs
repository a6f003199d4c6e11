//! A question with a few answers, each on a key; or a message with none.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Span;

use super::{DIALOG_CELLS, Dialog, centred, text_cells};
use crate::keys::{Action, Key, Motion};
use crate::paint::{Canvas, Format, Page, bottom, said, scroll::Selection};
use crate::screen::scene::Request;

pub struct Menu {
    title: String,
    body: String,
    choices: Vec<Choice>,
    list: Selection,
    body_top: usize,
}

struct Choice {
    key: Option<Key>,
    label: String,
    deed: Deed,
}

#[derive(Clone)]
pub enum Deed {
    Do(Action),
    Ask(Request),
    Bind(String),
    /// Goes on to the next decision.
    Skip,
    Cancel,
}

impl Menu {
    pub fn new(title: impl Into<String>, body: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            body: body.into(),
            choices: Vec::new(),
            list: Selection::default(),
            body_top: 0,
        }
    }

    /// The first choice is the one that Enter takes.
    #[must_use]
    pub fn choice(mut self, key: Option<Key>, label: impl Into<String>, deed: Deed) -> Self {
        self.choices.push(Choice {
            key,
            label: label.into(),
            deed,
        });
        self.list.rows += 1;
        self
    }

    #[must_use]
    pub fn yes(self, label: &str, request: Request) -> Self {
        self.choice(Some('y'.into()), label, Deed::Ask(request))
    }

    #[must_use]
    pub fn no(self, label: &str) -> Self {
        self.choice(Some('n'.into()), label, Deed::Cancel)
    }

    pub fn only_tells(&self) -> bool {
        self.choices.is_empty()
    }

    /// What a key chooses, if anything. `action` is its meaning outside the menu.
    pub fn press(&mut self, key: Key, action: Option<Action>) -> Option<Deed> {
        if let Some(index) = self
            .choices
            .iter()
            .position(|choice| choice.key == Some(key))
        {
            return Some(self.deed(index));
        }
        match action? {
            Action::Open => return Some(self.deed(self.list.selected)),
            Action::Back | Action::Quit => return Some(Deed::Cancel),
            Action::Move(motion @ (Motion::Up | Motion::Down)) if !self.only_tells() => {
                self.list.step(motion.rows(1));
            }
            Action::Move(motion) => self.scroll(motion.rows(10)),
            _ => {}
        }
        None
    }

    pub fn deed(&self, index: usize) -> Deed {
        self.choices
            .get(index)
            .map_or(Deed::Cancel, |choice| choice.deed.clone())
    }

    pub fn scroll(&mut self, rows: isize) {
        self.body_top = self.body_top.saturating_add_signed(rows);
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let mut page = Page::new(theme, text_cells(within), usize::MAX);
        page.document(&self.body, Format::Plain);
        let body = page.into_lines();
        let gap = usize::from(!body.is_empty() && !self.only_tells());
        let area = centred(within, DIALOG_CELLS, body.len() + gap + self.choices.len());
        let inner = canvas.window(area, &self.title);
        let choices = self.choices.len().min(inner.height.into()) as u16;
        let [text, between, list] = inner.layout(&Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length(gap as u16),
            Constraint::Length(choices),
        ]));

        let hidden = body.len().saturating_sub(text.height.into());
        self.body_top = self.body_top.min(hidden);
        canvas.lines(text, &body[self.body_top..]);
        if self.body_top < hidden {
            let more = format!("↓ {} more (pagedown)", hidden - self.body_top);
            let edge = bottom(area);
            let edge = if between.is_empty() { edge } else { between };
            canvas.label_right(edge, 0, vec![Span::styled(more, theme.warn)]);
        }

        canvas.choices(list, &mut self.list, |index| {
            let Choice { key, label, .. } = &self.choices[index];
            let key = key.map_or_else(|| " ".to_owned(), |key| key.to_string());
            let key = Span::styled(format!(" {key}  "), theme.key);
            [vec![key, said(label, theme.text)], vec![]]
        });
    }
}

impl From<Menu> for Dialog {
    fn from(menu: Menu) -> Self {
        Self::Menu(menu)
    }
}

//! The text fields of a page, one of which has the focus.

use crossterm::event::Event;
use ratatui::layout::Rect;

use crate::base::{limits, text};
use crate::paint::{Canvas, Field, split_rows};

/// Empty on a page that has none.
#[derive(Default)]
pub struct Fields {
    pub all: Vec<Field>,
    pub focus: usize,
}

impl Fields {
    pub fn new(fields: impl Into<Vec<Field>>) -> Self {
        Self {
            all: fields.into(),
            focus: 0,
        }
    }

    /// One field, for a check.
    pub fn for_check(label: &'static str, value: &str) -> Self {
        Self::new([Field::new(
            label,
            value,
            "a command, or `command` → expectation",
        )])
    }

    pub fn text(&self, index: usize) -> String {
        self.all.get(index).map(Field::text).unwrap_or_default()
    }

    pub fn line(&self, index: usize) -> String {
        text::line(&self.text(index), limits::NOTE_BYTES)
    }

    pub fn move_focus(&mut self, by: isize) {
        self.focus =
            (self.focus + self.all.len()).saturating_add_signed(by) % self.all.len().max(1);
    }

    /// Types or pastes into the focused field. True if its text changed.
    pub fn input(&mut self, event: &Event) -> Result<bool, String> {
        self.all
            .get_mut(self.focus)
            .map_or(Ok(false), |field| field.input(event))
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, mut area: Rect) {
        let mut after = self.all.len() as u16;
        for (index, field) in self.all.iter_mut().enumerate() {
            after -= 1;
            let room = area.height.saturating_sub(3 * after).max(3);
            let [place, rest] = split_rows(area, field.height(area.width).min(room));
            field.draw(canvas, place, index == self.focus);
            area = rest;
        }
    }
}

//! A text field, for the form and the dialogs.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::symbols::border;
use ratatui::widgets::Widget;
use ratatui_textarea::{TextArea, WrapMode};

use super::page::wrapped;
use super::{Canvas, safe_span};
use crate::base::{limits, text};

pub struct Field {
    label: &'static str,
    area: TextArea<'static>,
    one_line: bool,
    most_bytes: usize,
    /// The text is a proposal that the person has not touched, so typing replaces it.
    proposed: bool,
}

impl Field {
    pub fn new(label: &'static str, value: &str, placeholder: &str) -> Self {
        let mut area = TextArea::default();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(Style::new());
        area.set_placeholder_text(text::line(placeholder, 500));
        area.insert_str(text::plain(value));
        Self {
            label,
            area,
            one_line: false,
            most_bytes: limits::NOTE_BYTES,
            proposed: false,
        }
    }

    /// A field of one line, filled with a proposal that typing replaces.
    pub fn proposing(proposal: &str) -> Self {
        Self {
            one_line: true,
            proposed: !proposal.is_empty(),
            ..Self::new("", &text::line(proposal, limits::NOTE_BYTES), "")
        }
    }

    #[must_use]
    pub fn up_to(self, most_bytes: usize) -> Self {
        Self { most_bytes, ..self }
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n").trim().to_owned()
    }

    /// Types or pastes. True if the text changed.
    pub fn input(&mut self, event: &Event) -> Result<bool, String> {
        let changed = match event {
            Event::Paste(pasted) => {
                self.insert(&pasted.replace("\r\n", "\n").replace('\r', "\n"))?
            }
            Event::Key(key) => match (key.code, key.modifiers - KeyModifiers::SHIFT) {
                (KeyCode::Char(letter), KeyModifiers::NONE) => self.insert(&letter.to_string())?,
                (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                    self.insert("\n")?
                }
                // As in a shell; the widget's own meaning is undo.
                (KeyCode::Char('u'), KeyModifiers::CONTROL) => self.area.delete_line_by_head(),
                (KeyCode::Tab | KeyCode::BackTab, _) => false,
                _ => self.area.input(*key),
            },
            _ => return Ok(false),
        };
        self.proposed = false;
        Ok(changed)
    }

    fn insert(&mut self, typed: &str) -> Result<bool, String> {
        let mut typed = text::plain(typed);
        if self.one_line {
            typed = typed.replace(['\n', '\t'], " ");
        }
        let kept = self.area.lines().iter().filter(|_| !self.proposed);
        if kept.map(|line| line.len() + 1).sum::<usize>() + typed.len() > self.most_bytes + 1 {
            let most = self.most_bytes / 1024;
            return Err(format!(
                "That is over {most} KiB. Put it in a file and name that."
            ));
        }
        if self.proposed {
            self.area.clear();
        }
        Ok(self.area.insert_str(typed))
    }

    /// With its border, and room for the cursor after the last character.
    pub fn height(&self, width: u16) -> u16 {
        let shown = match self.area.lines().join("\n") {
            value if value.is_empty() => self.area.placeholder_text().to_owned(),
            value => value + "_",
        };
        let rows = wrapped(&shown, width.saturating_sub(2).max(1).into()).len();
        u16::try_from(rows + 2).unwrap_or(u16::MAX)
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, focused: bool) {
        let theme = canvas.theme;
        let (style, cursor) = match focused {
            true => (theme.focus, Style::new().reversed()),
            false => (theme.border, Style::new()),
        };
        canvas.border(area, border::ROUNDED, style);
        if !self.label.is_empty() {
            canvas.label(area, vec![safe_span(self.label, style)]);
        }
        self.area.set_style(if self.proposed {
            theme.accent
        } else {
            theme.text
        });
        self.area.set_placeholder_style(theme.dim);
        self.area.set_cursor_style(cursor);
        let inner = area.inner(Margin::new(1, 1));
        if inner.width >= 2 && inner.height > 0 {
            self.area.render(inner, canvas.buffer);
        }
    }
}

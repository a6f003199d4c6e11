//! Text fields, one of which has the focus.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::widgets::{Block, Widget};
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use crate::base::{limits, text};
use crate::theme::Theme;

pub struct Editor {
    fields: Vec<Field>,
    focus: usize,
}

pub struct Field {
    label: &'static str,
    area: TextArea<'static>,
}

impl Field {
    pub fn new(label: &'static str, value: &str, placeholder: &str) -> Self {
        let mut area = TextArea::from(text::plain(value).lines());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(Style::new());
        area.set_placeholder_text(text::line(placeholder, 500));
        area.move_cursor(CursorMove::Bottom);
        area.move_cursor(CursorMove::End);
        Self { label, area }
    }

    fn value(&self) -> String {
        self.area.lines().join("\n")
    }

    /// With its border. There is room for the cursor after the last character.
    fn height(&self, width: u16) -> u16 {
        let shown = match self.value() {
            value if value.is_empty() => self.area.placeholder_text().to_owned(),
            value => value + "_",
        };
        let options = textwrap::Options::new(usize::from(width.saturating_sub(2).max(1)))
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        u16::try_from(textwrap::wrap(&shown, options).len())
            .unwrap_or(u16::MAX)
            .saturating_add(2)
    }
}

impl Editor {
    pub fn new(fields: impl Into<Vec<Field>>) -> Self {
        Self {
            fields: fields.into(),
            focus: 0,
        }
    }

    /// The text of a field, trimmed.
    pub fn value(&self, index: usize) -> String {
        self.fields
            .get(index)
            .map(|field| field.value().trim().to_owned())
            .unwrap_or_default()
    }

    /// The text of a field, on one line.
    pub fn line(&self, index: usize) -> String {
        text::line(&self.value(index), limits::NOTE_BYTES)
    }

    pub fn len(&self) -> usize {
        self.fields.len()
    }

    pub fn focused(&self) -> usize {
        self.focus
    }

    pub fn move_focus(&mut self, by: isize) {
        self.focus = (self.focus + self.len()).saturating_add_signed(by) % self.len().max(1);
    }

    /// Types or pastes into the focused field. True if its text changed.
    pub fn input(&mut self, event: &Event) -> Result<bool, String> {
        let Some(field) = self.fields.get_mut(self.focus) else {
            return Ok(false);
        };
        let typed = match event {
            Event::Paste(pasted) => text::plain(&pasted.replace("\r\n", "\n").replace('\r', "\n")),
            Event::Key(key) => match (key.code, key.modifiers - KeyModifiers::SHIFT) {
                (KeyCode::Char(c), KeyModifiers::NONE) => text::plain(&c.to_string()),
                (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => "\n".into(),
                // As in a shell; the widget's own meaning is undo.
                (KeyCode::Char('u'), KeyModifiers::CONTROL) => {
                    return Ok(field.area.delete_line_by_head());
                }
                _ => return Ok(field.area.input(*key)),
            },
            _ => return Ok(false),
        };
        if field.value().len() + typed.len() > limits::NOTE_BYTES {
            let limit = limits::NOTE_BYTES / 1024;
            return Err(format!(
                "A field holds {limit} KiB at most. Put long text in a file and name that."
            ));
        }
        Ok(field.area.insert_str(typed))
    }

    pub fn height(&self, width: u16) -> u16 {
        self.fields
            .iter()
            .fold(0, |sum, field| field.height(width).saturating_add(sum))
    }

    pub fn draw(&mut self, buffer: &mut Buffer, mut area: Rect, theme: &Theme) {
        let count = self.fields.len();
        for (index, field) in self.fields.iter_mut().enumerate() {
            let focused = index == self.focus;
            let for_the_rest = u16::try_from(3 * (count - 1 - index)).unwrap_or_default();
            let room = area
                .height
                .saturating_sub(for_the_rest)
                .max(3)
                .min(area.height);
            let place = Rect {
                height: field.height(area.width).min(room),
                ..area
            };
            area.y += place.height;
            area.height -= place.height;
            let style = if focused { theme.focus } else { theme.border };
            let block = Block::bordered()
                .border_style(style)
                .title(format!(" {} ", field.label));
            let inner = block.inner(place);
            block.render(place, buffer);
            field.area.set_style(theme.text);
            field.area.set_placeholder_style(theme.dim);
            let cursor = if focused {
                Modifier::REVERSED
            } else {
                Modifier::empty()
            };
            field
                .area
                .set_cursor_style(Style::new().add_modifier(cursor));
            if inner.width >= 2 && inner.height > 0 {
                field.area.render(inner, buffer);
            }
        }
    }
}

//! The box of a dialog: a title, a text that scrolls, and room under it.

use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::paint::{Canvas, Format, Page, bottom, split_rows};

const CELLS: u16 = 76;

pub struct Frame {
    title: String,
    text: String,
    top: usize,
    /// How many rows of the text showed in the last frame, if there was more under them.
    more_after: Option<usize>,
}

impl Frame {
    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            text: text.into(),
            top: 0,
            more_after: Some(0),
        }
    }

    pub fn scroll(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
    }

    /// Shows the next page. False if the end has shown already.
    pub fn read_on(&mut self) -> bool {
        let Some(rows) = self.more_after else {
            return false;
        };
        (self.top, self.more_after) = (self.top + rows, Some(0));
        true
    }

    /// A page as wide as the inside of a dialog.
    pub fn page<'a>(canvas: &Canvas<'a>, within: Rect, most: usize) -> Page<'a> {
        Page::new(
            canvas.theme,
            CELLS.min(within.width).saturating_sub(4),
            most,
        )
    }

    /// Draws the box and its text. Returns the area under the text: `rows`, or as many as fit.
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, within: Rect, rows: usize) -> Rect {
        let mut page = Self::page(canvas, within, usize::MAX);
        page.document(&self.text, Format::Plain);
        let lines = page.into_lines();
        let gap = u16::from(!lines.is_empty() && rows > 0);
        let area = centred(within, CELLS, lines.len() + usize::from(gap) + rows);
        let inner = canvas.window(area, &self.title);
        // A long list leaves the text a few rows.
        let least = lines.len().min(usize::from(inner.height / 4));
        let room = usize::from(inner.height.saturating_sub(gap)).saturating_sub(rows);
        let [text, rest] = split_rows(inner, room.max(least) as u16);

        let hidden = lines.len().saturating_sub(text.height.into());
        self.top = self.top.min(hidden);
        canvas.lines(text, &lines[self.top..]);
        self.more_after = (self.top < hidden).then_some(text.height.into());
        if self.top < hidden {
            let more = format!("↓ {} more (pagedown)", hidden - self.top);
            canvas.label_right(bottom(area), 0, vec![Span::styled(more, canvas.theme.warn)]);
        }
        split_rows(rest, gap)[1]
    }
}

/// The box in the middle of `within` for `rows` of text, or as many as fit.
pub fn centred(within: Rect, cells: u16, rows: usize) -> Rect {
    let width = cells.min(within.width);
    let height = (rows + 2).min(within.height.into()) as u16;
    Rect {
        x: within.x + (within.width - width) / 2,
        y: within.y + (within.height - height) / 2,
        width,
        height,
    }
}

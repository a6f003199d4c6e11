//! How a page is drawn: a question, a body that scrolls, fields, and a status line.

mod lines;
mod viewport;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Padding, Paragraph, Widget};

pub use self::lines::Text;
pub use self::viewport::Viewport;
use super::desk::Desk;
use super::editor::Editor;
use crate::base::text;
use crate::theme::Theme;

/// A page, ready to be written on.
pub struct Page<'a> {
    area: Rect,
    /// Stays in place above the body.
    pub head: Text<'a>,
    pub body: Text<'a>,
}

impl<'a> Page<'a> {
    /// Draws the border.
    pub fn open(
        buffer: &mut Buffer,
        area: Rect,
        theme: &'a Theme,
        title: &str,
        selected: usize,
    ) -> Self {
        let area = area.intersection(buffer.area);
        let block = Block::bordered()
            .border_style(theme.focus)
            .title(Span::styled(
                format!(" {} ", text::line(title, 80)),
                theme.title,
            ))
            .padding(Padding::horizontal(1));
        let mut inner = block.inner(area);
        // Longer lines are hard to read.
        inner.width = inner.width.min(110);
        Clear.render(area, buffer);
        block.render(area, buffer);
        let [head, body] = [(); 2].map(|()| Text::new(theme, inner.width, selected));
        Self {
            area: inner,
            head,
            body,
        }
    }

    /// Shows the steps with the current one marked, if they fit on a line.
    pub fn steps(&mut self, names: &[&'static str], current: usize) {
        let theme = self.head.theme;
        let spans = names.iter().enumerate().flat_map(|(index, name)| {
            let name = if index == current {
                Span::styled(format!("[{name}]"), theme.accent)
            } else {
                Span::styled(*name, theme.dim)
            };
            [
                Span::styled(if index == 0 { "" } else { " › " }, theme.dim),
                name,
            ]
        });
        let line: Line<'static> = spans.collect();
        if line.width() <= self.head.width && self.area.height >= 16 {
            self.head.lines.push(line);
            self.head.gap();
        }
    }

    pub fn ask(&mut self, question: &str, help: &str) {
        self.head.say(question, self.head.theme.title);
        if !help.is_empty() {
            self.head.say(help, self.head.theme.dim);
        }
        self.head.gap();
    }

    pub fn finish(
        mut self,
        buffer: &mut Buffer,
        viewport: &mut Viewport,
        editor: Option<&mut Editor>,
        desk: &Desk,
        spinner: &str,
    ) {
        let theme = self.body.theme;
        let status = status(theme, self.area.width, desk, spinner);
        let fields = editor
            .as_ref()
            .map_or(0, |editor| editor.height(self.area.width));
        if editor.is_some() {
            self.body.gap();
        }
        // Where room is short, the fields come first and the body last.
        let mut left = self.area.height;
        let mut take = |wanted: u16| {
            let taken = wanted.min(left);
            left -= taken;
            Constraint::Length(taken)
        };
        let third = self.area.height / 3;
        let status_rows = take(status.height().min(third + 1));
        let field_rows = take(fields.min(self.area.height - third));
        let head_rows = take(self.head.height().min(self.area.height / 2));
        let body_rows = take(self.body.height());
        // The status follows the page closely: at the foot of a tall window it goes unseen.
        let rows = [head_rows, body_rows, field_rows, take(1), status_rows];
        let [head, body, fields, _, foot] = Layout::vertical(rows).areas(self.area);

        let shown = viewport.settle(
            &self.body,
            if body.width < 12 {
                0
            } else {
                body.height.into()
            },
        );
        let more = match (shown.start > 0, viewport.has_more) {
            (true, true) => " ↑↓ more ",
            (false, true) => " ↓ more ",
            (true, false) => " ↑ more ",
            (false, false) => "",
        };
        let border = Rect {
            y: self.area.bottom(),
            height: 1,
            ..self.area
        }
        .intersection(buffer.area);
        Span::styled(more, theme.accent).render(border, buffer);
        Paragraph::new(self.head.lines).render(head, buffer);
        Paragraph::new(self.body.lines[shown].to_vec()).render(body, buffer);
        Paragraph::new(status.lines).render(foot, buffer);
        if let Some(editor) = editor {
            editor.draw(buffer, fields, theme);
        }
    }
}

/// The notice, and whatever is being waited for.
fn status<'a>(theme: &'a Theme, width: u16, desk: &Desk, spinner: &str) -> Text<'a> {
    let mut status = Text::new(theme, width, 0);
    if let Some(notice) = desk.word() {
        status.say(notice, theme.warn);
    }
    let spinner = vec![Span::styled(format!("{spinner} "), theme.accent)];
    if let Some(dialog) = &desk.dialog {
        let words = format!(
            "The agent needs you, in its pane: {}",
            text::line(dialog, 120)
        );
        status.hang(spinner, &words, theme.warn);
    } else if let Some(stage) = desk.stage() {
        status.hang(
            spinner,
            &format!("The agent is {}", stage.doing()),
            theme.text,
        );
    } else if desk.is_trying() {
        let words = format!("Running  {}", desk.output);
        status.hang(
            spinner,
            &text::clip(&words, status.width.saturating_sub(2)),
            theme.dim,
        );
    }
    status
}

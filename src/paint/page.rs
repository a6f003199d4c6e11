//! Wrapped text, built no further down than it will be read.

use std::borrow::Cow;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use super::format::{Format, LineStyler};
use super::row::{fit, width};
use crate::base::{Result, text};
use crate::theme::Theme;

const LABEL_CELLS: usize = 12;

pub struct Page<'a> {
    theme: &'a Theme,
    cells: u16,
    most: usize,
    lines: Vec<Line<'static>>,
}

impl<'a> Page<'a> {
    /// A page `cells` wide that takes no more after `most` rows.
    pub fn new(theme: &'a Theme, cells: u16, most: usize) -> Self {
        Self {
            theme,
            cells,
            most,
            lines: Vec::new(),
        }
    }

    pub fn cells(&self) -> usize {
        self.cells.into()
    }

    pub fn height(&self) -> usize {
        self.lines.len()
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() >= self.most
    }

    pub fn into_lines(self) -> Vec<Line<'static>> {
        self.lines
    }

    /// A blank row, unless the page is empty or has just had one.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| line.width() > 0) {
            self.lines.push(Line::default());
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.prose(title, self.theme.title);
    }

    /// One row, cut short if need be.
    pub fn row(&mut self, spans: Vec<Span<'static>>) {
        if !self.is_full() {
            self.lines.push(fit(spans, self.cells));
        }
    }

    pub fn prose(&mut self, words: &str, style: Style) {
        self.hanging(vec![], words, style);
    }

    /// A label with its value beside it. An empty value shows nothing.
    pub fn field(&mut self, label: &str, value: &str, style: Style) {
        self.hanging(vec![self.label(label)], value, style);
    }

    /// A field's label, for a value of several styles.
    pub fn label(&self, label: &str) -> Span<'static> {
        Span::styled(format!("{label:LABEL_CELLS$}"), self.theme.dim)
    }

    /// `words` after `lead`, with their further rows indented as far.
    pub fn hanging(&mut self, mut lead: Vec<Span<'static>>, words: &str, style: Style) {
        let indent = width(&lead);
        let room = usize::from(self.cells).saturating_sub(indent).max(1);
        for line in words.lines() {
            if self.is_full() {
                return;
            }
            for piece in wrapped(&text::plain(line).replace('\t', "    "), room) {
                let mut spans = std::mem::replace(&mut lead, vec![" ".repeat(indent).into()]);
                spans.push(Span::styled(piece.into_owned(), style));
                self.lines.push(spans.into());
            }
        }
    }

    /// What a command printed, set off by a bar.
    pub fn output<'t>(&mut self, lines: impl IntoIterator<Item = &'t str>) {
        let bar = Span::styled("│ ", self.theme.border);
        for line in lines {
            let from = self.lines.len();
            let line = if line.is_empty() { " " } else { line };
            self.hanging(vec![bar.clone()], line, self.theme.text);
            for row in &mut self.lines[from..] {
                row.spans[0] = bar.clone();
            }
        }
    }

    /// The answer to a lookup, which may be still to come.
    pub fn looked_up(&mut self, answer: Option<&Result<String>>, format: Format) {
        match answer {
            None => self.prose("Loading…", self.theme.dim),
            Some(Ok(text)) if text.trim().is_empty() => self.prose("Nothing.", self.theme.dim),
            Some(Ok(text)) => self.document(text, format),
            Some(Err(error)) => {
                self.prose(&error.message, self.theme.warn);
                self.prose(error.hint.as_deref().unwrap_or_default(), self.theme.dim);
            }
        }
    }

    pub fn document(&mut self, source: &str, format: Format) {
        let mut styler = LineStyler::new(self.theme, format);
        for line in source.lines() {
            if self.is_full() {
                return;
            }
            let style = styler.style(line);
            if styler.repeats_header(line) {
                continue;
            }
            if line.is_empty() {
                self.lines.push(Line::default());
            }
            // Prose wraps under its own indentation.
            let indent = match format {
                Format::Markdown | Format::Report => {
                    line.len() - line.trim_start_matches(' ').len()
                }
                Format::Plain | Format::Diff => 0,
            };
            let (lead, words) = line.split_at(indent.min(usize::from(self.cells) / 2));
            self.hanging(vec![lead.to_owned().into()], words, style);
        }
    }
}

pub(super) fn wrapped(line: &str, cells: usize) -> Vec<Cow<'_, str>> {
    let options = Options::new(cells)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(line, options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_tells_its_headers_from_changed_lines_that_look_like_them() {
        let theme = Theme::terminal();
        let mut page = Page::new(&theme, 40, usize::MAX);
        page.document(
            "--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- a\n+++ b\n c\n",
            Format::Diff,
        );
        let styles: Vec<_> = page.lines.iter().map(|line| line.spans[1].style).collect();
        let Theme {
            title,
            accent,
            removed,
            added,
            text,
            ..
        } = theme;
        assert_eq!(styles, [title, title, accent, removed, added, text]);
    }
}

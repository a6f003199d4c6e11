//! The styles of a document's lines.

use ratatui::style::Style;

use crate::theme::Theme;

/// Decides the colours of a text's lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Plain,
    Diff,
    Markdown,
    /// Headings at the margin, and their items indented.
    Report,
}

/// Styles a document line by line.
pub struct LineStyler<'a> {
    theme: &'a Theme,
    format: Format,
    /// In a hunk, or a code fence, where a line that looks like a heading is none.
    inside: bool,
    /// A `diff --git` line has named the file.
    named: bool,
}

impl<'a> LineStyler<'a> {
    pub fn new(theme: &'a Theme, format: Format) -> Self {
        Self {
            theme,
            format,
            inside: false,
            named: false,
        }
    }

    /// Takes the lines in their order.
    pub fn style(&mut self, line: &str) -> Style {
        match self.format {
            Format::Plain => self.theme.text,
            Format::Diff => self.diff(line),
            Format::Markdown => self.markdown(line),
            Format::Report => self.report(line),
        }
    }

    /// True if the line just styled is under `diff --git`, and only names the file again.
    pub fn repeats_header(&self, line: &str) -> bool {
        self.named
            && ["index ", "--- ", "+++ "]
                .iter()
                .any(|start| line.starts_with(start))
    }

    fn diff(&mut self, line: &str) -> Style {
        self.named = line.starts_with("diff --git ") || (self.named && !line.starts_with('@'));
        match line.bytes().next() {
            Some(b'@') => {
                self.inside = true;
                self.theme.accent
            }
            Some(b'+') if self.inside => self.theme.added,
            Some(b'-') if self.inside => self.theme.removed,
            Some(b' ' | b'\\') | None => self.theme.text,
            _ => {
                self.inside = false;
                self.theme.title
            }
        }
    }

    fn markdown(&mut self, line: &str) -> Style {
        if line.starts_with("```") {
            self.inside = !self.inside;
            return self.theme.dim;
        }
        match line.bytes().next() {
            _ if self.inside => self.theme.text,
            Some(b'#') => self.theme.title,
            _ if line.starts_with("<!--") => self.theme.dim,
            _ => self.theme.text,
        }
    }

    fn report(&self, line: &str) -> Style {
        match line.trim_start().chars().next() {
            Some('─') => self.theme.accent,
            Some('✓') => self.theme.pass,
            Some('✗') => self.theme.fail,
            _ if line.starts_with(' ') => self.theme.text,
            _ => self.theme.title,
        }
    }
}

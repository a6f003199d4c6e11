//! The text of a page: wrapped lines, items, and what a trial showed.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::base::text;
use crate::check::Check;
use crate::inquiry::desk::Desk;
use crate::inquiry::trial::{Standing, Trial};
use crate::theme::Theme;

/// Wrapped lines, some of which make up items that can be selected.
pub struct Text<'a> {
    pub theme: &'a Theme,
    pub(super) width: usize,
    pub(super) lines: Vec<Line<'static>>,
    /// The line on which each item begins.
    pub(super) items: Vec<usize>,
    selected: usize,
    /// Commands that must be read before they run, and the lines that show them.
    pub(super) commands: Vec<(String, Range<usize>)>,
}

impl<'a> Text<'a> {
    pub(super) fn new(theme: &'a Theme, width: u16, selected: usize) -> Self {
        let width = width.into();
        Self {
            theme,
            width,
            lines: vec![],
            items: vec![],
            selected,
            commands: vec![],
        }
    }

    pub fn say(&mut self, text: &str, style: Style) {
        self.hang(Vec::new(), text, style);
    }

    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| line.width() > 0) {
            self.lines.push(Line::default());
        }
    }

    /// Begins an item. Returns whether it is the selected one.
    pub fn item(&mut self, mark: &str, mark_style: Style, text: &str, style: Style) -> bool {
        let selected = self.items.len() == self.selected;
        self.items.push(self.lines.len());
        let cursor = Span::styled(if selected { "› " } else { "  " }, self.theme.accent);
        let style = if selected {
            style.patch(self.theme.selected)
        } else {
            style
        };
        self.hang(
            vec![cursor, Span::styled(format!("{mark} "), mark_style)],
            text,
            style,
        );
        selected
    }

    /// A name, and what it stands for.
    pub fn key(&mut self, name: &str, text: &str) {
        self.hang(
            vec![Span::styled(format!("{name:<8} "), self.theme.key)],
            text,
            self.theme.text,
        );
    }

    /// More about the item above.
    pub fn detail(&mut self, text: &str, style: Style) {
        if !text.is_empty() {
            self.hang(vec![Span::raw("      ")], text, style);
        }
    }

    /// Notes that the lines which `write` adds show this command in full.
    pub fn showing<T>(&mut self, command: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.lines.len();
        let result = write(self);
        self.commands
            .push((command.to_owned(), start..self.lines.len()));
        result
    }

    /// What trying the check showed; with `excerpt`, also the end of a failure's output.
    pub fn standing(&mut self, check: &Check, standing: &Standing, desk: &Desk, excerpt: bool) {
        let theme = self.theme;
        let trial = desk.trial(check);
        let summary = trial.map(Trial::summary).unwrap_or_default();
        let (mark, style, words) = match standing {
            Standing::Untried => return,
            Standing::Running if desk.is_queued(check) => {
                return self.detail("· queued", theme.dim);
            }
            Standing::Running => ("…", theme.dim, String::new()),
            Standing::Flagged(danger) => (
                "!",
                theme.warn,
                format!(
                    "`{}` is an always-halt action ({})",
                    danger.action, danger.class
                ),
            ),
            Standing::Target => ("✗", theme.fail, summary),
            Standing::Guard => ("✓", theme.pass, summary),
            Standing::Broken(why) => ("!", theme.warn, why.clone()),
            Standing::External => ("?", theme.accent, "the loop stops for your sign-off".into()),
        };
        let lead = Span::styled(format!("{mark} {} ", standing.name()), style);
        self.hang(vec![Span::raw("      "), lead], &words, theme.dim);
        if let Some(trial) = trial.filter(|_| excerpt && *standing == Standing::Target) {
            let lines = trial
                .verdict
                .excerpt
                .lines()
                .filter(|line| line.contains(char::is_alphanumeric));
            let lines: Vec<_> = lines.filter(|line| !words.contains(line.trim())).collect();
            for line in &lines[lines.len().saturating_sub(4)..] {
                self.detail(
                    &format!("│ {}", text::line(line, self.width.saturating_sub(8))),
                    theme.dim,
                );
            }
        }
    }

    /// Wraps `text` beside `lead`; in a narrow pane, later lines are indented less.
    pub(super) fn hang(&mut self, lead: Vec<Span<'static>>, text: &str, style: Style) {
        let lead_width: usize = lead.iter().map(|span| span.content.width()).sum();
        let first = " ".repeat(lead_width);
        let later = " ".repeat(if lead_width * 3 > self.width {
            6.min(self.width / 4)
        } else {
            lead_width
        });
        let mut lead = Some(lead);
        for line in text::plain(text).replace('\t', " ").split('\n') {
            let options = textwrap::Options::new(self.width.max(1))
                .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
                .word_separator(textwrap::WordSeparator::AsciiSpace)
                .word_splitter(textwrap::WordSplitter::NoHyphenation)
                .initial_indent(if lead.is_some() { &first } else { &later })
                .subsequent_indent(&later);
            for piece in textwrap::wrap(line, options) {
                let (mut spans, indent) = match lead.take() {
                    Some(lead) => (lead, first.len()),
                    None => (vec![Span::raw(later.clone())], later.len()),
                };
                spans.push(Span::styled(
                    piece.get(indent..).unwrap_or_default().to_owned(),
                    style,
                ));
                self.lines.push(Line::from(spans));
            }
        }
    }

    pub(super) fn height(&self) -> u16 {
        u16::try_from(self.lines.len()).unwrap_or(u16::MAX)
    }
}

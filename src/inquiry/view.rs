//! How a page is drawn: a question, a body that scrolls, fields, and a status line.

use std::collections::HashSet;
use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::desk::Desk;
use super::editor::Editor;
use super::trial::Standing;
use crate::base::text;
use crate::check::Check;
use crate::theme::Theme;

/// Wrapped lines, some of which make up items that can be selected.
pub struct Text<'a> {
    pub theme: &'a Theme,
    width: usize,
    lines: Vec<Line<'static>>,
    /// The line on which each item begins.
    items: Vec<usize>,
    selected: usize,
    /// Commands that must be read before they run, and the lines that show them.
    commands: Vec<(String, Range<usize>)>,
}

impl<'a> Text<'a> {
    fn new(theme: &'a Theme, width: u16, selected: usize) -> Self {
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
        let summary = trial.map(super::trial::Trial::summary).unwrap_or_default();
        let (mark, style, words) = match standing {
            Standing::Untried => return,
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
                .filter(|line| !line.trim().is_empty());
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
    fn hang(&mut self, lead: Vec<Span<'static>>, text: &str, style: Style) {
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

    fn height(&self) -> u16 {
        u16::try_from(self.lines.len()).unwrap_or(u16::MAX)
    }
}

/// A page, ready to be written on.
pub struct Page<'a> {
    area: Rect,
    /// Stays in place above the body.
    pub head: Text<'a>,
    pub body: Text<'a>,
}

/// Which part of the body shows, and which commands have been on the screen.
#[derive(Default)]
pub struct Viewport {
    pub selected: usize,
    top: usize,
    height: usize,
    /// The person has scrolled, so the view no longer follows the selection.
    scrolled: bool,
    has_more: bool,
    seen: HashSet<String>,
    /// Commands whose first line has shown, but not yet their last.
    begun: HashSet<String>,
}

impl Viewport {
    pub fn select(&mut self, index: usize) {
        self.selected = index;
        self.scrolled = false;
    }

    pub fn reset(&mut self) {
        self.select(0);
        self.top = 0;
    }

    pub fn scroll_lines(&mut self, lines: isize) {
        self.top = self.top.saturating_add_signed(lines);
        self.scrolled = true;
    }

    pub fn scroll_pages(&mut self, pages: isize) {
        self.scroll_lines(pages * self.height.saturating_sub(1).max(1).cast_signed());
    }

    /// Shows the next screenful, or the first again after the last.
    pub fn read_on(&mut self) {
        self.scroll_pages(1);
        if !self.has_more {
            self.top = 0;
        }
    }

    pub fn has_shown(&self, command: &str) -> bool {
        self.seen.contains(command)
    }

    /// For a command that the person typed.
    pub fn count_as_shown(&mut self, command: &str) {
        self.seen.insert(command.to_owned());
    }

    fn settle(&mut self, body: &Text<'_>, height: usize) -> Range<usize> {
        if let Some(&start) = body.items.get(self.selected).filter(|_| !self.scrolled) {
            let end = body
                .items
                .get(self.selected + 1)
                .map_or(body.lines.len(), |&next| next);
            let start_of_view = if self.selected == 0 { 0 } else { start };
            self.top = self
                .top
                .min(start_of_view)
                .max(end.saturating_sub(height))
                .min(start);
        }
        self.top = self.top.min(body.lines.len().saturating_sub(height));
        self.height = height;
        let shown = self.top..body.lines.len().min(self.top + height);
        self.has_more = shown.end < body.lines.len();
        for (command, lines) in &body.commands {
            if shown.contains(&lines.start) {
                self.begun.insert(command.clone());
            }
            if shown.contains(&lines.end.saturating_sub(1)) && self.begun.contains(command) {
                self.seen.insert(command.clone());
            }
        }
        shown
    }
}

impl<'a> Page<'a> {
    /// Draws the border.
    pub fn open(
        frame: &mut Frame<'_>,
        area: Rect,
        theme: &'a Theme,
        title: &str,
        selected: usize,
    ) -> Self {
        let area = area.intersection(frame.area());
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
        frame.render_widget(Clear, area);
        frame.render_widget(block, area);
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
        frame: &mut Frame<'_>,
        viewport: &mut Viewport,
        editor: Option<&mut Editor>,
        desk: &Desk,
    ) {
        let theme = self.body.theme;
        let status = status(theme, self.area.width, desk, frame.count());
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
        let rows = [
            head_rows,
            body_rows,
            field_rows,
            Constraint::Fill(1),
            status_rows,
        ];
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
        .intersection(frame.area());
        frame.render_widget(Span::styled(more, theme.accent), border);
        frame.render_widget(Paragraph::new(self.head.lines), head);
        frame.render_widget(Paragraph::new(self.body.lines[shown].to_vec()), body);
        frame.render_widget(Paragraph::new(status.lines), foot);
        if let Some(editor) = editor {
            editor.draw(frame, fields, theme);
        }
    }
}

/// The notice, and whatever is being waited for.
fn status<'a>(theme: &'a Theme, width: u16, desk: &Desk, frame: usize) -> Text<'a> {
    const SPINNER: [&str; 4] = ["◐ ", "◓ ", "◑ ", "◒ "];
    let mut status = Text::new(theme, width, 0);
    if let Some(notice) = &desk.notice {
        status.say(notice, theme.warn);
    }
    let spinner = vec![Span::styled(SPINNER[frame % SPINNER.len()], theme.accent)];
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

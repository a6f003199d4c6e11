//! A page of the form: a question, a body that scrolls, fields, and a status line.

use std::ops::Range;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::fields::Fields;
use super::state::FormState;
use super::trial::{Trial, TrialStatus};
use super::viewport::Viewport;
use crate::base::text;
use crate::check::Check;
use crate::paint::{Canvas, Page, bottom, safe_span, width};
use crate::theme::Theme;

/// Longer lines are hard to read.
const MOST_CELLS: u16 = 110;
const INDENT: &str = "      ";

pub struct FormPage<'a> {
    pub theme: &'a Theme,
    frame: Rect,
    area: Rect,
    /// Stays in place above the body.
    head: Page<'a>,
    pub body: Page<'a>,
    /// The line of the body on which each item begins.
    pub items: Vec<usize>,
    selected: usize,
    /// Commands that must be read before they run, and the lines that show them.
    pub commands: Vec<(String, Range<usize>)>,
}

impl<'a> FormPage<'a> {
    /// Draws the border.
    pub fn open(canvas: &mut Canvas<'a>, frame: Rect, title: &str, selected: usize) -> Self {
        let (theme, mut area) = (canvas.theme, canvas.window(frame, title));
        area.width = area.width.min(MOST_CELLS);
        let [head, body] = [(); 2].map(|()| Page::new(theme, area.width, usize::MAX));
        Self {
            theme,
            frame,
            area,
            head,
            body,
            items: Vec::new(),
            selected,
            commands: Vec::new(),
        }
    }

    /// Shows the steps with the current one marked, if they fit on a line.
    pub fn steps(&mut self, names: &[&'static str], current: usize) {
        let Theme { dim, accent, .. } = *self.theme;
        let mut spans = Vec::from_iter(
            names
                .iter()
                .flat_map(|name| [" › ", name])
                .skip(1)
                .map(|word| Span::styled(word, dim)),
        );
        spans[2 * current] = Span::styled(format!("[{}]", names[current]), accent);
        if width(&spans) <= usize::from(self.area.width) && self.area.height >= 16 {
            self.head.row(spans);
            self.head.gap();
        }
    }

    pub fn ask(&mut self, question: &str, help: &str) {
        self.head.prose(question, self.theme.title);
        self.head.prose(help, self.theme.dim);
        self.head.gap();
    }

    /// Text between blank lines.
    pub fn paragraph(&mut self, words: &str, style: Style) {
        self.body.gap();
        self.body.prose(words, style);
        self.body.gap();
    }

    /// Begins an item. Returns whether it is the selected one.
    pub fn item(&mut self, mark: &str, mark_style: Style, words: &str, mut style: Style) -> bool {
        let selected = self.items.len() == self.selected;
        self.items.push(self.body.height());
        if selected {
            style = style.patch(self.theme.selected);
        }
        let cursor = Span::styled(if selected { "› " } else { "  " }, self.theme.accent);
        let mark = Span::styled(format!("{mark} "), mark_style);
        self.body.hanging(vec![cursor, mark], words, style);
        selected
    }

    /// More about the item above.
    pub fn detail(&mut self, words: &str, style: Style) {
        self.body.hanging(vec![INDENT.into()], words, style);
    }

    /// Notes that the lines which `write` adds show this command in full.
    pub fn showing<T>(&mut self, command: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.body.height();
        let result = write(self);
        self.commands
            .push((command.to_owned(), start..self.body.height()));
        result
    }

    /// What trying the check showed; with `excerpt`, also the end of a failure's output.
    pub fn trial(
        &mut self,
        check: &Check,
        trial_status: &TrialStatus,
        state: &FormState,
        excerpt: bool,
    ) {
        let (theme, trial) = (self.theme, state.trial(check));
        let summary = trial.map(Trial::summary).unwrap_or_default();
        let (mark, style, words) = match trial_status {
            TrialStatus::Untried => return,
            TrialStatus::Running if state.is_queued(check) => {
                return self.detail("· queued", theme.dim);
            }
            TrialStatus::Running => return self.detail("… running", theme.dim),
            TrialStatus::Flagged(danger) => ("!", theme.warn, super::trial::warning(danger)),
            TrialStatus::Target => ("✗", theme.fail, summary),
            TrialStatus::Measure => ("●", theme.accent, summary),
            TrialStatus::Guard => ("✓", theme.pass, summary),
            TrialStatus::Broken(why) => ("!", theme.warn, why.clone()),
            TrialStatus::External => ("?", theme.accent, "the loop stops for your sign-off".into()),
        };
        let lead = Span::styled(format!("{INDENT}{mark} {} ", trial_status.name()), style);
        self.body.hanging(vec![lead], &words, theme.dim);
        if let Some(trial) = trial.filter(|_| excerpt && *trial_status == TrialStatus::Target) {
            let adds =
                |line: &&str| line.contains(char::is_alphanumeric) && !words.contains(line.trim());
            let lines: Vec<_> = trial
                .verdict
                .for_the_person()
                .excerpt
                .lines()
                .filter(adds)
                .collect();
            for line in &lines[lines.len().saturating_sub(4)..] {
                self.body.row(vec![
                    INDENT.into(),
                    safe_span(&format!("│ {line}"), theme.dim),
                ]);
            }
        }
    }

    pub fn finish(
        mut self,
        canvas: &mut Canvas<'_>,
        viewport: &mut Viewport,
        fields: &mut Fields,
        state: &FormState,
        spinner: &str,
    ) {
        let Rect { width, height, .. } = self.area;
        let status = self.status(state, spinner);
        let field_rows = fields
            .all
            .iter()
            .map(|it| usize::from(it.height(width)))
            .sum();
        if field_rows > 0 {
            self.body.gap();
        }
        // Where room is short, the fields come first and the body last.
        let mut left = height;
        let mut take = |wanted: usize, most: u16| {
            let taken = wanted.min(most.min(left).into()) as u16;
            left -= taken;
            Constraint::Length(taken)
        };
        let status_rows = take(status.height(), height / 3 + 1);
        let field_rows = take(field_rows, height - height / 3);
        let head_rows = take(self.head.height(), height / 2);
        let body_rows = take(self.body.height(), height);
        // The status follows the page closely: at the foot of a tall window it goes unseen.
        let rows = [head_rows, body_rows, field_rows, take(1, 1), status_rows];
        let [head, body, field_area, _, foot] = Layout::vertical(rows).areas(self.area);

        // Text that narrow cannot be read, so it does not count as shown.
        let shown = viewport.scroll_into_view(&self, if width < 12 { 0 } else { body.height });
        let more = match (shown.start > 0, shown.end < self.body.height()) {
            (true, true) => Some("↑↓ more"),
            (false, true) => Some("↓ more"),
            (true, false) => Some("↑ more"),
            (false, false) => None,
        };
        if let Some(more) = more {
            canvas.label(
                bottom(self.frame),
                vec![Span::styled(more, self.theme.accent)],
            );
        }
        canvas.lines(head, &self.head.into_lines());
        canvas.lines(body, &self.body.into_lines()[shown]);
        canvas.lines(foot, &status.into_lines());
        fields.draw(canvas, field_area);
    }

    /// The notice, and whatever is being waited for.
    fn status(&self, state: &FormState, spinner: &str) -> Page<'a> {
        let theme = self.theme;
        let mut status = Page::new(theme, self.area.width, usize::MAX);
        status.prose(state.notice().unwrap_or_default(), theme.warn);
        let spinner = Span::styled(format!("{spinner} "), theme.accent);
        if let Some(dialog) = &state.dialog {
            let words = format!(
                "The agent needs you, in its pane: {}",
                text::line(dialog, 120)
            );
            status.hanging(vec![spinner], &words, theme.warn);
        } else if let Some(stage) = state.stage() {
            let words = format!("The agent is {}", stage.doing());
            status.hanging(vec![spinner], &words, theme.text);
        } else if state.is_trying() {
            status.row(vec![
                spinner,
                safe_span(&format!("Running {}", state.output), theme.dim),
            ]);
        }
        status
    }
}

//! The cells of a frame, and what a click on each would mean.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::symbols::border;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Widget};

use super::row::{fit, safe_span, spread, width};
use super::scroll::{self, Selection};
use crate::keys::{Action, View};
use crate::theme::Theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Action(Action),
    /// A view's list or panel, away from its rows.
    Panel(View),
    Row(View, usize),
    Detail,
    Pane,
    /// The review's list away from its rows, and a line beside that list.
    List,
    Line(usize),
    /// A dialog's choice, or a reader's tab.
    Choice(usize),
}

/// Where things were in the last frame. Later ones lie on top.
#[derive(Default)]
pub struct Targets(Vec<(Rect, Target)>);

impl Targets {
    pub fn at(&self, position: Position) -> Option<Target> {
        let found = self.0.iter().rfind(|(area, _)| area.contains(position));
        found.map(|&(_, target)| target)
    }

    /// Empty if it does not show.
    pub fn area(&self, target: Target) -> Rect {
        let found = self.0.iter().rfind(|entry| entry.1 == target);
        found.map_or(Rect::ZERO, |entry| entry.0)
    }
}

/// A key and what it does now.
pub struct Hint {
    pub key: String,
    pub does: String,
    pub action: Option<Action>,
}

impl Hint {
    pub fn new(action: Action, key: &str, does: &str) -> Self {
        Self {
            action: Some(action),
            ..Self::fixed(key, does)
        }
    }

    /// For a key that cannot be rebound or clicked, such as a dialog's.
    pub fn fixed(key: &str, does: &str) -> Self {
        Self {
            key: key.to_owned(),
            does: does.to_owned(),
            action: None,
        }
    }
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    targets: &'a mut Targets,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme, targets: &'a mut Targets) -> Self {
        targets.0.clear();
        Self {
            buffer,
            theme,
            targets,
        }
    }

    pub fn mark(&mut self, area: Rect, target: Target) {
        self.targets.0.push((area, target));
    }

    /// Draws as many of `lines` as `area` has rows.
    pub fn lines<'l>(&mut self, area: Rect, lines: impl IntoIterator<Item = &'l Line<'l>>) {
        for (row, line) in area.rows().zip(lines) {
            line.render(row, self.buffer);
        }
    }

    /// Draws the choices of a dialog that fit in `area`; `row` gives the two ends of each.
    pub fn choices(
        &mut self,
        area: Rect,
        list: &mut Selection,
        row: impl Fn(usize) -> [Vec<Span<'static>>; 2],
    ) {
        let shown = scroll::window(&mut list.top, list.selected, list.rows, area.height);
        for (index, place) in shown.zip(area.rows()) {
            let [left, right] = row(index);
            let line = spread(left, right, place.width);
            self.item(place, &line, index == list.selected, Target::Choice(index));
        }
    }

    /// A row of a list.
    pub fn item(&mut self, area: Rect, line: &Line<'_>, selected: bool, target: Target) {
        self.lines(area, [line]);
        if selected {
            self.restyle(area, self.theme.selected);
        }
        self.mark(area, target);
    }

    pub fn border(&mut self, area: Rect, set: border::Set<'_>, style: Style) {
        Block::bordered()
            .border_set(set)
            .border_style(Style::reset().patch(style))
            .render(area, self.buffer);
    }

    /// Writes into the border row `edge`, and returns the cells that it took.
    pub fn label(&mut self, edge: Rect, mut spans: Vec<Span<'static>>) -> Rect {
        let inner = edge.inner(Margin::new(1, 0));
        spans.insert(0, " ".into());
        let mut line = fit(spans, inner.width.saturating_sub(1));
        line.push_span(" ");
        let area = Rect {
            width: line.width() as u16,
            height: 1,
            ..inner
        }
        .intersection(inner);
        Clear.render(area, self.buffer);
        self.lines(area, [&line]);
        area
    }

    /// As [`Canvas::label`], at the right end, if it keeps clear of the first `taken` cells.
    pub fn label_right(&mut self, edge: Rect, taken: u16, spans: Vec<Span<'static>>) {
        let cells = u16::try_from(width(&spans) + 4).unwrap_or(u16::MAX);
        if !spans.is_empty() && cells <= edge.width.saturating_sub(taken) {
            self.label(
                Rect {
                    x: edge.right() - cells,
                    width: cells,
                    ..edge
                },
                spans,
            );
        }
    }

    /// Marks a title as that of the panel with the keys, in a way that needs no colour.
    pub fn highlight(&mut self, title: Rect) {
        self.restyle(title, self.theme.focus.add_modifier(Modifier::REVERSED));
    }

    /// Clears a box over everything else, and returns its inside. Only it takes clicks.
    pub fn window(&mut self, area: Rect, title: &str) -> Rect {
        self.targets.0.clear();
        // Half of a wide character would push the border out of place.
        for y in area.top()..area.bottom() {
            if let Some(x) = area.x.checked_sub(1)
                && let Some(cell) = self.buffer.cell_mut((x, y))
                && Span::raw(cell.symbol()).width() > 1
            {
                cell.reset();
            }
        }
        Clear.render(area, self.buffer);
        self.border(area, border::PLAIN, self.theme.focus);
        self.label(area, vec![safe_span(title, self.theme.title)]);
        area.inner(Margin::new(2, 1))
    }

    /// Lets everything drawn so far fall back behind a dialog.
    pub fn fade(&mut self, area: Rect) {
        self.restyle(area, self.theme.dim);
    }

    pub fn restyle(&mut self, area: Rect, style: Style) {
        self.buffer.set_style(area, Style::reset().patch(style));
    }
}

/// The last row of `area`.
pub fn bottom(area: Rect) -> Rect {
    area.rows().next_back().unwrap_or_default()
}

/// What is left of `edge` to the right of `taken`.
pub fn after(edge: Rect, taken: Rect) -> Rect {
    Rect {
        x: taken.right(),
        ..edge
    }
    .intersection(edge)
}

/// The first `rows` of `area`, and the rest.
pub fn split_rows(area: Rect, rows: u16) -> [Rect; 2] {
    area.layout(&Layout::vertical([
        Constraint::Length(rows),
        Constraint::Fill(1),
    ]))
}

/// The first `cells` of `area`, and the rest.
pub fn split_columns(area: Rect, cells: u16) -> [Rect; 2] {
    area.layout(&Layout::horizontal([
        Constraint::Length(cells),
        Constraint::Fill(1),
    ]))
}

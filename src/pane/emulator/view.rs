//! Looking at the emulator: its cells, its text, its history and a selection in it.

use alacritty_terminal::grid::{self, Dimensions, Grid, GridCell};
use alacritty_terminal::index::{Boundary, Column, Direction, Line, Point, Side};
use alacritty_terminal::selection::{Selection, SelectionRange, SelectionType};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::search::RegexSearch;
use alacritty_terminal::term::{TermDamage, TermMode};
use alacritty_terminal::vte::ansi;
use ratatui::buffer::{self, Buffer};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Emulator;
use crate::pane::{Echo, Scroll};

const MODIFIERS: [(Flags, Modifier); 7] = [
    (Flags::BOLD, Modifier::BOLD),
    (Flags::DIM, Modifier::DIM),
    (Flags::ITALIC, Modifier::ITALIC),
    (Flags::ALL_UNDERLINES, Modifier::UNDERLINED),
    (Flags::INVERSE, Modifier::REVERSED),
    (Flags::HIDDEN, Modifier::HIDDEN),
    (Flags::STRIKEOUT, Modifier::CROSSED_OUT),
];

impl Emulator {
    /// Returns where the cursor shows. Cells in the default colours keep the buffer's.
    pub fn paint(&mut self, area: Rect, buffer: &mut Buffer) -> Option<Position> {
        let selected = self.selected();
        for (y, row) in (area.top()..area.bottom()).zip(0..self.filter.term.screen_lines()) {
            let start = buffer.index_of(area.x, y);
            let targets = &mut buffer.content[start..][..area.width.into()];
            self.paint_row(row, selected, targets);
        }
        // Asking for the damage is what makes the terminal note where its cursor now is.
        let _ = self.filter.term.damage();
        self.filter.term.reset_damage();
        self.cursor(area)
    }

    pub fn echo(&mut self, area: Rect) -> Option<Echo> {
        let TermDamage::Partial(damage) = self.filter.term.damage() else {
            return None;
        };
        let damaged: Vec<_> = damage.map(|bounds| bounds.line).collect();
        let selected = self.selected();
        let rows = damaged.into_iter().filter_map(|row| {
            let mut cells = Buffer::empty(area.rows().nth(row)?);
            self.paint_row(row, selected, &mut cells.content);
            Some(cells)
        });
        Some(Echo {
            rows: rows.collect(),
            cursor: self.cursor(area),
        })
    }

    /// `row` counts from the top of the view.
    fn paint_row(
        &self,
        row: usize,
        selected: Option<SelectionRange>,
        targets: &mut [buffer::Cell],
    ) {
        let (grid, width) = (self.filter.term.grid(), targets.len());
        let line = Line::from(row) - grid.display_offset();
        for (column, (target, cell)) in targets.iter_mut().zip(&grid[line][..]).enumerate() {
            copy(cell, target, width - column);
            if selected.is_some_and(|range| range.contains(Point::new(line, Column(column)))) {
                target.modifier.toggle(Modifier::REVERSED);
            }
        }
    }

    fn selected(&self) -> Option<SelectionRange> {
        let term = &self.filter.term;
        term.selection.as_ref()?.to_range(term)
    }

    fn cursor(&self, area: Rect) -> Option<Position> {
        let term = &self.filter.term;
        let cursor = term.grid().cursor.point;
        let row = cursor.line + term.grid().display_offset();
        let y = area.y.checked_add(row.0.try_into().ok()?)?;
        let place = Position::new(area.x.checked_add(cursor.column.0 as u16)?, y);
        (term.mode().contains(TermMode::SHOW_CURSOR) && area.contains(place)).then_some(place)
    }

    /// The rows of the screen, wherever the view has been scrolled to.
    pub fn text(&self) -> String {
        let grid = self.filter.term.grid();
        let mut text = String::new();
        for line in (0..grid.screen_lines()).map(Line::from) {
            push_text(&grid[line][..], &mut text);
            if !text.ends_with('\n') {
                text.push('\n');
            }
        }
        text.trim_end_matches('\n').to_owned()
    }

    pub fn scroll(&mut self, scroll: Scroll) {
        self.filter.term.scroll_display(match scroll {
            Scroll::Lines(count) => grid::Scroll::Delta(count.min(i32::MAX / 2)),
            Scroll::Top => grid::Scroll::Top,
            Scroll::Bottom => grid::Scroll::Bottom,
        });
    }

    pub fn scrollback(&self) -> (usize, usize) {
        let grid = self.filter.term.grid();
        (grid.display_offset(), grid.history_size())
    }

    /// Letter case counts only if the text has a capital. The search wraps around.
    pub fn search(&mut self, text: &str, older: bool) -> bool {
        let Ok(mut pattern) = RegexSearch::new(&regex::escape(text)) else {
            return false;
        };
        let term = &self.filter.term;
        let origin = match (self.selected(), older) {
            (Some(last), true) => last.start.sub(term, Boundary::None, 1),
            (Some(last), false) => last.start.add(term, Boundary::None, 1),
            (None, true) => self.point(Position::MAX),
            (None, false) => self.point(Position::ORIGIN),
        };
        let direction = if older {
            Direction::Left
        } else {
            Direction::Right
        };
        let found = term.search_next(&mut pattern, origin, direction, Side::Left, None);
        let Some(found) = found.filter(|_| !text.is_empty()) else {
            return false;
        };
        self.filter.term.scroll_to_point(*found.start());
        self.filter.term.selection = Some(between(*found.start(), *found.end()));
        true
    }

    pub fn select(&mut self, range: Option<(Position, Position)>) {
        self.filter.term.selection = range.map(|(a, b)| between(self.point(a), self.point(b)));
    }

    pub fn extend_selection(&mut self, to: Position) {
        let to = self.point(to);
        if let Some(selection) = &mut self.filter.term.selection {
            selection.update(to, Side::Right);
            selection.include_all();
        }
    }

    pub fn selection(&self) -> Option<String> {
        let term = &self.filter.term;
        let range = self.selected()?;
        let mut text = String::new();
        for line in (range.start.line.0..=range.end.line.0).map(Line) {
            let row = &term.grid()[line][..];
            let from = if line == range.start.line {
                range.start.column.0
            } else {
                0
            };
            let to = if line == range.end.line {
                range.end.column.0 + 1
            } else {
                row.len()
            };
            push_text(&row[from..to], &mut text);
        }
        Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
    }

    /// The cell at this place in the view, or the nearest.
    fn point(&self, place: Position) -> Point {
        let grid = self.filter.term.grid();
        let line = Line(place.y.into()).min(grid.bottommost_line()) - grid.display_offset();
        Point::new(line, Column(place.x.into()).min(grid.last_column()))
    }
}

/// Appends the text of a row's cells, and a newline unless the row wraps.
fn push_text(cells: &[Cell], text: &mut String) {
    for cell in cells {
        if !cell
            .flags
            .intersects(Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER)
        {
            text.push(visible(cell.c));
            text.extend(cell.zerowidth().unwrap_or_default());
        }
    }
    if !cells
        .last()
        .is_some_and(|last| last.flags.contains(Flags::WRAPLINE))
    {
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
}

fn between(from: Point, to: Point) -> Selection {
    let mut selection = Selection::new(SelectionType::Simple, from, Side::Left);
    selection.update(to, Side::Right);
    selection.include_all();
    selection
}

/// Scrolls the screen's rows, down to the last that is not blank, into the history.
pub fn move_to_history(grid: &mut Grid<Cell>) {
    let rows = grid.screen_lines();
    let is_used = |&row: &usize| !grid[Line::from(row)][..].iter().all(Cell::is_empty);
    let used = (0..rows).rfind(is_used).map_or(0, |last| last + 1);
    grid.scroll_up(&(Line(0)..Line::from(rows)), used);
    grid.reset_region(..);
}

/// `room` is how many columns are left for it.
fn copy(cell: &Cell, target: &mut buffer::Cell, room: usize) {
    match visible(cell.c) {
        ' ' if cell.extra.is_none() && target.symbol() == " " => {}
        c if c.is_ascii() && cell.extra.is_none() => _ = target.set_char(c),
        _ => _ = target.set_symbol(&symbol(cell, room)),
    }
    target.fg = colour(cell.fg).unwrap_or(target.fg);
    target.bg = colour(cell.bg).unwrap_or(target.bg);
    target.modifier = Modifier::empty();
    if !cell.flags.is_empty() {
        for (flag, modifier) in MODIFIERS {
            target.modifier.set(modifier, cell.flags.intersects(flag));
        }
    }
}

/// What shows in a cell, which must be as wide on the person's terminal as it is here.
fn symbol(cell: &Cell, room: usize) -> String {
    let width = 1 + usize::from(cell.flags.contains(Flags::WIDE_CHAR));
    if width > room || cell.c.width() != Some(width) {
        return " ".to_owned();
    }
    let mut symbol = String::from(cell.c);
    for &mark in cell.zerowidth().unwrap_or_default() {
        symbol.push(mark);
        let reorders = matches!(mark, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || symbol.width() != width {
            symbol.pop();
        }
    }
    symbol
}

/// A tab leaves itself in the cell where it began.
fn visible(c: char) -> char {
    if c.is_control() { ' ' } else { c }
}

fn colour(colour: ansi::Color) -> Option<Color> {
    match colour {
        ansi::Color::Named(name) => u8::try_from(name as usize).ok().map(Color::Indexed),
        ansi::Color::Indexed(index) => Some(Color::Indexed(index)),
        ansi::Color::Spec(rgb) => Some(Color::Rgb(rgb.r, rgb.g, rgb.b)),
    }
}

/// The usual value of a palette entry.
pub fn xterm_colour(index: u8) -> [u8; 3] {
    let primaries = |level| [1, 2, 4].map(|bit| if index & bit == 0 { 0 } else { level });
    match index {
        7 => [0xe5; 3],
        8 => [0x7f; 3],
        0..8 => primaries(0xcd),
        9..16 => primaries(0xff),
        16..232 => [36, 6, 1]
            .map(|place| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / place % 6)]),
        232.. => [8 + 10 * (index - 232); 3],
    }
}

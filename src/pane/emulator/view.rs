//! Draws the emulator's cells.

use std::borrow::Cow;

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{TermDamage, TermMode};
use alacritty_terminal::vte::ansi;
use ratatui::buffer::{self, Buffer};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Emulator;
use crate::pane::Echo;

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
        self.flush();
        for (y, row) in (area.top()..area.bottom()).zip(0..self.filter.term.screen_lines()) {
            let start = buffer.index_of(area.x, y);
            let targets = &mut buffer.content[start..][..area.width.into()];
            self.paint_row(row, targets);
        }
        // Asking for the damage is what makes the terminal note where its cursor now is.
        let _ = self.filter.term.damage();
        self.filter.term.reset_damage();
        self.was_scrolled = self.scrollback().0 > 0;
        self.cursor(area)
    }

    pub fn echo(&mut self, area: Rect) -> Option<Echo> {
        self.flush();
        if self.was_scrolled || self.scrollback().0 > 0 {
            return None;
        }
        let TermDamage::Partial(damage) = self.filter.term.damage() else {
            return None;
        };
        let damaged: Vec<_> = damage.map(|bounds| bounds.line).collect();
        let rows = damaged.into_iter().filter_map(|row| {
            let mut cells = Buffer::empty(area.rows().nth(row)?);
            self.paint_row(row, &mut cells.content);
            Some(cells)
        });
        Some(Echo {
            rows: rows.collect(),
            cursor: self.cursor(area),
        })
    }

    /// `row` counts from the top of the view.
    fn paint_row(&self, row: usize, targets: &mut [buffer::Cell]) {
        let (grid, history) = (self.filter.term.grid(), &self.filter.history);
        let (number, width, selected) = (self.top() + row, targets.len(), self.selected());
        let cells = match history.get(number) {
            Some(row) => Cow::Owned(row.padded(grid.columns())),
            None => Cow::Borrowed(&grid[Line::from(number - history.end())][..]),
        };
        for (column, (target, cell)) in targets.iter_mut().zip(cells.iter()).enumerate() {
            copy(cell, target, width - column);
            if selected
                .as_ref()
                .is_some_and(|it| it.contains(&(number, column)))
            {
                target.modifier.toggle(Modifier::REVERSED);
            }
        }
    }

    fn cursor(&self, area: Rect) -> Option<Position> {
        let term = &self.filter.term;
        let cursor = term.grid().cursor.point;
        let row = cursor.line + self.scrollback().0;
        let y = area.y.checked_add(row.0.try_into().ok()?)?;
        let place = Position::new(area.x.checked_add(cursor.column.0 as u16)?, y);
        (term.mode().contains(TermMode::SHOW_CURSOR) && area.contains(place)).then_some(place)
    }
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

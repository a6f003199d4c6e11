//! A row as text and runs of style, which takes a tenth of the room of its cells.

use std::ops::Range;

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{Color, NamedColor};
use unicode_width::UnicodeWidthChar;

/// The flags that the text itself tells.
const LAYOUT: Flags = Flags::WRAPLINE
    .union(Flags::WIDE_CHAR)
    .union(Flags::WIDE_CHAR_SPACER)
    .union(Flags::LEADING_WIDE_CHAR_SPACER);

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Without the blanks at its end, unless it wraps.
    pub text: Box<str>,
    /// Each style with the column at which it begins.
    styles: Box<[(u16, Style)]>,
    pub width: u16,
    pub wraps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Style {
    fg: Color,
    bg: Color,
    flags: Flags,
}

impl Style {
    const PLAIN: Self = Self {
        fg: Color::Named(NamedColor::Foreground),
        bg: Color::Named(NamedColor::Background),
        flags: Flags::empty(),
    };

    fn of(cell: &Cell) -> Self {
        Self {
            fg: cell.fg,
            bg: cell.bg,
            flags: cell.flags.difference(LAYOUT),
        }
    }
}

impl Row {
    pub fn of(cells: &[Cell]) -> Self {
        let last = cells.last().map_or(Flags::empty(), |cell| cell.flags);
        let padding = usize::from(last.contains(Flags::LEADING_WIDE_CHAR_SPACER));
        Self::new(
            &cells[..cells.len() - padding],
            last.contains(Flags::WRAPLINE),
        )
    }

    pub fn new(cells: &[Cell], wraps: bool) -> Self {
        let shows = |cell: &Cell| {
            cell.c != ' '
                || cell.bg != Style::PLAIN.bg
                || !cell.flags.is_empty()
                || cell.extra.is_some()
        };
        let width = cells
            .iter()
            .rposition(|cell| wraps || shows(cell))
            .map_or(0, |last| last + 1);
        let (mut text, mut styles) = (String::with_capacity(width), Vec::new());
        let (mut style, mut column) = (Style::PLAIN, 0);
        while let Some(cell) = cells[..width].get(column) {
            if Style::of(cell) != style {
                style = Style::of(cell);
                styles.push((column as u16, style));
            }
            let is_wide = cell.flags.contains(Flags::WIDE_CHAR) && column + 1 < width;
            let columns = 1 + usize::from(is_wide);
            // A tab leaves itself in its cell, and half a wide character may be left alone.
            text.push(if cell.c.width() == Some(columns) {
                cell.c
            } else {
                ' '
            });
            if let Some(marks) = cell.zerowidth() {
                text.extend(marks);
            }
            column += if cell.c.width() == Some(columns) {
                columns
            } else {
                1
            };
        }
        Self {
            text: text.into(),
            styles: styles.into(),
            width: width as u16,
            wraps,
        }
    }

    /// As many as it is wide.
    pub fn cells(&self) -> Vec<Cell> {
        let mut cells: Vec<Cell> = Vec::with_capacity(self.width.into());
        let (mut styles, mut style, mut base) = (self.styles.iter().peekable(), Style::PLAIN, 0);
        for c in self.text.chars() {
            if let (Some(0), Some(cell)) = (c.width(), cells.get_mut(base)) {
                cell.push_zerowidth(c);
                continue;
            }
            base = cells.len();
            style = styles
                .next_if(|it| usize::from(it.0) <= base)
                .map_or(style, |it| it.1);
            let Style { fg, bg, flags } = style;
            let cell = |c, layout| Cell {
                c,
                fg,
                bg,
                flags: flags | layout,
                extra: None,
            };
            match c.width() {
                Some(1) => cells.push(cell(c, Flags::empty())),
                _ => cells.extend([
                    cell(c, Flags::WIDE_CHAR),
                    cell(' ', Flags::WIDE_CHAR_SPACER),
                ]),
            }
        }
        cells
    }

    /// As the terminal held it.
    pub fn padded(&self, columns: usize) -> Vec<Cell> {
        let mut cells = self.cells();
        cells.resize_with(columns, Cell::default);
        if let Some(last) = cells.last_mut().filter(|_| self.wraps) {
            last.flags.set(
                Flags::LEADING_WIDE_CHAR_SPACER,
                usize::from(self.width) < columns,
            );
            last.flags.insert(Flags::WRAPLINE);
        }
        cells
    }

    /// Each character with its place in the text and the columns that it shows in.
    pub fn places(&self) -> impl Iterator<Item = (usize, char, Range<usize>)> {
        self.text.char_indices().scan(0..0, |columns, (at, c)| {
            if let Some(width @ 1..) = c.width() {
                *columns = columns.end..columns.end + width;
            }
            Some((at, c, columns.clone()))
        })
    }

    /// Appends what begins in these columns, and a newline unless the row wraps.
    pub fn push_text(&self, columns: Range<usize>, text: &mut String) {
        let inside = self
            .places()
            .filter(|place| columns.contains(&place.2.start));
        text.extend(inside.map(|place| place.1));
        if !self.wraps {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
    }
}

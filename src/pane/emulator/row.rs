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
}

/// As a number, which is several times quicker to compare.
fn code(colour: Color) -> u32 {
    match colour {
        Color::Named(name) => name as u32,
        Color::Spec(rgb) => u32::from_le_bytes([rgb.r, rgb.g, rgb.b, 1]),
        Color::Indexed(index) => u32::from_le_bytes([index, 0, 0, 2]),
    }
}

fn is_plain_ascii(cell: &Cell) -> bool {
    matches!(cell.c, ' '..='~')
        & matches!(cell.fg, Color::Named(NamedColor::Foreground))
        & has_nothing_else(cell)
}

fn has_nothing_else(cell: &Cell) -> bool {
    matches!(cell.bg, Color::Named(NamedColor::Background))
        & cell.flags.is_empty()
        & cell.extra.is_none()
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
        let shows = |cell: &Cell| wraps || cell.c != ' ' || !has_nothing_else(cell);
        let cells = &cells[..cells.iter().rposition(shows).map_or(0, |last| last + 1)];
        // Most rows are all of this kind, and a flood is as fast as they are.
        let plain = cells.iter().take_while(|cell| is_plain_ascii(cell)).count();
        let mut text = Vec::with_capacity(if plain == cells.len() {
            plain
        } else {
            3 * cells.len()
        });
        text.extend(cells[..plain].iter().map(|cell| cell.c as u8));
        let mut text = String::from_utf8(text).unwrap_or_default();
        let mut styles = Vec::new();
        let mut last = (code(Style::PLAIN.fg), code(Style::PLAIN.bg), Flags::empty());
        let mut rest = cells.iter().enumerate().skip(plain);
        while let Some((
            column,
            &Cell {
                c,
                fg,
                bg,
                flags,
                ref extra,
            },
        )) = rest.next()
        {
            let is_wide = flags.contains(Flags::WIDE_CHAR) && rest.next().is_some();
            let flags = flags.difference(LAYOUT);
            // The colour of a blank's text does not show, and would double the runs.
            let ink = if c == ' ' && flags.is_empty() {
                last.0
            } else {
                code(fg)
            };
            if (ink, code(bg), flags) != last {
                last = (code(fg), code(bg), flags);
                if styles.is_empty() {
                    styles.reserve(16);
                }
                styles.push((column as u16, Style { fg, bg, flags }));
            }
            // A tab leaves itself in its cell, and half a wide character may be left alone.
            text.push(if is_wide || c.width() == Some(1) {
                c
            } else {
                ' '
            });
            if extra.is_some() {
                text.extend(cells[column].zerowidth().unwrap_or_default());
            }
        }
        Self {
            // Copies, since to shrink in place would leave the heap full of gaps.
            text: if plain == cells.len() {
                text.into()
            } else {
                text.as_str().into()
            },
            styles: styles.as_slice().into(),
            width: cells.len() as u16,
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

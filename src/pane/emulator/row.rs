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
pub struct Style {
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

    pub fn of(cell: &Cell) -> Self {
        Self {
            fg: cell.fg,
            bg: cell.bg,
            flags: cell.flags.difference(LAYOUT),
        }
    }

    pub fn cell(self, c: char, layout: Flags) -> Cell {
        Cell {
            c,
            fg: self.fg,
            bg: self.bg,
            flags: self.flags | layout,
            extra: None,
        }
    }

    pub fn has_background(self) -> bool {
        !matches!(self.bg, Color::Named(NamedColor::Background))
    }

    fn shows_on_a_blank(self) -> bool {
        self.has_background() || !self.flags.is_empty()
    }
}

/// A row's styles, as they are gathered.
#[derive(Default)]
struct Styles(Vec<(u16, Style)>);

impl Styles {
    fn last(&self) -> (u16, Style) {
        self.0.last().copied().unwrap_or((0, Style::PLAIN))
    }

    #[inline(always)]
    fn add(&mut self, column: usize, style: Style, is_blank: bool) {
        let last = self.last().1;
        // The colour of a blank's text does not show, and would double the runs.
        let looks_the_same = is_blank && !style.shows_on_a_blank() && !last.shows_on_a_blank();
        if !looks_the_same && style != last {
            self.0.reserve(16);
            self.0.push((column as u16, style));
        }
    }
}

/// `None` if it has a mark.
#[inline(always)]
fn width(text: &str) -> Option<usize> {
    if text.is_ascii() {
        return Some(text.len());
    }
    text.chars().map(|c| c.width().filter(|&it| it > 0)).sum()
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
            let is_blank =
                matches!(cell.c, ' ' | '\t') && cell.extra.is_none() && cell.flags.is_empty();
            wraps || !is_blank || Style::of(cell).has_background()
        };
        let cells = &cells[..cells.iter().rposition(shows).map_or(0, |last| last + 1)];
        let (mut text, mut styles) = (String::with_capacity(2 * cells.len()), Styles::default());
        let mut rest = cells.iter().enumerate();
        while let Some((column, cell)) = rest.next() {
            let is_wide = cell.flags.contains(Flags::WIDE_CHAR) && rest.next().is_some();
            let is_blank = cell.c == ' ' && cell.extra.is_none();
            styles.add(column, Style::of(cell), is_blank);
            // A tab leaves itself in its cell, and half a wide character may be left alone.
            let is_whole = is_wide || cell.c.width() == Some(1);
            text.push(if is_whole { cell.c } else { ' ' });
            if let Some(marks) = cell.zerowidth() {
                text.extend(marks);
            }
        }
        Self::copy(&text, &styles, cells.len(), wraps)
    }

    /// The row that this text, in these runs, makes of a blank one. It has no control character.
    /// `None` unless it fits and has no mark.
    pub fn printed<'a>(
        text: &str,
        runs: impl Iterator<Item = (Style, &'a str)>,
        columns: usize,
    ) -> Option<Self> {
        let (mut styles, mut end) = (Styles::default(), 0);
        for (style, run) in runs.filter(|run| !run.1.is_empty()) {
            styles.add(end, style, run.bytes().all(|byte| byte == b' '));
            end = Some(end + width(run)?).filter(|&end| end <= columns)?;
        }
        let blanks = match styles.last() {
            (_, style) if style.shows_on_a_blank() => 0,
            (start, _) => (text.len() - text.trim_end_matches(' ').len()).min(end - start as usize),
        };
        Some(Self::copy(
            &text[..text.len() - blanks],
            &styles,
            end - blanks,
            false,
        ))
    }

    /// To shrink the text and the styles in place would leave the heap full of gaps.
    fn copy(text: &str, styles: &Styles, width: usize, wraps: bool) -> Self {
        Self {
            text: text.into(),
            styles: styles.0.as_slice().into(),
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
            match c.width() {
                Some(1) => cells.push(style.cell(c, Flags::empty())),
                _ => cells.extend([
                    style.cell(c, Flags::WIDE_CHAR),
                    style.cell(' ', Flags::WIDE_CHAR_SPACER),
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

//! Text that has been printed and is not in the grid yet.
//!
//! Much text at once is several times quicker to write than the terminal's cell at a time, and in
//! a flood most lines need never be cells at all.

use alacritty_terminal::Term;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{CharsetIndex, Handler, StandardCharset};
use unicode_width::UnicodeWidthChar;

use super::QueryReplies;
use super::history::History;
use super::row::{Row, Style};

/// In bytes: about ten screens.
const FULL: usize = 32 << 10;
const MARKS_PER_CELL: usize = 8;

#[derive(Default)]
pub struct Pending {
    /// With its carriage returns and line feeds.
    text: String,
    /// Where each run of one style ends in the text. The rest has the terminal's present style.
    runs: Vec<(usize, Style)>,
}

impl Pending {
    #[inline(always)]
    pub fn push(&mut self, c: char) {
        self.text.push(c);
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.text.len() >= FULL
    }

    /// To be called before the terminal's style changes.
    #[inline(always)]
    pub fn end_run(&mut self, term: &Term<QueryReplies>) {
        if self.text.len() > self.runs.last().map_or(0, |run| run.0) {
            let style = Style::of(&term.grid().cursor.template);
            self.runs.push((self.text.len(), style));
        }
    }

    pub fn write(&mut self, term: &mut Term<QueryReplies>, history: &mut History) {
        if self.text.is_empty() {
            return;
        }
        self.end_run(term);
        let present = term.grid().cursor.template.clone();
        let (columns, height) = (term.columns(), term.screen_lines());
        let mut writer = Writer::new(term, history);
        let mut feeds_left = memchr::memchr_iter(b'\n', self.text.as_bytes()).count();
        for line in self.lines() {
            // A line with a whole screen behind it will have scrolled out before anyone looks.
            if writer.is_on_new_row
                && feeds_left >= height
                && let Some(row) = line.row(columns)
            {
                writer.history.copy_screen(writer.term.grid());
                writer.history.push(row);
            } else {
                writer.write(line);
            }
            feeds_left = feeds_left.saturating_sub(1);
        }
        term.grid_mut().cursor.template = present;
        self.text.clear();
        self.runs.clear();
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let (mut start, mut runs) = (0, &self.runs[..]);
        let ends = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
        ends.chain([self.text.len()]).map(move |end| {
            let last = runs.iter().take_while(|run| run.0 < end).count();
            let line = Line {
                text: &self.text[start..end],
                start,
                runs: &runs[..=last],
            };
            (start, runs) = (end, &runs[last..]);
            line
        })
    }
}

/// Pending text up to and with a line feed, or what follows the last one.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    /// Where it is in all the pending text.
    start: usize,
    runs: &'a [(usize, Style)],
}

impl<'a> Line<'a> {
    fn runs(self) -> impl Iterator<Item = (Style, &'a str)> {
        let mut from = 0;
        self.runs.iter().map(move |&(end, style)| {
            let to = self.text.len().min(end - self.start);
            (style, &self.text[std::mem::replace(&mut from, to)..to])
        })
    }

    fn after(self, bytes: usize) -> Self {
        let start = self.start + bytes;
        Self {
            text: &self.text[bytes..],
            start,
            runs: &self.runs[self.runs.partition_point(|run| run.0 <= start)..],
        }
    }

    fn split_first(self) -> Option<(Style, char, Self)> {
        let c = self.text.chars().next()?;
        Some((self.runs.first()?.1, c, self.after(c.len_utf8())))
    }

    /// What it makes of a blank row, if it stays on that row and leaves the next one blank too.
    fn row(self, columns: usize) -> Option<Row> {
        let text = self.text.strip_suffix("\r\n")?.trim_end_matches('\r');
        let goes_back = memchr::memchr(b'\r', text.as_bytes()).is_some();
        if goes_back || self.runs.last()?.1.has_background() {
            return None;
        }
        Row::printed(text, Self { text, ..self }.runs(), columns)
    }
}

struct Writer<'a> {
    term: &'a mut Term<QueryReplies>,
    history: &'a mut History,
    /// Text is neither inserted nor turned into line drawing.
    overwrites: bool,
    /// The whole screen has just scrolled, and the cursor is at the start of the blank last row.
    is_on_new_row: bool,
}

impl<'a> Writer<'a> {
    fn new(term: &'a mut Term<QueryReplies>, history: &'a mut History) -> Self {
        let charsets = term.grid().cursor.charsets;
        let is_ascii = |set| charsets[set] == StandardCharset::Ascii;
        Self {
            overwrites: is_ascii(CharsetIndex::G0)
                && is_ascii(CharsetIndex::G1)
                && !term.mode().contains(TermMode::INSERT),
            is_on_new_row: false,
            term,
            history,
        }
    }

    fn write(&mut self, mut line: Line) {
        self.is_on_new_row = false;
        while let Some((style, c, rest)) = line.after(self.fill_row(line)).split_first() {
            self.term.grid_mut().cursor.template = style.cell(' ', Flags::empty());
            match c {
                '\r' => self.term.carriage_return(),
                '\n' => self.feed_line(style),
                _ if c.width() == Some(0) => self.combine(c),
                _ => self.term.input(c),
            }
            self.history.take_from(self.term.grid_mut());
            line = rest;
        }
    }

    /// Writes as much as needs no more than a copy, and returns how many bytes that was. Wrapping
    /// and cutting a wide character are left to the terminal.
    fn fill_row(&mut self, line: Line) -> usize {
        let grid = self.term.grid_mut();
        if !self.overwrites || grid.cursor.input_needs_wrap {
            return 0;
        }
        let at = grid.cursor.point;
        let end = grid.last_column().min(at.column + line.text.len());
        let cells = &mut grid[at.line][at.column..end];
        let wide = Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER;
        let is_narrow = |cell: &Cell| !cell.flags.intersects(wide);
        let (mut columns, mut bytes, mut run) = (0, 0, 0);
        for c in line.text.chars() {
            run += usize::from(line.runs[run].0 <= line.start + bytes);
            let style = line.runs[run].1;
            let width = match c {
                ' '..='~' => Some(1),
                _ => c.width(),
            };
            match (width, &mut cells[columns..]) {
                (Some(1), [cell, ..]) if is_narrow(cell) => {
                    *cell = style.cell(c, Flags::empty());
                    columns += 1;
                }
                (Some(2), [left, right, ..]) if is_narrow(left) && is_narrow(right) => {
                    *left = style.cell(c, Flags::WIDE_CHAR);
                    *right = style.cell(' ', Flags::WIDE_CHAR_SPACER);
                    columns += 2;
                }
                _ => break,
            }
            bytes += c.len_utf8();
        }
        grid.cursor.point.column += columns;
        bytes
    }

    fn feed_line(&mut self, style: Style) {
        self.term.linefeed();
        let grid = self.term.grid();
        self.is_on_new_row = self.overwrites
            && grid.history_size() > 0
            && grid.cursor.point == Point::new(grid.bottommost_line(), Column(0))
            && !grid.cursor.input_needs_wrap
            && !style.has_background();
    }

    fn combine(&mut self, mark: char) {
        let grid = self.term.grid();
        let (point, row) = (grid.cursor.point, &grid[grid.cursor.point.line]);
        let mut column = point.column;
        column.0 = column.saturating_sub((!grid.cursor.input_needs_wrap).into());
        column.0 =
            column.saturating_sub(row[column].flags.contains(Flags::WIDE_CHAR_SPACER).into());
        if row[column].zerowidth().map_or(0, <[char]>::len) < MARKS_PER_CELL {
            self.term.input(mark);
        }
    }
}

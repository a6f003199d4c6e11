//! The rows that have left the screen. The terminal would keep them as cells, 24 bytes a column.

use std::collections::VecDeque;

use alacritty_terminal::grid::{Dimensions, Grid};
use alacritty_terminal::index::Line;
use alacritty_terminal::term::cell::{Cell, Flags};

use super::row::Row;

pub const HISTORY: usize = 10_000;
/// In rows. A resize may leave a gap in a line that is longer still.
const LONGEST_LINE: usize = 500;

/// Rows are numbered from the first that ever was, so a place stays the same as more come.
#[derive(Default)]
pub struct History {
    rows: VecDeque<Row>,
    first: usize,
    /// How many of the screen's top rows are here already: see [`History::copy_screen`].
    copied: usize,
}

impl History {
    pub fn first(&self) -> usize {
        self.first
    }

    /// The number of the screen's top row.
    pub fn end(&self) -> usize {
        self.first + self.rows.len()
    }

    pub fn get(&self, number: usize) -> Option<&Row> {
        self.rows.get(number.checked_sub(self.first)?)
    }

    pub fn push(&mut self, row: Row) {
        if self.rows.len() == HISTORY {
            self.rows.pop_front();
            self.first += 1;
        }
        // Left to double, the ring would in time touch two thirds more than it holds.
        self.rows.reserve_exact(HISTORY - self.rows.len());
        self.rows.push_back(row);
    }

    pub fn clear(&mut self) {
        self.first = self.end();
        self.rows.clear();
    }

    /// Takes over what has scrolled out of the grid.
    #[inline]
    pub fn take_from(&mut self, grid: &mut Grid<Cell>) {
        if grid.history_size() > 0 {
            for line in grid.topmost_line().0..0 {
                match self.copied.checked_sub(1) {
                    Some(fewer) => self.copied = fewer,
                    None => self.push(Row::of(&grid[Line(line)][..])),
                }
            }
            grid.clear_history();
        }
    }

    /// Takes all but the screen's last row ahead of time, so that others can be pushed after them.
    /// The caller must go on to scroll them out.
    pub fn copy_screen(&mut self, grid: &Grid<Cell>) {
        while self.copied < grid.screen_lines() - 1 {
            self.push(Row::of(&grid[Line::from(self.copied)][..]));
            self.copied += 1;
        }
    }

    /// Hands the grid its latest rows, for a resize to bring back or join to those on the screen.
    pub fn give_back(&mut self, grid: &mut Grid<Cell>, most: usize) {
        let from = self.rows.len().saturating_sub(most);
        let same_line = self.rows.range(..from).rev().take_while(|row| row.wraps);
        let older = self
            .rows
            .split_off(from - same_line.take(LONGEST_LINE).count());
        rebuild(grid, older.len(), |index| Some(&older[index]));
    }

    /// Returns the new number of the row that was numbered `mark`.
    pub fn reflow(&mut self, columns: usize, mark: Option<usize>) -> Option<usize> {
        let (mut line, mut moved) = (Vec::new(), None);
        let mut rows = (self.first..)
            .zip(std::mem::take(&mut self.rows))
            .peekable();
        while let Some((number, row)) = rows.next() {
            if mark.is_some_and(|mark| number <= mark) {
                moved = Some(self.end());
            }
            if line.is_empty() && !row.wraps && usize::from(row.width) <= columns {
                self.push(row);
                continue;
            }
            line.extend(row.cells());
            while line.len() > columns {
                let cut = columns - usize::from(line[columns - 1].flags.contains(Flags::WIDE_CHAR));
                self.push(Row::new(&line[..cut], true));
                line.drain(..cut);
            }
            if !row.wraps || rows.peek().is_none() {
                self.push(Row::new(&std::mem::take(&mut line), row.wraps));
            }
        }
        moved
    }
}

/// Leaves the grid room for one screen to scroll out. With less it would allocate a thousand rows.
pub fn trim(grid: &mut Grid<Cell>) {
    rebuild(grid, grid.screen_lines(), |_| None);
    grid.clear_history();
}

/// The same screen, with so many rows above it.
fn rebuild<'a>(grid: &mut Grid<Cell>, above: usize, row: impl Fn(usize) -> Option<&'a Row>) {
    let (lines, columns) = (grid.screen_lines(), grid.columns());
    let mut new = Grid::<Cell>::new(lines + above, columns, HISTORY);
    new.resize(false, lines, columns);
    for index in 0..above {
        if let Some(row) = row(index) {
            new[Line(0)][..].clone_from_slice(&row.padded(columns));
        }
        new.scroll_up(&(Line(0)..Line::from(lines)), 1);
    }
    for line in (0..lines).map(Line::from) {
        std::mem::swap(&mut new[line], &mut grid[line]);
    }
    (new.cursor, new.saved_cursor) = (grid.cursor.clone(), grid.saved_cursor.clone());
    *grid = new;
}

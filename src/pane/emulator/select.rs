//! The emulator as text: scrolling back, searching and selecting, over history and screen alike.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use ratatui::layout::Position;
use regex::{Regex, RegexBuilder};

use super::Emulator;
use super::row::Row;
use crate::pane::Scroll;

/// A row's number in the history's count, and a column.
pub type Place = (usize, usize);

/// What the person is looking at. The main and the alternate screen share none of it.
#[derive(Default)]
pub struct Viewpoint {
    /// The row at the top, while the view is scrolled back.
    top: Option<usize>,
    /// From where it began to where it ends now.
    selection: Option<(Place, Place)>,
    pub is_alternate: bool,
}

impl Viewpoint {
    pub fn at(top: Option<usize>) -> Self {
        Self {
            top,
            ..Self::default()
        }
    }
}

impl Emulator {
    /// The numbers of all the rows that can be seen. The alternate screen has no history.
    fn rows(&self) -> Range<usize> {
        let history = &self.filter.history;
        let first = if self.filter.is_alternate() {
            history.end()
        } else {
            history.first()
        };
        first..history.end() + self.filter.term.screen_lines()
    }

    pub(super) fn top(&self) -> usize {
        let screen = self.filter.history.end();
        (self.viewpoint.top).map_or(screen, |top| top.clamp(self.rows().start, screen))
    }

    fn row(&self, number: usize) -> Cow<'_, Row> {
        let (history, grid) = (&self.filter.history, self.filter.term.grid());
        let on_screen = || Row::of(&grid[Line::from(number - history.end())][..]);
        history
            .get(number)
            .map_or_else(|| Cow::Owned(on_screen()), Cow::Borrowed)
    }

    /// The rows of the screen, wherever the view has been scrolled to.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for number in self.filter.history.end()..self.rows().end {
            self.row(number).push_text(0..usize::MAX, &mut text);
            if !text.ends_with('\n') {
                text.push('\n');
            }
        }
        text.trim_end_matches('\n').to_owned()
    }

    pub fn scroll(&mut self, scroll: Scroll) {
        self.scroll_to(match scroll {
            Scroll::Lines(back) => self.top().saturating_add_signed(-(back as isize)),
            Scroll::Top => 0,
            Scroll::Bottom => usize::MAX,
        });
    }

    fn scroll_to(&mut self, top: usize) {
        let top = top.max(self.rows().start);
        self.viewpoint.top = (top < self.filter.history.end()).then_some(top);
    }

    pub fn scrollback(&self) -> (usize, usize) {
        let screen = self.filter.history.end();
        (screen - self.top(), screen - self.rows().start)
    }

    /// Letter case counts only if the text has a capital. The search wraps around.
    pub fn search(&mut self, text: &str, older: bool) -> bool {
        let mut pattern = RegexBuilder::new(&regex::escape(text));
        let pattern = pattern
            .case_insensitive(!text.chars().any(char::is_uppercase))
            .build();
        let Some(pattern) = pattern.ok().filter(|_| !text.is_empty()) else {
            return false;
        };
        let (last, height) = (
            self.selected().map(|it| *it.start()),
            self.filter.term.screen_lines(),
        );
        let is_next = |found: &&(Place, Place)| match (last, older) {
            (Some(last), true) => found.0 < last,
            (Some(last), false) => found.0 > last,
            (None, true) => found.0.0 < self.top() + height,
            (None, false) => found.0.0 >= self.top(),
        };
        let mut all = self.matches(&pattern);
        if older {
            all.reverse();
        }
        let Some(&(start, end)) = all.iter().find(is_next).or(all.first()) else {
            return false;
        };
        self.scroll_to(
            self.top()
                .clamp((start.0 + 1).saturating_sub(height), start.0),
        );
        self.viewpoint.selection = Some((start, end));
        true
    }

    /// The first and the last cell of each, in order. One may run on over rows that wrap.
    fn matches(&self, pattern: &Regex) -> Vec<(Place, Place)> {
        let (mut all, mut text, mut line) = (Vec::new(), String::new(), Vec::new());
        for number in self.rows() {
            let row = self.row(number);
            let is_last = !row.wraps || number + 1 == self.rows().end;
            line.push((number, text.len(), row));
            text.extend(line.last().map(|it| &*it.2.text));
            if !is_last {
                continue;
            }
            let cells = |offset: usize| {
                let (number, start, row) = &line[line.partition_point(|it| it.1 <= offset) - 1];
                let place = row
                    .places()
                    .take_while(|place| start + place.0 <= offset)
                    .last();
                (*number, place.map_or(0..1, |place| place.2))
            };
            for found in pattern.find_iter(&text) {
                let (first, last) = (cells(found.start()), cells(found.end() - 1));
                all.push((
                    (first.0, first.1.start),
                    (last.0, last.1.end.saturating_sub(1)),
                ));
            }
            text.clear();
            line.clear();
        }
        all
    }

    pub fn select(&mut self, range: Option<(Position, Position)>) {
        self.viewpoint.selection = range.map(|(a, b)| (self.place(a), self.place(b)));
    }

    pub fn extend_selection(&mut self, to: Position) {
        let to = self.place(to);
        self.viewpoint.selection.iter_mut().for_each(|it| it.1 = to);
    }

    pub(super) fn selected(&self) -> Option<RangeInclusive<Place>> {
        let (a, b) = self.viewpoint.selection?;
        let range =
            a.min(b).max((self.rows().start, 0))..=a.max(b).min((self.rows().end - 1, usize::MAX));
        (!range.is_empty()).then_some(range)
    }

    pub fn selection(&self) -> Option<String> {
        let (start, end) = self.selected()?.into_inner();
        let mut text = String::new();
        for number in start.0..=end.0 {
            let from = if number == start.0 { start.1 } else { 0 };
            let to = if number == end.0 {
                end.1.saturating_add(1)
            } else {
                usize::MAX
            };
            self.row(number).push_text(from..to, &mut text);
        }
        Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
    }

    /// The cell at this place in the view, or the nearest.
    fn place(&self, Position { x, y }: Position) -> Place {
        let size = self.size();
        (
            self.top() + usize::from(y.min(size.height - 1)),
            x.min(size.width - 1).into(),
        )
    }
}

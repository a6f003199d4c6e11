//! The review on the screen: its list beside the selected item's lines.

use ratatui::layout::{Margin, Rect};
use ratatui::symbols::border;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::diff::{DiffLine, LineKind};
use super::{Recheck, Review, Subject, doubt};
use crate::base::text;
use crate::paint::{
    Canvas, Page, Target, bottom, fit, safe_span, scroll, split_columns, spread, width,
};
use crate::screen::look::Context;
use crate::screen::mark;
use crate::status::{DoubtRow, DoubtState};

/// Under this width the list gives way to the lines.
const BESIDE_CELLS: u16 = 60;

enum Row {
    Heading(&'static str),
    Item(usize),
}

impl Review {
    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, cx: Context<'_>) {
        let cells = match self.zoomed || area.width < BESIDE_CELLS {
            true => 0,
            false => (area.width * 3 / 10).clamp(27, 50),
        };
        let [list, lines] = split_columns(area, cells);
        self.draw_list(canvas, list, cx);
        self.draw_lines(canvas, lines, cx);
    }

    fn draw_list(&mut self, canvas: &mut Canvas<'_>, area: Rect, cx: Context<'_>) {
        let theme = cx.theme;
        canvas.border(area, border::PLAIN, theme.border);
        canvas.mark(area, Target::List);
        let taken = canvas.label(area, vec![Span::styled("Review", theme.title)]);
        let counts = self
            .files
            .iter()
            .flatten()
            .flatten()
            .filter_map(|file| file.lines);
        let total = counts.reduce(|sum, file| (sum.0 + file.0, sum.1 + file.1));
        canvas.label_right(
            area,
            taken.width,
            total.map(|it| tally(it, cx)).unwrap_or_default(),
        );
        if !self.comments.is_empty() {
            let unsent = format!("{} to send", text::count(self.comments.len(), "comment"));
            canvas.label(bottom(area), vec![Span::styled(unsent, theme.warn)]);
        }

        let rows = self.rows();
        let inner = area.inner(Margin::new(2, 1));
        let is_selected = |row: &Row| matches!(row, Row::Item(item) if *item == self.selected);
        let selected = rows.iter().position(is_selected).unwrap_or(0);
        let shown = scroll::window(&mut self.list_top, selected, rows.len(), inner.height);
        for (row, place) in rows[shown].iter().zip(inner.rows()) {
            match *row {
                Row::Heading(title) => canvas.lines(place, [&Line::styled(title, theme.dim)]),
                Row::Item(item) => {
                    let line = self.row(item, place.width, cx);
                    canvas.item(place, &line, item == self.selected, Target::Choice(item));
                }
            }
        }
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut last = None;
        for (index, item) in self.items.iter().enumerate() {
            let heading = match item.subject {
                Subject::Doubt(_) => "Doubts",
                Subject::File(_) if self.file(index).is_some_and(|it| it.is_judge) => {
                    "Tests, their settings"
                }
                Subject::File(_) => "Files",
                Subject::Checks => "",
            };
            if last.replace(heading) != Some(heading) && !(rows.is_empty() && heading.is_empty()) {
                rows.push(Row::Heading(heading));
            }
            rows.push(Row::Item(index));
        }
        rows
    }

    fn row(&self, item: usize, cells: u16, cx: Context<'_>) -> Line<'static> {
        let Some(file) = self.file(item) else {
            return fit(self.title(item, cx), cells);
        };
        let is_commented = self
            .comments
            .iter()
            .any(|it| it.path.as_ref() == Some(&file.change.path));
        let mut right = Vec::from_iter(is_commented.then(|| Span::styled("» ", cx.theme.warn)));
        right.extend(file.lines.map_or_else(
            || vec![Span::styled("bin", cx.theme.dim)],
            |it| tally(it, cx),
        ));
        let room = usize::from(cells).saturating_sub(width(&right) + 3);
        let path = Span::styled(end_of(&file.change.path, room), cx.theme.text);
        spread(vec![mark::change(file.change.kind, cx), path], right, cells)
    }

    fn title(&self, item: usize, cx: Context<'_>) -> Vec<Span<'static>> {
        let theme = cx.theme;
        let doubt = match self.items[item].subject {
            Subject::Doubt(place) => cx.status.doubts.get(place),
            _ => None,
        };
        match (doubt, self.file(item)) {
            (Some(row), _) => {
                let style = if row.state == DoubtState::Open {
                    theme.fail
                } else {
                    theme.warn
                };
                let state = Span::styled(format!(" {}", row.state.name()), theme.dim);
                vec![
                    Span::styled("? ", style),
                    safe_span(&doubt::title(row), theme.text),
                    state,
                ]
            }
            (_, Some(file)) => vec![
                mark::change(file.change.kind, cx),
                safe_span(&file.change.path, theme.title),
            ],
            (None, None) => self.verdict(cx),
        }
    }

    /// Whether the checks pass on the files as they are.
    fn verdict(&self, cx: Context<'_>) -> Vec<Span<'static>> {
        let (theme, green, all) = (cx.theme, cx.status.passing(), cx.status.checks.len());
        let tally = format!("Checks {green}/{all}");
        let (mark, style, words) = match self.recheck {
            _ if cx.live.check.is_some() => ("…", theme.accent, "Checks are running"),
            Recheck::Running => ("…", theme.accent, "Checks are running"),
            Recheck::Ended { passed: true, .. } => ("✓", theme.pass, "Checks pass again"),
            Recheck::Ended { .. } => ("✗", theme.fail, "Checks fail now"),
            Recheck::NotAsked if self.is_stale => ("!", theme.warn, "Checks are stale"),
            Recheck::NotAsked if green == all => ("✓", theme.pass, &*tally),
            Recheck::NotAsked => ("✗", theme.fail, &*tally),
        };
        vec![
            Span::styled(format!("{mark} "), style),
            safe_span(words, theme.text),
        ]
    }

    fn draw_lines(&mut self, canvas: &mut Canvas<'_>, area: Rect, cx: Context<'_>) {
        let theme = cx.theme;
        canvas.border(area, border::PLAIN, theme.focus);
        let taken = canvas.label(area, self.title(self.selected, cx));
        canvas.label_right(
            area,
            taken.width + 1,
            vec![Span::styled(self.position(), theme.dim)],
        );

        let inner = area.inner(Margin::new(1, 1));
        let (room, line) = (usize::from(inner.height), self.line);
        self.height = inner.height;
        let rows = |index| self.wrapped(index, inner.width, cx);
        let mut used = 0;
        let fits = (0..=line).rev().take_while(|&index| {
            used += rows(index).len();
            used <= room
        });
        let top = self.top.clamp(fits.last().unwrap_or(line), line);
        let shown = (top..self.lines().len())
            .flat_map(|index| rows(index).into_iter().map(move |row| (index, row)));
        let notice = self
            .notice(inner.width, cx)
            .into_iter()
            .map(|row| (usize::MAX, row));
        for ((index, row), place) in notice.chain(shown).zip(inner.rows()) {
            canvas.item(place, &row, false, Target::Line(index));
        }
        self.top = top;
    }

    /// "hunk 2/3 · 4/9".
    fn position(&self) -> String {
        let hunks =
            |lines: &[DiffLine]| lines.iter().filter(|it| it.kind == LineKind::Hunk).count();
        let (all, passed) = (
            hunks(self.lines()),
            self.lines().get(..=self.line).map_or(0, hunks),
        );
        let hunk = (all > 1).then(|| format!("hunk {}/{all} · ", passed.max(1)));
        format!(
            "{}{}/{}",
            hunk.unwrap_or_default(),
            self.selected + 1,
            self.items.len()
        )
    }

    /// Why no file is listed, if none is.
    fn notice(&self, cells: u16, cx: Context<'_>) -> Vec<Line<'static>> {
        let mut page = Page::new(cx.theme, cells, usize::MAX);
        match &self.files {
            _ if self.items[self.selected].subject != Subject::Checks => {}
            None => page.prose(" Reading the changes…", cx.theme.dim),
            Some(Err(error)) => page.prose(&format!(" {}", error.message), cx.theme.warn),
            Some(Ok(files)) if files.is_empty() => page.prose(" No file changed.", cx.theme.dim),
            Some(Ok(_)) => {}
        }
        page.gap();
        page.into_lines()
    }

    /// The rows of one line, with its comment under it.
    fn wrapped(&self, index: usize, cells: u16, cx: Context<'_>) -> Vec<Line<'static>> {
        let (theme, mut page) = (cx.theme, Page::new(cx.theme, cells, usize::MAX));
        let Some(line) = self.lines().get(index) else {
            return Vec::new();
        };
        write_line(&mut page, line, index == self.line, cx);
        // A comment on the whole file, or on the whole change, stands under the first line.
        let path = self.path().map(String::from);
        for comment in &self.comments {
            if comment.is_at(&path, Some(line)) || (index == 0 && comment.is_at(&path, None)) {
                page.hanging(
                    vec![Span::styled("     » ", theme.warn)],
                    &comment.text,
                    theme.warn,
                );
            }
        }
        page.into_lines()
    }
}

pub fn write_doubt(page: &mut Page<'_>, row: &DoubtRow, cx: Context<'_>) {
    page.heading(&format!("The doubt: {}", doubt::title(row)));
    doubt::lines(row)
        .iter()
        .for_each(|line| write_line(page, line, false, cx));
}

fn write_line(page: &mut Page<'_>, line: &DiffLine, has_cursor: bool, cx: Context<'_>) {
    let theme = cx.theme;
    let style = match line.kind {
        LineKind::Prose | LineKind::Context => theme.text,
        LineKind::Passed => theme.pass,
        LineKind::Failed => theme.fail,
        LineKind::Hunk => theme.accent,
        LineKind::Added => theme.added,
        LineKind::Removed => theme.removed,
    };
    let (cursor, gutter) = match has_cursor {
        true => ("›", theme.selected),
        false => (" ", theme.dim),
    };
    let (lead, words) = match line.number {
        Some(number) => {
            let (sign, code) = line.text.split_at_checked(1).unwrap_or_default();
            let number = Span::styled(format!("{cursor}{number:>4}"), gutter);
            (vec![number, Span::styled(format!(" {sign}"), style)], code)
        }
        None => (vec![Span::styled(cursor, gutter)], &*line.text),
    };
    page.hanging(lead, if words.is_empty() { " " } else { words }, style);
}

fn tally((added, removed): (usize, usize), cx: Context<'_>) -> Vec<Span<'static>> {
    let added = (added > 0).then(|| Span::styled(format!("+{added}"), cx.theme.added));
    let gap = if added.is_some() { " " } else { "" };
    let removed = (removed > 0).then(|| Span::styled(format!("{gap}-{removed}"), cx.theme.removed));
    added.into_iter().chain(removed).collect()
}

/// As much of a path's end as fits, since the file's name tells the most.
fn end_of(path: &str, cells: usize) -> String {
    let path = text::line(path, 4096);
    if path.width() <= cells {
        return path;
    }
    let mut ends = path.char_indices().map(|(at, _)| &path[at..]);
    format!(
        "…{}",
        ends.find(|end| end.width() < cells).unwrap_or_default()
    )
}

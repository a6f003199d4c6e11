//! One line, fitted to a width in cells.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::base::text;

/// More than any terminal shows of one row.
const ROW_CHARS: usize = 500;

/// Anyone's text, on one line and safe to show.
pub fn safe_span(words: &str, style: Style) -> Span<'static> {
    let start = &words[..words.floor_char_boundary(ROW_CHARS * 4)];
    Span::styled(text::line(start, ROW_CHARS), style)
}

pub fn width(spans: &[Span<'_>]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// A row that is cut short if need be.
pub fn fit(spans: Vec<Span<'static>>, cells: u16) -> Line<'static> {
    cut(spans, cells.into()).into()
}

/// `left` and `right` at the two ends of a row. `left` is cut short to make room, unless `right`
/// would take more than two thirds of the row: then that is left out.
pub fn spread(
    left: Vec<Span<'static>>,
    mut right: Vec<Span<'static>>,
    cells: u16,
) -> Line<'static> {
    let cells = usize::from(cells);
    if width(&right) * 3 > cells * 2 && width(&left) + width(&right) >= cells {
        right.clear();
    }
    if right.is_empty() {
        return cut(left, cells).into();
    }
    let room = cells.saturating_sub(width(&right));
    let mut spans = cut(left, room.saturating_sub(1));
    spans.push(" ".repeat(room.saturating_sub(width(&spans))).into());
    spans.extend(right);
    spans.into()
}

fn cut(spans: Vec<Span<'static>>, cells: usize) -> Vec<Span<'static>> {
    if width(&spans) <= cells {
        return spans;
    }
    let mut kept = Vec::new();
    let Some(mut room) = cells.checked_sub(1) else {
        return kept;
    };
    for span in spans {
        if let Some(rest) = room.checked_sub(span.width()) {
            room = rest;
            kept.push(span);
            continue;
        }
        let mut start = String::new();
        for grapheme in span.styled_graphemes(Style::new()) {
            let Some(rest) = room.checked_sub(grapheme.symbol.width()) else {
                break;
            };
            room = rest;
            start.push_str(grapheme.symbol);
        }
        kept.push(Span::styled(start + "…", span.style));
        break;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_cut_whole_and_the_right_end_stays_put() {
        let row = |cells| spread(vec!["한글 검사 🚀".into()], vec!["4s".into()], cells);
        assert_eq!(row(16).to_string(), "한글 검사 🚀  4s");
        assert_eq!(row(10).to_string(), "한글 …  4s");
        assert!((0..20).all(|cells| row(cells).width() <= usize::from(cells)));
    }
}

//! Turns changed cells into the escape sequences that one client's terminal understands.

use std::fmt::Write;
use std::mem::take;

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier};

use crate::base::Env;

const ATTRIBUTES: [(Modifier, &str); 7] = [
    (Modifier::BOLD, ";1"),
    (Modifier::DIM, ";2"),
    (Modifier::ITALIC, ";3"),
    (Modifier::UNDERLINED, ";4"),
    (Modifier::REVERSED, ";7"),
    (Modifier::HIDDEN, ";8"),
    (Modifier::CROSSED_OUT, ";9"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    None,
    Palette,
    True,
}

impl Colours {
    pub fn of(env: &Env) -> Self {
        match (env.text("NO_COLOR"), env.text("COLORTERM")) {
            (Some(_), _) => Self::None,
            (_, Some("truecolor" | "24bit")) => Self::True,
            _ => Self::Palette,
        }
    }
}

type CellStyle = (Color, Color, Modifier);

const PLAIN: CellStyle = (Color::Reset, Color::Reset, Modifier::empty());

pub struct Encoder {
    colours: Colours,
    /// What the terminal shows, once it has taken `cells`.
    shown: Buffer,
    /// Blank between frames, and kept to spare an allocation.
    spare: Buffer,
    cursor: Option<Position>,
    cells: String,
    style: CellStyle,
}

impl Encoder {
    /// Its first frame wipes the terminal.
    pub fn new(area: Rect, colours: Colours) -> Self {
        Self {
            colours,
            shown: Buffer::empty(area),
            spare: Buffer::empty(area),
            cursor: None,
            cells: "\x1b[m\x1b[2J".to_owned(),
            style: PLAIN,
        }
    }

    /// Shows all that `draw` puts on a blank buffer.
    pub fn repaint<T>(&mut self, draw: impl FnOnce(&mut Buffer) -> T) -> T {
        let drawn = draw(&mut self.spare);
        let (mut before, after) = (take(&mut self.shown), take(&mut self.spare));
        self.write_changes(&before, &after);
        before.reset();
        (self.shown, self.spare) = (after, before);
        drawn
    }

    /// Shows a part of one row.
    pub fn patch(&mut self, row: &Buffer) {
        if row.area.is_empty() || self.shown.area.intersection(row.area) != row.area {
            return;
        }
        let start = self.shown.index_of(row.area.x, row.area.y);
        let mut before = row.clone();
        self.shown.content[start..][..row.content.len()].swap_with_slice(&mut before.content);
        self.write_changes(&before, row);
    }

    /// What has changed since the last call, as one synchronized update, unless nothing has.
    pub fn take_frame(&mut self, cursor: Option<Position>) -> Option<String> {
        if self.cells.is_empty() && self.cursor == cursor {
            return None;
        }
        let mut frame = format!("\x1b[?2026h\x1b[?25l{}\x1b[m", self.cells);
        self.cells.clear();
        (self.cursor, self.style) = (cursor, PLAIN);
        if let Some(cursor) = cursor {
            move_to(cursor, &mut frame);
            frame.push_str("\x1b[?25h");
        }
        Some(frame + "\x1b[?2026l")
    }

    fn write_changes(&mut self, before: &Buffer, after: &Buffer) {
        let mut next = None;
        for (x, y, cell) in before.diff_iter(after) {
            if next != Some((x, y)) {
                move_to(Position { x, y }, &mut self.cells);
            }
            if self.style != (cell.fg, cell.bg, cell.modifier) {
                self.switch_to((cell.fg, cell.bg, cell.modifier));
            }
            let symbol = Some(cell.symbol()).filter(|text| !text.contains(char::is_control));
            let symbol = symbol.unwrap_or(" ");
            self.cells.push_str(symbol);
            next = has_sure_width(symbol).then(|| (x + symbol.cell_width(), y));
        }
    }

    fn switch_to(&mut self, style: CellStyle) {
        let (foreground, background, modifier) = style;
        self.style = style;
        self.cells.push_str("\x1b[0");
        let attributes = ATTRIBUTES.iter().filter(|pair| modifier.contains(pair.0));
        self.cells.extend(attributes.map(|pair| pair.1));
        if self.colours != Colours::None {
            self.paint(foreground, 30);
            self.paint(background, 40);
        }
        self.cells.push('m');
    }

    /// `base` is the code of black: 30 for the foreground, 40 for the background.
    fn paint(&mut self, colour: Color, base: u8) {
        let index = match colour {
            Color::Rgb(r, g, b) if self.colours == Colours::True => {
                let _ = write!(self.cells, ";{};2;{r};{g};{b}", base + 8);
                return;
            }
            Color::Rgb(r, g, b) => nearest([r, g, b]),
            Color::Indexed(index) => index,
            named => match NAMED.iter().position(|&each| each == named) {
                Some(index) => index as u8,
                None => return,
            },
        };
        let _ = match index {
            0..8 => write!(self.cells, ";{}", base + index),
            8..16 => write!(self.cells, ";{}", base + 52 + index),
            _ => write!(self.cells, ";{};5;{index}", base + 8),
        };
    }
}

#[rustfmt::skip]
const NAMED: [Color; 16] = [
    Color::Black, Color::Red, Color::Green, Color::Yellow,
    Color::Blue, Color::Magenta, Color::Cyan, Color::Gray,
    Color::DarkGray, Color::LightRed, Color::LightGreen, Color::LightYellow,
    Color::LightBlue, Color::LightMagenta, Color::LightCyan, Color::White,
];

/// The closest entry of the palette's colour cube or its greys.
fn nearest(rgb: [u8; 3]) -> u8 {
    let [r, g, b] = rgb.map(|level| match level {
        ..48 => 0,
        _ => ((level - 35) / 40).max(1),
    });
    let mean = rgb.iter().map(|&level| level / 3).sum::<u8>();
    let (cube, grey) = (
        16 + 36 * r + 6 * g + b,
        232 + (mean.saturating_sub(3) / 10).min(23),
    );
    let distance = |index| {
        let levels = crate::pane::xterm_colour(index).into_iter().zip(rgb);
        levels
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum::<u32>()
    };
    std::cmp::min_by_key(cube, grey, |&index| distance(index))
}

fn move_to(Position { x, y }: Position, out: &mut String) {
    let _ = write!(out, "\x1b[{};{}H", y + 1, x + 1);
}

/// Terminals disagree on the width of emoji and of clusters.
fn has_sure_width(symbol: &str) -> bool {
    let mut characters = symbol.chars();
    let is_emoji = |c| matches!(c, '\u{2300}'..'\u{2400}' | '\u{2600}'..'\u{2c00}' | '\u{1f000}'..);
    !characters.next().is_none_or(is_emoji) && characters.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    const AREA: Rect = Rect::new(0, 0, 9, 2);

    fn wiped(colours: Colours) -> Encoder {
        let mut encoder = Encoder::new(AREA, colours);
        encoder.take_frame(None);
        encoder
    }

    fn frame(colours: Colours, symbol: &str) -> String {
        let mut encoder = wiped(colours);
        encoder.repaint(|next| {
            for x in [1, 2] {
                let cell = next[(x, 1)].set_symbol(symbol);
                cell.set_fg(Color::Rgb(255, 0, 0));
                cell.set_bg(Color::LightBlue).modifier = Modifier::BOLD;
            }
        });
        let frame = encoder.take_frame(None).unwrap();
        assert_eq!(encoder.take_frame(None), None);
        frame
    }

    #[test]
    fn a_patch_is_not_sent_twice_and_is_taken_back_if_it_did_not_last() {
        let mut row = Buffer::empty(Rect::new(2, 1, 4, 1));
        row[(3, 1)].set_char('x');
        for lasts in [true, false] {
            let mut encoder = wiped(Colours::None);
            encoder.patch(&row);
            assert!(encoder.take_frame(None).unwrap().contains("\x1b[2;4Hx\x1b"));
            encoder.repaint(|next| _ = next[(3, 1)].set_char(if lasts { 'x' } else { ' ' }));
            let wipes = encoder
                .take_frame(None)
                .map(|it| it.contains("\x1b[2;4H \x1b"));
            assert_eq!(wipes, (!lasts).then_some(true));
        }
    }

    #[test]
    fn colours_are_those_that_the_terminal_has() {
        assert!(frame(Colours::True, "a").contains("\x1b[2;2H\x1b[0;1;38;2;255;0;0;104maa\x1b[m"));
        assert!(frame(Colours::Palette, "a").contains("\x1b[0;1;38;5;196;104maa"));
        assert!(frame(Colours::None, "a").contains("\x1b[0;1maa"));
        assert_eq!(
            [[0; 3], [0x30; 3], [255; 3], [100, 130, 210]].map(nearest),
            [16, 236, 231, 68]
        );
    }

    #[test]
    fn a_cell_can_neither_send_a_sequence_nor_shift_its_row() {
        assert!(frame(Colours::None, "\x1b]0;x\x07").contains("2H\x1b[0;1m \x1b[m"));
        assert!(frame(Colours::None, "\u{9b}").contains("m  \x1b[m"));
        assert!(frame(Colours::None, "⚠").contains("⚠\x1b[2;3H⚠"));
    }
}

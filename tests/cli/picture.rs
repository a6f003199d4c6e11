//! Makes the docs' pictures from the demo: `cargo test --test cli picture -- --ignored`.

use std::fmt::Write;

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::Color;

use crate::support::Scratch;
use crate::support::terminal::Terminal;

const SIZE: (u16, u16) = (138, 36);
/// A cell's width and height, and the margin around them all, in pixels.
const CELL: (usize, usize) = (9, 19);
const MARGIN: usize = 12;
const BACKGROUND: &str = "#16181d";
const FOREGROUND: &str = "#d7dae0";
const PALETTE: [&str; 8] = [
    "#3b4048", "#f07178", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d7dae0",
];

#[test]
#[ignore = "writes the pictures in assets/"]
fn the_readme_picture() {
    let scratch = Scratch::bare();
    let mut terminal = Terminal::open(&scratch, &["demo"]);
    terminal.resize(SIZE.0, SIZE.1).sees("What you can do");
    terminal.until("the footer is drawn", |shown| shown.contains("q quit"));
    save("screen", "loopui at a tension wall in its demo", &terminal);
    terminal
        .keys("r")
        .sees("Tests, their settings")
        .sees("L land");
    save(
        "review",
        "loopui's review at the end of its demo",
        &terminal,
    );
    terminal.keys("qq");
    terminal.exits(0);
}

fn save(name: &str, title: &str, terminal: &Terminal<'_>) {
    let path = format!("{}/assets/{name}.svg", env!("CARGO_MANIFEST_DIR"));
    std::fs::write(path, svg(title, &terminal.cells())).unwrap();
}

fn svg(title: &str, rows: &[Vec<Cell>]) -> String {
    let (width, height) = (
        rows[0].len() * CELL.0 + 2 * MARGIN,
        rows.len() * CELL.1 + 2 * MARGIN,
    );
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-size='15' \
         font-family='ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace'>\n\
         <title>{title}</title>\n\
         <rect width='{width}' height='{height}' rx='8' fill='{BACKGROUND}'/>\n"
    );
    for (row, cells) in rows.iter().enumerate() {
        let (mut x, y) = (MARGIN, MARGIN + row * CELL.1);
        // Words are placed one by one, so that the columns hold in any font.
        let joins = |left: &Cell, right: &Cell| {
            let word = left.c.is_ascii_graphic() && right.c.is_ascii_graphic();
            (word || left.c == right.c && " ─".contains(left.c))
                && (left.fg, left.bg, left.flags) == (right.fg, right.bg, right.flags)
        };
        for run in cells.chunk_by(joins) {
            draw(&mut svg, run, x, y).unwrap();
            x += run.len() * CELL.0;
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}

/// Draws cells of one style with their top left corner at `x`, `y`.
fn draw(svg: &mut String, run: &[Cell], x: usize, y: usize) -> std::fmt::Result {
    let (cell, width, height) = (&run[0], run.len() * CELL.0, CELL.1);
    let (mut ink, mut paper) = (colour(cell.fg, FOREGROUND), colour(cell.bg, BACKGROUND));
    if cell.flags.contains(Flags::INVERSE) {
        (ink, paper) = (paper, ink);
    }
    if paper != BACKGROUND {
        write!(
            svg,
            "<rect x='{x}' y='{y}' width='{width}.5' height='{height}' fill='{paper}'/>"
        )?;
    }
    let attribute = |flag, words| if cell.flags.contains(flag) { words } else { "" };
    let (dim, bold) = (
        attribute(Flags::DIM, " opacity='.55'"),
        attribute(Flags::BOLD, " font-weight='bold'"),
    );
    // Borders are strokes: a font's own leave gaps between rows.
    let stroke = match cell.c {
        ' ' => return Ok(()),
        '─' => format!("m0 9.5h{width}"),
        '│' => "m4.5 0v19".to_owned(),
        '┌' => "m9 9.5h-4.5v9.5".to_owned(),
        '┐' => "m0 9.5h4.5v9.5".to_owned(),
        '└' => "m4.5 0v9.5h4.5".to_owned(),
        '┘' => "m4.5 0v9.5h-4.5".to_owned(),
        '├' => "m4.5 0v19m0-9.5h4.5".to_owned(),
        '┤' => "m4.5 0v19m0-9.5h-4.5".to_owned(),
        _ => {
            let word: String = run.iter().map(|cell| cell.c).collect();
            let word = word
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            return write!(
                svg,
                "<text x='{x}' y='{}' fill='{ink}'{dim}{bold}>{word}</text>",
                y + 14
            );
        }
    };
    write!(
        svg,
        "<path d='M{x} {y}{stroke}' fill='none' stroke='{ink}'{dim}/>"
    )
}

/// The demo keeps to the sixteen named colours.
fn colour(colour: Color, default: &'static str) -> &'static str {
    match colour {
        Color::Named(name) if (name as usize) < 16 => PALETTE[name as usize % 8],
        Color::Indexed(index @ ..16) => PALETTE[usize::from(index % 8)],
        _ => default,
    }
}

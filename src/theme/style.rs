//! A style in words, such as `bold yellow on #202020`.

use ratatui::style::{Color, Modifier, Style};

pub const HINT: &str = "a style is made of bold, dim, italic, underlined, reversed, a colour \
    (red, light-red, 0 to 255, #rrggbb) and `on COLOUR`";

/// Fails with the word that it does not know.
pub fn parse(words: &str) -> Result<Style, &str> {
    let mut style = Style::new();
    let mut words = words.split_whitespace();
    while let Some(word) = words.next() {
        style = match word.to_ascii_lowercase().as_str() {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underlined" | "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reversed" | "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().ok_or(word)?)?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

fn colour(word: &str) -> Result<Color, &str> {
    word.parse().map_err(|_| word)
}

//! Counts, money and time as people type them. One that could mean two things is not read.

use itertools::Itertools;

use super::Spent;
use crate::base::text;
pub use crate::base::time::{read as time, write as write_time};

/// `1200`, `1,200` or `1_200`.
pub fn whole(text: &str) -> Option<u64> {
    let mut groups = text.split([',', '_', ' ', '\u{a0}', '\u{202f}']);
    let mut digits = groups.next()?.to_owned();
    for group in groups {
        digits.push_str(Some(group).filter(|group| group.len() == 3)?);
    }
    digits
        .starts_with(|c: char| c.is_ascii_digit())
        .then(|| digits.parse().ok())?
}

/// As [`whole`], or `500k` or `1.5M`.
pub fn tokens(text: &str) -> Option<u64> {
    let text = text.trim_end_matches("tokens").trim_end();
    let scaled =
        |units: [char; 2], scale: f64| Some((decimal(text.strip_suffix(units)?)? * scale) as u64);
    whole(text)
        .or_else(|| scaled(['k', 'K'], 1e3))
        .or_else(|| scaled(['m', 'M'], 1e6))
}

/// `7.50`, `$7.50` or `7.50 USD`.
pub fn dollars(text: &str) -> Option<f64> {
    let text = text.to_lowercase();
    decimal(text.trim_end_matches("usd").trim().trim_matches('$'))
}

fn decimal(text: &str) -> Option<f64> {
    let text = text.trim();
    let (units, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let units = if units.is_empty() && !text.is_empty() {
        0
    } else {
        whole(units)?
    };
    let digits = !fraction.is_empty() && fraction.bytes().all(|byte| byte.is_ascii_digit());
    digits.then(|| format!("{units}.{fraction}").parse().ok())?
}

pub fn read_spent(text: &str) -> Option<Spent> {
    let mut spent = Spent::default();
    for figure in text.split(['·', '•', '|']).map(str::trim) {
        match figure.split_once(' ') {
            Some((turns, "turn" | "turns")) => spent.turns = whole(turns)?.try_into().ok()?,
            Some((tokens, "tokens")) => spent.tokens = Some(whole(tokens)?),
            _ if figure.starts_with('$') => spent.usd = Some(dollars(figure)?),
            _ => spent.time = time(figure)?,
        }
    }
    Some(spent)
}

pub fn write_spent(spent: &Spent) -> String {
    let figures = [
        Some(text::count(spent.turns as usize, "turn")),
        Some(write_time(spent.time)),
        spent.tokens.map(|tokens| format!("{tokens} tokens")),
        // The sum of no floats is -0.0, which would print with its sign.
        spent.usd.map(|usd| format!("${}", usd.abs())),
    ];
    figures.into_iter().flatten().join(" · ")
}

//! Text from users, checks and agents, made safe to show and to store.

use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use regex::Regex;

/// Compiles a pattern that is written in the source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a pattern in the source is valid")
}

/// The text without escape sequences and control characters, but for newlines and tabs.
pub fn plain(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
    });
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let harmless = |&c: &char| matches!(c, '\n' | '\t') || !(c.is_control() || reorders(c));
    let text = match text.contains('\x1b') {
        true => ESCAPE.replace_all(text, ""),
        false => text.into(),
    };
    text.chars().filter(harmless).collect()
}

/// [`plain`] text on one line of at most `most` characters.
pub fn line(text: &str, most: usize) -> String {
    clip(&plain(text).split_whitespace().join(" "), most)
}

/// At most `most` characters, with an ellipsis where some were cut.
pub fn clip(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.to_owned(),
        Some(_) => text
            .chars()
            .take(most.saturating_sub(1))
            .chain(['…'])
            .collect(),
    }
}

/// The start and the end of a text, about `most` bytes in all, cut at a line's end if one is near.
pub fn ends(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(most / 3);
    let tail = text.ceil_char_boundary(text.len() - (most - most / 3));
    let near = 200.min(most / 6);
    let before = text[..head].rfind('\n').filter(|&at| head - at <= near);
    let after = text[tail..].find('\n').filter(|&at| at < near);
    let (head, tail) = (
        before.unwrap_or(head),
        after.map_or(tail, |at| tail + at + 1),
    );
    format!(
        "{}\n[… {} bytes left out …]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
}

/// The text without the byte-order mark that some editors put first.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// The JSON string that opens `text`, and what follows it.
pub fn leading_json_string(text: &str) -> Option<(String, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    let string = strings.next()?.ok()?;
    Some((string, &text[strings.byte_offset()..]))
}

/// The runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|it| !it.is_empty())
}

pub fn has_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// "1 task", "2 tasks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b, c and 2 more".
pub fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.into_iter().map(String::as_str).collect();
    match names.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// "0.4s", "12s", "41m", "2h 05m".
pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        0..10 => format!("{:.1}s", duration.as_secs_f64()),
        seconds @ 10..120 => format!("{seconds}s"),
        seconds @ 120..3600 => format!("{}m", seconds / 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_controls_are_taken_out() {
        assert_eq!(
            plain("\x1b[31ma\x1b]0;x\x07b\r\n\tc\u{9b}\u{202e}\x1b"),
            "ab\n\tc"
        );
    }

    #[test]
    fn cuts_fall_between_lines() {
        let cut = ends(&"whole\n".repeat(50), 100);
        let [head, tail] = [5, 11].map(|lines| "whole\n".repeat(lines));
        assert_eq!(cut, format!("{head}[… 205 bytes left out …]\n{tail}"));
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(line("한글\n 검사 🚀", 5), "한글 검…");
        assert_eq!(ends("가나다라마바", 10), "가\n[… 9 bytes left out …]\n마바");
    }
}

//! Lists of paths and single commands, written so that any text comes back as it went in.

use itertools::Itertools;

use crate::base::{markdown, text};

const SEPARATORS: [char; 3] = [',', ';', '·'];
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// A list of paths. The error is an item that may be one path or several.
pub fn read(list: &str) -> Result<Vec<String>, String> {
    let mut paths = Vec::new();
    for line in list.lines() {
        let mut rest = markdown::bullet(line)
            .filter(|body| !body.is_empty())
            .unwrap_or(line);
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
            rest = rest.strip_prefix("and ").unwrap_or(rest);
            if rest.is_empty() || opens_remark(rest) {
                break;
            }
            if let Some((path, after)) = quoted(rest) {
                paths.push(path);
                rest = after.strip_prefix('.').unwrap_or(after);
            } else if let Some((_, after)) = rest.strip_prefix('(').and_then(remark_in_brackets) {
                rest = after;
            } else {
                let (item, after) = rest.split_at(bare_end(rest));
                paths.extend(words(item.trim())?);
                rest = after;
            }
        }
    }
    Ok(paths)
}

pub fn write(paths: &[String]) -> String {
    paths.iter().map(|path| write_path(path)).join(", ")
}

pub fn write_path(path: &str) -> String {
    let plain = path
        .chars()
        .all(|c| c.is_alphanumeric() || "*?/._-#@[]".contains(c));
    let word = ["", "none", "off", "and"].contains(&path.to_lowercase().as_str());
    let marked = path.starts_with(['#', '-'])
        || path.ends_with('.')
        || markdown::bullet(path).is_some_and(|body| !body.is_empty());
    if plain && !word && !marked {
        path.to_owned()
    } else {
        write_one(path)
    }
}

/// One command or path: in a code span, in quotes, or bare.
pub fn read_one(text: &str) -> String {
    match quoted(text) {
        Some((one, rest)) if text.starts_with('`') || rest.is_empty() => one,
        _ => text.to_owned(),
    }
}

/// A code span; a JSON string for what a span cannot hold.
pub fn write_one(text: &str) -> String {
    if text.is_empty() || text.contains(char::is_control) {
        serde_json::Value::from(text).to_string()
    } else {
        markdown::span(text)
    }
}

/// The value before a remark such as `(raised twice)` or `# for now`.
pub fn without_remark(value: &str) -> &str {
    let remark = value
        .match_indices(char::is_whitespace)
        .find(|&(at, space)| {
            let rest = &value[at + space.len()..];
            rest.starts_with('(') || opens_remark(rest)
        });
    remark.map_or(value, |(at, _)| value[..at].trim_end())
}

/// The item that opens a list, and what follows it. A separator in brackets is the item's own.
pub fn first_item(list: &str, is_separator: impl Fn(char) -> bool) -> (&str, &str) {
    let mut depth = 0;
    let end = list.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0 && is_separator(c)
    });
    list.split_at(end.unwrap_or(list.len()))
}

pub fn looks_like_path(word: &str) -> bool {
    word.trim_end_matches('.').contains(['*', '.']) || word.ends_with('/')
}

fn opens_remark(text: &str) -> bool {
    ["# ", "— ", "– ", "- ", "-- ", "<!--"]
        .iter()
        .any(|mark| text.starts_with(mark))
}

/// `(why)` is a remark, and `(auth)/page.tsx` a path.
fn remark_in_brackets(inside: &str) -> Option<(&str, &str)> {
    inside
        .split_once(')')
        .filter(|(_, after)| !after.starts_with('/'))
}

fn quoted(text: &str) -> Option<(String, &str)> {
    if let Some((code, rest)) = markdown::leading_span(text) {
        return Some((code.to_owned(), rest));
    }
    let &(open, close) = QUOTES.iter().find(|pair| text.starts_with(pair.0))?;
    text::leading_json_string(text).or_else(|| {
        let (inside, rest) = text[open.len_utf8()..].split_once(close)?;
        Some((inside.to_owned(), rest))
    })
}

/// Where an unquoted item ends. The commas of `*.{js,ts}` are its own.
fn bare_end(text: &str) -> usize {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        let next = &text[at + c.len_utf8()..];
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            _ if SEPARATORS.contains(&c) => return at,
            ' ' if next.starts_with(['(', '`']) || opens_remark(next) => return at,
            _ => {}
        }
    }
    text.len()
}

fn words(item: &str) -> Result<Vec<String>, String> {
    let words: Vec<_> = item
        .split_whitespace()
        .filter(|&word| word != "and")
        .collect();
    if words.len() > 1 && !words.iter().all(|word| looks_like_path(word)) {
        return Err(item.to_owned());
    }
    let paths = words
        .into_iter()
        .filter(|word| !word.eq_ignore_ascii_case("none"));
    let without_full_stop = |word: &str| match word.strip_suffix('.') {
        Some(path) if !path.is_empty() && !path.ends_with(['.', '/']) => path.replace('\\', "/"),
        _ => word.replace('\\', "/"),
    };
    Ok(paths.map(without_full_stop).collect())
}

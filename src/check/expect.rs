//! What a check expects of its command, and the ways to write it.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::span;
use crate::base::{limits, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Expect {
    Exit(i32),
    Fails,
    /// The number is kept as written.
    Number(Relation, String),
    Empty,
    Contains(String),
    Matches(String),
    Passed(Relation, u64),
    /// The status is 0, and the output reports no failed test.
    NoneFailed,
    /// Any number will do, and the loop is to make it better.
    Best(Direction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    Lowest,
    Highest,
}

impl Direction {
    /// How much better `new` is than `old`.
    pub fn gain(self, old: f64, new: f64) -> f64 {
        match self {
            Self::Lowest => old - new,
            Self::Highest => new - old,
        }
    }
}

/// What a measure prints may have an exponent, as a small time does.
pub fn measured(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|it: &f64| it.is_finite())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    Equal,
    AtLeast,
    AtMost,
    Above,
    Below,
}

/// The first spelling of each is the one that is shown.
const RELATIONS: [(Relation, &[&str]); 5] = [
    (Relation::AtLeast, &["≥", ">=", "≧", "⩾"]),
    (Relation::AtMost, &["≤", "<=", "≦", "⩽"]),
    (Relation::Equal, &["=", "=="]),
    (Relation::Above, &[">"]),
    (Relation::Below, &["<"]),
];
const ARROWS: [&str; 6] = ["→", "->", "-->", "=>", "⇒", "⟶"];
const EXIT: [&str; 7] = [
    "exit",
    "exits",
    "exit code",
    "exit status",
    "종료",
    "종료 코드",
    "종료코드",
];
const PASSED: [&str; 5] = ["passed", "`passed`", "tests passed", "통과", "통과 테스트"];
const SUCCEEDS: [&str; 4] = ["passes", "succeeds", "통과", "성공"];
const NONE_FAILED: [&str; 5] = [
    "실패 0",
    "0 failed",
    "0 failures",
    "`failed` 0",
    "`failed`/`error` 0",
];

impl Relation {
    pub fn holds(self, found: Ordering) -> bool {
        match self {
            Self::Equal => found.is_eq(),
            Self::AtLeast => found.is_ge(),
            Self::AtMost => found.is_le(),
            Self::Above => found.is_gt(),
            Self::Below => found.is_lt(),
        }
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = RELATIONS.iter().find(|row| row.0 == *self);
        f.write_str(row.map_or("", |row| row.1[0]))
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(f, "exit {code}"),
            Self::Fails => f.write_str("fails"),
            Self::Number(relation, number) => write!(f, "{relation} {number}"),
            Self::Empty => f.write_str("empty"),
            Self::Contains(wanted) => {
                let escaped = wanted.replace('\\', "\\\\").replace('"', "\\\"");
                write!(f, "contains \"{escaped}\"")
            }
            Self::Matches(pattern) => write!(f, "matches /{pattern}/"),
            Self::Passed(relation, count) => write!(f, "passed {relation} {count}"),
            Self::NoneFailed => f.write_str("0 failed"),
            Self::Best(Direction::Lowest) => f.write_str("lowest"),
            Self::Best(Direction::Highest) => f.write_str("highest"),
        }
    }
}

impl Expect {
    /// It says what the exit status must be, in place of what the others imply.
    pub fn is_status(&self) -> bool {
        matches!(self, Self::Exit(_) | Self::Fails)
    }

    /// It reads standard output as one value.
    pub fn reads_a_value(&self) -> bool {
        matches!(self, Self::Number(..) | Self::Best(_) | Self::Empty)
    }
}

/// Reads all that follows a command: `[→] [expectation, …] [(comment)]`.
pub fn parse(tail: &str) -> Result<Vec<Expect>, String> {
    let mut rest = tail.trim();
    let mut all: Vec<Expect> = Vec::new();
    let arrow = spelled(rest, &ARROWS);
    if arrow.is_some() || !is_comment(rest) {
        rest = arrow.unwrap_or(rest);
        loop {
            let bare = number(rest).filter(|_| arrow.is_some() && all.is_empty());
            let bare = bare.map(|(n, after)| (Expect::Number(Relation::Equal, n.into()), after));
            let (expect, after) = one(rest).or(bare).ok_or_else(|| unread(rest))?;
            verify(&expect, &all)?;
            if !all.contains(&expect) {
                all.push(expect);
            }
            rest = after.trim_start();
            match rest.strip_prefix(',') {
                Some(more) => rest = more.trim_start(),
                None => break,
            }
        }
    }
    match is_comment(rest) {
        true => Ok(all),
        false => Err(unread(rest)),
    }
}

/// The text begins as an expectation does, whatever follows.
pub fn opens(text: &str) -> bool {
    let text = text.trim_start();
    spelled(text, &ARROWS).is_some() || one(text).is_some()
}

pub fn is_number(text: &str) -> bool {
    number(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// Compares two decimal numbers; `None` if either is something else.
pub fn compare(left: &str, right: &str) -> Option<Ordering> {
    if !is_number(left) || !is_number(right) {
        return None;
    }
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => Some(left.cmp(&right)),
        _ => left.parse::<f64>().ok()?.partial_cmp(&right.parse().ok()?),
    }
}

/// Between two decimal numbers, to the places that they have, so that 0.3 is 0.2 from 0.1.
pub fn difference(left: &str, right: &str) -> f64 {
    let places = |number: &str| number.split_once('.').map_or(0, |(_, part)| part.len());
    let read = |number: &str| number.parse::<f64>().unwrap_or(f64::MAX);
    let places = places(left).max(places(right)).min(30);
    read(&format!("{:.places$}", read(left) - read(right)))
}

fn unread(rest: &str) -> String {
    match rest {
        "" => "an expectation is missing at its end; write one, such as `exit 0`".into(),
        rest => format!(
            "\"{}\" is no expectation; write one such as `exit 0`, `= 3`, `contains \"ok\"` or \
             `passed ≥ 3`, and put remarks in (brackets)",
            text::line(rest, 40)
        ),
    }
}

fn verify(new: &Expect, earlier: &[Expect]) -> Result<(), String> {
    if earlier.len() >= limits::EXPECTATIONS {
        return Err(format!(
            "it has more than {} expectations; split it",
            limits::EXPECTATIONS
        ));
    }
    let status = earlier.iter().find(|old| old.is_status() && *old != new);
    match (new, status) {
        (_, Some(old)) if new.is_status() => {
            Err(format!("it has both `{old}` and `{new}`; keep one"))
        }
        (Expect::Best(_), _)
            if earlier
                .iter()
                .any(|old| matches!(old, Expect::Best(_)) && old != new) =>
        {
            Err("it has both `lowest` and `highest`; keep one".into())
        }
        (Expect::Exit(256..), _) => Err(format!("`{new}` cannot happen; a status is 0 to 255")),
        (Expect::Contains(wanted) | Expect::Matches(wanted), _) if wanted.is_empty() => Err(
            format!("`{new}` holds for any output; say what to look for"),
        ),
        (Expect::Matches(pattern), _) => regex_syntax::parse(pattern).map(drop).map_err(|fault| {
            let fault = fault.to_string();
            let cause = fault.rsplit("error: ").next().unwrap_or_default();
            format!("its pattern is not valid ({cause}); mend it, or use `contains \"text\"`")
        }),
        _ => Ok(()),
    }
}

fn one(text: &str) -> Option<(Expect, &str)> {
    let exit = || {
        let (code, rest) = number(spelled(text, &EXIT)?)?;
        Some((Expect::Exit(code.parse::<u16>().ok()?.into()), rest))
    };
    let passed = || {
        let (relation, count, rest) = comparison(spelled(text, &PASSED)?)?;
        Some((Expect::Passed(relation, count.parse().ok()?), rest))
    };
    let compared = || {
        let (relation, number, rest) = comparison(text)?;
        Some((Expect::Number(relation, number.to_owned()), rest))
    };
    let contains = || {
        let (wanted, rest) = quoted(spelled(text, &["contains"])?)?;
        Some((Expect::Contains(wanted), rest))
    };
    let matches = || {
        let (pattern, rest) = slashed(spelled(text, &["matches"])?)?;
        Some((Expect::Matches(pattern), rest))
    };
    let word = |spellings, expect| Some((expect, spelled(text, spellings)?));
    exit()
        .or_else(passed)
        .or_else(compared)
        .or_else(contains)
        .or_else(matches)
        .or_else(|| word(&SUCCEEDS, Expect::Exit(0)))
        .or_else(|| word(&NONE_FAILED, Expect::NoneFailed))
        .or_else(|| word(&["fails"], Expect::Fails))
        .or_else(|| word(&["empty"], Expect::Empty))
        .or_else(|| word(&["lowest"], Expect::Best(Direction::Lowest)))
        .or_else(|| word(&["highest"], Expect::Best(Direction::Highest)))
}

/// What follows the longest of these spellings that the text starts with, in any letter case.
fn spelled<'a>(text: &'a str, spellings: &[&str]) -> Option<&'a str> {
    let after = |spelling: &&str| {
        let (start, rest) = text.split_at_checked(spelling.len())?;
        let cut = start.ends_with(char::is_alphabetic) && rest.starts_with(char::is_alphabetic);
        (start.eq_ignore_ascii_case(spelling) && !cut).then_some(rest)
    };
    let rest = spellings
        .iter()
        .filter_map(after)
        .min_by_key(|rest| rest.len());
    rest.map(str::trim_start)
}

fn comparison(text: &str) -> Option<(Relation, &str, &str)> {
    RELATIONS.iter().find_map(|(relation, spellings)| {
        let (number, rest) = number(spelled(text, spellings)?)?;
        Some((*relation, number, rest))
    })
}

fn number(text: &str) -> Option<(&str, &str)> {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let sign = usize::from(text.starts_with(['-', '+']));
    let mut end = sign + digits(sign);
    if text[end..].starts_with('.') && digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    (end > sign).then(|| text.split_at(end))
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let mut chars = text.chars();
    let close = match chars.next()? {
        '`' => return span::take(text).map(|(code, rest)| (code.to_owned(), rest)),
        '“' | '”' => '”',
        '‘' => '’',
        quote @ ('"' | '\'') => quote,
        _ => return None,
    };
    let mut content = String::new();
    loop {
        match chars.next()? {
            c if c == close => return Some((content, chars.as_str())),
            '\\' if chars.as_str().starts_with(['\\', close]) => content.extend(chars.next()),
            c => content.push(c),
        }
    }
}

/// `/pattern/` or `/pattern/i`. A slash inside needs no escape unless the pattern could end there.
fn slashed(text: &str) -> Option<(String, &str)> {
    let body = text.strip_prefix('/')?;
    let mut escaped = false;
    for (at, c) in body.char_indices() {
        if c == '/' && !escaped {
            let after = &body[at + 1..];
            let (flags, rest) = after
                .strip_prefix('i')
                .map_or(("", after), |rest| ("(?i)", rest));
            if matches!(rest, "" | ".") || rest.starts_with(',') || rest.starts_with(" (") {
                return Some((format!("{flags}{}", &body[..at]), rest));
            }
        }
        escaped = c == '\\' && !escaped;
    }
    None
}

/// Nothing but remarks in brackets, and perhaps a full stop.
fn is_comment(text: &str) -> bool {
    let mut depth = 0_usize;
    let mut rest = text.trim_end_matches('.');
    let mut spans = true;
    while let Some(c) = rest.chars().next() {
        rest = match c {
            '`' if depth > 0 && spans => span::take(rest).map_or_else(
                || {
                    spans = false;
                    rest
                },
                |(_, after)| after,
            ),
            _ => &rest[c.len_utf8()..],
        };
        match c {
            '(' | '（' => depth += 1,
            ')' | '）' if depth > 0 => depth -= 1,
            _ if depth == 0 && !c.is_whitespace() => return false,
            _ => {}
        }
    }
    depth == 0
}

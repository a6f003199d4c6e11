//! One ledger entry: `fail ×1 · regressed: ×0 · last-evidence: "…" · tried: a, b`.

use itertools::Itertools;

use super::{Entry, Standing, patterns};
use crate::base::markdown;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Result,
    Regressed,
    Evidence,
    Tried,
    Reflection,
    /// Another tool's, or a person's.
    Unknown,
}

const LABELS: [(Kind, &str); 4] = [
    (Kind::Regressed, "regressed:"),
    (Kind::Evidence, "last-evidence:"),
    (Kind::Tried, "tried:"),
    (Kind::Reflection, "reflection:"),
];

struct Segment<'a> {
    kind: Kind,
    /// What separates it from the one before.
    gap: &'a str,
    text: &'a str,
}

/// An entry's text after its id, cut into segments.
pub struct Record<'a>(Vec<Segment<'a>>);

impl<'a> Record<'a> {
    pub fn parse(mut rest: &'a str) -> Self {
        let mut segments: Vec<Segment<'a>> = Vec::new();
        loop {
            let start = rest.trim_start_matches(is_gap);
            if start.is_empty() {
                return Self(segments);
            }
            let (kind, value) = match labelled(start) {
                Some(found) => found,
                None if segments.is_empty() => (Kind::Result, start),
                None => (Kind::Unknown, start),
            };
            let value = value.trim_start_matches(' ');
            let after = match quoted(value) {
                Some((_, after)) if kind != Kind::Tried => after,
                _ => &value[plain_end(value, kind)..],
            };
            let text = start[..start.len() - after.len()].trim_end_matches(is_gap);
            segments.push(Segment {
                kind,
                gap: &rest[..rest.len() - start.len()],
                text,
            });
            rest = &start[text.len()..];
        }
    }

    pub fn has_result(&self) -> bool {
        standing(self.value(Kind::Result).unwrap_or_default()).is_some()
    }

    pub fn entry(&self, id: &str) -> Entry {
        let result = self.value(Kind::Result).unwrap_or_default();
        let tried = self.value(Kind::Tried).map(labels).unwrap_or_default();
        Entry {
            id: id.to_owned(),
            standing: standing(result).unwrap_or_default(),
            stalls: count(result).min(tried.len() as u32),
            regressed: self
                .value(Kind::Regressed)
                .map_or(0, |value| value.parse().unwrap_or(count(value))),
            evidence: self.value(Kind::Evidence).map(unquoted),
            tried,
            reflection: self.value(Kind::Reflection).map(unquoted),
        }
    }

    /// The text for `entry`, in which segments that are unchanged or not ours stay as they are.
    pub fn rewritten(&self, entry: &Entry) -> String {
        let old = self.entry(&entry.id);
        let keeping = self.assemble(entry, |kind| {
            kind != Kind::Result && segment(kind, &old) == segment(kind, entry)
        });
        // A kept segment with a stray quote could swallow its new neighbours.
        if Record::parse(&keeping).entry(&entry.id) == *entry {
            keeping
        } else {
            self.assemble(entry, |_| false)
        }
    }

    fn assemble(&self, entry: &Entry, unchanged: impl Fn(Kind) -> bool) -> String {
        let mut text = segment(Kind::Result, entry).unwrap_or_default();
        let unknown = |own_line: bool| {
            let first_break = self.0.iter().position(|segment| segment.gap.contains('\n'));
            let (inline, below) = self.0.split_at(first_break.unwrap_or(self.0.len()));
            let side = if own_line { below } else { inline };
            side.iter().filter(|segment| segment.kind == Kind::Unknown)
        };
        for (kind, _) in LABELS {
            if kind == Kind::Tried {
                text.extend(unknown(false).flat_map(|segment| [" · ", segment.text]));
            }
            let gap = if kind == Kind::Reflection {
                "\n      "
            } else {
                " · "
            };
            match self.find(kind).filter(|_| unchanged(kind)) {
                Some(kept) => text.extend([gap, kept.text]),
                None => text.extend(segment(kind, entry).map(|fresh| format!("{gap}{fresh}"))),
            }
        }
        for (nth, segment) in unknown(true).enumerate() {
            // Unindented at a line's start, it could read as a bullet or a fence.
            let own_line = segment.gap.rsplit_once('\n');
            let placed = own_line.map_or(nth > 0, |(_, margin)| markdown::indent(margin) >= 2);
            text.extend([if placed { segment.gap } else { "\n      " }, segment.text]);
        }
        text
    }

    fn find(&self, kind: Kind) -> Option<&Segment<'a>> {
        self.0.iter().find(|segment| segment.kind == kind)
    }

    fn value(&self, kind: Kind) -> Option<&'a str> {
        let text = self.find(kind)?.text;
        Some(labelled(text).map_or(text, |found| found.1).trim())
    }
}

fn segment(kind: Kind, entry: &Entry) -> Option<String> {
    let (stalls, regressed) = (entry.stalls, entry.regressed);
    Some(match kind {
        Kind::Result => match entry.standing {
            Standing::Pass => format!("pass ×{stalls}"),
            Standing::Fail => format!("fail ×{stalls}"),
            Standing::NotRun if stalls == 0 => "not-run".to_owned(),
            Standing::NotRun => format!("not-run ×{stalls}"),
        },
        Kind::Regressed => format!("regressed: ×{regressed}"),
        Kind::Evidence => format!("last-evidence: {}", quote(entry.evidence.as_ref()?)),
        Kind::Reflection => format!("reflection: {}", quote(entry.reflection.as_ref()?)),
        Kind::Tried if !entry.tried.is_empty() => {
            let label = |label: &String| {
                let plain = label
                    .chars()
                    .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
                if plain && !is_placeholder(label) && !label.ends_with('-') {
                    label.clone()
                } else {
                    quote(label)
                }
            };
            format!("tried: {}", entry.tried.iter().map(label).join(", "))
        }
        Kind::Tried | Kind::Unknown => return None,
    })
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || matches!(c, '·' | '•' | '|' | ',' | ';')
}

fn labelled(text: &str) -> Option<(Kind, &str)> {
    LABELS.iter().find_map(|&(kind, label)| {
        let (start, rest) = text.split_at_checked(label.len())?;
        start.eq_ignore_ascii_case(label).then_some((kind, rest))
    })
}

/// Where an unquoted value ends: at its line's end, at a label, or (except in `tried:`) at a dot.
fn plain_end(value: &str, kind: Kind) -> usize {
    let mut rest = value;
    while let Some(c) = rest.chars().next() {
        let next = &rest[c.len_utf8()..];
        let dot = c == '·' && kind != Kind::Tried && next.starts_with(' ');
        if c == '\n'
            || dot
            || (is_gap(c) && labelled(next).is_some())
            || (rest.len() == value.len() && labelled(rest).is_some())
        {
            break;
        }
        rest = quoted(rest)
            .filter(|_| kind == Kind::Tried)
            .map_or(next, |found| found.1);
    }
    value.len() - rest.len()
}

/// The inside of the quotation that opens `text`, and what follows. Other tools leave inner quotes
/// unescaped, so only one that ends a segment closes it.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix(['"', '“'])?;
    let mut chars = inside.char_indices();
    let mut last = None;
    while let Some((at, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if c == '"' || (c == '”' && text.starts_with('“')) {
            let after = &inside[at + c.len_utf8()..];
            let next = after.trim_start_matches(' ');
            last = Some((&inside[..at], after));
            if next.is_empty()
                || next.starts_with(is_gap)
                || labelled(next.trim_start_matches(['-', ' '])).is_some()
            {
                break;
            }
        }
    }
    last.or(Some((inside, "")))
}

fn quote(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace(['\n', '\r'], " "))
}

fn unquoted(value: &str) -> String {
    let inside = quoted(value).map_or(value, |found| found.0);
    let joined = if inside.contains('\n') {
        markdown::unwrapped(inside)
    } else {
        inside.to_owned()
    };
    let pieces = joined.split("\\\\");
    pieces.map(|piece| piece.replace("\\\"", "\"")).join("\\")
}

fn standing(result: &str) -> Option<Standing> {
    let words = markdown::keyword(result);
    let opens = |starts: &[&str]| starts.iter().any(|start| words.starts_with(start));
    if opens(&["pass", "통과"]) {
        Some(Standing::Pass)
    } else if opens(&["fail", "실패"]) {
        Some(Standing::Fail)
    } else {
        opens(&["not-run", "pending", "waiting", "blocked", "미실행"]).then_some(Standing::NotRun)
    }
}

/// The number in `×2` or `x2`.
fn count(text: &str) -> u32 {
    let number = |after: &str| {
        let mut runs = after.trim_start().split(|c: char| !c.is_ascii_digit());
        runs.next()?.parse().ok()
    };
    text.split(['×', 'x', 'X'])
        .skip(1)
        .find_map(number)
        .unwrap_or(0)
}

fn is_placeholder(label: &str) -> bool {
    matches!(markdown::keyword(label).as_str(), "" | "none" | "없음")
}

/// The labels of `tried:`. Commas and dots inside a label's brackets are its own.
fn labels(list: &str) -> Vec<String> {
    let mut rest = list
        .strip_prefix('[')
        .and_then(|list| list.strip_suffix(']'))
        .unwrap_or(list);
    let mut labels = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_gap);
        if rest.is_empty() {
            return labels;
        }
        if let Some((_, after)) = quoted(rest) {
            labels.push(unquoted(rest));
            rest = after;
            continue;
        }
        let (label, after) = patterns::first_item(rest, |c| matches!(c, ',' | '·'));
        labels.extend((!is_placeholder(label)).then(|| label.trim().to_owned()));
        rest = after;
    }
}

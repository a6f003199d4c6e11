//! The bullets of `## Authorized replan scope`: limits that loopui keeps, and notes for the agent.

use super::list::{ListEditor, Wanted};
use super::outline::{Bullet, Outline, Part};
use super::{Fault, Scope, classes, patterns};
use crate::base::{markdown, text};
use crate::shell::safety::Policy;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Paths,
    Protect,
    Classes,
    Halt,
    Allow,
}

const RULES: [(Rule, &str); 5] = [
    (Rule::Paths, "paths"),
    (Rule::Protect, "protect"),
    (Rule::Classes, "always-halt action classes"),
    (Rule::Halt, "always-halt"),
    (Rule::Allow, "allow"),
];

pub struct Row<'a> {
    bullet: &'a Bullet<'a>,
    /// `None` for a note.
    rule: Option<Rule>,
    values: Vec<String>,
}

fn rule(text: &str) -> Option<(Rule, &str)> {
    let (key, value) = markdown::field(text).filter(|_| !text.starts_with('\\'))?;
    let rule = match key.as_str() {
        "paths" => Rule::Paths,
        "protect" => Rule::Protect,
        "always-halt-action-classes" | "always-halt-classes" => Rule::Classes,
        "always-halt" => Rule::Halt,
        "allow" => Rule::Allow,
        _ => return None,
    };
    Some((rule, value))
}

pub fn is_rule(text: &str) -> bool {
    rule(text).is_some() || near_miss(text).is_some()
}

/// Whether this is plainly a `paths:` or `protect:` line, wherever it stands.
pub fn is_limit(text: &str) -> bool {
    matches!(rule(text), Some((Rule::Paths | Rule::Protect, list)) if are_paths(list))
}

fn are_paths(list: &str) -> bool {
    let is_path = |path: &String| path.contains('/') || patterns::looks_like_path(path);
    patterns::read(list).is_ok_and(|paths| paths.iter().any(is_path))
}

/// The key that this text probably meant to have.
fn near_miss(text: &str) -> Option<&'static str> {
    if text.starts_with('\\') {
        return None;
    }
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let no_colon = ["paths", "protect"]
        .into_iter()
        .find(|key| word.eq_ignore_ascii_case(key));
    if no_colon.is_some() && are_paths(rest.trim_start_matches('=')) {
        return no_colon;
    }
    let (key, _) = markdown::field(text)?;
    let near = |name, edits| strsim::osa_distance(&key, name) <= edits;
    match key.as_str() {
        "project" | "product" | "protocol" => None,
        "allowed-paths" | "only-paths" => Some("paths"),
        "protected-files" | "protected-paths" | "protect-files" | "protect-paths" => {
            Some("protect")
        }
        _ if near("paths", 1) => Some("paths"),
        _ if near("protect", 2) => Some("protect"),
        _ if near("always-halt", 2) => Some("always-halt"),
        _ => None,
    }
}

pub fn read<'a>(outline: &'a Outline<'a>) -> Result<Vec<Row<'a>>, Fault> {
    let row = |bullet: &'a Bullet<'a>| {
        let text = outline.text(bullet);
        let Some((rule, value)) = rule(&text) else {
            if let Some(key) = near_miss(&text) {
                let message =
                    "this looks like a limit but is not spelt as one, so it would not count";
                return Err(bullet.fault(message, format!("begin it with `{key}:`, or reword it")));
            }
            let note = markdown::unwrapped(&text);
            let note = note.strip_prefix('\\').unwrap_or(&note);
            return Ok(Row {
                bullet,
                rule: None,
                values: Vec::from_iter((!note.is_empty()).then(|| note.to_owned())),
            });
        };
        let values = match rule {
            Rule::Paths | Rule::Protect => patterns::read(value).map_err(|item| {
                bullet.fault(
                    format!("\"{}\" may be one path or several", text::line(&item, 60)),
                    "put commas between paths, and backticks around one that holds a space",
                )
            })?,
            Rule::Classes => classes::read(&items(value).join(" · ")),
            Rule::Halt | Rule::Allow => items(value)
                .iter()
                .flat_map(|item| commands(item))
                .collect(),
        };
        Ok(Row {
            bullet,
            rule: Some(rule),
            values,
        })
    };
    outline
        .section(Part::Scope)
        .bullets
        .iter()
        .map(row)
        .collect()
}

/// A value as one line, or one for each bullet that is nested in it.
fn items(value: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for line in value.lines() {
        match (markdown::bullet(line), items.last_mut()) {
            (None, Some(last)) => last.extend([" ", line.trim()]),
            (body, _) => items.push(body.unwrap_or(line).trim().to_owned()),
        }
    }
    items
}

/// Code spans with commas between them, or else one command.
fn commands(mut list: &str) -> Vec<String> {
    let mut found = Vec::new();
    while let Some((code, rest)) = markdown::leading_span(list) {
        found.push(code.to_owned());
        list = rest.trim_start_matches([' ', ',', '·']);
    }
    if found.is_empty() {
        found.push(patterns::read_one(list));
    }
    found
}

pub fn gather(rows: &[Row<'_>]) -> Scope {
    let of = |rule| rows.iter().filter(move |row| row.rule == rule);
    let values = |rule| of(rule).flat_map(|row| row.values.clone()).collect();
    let classes = match of(Some(Rule::Classes)).next() {
        Some(_) => values(Some(Rule::Classes)),
        None => Policy::default().classes,
    };
    Scope {
        notes: values(None),
        paths: values(Some(Rule::Paths)),
        protect: values(Some(Rule::Protect)),
        safety: Policy {
            classes,
            patterns: values(Some(Rule::Halt)),
            allowed: values(Some(Rule::Allow)),
        },
    }
}

pub fn write(mut editor: ListEditor<'_>, rows: &[Row<'_>], old: &Scope, new: &Scope) {
    let of = |rule| rows.iter().filter(move |row| row.rule == rule);
    if old.notes != new.notes {
        let notes: Vec<_> = of(None)
            .filter_map(|row| Some((row.bullet, row.values.first()?.clone())))
            .collect();
        editor.set_values(&notes, &new.notes, |note| {
            let note = markdown::unwrapped(note);
            let escape = if is_rule(&note) || note.starts_with('\\') {
                "\\"
            } else {
                ""
            };
            format!("{escape}{note}")
        });
    }
    for (rule, key) in RULES {
        let (old, mut new) = (values(rule, old), values(rule, new));
        if old == new {
            continue;
        }
        let bullets: Vec<_> = of(Some(rule)).map(|row| row.bullet).collect();
        let mut wanted = Vec::new();
        if matches!(rule, Rule::Halt | Rule::Allow) {
            let mut rows = of(Some(rule)).filter(|row| !row.values.is_empty());
            while let Some(value) = new.first() {
                let mut ahead = rows.clone();
                let kept = ahead.find(|row| new.starts_with(&row.values));
                rows = if kept.is_some() { ahead } else { rows };
                let fresh = || Wanted::New(format!("{key}: {}", patterns::write_one(value)));
                wanted.push(kept.map_or_else(fresh, |row| Wanted::Same(row.bullet)));
                new = &new[kept.map_or(1, |row| row.values.len())..];
            }
        } else {
            let list = if rule == Rule::Classes {
                classes::write
            } else {
                patterns::write
            };
            let line = |values| format!("{key}: {}", list(values));
            let annotated = bullets.iter().any(|bullet| bullet.body != line(old));
            match (bullets.first(), new.strip_prefix(old)) {
                // What a person wrote by hand stays, and the addition gets a line of its own.
                (Some(_), Some(added)) if annotated && !old.is_empty() => {
                    wanted.extend(bullets.iter().map(|bullet| Wanted::Same(bullet)));
                    wanted.push(Wanted::New(line(added)));
                }
                _ if new.is_empty() && rule != Rule::Classes => {}
                (Some(first), _) => wanted.push(Wanted::Changed(first, line(new))),
                (None, _) => wanted.push(Wanted::New(line(new))),
            }
        }
        editor.set(&bullets, wanted);
    }
}

fn values(rule: Rule, scope: &Scope) -> &[String] {
    match rule {
        Rule::Paths => &scope.paths,
        Rule::Protect => &scope.protect,
        Rule::Classes => &scope.safety.classes,
        Rule::Halt => &scope.safety.patterns,
        Rule::Allow => &scope.safety.allowed,
    }
}

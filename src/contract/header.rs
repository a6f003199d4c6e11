//! The title and the `key: value` lines under it.

use std::ops::Range;
use std::str::FromStr;

use super::outline::Outline;
use super::{
    Fault, ListReading, OnDoubt, Polish, Progress, Terms, WallKind, WallLine, amount, patterns,
};
use crate::base::markdown::{self, Edits, Line};
use crate::base::text;

/// In the order in which they are written, each with what it takes.
const KEYS: [(&str, &str); 19] = [
    ("started", "a date"),
    ("replan-round", "a whole number, such as `0`"),
    ("replan-cap", "a whole number, such as `3`"),
    ("cap-per", "`loop` or `task`"),
    ("progress-rounds", "a whole number, such as `40`, or `none`"),
    ("on-block", "`halt` or `collect`"),
    ("doubts", "`hold` or `report`"),
    (
        "budget-tokens",
        "a whole number, such as `2000000`, or `none`",
    ),
    ("budget-usd", "an amount, such as `7.50`, or `none`"),
    (
        "budget-time",
        "a time with its unit, such as `8h` or `1h 30m`, or `none`",
    ),
    ("budget-turns", "a whole number, such as `40`, or `none`"),
    ("review", "`minor`, `important`, `critical` or `none`"),
    ("polish", "`fix` or `report-only`, then any paths"),
    ("task-order", "`listed` or `forge`"),
    ("task-list", "a path"),
    (
        "list-reading",
        "`structured`, `flat`, or `tag` and a Taskmaster tag's name",
    ),
    ("charter", "a path"),
    (
        "spent",
        "figures such as `3 turns · 41m 5s · 12000 tokens · $1.84`",
    ),
    ("wall", "`none`, or a wall"),
];

/// A known key's place in the text.
pub struct Field<'a> {
    key: &'static str,
    lines: Range<usize>,
    /// The line up to its value.
    lead: &'a str,
}

pub fn read<'a>(
    outline: &Outline<'a>,
    terms: &mut Terms,
    progress: &mut Progress,
) -> Result<Vec<Field<'a>>, Fault> {
    let lines = &outline.document.lines;
    terms.goal = goal(lines[outline.title]).to_owned();
    if terms.goal.is_empty() {
        return Err(Fault::new(
            outline.title,
            "the title names no goal",
            "write `# LOOP — ` and the goal",
        ));
    }
    let mut fields: Vec<Field<'a>> = Vec::new();
    for (at, &line) in lines[..outline.header_end].iter().enumerate() {
        if fields.last().is_some_and(|field| field.lines.contains(&at)) {
            continue;
        }
        let Some((name, value)) = pair(line) else {
            continue;
        };
        let Some(&(key, wanted)) = KEYS.iter().find(|row| row.0 == name) else {
            refuse_near_miss(at, &name, value)?;
            continue;
        };
        if let Some(earlier) = fields.iter().find(|field| field.key == key) {
            let message = format!("`{key}` is already set on line {}", earlier.lines.start + 1);
            return Err(Fault::new(at, message, "keep one of the two lines"));
        }
        let end = if key == "wall" {
            wrapped_end(outline, at)
        } else {
            at + 1
        };
        let whole =
            markdown::unwrapped(&format!("{value}\n{}", outline.document.text(at + 1..end)));
        set(key, &whole, terms, progress).ok_or_else(|| {
            let shown = text::line(value, 60);
            Fault::new(
                at,
                format!("`{key}` cannot be \"{shown}\""),
                format!("it takes {wanted}"),
            )
        })?;
        let line = line.text.trim_end();
        fields.push(Field {
            key,
            lines: at..end,
            lead: &line[..line.len() - value.len()],
        });
    }
    Ok(fields)
}

pub fn write(
    outline: &Outline<'_>,
    fields: &[Field<'_>],
    old: (&Terms, &Progress),
    new: (&Terms, &Progress),
    edits: &mut Edits,
) {
    if old.0.goal != new.0.goal {
        let hashes = "#".repeat(
            outline.document.lines[outline.title]
                .heading()
                .map_or(1, |found| found.0),
        );
        let title = format!("{hashes} LOOP — {}", markdown::unwrapped(&new.0.goal));
        edits.replace(outline.title..outline.title + 1, title);
    }
    let mut place = outline.title + 1;
    for (key, _) in KEYS {
        let field = fields.iter().find(|field| field.key == key);
        place = field.map_or(place, |field| field.lines.end);
        let value = get(key, new.0, new.1);
        if value == get(key, old.0, old.1) {
            continue;
        }
        match (field, value.as_deref().map(markdown::unwrapped)) {
            (Some(field), Some(value)) => {
                let gap = if field.lead.ends_with(char::is_whitespace) {
                    ""
                } else {
                    " "
                };
                edits.replace(field.lines.clone(), format!("{}{gap}{value}", field.lead));
            }
            (Some(field), None) => edits.remove(field.lines.clone()),
            (None, Some(value)) => {
                edits.insert(wrapped_end(outline, place - 1), format!("{key}: {value}"));
            }
            (None, None) => {}
        }
    }
}

/// A budget or a wall below the header would silently count for nothing.
pub fn refuse_misplaced(lines: &[Line<'_>], extent: Range<usize>) -> Result<(), Fault> {
    for at in extent.filter(|&at| lines[at].text.starts_with(char::is_alphabetic)) {
        if let Some((name, value)) = pair(lines[at])
            && KEYS.iter().any(|row| row.0 == name)
            && fits(&name, value)
        {
            let message = format!("`{name}` is below the header, so it would not count");
            return Err(Fault::new(
                at,
                message,
                "move it up, between the title and the first heading",
            ));
        }
    }
    Ok(())
}

fn goal(title: Line<'_>) -> &str {
    let title = title.heading().map_or("", |found| found.1);
    let rest = title
        .split_at_checked(4)
        .filter(|(word, _)| word.eq_ignore_ascii_case("loop"));
    match rest.map(|(_, rest)| rest.trim_start()) {
        Some("") => "",
        Some(rest) => rest
            .strip_prefix("--")
            .or(rest.strip_prefix(['—', '–', '-', ':']))
            .map_or(title, str::trim),
        None => title,
    }
}

fn pair(line: Line<'_>) -> Option<(String, &str)> {
    if line.literal || line.heading().is_some() {
        return None;
    }
    let text = line.bullet().unwrap_or(line.text);
    markdown::field(text).or_else(|| {
        let (key, value) = text.split_once('=')?;
        Some((markdown::keyword(key), value.trim()))
    })
}

/// The end of the lines that are indented under this one.
fn wrapped_end(outline: &Outline<'_>, at: usize) -> usize {
    let lines = &outline.document.lines;
    let depth = markdown::indent(lines[at].text) + 2;
    let continues = |line: Line<'_>| {
        let is_field = pair(line).is_some_and(|(name, _)| KEYS.iter().any(|row| row.0 == name));
        markdown::indent(line.text) >= depth && !line.text.trim().is_empty() && !is_field
    };
    (at + 1..outline.header_end)
        .find(|&next| !continues(lines[next]))
        .unwrap_or(outline.header_end)
}

/// Other tools' keys and prose are allowed, but not a misspelling that would drop a setting.
fn refuse_near_miss(at: usize, name: &str, value: &str) -> Result<(), Fault> {
    let meant = match name {
        "budget-spent" => None,
        "cap" | "max-rounds" | "max-replans" => Some("replan-cap"),
        "budget" if amount::dollars(value).is_some() => Some("budget-usd"),
        "budget-cost" | "budget-dollars" | "max-cost" => Some("budget-usd"),
        "max-turns" => Some("budget-turns"),
        "max-tokens" => Some("budget-tokens"),
        "max-time" | "budget-hours" | "budget-minutes" => Some("budget-time"),
        _ => KEYS
            .iter()
            .map(|row| (strsim::osa_distance(name, row.0), row.0))
            .min()
            .and_then(|(distance, key)| {
                let near = distance <= if key.len() < 8 { 1 } else { 2 };
                (near && (key.len() > 9 || fits(key, value))).then_some(key)
            }),
    };
    let reversed = || {
        KEYS.iter()
            .map(|row| row.0)
            .find(|key| name.split('-').eq(key.split('-').rev()))
    };
    match meant.or_else(reversed) {
        Some(key) => Err(Fault::new(
            at,
            format!("`{name}` is no key of a contract, so it would not count"),
            format!("did you mean `{key}`?"),
        )),
        None => Ok(()),
    }
}

/// Whether this value shows that a line was meant as that key, and is not prose.
fn fits(key: &str, value: &str) -> bool {
    match key {
        "started" | "spent" => false,
        "task-list" | "charter" => value.contains('.') && !value.contains(' '),
        "wall" => WallLine::parse(value)
            .is_some_and(|wall| wall.kind() != WallKind::Halted || wall.name() == "halted"),
        _ => {
            !is_none(value)
                && set(
                    key,
                    value,
                    &mut Terms::new("", vec![]),
                    &mut Progress::default(),
                )
                .is_some()
        }
    }
}

fn is_none(value: &str) -> bool {
    ["", "none", "off"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
}

fn optional<T>(value: &str, read: impl Fn(&str) -> Option<T>) -> Option<Option<T>> {
    if is_none(value) {
        Some(None)
    } else {
        read(value).map(Some)
    }
}

/// `None` where the key does not take this value.
fn set(key: &str, value: &str, terms: &mut Terms, progress: &mut Progress) -> Option<()> {
    let bare = patterns::without_remark(value).trim_matches(['`', '*', '"', '\'', '“', '”']);
    let small = |text: &str| u32::try_from(amount::whole(text)?).ok();
    let path = |text: &str| Some(patterns::read_one(text));
    match key {
        "started" => terms.started = (!value.is_empty()).then(|| value.to_owned()),
        "replan-round" => progress.round = small(bare)?,
        "replan-cap" => terms.cap = small(bare)?,
        "cap-per" => terms.cap_per = word(bare)?,
        "progress-rounds" => terms.progress_rounds = optional(bare, small)?,
        "on-block" => terms.on_block = word(bare)?,
        "doubts" => terms.doubts = optional(bare, word)?.unwrap_or_default(),
        "budget-tokens" => terms.budget.tokens = optional(bare, amount::tokens)?,
        "budget-usd" => terms.budget.usd = optional(bare, amount::dollars)?,
        "budget-time" => terms.budget.time = optional(bare, amount::time)?,
        "budget-turns" => terms.budget.turns = optional(bare, small)?,
        "review" => terms.review = optional(bare, word)?,
        "polish" => terms.polish = optional(value, polish)?,
        "task-order" => terms.task_order = word(bare)?,
        "task-list" => terms.task_list = optional(value, path)?,
        "list-reading" => terms.list_reading = ListReading::named(bare)?,
        "charter" => terms.charter = optional(value, path)?,
        "spent" => progress.spent = optional(value, amount::read_spent)?,
        _ => progress.wall = WallLine::parse(value),
    }
    Some(())
}

/// `None` where the key needs no line.
fn get(key: &str, terms: &Terms, progress: &Progress) -> Option<String> {
    match key {
        "started" => terms.started.clone(),
        "replan-round" => Some(progress.round.to_string()),
        "replan-cap" => Some(terms.cap.to_string()),
        "cap-per" => Some(terms.cap_per.to_string()),
        "progress-rounds" => terms.progress_rounds.map(|most| most.to_string()),
        "on-block" => Some(terms.on_block.to_string()),
        "doubts" => (terms.doubts == OnDoubt::Hold).then(|| "hold".to_owned()),
        "budget-tokens" => terms.budget.tokens.map(|tokens| tokens.to_string()),
        "budget-usd" => terms.budget.usd.map(|usd| usd.to_string()),
        "budget-time" => terms.budget.time.map(amount::write_time),
        "budget-turns" => terms.budget.turns.map(|turns| turns.to_string()),
        "review" => terms.review.map(|floor| floor.name().to_owned()),
        "polish" => terms.polish.as_ref().map(|polish| {
            let mode = if polish.report_only {
                "report-only"
            } else {
                "fix"
            };
            format!("{mode} {}", patterns::write(&polish.paths))
        }),
        "task-order" => Some(terms.task_order.to_string()),
        "task-list" => terms.task_list.as_deref().map(patterns::write_path),
        "list-reading" => Some(terms.list_reading.name()),
        "charter" => terms.charter.as_deref().map(patterns::write_path),
        "spent" => progress.spent.as_ref().map(amount::write_spent),
        _ => Some(
            progress
                .wall
                .as_ref()
                .map_or("none".to_owned(), WallLine::to_string),
        ),
    }
}

fn word<T: FromStr>(value: &str) -> Option<T> {
    value.parse().ok()
}

fn polish(value: &str) -> Option<Polish> {
    let (mode, paths) = value.split_once(char::is_whitespace).unwrap_or((value, ""));
    let report_only = match mode.to_lowercase().as_str() {
        "fix" => false,
        "report-only" => true,
        _ => return None,
    };
    Some(Polish {
        report_only,
        paths: patterns::read(paths).ok()?,
    })
}

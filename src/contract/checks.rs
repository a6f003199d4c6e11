//! The bullets of `## Stop-condition checks`: a box, an id and a check's text.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::Fault;
use super::list::{ListEditor, Wanted};
use super::outline::{Bullet, Outline, Part};
use crate::base::{limits, markdown};
use crate::check::Check;

pub struct Row<'a> {
    pub bullet: &'a Bullet<'a>,
    pub id: &'a str,
    pub text: String,
    pub ticked: bool,
}

/// Such as `C1`, `K12` or `AC-3b`.
pub fn is_check_id(word: &str) -> bool {
    let number = word.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let letters = word.len() - number.len();
    let number = number.strip_prefix('-').unwrap_or(number);
    let suffix = number.trim_start_matches(|c: char| c.is_ascii_digit());
    (1..=4).contains(&letters)
        && (1..=6).contains(&(number.len() - suffix.len()))
        && suffix.len() <= 1
        && suffix.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Whether a line opens with an id and its punctuation, after any box.
pub fn is_check(line: &str) -> bool {
    let text = markdown::checkbox(line).map_or(line, |found| found.1);
    split_id(text).is_some_and(|(id, _)| {
        text.trim_start_matches('*')[id.len()..].starts_with(['.', ':', '*'])
    })
}

/// The id, and the text after its punctuation.
fn split_id(text: &str) -> Option<(&str, &str)> {
    let bold = text.starts_with("**");
    let text = text.trim_start_matches('*');
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let (id, rest) = text.split_at(end.unwrap_or(text.len()));
    let unbold = |text| {
        if bold {
            str::trim_start_matches(text, '*')
        } else {
            text
        }
    };
    let rest = unbold(rest);
    let rest = match rest.strip_prefix(['.', ':', ')', '：']) {
        Some(rest) => unbold(rest),
        None if rest.is_empty() || rest.starts_with(char::is_whitespace) => {
            rest.trim_start().trim_start_matches(['—', '–', '-', ':'])
        }
        None => return None,
    };
    is_check_id(id).then(|| (id, rest.trim()))
}

pub fn read<'a>(outline: &'a Outline<'a>) -> Result<Vec<Row<'a>>, Fault> {
    let bullets = &outline.section(Part::Checks).bullets;
    let boxes = bullets
        .iter()
        .any(|bullet| markdown::checkbox(bullet.body).is_some());
    let mut seen = HashMap::new();
    let mut rows = Vec::new();
    for bullet in bullets {
        let boxed = markdown::checkbox(bullet.body);
        let body = boxed.map_or(bullet.body, |found| found.1);
        let Some((id, first)) = split_id(body) else {
            let is_remark = boxes && boxed.is_none() && !body.starts_with(['`', '[']);
            if is_remark || body.is_empty() || body.starts_with("~~") {
                continue;
            }
            let hint = format!(
                "begin it with a box and an id, as in `- [ ] C{}. `",
                rows.len() + 1
            );
            return Err(bullet.fault("this check has no id", hint));
        };
        if let Some(line) = seen.insert(id.to_lowercase(), bullet.lines.start + 1) {
            let message = format!("the id {id} is already used on line {line}");
            return Err(bullet.fault(message, "give each check an id of its own"));
        }
        if rows.len() == limits::CHECKS {
            let message = format!("there are more than {} checks", limits::CHECKS);
            return Err(bullet.fault(message, "let one script run several of them"));
        }
        let below = outline
            .document
            .text(bullet.lines.start + 1..bullet.lines.end);
        let ticked = boxed.is_some_and(|found| found.0);
        rows.push(Row {
            bullet,
            id,
            text: unindented(&format!("{first}\n{below}")),
            ticked,
        });
    }
    Ok(rows)
}

pub fn write(
    mut editor: ListEditor<'_>,
    outline: &Outline<'_>,
    rows: &[Row<'_>],
    checks: &[Check],
    ticked: &BTreeSet<String>,
) {
    let by_id: HashMap<_, _> = rows.iter().map(|row| (row.id, row)).collect();
    let wanted = checks.iter().map(|check| {
        let ticked = ticked.contains(&check.id);
        let fresh = || {
            let mark = if ticked { 'x' } else { ' ' };
            format!("[{mark}] {}. {}", check.id, indented(&check.text))
        };
        match by_id.get(check.id.as_str()) {
            None => Wanted::New(fresh()),
            Some(row) if row.text != check.text => Wanted::Changed(row.bullet, fresh()),
            Some(row) if row.ticked == ticked => Wanted::Same(row.bullet),
            Some(row) => {
                let text = outline.text_at_margin(row.bullet);
                Wanted::Changed(row.bullet, markdown::with_box(&text, &text, ticked))
            }
        }
    });
    let old = rows.iter().map(|row| row.bullet).collect_vec();
    editor.set(&old, wanted.collect());
}

/// A check's text as a bullet holds it: every line but the first is indented, to stay in the bullet.
pub fn indented(text: &str) -> String {
    realigned(text, "\n      ")
}

/// A bullet's text as a check holds it.
pub fn unindented(text: &str) -> String {
    realigned(text, "\n")
}

fn realigned(text: &str, between: &str) -> String {
    let lines = text.split(['\n', '\r']).map(str::trim).enumerate();
    let kept = lines.filter(|&(nth, line)| nth == 0 || !line.is_empty());
    kept.map(|(_, line)| line).join(between)
}

//! A Markdown checklist: Spec Kit's and SpecForge's `tasks.md`, `fix_plan.md`, `backlog.md`.

use super::parsed::Item;
use crate::base::markdown::{self, Document};
use crate::base::{Error, Result};
use crate::check::Check;
use crate::contract::is_check_id;
use crate::task::Draft;

/// Every box outside code fences and comments.
pub fn items(name: &str, text: &str) -> Result<Vec<Item>> {
    let document = Document::new(text, usize::MAX);
    let boxed = |at: usize| {
        let body = document.lines[at].bullet()?;
        let (done, rest) = task_box(body)?;
        (!rest.is_empty()).then_some((body, done, rest))
    };
    let hidden = |at: &usize| {
        document.lines[*at..]
            .iter()
            .any(|line| markdown::bullet(line.text).and_then(task_box).is_some())
    };
    if let Some(at) = document.unclosed.filter(hidden) {
        let message = format!(
            "{name}:{}: this code fence or comment is never closed, so it hides tasks",
            at + 1
        );
        return Err(Error::usage(message).hint("close it or delete it"));
    }
    let mut items = Vec::new();
    let mut heading = None;
    for (at, line) in document.lines.iter().enumerate() {
        heading = line.heading().map(|found| found.1).or(heading);
        let Some((body, done, first)) = boxed(at) else {
            continue;
        };
        let depth = markdown::indent(line.text);
        let below = (at + 1..document.lines.len()).take_while(|&next| {
            let text = document.lines[next].text;
            boxed(next).is_none() && (text.trim().is_empty() || markdown::indent(text) > depth)
        });
        let details = document.text(at + 1..at + 1 + below.count());
        let (title, verify) = split_verify(first.trim_end());
        let place = heading.map(|heading| format!("\n\nIt is listed under \"{heading}\"."));
        let goal = format!("{title}\n{details}").trim_end().to_owned() + &place.unwrap_or_default();
        let inside = body.as_ptr().addr() - text.as_ptr().addr() + 1;
        items.push(Item {
            key: task_id(title).unwrap_or(title).to_owned(),
            done,
            draft: Draft {
                title: title.to_owned(),
                goal,
                verify,
                ..Draft::default()
            },
            mark: inside..inside + body.find(']').map_or(0, |end| end - 1),
            flipped: if done { " " } else { "x" },
        });
    }
    Ok(items)
}

/// People mark an item that they have begun with `[~]` or `[/]`. It is still open.
fn task_box(body: &str) -> Option<(bool, &str)> {
    let begun = || body.strip_prefix("[~]").or(body.strip_prefix("[/]"));
    markdown::checkbox(body).or_else(|| Some((false, begun()?.trim_start())))
}

/// loop-eng's backlog gives an item's command as `… | verify: make test`.
fn split_verify(item: &str) -> (&str, Vec<String>) {
    let split = item.match_indices('|').find_map(|(at, _)| {
        let (key, command) = item[at + 1..].split_once(':')?;
        let is_verify = key.trim().eq_ignore_ascii_case("verify") && !command.trim().is_empty();
        is_verify.then(|| (item[..at].trim_end(), vec![Check::typed("", command).text]))
    });
    split.unwrap_or((item, Vec::new()))
}

/// Such as `T012` or `T020a`.
fn task_id(title: &str) -> Option<&str> {
    let word = title
        .split_whitespace()
        .next()?
        .trim_matches(['*', '[', ']', ':', '.']);
    (word.starts_with('T') && is_check_id(word)).then_some(word)
}

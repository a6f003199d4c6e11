//! A Markdown list read as bare boxes: each is a task, wherever it stands.

use super::fields::split_verify;
use super::item::{Item, List, Mark};
use super::outline::refuse_unclosed;
use crate::base::Result;
use crate::base::markdown::{self, Document};
use crate::contract::is_check_id;
use crate::task::Draft;

pub fn read(name: &str, text: &str) -> Result<List> {
    let document = Document::new(text, usize::MAX);
    let boxed = |at: usize| {
        let body = document.lines[at].bullet()?;
        let (done, rest) = task_box(body)?;
        (!rest.is_empty()).then_some((body, done, rest))
    };
    refuse_unclosed(name, &document, |line| {
        markdown::bullet(line).and_then(task_box).is_some()
    })?;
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
            line: at + 1,
            done,
            draft: Draft {
                title: title.to_owned(),
                goal,
                verify,
                ..Draft::default()
            },
            marks: vec![Mark {
                bytes: inside..inside + body.find(']').map_or(0, |end| end - 1),
                done,
                opposite: if done { " " } else { "x" },
            }],
            ..Item::default()
        });
    }
    Ok(List {
        opening: document.text(0..items.first().map_or(0, |first| first.line - 1)),
        items,
        notes: Vec::new(),
    })
}

/// People mark an item that they have begun with `[~]` or `[/]`. It is still open.
fn task_box(body: &str) -> Option<(bool, &str)> {
    let begun = || body.strip_prefix("[~]").or(body.strip_prefix("[/]"));
    markdown::checkbox(body).or_else(|| Some((false, begun()?.trim_start())))
}

/// Such as `T012` or `T020a`.
fn task_id(title: &str) -> Option<&str> {
    let word = title
        .split_whitespace()
        .next()?
        .trim_matches(['*', '[', ']', ':', '.']);
    (word.starts_with('T') && is_check_id(word)).then_some(word)
}

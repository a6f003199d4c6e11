//! Ralph's `prd.json`: user stories, each with a `passes` flag.

use std::ops::Range;

use serde_json::Value;

use super::list::Item;
use crate::base::{Error, Result};
use crate::task::Draft;

const STORIES: &str = "userStories";

pub fn items(name: &str, text: &str, prd: &Value) -> Result<Vec<Item>> {
    let refuse = |why: &str| {
        Error::usage(format!("{name} is JSON, but no Ralph prd.json: {why}"))
            .hint("it needs `userStories`, each with a `title` and `passes` set to true or false")
    };
    let stories = prd[STORIES]
        .as_array()
        .ok_or_else(|| refuse("it has no `userStories`"))?;
    let flags = flags(text);
    let item = |(nth, story): (usize, &Value)| {
        let field = |key: &str| match &story[key] {
            Value::Number(number) => number.to_string(),
            other => other.as_str().unwrap_or_default().trim().to_owned(),
        };
        let (id, title) = (field("id"), field("title"));
        let mark = flags.get(nth).cloned().filter(|_| !title.is_empty());
        let mark = mark.ok_or_else(|| refuse(&format!("story {} has no title", nth + 1)))?;
        let done = match story.get("passes") {
            None => false,
            Some(flag) => flag
                .as_bool()
                .ok_or_else(|| refuse(&format!("story {} has `passes`: {flag}", nth + 1)))?,
        };
        let criteria = story["acceptanceCriteria"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let goal = [title.clone(), field("description"), field("notes")];
        let draft = Draft {
            title: format!("{id} {title}").trim().to_owned(),
            goal: goal
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("\n"),
            steps: criteria.map(String::from).collect(),
            ..Draft::default()
        };
        let flipped = match (mark.is_empty(), done) {
            (true, _) => "\"passes\": true,",
            (false, true) => "false",
            (false, false) => "true",
        };
        Ok(Item {
            key: if id.is_empty() { title } else { id },
            done,
            draft,
            mark,
            flipped,
        })
    };
    stories.iter().enumerate().map(item).collect()
}

/// Where each story's `passes` value is in this valid JSON; without one, where it could go.
/// Serialising the value again would lose the file's own layout.
fn flags(text: &str) -> Vec<Range<usize>> {
    let mut flags: Vec<Range<usize>> = Vec::new();
    let (mut depth, mut in_stories, mut at) = (0, false, 0);
    while let Some(offset) = text[at..].find(['"', '{', '}', '[', ']']) {
        let start = at + offset;
        at = start + 1;
        match text.as_bytes()[start] {
            b'"' => {
                let mut strings =
                    serde_json::Deserializer::from_str(&text[start..]).into_iter::<String>();
                let Some(Ok(key)) = strings.next() else { break };
                at = start + strings.byte_offset();
                let Some(value) = text[at..]
                    .trim_start()
                    .strip_prefix(':')
                    .map(str::trim_start)
                else {
                    continue;
                };
                if depth == 1 {
                    in_stories = key == STORIES;
                } else if let (3, true, "passes", Some(flag)) =
                    (depth, in_stories, key.as_str(), flags.last_mut())
                {
                    let start = text.len() - value.len();
                    *flag =
                        start..start + value.bytes().take_while(u8::is_ascii_alphabetic).count();
                }
            }
            b'{' | b'[' => {
                depth += 1;
                if depth == 3 && in_stories {
                    flags.push(at..at);
                }
            }
            _ => depth -= 1,
        }
    }
    flags
}

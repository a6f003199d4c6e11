//! Ralph's `prd.json`: user stories, each with a `passes` flag.

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::{ast, parse_to_ast};
use serde_json::Value;

use super::parsed::Item;
use crate::base::{Error, Result, text};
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
    let flags = flags(text).unwrap_or_default();
    let item = |(nth, story): (usize, &Value)| {
        let field = |key: &str| match &story[key] {
            Value::Number(number) => number.to_string(),
            other => text::plain(other.as_str().unwrap_or_default())
                .trim()
                .to_owned(),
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
        let criteria = match &story["acceptanceCriteria"] {
            Value::Array(criteria) => criteria.as_slice(),
            Value::Null => &[],
            one => std::slice::from_ref(one),
        };
        let step = |criterion: &Value| {
            criterion
                .as_str()
                .map_or_else(|| criterion.to_string(), String::from)
        };
        let goal = [title.clone(), field("description"), field("notes")];
        let draft = Draft {
            title: format!("{id} {title}").trim().to_owned(),
            goal: goal
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("\n"),
            steps: criteria.iter().map(step).collect(),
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
fn flags(text: &str) -> Option<Vec<Range<usize>>> {
    let json = text::without_bom(text);
    let bom = text.len() - json.len();
    let root = parse_to_ast(json, &Default::default(), &Default::default())
        .ok()?
        .value?;
    let flag = |story| {
        let place = match property(story, "passes") {
            Some(flag) => flag.start()..flag.end(),
            None => story.start() + 1..story.start() + 1,
        };
        bom + place.start..bom + place.end
    };
    let stories = property(&root, STORIES)?.as_array()?;
    Some(stories.elements.iter().map(flag).collect())
}

/// Of two with one name the last counts, as it does for serde.
fn property<'a>(object: &'a ast::Value<'a>, name: &str) -> Option<&'a ast::Value<'a>> {
    let mut properties = object.as_object()?.properties.iter();
    Some(&properties.rfind(|it| it.name.as_str() == name)?.value)
}

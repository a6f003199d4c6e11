//! One item in JSON. The tools agree on what an item has, and differ in what they call it.

use serde_json::Value;

use super::fields;
use super::item::{Item, Role};
use crate::base::markdown::keyword;
use crate::base::text;
use crate::task::Draft;

/// Each with the words that introduce it to the agent.
const BODY: [(&str, &str); 6] = [
    ("description", ""),
    ("details", ""),
    ("design", "Design: "),
    ("testStrategy", "How to test it: "),
    ("verify", "Verify: "),
    ("notes", ""),
];
const STEPS: [&str; 3] = ["acceptanceCriteria", "acceptance_criteria", "steps"];
const NEEDS: [&str; 5] = [
    "dependsOn",
    "depends_on",
    "dependencies",
    "blockedBy",
    "blocked_by",
];

#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a Value);

impl<'a> Record<'a> {
    /// `None` where it has nothing to serve as a title.
    pub fn item(self, id: &str, line: usize) -> Option<Item> {
        let title =
            Some(self.text(&["title", "name", "description"])).filter(|it| !it.is_empty())?;
        let body = BODY.iter().filter_map(|&(key, lead)| {
            let part = self.text(&[key]);
            (!part.is_empty() && part != title).then(|| format!("\n{lead}{part}"))
        });
        let status = keyword(&self.text(&["status"]));
        let verify = self
            .values(&["verify"])
            .filter_map(|value| fields::checks(&spelt(value)));
        Some(Item {
            key: if id.is_empty() { &title } else { id }.to_owned(),
            id: Some(if id.is_empty() { &title } else { id }.to_lowercase()),
            line,
            role: match status.as_str() {
                "deferred" | "cancelled" | "canceled" | "skipped" | "wontfix" | "pinned" => {
                    Role::LeftOut(format!("whose status is {status}"))
                }
                _ => Role::Work,
            },
            done: matches!(
                status.as_str(),
                "done" | "closed" | "complete" | "completed" | "passing" | "passed"
            ),
            draft: Draft {
                title: format!("{id} {title}").trim().to_owned(),
                goal: title.clone() + &body.collect::<String>(),
                steps: self.values(&STEPS).map(spelt).collect(),
                verify: verify.flatten().collect(),
                ..Draft::default()
            },
            ..Item::default()
        })
    }

    pub fn needs(self) -> impl Iterator<Item = String> {
        self.values(&NEEDS).map(spelt).filter(|id| !id.is_empty())
    }

    /// The first of these that holds a string or a number.
    pub fn text(self, keys: &[&str]) -> String {
        let values = keys.iter().map(|key| &self.0[key]);
        let mut texts = values
            .filter(|it| it.is_string() || it.is_number())
            .map(spelt);
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// What these hold, be it one value or an array of them.
    pub fn values(self, keys: &'a [&'a str]) -> impl Iterator<Item = &'a Value> {
        keys.iter().flat_map(move |key| match &self.0[key] {
            Value::Array(values) => values.as_slice(),
            Value::Null => &[],
            one => std::slice::from_ref(one),
        })
    }
}

fn spelt(value: &Value) -> String {
    match value {
        Value::String(words) => text::plain(words).trim().to_owned(),
        other => other.to_string(),
    }
}

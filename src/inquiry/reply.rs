//! The agent's replies to `inquire` turns, as docs/agents.md gives them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::draft::verify_entry;
use crate::base::text;
use crate::check::lint::Lens;
use crate::task::Draft;

/// Each stage reads the fields that it asked for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub checks: Vec<Proposal>,
    pub questions: Vec<Question>,
    pub unfit: Line,
    pub findings: Vec<Finding>,
    pub tasks: Vec<Plan>,
    pub items: Vec<Item>,
    pub goal: Line,
    pub run: Code,
    pub why: Line,
    pub check: Line,
    pub files: Vec<File>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct File {
    pub path: Line,
    pub text: Code,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Proposal {
    pub check: Code,
    #[serde(default)]
    pub why: Line,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Question {
    pub question: Line,
    #[serde(default)]
    pub recommended: Line,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub check: Line,
    lens: Line,
    pub problem: Line,
    pub rewrite: Code,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// For a task list: the item's number.
    pub item: usize,
    pub title: Line,
    #[serde(deserialize_with = "one_or_many")]
    steps: Vec<Line>,
    #[serde(deserialize_with = "one_or_many")]
    paths: Vec<Line>,
    #[serde(deserialize_with = "one_or_many")]
    verify: Vec<Code>,
}

/// A roadmap's item: loopable as it is, split into parts, or deferred.
#[derive(Clone, Debug, Deserialize)]
pub struct Item {
    #[serde(flatten)]
    pub plan: Plan,
    #[serde(default)]
    pub split: Vec<Plan>,
    #[serde(default)]
    pub deferred: Line,
}

/// Prose, made safe to show on one line.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Line(pub String);

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self(text::line(&text, 1000))
    }
}

/// A check, never cut short, and without the characters that could hide a part of it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Code(pub String);

impl From<String> for Code {
    fn from(text: String) -> Self {
        Self(text::plain(&text).trim().to_owned())
    }
}

/// The text, unless it is empty.
pub fn given(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

impl Reply {
    pub fn read(mut json: Value) -> Result<Self, String> {
        drop_blanks(&mut json);
        if !json.is_object() {
            return Err("it is not a JSON object".into());
        }
        serde_json::from_value(json).map_err(|fault| text::line(&fault.to_string(), 200))
    }
}

impl Finding {
    pub fn lens(&self) -> Lens {
        let name = self.lens.0.to_lowercase().replace([' ', '_'], "-");
        serde_json::from_value(name.into()).unwrap_or(Lens::Proxy)
    }
}

impl Plan {
    pub fn draft(self) -> Draft {
        let lines = |lines: Vec<Line>| lines.into_iter().filter_map(|line| given(line.0)).collect();
        let verify = self.verify.into_iter().filter_map(|code| given(code.0));
        Draft {
            goal: self.title.0.clone(),
            title: self.title.0,
            steps: lines(self.steps),
            paths: lines(self.paths),
            verify: verify.map(|entry| verify_entry(&entry)).collect(),
            ..Draft::default()
        }
    }
}

/// Models write `null` or `false` for a field that does not apply.
fn drop_blanks(json: &mut Value) {
    let filled = |value: &mut Value| {
        drop_blanks(value);
        !matches!(value, Value::Null | Value::Bool(false))
    };
    match json {
        Value::Object(fields) => fields.retain(|_, value| filled(value)),
        Value::Array(items) => items.retain_mut(filled),
        _ => {}
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    let many = match Value::deserialize(from)? {
        many @ Value::Array(_) => many,
        one => Value::Array(vec![one]),
    };
    serde_json::from_value(many).map_err(serde::de::Error::custom)
}

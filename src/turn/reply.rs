//! The JSON that an agent replies with, for each role that the engine gives it.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Outcome;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Build {
    pub summary: String,
    #[serde(deserialize_with = "one_or_many")]
    pub verify: Vec<String>,
    pub blocked: Option<Blocked>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Blocked {
    pub kind: String,
    pub reason: String,
    pub proposal: Option<String>,
}

/// The reply of a `plan` turn, and of a `reflect` turn, which has no plans.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Plans {
    pub reflections: BTreeMap<String, String>,
    pub plans: Vec<Proposal>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Proposal {
    pub title: String,
    #[serde(deserialize_with = "one_or_many")]
    pub checks: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub steps: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    pub in_scope: Option<bool>,
    #[serde(deserialize_with = "one_or_many")]
    pub actions: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Consult {
    pub advice: String,
    pub decision: String,
    pub reversible: bool,
    pub in_scope: bool,
}

/// `findings` is required: silence is no approval.
#[derive(Debug, Deserialize)]
pub struct Review {
    pub findings: Vec<Claim>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub file: String,
    pub line: Option<u32>,
    pub severity: String,
    pub summary: String,
    pub scenario: String,
    pub optional: bool,
    pub public_contract: bool,
}

#[derive(Debug, Deserialize)]
pub struct Refute {
    pub confirmed: bool,
    #[serde(default)]
    pub public_contract: bool,
}

impl Outcome {
    /// The reply in the shape that its role asks for, or what is wrong with it.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, String> {
        let mut value = self.reply.clone().ok_or("there was no reply")??;
        drop_nulls(&mut value);
        serde_json::from_value(value).map_err(|fault| fault.to_string())
    }
}

/// Models write `null` as often as they leave a field out.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of strings")]
    enum Strings {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Strings::deserialize(input)? {
        Strings::One(one) => vec![one],
        Strings::Many(many) => many,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn replied(value: Value) -> Outcome {
        Outcome {
            reply: Some(Ok(value)),
            ..Outcome::default()
        }
    }

    #[test]
    fn nulls_and_lone_strings_are_read_as_meant() {
        let reply = replied(json!({"summary": null, "verify": "make test", "blocked": null}));
        let build: Build = reply.read().unwrap();
        assert_eq!(
            (build.verify, build.blocked.is_none()),
            (vec!["make test".to_owned()], true)
        );
    }

    #[test]
    fn a_review_must_list_its_findings() {
        let fault = replied(json!({"summary": "fine"}))
            .read::<Review>()
            .unwrap_err();
        assert_eq!(fault, "missing field `findings`");
    }
}

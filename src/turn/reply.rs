//! The JSON that an agent replies with, for each role that the engine gives it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Outcome, Role};

/// Each field is read by itself, so that a fault in one cannot hide `blocked`.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Value")]
pub struct Build {
    pub summary: String,
    /// What is left of the task.
    pub unfinished: Option<String>,
    /// What the person should know, or doubt.
    pub caveats: String,
    pub verify: Vec<String>,
    pub blocked: Option<Blocked>,
}

/// What a blocked builder needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    Decision,
    /// It holds that a check is wrong, or contradicts the goal.
    OtherCheck,
    Permission,
    Verification,
}

#[derive(Debug)]
pub struct Blocked {
    pub need: Need,
    pub reason: String,
    pub proposal: Option<String>,
}

impl From<Value> for Build {
    fn from(reply: Value) -> Self {
        let said = |name| {
            let value = Some(&reply[name]).filter(|said| !says_no(said))?;
            Some(one_or_many(value).map_or_else(|_| as_text(value), |all| all.join(" ")))
        };
        Self {
            unfinished: said("unfinished"),
            caveats: said("caveats").unwrap_or_default(),
            summary: as_text(&reply["summary"]),
            verify: one_or_many(&reply["verify"]).unwrap_or_default(),
            blocked: Blocked::of(&reply),
        }
    }
}

impl Blocked {
    /// In whatever shape: an object, a list, a sentence, or `true` with the fields beside it.
    fn of(reply: &Value) -> Option<Self> {
        let said = Some(&reply["blocked"]).filter(|said| !says_no(said))?;
        let fields = said.get(0).unwrap_or(said);
        let field = |name: &str| {
            let value = fields.get(name).or(reply.get(name));
            value.map(as_text).filter(|text| !text.trim().is_empty())
        };
        let kind = field("kind").unwrap_or_else(|| as_text(fields));
        let kind = kind
            .trim_matches(|c: char| !c.is_alphabetic())
            .to_lowercase();
        let need = match kind {
            _ if kind.starts_with("safety") => Need::Permission,
            _ if kind.starts_with("unverifiable") => Need::Verification,
            _ if kind.starts_with("check") => Need::OtherCheck,
            _ => Need::Decision,
        };
        let reason = field("reason").or_else(|| match fields {
            Value::Bool(_) => field("summary"),
            Value::Object(only) if only.len() == 1 && only.contains_key("kind") => None,
            other => Some(as_text(other)),
        });
        Some(Self {
            need,
            reason: reason.unwrap_or_default(),
            proposal: field("proposal"),
        })
    }
}

/// How models say that a field does not apply.
const NO: [&str; 9] = [
    "",
    "0",
    "false",
    "no",
    "none",
    "null",
    "n/a",
    "nothing",
    "not blocked",
];

fn says_no(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(says_no),
        Value::Object(fields) => fields.values().all(says_no),
        other => {
            let text = as_text(other).trim().trim_end_matches('.').to_lowercase();
            NO.contains(&text.as_str())
        }
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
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

/// `findings` is required, so that an empty reply does not count as approval.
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
    /// For a doubt: the person's words that excuse it.
    #[serde(default)]
    pub quote: String,
    #[serde(default)]
    pub public_contract: bool,
}

impl Outcome {
    /// What the reply comes to, in its own words where it has any.
    pub fn gist(&self, role: Role) -> Option<String> {
        Some(match role {
            Role::Build => {
                let reply: Build = self.read().ok()?;
                match (reply.blocked, reply.unfinished) {
                    (Some(blocked), _) => format!("blocked: {}", blocked.reason),
                    (None, Some(left)) if reply.summary.is_empty() => format!("unfinished: {left}"),
                    _ => reply.summary,
                }
            }
            Role::Plan => {
                let Plans { plans, .. } = self.read().ok()?;
                plans.iter().map(|it| &it.title).join("; ")
            }
            Role::Reflect => self.read::<Plans>().ok()?.reflections.values().join("; "),
            Role::Consult => {
                let reply: Consult = self.read().ok()?;
                format!("{} {}", reply.decision, reply.advice)
            }
            Role::Review => match self.read::<Review>().ok()?.findings {
                claims if claims.is_empty() => "no findings".to_owned(),
                claims => claims.iter().map(|it| &it.summary).join("; "),
            },
            Role::Refute if self.read::<Refute>().ok()?.confirmed => "confirmed".to_owned(),
            Role::Refute => "refuted".to_owned(),
            Role::Inquire => return None,
        })
    }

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
    fn blocked_counts_in_any_shape() {
        let read = |reply| replied(reply).read::<Build>().unwrap().blocked;
        let fields = json!({"kind": "Safety (prod-data)", "reason": "drops it"});
        for reply in [
            json!({"blocked": fields, "summary": ["a"], "verify": {"b": 1}}),
            json!({"blocked": [fields]}),
            json!({"blocked": {"kind": ["safety"], "why": "drops it"}}),
            json!({"blocked": "safety: drops it"}),
            json!({"blocked": true, "kind": "safety", "summary": "drops it"}),
        ] {
            let blocked = read(reply.clone()).unwrap();
            assert_eq!(blocked.need, Need::Permission, "{reply}");
            assert!(blocked.reason.contains("drops it"), "{reply}");
        }
        for no in [
            json!(false),
            json!("None"),
            json!("None."),
            json!("Not blocked"),
            json!([]),
            json!({"kind": ""}),
        ] {
            assert!(read(json!({"blocked": no})).is_none(), "{no}");
        }
    }

    #[test]
    fn a_review_must_list_its_findings() {
        let fault = replied(json!({"summary": "fine"}))
            .read::<Review>()
            .unwrap_err();
        assert_eq!(fault, "missing field `findings`");
    }
}

//! Values that need more care than their TOML type gives them.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use toml::Value;

use crate::base::{limits, time};

/// Reads `90s`, `10m`, `1h 30m`.
pub fn duration(text: &str) -> Result<Duration, String> {
    match time::read(text) {
        Some(Duration::ZERO) => Err("a time must be more than zero".to_owned()),
        Some(span) if span > limits::TIME => Err("a time must be at most a year".to_owned()),
        Some(span) => Ok(span),
        None => Err(NO_TIME.to_owned()),
    }
}

const NO_TIME: &str = r#"expected a time with its unit, such as "90s", "10m" or "2h""#;

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Time(pub Duration);

impl TryFrom<Value> for Time {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        duration(value.as_str().ok_or(NO_TIME)?).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Percent(pub u8);

impl TryFrom<Value> for Percent {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value.as_integer().map(u8::try_from) {
            Some(Ok(percent @ 1..=100)) => Ok(Self(percent)),
            _ => Err("expected a whole number from 1 to 100"),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Command(pub String);

impl TryFrom<String> for Command {
    type Error = &'static str;

    fn try_from(command: String) -> Result<Self, Self::Error> {
        match command.trim() {
            "" => Err("expected a shell command"),
            _ => Ok(Self(command)),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct ProjectPath(String);

impl TryFrom<String> for ProjectPath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        let is_plain = |part: &str| !matches!(part, "" | "." | ".." | "~" | ".git");
        match path.split('/').all(is_plain) && !path.contains('*') {
            true => Ok(Self(path.to_owned())),
            false => Err(r#"expected a path in the project, such as ".env", with no wildcard"#),
        }
    }
}

impl From<ProjectPath> for String {
    fn from(path: ProjectPath) -> Self {
        path.0
    }
}

/// A path that is absolute, from `~/`, or from the project's root.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Place(pub PathBuf);

impl TryFrom<String> for Place {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        let in_other_home = path.starts_with('~') && path.split('/').next() != Some("~");
        if path.trim().is_empty() || path.contains(['$', '*', '\0']) || in_other_home {
            return Err(r#"expected a path such as "~/data", with no variable or wildcard"#);
        }
        Ok(Self(path.into()))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Server(pub String);

impl TryFrom<String> for Server {
    type Error = &'static str;

    fn try_from(address: String) -> Result<Self, Self::Error> {
        match address.split_once("://") {
            Some(("http" | "https", _)) => Ok(Self(address.trim_end_matches('/').to_owned())),
            _ => Err(r#"expected an address such as "https://ntfy.sh""#),
        }
    }
}

/// ntfy allows 64 characters, and the topic of replies adds six.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Topic(pub String);

impl TryFrom<String> for Topic {
    type Error = &'static str;

    fn try_from(topic: String) -> Result<Self, Self::Error> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        match topic.len() <= 58 && topic.chars().all(is_plain) {
            true => Ok(Self(topic)),
            false => Err("expected at most 58 letters, digits, dashes and underscores"),
        }
    }
}

/// One string, or a list of them.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"expected a key such as "p", or a list of keys"#
)]
pub enum Keys {
    One(String),
    Many(Vec<String>),
}

impl From<Keys> for Vec<String> {
    fn from(keys: Keys) -> Self {
        match keys {
            Keys::One(key) => vec![key],
            Keys::Many(keys) => keys,
        }
    }
}

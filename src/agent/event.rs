//! What a CLI reports of its turn, in the same terms for all of them.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use crate::base::text;
use crate::turn::Usage;

#[derive(Clone, Debug, PartialEq)]
pub enum CliEvent {
    /// It is past its start-up and at work.
    Began,
    /// A whole message of the model's.
    Said(String),
    /// The next piece of one.
    Saying(String),
    /// The message with this text sums up the context, and is no answer. It may come before or
    /// after that message.
    Compacted(String),
    /// A tool call, in a few words.
    Did(String),
    /// The ids of a tool call and of the message that it came in.
    Called { call: String, message: String },
    /// Something to show, of no further meaning.
    Note(String),
    /// A request failed, and the CLI will make it again after this delay.
    Retrying(String, Duration),
    /// A dialog waits.
    Asks(String),
    /// One request's usage. A later report with the same id replaces it.
    Spent(Option<String>, Usage),
    /// The whole turn's usage so far.
    Total(Usage),
    Quota {
        window: String,
        percent: f64,
        reset: Timestamp,
    },
    /// The usage limit that it has hit resets then.
    Resets(Timestamp),
    /// More events are in this file.
    Follow(PathBuf),
    /// The model has finished its answer.
    Ended,
    /// The CLI has given up, in these words.
    Failed(Failure, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// A usage limit, an overload or a lost network: waiting helps.
    Transient,
    /// No login, no credit, no such model: only a person can help.
    Permanent,
    Unknown,
}

impl Failure {
    fn of_status(status: u64) -> Self {
        match status {
            401..=404 => Self::Permanent,
            408 | 429 | 500..=599 => Self::Transient,
            _ => Self::Unknown,
        }
    }

    /// Classifies the CLI's own error message. Never give it the model's or a command's words.
    pub fn of_error(status: Option<u64>, message: &str) -> Self {
        let message = message.to_lowercase();
        let has = |words: &str| words.split('|').any(|word| message.contains(word));
        // An empty account answers 429 or 400, and no wait fills it.
        let is_empty = has("insufficient_quota|credit balance|quota exceeded. check your plan")
            // OpenAI's words for that are Google's for a limit of a minute or a day.
            || (has("exceeded your current quota")
                && !has("google|gemini|vertex|resource_exhausted|for metric|retry in"));
        if is_empty {
            return Self::Permanent;
        }
        static STATUS: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(r"(?:status|code|error)[[:^word:]]{1,6}([45][0-9]{2})(?-u:\b)")
        });
        let quoted = || STATUS.captures(&message)?[1].parse().ok();
        match status.or_else(quoted).map(Self::of_status) {
            Some(known @ (Self::Transient | Self::Permanent)) => known,
            _ if has("unauthorized|authenticat|api key|api_key|/login|log in|sign in") => {
                Self::Permanent
            }
            _ if has("limit reached|usage limit|spend limit|rate limit|ratelimit|quota")
                || has("too many requests|overloaded|at capacity|high demand|unavailable")
                || has("connect|network|fetch failed|timed out|timeout|internalserver") =>
            {
                Self::Transient
            }
            _ => Self::Unknown,
        }
    }
}

impl CliEvent {
    pub fn failed(status: Option<u64>, message: &str) -> Self {
        Self::Failed(Failure::of_error(status, message), message.to_owned())
    }

    /// A tool call, named with the argument that says most about it.
    pub fn did(tool: &str, input: &Value) -> Self {
        let keys = ["command", "file_path", "filePath", "pattern", "path", "url"];
        let subject = keys.into_iter().find_map(|key| input[key].as_str());
        Self::Did(format!("{tool} {}", subject.unwrap_or_default()))
    }

    pub fn quota(window: &str, percent: Option<f64>, reset: &Value) -> Option<Self> {
        Some(Self::Quota {
            window: window.to_owned(),
            percent: percent?,
            reset: epoch(reset)?,
        })
    }

    /// How the pane shows it in a one-shot run.
    pub fn shown(&self) -> Option<String> {
        let marked = |style: u8, mark: char, words: &str| {
            format!(
                "\r\n\x1b[{style}m{mark} {}\x1b[m\r\n",
                text::line(words, 400)
            )
        };
        let prose = |words: &str| text::plain(words).replace('\n', "\r\n");
        match self {
            Self::Said(words) => Some(format!("\r\n{}\r\n", prose(words.trim()))),
            Self::Saying(words) => Some(prose(words)),
            Self::Did(words) => Some(marked(1, '›', words)),
            Self::Note(words) | Self::Retrying(words, _) => Some(marked(2, ' ', words)),
            Self::Failed(_, words) => Some(marked(31, '✗', words)),
            _ => None,
        }
    }
}

/// A line as JSON; `Null` if it is not JSON, so that any key can be looked up.
pub fn json(line: &str) -> Value {
    serde_json::from_str(line).unwrap_or_default()
}

pub fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The sum of those of these counts that are there.
pub fn sum(value: &Value, keys: &[&str]) -> Option<u64> {
    let counts = keys.iter().filter_map(|key| value[key].as_u64());
    counts.reduce(u64::saturating_add)
}

pub fn epoch(value: &Value) -> Option<Timestamp> {
    let seconds = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    Timestamp::from_second(seconds.ceil() as i64).ok()
}

#[cfg(test)]
mod tests {
    use super::Failure::{Permanent, Transient, Unknown};
    use super::*;

    #[test]
    fn failures_are_told_apart_by_what_would_help() {
        for (status, message, kind) in [
            (Some(401), "mock error", Permanent),
            (Some(429), "check your API key's plan", Transient),
            (Some(429), "insufficient_quota", Permanent),
            (Some(400), "Credit balance is too low", Permanent),
            (Some(400), "prompt is too long", Unknown),
            (None, "unexpected status 401 Unauthorized", Permanent),
            (None, r#"[API Error: {"code":503}]"#, Transient),
            (Some(529), "", Transient),
            (None, "You’ve hit your usage limit.", Transient),
            (None, "Selected model is at capacity.", Transient),
            (None, "Unable to connect to API", Transient),
            (None, "Not logged in · Please run /login", Permanent),
        ] {
            assert_eq!(Failure::of_error(status, message), kind, "{message}");
        }
    }

    #[test]
    fn one_sentence_is_an_empty_account_at_openai_and_a_limit_at_google() {
        let quota = "You exceeded your current quota, please check your plan and billing details.";
        for (before, after, kind) in [
            ("", "", Permanent),
            ("litellm.RateLimitError: OpenAIException - ", "", Permanent),
            ("", " See https://ai.google.dev/gemini-api/docs", Transient),
            ("", " Please retry in 20.04s.", Transient),
            (
                "litellm.RateLimitError: VertexAIException - ",
                "",
                Transient,
            ),
        ] {
            let message = format!("{before}{quota}{after}");
            assert_eq!(Failure::of_error(Some(429), &message), kind, "{message}");
        }
    }

    #[test]
    fn the_models_words_cannot_steer_the_pane() {
        let said = CliEvent::Said("a\x1b]7501;state=done\x1b\\\nb".into());
        assert_eq!(said.shown().unwrap(), "\r\na\r\nb\r\n");
    }
}

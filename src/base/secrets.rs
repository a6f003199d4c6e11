//! Masks the values of environment variables that look secret.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Env, Error, Result, text};

/// A shorter value would also be found in text that has nothing to do with it.
const SHORTEST: usize = 8;
const MASK: &str = "[masked ";
/// The usual values for local services, which are ordinary words in their output too.
const PLACEHOLDERS: &str =
    "postgres password changeme localhost rabbitmq minioadmin development production disabled";

/// Each value with its mask, the longest first.
#[derive(Clone, Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn of(env: &Env) -> Self {
        static URL_PASSWORD: LazyLock<Regex> =
            LazyLock::new(|| text::pattern(r"://[^/:@\s]*:([^/@\s]+)@"));
        let mut all = Vec::new();
        for (name, value) in env.iter() {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            let in_url = value
                .contains("://")
                .then(|| URL_PASSWORD.captures(&value)?.get(1));
            let mut parts = Vec::from_iter(in_url.flatten().map(|it| it.as_str()));
            if is_secret_name(&name) && !(value.starts_with('/') && Path::new(&*value).exists()) {
                parts.extend(value.lines().map(str::trim));
            }
            parts.retain(|part| part.len() >= SHORTEST && !is_one_of(part, PLACEHOLDERS));
            for part in parts {
                let json = Value::from(part).to_string();
                let forms = [part, &json[1..json.len() - 1]];
                all.extend(forms.map(|form| (form.to_owned(), format!("{MASK}${name}]"))));
            }
        }
        all.sort_by_key(|(value, _)| Reverse(value.len()));
        all.dedup_by(|a, b| a.0 == b.0);
        Self(all)
    }

    pub fn has_mask(text: &str) -> bool {
        text.contains(MASK)
    }

    /// The variable whose value is in this text.
    fn found_in(&self, text: &str) -> Option<&str> {
        let (_, mask) = self.0.iter().find(|(value, _)| text.contains(value))?;
        Some(mask.trim_start_matches(MASK).trim_end_matches(']'))
    }

    /// A contract may be committed, so it must hold no secret. Masking one would break its command.
    pub fn refuse_in_contract<'a>(
        &self,
        typed: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        let Some(name) = typed.into_iter().find_map(|text| self.found_in(text)) else {
            return Ok(());
        };
        let hint = format!("write {name} in its place; in a shell, inside single quotes");
        Err(Error::usage(format!("the contract would hold the value of {name}")).hint(hint))
    }

    pub fn mask(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask_bytes(text.as_bytes())).into_owned()
    }

    pub fn mask_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let mut bytes = Cow::Borrowed(bytes);
        for (value, mask) in &self.0 {
            let (mut masked, mut done) = (Vec::new(), 0);
            for at in memchr::memmem::find_iter(&bytes, value) {
                masked.extend_from_slice(&bytes[done..at]);
                masked.extend_from_slice(mask.as_bytes());
                done = at + value.len();
            }
            if done > 0 {
                masked.extend_from_slice(&bytes[done..]);
                bytes = Cow::Owned(masked);
            }
        }
        bytes
    }

    pub fn mask_json(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.mask_json(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.mask_json(it)),
            _ => {}
        }
    }

    /// For a stream: masks `pending` and takes it, but for an end that may begin a secret.
    pub fn take_masked(&self, pending: &mut Vec<u8>) -> Vec<u8> {
        let values = || self.0.iter().map(|(value, _)| value.as_bytes());
        let longest = values().next().map_or(0, <[u8]>::len);
        let mut cut = pending.len();
        // Going back, a secret that reaches past the cut moves the cut to its own start.
        for at in (0..pending.len()).rev() {
            if cut - at > longest {
                break;
            }
            let rest = &pending[at..];
            let overlaps = |value: &[u8]| {
                at + value.len() > cut && (value.starts_with(rest) || rest.starts_with(value))
            };
            if values().any(overlaps) {
                cut = at;
            }
        }
        let masked = self.mask_bytes(&pending[..cut]).into_owned();
        pending.drain(..cut);
        masked
    }
}

fn is_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_secret = |word: &str| {
        is_one_of(
            word,
            "KEY KEYS PASS PWD PAT AUTH AUTHORIZATION JWT DSN COOKIE WEBHOOK SECRETS CREDENTIALS",
        ) || "TOKEN SECRET PASSWORD PASSWD PASSPHRASE APIKEY CREDENTIAL"
            .split(' ')
            .any(|it| word.ends_with(it))
    };
    let last = name.rsplit('_').next().unwrap_or_default();
    name.split('_').any(is_secret)
        && !is_one_of(
            last,
            "FILE PATH DIR SOCK NAME USER USERNAME HOST DOMAIN TYPE MODE METHOD PROVIDER ENABLED ALGORITHM PREFIX HEADER",
        )
        && !name.starts_with("GIT_CONFIG_KEY_")
        && name != "PWD"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(pairs: &[(&str, &str)]) -> Secrets {
        Secrets::of(
            &pairs
                .iter()
                .fold(Env::default(), |env, (name, value)| env.with(name, value)),
        )
    }

    #[test]
    fn secret_names_are_told_from_their_lookalikes() {
        let secret = "API_TOKEN npm_config__authToken PGPASSWORD MYSQL_PWD AWS_SECRET_ACCESS_KEY SLACK_WEBHOOK_URL GITHUB_PAT";
        for name in secret.split(' ') {
            assert!(is_secret_name(name), "{name}");
        }
        let plain = "PATH PWD GIT_AUTHOR_EMAIL MAX_TOKENS SSH_AUTH_SOCK KEYBOARD TOKEN_FILE GIT_CONFIG_KEY_0";
        for name in plain.split(' ') {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn a_value_is_masked_in_each_of_its_forms() {
        let secrets = secrets(&[
            ("A_KEY", "first-line\nsecond\"line"),
            ("DATABASE_URL", "postgres://me:made-up-word@db/app"),
            ("B_PASSWORD", "postgres"),
            ("C_TOKEN", "short"),
        ]);
        assert_eq!(
            secrets.mask(r#"first-line "second\"line" postgres://me:made-up-word@db short"#),
            r#"[masked $A_KEY] "[masked $A_KEY]" postgres://me:[masked $DATABASE_URL]@db short"#
        );
    }

    #[test]
    fn a_stream_is_masked_wherever_it_is_cut() {
        let secrets = secrets(&[("A_KEY", "abcd-1234-a"), ("B_KEY", "abcd-1234-a-longer")]);
        let whole = "x abcd-1234-a abcd-1234-a-longer abcd-12 abcd-1234-a.\n";
        for size in 1..whole.len() {
            let (mut pending, mut masked) = (Vec::new(), Vec::new());
            for chunk in whole.as_bytes().chunks(size) {
                pending.extend(chunk);
                masked.extend(secrets.take_masked(&mut pending));
            }
            assert_eq!(
                String::from_utf8(masked).unwrap(),
                secrets.mask(whole),
                "{size}"
            );
        }
    }
}

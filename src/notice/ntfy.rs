//! The two calls that loopui makes to an ntfy server: publish, and listen.

use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::RequestBuilder;

use super::Message;
use crate::base::{Env, Error, Result};
use crate::settings::Ntfy;

const PUBLISH_LIMIT: Duration = Duration::from_secs(20);
/// A connection that has died in silence is given up after this long, and made again.
const LISTEN_LIMIT: Duration = Duration::from_mins(2);
/// Of one connection. Anyone may be able to write to the topic of replies.
const LISTEN_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    /// What the phone posts to the topic of replies.
    pub code: String,
}

/// One line of a topic's stream, or what the server says of a notice that it took.
#[derive(Deserialize)]
pub struct Entry {
    /// By the server's clock.
    pub time: u64,
    #[serde(default)]
    pub message: String,
}

#[derive(Clone)]
pub struct Client {
    ntfy: Ntfy,
    token: Option<String>,
}

impl Client {
    pub fn new(ntfy: Ntfy, env: &Env) -> Self {
        // It fails only if this has been done before.
        #[expect(deprecated, reason = "the other provider takes minutes to compile")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let token = env.text("NTFY_TOKEN").map(String::from);
        Self { ntfy, token }
    }

    /// A button carries no token, since every reader of the notice can see it.
    pub fn publish(&self, message: &Message, buttons: &[Button]) -> Result<Entry> {
        let action = |Button { label, code }: &Button| {
            json!({
                "action": "http",
                "label": label,
                "url": self.replies(),
                "body": code,
                "clear": true,
            })
        };
        let notice = json!({
            "topic": self.ntfy.topic,
            "title": message.title,
            "message": message.body,
            "actions": buttons.iter().map(action).collect::<Value>(),
        });
        let request = self.prepare(ureq::post(format!("{}/", self.ntfy.server)), PUBLISH_LIMIT);
        let response = request.send(notice.to_string());
        let text = response.and_then(|mut it| it.body_mut().read_to_string());
        serde_json::from_str(&text.map_err(|why| self.failure(why))?)
            .map_err(|_| self.failure("its answer is not ntfy's"))
    }

    /// The replies from `since` on, as they come, until the connection ends.
    pub fn listen(&self, since: u64) -> Result<impl Iterator<Item = Entry>> {
        let request = ureq::get(format!("{}/json?since={since}", self.replies()));
        let response = self.prepare(request, LISTEN_LIMIT).call();
        let body = response.map_err(|why| self.failure(why))?.into_body();
        let lines = BufReader::new(body.into_reader().take(LISTEN_BYTES)).lines();
        let lines = lines.map_while(Result::ok);
        Ok(lines.filter_map(|line| serde_json::from_str(&line).ok()))
    }

    fn replies(&self) -> String {
        format!("{}/{}-reply", self.ntfy.server, self.ntfy.topic)
    }

    fn prepare<B>(&self, request: RequestBuilder<B>, limit: Duration) -> RequestBuilder<B> {
        let request = request.config().timeout_global(Some(limit)).build();
        match &self.token {
            Some(token) => request.header("Authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    fn failure(&self, why: impl std::fmt::Display) -> Error {
        Error::usage(format!("ntfy at {}: {why}", self.ntfy.server))
            .hint("check [notify.ntfy] in the settings, and NTFY_TOKEN if the server needs one")
    }
}

//! The turn's side of the veto: has the agent asked again for what it was refused?

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{VETOES, Veto};
use crate::agent::lines::Followed;
use crate::turn::Ending;

/// A CLI may record a message after it has begun to run that message's calls.
const LAG: Duration = Duration::from_secs(2);

pub struct Repeats {
    file: Followed,
    refusals: Vec<Refusal>,
    /// The model's message that each call came in, where the CLI tells.
    messages: HashMap<String, String>,
}

struct Refusal {
    veto: Veto,
    call: Option<String>,
    seen: Instant,
}

impl Repeats {
    pub fn new(folder: &Path) -> Self {
        Self {
            file: Followed::new(folder.join(VETOES)),
            refusals: Vec::new(),
            messages: HashMap::new(),
        }
    }

    pub fn note_call(&mut self, call: &str, message: &str) {
        self.messages.insert(call.to_owned(), message.to_owned());
    }

    /// How the turn ends, if it has. Calls in one message were all made before the model heard
    /// the first refusal, so they are no repeat. Once the turn is `over`, it stops waiting for ids.
    pub fn found(&mut self, over: bool) -> Option<Ending> {
        self.file.poll(|line| {
            if let Ok((veto, call)) = serde_json::from_str(line) {
                let seen = Instant::now();
                self.refusals.push(Refusal { veto, call, seen });
            }
        });
        let message = |refusal: &Refusal| self.messages.get(refusal.call.as_ref()?);
        let repeats = |later: &Refusal, earlier: &Refusal| {
            same_subject(&earlier.veto, &later.veto)
                && match (message(earlier), message(later)) {
                    (Some(earlier), Some(later)) => earlier != later,
                    _ => over || later.call.is_none() || later.seen.elapsed() >= LAG,
                }
        };
        let (_, repeat) = self.refusals.iter().enumerate().find(|(at, later)| {
            self.refusals[..*at]
                .iter()
                .any(|earlier| repeats(later, earlier))
        })?;
        Some(match repeat.veto.clone() {
            Veto::Action(danger) => Ending::Insisted(danger),
            Veto::Write(path) => Ending::Tampered(path),
        })
    }
}

/// The same class or the same file, however the call is worded.
fn same_subject(a: &Veto, b: &Veto) -> bool {
    match (a, b) {
        (Veto::Action(a), Veto::Action(b)) => a.class == b.class,
        _ => a == b,
    }
}

//! Whether the agent is at work, waits for the person, or has finished. It goes by what the
//! agent reports, never by its screen or its silence, and keeps no clock of its own.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::event::CliEvent;
use crate::pane::Report;

/// Some first-run dialogs report nothing: a CLI that has not begun by now probably shows one.
const START_UP: Duration = Duration::from_secs(30);
/// Without OSC 7501 a hook marks the end, unless the CLI takes up work again within this.
const AFTER_HOOK: Duration = Duration::from_secs(2);
/// A CLI reports its end a moment before it draws its answer and updates its status line.
const LAST_FRAME: Duration = Duration::from_millis(500);
/// How long a reported end waits for the event with its final message or its error.
const DETAILS: Duration = Duration::from_secs(5);
/// A CLI may retry for hours. After this loopui ends the turn and waits itself.
const RETRIES: Duration = Duration::from_mins(5);
/// A request that lasts this long was being answered, so if it fails the count starts again.
const HEALTHY_REQUEST: Duration = Duration::from_mins(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    Done,
    Error(Option<String>),
}

#[derive(Debug)]
pub struct Activity {
    mode: RunMode,
    launched: Instant,
    began: bool,
    /// It sends OSC 7501 reports, which then outrank its hooks.
    reports: bool,
    reported_end: Option<(End, Instant)>,
    last_event_ended: Option<Instant>,
    /// By record; the root's is under `None`. One with no text is quoted from the screen.
    dialogs: BTreeMap<Option<String>, Option<String>>,
    retries: Option<Retries>,
}

/// Requests that have failed one after another.
#[derive(Debug)]
struct Retries {
    since: Instant,
    last_error: String,
    next_attempt: Instant,
}

/// How the turn makes its end known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunMode {
    /// It exits or reports, and has no events.
    Custom,
    /// It exits.
    OneShot,
    /// It reports, with details in its events.
    Interactive,
}

impl Activity {
    pub fn new(mode: RunMode, now: Instant) -> Self {
        Self {
            mode,
            launched: now,
            began: false,
            reports: false,
            reported_end: None,
            last_event_ended: None,
            dialogs: BTreeMap::new(),
            retries: None,
        }
    }

    pub fn report(&mut self, report: Report, now: Instant) {
        // A one-shot run sends no reports, so this one is a command's output.
        if self.mode == RunMode::OneShot {
            return;
        }
        self.reports = true;
        let root = report.id.is_none();
        self.dialogs.remove(&report.id);
        let lost_login = self.mode == RunMode::Interactive
            && self.began
            && report.kind.as_deref() == Some("auth");
        match report.state.as_str() {
            // The request has failed, and no answer in the pane would send it again.
            "blocked" if root && lost_login => {
                self.reported_end = Some((End::Error(report.message), now));
            }
            "blocked" => {
                self.dialogs.insert(report.id, report.message);
            }
            "working" if root => {
                (self.began, self.reported_end) = (true, None);
                self.dialogs.clear();
            }
            "idle" if root && self.began && self.reported_end.is_none() => {
                let text = "it was interrupted, and waits for an instruction";
                self.dialogs.insert(None, Some(text.to_owned()));
            }
            "done" if root => self.reported_end = Some((End::Done, now)),
            "error" if root => self.reported_end = Some((End::Error(report.message), now)),
            "clear" if root => self.dialogs.clear(),
            _ => {}
        }
    }

    pub fn event(&mut self, event: &CliEvent, now: Instant) {
        match event {
            CliEvent::Retrying(words, delay) => {
                let earlier = self.retries.take();
                let earlier = earlier.filter(|it| now < it.next_attempt + HEALTHY_REQUEST);
                self.began = true;
                self.retries = Some(Retries {
                    since: earlier.map_or(now, |it| it.since),
                    last_error: words.clone(),
                    next_attempt: now + RETRIES.min(*delay),
                });
                return;
            }
            // A request has been answered, though perhaps only a subagent's.
            CliEvent::Spent(..) => return self.retries = None,
            CliEvent::Asks(words) if !self.reports => {
                self.dialogs.insert(None, Some(words.clone()));
                return;
            }
            CliEvent::Began | CliEvent::Did(_) => self.last_event_ended = None,
            CliEvent::Ended | CliEvent::Failed(..) => self.last_event_ended = Some(now),
            CliEvent::Said(_) | CliEvent::Saying(_) => {}
            _ => return,
        }
        (self.began, self.retries) = (true, None);
        if !self.reports {
            self.dialogs.clear();
        }
    }

    /// The end that it has reported, once nothing more is to be waited for.
    pub fn end(&self, now: Instant) -> Option<End> {
        let interactive = self.mode == RunMode::Interactive;
        match (&self.reported_end, self.last_event_ended) {
            (Some((_, at)), None) if interactive && now < *at + DETAILS => None,
            (Some((_, at)), _) if interactive && now < *at + LAST_FRAME => None,
            (Some((end, _)), _) => Some(end.clone()),
            (None, Some(at)) if interactive && !self.reports && now >= at + AFTER_HOOK => {
                Some(End::Done)
            }
            (None, _) => None,
        }
    }

    /// The error that it reported before it exited by itself.
    pub fn error(&self) -> Option<End> {
        let (end, _) = self.reported_end.as_ref()?;
        (*end != End::Done).then(|| end.clone())
    }

    /// The dialog that waits, with its text if that was reported.
    pub fn dialog(&self, now: Instant) -> Option<Option<&str>> {
        if self.reported_end.is_some() {
            return None;
        }
        let stuck =
            self.mode == RunMode::Interactive && !self.began && now >= self.launched + START_UP;
        let reported = self.dialogs.values().next().map(Option::as_deref);
        reported.or(stuck.then_some(None))
    }

    /// Why its requests fail, if they will have for too long by its next attempt. Silence after a
    /// retry is no failure: a model may think for minutes.
    pub fn retries_exhausted(&self) -> Option<&str> {
        let retries = self.retries.as_ref()?;
        (retries.next_attempt >= retries.since + RETRIES).then_some(&retries.last_error)
    }
}

//! Follows a turn in the pane, and ends it on a reported end, a time-out or a repeated veto.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::activity::{Activity, End, RunMode};
use super::adapter::{Adapter, Launch};
use super::event::CliEvent;
use super::lines::{Followed, Lines};
use super::summary::Summary;
use super::veto::{self, Repeats};
use super::{Agent, Turn, TurnUpdate};
use crate::base::{Cancel, Result, text};
use crate::keeper::{Exit, Invocation};
use crate::pane::{Filter, Pane, Signal};
use crate::turn::{Ending, Outcome, Usage};

/// How often the files that a CLI and its hooks write to are read.
const POLL: Duration = Duration::from_millis(200);
const LAST_WORDS_BYTES: usize = 2000;

enum Message {
    Signal(Signal),
    CliEvent(CliEvent),
    Cancelled,
}

pub struct Monitor<'a> {
    agent: &'a Agent,
    turn: &'a Turn<'a>,
    pane: &'a Pane,
    streams: bool,
    launched: Instant,
    activity: Activity,
    summary: Summary,
    followed: Vec<Followed>,
    repeats: Repeats,
    /// The dialog and the usage that were last passed on as progress.
    dialog: Option<Dialog>,
    usage: Usage,
}

struct Dialog {
    reported: Option<String>,
    unanswered_since: Instant,
}

/// Why the turn is being ended from here.
enum Stop {
    Reported(End),
    Decided(Ending),
}

impl<'a> Monitor<'a> {
    pub fn new(agent: &'a Agent, launch: &Launch, turn: &'a Turn<'a>, pane: &'a Pane) -> Self {
        let mode = match (agent.adapter(), &launch.input) {
            (None, _) => RunMode::Custom,
            (Some(_), Some(_)) => RunMode::OneShot,
            (Some(_), None) => RunMode::Interactive,
        };
        let files = [turn.folder.join(veto::EVENTS)].into_iter();
        let now = Instant::now();
        Self {
            agent,
            turn,
            pane,
            streams: launch.streams,
            launched: now,
            activity: Activity::new(mode, now),
            summary: Summary::default(),
            followed: files
                .chain(launch.follows.clone())
                .map(Followed::new)
                .collect(),
            repeats: Repeats::new(&turn.folder),
            dialog: None,
            usage: Usage::default(),
        }
    }

    /// Returns what the turn came to, how the CLI exited, and its last screen.
    pub fn run(
        mut self,
        command: &Invocation,
        cancel: &Cancel,
        progress: &mut dyn FnMut(TurnUpdate),
    ) -> Result<(Outcome, Exit, String)> {
        let (sender, messages) = mpsc::channel();
        let adapter = self.agent.adapter().filter(|_| self.streams);
        let filter = adapter.map(|adapter| readable(adapter, sender.clone()));
        let signals = sender.clone();
        let stopper = self.pane.host(command, filter, move |signal| {
            drop(signals.send(Message::Signal(signal)));
        })?;
        let cancels = sender.clone();
        cancel.on_cancel(move || drop(cancels.send(Message::Cancelled)));

        // A CLI clears its screen as it exits, so the screen is read before the stop.
        let mut stopped: Option<(Stop, String)> = None;
        let exit = loop {
            let exit = self.listen(&messages);
            let running = exit.is_none() && stopped.is_none();
            self.send_updates(running, progress);
            let is_done = running && self.activity.end(Instant::now()).is_some();
            self.pane.set_lingering(is_done && self.pane.is_attended());
            if let Some(exit) = exit {
                break exit;
            }
            if stopped.is_none()
                && let Some(cause) = self.stop_reason(cancel)
            {
                stopped = Some((cause, self.pane.text()));
                stopper.stop();
            }
        };
        let (cause, screen) = match stopped {
            Some((cause, screen)) => (Some(cause), screen),
            None => (self.activity.error().map(Stop::Reported), self.pane.text()),
        };
        Ok((self.outcome(cause, exit, &screen, cancel), exit, screen))
    }

    /// Takes in what has happened, after waiting a little if nothing has.
    fn listen(&mut self, messages: &Receiver<Message>) -> Option<Exit> {
        let mut exit = None;
        let first = messages.recv_timeout(POLL).ok();
        for message in first.into_iter().chain(messages.try_iter().take(4096)) {
            match message {
                Message::Signal(Signal::Report(report)) => {
                    self.activity.report(report, Instant::now());
                }
                Message::Signal(Signal::Exited(how)) => exit = Some(how),
                Message::CliEvent(event) => self.take(event),
                Message::Signal(Signal::Unattended) | Message::Cancelled => {}
            }
        }
        // An event may name another file, which is then read in the same pass.
        let mut next = 0;
        while let (Some(adapter), Some(file)) = (self.agent.adapter(), self.followed.get_mut(next))
        {
            let mut events = Vec::new();
            file.poll(|line| events.extend(adapter.read(line)));
            events.into_iter().for_each(|event| self.take(event));
            next += 1;
        }
        exit
    }

    fn take(&mut self, event: CliEvent) {
        match &event {
            CliEvent::Follow(path) if self.followed.iter().all(|file| file.path != *path) => {
                self.followed.push(Followed::new(path.clone()));
            }
            CliEvent::Called { call, message } => self.repeats.note_call(call, message),
            _ => {}
        }
        self.activity.event(&event, Instant::now());
        self.summary.add(event);
    }

    fn send_updates(&mut self, running: bool, progress: &mut dyn FnMut(TurnUpdate)) {
        let usage = self.summary.usage();
        if std::mem::replace(&mut self.usage, usage) != usage {
            progress(TurnUpdate::Usage(usage));
        }
        let now = Instant::now();
        match (
            self.activity.dialog(now).filter(|_| running),
            &mut self.dialog,
        ) {
            (None, None) => {}
            (None, Some(_)) => {
                self.dialog = None;
                progress(TurnUpdate::NeedsYou(None));
            }
            (Some(text), Some(dialog)) if text == dialog.reported.as_deref() => {
                if self.pane.is_attended() {
                    dialog.unanswered_since = now;
                }
            }
            (Some(text), _) => {
                let dialog = Dialog {
                    reported: text.map(str::to_owned),
                    unanswered_since: now,
                };
                progress(TurnUpdate::NeedsYou(Some(quote(text, self.pane))));
                self.dialog = Some(dialog);
            }
        }
    }

    fn stop_reason(&mut self, cancel: &Cancel) -> Option<Stop> {
        let now = Instant::now();
        let overdue = now.duration_since(self.launched) >= self.turn.timeout;
        if cancel.is_cancelled() {
            return Some(Stop::Decided(Ending::Cancelled));
        }
        if let Some(breach) = self.repeats.found(false) {
            return Some(Stop::Decided(breach));
        }
        if let Some(end) = self.activity.end(now) {
            return (!self.pane.is_attended()).then_some(Stop::Reported(end));
        }
        if let Some(dialog) = &self.dialog {
            let waited = now.duration_since(dialog.unanswered_since);
            if overdue || waited >= self.agent.dialog_timeout {
                let name = self.agent.name();
                let quote = quote(dialog.reported.as_deref(), self.pane);
                let reason = format!("{name} waited for you: {quote}");
                return Some(Stop::Decided(Ending::Unusable(reason)));
            }
        }
        if let Some(words) = self.activity.retries_exhausted() {
            // A CLI also retries for an empty account, which answers 429.
            self.summary.add(CliEvent::failed(Some(429), words));
            return self.summary.failure(self.agent.name()).map(Stop::Decided);
        }
        overdue.then_some(Stop::Decided(Ending::TimedOut))
    }

    fn outcome(
        mut self,
        cause: Option<Stop>,
        exit: Exit,
        screen: &str,
        cancel: &Cancel,
    ) -> Outcome {
        let failure = self.summary.failure(self.agent.name());
        let mut words = self.summary.last_words().map(str::to_owned);
        // Some CLIs exit 0 after an error, or when a dialog is declined.
        let gave_up = self.agent.adapter().is_some() && !self.summary.has_answer();
        let ending = match (self.repeats.found(true), cause) {
            _ if cancel.is_cancelled() => Ending::Cancelled,
            (Some(ending), _) | (None, Some(Stop::Decided(ending))) => ending,
            (None, Some(Stop::Reported(End::Error(message)))) => {
                words = words.filter(|_| failure.is_some()).or(message);
                failure.unwrap_or(Ending::Failed)
            }
            (None, None) if exit != Exit::Code(0) || gave_up => {
                words = words.filter(|_| failure.is_some());
                failure.unwrap_or(Ending::Failed)
            }
            (None, None | Some(Stop::Reported(End::Done))) => failure.unwrap_or_default(),
        };
        if ending == Ending::Finished {
            self.summary.finish_message();
        }
        let words = words.unwrap_or_else(|| last_lines(screen, 8));
        Outcome {
            last_words: match (&ending, exit) {
                (Ending::Failed, Exit::Code(code)) if words.is_empty() => {
                    format!("it printed nothing, and exited with {code}")
                }
                (Ending::Failed, Exit::Signal(signal)) if words.is_empty() => {
                    format!("it printed nothing, and was ended by signal {signal}")
                }
                _ => text::ends(&text::plain(&words), LAST_WORDS_BYTES),
            },
            ending,
            usage: self.summary.usage(),
            quota_reset: self.summary.quota_reset(self.agent.pause_at),
            reply: self.summary.reply(),
            confined: false,
        }
    }
}

/// A dialog's text on one line: as reported, else from the screen.
pub fn quote(reported: Option<&str>, pane: &Pane) -> String {
    let on_screen = || {
        let is_frame = |c| matches!(c, '\u{2500}'..='\u{259f}');
        last_lines(&pane.text().replace(is_frame, " "), 12)
    };
    let quote = text::line(&reported.map_or_else(on_screen, str::to_owned), 500);
    if quote.is_empty() {
        return "it has not begun, and shows nothing".to_owned();
    }
    quote
}

fn last_lines(screen: &str, most: usize) -> String {
    let lines = screen.lines().map(str::trim_end);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(most)..].join("\n")
}

/// Shows an event stream as text, and passes its events on.
fn readable(adapter: &'static dyn Adapter, messages: Sender<Message>) -> Filter {
    let mut lines = Lines::default();
    Box::new(move |bytes| {
        let mut shown = String::new();
        let each = |line: &str| {
            let plain = text::plain(line);
            // Without its escapes: a CLI may reset the terminal in front of an event.
            let events = adapter.read(&plain);
            if events.is_empty() && !plain.starts_with('{') {
                shown.extend([&plain, "\r\n"]);
            }
            for event in events {
                shown.extend(event.shown());
                drop(messages.send(Message::CliEvent(event)));
            }
        };
        match bytes {
            [] => lines.finish(each),
            _ => lines.feed(bytes, each),
        }
        shown.into_bytes()
    })
}

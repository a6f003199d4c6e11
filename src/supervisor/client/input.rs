//! Reads the terminal, and sends on what the person does.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::SIGWINCH;

use super::terminal;
use crate::base::{Error, Result};
use crate::pane::Ink;
use crate::supervisor::link::Sender;
use crate::supervisor::wire::Up;

/// Reads until dropped. After that the terminal's input is left for others.
pub struct Reader(Route);

#[derive(Clone)]
struct Route(Arc<Mutex<Option<Sender>>>);

impl Reader {
    pub fn start(sender: Sender) -> Result<Self> {
        let route = Route(Arc::new(Mutex::new(Some(sender))));
        let reader = Self(route.clone());
        let start = || {
            let (resized, signal) = UnixStream::pair()?;
            let hook = signal_hook::low_level::pipe::register(SIGWINCH, signal)?;
            std::thread::Builder::new()
                .name("input".into())
                .spawn(move || {
                    if route.relay(&resized).is_err() {
                        route.sender().iter().for_each(Sender::hang_up);
                    }
                    signal_hook::low_level::unregister(hook);
                })
        };
        start().map_err(|cause| Error::failure(format!("cannot read the terminal: {cause}")))?;
        Ok(reader)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        *self.0.sender() = None;
    }
}

impl Route {
    /// Held while reading.
    fn sender(&self) -> MutexGuard<'_, Option<Sender>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An error means that the terminal has gone.
    fn relay(&self, resized: &UnixStream) -> io::Result<()> {
        let (input, mut replies) = (io::stdin(), Replies::default());
        let mut resize = true;
        loop {
            let held = self.sender();
            let Some(sender) = &*held else { return Ok(()) };
            if std::mem::take(&mut resize) {
                let (columns, rows) = terminal::size();
                sender.send(&Up::Input(Event::Resize(columns, rows)));
            }
            if event::poll(Duration::from_millis(1))? {
                replies
                    .sift(event::read()?)
                    .iter()
                    .for_each(|message| sender.send(message));
                continue;
            }
            drop(held);
            // crossterm's own wait can be neither cut short nor ended by a hang-up.
            let mut watched = [
                PollFd::new(&input, PollFlags::IN),
                PollFd::new(resized, PollFlags::IN),
            ];
            let _ = poll(&mut watched, None);
            if watched[0]
                .revents()
                .intersects(PollFlags::HUP | PollFlags::ERR | PollFlags::NVAL)
            {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            resize =
                !watched[1].revents().is_empty() && rustix::io::read(resized, &mut [0; 64]).is_ok();
        }
    }
}

/// Picks the terminal's answers about its colours out of the keys that crossterm takes them for.
/// To wait for them instead would hold up the start.
#[derive(Default)]
struct Replies {
    held: Vec<KeyEvent>,
}

impl Replies {
    fn sift(&mut self, event: Event) -> Vec<Up> {
        let key = match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => key,
            Event::Key(_) | Event::Resize(..) => return Vec::new(),
            other => return vec![Up::Input(other)],
        };
        self.held.push(key);
        let text: String = self.held.iter().map(spelling).collect();
        let body = text.strip_prefix("\x1b]");
        if let Some(whole) =
            body.and_then(|body| body.strip_suffix("\x1b\\").or(body.strip_suffix('\x07')))
        {
            self.held.clear();
            return colour(whole).into_iter().collect();
        }
        if body.is_some_and(could_begin_a_colour) {
            return Vec::new();
        }
        let keys = self.held.drain(..).map(by_its_label);
        keys.map(|key| Up::Input(Event::Key(key))).collect()
    }
}

/// The bytes that were read as this key, as far as a reply can hold them.
fn spelling(key: &KeyEvent) -> String {
    match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Char(c), KeyModifiers::NONE) => c.into(),
        (KeyCode::Char(c), KeyModifiers::ALT) => format!("\x1b{c}"),
        (KeyCode::Char('g'), KeyModifiers::CONTROL) => "\x07".into(),
        _ => "\0".into(),
    }
}

fn could_begin_a_colour(body: &str) -> bool {
    let is_level = |c: char| c.is_ascii_hexdigit() || matches!(c, '/' | ':');
    ["10;rgb", "11;rgb"]
        .iter()
        .any(|start| match body.strip_prefix(start) {
            Some(levels) => levels.len() < 24 && levels.chars().all(is_level),
            None => start.starts_with(body),
        })
}

fn colour(reply: &str) -> Option<Up> {
    let ink = if reply.starts_with("10") {
        Ink::Foreground
    } else {
        Ink::Background
    };
    let mut levels = reply.split_once(':')?.1.split('/');
    let mut level = || u8::from_str_radix(levels.next()?.repeat(2).get(..2)?, 16).ok();
    Some(Up::Ink(ink, [level()?, level()?, level()?]))
}

/// Ctrl with `\`, `]`, `^` or `_` is read as Ctrl with 4 to 7, which send the same bytes.
fn by_its_label(key: KeyEvent) -> KeyEvent {
    match key.code {
        KeyCode::Char(digit @ '4'..='7') if key.modifiers == KeyModifiers::CONTROL => KeyEvent {
            code: KeyCode::Char(char::from(digit as u8 - b'4' + b'\\')),
            ..key
        },
        _ => key,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `^` stands for Alt with the next character.
    fn sifted(typed: &str) -> Vec<Up> {
        let (mut replies, mut typed, mut sent) = (Replies::default(), typed.chars(), Vec::new());
        while let Some(c) = typed.next() {
            let key = match c {
                '^' => KeyEvent::new(KeyCode::Char(typed.next().unwrap()), KeyModifiers::ALT),
                '\x07' => KeyEvent::new(KeyCode::Char('g'), KeyModifiers::CONTROL),
                c => KeyCode::Char(c).into(),
            };
            sent.extend(replies.sift(Event::Key(key)));
        }
        sent
    }

    #[test]
    fn a_colour_reply_is_never_taken_for_keys() {
        let sent = sifted("^]10;rgb:ffff/8080/0000^\\^]11;rgba:1/2/3/f\x07q");
        let foreground = matches!(sent[0], Up::Ink(Ink::Foreground, [255, 128, 0]));
        let background = matches!(sent[1], Up::Ink(Ink::Background, [0x11, 0x22, 0x33]));
        assert!(foreground && background && sent.len() == 3, "{sent:?}");
    }

    #[test]
    fn keys_that_only_begin_like_one_all_arrive() {
        assert_eq!(sifted("^]1x").len(), 3);
    }
}

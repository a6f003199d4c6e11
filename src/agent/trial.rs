//! Tries a CLI out, with no prompt and so at no cost.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use super::monitor::quote;
use crate::base::{Cancel, Env, Result};
use crate::keeper::{self, Invocation, Sandbox};
use crate::pane::{Pane, Signal};

const TIME_LIMIT: Duration = Duration::from_secs(25);
/// A CLI may call itself idle just before it opens a dialog.
const SETTLE: Duration = Duration::from_secs(1);

/// Where a trial runs.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub dir: &'a Path,
    pub env: &'a Env,
    pub sandbox: Option<&'a Sandbox>,
}

impl<'a> Host<'a> {
    pub fn bare(dir: &'a Path, env: &'a Env) -> Self {
        let sandbox = None;
        Self { dir, env, sandbox }
    }

    /// Runs a short command, and returns what it printed: as an error if it failed.
    pub fn run(self, program: &str, args: &[&str]) -> Result<String, String> {
        let found = self
            .env
            .find(program, self.dir)
            .ok_or("it is not on PATH")?;
        let args = args.iter().map(Into::into);
        let command = Invocation {
            argv: [found.into()].into_iter().chain(args).collect(),
            dir: self.dir.to_owned(),
            env: self.env.clone(),
            lock: None,
            sandbox: self.sandbox.cloned(),
        };
        match keeper::run(&command, TIME_LIMIT, &Cancel::default()) {
            Ok(output) if output.status.success() => Ok(output.words()),
            Ok(output) => Err(output.words()),
            Err(error) => Err(error.to_string()),
        }
    }
}

/// How a CLI opens. All but `Ready` hold what it showed.
pub enum Opening {
    Ready,
    Dialog(String),
    /// It reported no state, which some dialogs and all old versions do.
    Silent(String),
    Exited(String),
}

/// Opens an interactive CLI in a pane that nobody sees, and closes it again.
pub fn open(command: &Invocation) -> Result<Opening> {
    let pane = Pane::new(|| {});
    let (sender, signals) = mpsc::channel();
    let stopper = pane.host(command, None, move |signal| drop(sender.send(signal)))?;
    let (mut limit, mut ready, mut dialog) = (TIME_LIMIT, false, None);
    while let Ok(signal) = signals.recv_timeout(limit) {
        match signal {
            Signal::Report(report) if report.state == "blocked" => {
                (limit, dialog) = (SETTLE, Some(report.message));
            }
            Signal::Report(report) if report.state == "idle" => (limit, ready) = (SETTLE, true),
            Signal::Report(_) | Signal::Unattended => {}
            Signal::Exited(_) => return Ok(Opening::Exited(pane.text())),
        }
    }
    let opening = match dialog {
        Some(message) => Opening::Dialog(quote(message.as_deref(), &pane)),
        None if ready => Opening::Ready,
        None => Opening::Silent(quote(None, &pane)),
    };
    stopper.stop();
    while !matches!(signals.recv(), Ok(Signal::Exited(_)) | Err(_)) {}
    Ok(opening)
}

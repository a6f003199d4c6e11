//! Tries a CLI out, with no prompt and so at no cost.

use std::sync::mpsc;
use std::time::Duration;

use crate::base::{Cancel, Env, Result};
use crate::keeper::{self, Invocation};
use crate::pane::{Pane, Signal};

const PATIENCE: Duration = Duration::from_secs(25);
/// A CLI may call itself idle just before it opens a dialog.
const SETTLE: Duration = Duration::from_secs(1);

/// Runs a short command, and returns what it printed: as an error if it failed.
pub fn run(program: &str, args: &[&str], env: &Env) -> Result<String, String> {
    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let found = env.find(program, scratch.path());
    let found = found.ok_or("it is not on PATH")?.into();
    let job = Invocation {
        argv: [found]
            .into_iter()
            .chain(args.iter().map(Into::into))
            .collect(),
        dir: scratch.path().to_owned(),
        env: env.clone(),
        lock: None,
    };
    match keeper::run(&job, PATIENCE, &Cancel::default()) {
        Ok(output) if output.status.success() => Ok(output.words()),
        Ok(output) => Err(output.words()),
        Err(error) => Err(error.to_string()),
    }
}

/// Opens an interactive CLI in a pane that nobody sees, and closes it again. Returns what it
/// showed in place of its prompt, if anything.
pub fn first_dialog(job: &Invocation) -> Result<Option<String>> {
    let pane = Pane::new(|| {});
    let (sender, signals) = mpsc::channel();
    let stopper = pane.host(job, None, move |signal| drop(sender.send(signal)))?;
    let (mut patience, mut ready, mut exited) = (PATIENCE, false, false);
    let mut reported = None;
    while !exited && let Ok(signal) = signals.recv_timeout(patience) {
        match signal {
            Signal::Report(report) if report.state == "blocked" => {
                (patience, reported) = (SETTLE, Some(report.message));
            }
            Signal::Report(report) if report.state == "idle" => (patience, ready) = (SETTLE, true),
            Signal::Report(_) | Signal::Unattended => {}
            Signal::Exited(_) => (exited, ready) = (true, false),
        }
    }
    let dialog = (!ready || reported.is_some())
        .then(|| super::watch::quote(reported.flatten().as_deref(), &pane));
    stopper.stop();
    while !exited {
        exited = matches!(signals.recv(), Ok(Signal::Exited(_)) | Err(_));
    }
    Ok(dialog)
}

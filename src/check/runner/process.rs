//! One run of a command under a keeper, with its output read as it comes.

use std::io::{self, PipeReader, Read};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Runner;
use super::missing::StartUpFile;
use super::reports::Collector;
use crate::base::env::INSIDE;
use crate::base::{Cancel, Error, Result};
use crate::check::Probe;
use crate::check::evidence::{Scan, Source};
use crate::check::verdict::End;
use crate::keeper::{self, Exit, Invocation, Mount};

const TICK: Duration = Duration::from_millis(100);
/// Once the job has ended, a pipe is read this many more times. Only a process that got away from
/// the keeper can fill it for longer.
const LAST_READS: usize = 64;

/// `None` if it was cancelled.
pub fn run(
    runner: &Runner,
    probe: &Probe,
    scan: &mut Scan,
    reports: &mut Collector<'_>,
    cancel: &Cancel,
    show: &mut dyn FnMut(&str),
) -> Result<Option<End>> {
    let found = runner.env.find("bash", &runner.root);
    let Some(bash) = found.or_else(|| runner.env.find("/bin/bash", &runner.root)) else {
        return Ok(Some(End::NoProgram("bash".into())));
    };
    let start_up = StartUpFile::write(&runner.env, &reports.setup);
    let env = start_up
        .env(&runner.env)
        .with(INSIDE, &runner.root)
        .with("PWD", &runner.root);
    // The root may be a copy of the project.
    let own_files = [start_up.path(), reports.folder(), Some(&runner.root)]
        .into_iter()
        .flatten();
    let sandbox = (runner.sandbox.clone()).map(|it| it.with(Mount::Writable, own_files));
    let job = Invocation {
        argv: vec![
            bash.into(),
            "-c".into(),
            "--".into(),
            probe.command.as_str().into(),
            "bash".into(),
        ],
        dir: runner.root.clone(),
        env,
        lock: runner.lock.clone(),
        sandbox,
    };
    let (stdout, stdout_end) = io::pipe().map_err(broken)?;
    let (stderr, stderr_end) = io::pipe().map_err(broken)?;
    let (ended, ended_end) = io::pipe().map_err(broken)?;
    let kept = keeper::spawn(&job, stdout_end.into(), stderr_end.into())?;
    let (stopper, on_cancel) = (kept.stopper(), kept.stopper());
    cancel.on_cancel(move || on_cancel.stop());
    let waiter = thread::spawn(move || {
        let _closes_at_the_end = ended_end;
        kept.wait()
    });

    let limit = probe.timeout.unwrap_or(runner.timeout);
    let started = Instant::now();
    let mut timed_out = false;
    let pipes = vec![(Source::Stderr, stderr), (Source::Stdout, stdout)];
    let read = pump(pipes, &ended, scan, show, &mut || {
        reports.move_aside();
        if !timed_out && started.elapsed() >= limit {
            timed_out = true;
            stopper.stop();
        }
    });
    if read.is_err() {
        stopper.stop();
    }
    let exit = waiter
        .join()
        .map_err(|_| Error::failure("lost track of a check's process"))?;
    read.map_err(broken)?;
    if cancel.is_cancelled() {
        return Ok(None);
    }
    let end = match exit? {
        _ if timed_out => End::TimedOut(limit),
        Exit::Code(code) => End::Status(code),
        Exit::Signal(signal) => End::Status(128 + signal),
    };
    Ok(Some(start_up.first_missing().map_or(end, End::NoProgram)))
}

/// Reads the pipes until `ended` closes. `tick` is called at least every [`TICK`] before that.
fn pump(
    mut pipes: Vec<(Source, PipeReader)>,
    ended: &PipeReader,
    scan: &mut Scan,
    show: &mut dyn FnMut(&str),
    tick: &mut dyn FnMut(),
) -> io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    let (mut shown, mut fresh) = (Instant::now(), false);
    let mut last_reads = 0;
    loop {
        let readers = pipes.iter().map(|(_, pipe)| pipe).chain([ended]);
        let mut ready = readable(readers)?;
        let over = ready.pop() == Some(true);
        last_reads += usize::from(over);
        // What was written just before the end may show only in the next look.
        if last_reads > LAST_READS || (last_reads > 1 && !ready.contains(&true)) {
            return Ok(());
        }
        for ((source, mut pipe), ready) in std::mem::take(&mut pipes).into_iter().zip(ready) {
            match ready.then(|| pipe.read(&mut buffer)) {
                Some(Ok(0)) => continue,
                Some(Ok(length)) => {
                    scan.feed(source, &buffer[..length]);
                    fresh = true;
                }
                Some(Err(error)) if error.kind() != io::ErrorKind::Interrupted => {
                    return Err(error);
                }
                _ => {}
            }
            pipes.push((source, pipe));
        }
        if fresh && shown.elapsed() >= TICK {
            show(&scan.latest());
            (shown, fresh) = (Instant::now(), false);
        }
        if !over {
            tick();
        }
    }
}

fn readable<'a>(pipes: impl Iterator<Item = &'a PipeReader>) -> io::Result<Vec<bool>> {
    let mut watched: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    let wait = Timespec::try_from(TICK).map_err(io::Error::other)?;
    rustix::io::retry_on_intr(|| poll(&mut watched, Some(&wait)))?;
    Ok(watched
        .iter()
        .map(|pipe| !pipe.revents().is_empty())
        .collect())
}

fn broken(cause: io::Error) -> Error {
    Error::failure(format!("cannot read a check's output: {cause}"))
}

//! `loopui run --all`: drives a repository's ready loops, each under its own supervisor.

use std::collections::BTreeMap;
use std::fs::File;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::json;

use super::{Context, list, run, say};
use crate::base::env::QUEUE_JOBS;
use crate::base::{At, Cancel, Error, Result, text, time};
use crate::engine::Logged;
use crate::fleet::{self, Loop, Queue, QueueLock, WORK_LEFT};
use crate::keeper;
use crate::notice::Awake;
use crate::project::Project;
use crate::settings::Settings;
use crate::supervisor::client::{self, Ending, SignalHandler};
use crate::supervisor::driver::Command;
use crate::supervisor::{self, Place};

/// How often the loops are read again while a job is free: another process may drive or add one.
const LOOK_EVERY: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[group(id = "queue")]
pub struct Options {
    /// Drive this repository's ready loops, in the order made
    #[arg(long, conflicts_with = "worktree")]
    pub all: bool,
    /// Drive this many at a time
    #[arg(long, value_name = "N", requires = "all", default_value = "1")]
    jobs: NonZero<usize>,
    /// Wait until this time, such as 01:00 or '2027-01-09 01:00'
    #[arg(long, value_name = "TIME", requires = "all", value_parser = start_time)]
    at: Option<Timestamp>,
    /// This is the process that `--detach` started, and its input holds the queue's lock.
    #[arg(long, hide = true, requires = "all")]
    detached: bool,
}

fn start_time(typed: &str) -> Result<Timestamp, &'static str> {
    time::moment(typed, &ZonedDateTime::now()).ok_or("write it like 01:00, or '2027-01-09 01:00'")
}

pub fn run(context: &Context, options: &Options, drive: &run::Options) -> Result<u8> {
    let env = &context.env;
    let checkout = context.checkout()?;
    context.refuse_inside_any(&checkout, "the queue cannot be driven")?;
    let settings = Settings::load(&checkout, env, &context.flags)?;
    if fleet::loops(&checkout, env).is_empty() {
        return Err(Error::usage("this repository has no loop")
            .hint("queue one with `loopui new GOAL --check CMD --worktree NAME`"));
    }
    let _lock = if options.detached {
        // In a session of its own it outlives the terminal.
        let _ = rustix::process::setsid();
        None
    } else {
        let mut lock = QueueLock::take(&checkout)?;
        if drive.detach {
            return detach(context, &checkout, options, drive, lock).map(|()| 0);
        }
        lock.sign(std::process::id());
        Some(lock)
    };

    let context = &Context {
        env: env.clone().with(QUEUE_JOBS, options.jobs.to_string()),
        ..context.clone()
    };
    let (stop, (ended, endings)) = (Cancel::default(), mpsc::channel());
    let signals = SignalHandler::set(|_| true, {
        let stop = stop.clone();
        move |_| stop.cancel()
    })?;
    let wake = ended.clone();
    stop.on_cancel(move || drop(wake.send(None)));
    let _awake = settings.keep_awake.then(|| Awake::hold(env));
    if let Some(start) = options.at {
        (!drive.json).then(|| say(format!("Waiting until {}.", local(start))));
        time::wait_until(start, &stop);
    }

    let mut queue = Queue {
        env,
        flags: &context.flags,
        begun: BTreeMap::new(),
    };
    let loops = loop {
        let loops = fleet::loops(&checkout, env);
        while !stop.is_cancelled()
            && let Some(next) = queue.next(&loops, options.jobs.get())
        {
            begin(context, next.clone(), drive, ended.clone())?;
        }
        let (ours, going) = (queue.ours(), queue.going(&loops));
        if going == 0 || (ours == 0 && stop.is_cancelled()) {
            break loops;
        }
        let ending = match ours >= options.jobs.get() {
            true => endings.recv().ok(),
            false => endings.recv_timeout(LOOK_EVERY).ok(),
        };
        queue
            .begun
            .extend(ending.flatten().map(|(root, code)| (root, Some(code))));
    };
    if !drive.json {
        say(format!("\n{}\n", list::table(&loops)));
        say("`loopui report --all` says what happened, and `loopui land NAME` merges a loop.");
    }
    Ok(signals
        .exit_code()
        .unwrap_or_else(|| queue.exit_code(&loops)))
}

/// Follows the loop on a thread of its own, which sends its root and its exit code.
fn begin(
    context: &Context,
    found: Loop,
    options: &run::Options,
    ended: Sender<Option<(PathBuf, u8)>>,
) -> Result<()> {
    let (caller, once, json) = (context.caller(), options.once, options.json);
    let root = found.project.root.clone();
    let follow = move || {
        let name = text::line(&found.name, 40);
        let print = |logged: &Logged| match json {
            true => {
                let mut event = json!(logged);
                event["loop"] = json!(found.name);
                say(event);
            }
            false => say(format!("{name}: {}", run::line(logged))),
        };
        let link = supervisor::reach(&found.project, &caller.env, Place::Background, None);
        let start = Command::Start {
            caller,
            once,
            resume: None,
        };
        let code = match link.and_then(|link| client::follow(link, start, false, None, print)) {
            Ok(Ending::Stopped(stop)) => run::exit_code(stop),
            other => other.map(|_| WORK_LEFT),
        };
        let code = code.unwrap_or_else(|error| {
            super::complain(&Error {
                message: format!("{name}: {error}"),
                ..error.clone()
            });
            error.exit_code()
        });
        let _ = ended.send(Some((found.project.root.clone(), code)));
    };
    thread::Builder::new()
        .spawn(follow)
        .map(drop)
        .at("drive", &root)
}

fn detach(
    context: &Context,
    checkout: &Project,
    options: &Options,
    drive: &run::Options,
    mut lock: QueueLock,
) -> Result<()> {
    let log = checkout.state.join("queue.log");
    let spawn = || {
        let output = File::create(&log)?;
        keeper::myself(&context.env)?
            .args([
                "run",
                "--all",
                "--detached",
                &format!("--jobs={}", options.jobs),
            ])
            .args(options.at.map(|start| format!("--at={start}")))
            .args(drive.once.then_some("--once"))
            .args(context.flags.arguments())
            .current_dir(&checkout.root)
            .stdin(lock.0.try_clone()?)
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
    };
    let pid = spawn().at("drive the queue of", &checkout.root)?.id();
    lock.sign(pid);
    if !drive.json {
        let from = options.at.map(|start| format!(", from {}", local(start)));
        say(format!(
            "Driving the queue in the background{}. `loopui list` shows it, and `loopui halt --all` stops it.\nIts log is {}",
            from.unwrap_or_default(),
            text::plain(&log.to_string_lossy())
        ));
    }
    Ok(())
}

fn local(time: Timestamp) -> String {
    let time = time.to_zoned_datetime(TimeZone::system());
    time.strftime("%a %H:%M").to_string()
}

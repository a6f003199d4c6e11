//! Sends a notice to a phone, and takes the remedy that is chosen there.
//!
//! This runs in a process of its own, so no server can hold up a loop, and a drive ends at its wall
//! as always. The codes live only in that process, which takes one reply and is gone.

use std::fs::File;
use std::io::{self, stdin};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Message;
use super::ntfy::{Button, Client};
use crate::base::env::QUEUE_JOBS;
use crate::base::{Env, Result, Secrets, child, text};
use crate::engine::Cause;
use crate::keeper;
use crate::project::{Project, lock};
use crate::settings::{Flags, Ntfy};
use crate::status::{Act, Remedy, Status};

/// The first argument of such a process.
pub const ARGUMENT: &str = "__phone";

/// ntfy refuses a fourth.
const BUTTONS: usize = 3;
/// The public server keeps a notice for this long.
const WAIT: Duration = Duration::from_hours(12);
/// Between looks at the wall, and between tries of a server that is down.
const PAUSE: Duration = Duration::from_secs(5);
const ANSWER_LIMIT: Duration = Duration::from_mins(30);

#[derive(Serialize, Deserialize)]
struct Call {
    ntfy: Ntfy,
    message: Message,
    root: PathBuf,
    flags: Flags,
    wall: Option<String>,
    /// Each with the id of its remedy.
    buttons: Vec<(Button, String)>,
}

/// Returns at once.
pub fn call(
    ntfy: &Ntfy,
    project: &Project,
    env: &Env,
    flags: &Flags,
    status: &Status,
    needs_you: Option<&str>,
) {
    let button = |remedy: Remedy| {
        let mut random = [0; 16];
        getrandom::fill(&mut random).ok()?;
        let (label, code) = (text::line(&remedy.label, 60), text::hex(&random));
        Some((Button { label, code }, remedy.act.id().to_owned()))
    };

    let call = Call {
        ntfy: ntfy.clone(),
        message: Message::of(status, env, needs_you),
        root: project.root.clone(),
        flags: flags.clone(),
        wall: status.wall.as_ref().map(|wall| wall.id.clone()),
        buttons: offered(status).into_iter().filter_map(button).collect(),
    };
    let spawn = || {
        let mut process = keeper::myself(env)?
            .arg(ARGUMENT)
            .current_dir("/")
            .stdin(child::input(&serde_json::to_vec(&call)?)?)
            .stdout(File::create(project.records().join("ntfy.log"))?)
            .stderr(std::process::Stdio::null())
            .spawn()?;
        thread::Builder::new().spawn(move || process.wait())
    };
    let _: io::Result<_> = spawn();
}

/// A phone shows too little to keep what a guard or a doubt holds, to allow an action, or to judge
/// work; and it sends no text. Nor is a remedy offered that would only come back to the wall.
fn offered(status: &Status) -> Vec<Remedy> {
    let Some(wall) = &status.wall else {
        return Vec::new();
    };
    let mut remedies = status.remedies();
    let any_is_needed = remedies.iter().any(|it| it.is_needed);
    remedies.retain(|remedy| {
        let is_safe = match &remedy.act {
            Act::Discard => true,
            _ if !status.held.is_empty() || wall.cause.is_doubt() => false,
            Act::Raise(_) | Act::Resume => true,
            Act::Widen(paths) => !paths.is_empty() && matches!(wall.cause, Cause::PlanRefused(..)),
            _ => false,
        };
        is_safe && (remedy.is_needed || !any_is_needed)
    });
    remedies.truncate(BUTTONS);
    remedies
}

/// The other side of [`call`]. What it prints goes to `ntfy.log`.
pub fn main() {
    // A session of its own has no terminal to be closed with.
    let _ = rustix::process::setsid();
    if let Ok(call) = serde_json::from_reader::<_, Call>(stdin().lock()) {
        call.make(&Env::current());
    }
}

impl Call {
    fn make(mut self, env: &Env) {
        let (client, began) = (Client::new(self.ntfy.clone(), env), Instant::now());
        let (buttons, remedies): (Vec<_>, Vec<_>) = self.buttons.drain(..).unzip();
        let is_wanted = || began.elapsed() < WAIT && self.wall_stands(env);
        let mut pause = PAUSE;
        let sent = loop {
            match client.publish(&self.message, &buttons) {
                Ok(sent) => break sent,
                Err(error) => println!("{error}"),
            }
            let next_try = Instant::now() + pause;
            while Instant::now() < next_try {
                if !is_wanted() {
                    return;
                }
                thread::sleep(PAUSE);
            }
            pause = (pause * 2).min(Duration::from_mins(10));
        };
        if buttons.is_empty() {
            return;
        }
        let replies = replies(client.clone(), sent.time);
        let chosen = loop {
            let reply = replies.recv_timeout(PAUSE).unwrap_or_default();
            if !is_wanted() {
                return;
            }
            if let Some(chosen) = buttons.iter().position(|it| it.code == reply) {
                break chosen;
            }
        };
        let label = &buttons[chosen].label;
        let body = match self.answer(&remedies[chosen], env) {
            Ok(()) => format!("Taken: {label}."),
            Err(why) => {
                Secrets::of(env).mask(&format!("Could not {label}: {}", text::line(&why, 300)))
            }
        };
        println!("{body}");
        let title = self.message.title.clone();
        if let Err(error) = client.publish(&Message { title, body }, &[]) {
            println!("{error}");
        }
    }

    fn wall_stands(&self, env: &Env) -> bool {
        let read = |project: Project| Status::read(&project, lock::is_alive(&project));
        let wall = Project::find(&self.root, env)
            .and_then(read)
            .ok()
            .and_then(|it| it.wall);
        wall.is_some_and(|wall| Some(wall.id) == self.wall)
    }

    /// As the person would, with the environment and the flags of the drive that stopped.
    fn answer(&self, remedy: &str, env: &Env) -> Result<(), String> {
        let loopui = |args: &[&str]| {
            let mut command = keeper::myself(env)?;
            command
                .args(args)
                .args(self.flags.arguments())
                .current_dir(&self.root);
            child::run(&mut command, b"", ANSWER_LIMIT)
        };
        let wall = self.wall.as_deref().unwrap_or_default();
        child::succeeded(loopui(&["answer", wall, remedy, "--detach"]))?;
        // The loops after this one are the queue's to start. One that still runs refuses this.
        if let Some(jobs) = env.text(QUEUE_JOBS) {
            let _ = loopui(&["run", "--all", "--detach", "--jobs", jobs]);
        }
        Ok(())
    }
}

/// All that is posted from `since` on. A new connection repeats the earlier ones, to no harm.
fn replies(client: Client, since: u64) -> Receiver<String> {
    let (sender, replies) = mpsc::sync_channel(0);
    thread::spawn(move || {
        loop {
            for entry in client.listen(since).into_iter().flatten() {
                let _ = sender.send(entry.message);
            }
            thread::sleep(PAUSE);
        }
    });
    replies
}

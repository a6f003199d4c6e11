//! `loopui demo`: the real engine on a scratch project, with a scripted agent.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::{Context, open, run, say};
use crate::base::{At, Env, Error, Result, child, file};
use crate::contract::{WallKind, WallLine};
use crate::engine::Resume;
use crate::screen::FirstStep;
use crate::settings::Flags;
use crate::supervisor;

macro_rules! files {
    ($($place:literal <- $asset:literal,)*) => {
        [$(($place, include_str!(concat!("../../assets/demo/", $asset)))),*]
    };
}

const FILES: [(&str, &str); 10] = files![
    "agent.sh" <- "agent.sh",
    "steps/0.sh" <- "steps/0.sh",
    "steps/1.sh" <- "steps/1.sh",
    "steps/2.sh" <- "steps/2.sh",
    "steps/3.sh" <- "steps/3.sh",
    "durations/src/duration.sh" <- "project/src/duration.sh",
    "durations/tests/run.sh" <- "project/tests/run.sh",
    "durations/.loopui.toml" <- "project/loopui.toml",
    "durations/.forge/loop.md" <- "project/forge/loop.md",
    "durations/.forge/backlog/parse-one-unit.md" <- "project/forge/backlog/parse-one-unit.md",
];

/// See a scripted agent meet a goal, with no account or network
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui demo\n  loopui demo --headless")]
pub struct Options {
    /// Print progress lines, and resume at the wall without asking
    #[arg(long)]
    headless: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let headless = options.headless || !io::stdin().is_terminal() || !io::stdout().is_terminal();
    let scratch = tempfile::Builder::new()
        .prefix("loopui-demo-")
        .tempdir()
        .at("create a folder in", &std::env::temp_dir())?;
    let context = set_up(scratch.path(), &context.env, headless)?;
    if headless {
        return without_screen(&context);
    }
    let closed = open::run(&context, Some(FirstStep::DriveAndReview));
    // The project is about to be deleted, so no drive may go on in it.
    if supervisor::is_driving(&context.project()?) {
        supervisor::client::halt(&context.project()?, &context.env, "the demo was closed")?;
    }
    closed
}

/// Nothing of the person's own settings or state reaches the demo, or is touched by it.
fn set_up(scratch: &Path, env: &Env, headless: bool) -> Result<Context> {
    for (place, text) in FILES {
        file::write(&scratch.join(place), text)?;
    }
    let dir = scratch.join("durations");
    let mut git = Command::new("git");
    git.args(["-c", "init.defaultBranch=main", "init", "-q"])
        .current_dir(&dir)
        .env_clear();
    git.envs(env.get("PATH").map(|path| ("PATH", path)));
    if !child::run(&mut git, &[], Duration::from_secs(30))
        .is_ok_and(|output| output.status.success())
    {
        return Err(Error::failure("the demo cannot run `git init`").hint("install git"));
    }
    let env = env
        .clone()
        .with("XDG_STATE_HOME", scratch.join("state"))
        .with("XDG_CONFIG_HOME", scratch.join("config"));
    let pace = if headless {
        "0"
    } else {
        env.text("DEMO_PACE").unwrap_or("0.6")
    }
    .to_owned();
    Ok(Context {
        dir,
        env: env.with("DEMO_PACE", pace),
        flags: Flags::default(),
    })
}

fn without_screen(context: &Context) -> Result<u8> {
    say("The agent is a script: no model is called. The engine and the checks are real.\n");
    let options = run::Options::default();
    let code = run::drive(context, &options, None)?;
    if code != WallLine::new(WallKind::Tension, "").exit_code() {
        return Ok(code);
    }
    say("\nHere a person would read the wall and resume. The demo does that for you.\n");
    run::drive(context, &options, Some(Resume::default()))
}

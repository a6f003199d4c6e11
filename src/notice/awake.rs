//! Keeps the machine from sleeping during a drive.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::base::{Env, child, text};

const INHIBITOR: &[&str] = match cfg!(target_os = "macos") {
    true => &["caffeinate", "-i"],
    false => &[
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=loopui",
        "--why=A loop is running",
    ],
};

/// Keeps the machine awake until dropped, where the system allows.
pub struct Awake(Option<Child>);

impl Awake {
    /// The hold lasts as long as a `cat` that reads from this process, so it ends even on a kill.
    pub fn hold(env: &Env) -> Self {
        let inhibitor = inhibit(env, "cat")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        Self(inhibitor.ok())
    }

    /// Why the system would not grant a hold, as over ssh. `None` also where it has no inhibitor.
    pub fn refusal(env: &Env) -> Option<String> {
        let answer = child::run(&mut inhibit(env, "true"), b"", Duration::from_secs(5));
        let output = answer.ok().filter(|it| !it.status.success())?;
        Some(text::line(&output.words(), 200))
    }
}

fn inhibit(env: &Env, during: &str) -> Command {
    let mut command = child::command(INHIBITOR[0], env, Path::new("/"));
    command.args(&INHIBITOR[1..]).arg(during);
    command
}

impl Drop for Awake {
    fn drop(&mut self) {
        if let Some(inhibitor) = &mut self.0 {
            let _ = inhibitor.kill();
            let _ = inhibitor.wait();
        }
    }
}

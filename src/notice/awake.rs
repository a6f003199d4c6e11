//! Keeps the machine from sleeping during a drive.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use crate::base::{Env, child};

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
        let inhibitor = child::command(INHIBITOR[0], env, Path::new("/"))
            .args(&INHIBITOR[1..])
            .arg("cat")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        Self(inhibitor.ok())
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        if let Some(inhibitor) = &mut self.0 {
            let _ = inhibitor.kill();
            let _ = inhibitor.wait();
        }
    }
}

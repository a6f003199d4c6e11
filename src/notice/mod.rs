//! Tells the person that the loop needs them, or is done. A notice never harms the loop.

mod awake;

pub use awake::Awake;

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::base::{Env, Error, Result, child, text};
use crate::project::Project;
use crate::settings::Notify;
use crate::status::{LoopState, Status};

const LIMIT: Duration = Duration::from_mins(1);

/// Runs its arguments, and ends its whole process group if they outlast `$0` seconds. The limit is
/// the shell's to keep, since loopui may be gone by then.
const WITHIN: &str =
    r#"sleep "$0" & timer=$!; { "$@"; kill $timer; } <&0 & wait $timer && kill -KILL 0"#;

const APPLESCRIPT: &str = "on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run";

/// A notice's words, each on one line.
pub struct Message {
    pub title: String,
    pub body: String,
}

impl Message {
    pub fn of(status: &Status, needs_you: Option<&str>) -> Self {
        let goal = status.terms.as_ref().map_or("", |terms| &terms.goal);
        let (what, body) = match (needs_you, &status.wall) {
            (Some(dialog), _) => ("needs you".to_owned(), dialog.to_owned()),
            (None, Some(wall)) => {
                let account = status.wall_account.as_deref().unwrap_or(goal);
                (wall.name(), format!("{wall}: {account}"))
            }
            _ if status.state == LoopState::Done => ("goal met".to_owned(), goal.to_owned()),
            _ => ("stopped".to_owned(), goal.to_owned()),
        };
        let project = status.root.file_name().unwrap_or_default().display();
        Self {
            title: text::line(&format!("loopui: {what} in {project}"), 100),
            body: text::line(&body, 400),
        }
    }

    fn in_env(&self, env: &Env) -> Env {
        let env = env.clone().with("LOOPUI_TITLE", &self.title);
        env.with("LOOPUI_MESSAGE", &self.body)
    }
}

/// Sends the desktop notice and starts `[notify] command`. It returns at once, and they may
/// outlive the supervisor, within a time limit.
pub fn send(notify: &Notify, env: &Env, status: &Status, needs_you: Option<&str>) {
    let (message, root) = (Message::of(status, needs_you), &status.root);
    if notify.desktop {
        show(&message, env);
    }
    if let Some(command) = &notify.command {
        let log = Project::find(root, env).ok();
        let log = log.and_then(|project| File::create(project.records().join("notify.log")).ok());
        let (argv, input) = (["bash", "-c", command], input(env, status, needs_you));
        let _ = launch(&argv, &message.in_env(env), root, &input, log, LIMIT);
    }
}

/// Sends a notice that says it is a test, and waits to hear that `[notify] command` took it.
pub fn trial(notify: &Notify, env: &Env, status: &Status) -> Result<()> {
    let message = Message {
        title: "loopui: a test".to_owned(),
        body: "Notices will reach you here.".to_owned(),
    };
    if notify.desktop {
        show(&message, env);
    }
    let Some(command) = &notify.command else {
        return Ok(());
    };
    let mut bash = child::command("bash", &message.in_env(env), &status.root);
    let why = match child::run(bash.args(["-c", command]), &input(env, status, None), LIMIT) {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => output.words(),
        Err(error) => error.to_string(),
    };
    Err(Error::usage(format!("[notify] command failed: {why}")).hint("mend it in the settings"))
}

/// `None` where no desktop notice can be shown.
pub fn desktop_program(env: &Env) -> Option<PathBuf> {
    let name = if cfg!(target_os = "macos") {
        "osascript"
    } else {
        "notify-send"
    };
    env.find(name, Path::new("/"))
}

fn show(Message { title, body }: &Message, env: &Env) {
    let Some(program) = desktop_program(env) else {
        return;
    };
    let program = &*program.to_string_lossy();
    let argv = match cfg!(target_os = "macos") {
        true => [program, "-e", APPLESCRIPT, title, body],
        false => [program, "--app-name=loopui", "--", title, &markup(body)],
    };
    let _ = launch(&argv, env, Path::new("/"), b"", None, LIMIT);
}

fn input(env: &Env, status: &Status, needs_you: Option<&str>) -> Vec<u8> {
    let mut json = status.json(env);
    json["needs_you"] = needs_you.into();
    format!("{json}\n").into_bytes()
}

/// notify-send reads backslashes in a body, and the desktop reads tags.
fn markup(text: &str) -> String {
    let escapes = [('\\', r"\\"), ('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")];
    let escape = |text: String, (mark, escaped)| text.replace::<char>(mark, escaped);
    escapes.into_iter().fold(text.to_owned(), escape)
}

fn launch(
    argv: &[&str],
    env: &Env,
    dir: &Path,
    input: &[u8],
    log: Option<File>,
    limit: Duration,
) -> io::Result<()> {
    let stream = || {
        log.as_ref()
            .map_or(Ok(Stdio::null()), |log| log.try_clone().map(Stdio::from))
    };
    let mut shell = child::command("bash", env, dir)
        .args(["-c", WITHIN, &limit.as_secs().to_string()])
        .args(argv)
        .stdin(child::input(input)?)
        .stdout(stream()?)
        .stderr(stream()?)
        .process_group(0)
        .spawn()?;
    thread::Builder::new().spawn(move || shell.wait()).map(drop)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// All that the script prints. The pipe closes only once every process of the notice is gone.
    fn output(script: &str, seconds: u64) -> String {
        let env = Env::default().with("PATH", std::env::var_os("PATH").unwrap());
        let (mut reader, writer) = io::pipe().unwrap();
        let log = File::from(std::os::fd::OwnedFd::from(writer));
        launch(
            &["bash", "-c", script],
            &env,
            Path::new("/"),
            b"in",
            Some(log),
            Duration::from_secs(seconds),
        )
        .unwrap();
        let mut output = String::new();
        reader.read_to_string(&mut output).unwrap();
        output
    }

    #[test]
    fn a_notice_gets_its_input_and_leaves_no_timer_behind() {
        assert_eq!(output("cat", 100_000), "in");
    }

    #[test]
    fn a_notice_that_hangs_is_ended() {
        assert_eq!(output("trap '' TERM; sleep 100000; echo late", 1), "");
    }

    #[test]
    fn text_is_not_taken_for_markup() {
        assert_eq!(markup(r"<b>a\n&"), r"&lt;b&gt;a\\n&amp;");
    }
}

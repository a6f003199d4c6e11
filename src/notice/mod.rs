//! Tells the person that the loop needs them, or is done. A notice that fails is ignored.

mod awake;
mod ntfy;
pub mod phone;

pub use awake::Awake;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::base::child::{self, Child};
use crate::base::{Cancel, Env, Error, Result, Secrets, text};
use crate::keeper;
use crate::project::Project;
use crate::settings::Notify;
use crate::status::{LoopState, Status};

const LIMIT: Duration = Duration::from_mins(1);

/// The first argument of a process that is to run a notice's command.
pub const ARGUMENT: &str = "__notice";

const APPLESCRIPT: &str = "on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run";

/// A notice's words, each on one line.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Message {
    pub title: String,
    pub body: String,
}

impl Message {
    fn of(status: &Status, env: &Env, needs_you: Option<&str>) -> Self {
        let goal = status.terms.as_ref().map_or("", |terms| &terms.goal);
        let (what, body) = match (needs_you, &status.wall) {
            (Some(dialog), _) => ("needs you".to_owned(), dialog.to_owned()),
            (None, Some(wall)) => {
                let account = if wall.account.is_empty() {
                    goal
                } else {
                    &wall.account
                };
                (wall.line.name(), format!("{}: {account}", wall.line))
            }
            _ if status.state == LoopState::Done => ("goal met".to_owned(), goal.to_owned()),
            _ => ("stopped".to_owned(), goal.to_owned()),
        };
        let project = status.root.file_name().unwrap_or_default().display();
        Self {
            title: text::line(&format!("loopui: {what} in {project}"), 100),
            // Masked before it is cut, since half a secret would not be found.
            body: text::line(&Secrets::of(env).mask(&body), 400),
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
    let (message, root) = (Message::of(status, env, needs_you), &status.root);
    if notify.desktop {
        show(&message, env);
    }
    if let Some(command) = &notify.command {
        let log = Project::find(root, env).ok();
        let log = log.and_then(|project| File::create(project.records().join("notify.log")).ok());
        let (argv, input) = (["bash", "-c", command], input(env, status, needs_you));
        let _ = launch(&argv, &message.in_env(env), root, &input, log);
    }
}

/// Sends a notice that says it is a test, and waits to hear that ntfy and the command took it.
pub fn trial(notify: &Notify, env: &Env, status: &Status) -> Result<()> {
    let message = Message {
        title: "loopui: a test".to_owned(),
        body: "Notices will reach you here.".to_owned(),
    };
    if notify.desktop {
        show(&message, env);
    }
    if let Some(ntfy) = notify.ntfy() {
        ntfy::Client::new(ntfy.clone(), env).publish(&message, &[])?;
    }
    let Some(command) = &notify.command else {
        return Ok(());
    };
    let mut bash = child::command("bash", &message.in_env(env), &status.root);
    let ran = child::run(bash.args(["-c", command]), &input(env, status, None), LIMIT);
    child::succeeded(ran).map(drop).map_err(|why| {
        Error::usage(format!("[notify] command failed: {why}")).hint("mend it in the settings")
    })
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
    let _ = launch(&argv, env, Path::new("/"), b"", None);
}

fn input(env: &Env, status: &Status, needs_you: Option<&str>) -> Vec<u8> {
    let mut json = status.json(env);
    json["needs_you"] = needs_you.into();
    Secrets::of(env).mask_json(&mut json);
    format!("{json}\n").into_bytes()
}

/// notify-send reads backslashes in a body, and the desktop reads tags.
fn markup(text: &str) -> String {
    let escapes = [('\\', r"\\"), ('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")];
    let escape = |text: String, (mark, escaped)| text.replace::<char>(mark, escaped);
    escapes.into_iter().fold(text.to_owned(), escape)
}

/// The command runs under this binary re-executed, which keeps the time limit once loopui is gone.
fn launch(argv: &[&str], env: &Env, dir: &Path, input: &[u8], log: Option<File>) -> io::Result<()> {
    let mut sender = keeper::myself(env)?
        .arg(ARGUMENT)
        .args(argv)
        .current_dir(dir)
        .stdin(child::input(input)?)
        .stdout(log.map_or(Stdio::null(), Stdio::from))
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    thread::Builder::new()
        .spawn(move || sender.wait())
        .map(drop)
}

/// The other side of [`launch`].
pub fn main(mut argv: impl Iterator<Item = OsString>) {
    let mut command = child::command(
        argv.next().unwrap_or_default(),
        &Env::current(),
        Path::new("."),
    );
    let ended = Child::start(command.args(argv)).and_then(|it| it.wait(LIMIT, &Cancel::default()));
    println!(
        "{}",
        ended.map_or_else(|error| error.to_string(), |output| output.words())
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_where_the_message_is_cut() {
        let env = Env::default().with("API_KEY", "made-up-value-123");
        let dialog = "x".repeat(385) + " made-up-value-123";
        let message = Message::of(&Status::default(), &env, Some(&dialog));
        assert!(message.body.contains("[masked"), "{}", message.body);
    }

    #[test]
    fn text_is_not_taken_for_markup() {
        assert_eq!(markup(r"<b>a\n&"), r"&lt;b&gt;a\\n&amp;");
    }
}

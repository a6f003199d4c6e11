//! Runs a command under this binary re-executed, so that nothing it starts outlives it.
//!
//! The keeper's standard input is a control socket: the command goes down it and the exit comes
//! back. Closing it stops the command, so that also happens when the supervisor dies.

mod descendants;
mod keep;
mod orphans;
mod sandbox;

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use self::keep::main;
use self::orphans::Mark;
pub use self::sandbox::{Mount, Sandbox};
use crate::base::child::{self, Output};
use crate::base::{At, Cancel, Env, Error, Result, file};

/// The first argument of a process that is to be a keeper.
pub const ARGUMENT: &str = "__keeper";

/// From TERM to KILL.
const GRACE: Duration = Duration::from_secs(2);
/// From KILL to giving up on a process that is stuck in the kernel.
const KILL_WAIT: Duration = Duration::from_secs(10);

/// A command to run under a keeper.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub argv: Vec<OsString>,
    pub dir: PathBuf,
    /// The whole environment: nothing else is inherited.
    pub env: Env,
    /// A file that the keeper holds a shared lock on while anything of the command lives.
    pub lock: Option<PathBuf>,
    pub sandbox: Option<Sandbox>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    fn new(code: Option<i32>, signal: Option<i32>) -> Self {
        signal.map_or(Self::Code(code.unwrap_or(1)), Self::Signal)
    }
}

/// Sent over the socket. In the keeper's arguments, the command's own `pgrep -f` would find it.
#[derive(Serialize, Deserialize)]
struct StartMessage {
    argv: Vec<OsString>,
    lock: Option<OsString>,
    mark: Mark,
    /// `argv` starts a sandbox, with the command inside.
    is_sandbox: bool,
    /// Files to remove once the command has ended.
    forbidden: Vec<OsString>,
    /// Standard output is a terminal, which the command is to control and read from.
    terminal: bool,
}

/// The keeper's last act is to send this.
#[derive(Serialize, Deserialize)]
struct EndMessage {
    exit: Exit,
    had_leftovers: bool,
}

impl EndMessage {
    fn read(mut control: &UnixStream) -> Option<Self> {
        let mut sent = Vec::new();
        let _ = control.read_to_end(&mut sent);
        serde_json::from_slice(&sent).ok()
    }
}

/// A running command. Dropping it ends the command, and waits for that.
pub struct Running {
    keeper: Child,
    control: Arc<UnixStream>,
    mark: Mark,
    lock: Option<PathBuf>,
}

/// Ends a command from any thread: TERM, a grace period, KILL. It returns at once.
#[derive(Clone)]
pub struct Stopper(Weak<UnixStream>);

impl Stopper {
    pub fn stop(&self) {
        if let Some(control) = self.0.upgrade() {
            let _ = control.shutdown(Shutdown::Write);
        }
    }
}

/// Starts a command in a session of its own, with no input.
/// A program that cannot be started says so on `stderr` and exits 127, or 126, as in a shell.
pub fn spawn(what: &Invocation, stdout: OwnedFd, stderr: OwnedFd) -> Result<Running> {
    start(what, stdout, stderr, false)
}

/// Starts a command in a session of its own, with this controlling terminal.
pub fn spawn_on_terminal(what: &Invocation, terminal: OwnedFd) -> Result<Running> {
    let copy = terminal.try_clone().at("start a command in", &what.dir)?;
    start(what, terminal, copy, true)
}

/// Runs a command to its end, as [`child::run`] does, and ends all that it started.
pub fn run(what: &Invocation, limit: Duration, cancel: &Cancel) -> io::Result<Output> {
    run_noting_leftovers(what, limit, cancel).map(|(output, _)| output)
}

/// Also says whether the command left anything running, which was then ended.
pub fn run_noting_leftovers(
    what: &Invocation,
    limit: Duration,
    cancel: &Cancel,
) -> io::Result<(Output, bool)> {
    let mark = Mark::new();
    let (keeper, control) = launch(what, &mark, false, child::Child::start)?;
    let output = keeper.wait(limit, cancel);
    if !output.as_ref().is_ok_and(|it| it.status.code().is_some()) {
        mark.end_orphans(what.lock.as_deref());
    }
    Ok((
        output?,
        EndMessage::read(&control).is_some_and(|it| it.had_leftovers),
    ))
}

fn start(what: &Invocation, stdout: OwnedFd, stderr: OwnedFd, terminal: bool) -> Result<Running> {
    // A group of its own is out of reach of a Ctrl-C that is meant for the supervisor.
    let spawn = |it: &mut Command| it.process_group(0).stdout(stdout).stderr(stderr).spawn();
    let mark = Mark::new();
    let (keeper, control) =
        launch(what, &mark, terminal, spawn).at("start a command in", &what.dir)?;
    Ok(Running {
        keeper,
        control: Arc::new(control),
        mark,
        lock: what.lock.clone(),
    })
}

fn launch<T>(
    what: &Invocation,
    mark: &Mark,
    terminal: bool,
    spawn: impl FnOnce(&mut Command) -> io::Result<T>,
) -> io::Result<(T, UnixStream)> {
    if let Some(folder) = what.lock.as_deref().and_then(Path::parent) {
        file::private_folder(folder).map_err(io::Error::other)?;
    }
    let (argv, forbidden) = match &what.sandbox {
        Some(sandbox) => (sandbox.wrap(&what.argv, &what.dir), sandbox.to_remove()),
        None => (what.argv.clone(), Vec::new()),
    };
    let message = StartMessage {
        argv,
        is_sandbox: what.sandbox.is_some(),
        forbidden,
        lock: what.lock.clone().map(OsString::from),
        mark: mark.clone(),
        terminal,
    };
    let (mut control, theirs) = UnixStream::pair()?;
    let keeper = spawn(
        myself(&what.env)?
            .arg(ARGUMENT)
            .current_dir(&what.dir)
            .stdin(OwnedFd::from(theirs)),
    )?;
    control.write_all(format!("{}\n", serde_json::to_string(&message)?).as_bytes())?;
    Ok((keeper, control))
}

/// This very program, with `env` alone. On Linux that holds even after an upgrade has replaced it.
pub fn myself(env: &Env) -> io::Result<Command> {
    let mut command = if cfg!(target_os = "linux") {
        Command::new("/proc/self/exe")
    } else {
        Command::new(std::env::current_exe()?)
    };
    command.arg0("loopui").env_clear().envs(env.iter());
    Ok(command)
}

/// Where another program finds this one.
pub fn own_path() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    // Linux marks the name of a binary that an upgrade has replaced.
    let replaced = path.to_str().and_then(|it| it.strip_suffix(" (deleted)"));
    Ok(replaced.map_or_else(|| path.clone(), PathBuf::from))
}

impl Running {
    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::downgrade(&self.control))
    }

    /// Waits until the command and all its descendants have ended.
    pub fn wait(mut self) -> Result<Exit> {
        let sent = EndMessage::read(&self.control);
        let own = self.keeper.wait();
        let own =
            own.map_err(|cause| Error::failure(format!("lost track of a command: {cause}")))?;
        // A keeper that sent no exit was killed. Dropping this ends what it left.
        Ok(sent.map_or(Exit::new(own.code(), own.signal()), |it| it.exit))
    }
}

/// Readable once [`Running::wait`] has nothing left to wait for.
impl AsFd for Running {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.control.as_fd()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stopper().stop();
        if !self.keeper.wait().is_ok_and(|own| own.code().is_some()) {
            self.mark.end_orphans(self.lock.as_deref());
        }
    }
}

/// Whether this process descends from a turn or a check of the project, whatever it has done to
/// its own environment. One that is gone cannot show that it does not.
pub fn is_inside(pid: rustix::process::Pid, root: &Path) -> bool {
    let name = crate::base::env::INSIDE.as_bytes();
    let entry = [name, b"=", root.as_os_str().as_encoded_bytes()].concat();
    descendants::inherits(pid, &entry).unwrap_or(true)
}

/// Waits until no keeper of an earlier supervisor is left, nor anything that one started.
pub fn wait_for_earlier(lock: &Path) -> Result<()> {
    let file = match File::open(lock) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        file => file.at("open", lock)?,
    };
    let deadline = Instant::now() + 2 * (GRACE + KILL_WAIT);
    while Instant::now() < deadline {
        match file.try_lock() {
            // A child that is being forked shares the lock, so closing alone might not free it.
            Ok(()) => {
                orphans::end_all(lock);
                return file.unlock().at("unlock", lock);
            }
            Err(TryLockError::Error(cause)) => return Err(cause).at("lock", lock),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    let hint = format!("`lsof {}` names it; end it, then try again", lock.display());
    Err(Error::failure("a command of an earlier run is still going").hint(hint))
}

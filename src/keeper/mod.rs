//! Runs a command under this binary re-executed, so that nothing it starts outlives it.
//!
//! The keeper's standard input is a socket, the lifeline. The order comes down it and the exit
//! goes back. Its closing means "stop", so a supervisor that dies has asked for that too.

mod family;
mod keep;
mod orphans;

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
use crate::base::child::{self, Output};
use crate::base::{At, Cancel, Env, Error, Result, file};

/// The first argument of a process that is to be a keeper.
pub const ARGUMENT: &str = "__keeper";

/// From TERM to KILL.
const GRACE: Duration = Duration::from_secs(2);
/// From KILL to giving up on a process that is stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Job {
    pub argv: Vec<OsString>,
    pub dir: PathBuf,
    /// The whole environment: nothing else is inherited.
    pub env: Env,
    /// A file that the keeper holds a shared lock on while anything of the job lives.
    pub fence: Option<PathBuf>,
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

/// It stays out of the keeper's arguments, where a job's own `pgrep -f` would find it.
#[derive(Serialize, Deserialize)]
struct Order {
    argv: Vec<OsString>,
    fence: Option<OsString>,
    mark: Mark,
    /// Standard output is a terminal, which the command is to control and read from.
    terminal: bool,
}

/// A running job. Dropping it ends the job, and waits for that.
pub struct Kept {
    keeper: Child,
    lifeline: Arc<UnixStream>,
    mark: Mark,
    fence: Option<PathBuf>,
}

/// Ends a job from any thread: TERM, a grace period, KILL. It returns at once.
#[derive(Clone)]
pub struct Stopper(Weak<UnixStream>);

impl Stopper {
    pub fn stop(&self) {
        if let Some(lifeline) = self.0.upgrade() {
            let _ = lifeline.shutdown(Shutdown::Write);
        }
    }
}

/// Starts a job in a session of its own, with no input.
/// A program that cannot be started says so on `stderr` and exits 127, or 126, as in a shell.
pub fn spawn(job: &Job, stdout: OwnedFd, stderr: OwnedFd) -> Result<Kept> {
    start(job, stdout, stderr, false)
}

/// Starts a job in a session of its own, with this controlling terminal.
pub fn spawn_on_terminal(job: &Job, terminal: OwnedFd) -> Result<Kept> {
    let copy = terminal.try_clone().at("start a command in", &job.dir)?;
    start(job, terminal, copy, true)
}

/// Runs a job to its end, as [`child::run`] does, and ends all that it started.
pub fn run(job: &Job, limit: Duration, cancel: &Cancel) -> io::Result<Output> {
    let mark = Mark::new();
    let (keeper, _lifeline) = launch(job, &mark, false, child::Child::start)?;
    let output = keeper.wait(limit, cancel);
    if !output.as_ref().is_ok_and(|it| it.status.code().is_some()) {
        mark.end_orphans(job.fence.as_deref());
    }
    output
}

fn start(job: &Job, stdout: OwnedFd, stderr: OwnedFd, terminal: bool) -> Result<Kept> {
    // A group of its own is out of reach of a Ctrl-C that is meant for the supervisor.
    let spawn = |it: &mut Command| it.process_group(0).stdout(stdout).stderr(stderr).spawn();
    let mark = Mark::new();
    let (keeper, lifeline) =
        launch(job, &mark, terminal, spawn).at("start a command in", &job.dir)?;
    let lifeline = Arc::new(lifeline);
    Ok(Kept {
        keeper,
        lifeline,
        mark,
        fence: job.fence.clone(),
    })
}

fn launch<T>(
    job: &Job,
    mark: &Mark,
    terminal: bool,
    spawn: impl FnOnce(&mut Command) -> io::Result<T>,
) -> io::Result<(T, UnixStream)> {
    if let Some(folder) = job.fence.as_deref().and_then(Path::parent) {
        file::private_folder(folder).map_err(io::Error::other)?;
    }
    let order = Order {
        argv: job.argv.clone(),
        fence: job.fence.clone().map(OsString::from),
        mark: mark.clone(),
        terminal,
    };
    let (mut lifeline, theirs) = UnixStream::pair()?;
    let keeper = spawn(
        myself(&job.env)?
            .arg(ARGUMENT)
            .current_dir(&job.dir)
            .stdin(OwnedFd::from(theirs)),
    )?;
    lifeline.write_all(format!("{}\n", serde_json::to_string(&order)?).as_bytes())?;
    Ok((keeper, lifeline))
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

impl Kept {
    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::downgrade(&self.lifeline))
    }

    /// Waits until the command and all its descendants have ended.
    pub fn wait(mut self) -> Result<Exit> {
        let mut told = Vec::new();
        let _ = (&*self.lifeline).read_to_end(&mut told);
        let own = self.keeper.wait();
        let own =
            own.map_err(|cause| Error::failure(format!("lost track of a command: {cause}")))?;
        // A keeper that tells nothing was killed. Dropping this ends what it left.
        Ok(serde_json::from_slice(&told).unwrap_or(Exit::new(own.code(), own.signal())))
    }
}

/// Readable once [`Kept::wait`] has nothing left to wait for.
impl AsFd for Kept {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.lifeline.as_fd()
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.stopper().stop();
        if !self.keeper.wait().is_ok_and(|own| own.code().is_some()) {
            self.mark.end_orphans(self.fence.as_deref());
        }
    }
}

/// Waits until no keeper of an earlier supervisor is left, nor anything that one started.
pub fn await_fence(fence: &Path) -> Result<()> {
    let file = match File::open(fence) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        file => file.at("open", fence)?,
    };
    let deadline = Instant::now() + 2 * (GRACE + PATIENCE);
    while Instant::now() < deadline {
        match file.try_lock() {
            // A child that is being forked shares the lock, so closing alone might not free it.
            Ok(()) => {
                orphans::end_all(fence);
                return file.unlock().at("unlock", fence);
            }
            Err(TryLockError::Error(cause)) => return Err(cause).at("lock", fence),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    let hint = format!(
        "`lsof {}` names it; end it, then try again",
        fence.display()
    );
    Err(Error::failure("a command of an earlier run is still going").hint(hint))
}

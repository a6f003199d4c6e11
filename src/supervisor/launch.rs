//! Finds a project's supervisor, or starts one.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use super::dispatcher::{self, Ownership, Purpose};
use super::link::{self, Link};
use super::lock::Lock;
use super::socket;
use crate::base::{At, Env, Error, Result};
use crate::keeper::{self, Invocation};
use crate::project::Project;

/// The first argument of a process that is to be a background supervisor.
pub const ARGUMENT: &str = "__supervisor";

/// Long enough for a supervisor that is leaving to end all that it started.
const CONNECT_WAIT: Duration = Duration::from_secs(30);

/// Where a supervisor runs, if one has to be started.
#[derive(Clone, Copy)]
pub enum Place {
    /// In a process of its own, which leaves once it has neither a drive nor a client.
    Background,
    /// In this process, for as long as the link lasts.
    Foreground,
}

/// Connects to the project's supervisor. With `halt`, that is asked for in the greeting.
pub fn reach(project: &Project, env: &Env, place: Place, halt: Option<&str>) -> Result<Link> {
    let deadline = Instant::now() + CONNECT_WAIT;
    while Instant::now() < deadline {
        if let Some(lock) = Lock::take(project)? {
            let listener = socket::listen(project, &lock)?;
            let ownership = Ownership { lock, listener };
            return match place {
                Place::Background => in_background(project, env, ownership, halt),
                Place::Foreground => in_foreground(project, env, Purpose::Drive(ownership), halt),
            };
        }
        if let Ok(stream) = socket::connect(project)
            && let Some(link) = Link::greet(stream, halt)?
        {
            return Ok(link);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Err(link::unresponsive())
}

/// A supervisor that only looks on: it takes no lock, and may host a command of the person's.
pub fn watch(project: &Project, env: &Env, job: Option<Invocation>) -> Result<Link> {
    in_foreground(project, env, Purpose::Watch(job), None)
}

/// The screen of all loops. It takes no lock, and `project` is where a new loop would begin.
pub fn overview(project: &Project, env: &Env) -> Result<Link> {
    in_foreground(project, env, Purpose::Overview, None)
}

fn in_foreground(
    project: &Project,
    env: &Env,
    purpose: Purpose,
    halt: Option<&str>,
) -> Result<Link> {
    let (ours, theirs) = UnixStream::pair().at("supervise", &project.root)?;
    let (own_project, env) = (project.clone(), env.clone());
    let thread = std::thread::Builder::new()
        .name("dispatcher".into())
        .spawn(move || dispatcher::run(own_project, env, purpose, Some(theirs)))
        .at("supervise", &project.root)?;
    match Link::greet(ours, halt)? {
        Some(mut link) => {
            link.supervisor = Some(thread);
            Ok(link)
        }
        None => Err(match thread.join() {
            Ok(Err(error)) => error,
            _ => Error::failure("the supervisor did not start"),
        }),
    }
}

/// The lock and the listener are handed down as they are, so no other can come between.
fn in_background(
    project: &Project,
    env: &Env,
    ownership: Ownership,
    halt: Option<&str>,
) -> Result<Link> {
    let log = project.state.join("supervisor.log");
    let launch = || {
        let stream = socket::connect(project)?;
        let mut child = keeper::myself(env)?
            .arg(ARGUMENT)
            .arg(&project.root)
            .current_dir("/")
            .stdin(OwnedFd::from(ownership.listener))
            .stdout(ownership.lock.into_file())
            .stderr(File::create(&log)?)
            .spawn()?;
        std::thread::Builder::new().spawn(move || child.wait())?;
        Ok(stream)
    };
    Link::greet(launch().at("supervise", &project.root)?, halt)?.ok_or_else(|| {
        Error::failure("the supervisor did not start").hint(format!("see {}", log.display()))
    })
}

/// The whole life of a background supervisor.
pub fn main(root: &Path) -> Result<()> {
    let inherit = || {
        // A session of its own has no terminal to be closed with.
        rustix::process::setsid()?;
        let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
        let lock = io::stdout().as_fd().try_clone_to_owned()?;
        // Left where they are, both would pass on to every child.
        let null = File::options().read(true).write(true).open("/dev/null")?;
        rustix::stdio::dup2_stdin(&null)?;
        rustix::stdio::dup2_stdout(&null)?;
        Ok((lock, listener))
    };
    let (lock, listener) = inherit().at("supervise", root)?;
    let lock = Lock::extend(lock, root)?;
    let ownership = Ownership { lock, listener };
    let env = Env::current();
    dispatcher::run(
        Project::find(root, &env)?,
        env,
        Purpose::Drive(ownership),
        None,
    )
}

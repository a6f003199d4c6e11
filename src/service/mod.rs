//! Commands that run beside the turns and the checks, such as a database or a dev server.

mod process;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use self::process::Process;
use crate::base::env::INSIDE;
use crate::base::{Cancel, Env, Error, Result, child, text};
use crate::keeper::{self, Invocation, Mount, Sandbox};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    pub command: String,
    /// Exits 0 once the service can be used.
    pub ready: String,
    pub timeout: Duration,
    /// It runs the project's own code, so each run of the checks gets a new one.
    pub restart: bool,
}

/// A project's services. They start when first needed, and end with the last clone of this.
#[derive(Clone, Default)]
pub struct Services(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    all: Vec<(Service, State)>,
    root: PathBuf,
    env: Env,
    lock: Option<PathBuf>,
    sandbox: Option<Sandbox>,
    warnings: Vec<String>,
}

enum State {
    Stopped,
    Running(Process),
    /// It was ready before loopui started anything.
    Foreign,
}

impl Services {
    /// See [`Invocation::lock`].
    pub fn new(services: &[Service], root: &Path, env: &Env, lock: Option<PathBuf>) -> Self {
        let all = services.iter().map(|it| (it.clone(), State::Stopped));
        Self(Arc::new(Mutex::new(Inner {
            all: all.collect(),
            root: root.to_owned(),
            env: env.clone().with(INSIDE, root).with("PWD", root),
            lock,
            sandbox: None,
            warnings: Vec::new(),
        })))
    }

    /// A service may run the agent's code. It keeps the network, or nothing could reach it.
    #[must_use]
    pub fn in_sandbox(self, sandbox: Option<&Sandbox>) -> Self {
        let root = self.inner().root.clone();
        self.inner().sandbox = sandbox.map(|it| it.clone().with(Mount::Writable, [root]).online());
        self
    }

    /// The same services, not yet started, for a copy of the project.
    #[must_use]
    pub fn in_copy(&self, root: &Path) -> Self {
        let inner = self.inner();
        let services = Vec::from_iter(inner.all.iter().map(|it| it.0.clone()));
        Self::new(&services, root, &inner.env, inner.lock.clone())
            .in_sandbox(inner.sandbox.as_ref())
    }

    /// Starts, in order, each that is not ready.
    pub fn start(&self, cancel: &Cancel) -> Result<()> {
        let mut inner = self.inner();
        (0..inner.all.len()).try_for_each(|at| inner.start(at, cancel))
    }

    /// The same, after ending those that may be running an older version of the project.
    pub fn start_for_checks(&self, cancel: &Cancel) -> Result<()> {
        self.stop_where(|service| service.restart);
        self.start(cancel)
    }

    pub fn stop(&self) {
        self.stop_where(|_| true);
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.inner().warnings)
    }

    fn stop_where(&self, wanted: impl Fn(&Service) -> bool) {
        for (service, state) in self.inner().all.iter_mut().rev() {
            if wanted(service) {
                *state = State::Stopped;
            }
        }
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Services {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Services").finish_non_exhaustive()
    }
}

impl Inner {
    /// A cancel is no error: the caller sees it for itself.
    fn start(&mut self, at: usize, cancel: &Cancel) -> Result<()> {
        let service = self.all[at].0.clone();
        let name = format!("the service `{}`", text::line(&service.command, 60));
        let is_ready = self.probe(&service, service.timeout, cancel).is_ok();
        match (
            std::mem::replace(&mut self.all[at].1, State::Stopped),
            is_ready,
        ) {
            (state, _) if cancel.is_cancelled() => self.all[at].1 = state,
            // It may be serving another checkout's code, which the checks would then judge.
            (State::Stopped, true) if service.restart => {
                let message = format!("{name} is ready before it was started");
                return Err(Error::failure(message)
                    .hint("end the one that is running, or give this one another port"));
            }
            (State::Stopped, true) => {
                (self.warnings).push(format!("{name} is running already, and is used as it is"));
                self.all[at].1 = State::Foreign;
            }
            (state, true) => self.all[at].1 = state,
            (state, false) => {
                if let State::Running(old) = state {
                    let warning = format!("{name} went down, and is started again. {}", old.end());
                    self.warnings.push(warning.trim_end().to_owned());
                }
                match self.launch(&service, cancel)? {
                    Ok(process) => self.all[at].1 = State::Running(process),
                    Err(_) if cancel.is_cancelled() => {}
                    // The agent may have broken it, and can mend it.
                    Err(why) if service.restart => {
                        self.warnings.push(format!("{name} did not start. {why}"));
                    }
                    Err(why) => {
                        return Err(Error::failure(format!("{name} did not start")).hint(why));
                    }
                }
            }
        }
        Ok(())
    }

    /// The inner error says how it failed to become ready.
    fn launch(&self, service: &Service, cancel: &Cancel) -> Result<Result<Process, String>> {
        let process = Process::start(self.invocation(&service.command))?;
        let deadline = Instant::now() + service.timeout;
        loop {
            cancel.sleep(POLL_INTERVAL);
            let left = deadline.saturating_duration_since(Instant::now());
            let probed = self.probe(service, left.max(Duration::from_secs(1)), cancel);
            let why = match probed {
                // What answers then is not this one.
                _ if process.has_failed() => "It exited with an error.".to_owned(),
                Ok(()) => return Ok(Ok(process)),
                Err(_) if Instant::now() < deadline && !cancel.is_cancelled() => continue,
                Err(words) => format!(
                    "It was not ready after {} (`{}`: {}).",
                    text::span(service.timeout),
                    text::line(&service.ready, 60),
                    text::line(&words, 200)
                ),
            };
            return Ok(Err(format!("{why} {}", process.end())
                .trim_end()
                .to_owned()));
        }
    }

    fn probe(&self, service: &Service, limit: Duration, cancel: &Cancel) -> Result<(), String> {
        child::succeeded(keeper::run(&self.invocation(&service.ready), limit, cancel)).map(drop)
    }

    fn invocation(&self, command: &str) -> Invocation {
        Invocation {
            argv: ["bash", "-c", command].map(Into::into).to_vec(),
            dir: self.root.clone(),
            env: self.env.clone(),
            lock: self.lock.clone(),
            sandbox: self.sandbox.clone(),
        }
    }
}

impl Drop for Inner {
    /// The later ones may need the earlier, so they end first.
    fn drop(&mut self) {
        while self.all.pop().is_some() {}
    }
}

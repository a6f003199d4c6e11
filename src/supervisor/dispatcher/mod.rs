//! The one thread that hears clients, signals and the driver. It waits for nothing but the next event.

mod background;
mod drive;
mod editing;
mod latest;
mod loops;
mod peers;
mod requests;
mod screen;

use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use self::background::{Background, WorkId};
use self::drive::{Asker, Drive};
use self::latest::Latest;
use self::peers::{PeerId, Peers};
use self::screen::ScreenClient;
use super::driver::{Driver, Update};
use super::lock::Lock;
use super::socket;
use super::viewer::Viewer;
use super::watcher::Watcher;
use super::wire::{Down, Up};
use crate::base::{At, Env, Error, Result};
use crate::engine::Logged;
use crate::fleet::Loop;
use crate::keeper::Invocation;
use crate::pane::Pane;
use crate::project::Project;
use crate::screen::{Arrival, Mode, Response};
use crate::status::Status;

/// After so many events in a row the sockets get a turn.
const BATCH: usize = 256;

pub enum Purpose {
    Drive(Ownership),
    /// Reads only, and hosts this command once the screen is up.
    Watch(Option<Invocation>),
    /// Shows every loop, and supervises none.
    Overview,
}

/// The lock and the socket, which make a process the project's supervisor.
pub struct Ownership {
    pub lock: Lock,
    pub listener: UnixListener,
}

enum Input {
    Connected(tokio::net::UnixStream),
    Heard(PeerId, Up),
    HungUp(PeerId),
    /// A client's settings have been read.
    ScreenOpened(PeerId, Result<Box<Viewer>>, Arrival),
    /// From the driver of this generation.
    Update(u32, Update),
    Answered {
        asker: Asker,
        start: bool,
        answer: Result<()>,
    },
    /// The files may have changed.
    Files(Project),
    /// The files as they now stand, where there is no driver to say.
    Read(Project, Box<Status>, Vec<Logged>),
    Loops(Result<Vec<Loop>>),
    ForScreen(Response),
    WorkDone(WorkId),
    PaneChanged,
    Signalled,
}

#[derive(Clone)]
struct Inbox(UnboundedSender<Input>);

impl Inbox {
    /// What comes after the dispatcher has left is of no interest.
    fn send(&self, event: Input) {
        let _ = self.0.send(event);
    }
}

struct Dispatcher {
    project: Project,
    env: Env,
    mode: Mode,
    inbox: Inbox,
    peers: Peers,
    /// The command that this supervisor runs inside of, and leaves with.
    owner: Option<PeerId>,
    latest: Latest,
    client: Option<ScreenClient>,
    editing: Option<editing::Editing>,
    /// `None` for a supervisor that only watches.
    driver: Option<Driver>,
    generation: u32,
    drive: Option<Drive>,
    /// How many commands wait for the driver.
    unanswered: usize,
    background: Background,
    hosted: Option<Invocation>,
    watcher: Watcher,
    signalled: bool,
}

/// Supervises until there is no more reason to.
pub fn run(project: Project, env: Env, purpose: Purpose, owner: Option<UnixStream>) -> Result<()> {
    let root = project.root.clone();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.at("supervise", &root)?.block_on(async {
        let (sender, events) = mpsc::unbounded_channel();
        let mut dispatcher = Dispatcher::new(project, env, Inbox(sender), &purpose)?;
        let listener = match &purpose {
            Purpose::Drive(ownership) => {
                Some(peers::for_tokio(&ownership.listener).at("supervise", &root)?)
            }
            Purpose::Watch(_) | Purpose::Overview => None,
        };
        match owner {
            Some(owner) => {
                dispatcher.owner = Some(dispatcher.peers.adopt(owner).at("supervise", &root)?)
            }
            None => dispatcher.trap_signals().at("supervise", &root)?,
        }
        dispatcher.serve(events, listener.as_ref()).await;
        if listener.is_some() {
            socket::remove(&dispatcher.project);
        }
        dispatcher.leave().await;
        Ok(())
    })
}

impl Dispatcher {
    fn new(project: Project, env: Env, inbox: Inbox, purpose: &Purpose) -> Result<Self> {
        let (waker, files) = (inbox.clone(), inbox.clone());
        let (mode, hosted) = match purpose {
            Purpose::Drive(_) => (Mode::Drive, None),
            Purpose::Watch(hosted) => (Mode::Watch, hosted.clone()),
            Purpose::Overview => (Mode::Overview, None),
        };
        let (here, own_env) = (project.clone(), env.clone());
        let watcher = match mode {
            Mode::Drive => Watcher::spawn(here, own_env, false, move |it| {
                files.send(Input::Files(it.clone()))
            }),
            Mode::Watch => {
                Watcher::spawn(here, own_env, true, move |it| files.send(latest::read(it)))
            }
            Mode::Overview => {
                Watcher::of_all_loops(here, own_env, move |it| files.send(Input::Loops(it)))
            }
        }?;
        let mut dispatcher = Self {
            latest: Latest::new(Pane::new(move || waker.send(Input::PaneChanged))),
            peers: Peers::new(inbox.clone(), project.root.clone()),
            background: Background::new(inbox.clone()),
            project: project.clone(),
            owner: None,
            client: None,
            editing: None,
            driver: None,
            generation: 0,
            drive: None,
            unanswered: 0,
            signalled: false,
            env,
            mode,
            inbox,
            hosted,
            watcher,
        };
        match mode {
            Mode::Drive => dispatcher.start_driver(project)?,
            Mode::Watch => {}
            Mode::Overview => dispatcher.latest.status = Some(Default::default()),
        }
        Ok(dispatcher)
    }

    fn trap_signals(&self) -> std::io::Result<()> {
        for kind in [
            SignalKind::terminate(),
            SignalKind::interrupt(),
            SignalKind::hangup(),
        ] {
            let (mut signals, inbox) = (signal(kind)?, self.inbox.clone());
            tokio::spawn(async move {
                signals.recv().await;
                inbox.send(Input::Signalled);
            });
        }
        Ok(())
    }

    async fn serve(
        &mut self,
        mut events: UnboundedReceiver<Input>,
        listener: Option<&tokio::net::UnixListener>,
    ) {
        let mut batch = Vec::new();
        while !self.is_finished() {
            // A supervisor that will leave with its owner must not take on another's drive.
            let listener = listener.filter(|_| self.owner.is_none() || self.drive.is_some());
            let due = self.draw_if_due();
            tokio::select! {
                _ = events.recv_many(&mut batch, BATCH) => {}
                stream = peers::accept(listener) => batch.push(Input::Connected(stream)),
                () = until(due) => {}
            }
            for event in batch.drain(..) {
                self.handle(event);
            }
        }
    }

    fn is_finished(&self) -> bool {
        let dismissed = match self.owner {
            Some(owner) => !self.peers.has(owner),
            None => self.signalled || self.peers.are_all_gone(),
        };
        dismissed && self.drive.is_none() && self.unanswered == 0
    }

    fn handle(&mut self, event: Input) {
        match event {
            Input::Connected(stream) => _ = self.peers.add(stream),
            Input::Heard(peer, message) if self.peers.is_turn(peer) => {
                self.heard_from_turn(peer, message)
            }
            Input::Heard(peer, Up::Command(command)) => self.command(command, Asker::Peer(peer)),
            Input::Heard(peer, message) => self.heard_from_screen(peer, message),
            Input::HungUp(peer) => {
                self.peers.remove(peer);
                if self
                    .client
                    .as_ref()
                    .is_some_and(|client| client.peer == peer)
                {
                    self.close_screen(Down::Closed(Ok(None)));
                }
                if self.owner == Some(peer) {
                    self.interrupt();
                }
            }
            Input::ScreenOpened(peer, viewer, arrival) => self.open_screen(peer, viewer, arrival),
            Input::Update(generation, update) if generation == self.generation => {
                self.update(update)
            }
            Input::Update(..) => {}
            Input::Answered {
                asker,
                start,
                answer,
            } => self.answered(asker, start, answer),
            Input::Files(project) => self.files_changed(&project),
            Input::Read(project, status, log) => {
                (self.project, self.latest.log) = (project, log);
                self.update(Update::Status(status.into()));
            }
            Input::Loops(loops) => {
                self.latest.loops =
                    Some(loops.map_or_else(|error| Response::Outcome(Err(error)), Response::Loops));
                self.refresh();
            }
            Input::ForScreen(response) => self.tell(response),
            Input::WorkDone(work) => {
                self.background.finish(work);
                self.driver
                    .iter()
                    .for_each(|it| it.set_busy(!self.background.are_done()));
            }
            Input::PaneChanged => self.redraw(),
            Input::Signalled => {
                self.signalled = true;
                self.close_screen(Down::Closed(Err(Error::failure(
                    "a signal ended the supervisor",
                ))));
                self.interrupt();
            }
        }
    }

    /// Returns once nothing that it started is left.
    async fn leave(mut self) {
        self.move_screen(self.project.clone(), None);
        self.background.end_all();
        self.driver = None;
        self.peers.flush(Duration::from_secs(2)).await;
    }
}

async fn until(due: Option<Instant>) {
    match due {
        Some(due) => tokio::time::sleep_until(due.into()).await,
        None => std::future::pending().await,
    }
}

//! The one thread that orders all that happens. It waits for nothing but the next event.

mod chores;
mod drive;
mod peers;
mod screen;
mod sight;

use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use self::chores::{ChoreId, Chores};
use self::drive::{Asker, Drive};
use self::peers::{PeerId, Peers};
use self::screen::Seat;
use self::sight::Sight;
use super::driver::{Command, Driver, Update};
use super::lock::Lock;
use super::socket;
use super::viewer::Viewer;
use super::watcher::Watcher;
use super::wire::{Down, Up};
use crate::base::{At, Env, Error, Result};
use crate::engine::Logged;
use crate::keeper::Invocation;
use crate::pane::Pane;
use crate::project::Project;
use crate::screen::Answer;
use crate::status::Status;

/// After so many events in a row the sockets get a turn.
const BATCH: usize = 256;

pub enum Duty {
    Drive(Tenure),
    /// Reads only, and hosts this command once the screen is up.
    Watch(Option<Invocation>),
}

/// What makes a process the project's supervisor.
pub struct Tenure {
    pub lock: Lock,
    pub listener: UnixListener,
}

enum Event {
    Connected(tokio::net::UnixStream),
    Heard(PeerId, Up),
    HungUp(PeerId),
    /// A client's settings have been read; with `true`, it wants a drive at once.
    Seated(PeerId, Result<Box<Viewer>>, bool),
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
    Told(Answer),
    ChoreDone(ChoreId),
    PaneChanged,
    Signalled,
}

#[derive(Clone)]
struct Post(UnboundedSender<Event>);

impl Post {
    /// What comes after the dispatcher has left is of no interest.
    fn send(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

struct Dispatcher {
    project: Project,
    env: Env,
    post: Post,
    peers: Peers,
    /// The command that this supervisor runs inside of, and leaves with.
    owner: Option<PeerId>,
    sight: Sight,
    seat: Option<Seat>,
    /// `None` for a supervisor that only watches.
    driver: Option<Driver>,
    generation: u32,
    drive: Option<Drive>,
    /// Commands that wait for the chores to end, and the number that wait for the driver.
    queued: Vec<(Command, Asker)>,
    unanswered: usize,
    chores: Chores,
    guest: Option<Invocation>,
    watcher: Watcher,
    signalled: bool,
}

/// Supervises until there is no more reason to.
pub fn run(project: Project, env: Env, duty: Duty, owner: Option<UnixStream>) -> Result<()> {
    let root = project.root.clone();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.at("supervise", &root)?.block_on(async {
        let (sender, events) = mpsc::unbounded_channel();
        let mut dispatcher = Dispatcher::new(project, env, Post(sender), &duty)?;
        let door = match &duty {
            Duty::Drive(tenure) => Some(peers::door(&tenure.listener).at("supervise", &root)?),
            Duty::Watch(_) => None,
        };
        match owner {
            Some(owner) => {
                dispatcher.owner = Some(dispatcher.peers.adopt(owner).at("supervise", &root)?)
            }
            None => dispatcher.heed_signals().at("supervise", &root)?,
        }
        dispatcher.serve(events, door.as_ref()).await;
        if door.is_some() {
            socket::remove(&dispatcher.project);
        }
        dispatcher.leave().await;
        Ok(())
    })
}

impl Dispatcher {
    fn new(project: Project, env: Env, post: Post, duty: &Duty) -> Result<Self> {
        let (waker, files) = (post.clone(), post.clone());
        let (watching, guest) = match duty {
            Duty::Drive(_) => (false, None),
            Duty::Watch(guest) => (true, guest.clone()),
        };
        let watcher = Watcher::spawn(project.clone(), env.clone(), watching, move |project| {
            files.send(if watching {
                sight::read(project)
            } else {
                Event::Files(project.clone())
            });
        })?;
        let mut dispatcher = Self {
            sight: Sight::new(Pane::new(move || waker.send(Event::PaneChanged))),
            peers: Peers::new(post.clone()),
            chores: Chores::new(post.clone()),
            project: project.clone(),
            owner: None,
            seat: None,
            driver: None,
            generation: 0,
            drive: None,
            queued: Vec::new(),
            unanswered: 0,
            signalled: false,
            env,
            post,
            guest,
            watcher,
        };
        if !watching {
            dispatcher.take_up(project)?;
        }
        Ok(dispatcher)
    }

    fn heed_signals(&self) -> std::io::Result<()> {
        for kind in [
            SignalKind::terminate(),
            SignalKind::interrupt(),
            SignalKind::hangup(),
        ] {
            let (mut signals, post) = (signal(kind)?, self.post.clone());
            tokio::spawn(async move {
                signals.recv().await;
                post.send(Event::Signalled);
            });
        }
        Ok(())
    }

    async fn serve(
        &mut self,
        mut events: UnboundedReceiver<Event>,
        door: Option<&tokio::net::UnixListener>,
    ) {
        let mut batch = Vec::new();
        while !self.is_finished() {
            // A supervisor that will leave with its owner must not take on another's drive.
            let door = door.filter(|_| self.owner.is_none() || self.drive.is_some());
            let due = self.draw_if_due();
            tokio::select! {
                _ = events.recv_many(&mut batch, BATCH) => {}
                stream = peers::knock(door) => batch.push(Event::Connected(stream)),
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

    fn handle(&mut self, event: Event) {
        match event {
            Event::Connected(stream) => _ = self.peers.add(stream),
            Event::Heard(peer, Up::Command(command)) => self.command(command, Asker::Peer(peer)),
            Event::Heard(peer, message) => self.heard_from_screen(peer, message),
            Event::HungUp(peer) => {
                self.peers.remove(peer);
                if self.seat.as_ref().is_some_and(|seat| seat.peer == peer) {
                    self.unseat(Down::Closed(Ok(None)));
                }
                if self.owner == Some(peer) {
                    self.interrupt();
                }
            }
            Event::Seated(peer, viewer, start) => self.seat(peer, viewer, start),
            Event::Update(generation, update) if generation == self.generation => {
                self.update(update)
            }
            Event::Update(..) => {}
            Event::Answered {
                asker,
                start,
                answer,
            } => self.answered(asker, start, answer),
            Event::Files(project) => self.files_changed(&project),
            Event::Read(project, status, log) => {
                (self.project, self.sight.log) = (project, log);
                self.update(Update::Status(status.into()));
            }
            Event::Told(answer) => self.tell(answer),
            Event::ChoreDone(chore) => {
                self.chores.finish(chore);
                self.release_queue();
            }
            Event::PaneChanged => self.redraw(),
            Event::Signalled => {
                self.signalled = true;
                self.unseat(Down::Closed(Err(Error::failure(
                    "a signal ended the supervisor",
                ))));
                self.interrupt();
            }
        }
    }

    /// Returns once nothing that it started is left.
    async fn leave(mut self) {
        let project = self.project.clone();
        self.unseat(Down::Move {
            project,
            start: false,
        });
        self.chores.end_all();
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
